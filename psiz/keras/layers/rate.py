"""Rating a pair on an ordered scale."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import keras
import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, gather, register
from psiz.keras.constraints import GreaterThan
from psiz.keras.layers.base import overrides
from psiz.keras.layers.behavior import Batch, Behavior, Config
from psiz.keras.layers.people import PersonEffect
from psiz.keras.layers.variational import all_rows
from psiz.trials import RateObservations, RatingScale

N_SEGMENT = 10
OPEN_END = 1e4

_scale_of_trials: ContextVar[RatingScale | None] = ContextVar("scale_of_trials", default=None)


@register
class RateBehavior(Behavior):
    """An ordered logit: log similarity plus logistic noise falls between two cut points.

    The cut points lie on a learned rising line of ten segments, so a five-point scale gets free
    cut points and a slider a smooth link.

    Parameters
    ----------
    scale : psiz.trials.RatingScale, optional
        By default that of the first ratings fitted. Until then, each set is scored on its own.
    offset : PersonEffect, optional
        How much higher each rater answers.
    """

    observations = RateObservations

    def __init__(
        self,
        scale: Sequence[Any] | None = None,
        offset: PersonEffect | None = None,
        fit_gain: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(fit_gain, **kwargs)
        self._scale = None if scale is None else np.array(scale, object)  # Keras tracks tuples
        self.offset = offset
        self.typical = self.add_scalar("typical", None, -2.5, None)  # log similarity
        self.middle = self.add_scalar("middle", None, 0.0, None)
        self.rise = self.add_weight(
            shape=(N_SEGMENT,),
            name="rise",
            initializer=keras.initializers.Constant(0.5),
            constraint=GreaterThan(0.0),
        )

    @classmethod
    def for_trials(
        cls, obs: Any, *, fit_gain: bool, n_person: int, variational: bool
    ) -> "RateBehavior":
        offset = PersonEffect(n_person, variational=variational) if n_person else None
        return cls(obs.rating_scale, offset, fit_gain)

    @property
    def scale(self) -> tuple[Any, ...] | None:
        return None if self._scale is None else tuple(self._scale)

    @property
    def rating_scale(self) -> RatingScale:
        if self.scale is None:
            if scale := _scale_of_trials.get():
                return scale
            raise ValueError(
                "This RateBehavior has not been fitted to ratings. Give it a scale, such as "
                "RateBehavior(psiz.trials.RatingScale(1, 5, n_level=5))."
            )
        return RatingScale(*self.scale)

    @property
    def person_effects(self) -> dict[str, PersonEffect]:
        return {} if self.offset is None else {"offset": self.offset}

    @property
    def can_sample(self) -> bool:
        return True  # `sample` goes by `log_prob`

    def mismatch(self, obs: RateObservations) -> float:
        own, other = self.rating_scale if self.scale else obs.rating_scale, obs.rating_scale
        if own.higher_means != other.higher_means:
            return np.inf
        outside = max(own.low - other.low, 0) + max(other.high - own.high, 0)
        inside = max(other.low - own.low, 0) + max(own.high - other.high, 0)
        return (100 * outside + inside) / (own.high - own.low)

    def adapt(self, inputs: Mapping[str, np.ndarray]) -> None:
        if self._scale is None and "rating_scale" in inputs:
            self._scale = np.array(RatingScale.from_numbers(inputs["rating_scale"][0]), object)

    def conform(self, obs: RateObservations) -> RateObservations:
        return obs.on_scale(self.rating_scale) if self.scale else obs

    @contextmanager
    def scoring(self, inputs: Mapping[str, np.ndarray]) -> Iterator[bool]:
        numbers = inputs.get("rating_scale")
        with _on_scale(None if numbers is None else RatingScale.from_numbers(numbers[0])):
            yield self.scale is None

    def perceive(self, log_s: Tensor, sensitivity: Tensor = None, person: Tensor = None) -> Tensor:
        # A rater who guesses should drift to a typical answer, not to the top of the scale.
        strength = super().perceive(log_s - self.typical.value, sensitivity)
        if self.offset is None or person is None:
            return strength
        return strength + gather(ops.reshape(all_rows(self.offset), (-1,)), person)

    def call(self, strength: Tensor, level: Tensor) -> Tensor:
        """The log probability of each `level`, counted from the least alike."""
        end = ops.full((1,), OPEN_END, "float32")
        cuts = ops.concatenate([-end, self.cuts(), end])
        log_gap = ops.log(-ops.expm1(cuts[:-1] - cuts[1:] - 1e-7))
        above = ops.softplus(gather(cuts[:-1], level) - strength)
        below = ops.softplus(strength - gather(cuts[1:], level))
        return gather(log_gap, level) - above - below

    def cuts(self) -> Tensor:
        """The (n_level - 1,) rising boundaries between levels."""
        n_cut = self.rating_scale.n_level - 1
        place = np.linspace(0, N_SEGMENT, n_cut) if n_cut > 1 else np.array([N_SEGMENT / 2])
        segment = np.arange(N_SEGMENT)
        climbed = np.clip(place[:, None] - segment, 0, 1) - (segment < N_SEGMENT // 2)
        return self.middle.value + ops.sum(self.rise.value * climbed.astype("float32"), axis=1)

    def log_prob(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        with _on_scale(config[1]):
            return self.call(ops.squeeze(log_s, 0), batch["level"]) - config[1].log_width

    def padded_log_prob(self, log_s: Tensor, inputs: Batch) -> Tensor:
        level = self.rating_scale.level(inputs["rating"], ops)
        return self.log_prob(log_s, (2, self.rating_scale), {"level": ops.cast(level, "int32")})

    def expected_answer(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        values = config[1].values
        if overrides(self, "call", "log_prob", since="expected_answer"):
            return ops.sum(self._level_shares(log_s, config[1]) * values.astype("f4")[:, None], 0)
        with _on_scale(config[1]):
            n_above = ops.sum(ops.sigmoid(log_s - ops.expand_dims(self.cuts(), 1)), axis=0)
        return float(values[0]) + float(values[1] - values[0]) * n_above

    def sample(self, log_s: Tensor, docket: Any, rng: np.random.Generator) -> dict[str, Any]:
        scale = self.rating_scale
        below = np.cumsum(ops.convert_to_numpy(self._level_shares(log_s, scale)), axis=0)
        level = np.sum(below[:-1] < rng.random(docket.n_trial), axis=0)
        return {
            "rating": scale.values[level],
            "scale": (scale.low, scale.high, 0.0 if scale.is_continuous else scale.step),
            "higher_means": scale.higher_means,
        }

    def _level_shares(self, log_s: Tensor, scale: RatingScale) -> Tensor:
        """(n_level, n_trial) probabilities."""
        level = np.arange(scale.n_level, dtype=np.int32).repeat(log_s.shape[1])
        log_prob = self.log_prob(ops.tile(log_s, (1, scale.n_level)), (2, scale), {"level": level})
        return ops.softmax(ops.reshape(log_prob, (scale.n_level, -1)), axis=0)


@contextmanager
def _on_scale(scale: RatingScale | None) -> Iterator[None]:
    token = _scale_of_trials.set(scale or _scale_of_trials.get())
    try:
        yield
    finally:
        _scale_of_trials.reset(token)
