"""The losses, metrics and data sets that Keras's own `compile` and `fit` hand to a model."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, register

DEFAULT_BATCH_SIZE = 512

_ENDLESS = -1  # tf.data.INFINITE_CARDINALITY
_CROSS_ENTROPY = ("categoricalcrossentropy", "ce", "cce")
_SQUARED_ERROR = ("meansquarederror", "mse")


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


class Prepared(NamedTuple):
    data: Any  # in batches, with weights whose mean is 1, so that Keras's mean is the loss
    n_judgment: float  # the sum of the weights as given
    example: dict[str, np.ndarray]  # the first inputs


def prepare(data: Any, check: Callable[[Mapping[str, np.ndarray]], None]) -> Prepared:
    """Read through a ``tf.data.Dataset``, or an (inputs, target, weight) tuple, once.

    Compiled code clamps an index that is out of range, so every batch goes to `check` here.
    """
    is_dataset = hasattr(data, "element_spec")
    spec = keras.utils.unpack_x_y_sample_weight(data.element_spec if is_dataset else data)
    if not isinstance(spec[0], Mapping):
        return Prepared(data, 0.0, {})  # a generator, which can be read only once
    if is_dataset and len(spec[0]["stimulus_set"].shape) == 1:
        data = data.batch(DEFAULT_BATCH_SIZE)
    if is_dataset and data.cardinality() == _ENDLESS:
        return Prepared(data, 0.0, {})
    n_trial, total = 0, 0.0
    example: dict[str, np.ndarray] = {}
    for element in data.as_numpy_iterator() if is_dataset else [data]:
        inputs, _, weight = keras.utils.unpack_x_y_sample_weight(element)
        check(inputs := {name: np.asarray(values) for name, values in inputs.items()})
        example = example or inputs
        n_trial += len(inputs["stimulus_set"])
        total += len(inputs["stimulus_set"]) if weight is None else float(np.sum(weight))

    def rescale(inputs: Any, target: Any, weight: Any) -> tuple[Any, ...]:
        return inputs, target, weight * (n_trial / total)

    if total not in (0, n_trial):
        data = data.map(rescale) if is_dataset else rescale(*data)
    return Prepared(data, total, example)
