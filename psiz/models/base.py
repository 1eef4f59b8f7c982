"""The Keras model: stimuli, then a kernel, then a behaviour."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, register
from psiz.keras.layers import (
    Behavior,
    EmbeddingVariational,
    Kernel,
    Lapse,
    PersonEffect,
    Sensitivity,
    Stimuli,
)
from psiz.keras.layers.base import Configurable, Context, log_sum_exp, overrides
from psiz.keras.layers.variational import Effect, drawing, fresh_draw
from psiz.models import keras_data, serialization
from psiz.models.labels import Labels
from psiz.models.likelihood import Likelihood
from psiz.models.response import Response
from psiz.models.uncertainty import LazyUncertainty, Uncertainty


@dataclass(frozen=True, eq=False)
class PriorTerms:
    """What the priors' cost per judgment depends on, besides the weights."""

    n_trial: Tensor
    is_used: Tensor = None  # (n_row, 1): 1 for the embedding's rows that some trial shows
    point_variance: Tensor = None  # stands in for the posterior variance that points lack
    precision: Tensor = None  # (n_dim,): a given prior for the points, in place of a learned one


@register
class PsychologicalEmbedding(Configurable, keras.Model):
    """A Keras model that gives the probability of each trial's observed outcome.

    Parameters
    ----------
    stimuli : keras.layers.Embedding, EmbeddingVariational or Stimuli
    kernel : Kernel or AttentionKernel, default Kernel()
    behavior : Behavior, by default the one for the model's kind of trial
    n_sample : int
        Posterior draws that a call averages over.
    sensitivity : Sensitivity, optional
        The power to which each participant raises similarities.
    lapse : Lapse, optional
        How often a rank or odd-one-out choice is a guess.

    Notes
    -----
    ``compile()`` needs no loss: it is minus the log probability per judgment.
    """

    default_behavior: ClassVar[type[Behavior] | None] = None

    def __init__(
        self,
        stimuli: Any,
        kernel: Kernel | None = None,
        behavior: Behavior | None = None,
        n_sample: int = 1,
        sensitivity: Sensitivity | None = None,
        lapse: Lapse | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.stimuli = stimuli if isinstance(stimuli, Stimuli) else Stimuli(stimuli)
        self.kernel = Kernel() if kernel is None else kernel
        if behavior is None and self.default_behavior is not None:
            behavior = self.default_behavior()
        if not isinstance(self.kernel, Kernel):
            raise TypeError(f"kernel must be a Kernel or AttentionKernel; got {kernel!r}.")
        if not isinstance(behavior, self.default_behavior or Behavior):
            expected = (self.default_behavior or Behavior).__name__
            raise TypeError(f"behavior must be a {expected}; got {behavior!r}.")
        if other := {w.shape[-1] for w in self.kernel.dimension_weights} - {self.n_dim}:
            raise ValueError(
                f"The kernel has {other.pop()} dimensions, but stimuli has {self.n_dim}."
            )
        self.behaviors = [behavior]
        self.n_sample = checks.count("n_sample", n_sample)
        self.sensitivity, self.lapse = sensitivity, lapse
        self.seed_generator = keras.random.SeedGenerator()
        self.labels = Labels.unnamed(self.n_stimuli)
        self.uncertainty: LazyUncertainty | None = None  # where a fit knows more than `stimuli` do
        self.prior: PriorTerms | None = None  # for Keras's own loop
        self.last_fit: Any = None  # the weights before and after it
        if not (self.stimuli.is_plain and self.kernel.is_plain):  # these may build on first use
            point = self.stimuli.points()[:1]
            self.kernel.log_similarity_between(point, point, Context.of())
        self.built = True

    @property
    def behavior(self) -> Behavior:
        return self.behaviors[0]

    @property
    def n_stimuli(self) -> int:
        return self.stimuli.n_stimuli

    @property
    def n_dim(self) -> int:
        return self.stimuli.n_dim

    @property
    def component(self) -> np.ndarray:
        """(n_stimuli,) which set of linked stimuli each is in; -1 if it has no place."""
        if self.labels.component is None or not self.stimuli.loc.trainable:
            return np.zeros(self.n_stimuli, int)
        return np.maximum(self.labels.component, 0 if self.stimuli.has_features else -1)

    @property
    def is_judged(self) -> np.ndarray:
        """(n_stimuli,) False for a stimulus that was in no trial, even if features place it."""
        if self.stimuli.has_features:
            return self.stimuli.is_judged.numpy()[:, 0] > 0
        return self.component >= 0

    @property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.stimuli, self.kernel, [*map(self.response, self.behaviors)])

    @property
    def effects(self) -> list[Effect]:
        """The layers that hold how groups and participants differ."""
        layers = [self.sensitivity, *self.kernel.attention_layers.values()]
        layers += [layer for each in self.behaviors for layer in each.person_effects.values()]
        return [layer for layer in layers if isinstance(layer, Effect)]

    @property
    def person_effects(self) -> list[PersonEffect]:
        return [layer for layer in self.effects if isinstance(layer, PersonEffect)]

    @property
    def posteriors(self) -> list[EmbeddingVariational]:
        """Every layer that has a posterior and a prior."""
        return [*self.stimuli.posteriors, *self.effects]

    @property
    def n_person(self) -> int | None:
        """How many participants have rows of their own; None where the model has no such rows."""
        return min((layer.n_person for layer in self.person_effects), default=None)

    @property
    def n_noise(self) -> int:
        """How many standard normal values make one posterior draw; 0 for a point estimate."""
        random = [each for each in (*self.stimuli.random_tables, *self.effects) if each.is_random]
        return sum(layer.input_dim * layer.output_dim for layer in random)

    @property
    def n_groups(self) -> dict[int, int]:
        """For each `group_level` that the model goes by, how many ids it knows."""
        sizes = [(layer.group_level, layer.n_group) for layer in (self.stimuli, self.kernel)]
        return dict(sorted((item for item in sizes if item[0]), reverse=True))

    @property
    def dimension_weights(self) -> list[keras.Variable]:
        """The weights that have a column for each dimension."""
        return self.stimuli.dimension_weights + self.kernel.dimension_weights

    def errors(self) -> Uncertainty | None:
        """How far off the points may be, for the population or else by the posterior."""
        if self.uncertainty is not None:
            return self.uncertainty.of(self)
        scale = self.stimuli.moments()[1]
        return None if scale is None else Uncertainty.independent(scale)

    def response(self, behavior: Behavior) -> Response:
        """How this model's participants answer by a behaviour, which need not be its own."""
        lapse = self.lapse if behavior.observations.is_choice else None
        sensitivity = self.sensitivity if behavior.observations.has_sensitivity else None
        return Response(behavior, sensitivity, lapse)

    def prior_cost(self, terms: PriorTerms) -> Tensor:
        """What the priors add to the loss."""
        costs = [self.stimuli.prior_cost(**vars(terms))]
        costs += [layer.prior_cost(terms.n_trial) for layer in self.effects]
        costs = [cost for cost in costs if cost is not None]
        return sum(costs[1:], costs[0]) / terms.n_trial if costs else 0.0

    def check_ids(self, stimulus_set: np.ndarray, context: Context) -> None:
        """Refuse stimuli and groups that the model has no row for."""
        rule = f"be below the model's number of stimuli, {self.n_stimuli}"
        checks.require("stimulus_set", stimulus_set, stimulus_set < self.n_stimuli, rule)
        for level, n_group in self.n_groups.items():
            name, ids = ("group_id", "agent_id")[level - 1], context.at_level(level)
            checks.require(name, ids, ids < n_group, f"be below the model's {n_group} groups")

    def build(self, input_shape: Any = None) -> None:
        pass

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Tensor:
        try:
            example = keras_data.prepare(inputs, self._check_inputs).example
        except (NotImplementedError, TypeError):  # symbolic, inside a compiled function
            example = {}
        with self.behavior.scoring(example):
            return super().__call__(inputs, *args, **kwargs)

    def call(self, inputs: Mapping[str, Tensor], training: bool = False) -> Tensor:
        return ops.exp(self.log_prob(inputs))

    def log_prob(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """(n_trial,) log of what a call gives, for a batch of ``obs.as_dataset()``."""
        draws = []
        for _ in range(self.n_sample if self.n_noise else 1):
            with drawing(fresh_draw(self.seed_generator)):
                draws.append(self.likelihood.padded_log_prob(inputs))
        return log_sum_exp(ops.stack(draws)) - float(np.log(len(draws)))

    def outcome_probability(self, docket: Any, group_id: int = 0) -> np.ndarray:
        """(n_trial, n_outcome) probability of every answer to rank or odd-one-out trials.

        Rank outcomes follow ``docket.all_outcomes()``; odd-one-out outcomes are the columns. Trials
        with fewer outcomes than the widest are padded with zeros.
        """
        answers, trial, outcome = docket.answered_every_way()
        inputs = answers.replace(group_id=group_id).as_inputs()
        table = np.zeros((docket.n_trial, outcome.max(initial=0) + 1), np.float32)
        table[trial, outcome] = ops.convert_to_numpy(self(inputs))
        return table

    def compile(self, optimizer: Any = "adam", loss: Any = None, **kwargs: Any) -> None:
        """As in Keras. Categorical cross-entropy, or a squared error, means the default loss."""
        super().compile(optimizer, **keras_data.translate_compile(loss, kwargs))

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        if self.loss is None:
            # From log space rather than y_pred, so that an unlikely trial keeps its gradient.
            has_own_call = overrides(self, "call", since="log_prob")
            surprise = keras_data.cross_entropy(y, y_pred) if has_own_call else -self.log_prob(x)
            if sample_weight is not None:
                surprise = surprise * ops.cast(sample_weight, surprise.dtype)
            loss = sum((ops.cast(each, "float32") for each in self.losses), ops.mean(surprise))
        else:
            loss = super().compute_loss(x, y, y_pred, sample_weight, training)
        return loss + self.prior_cost(self.prior) if training and self.prior else loss

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        x, n_judgment, example = self._prepare(x, kwargs)
        self.behavior.adapt(example)
        if kwargs.get("validation_data") is not None:
            kwargs["validation_data"] = self._prepare(kwargs["validation_data"], {}).data
        if self.posteriors and self.prior is None:
            if not n_judgment:
                raise ValueError("A posterior needs trials that can be counted: a finite dataset.")
            self.prior = PriorTerms(np.float32(n_judgment))
        if not isinstance(x, dict):
            kwargs.setdefault("shuffle", False)  # Keras warns that it cannot shuffle a dataset
        self.labels = replace(self.labels, component=None)  # any stimulus may move now
        self.uncertainty = None
        return super().fit(x, y, *args, **kwargs)

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        return self._score(super().evaluate, self.make_test_function, x, *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        return self._score(super().predict, self.make_predict_function, x, *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # Keras's own pickling writes a zip archive, and knows only registered layers.
        state = {"labels": self.labels, "uncertainty": self.uncertainty}
        return serialization.rebuild, serialization.take_apart(self), state

    def _score(
        self, score: Callable[..., Any], trace: Callable[..., Any], x: Any, *args: Any, **kw: Any
    ) -> Any:
        x, _, example = self._prepare(x, kw)
        with self.behavior.scoring(example) as has_borrowed:
            trace(force=has_borrowed)
            try:
                return score(x, *args, **kw)
            finally:
                trace(force=has_borrowed)  # so that what was borrowed is not left compiled in

    def _prepare(self, x: Any, options: dict[str, Any]) -> keras_data.Prepared:
        """Check and batch trials, and rescale any `sample_weight` among the `options`."""
        if options.get("sample_weight") is None:
            return keras_data.prepare(x, self._check_inputs)
        prepared = keras_data.prepare((x, None, options["sample_weight"]), self._check_inputs)
        options["sample_weight"] = prepared.data[2]
        return prepared._replace(data=x)

    def _check_inputs(self, inputs: Mapping[str, np.ndarray]) -> None:
        self.check_ids(inputs["stimulus_set"], Context.of(*inputs["group"][:, 1:3].T))
