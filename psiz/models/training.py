"""What a model needs to train through Keras's own `fit`: its prior, losses and batches."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import keras
import numpy as np
from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, register
from psiz.keras.layers.variational import learned_prior_cost

if TYPE_CHECKING:
    from psiz.models.base import PsychologicalEmbedding

DEFAULT_BATCH_SIZE = 512

_CROSS_ENTROPY = ("categoricalcrossentropy", "ce", "cce")
_SQUARED_ERROR = ("meansquarederror", "mse")


@dataclass(frozen=True, eq=False)
class Prior:
    """What the priors' cost per trial depends on, besides the weights."""

    n_trial: Tensor = None
    is_used: Tensor = None  # (n_row, 1): 1 for the embedding's rows that some trial shows
    point_variance: Tensor = None  # stands in for the posterior variance that points lack
    firmness: Tensor = 1.0  # above 1, the points' prior widens less to suit them

    def cost(self, model: "PsychologicalEmbedding") -> Tensor:
        if self.n_trial is None:
            return 0.0
        costs = []
        for layer in model.posteriors:
            cost = layer.divergence(self.is_used if layer is model.stimuli.embedding else None)
            costs.append(cost * (self.n_trial * layer.kl_weight) if layer.kl_weight else cost)
        if self.point_variance is not None:
            n_row = ops.sum(self.is_used) * self.firmness
            weight = self.is_used / (self.point_variance * n_row)
            variance = ops.sum(ops.square(model.stimuli.table()) * weight, axis=0) + 1.0
            costs.append(learned_prior_cost(variance, n_row))
        return sum(costs[1:], costs[0]) / self.n_trial if costs else 0.0


NO_PRIOR = Prior()


@register
def cross_entropy(y_true: Tensor, y_pred: Tensor) -> Tensor:
    """Per trial, from the observed outcome's probability."""
    return -ops.log(ops.reshape(y_pred, (-1,)) + 1e-36)


def translate_compile(loss: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Stock losses and metrics would misread our output, the observed outcome's probability."""

    def name_of(item: Any) -> str:
        name = item if isinstance(item, str) else getattr(item, "__name__", type(item).__name__)
        return name.replace("_", "").lower()

    def translate(metric: Any) -> Any:
        if name_of(metric) in _CROSS_ENTROPY:
            name = getattr(metric, "name", "categorical_crossentropy")
            return keras.metrics.MeanMetricWrapper(cross_entropy, name=name)
        if name_of(metric) in _SQUARED_ERROR or "acc" in name_of(metric):
            raise ValueError(
                f"The metric {metric!r} needs more than the observed outcome's probability, which "
                "is what the model gives. Proxy.evaluate reports accuracy and RMSE."
            )
        return metric

    metrics = {
        key: [translate(metric) for metric in options[key]]
        for key in ("metrics", "weighted_metrics")
        if options.get(key)
    }
    is_default = name_of(loss) in _CROSS_ENTROPY + _SQUARED_ERROR
    return options | metrics | {"loss": None if is_default else loss}


def batched(model: "PsychologicalEmbedding", data: Any) -> Any:
    """Check a dataset against the model, and batch it if it yields single trials."""
    if not hasattr(data, "element_spec"):
        inspect_inputs(model, _inputs(data))
        return data
    if len(_inputs(data.element_spec)["stimulus_set"].shape) == 1:
        data = data.batch(DEFAULT_BATCH_SIZE)
    # Compiled code clamps an index that is out of range, so every batch is checked up front.
    if data.cardinality() >= 0 and getattr(model, "_inspected", None) is not data:
        for element in data.as_numpy_iterator():
            inspect_inputs(model, _inputs(element))
        object.__setattr__(model, "_inspected", data)
    return data


def count_trials(data: Any) -> int:
    if not hasattr(data, "element_spec"):
        return len(_inputs(data)["stimulus_set"])
    if len(_inputs(data.element_spec)["stimulus_set"].shape) == 1:
        data = data.batch(2**14)
    return sum(len(_inputs(element)["stimulus_set"]) for element in data.as_numpy_iterator())


def inspect_inputs(model: "PsychologicalEmbedding", inputs: Any) -> None:
    """Check the ids of inputs whose values are known, and let the behaviour adapt to them."""
    if not isinstance(inputs, Mapping):
        return
    try:
        arrays = {name: np.asarray(values) for name, values in inputs.items()}
    except (NotImplementedError, TypeError):  # symbolic, inside a compiled function
        return
    check_ids(model, arrays["stimulus_set"], arrays["group"])
    model.behavior.adapt(arrays)


def check_ids(model: "PsychologicalEmbedding", stimulus_set: np.ndarray, group: np.ndarray) -> None:
    """Refuse stimuli and groups that the model has no row for."""
    rule = f"be below the model's number of stimuli, {model.n_stimuli}"
    checks.require("stimulus_set", stimulus_set, stimulus_set < model.n_stimuli, rule)
    for level, n_group in model.n_groups.items():
        name, ids = ("group_id", "agent_id")[level - 1], group[:, level]
        checks.require(name, ids, ids < n_group, f"be below the model's {n_group} groups")


def _inputs(element: Any) -> Any:
    return element[0] if isinstance(element, tuple) else element
