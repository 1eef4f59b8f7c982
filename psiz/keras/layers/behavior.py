"""What turns similarities into the probability of an answer."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor
from psiz.keras.constraints import GreaterThan
from psiz.keras.layers.base import Draw, Layer
from psiz.trials import Observations

Batch = Mapping[str, Tensor]
Config = tuple[int, ...]

BEHAVIORS: dict[str, type["Behavior"]] = {}  # by kind of trial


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
        if hasattr(cls, "observations"):
            BEHAVIORS.setdefault(cls.observations.kind, cls)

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

    def mismatch(self, obs: Any) -> float:
        """How badly trials of this kind suit this layer: 0 if they need no other."""
        return 0.0

    def adapt(self, inputs: Mapping[str, np.ndarray]) -> None:
        """Take from the first trials seen whatever was not given to the constructor."""

    def conform(self, obs: Any) -> Observations:
        """Restate trials in this layer's terms, or raise if they cannot be scored."""
        return obs

    def perceive(
        self, log_s: Tensor, sensitivity: Tensor = None, person: Tensor = None, draw: Draw = None
    ) -> Tensor:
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
        return self.log_prob(log_s, (inputs["stimulus_set"].shape[1],), inputs)

    def expected_answer(self, log_s: Tensor) -> Tensor:
        """(n_trial,) mean answer, or None where answers are not numbers."""
        return None

    def sample(self, log_s: Tensor, docket: Any, rng: np.random.Generator) -> dict[str, Any]:
        """Draw answers to unpadded trials, as the arguments of `observations` that they set."""
        raise NotImplementedError


def with_noise(log_weight: Tensor, rng: np.random.Generator) -> np.ndarray:
    """Add Gumbel noise, after which an entry is the largest in proportion to its weight."""
    return ops.convert_to_numpy(log_weight) + rng.gumbel(size=tuple(log_weight.shape))
