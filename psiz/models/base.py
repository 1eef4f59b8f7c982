"""The Keras model: stimuli, then a kernel, then a behaviour."""

from collections.abc import Mapping
from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, gather, register
from psiz.keras.layers import (
    Behavior,
    EmbeddingVariational,
    Kernel,
    Lapse,
    PersonEffect,
    Sensitivity,
    Stimuli,
)
from psiz.keras.layers.base import NEVER, Configurable, Draw, log_sum_exp
from psiz.models import serialization, training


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
    ``compile()`` needs no loss: it is the weighted mean negative log probability.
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
        super().__init__(**kwargs)
        self.stimuli = stimuli if isinstance(stimuli, Stimuli) else Stimuli(stimuli)
        self.kernel = Kernel() if kernel is None else kernel
        if behavior is None and self.default_behavior is not None:
            behavior = self.default_behavior()
        if not isinstance(self.kernel, Kernel):
            raise TypeError(f"kernel must be a Kernel or AttentionKernel; got {kernel!r}.")
        if not isinstance(behavior, self.default_behavior or Behavior):
            expected = (self.default_behavior or Behavior).__name__
            raise TypeError(f"behavior must be a {expected}; got {behavior!r}.")
        if getattr(self.kernel, "n_dim", self.n_dim) != self.n_dim:
            raise ValueError(
                f"The kernel has {self.kernel.n_dim} dimensions, but stimuli has {self.n_dim}."
            )
        self.behaviors = [behavior]
        self.n_sample = checks.count("n_sample", n_sample)
        self.sensitivity, self.lapse = sensitivity, lapse
        self.seed_generator = keras.random.SeedGenerator()
        self.prior = training.NO_PRIOR
        self.roster: Any = (
            None  # a Proxy leaves the labels here, so that they follow the bare model
        )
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
    def posteriors(self) -> list[EmbeddingVariational]:
        """Every layer that has a posterior and a prior."""
        layers = [self.stimuli.embedding, self.sensitivity]
        layers += [getattr(self.kernel, name, None) for name in ("attention", "personal")]
        layers += [getattr(behavior, "offset", None) for behavior in self.behaviors]
        return [layer for layer in layers if isinstance(layer, EmbeddingVariational)]

    @property
    def n_person(self) -> int | None:
        """How many participants have rows of their own; None where the model has no such rows."""
        sizes = [layer.n_person for layer in self.posteriors if isinstance(layer, PersonEffect)]
        return min(sizes, default=None)

    @property
    def n_noise(self) -> int:
        """How many standard normal values make one posterior draw; 0 for a point estimate."""
        random = [layer for layer in self.posteriors if getattr(layer, "variational", True)]
        return sum(layer.input_dim * layer.output_dim for layer in random)

    @property
    def n_groups(self) -> dict[int, int]:
        """For each column of `group` that the model reads, how many ids it knows."""
        sizes = [(self.stimuli.group_level, self.stimuli.n_group)]
        if hasattr(self.kernel, "attention"):
            sizes.append((self.kernel.group_level, self.kernel.attention.n_group))
        return dict(sorted((item for item in sizes if item[0]), reverse=True))

    def sensitivities(self, draw: Draw) -> Tensor:
        """(n_person + 1,), or None where everyone's is 1."""
        if self.sensitivity is None:
            return None
        return ops.reshape(self.sensitivity.table(draw), (-1,))

    def lapse_for(self, part: int) -> Lapse | None:
        """The lapse layer, if there is one and it applies to one of the behaviours."""
        return self.lapse if self.behaviors[part].observations.is_choice else None

    def build(self, input_shape: Any = None) -> None:
        pass

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Tensor:
        training.inspect_inputs(self, inputs)
        return super().__call__(inputs, *args, **kwargs)

    def call(self, inputs: Mapping[str, Tensor], training: bool = False) -> Tensor:
        return ops.exp(self.log_prob(inputs))

    def log_prob(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """(n_trial,) log of what a call gives, for a batch of ``obs.as_dataset()``."""
        if not self.n_noise:
            return self._log_prob_once(inputs, None)

        def draw(shape: tuple[int, ...]) -> Tensor:
            return keras.random.normal(shape, seed=self.seed_generator)

        draws = ops.stack([self._log_prob_once(inputs, draw) for _ in range(self.n_sample)])
        return log_sum_exp(draws) - float(np.log(self.n_sample))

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
        super().compile(optimizer, **training.translate_compile(loss, kwargs))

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
            surprise = -self.log_prob(x)
            if sample_weight is not None:
                surprise = surprise * ops.cast(sample_weight, surprise.dtype)
            loss = sum(self.losses, ops.mean(surprise))
        else:
            loss = super().compute_loss(x, y, y_pred, sample_weight, training)
        return loss + self.prior.cost(self) if training else loss

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        if "validation_data" in kwargs:
            kwargs["validation_data"] = training.batched(self, kwargs["validation_data"])
        if self.posteriors and self.prior is training.NO_PRIOR:
            self.prior = training.Prior(np.float32(training.count_trials(x)))
        if not isinstance(x, dict):
            kwargs.setdefault("shuffle", False)  # Keras warns that it cannot shuffle a dataset
        return super().fit(training.batched(self, x), *args, **kwargs)

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().evaluate(training.batched(self, x), *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        return super().predict(training.batched(self, x), *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # Keras's own pickling writes a zip archive, and knows only registered layers.
        return serialization.rebuild, serialization.take_apart(self)

    def _log_prob_once(self, inputs: Mapping[str, Tensor], draw: Draw) -> Tensor:
        shown = ops.transpose(ops.cast(inputs["stimulus_set"], "int32"))
        group = ops.cast(inputs["group"], "int32")
        rows = self.stimuli.row(ops.maximum(shown, 0), group[:, self.stimuli.group_level])
        first, second = self.behavior.observations.pair_columns(shown.shape[0])
        z, w = self.stimuli.table(draw), self.kernel.attention_table(draw)
        points = [gather(z, gather(rows, columns)) for columns in (first, second)]
        weights = [] if w is None else [gather(w, self.kernel.weighting(group))]
        log_s = self.kernel.log_similarity(self.kernel.distance.call(points + weights))
        person, sensitivity = PersonEffect.row(group), self.sensitivities(draw)
        log_s = self.behavior.perceive(
            log_s, None if sensitivity is None else gather(sensitivity, person), person, draw
        )
        is_present = ops.minimum(gather(shown, first), gather(shown, second)) >= 0
        log_s = ops.where(is_present, log_s, NEVER)
        log_prob = self.behavior.padded_log_prob(log_s, inputs)
        if (lapse := self.lapse_for(0)) is None:
            return log_prob
        chance = self.behavior.padded_log_prob(ops.where(is_present, 0.0, NEVER), inputs)
        return lapse.call(log_prob, chance)
