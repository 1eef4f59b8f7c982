"""Arrangements: stimuli dragged around a screen or a table, with the alike ones close."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from psiz._internal import checks
from psiz.trials.base import Docket, Trials
from psiz.trials.observations import Block, Observations, widest_of_like_size

MAX_RIVALS = 64  # each distance from a stimulus is scored against this many of its others


class _ArrangeTrials(Trials):
    """What arrangement dockets and observations share."""

    max_present: ClassVar[int] = 1000
    file_prefix: ClassVar[str] = "psiz."

    def _check_stimuli(self) -> None:
        rule = "show a stimulus once per arrangement"
        checks.require("stimulus_set", self.stimulus_set, ~self._repeats_stimulus(), rule)


class ArrangeDocket(_ArrangeTrials, Docket):
    """Sets to arrange. A row is the three or more stimuli of one screen."""

    kind = "arrange"
    seconds_per_stimulus = 6.0

    def __init__(
        self, stimulus_set: ArrayLike, *, stimulus_labels: Iterable[Any] | None = None
    ) -> None:
        super().__init__(stimulus_set, stimulus_labels=stimulus_labels)
        self._check_stimuli()

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        return {"stimulus": shown, "x": None, "y": None}


class ArrangeObservations(_ArrangeTrials, Observations):
    """Arranged sets. A row is one screen, whose scale, rotation and position mean nothing.

    Parameters
    ----------
    stimulus_set : (n_trial, n_column) int
    xy : (n_trial, n_column, 2) float
        Where each stimulus was put, with x and y in the same unit. Padding may hold anything.

    See `Observations` for the other arguments.

    >>> ArrangeObservations([[0, 1, 2]], xy=[[[0, 0], [3, 0], [0, 4]]]).distances()
    array([[3., 4., 5.]])
    """

    kind = "arrange"
    title = "arrangement"
    # Whoever arranged by other features would pass for careless, and those features would fade.
    has_sensitivity = False
    has_arbitrary_unit = True
    row_fields = (*Observations.row_fields, "xy")

    def __init__(
        self, stimulus_set: ArrayLike, xy: ArrayLike, *args: ArrayLike | None, **kwargs: Any
    ) -> None:
        super().__init__(stimulus_set, *args, **kwargs)
        self._check_stimuli()
        self.xy = self._places(xy)

    def distances(self) -> np.ndarray:
        """(n_trial, n_pair) distances on the screen, by `pair_columns`; NaN for padding."""
        return _distances(self.xy)

    def as_inputs(self) -> dict[str, np.ndarray]:
        return super().as_inputs() | _pattern(self.xy)

    def pair_evidence(self, block: Block) -> np.ndarray:
        response = block.response
        return response["closeness"] * np.sqrt(response["share"] * response["n_judgment"])

    def pair_values(self, block: Block) -> np.ndarray:
        distance = _distances(self.xy[block.rows, : block.config[0]]).T
        size = np.nanmean(distance, axis=0)
        return distance / np.where(size > 0, size, np.nan)

    @property
    def pair_measure(self) -> tuple[str, str]:
        return "Mean distance in the arrangements, rescaled", "dissimilar"

    def count_hits(self, block: Block, log_s: np.ndarray) -> tuple[ArrayLike, ArrayLike]:
        """Of two other stimuli, is the one that was put nearer also the more alike?"""
        n_column, response = block.config[0], block.response
        first, second = self.pair_columns(n_column)
        tables = np.full((2, n_column, n_column, len(block.rows)), np.nan, np.float32)
        pairs = np.where(response["share"] > 0, [response["closeness"], log_s], np.nan)
        tables[:, first, second] = tables[:, second, first] = pairs
        net, total = np.zeros((2, len(block.rows)))
        for shift in np.unique(np.linspace(1, n_column - 1, MAX_RIVALS).round().astype(int)):
            placed, predicted = np.nan_to_num(np.sign(tables - np.roll(tables, shift, axis=2)))
            net += (placed * predicted).sum(axis=(0, 1))
            total += abs(placed).sum(axis=(0, 1))
        return (1 + net / np.maximum(total, 1)) / 2, total > 0

    def guessing_entropy(self) -> np.ndarray:
        return 2.0 * (2 * self.n_present - 4)  # a place on a screen is read to about two nats

    def chance_log_prob(self) -> np.ndarray:
        """0, since an arrangement's probability is stated relative to a guess's."""
        return np.zeros(self.n_trial)

    def check_informative(self) -> None:
        if not any(block.response["n_judgment"].any() for block in self.blocks()):
            raise ValueError(
                "In every arrangement all the stimuli are equally far apart, or on one spot, so "
                "the arrangements do not say which stimuli are alike."
            )

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        return {"stimulus": answered, "x": self.xy[..., 0], "y": self.xy[..., 1]}

    def _places(self, xy: ArrayLike) -> np.ndarray:
        n_trial, width = self.stimulus_set.shape
        array = checks.numbers("xy", xy, finite=False).astype(float)
        if n_trial == array.size == 0:
            return np.empty((0, width, 2))
        if array.ndim != 3 or array.shape[::2] != (n_trial, 2) or array.shape[1] < width:
            raise ValueError(
                f"xy must hold an x and a y for each entry of stimulus_set, in shape "
                f"{(n_trial, width, 2)}; got {array.shape}."
            )
        array, is_shown = array[:, :width], self.is_present()[..., None]
        rule = "be finite for every stimulus shown"
        checks.require("xy", array, np.isfinite(array) | ~is_shown, rule)
        return np.where(is_shown, array, np.nan)

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        places = zip(names, self.xy[trial], strict=False)
        return {"placed": np.array([f"{name} ({x:.3g}, {y:.3g})" for name, (x, y) in places])}

    def _block_config(self) -> list[np.ndarray]:
        return [widest_of_like_size(self.n_present)]

    def _response(self, rows: np.ndarray, n_column: int) -> dict[str, np.ndarray]:
        pattern = _pattern(self.xy[rows, :n_column])
        return {name: np.ascontiguousarray(values.T) for name, values in pattern.items()}


def _distances(xy: np.ndarray) -> np.ndarray:
    first, second = Observations.pair_columns(xy.shape[1])
    points = xy[..., 0] + 1j * xy[..., 1]
    return abs(points[:, first] - points[:, second])


def _pattern(xy: np.ndarray) -> dict[str, np.ndarray]:
    """What is left of arrangements without their scale, rotation and position.

    (n_trial, n_pair) `closeness` is minus the distance, standardized within a trial, and `share`
    is a pair's weight in its trial's means. Both are 0 for padding. `n_judgment` counts the free
    numbers: 2n coordinates, less 4 for the scale, rotation and position.
    """
    distance = _distances(xy)
    is_pair, n_present = np.isfinite(distance), np.isfinite(xy[..., 0]).sum(axis=1)
    mean, spread = (f(distance, axis=1, keepdims=True) for f in (np.nanmean, np.nanstd))
    varies = spread > 1e-6 * mean
    pattern = {
        "closeness": np.nan_to_num(mean - distance) / np.where(varies, spread, np.inf),
        "share": is_pair / is_pair.sum(axis=1, keepdims=True),
        "n_judgment": (2 * n_present - 4) * varies[:, 0],
    }
    return {name: values.astype(np.float32) for name, values in pattern.items()}
