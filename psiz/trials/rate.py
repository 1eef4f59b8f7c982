"""Ratings: how alike are these two?"""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from psiz._internal import checks
from psiz.trials.base import Docket, numbered
from psiz.trials.observations import Block, Marks, Observations
from psiz.trials.off_scale import off_scale

MAX_LEVELS = 101
MOST_SQUEEZED = 0.15  # of the whole range; with less, the usual ratings share too few levels


class RatingScale(NamedTuple):
    """Evenly spaced answers from `low` to `high`. A continuous scale is cut into such levels."""

    low: float
    high: float
    n_level: int
    is_continuous: bool = False
    higher_means: str = "similar"

    @property
    def step(self) -> float:
        return (self.high - self.low) / max(self.n_level - 1, 1)

    @property
    def log_width(self) -> float:
        """What turns a level's log probability into a log density, on a continuous scale."""
        return float(np.log(self.step)) if self.is_continuous else 0.0

    @property
    def values(self) -> np.ndarray:
        """The rating at each level, from least to most alike."""
        values = np.linspace(self.low, self.high, self.n_level)
        return values if self.higher_means == "similar" else values[::-1]

    def level(self, rating: Any, library: Any = np) -> Any:
        """The nearest level to each rating. The two end levels are open-ended."""
        above = rating - self.low if self.higher_means == "similar" else self.high - rating
        return library.clip(library.round(above / (self.step or 1)), 0, self.n_level - 1)

    def holds(self, other: "RatingScale", *, is_declared: bool) -> bool:
        """Whether answers on `other`, whose ends may only be the extremes seen, suit this scale."""
        slack = self.step if self.n_level <= 11 else (self.high - self.low) / 4
        overshoot = np.array([self.low - other.low, other.high - self.high])
        is_near = (abs(overshoot) if is_declared else overshoot).max() <= slack
        return bool(is_near) and self.higher_means == other.higher_means

    def to_numbers(self) -> np.ndarray:
        return np.array([*self[:4], self.higher_means == "similar"], float)

    @classmethod
    def from_numbers(cls, numbers: np.ndarray) -> "RatingScale":
        low, high, n_level, is_continuous, is_similar = numbers.tolist()
        direction = "similar" if is_similar else "dissimilar"
        return cls(low, high, int(n_level), bool(is_continuous), direction)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g} with higher more {self.higher_means}"


class RateDocket(Docket):
    """Pairs to rate. A row is two stimuli."""

    kind = "rate"
    min_present = max_present = 2
    seconds_per_stimulus = 2.0

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        return numbered("stimulus", shown) | {"similarity": None}


class RateObservations(Observations):
    """Rated pairs. Repeats, and both orders of a pair, are fine.

    Parameters
    ----------
    stimulus_set : (n_trial, 2) int
    rating : (n_trial,) float
        On your own scale. 0 is a rating; leave out the pairs that were not rated.
    higher_means : "similar" or "dissimilar"
    scale : (low, high) or (low, high, step), optional
        The ends of the scale, by default the smallest and largest rating. Without a step, whole
        numbers and a few evenly spaced answers are ordered categories, and all else is continuous.

    See `Observations` for the other arguments.

    >>> RateObservations([[0, 1], [1, 2]], [4, 2], scale=(1, 5)).rating_scale.n_level
    5
    """

    kind = "rate"
    title = "rating"
    same_answer_share = 0.98  # a careful rater may well find nearly every pair unalike
    min_present = max_present = 2
    row_fields = (*Observations.row_fields, "rating")
    set_fields = (*Observations.set_fields, "higher_means", "scale")

    def __init__(
        self,
        stimulus_set: ArrayLike,
        rating: ArrayLike,
        *args: ArrayLike | None,
        higher_means: str = "similar",
        scale: ArrayLike | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(stimulus_set, *args, **kwargs)
        self.rating = self._per_trial("rating", checks.numbers("rating", rating).astype(float))
        checks.option("higher_means", higher_means, ["similar", "dissimilar"])
        self.higher_means = higher_means
        self.scale: tuple[float, ...] | None = None
        if scale is not None:
            ends = checks.numbers("scale", scale).astype(float)
            if ends.shape not in [(2,), (3,)] or ends[0] >= ends[1] or (ends[2:] < 0).any():
                raise ValueError(
                    f"scale must be (low, high) or (low, high, step), with low < high; got {scale}."
                )
            self.scale = tuple(ends.tolist())
            is_inside = (self.rating >= ends[0]) & (self.rating <= ends[1])
            rule = f"lie on the scale from {ends[0]:g} to {ends[1]:g}"
            checks.require("rating", self.rating, is_inside, rule)

    @cached_property
    def rating_scale(self) -> RatingScale:
        """The scale as given, completed from the ratings."""
        answers = np.unique(np.append(self.rating, self.scale[:2] if self.scale else []))
        low, high = answers[[0, -1]].tolist() if answers.size else (0.0, 0.0)
        if self.scale and len(self.scale) == 3:
            step = self.scale[2]
        elif (answers == np.round(answers)).all():
            step = 1.0
        else:
            step = np.diff(answers).min(initial=np.inf)
            steps = (answers - low) / step
            if steps[-1] > 20.5 or not np.allclose(steps, np.round(steps), atol=0.02):
                step = 0.0
        is_continuous = step == 0 or (high - low) / step > MAX_LEVELS - 0.5
        n_level = MAX_LEVELS if is_continuous else round((high - low) / step) + 1
        return RatingScale(low, high, n_level, bool(is_continuous), self.higher_means)

    def as_inputs(self) -> dict[str, np.ndarray]:
        scale = np.broadcast_to(self.rating_scale.to_numbers(), (self.n_trial, 5))
        rated = {"rating": self.rating.astype(np.float32), "rating_scale": scale}
        return super().as_inputs() | rated

    def subset(self, index: ArrayLike | slice) -> Self:
        part = super().subset(index)
        part.rating_scale = self.rating_scale  # a few ratings need not reach the scale's ends
        return part

    def replace(self, **changes: Any) -> Self:
        changed = super().replace(**changes)
        if changes.keys().isdisjoint(["rating", "scale", "higher_means"]):
            changed.rating_scale = self.rating_scale
        return changed

    def on_scale(self, scale: RatingScale) -> Self:
        """The same ratings, read by the levels of a fitted scale."""
        if not scale.holds(self.rating_scale, is_declared=self.scale is not None):
            raise ValueError(
                f"These ratings run from {self.rating_scale}, but the model's run from {scale}."
            )
        same = copy.copy(self)
        same.rating_scale = scale
        return same

    @classmethod
    def merge_fields(cls, parts: Sequence[Self]) -> list[dict[str, Any]]:
        fields = super().merge_fields(parts)
        for name in ["higher_means", "scale"]:
            given = {part[name] for part in fields} - {None}
            if len(given) > 1:
                raise ValueError(
                    f"Ratings with a different {name} ({checks.listing(sorted(given))}) cannot be "
                    "stacked. To fit them together, pass psiz.fit a list."
                )
            fields = [part | {name: next(iter(given), None)} for part in fields]
        return fields

    def blocks(self) -> Iterator[Block]:
        return (block._replace(config=(2, self.rating_scale)) for block in super().blocks())

    def pair_evidence(self, block: Block) -> np.ndarray:
        level = self.rating_scale.level(self.rating)
        # Scaled so that its mean square is the information in logistic noise, a third.
        return ((level[block.rows] - level.mean()) / (np.sqrt(3) * level.std() or 1))[None]

    def pair_values(self, block: Block) -> np.ndarray:
        return self.rating[None, block.rows]

    @property
    def pair_measure(self) -> tuple[str, str]:
        return f"Mean {self.higher_means}ity rating", self.higher_means

    def count_hits(self, block: Block, log_s: np.ndarray) -> tuple[ArrayLike, ArrayLike]:
        return 0, 0  # a rating implies no choice

    def chance_log_prob(self) -> np.ndarray:
        """A guesser gives each answer as often as this set does, whatever the pair."""
        scale = self.rating_scale
        level = scale.level(self.rating).astype(int)
        # Ten bins for a fine scale, whose single levels are too rare to count.
        bin_of_level = np.arange(scale.n_level) * min(scale.n_level, 11) // scale.n_level
        bins = bin_of_level[level]
        share = np.bincount(bins)[bins] / self.n_trial / np.bincount(bin_of_level)[bins]
        return np.log(share) - scale.log_width

    def guessing_entropy(self) -> np.ndarray:
        return super().guessing_entropy() - self.rating_scale.log_width

    def numeric_answer(self) -> np.ndarray:
        return self.rating

    def without_strays(self) -> tuple[Self, str]:
        """A declared scale is trusted. Without one, a single 999 would squeeze all the others."""
        if self.scale is not None or not (found := off_scale(self.rating)).is_off.any():
            return self, ""
        if found.high - found.low > MOST_SQUEEZED * np.ptp(self.rating):
            return self, ""  # the likelihood's heavy tails take care of these
        kept = self.subset(~found.is_off)
        return kept.replace(rating=kept.rating), (
            f"{found.is_off.sum():,} of the ratings lie far from the others, which run from "
            f"{found.low:g} to {found.high:g}, and were left out: "
            f"{checks.listing(np.unique(self.rating[found.is_off]))}. If they are meant, give the "
            "ratings their scale=(low, high)."
        )

    def check_informative(self) -> None:
        if np.ptp(self.rating) == 0:
            raise ValueError(
                f"Every rating is {self.rating[0]:g}. Constant ratings do not say which stimuli "
                "are alike."
            )

    def mark_catch_trials(self, rows: np.ndarray) -> Marks:
        level, top = self.rating_scale.level(self.rating[rows]), self.rating_scale.n_level - 1
        is_self = self.stimulus_set[rows, 0] == self.stimulus_set[rows, 1]
        return level == top, level > top / 2, np.where(is_self, (top + 1) // 2 / (top + 1), np.nan)

    def buttons(self) -> tuple[np.ndarray, Any]:
        return self.rating_scale.level(self.rating), self.rating_scale.n_level

    def self_contained(self) -> Self:
        if (scale := self.rating_scale).high == scale.low:
            return self
        return self.replace(scale=(scale.low, scale.high, 0 if scale.is_continuous else scale.step))

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        return numbered("stimulus", shown) | {f"{self.higher_means}ity": self.rating}

    def _response(self, rows: np.ndarray, n_column: int) -> dict[str, np.ndarray]:
        return {"level": self.rating_scale.level(self.rating[rows]).astype(np.int32)}

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        return {"pair": names, f"{self.higher_means}ity": self.rating[trial]}

    def _facts(self) -> list[str]:
        return [*super()._facts(), str(self.rating_scale)]
