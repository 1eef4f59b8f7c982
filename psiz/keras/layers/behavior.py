"""What turns similarities into the probability of an answer."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, gather
from psiz.keras.constraints import GreaterThan
from psiz.keras.layers.base import Layer, overrides
from psiz.keras.layers.people import PersonEffect
from psiz.trials import Observations, kinds

Batch = Mapping[str, Tensor]
Config = tuple[Any, ...]


class Behavior(Layer):
    """The base of one behaviour layer for each kind of trial.

    A subclass names its `observations` class and defines `log_prob`. Similarities come as
    logarithms of shape (n_pair, n_trial), in the order of ``observations.pair_columns``.

    With `fit_gain`, similarities are raised to a learned power, so that tasks which share a map
    need not be equally noisy.
    """

    observations: ClassVar[type[Observations]]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "observations" in vars(cls):
            cls.observations.family.register("behavior", cls)

    def __init__(self, fit_gain: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fit_gain = fit_gain
        self.gain = self.add_scalar("gain", None, 1.0, GreaterThan(0.0)) if fit_gain else None

    @classmethod
    def for_trials(
        cls, obs: Observations, *, fit_gain: bool, n_person: int, variational: bool
    ) -> "Behavior":
        """The layer that `psiz.fit` uses for these trials."""
        return cls(fit_gain=fit_gain)

    @property
    def person_effects(self) -> dict[str, PersonEffect]:
        """The layers that hold how each participant answers, by the name of what they hold."""
        return {}

    @property
    def can_sample(self) -> bool:
        """Whether `sample` draws from the very distribution that `log_prob` gives."""
        return not overrides(self, "call", "log_prob", since="sample")

    def for_anyone(self) -> "Behavior":
        """A copy without its participants' own effects."""
        effects = {id(layer) for layer in self.person_effects.values()}
        config = {k: v for k, v in self.get_config().items() if id(getattr(self, k)) not in effects}
        twin = type(self).from_config(config)
        own = {weight.name: weight for weight in self.weights}
        for weight in twin.weights:
            weight.assign(own[weight.name])
        return twin

    def mismatch(self, obs: Any) -> float:
        """How badly trials of this kind suit this layer: 0 if they need no other."""
        return 0.0

    def adapt(self, inputs: Mapping[str, np.ndarray]) -> None:
        """Take from the first trials fitted whatever was not given to the constructor."""

    @contextmanager
    def scoring(self, inputs: Mapping[str, np.ndarray]) -> Iterator[bool]:
        """Borrow for a while what `adapt` would keep. It yields whether anything was borrowed."""
        yield False

    def conform(self, obs: Any) -> Observations:
        """Restate trials in this layer's terms, or raise if they cannot be scored."""
        return obs

    def perceive(self, log_s: Tensor, sensitivity: Tensor = None, person: Tensor = None) -> Tensor:
        """Log similarities as a participant acts on them, which the other methods then take.

        `sensitivity` (0 means guessing) and `person` (a PersonEffect's row) are per trial.
        """
        if self.gain is not None:
            gain = self.gain.value
            sensitivity = gain if sensitivity is None else gain * sensitivity
        return log_s if sensitivity is None else log_s * sensitivity

    def log_prob(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        """(n_trial,) for a `psiz.trials.Block` of this `config`, whose response is in `batch`."""
        raise NotImplementedError

    def padded_log_prob(self, log_s: Tensor, inputs: Batch) -> Tensor:
        """`log_prob` for the mixed, padded trials of ``as_dataset``. Padding is `NEVER` alike."""
        kind, shown = self.observations, inputs["stimulus_set"]
        n_present = ops.sum(ops.cast(shown >= 0, "int32"), axis=1)
        result = self.log_prob(log_s, (shown.shape[1],), inputs)
        for width in range(kind.min_present, shown.shape[1]):
            pairs = pair_numbers(kind, shown.shape[1])[kind.pair_columns(width)]
            narrower = self.log_prob(gather(log_s, pairs), (width,), inputs)
            result = ops.where(ops.equal(n_present, width), narrower, result)
        return result

    def expected_answer(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        """(n_trial,) mean answer, or None where answers are not numbers."""
        return None

    def sample(self, log_s: Tensor, docket: Any, rng: np.random.Generator) -> dict[str, Any]:
        """Draw answers to unpadded trials, as the arguments of `observations` that they set."""
        raise NotImplementedError


def behavior_class(kind: str | kinds.Kind) -> type[Behavior]:
    """The layer that a kind of trial is answered by."""
    kind = kinds.find(kind)
    if (cls := kind.behavior) is None:
        raise ValueError(f"No Behavior subclass names the observations of {kind.name} trials.")
    return cls


def pair_numbers(kind: type[Observations], n_column: int) -> np.ndarray:
    """(n_column, n_column): the place of each pair of columns in ``kind.pair_columns``."""
    first, second = kind.pair_columns(n_column)
    number = np.zeros((n_column, n_column), np.int32)
    number[first, second] = number[second, first] = np.arange(len(first))
    return number


def with_noise(log_weight: Tensor, rng: np.random.Generator) -> np.ndarray:
    """Add Gumbel noise, after which an entry is the largest in proportion to its weight."""
    return ops.convert_to_numpy(log_weight) + rng.gumbel(size=tuple(log_weight.shape))
