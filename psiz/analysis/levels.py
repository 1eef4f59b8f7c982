"""A one-dimensional map of ordered levels, as a perceptual scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import psiz
from psiz._internal import checks
from psiz._internal.display import Displayed, Overview
from psiz.analysis.fitted_map import take_map

N_DRAW = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Scale(Displayed):
    """`table` has a row for each stimulus: `label`, `intensity`, `value`, `low` and `high`."""

    table: pd.DataFrame
    level: float

    def plot(self, ax: Any = None) -> Any:
        """Draw scale value against intensity."""
        return psiz.visualize.plot_scale(self, ax=ax)

    def _overview(self) -> Overview:
        intervals = f", with {self.level:.0%} intervals" * bool(self.table.low.count())
        return [f"Scale values{intervals}", self.table.dropna(axis=1, how="all")]


def scale(
    emb: Any, intensity: ArrayLike | None = None, *, level: float = 0.9, seed: Any = 0
) -> Scale:
    """The scale values of a fit in one dimension, as difference scaling reports them.

    The lowest intensity has the value 0, and the stimulus farthest from it has 1. Those two have
    no interval, since they fix the origin and the unit.

    Parameters
    ----------
    emb : Proxy
        From ``psiz.fit(obs, n_dim=1)``.
    intensity : (n_stimuli,) float, optional
        The physical values, in the order of ``emb.labels``. By default the labels if they are all
        numbers, or else 1, 2, 3 and so on.
    level : float
        The probability of the intervals. A point estimate has none.
    """
    fitted = take_map(emb)
    checks.has_distances(emb, "A scale")
    checks.number("level", level, 0, 1, strict=True)
    if emb.n_dim != 1:
        raise ValueError(
            f"A scale has one dimension, but this fit has {emb.n_dim}. Use psiz.fit(obs, n_dim=1)."
        )
    physical = _intensities(emb.labels, intensity)[fitted.index]
    order = np.argsort(physical, kind="stable")
    rows = fitted.index[order]
    value = emb.z[rows, 0].astype(float) - emb.z[rows[0], 0]
    farthest, ends = abs(value).argmax(), np.full((2, len(rows)), np.nan)
    if fitted.has_draws:
        draws = emb.sample_z(N_DRAW, seed)[:, rows, 0].T
        draws = (draws - draws[0]) / (draws[farthest] - draws[0])
        ends = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1)
    columns = {"label": fitted.labels[order], "intensity": physical[order]}
    values = {"value": value / value[farthest], "low": ends[0], "high": ends[1]}
    return Scale(pd.DataFrame(columns | {name: x + 0.0 for name, x in values.items()}), level)


def _intensities(labels: list[str], given: ArrayLike | None) -> np.ndarray:
    if given is None:
        numbers = pd.to_numeric(np.array(labels, object), errors="coerce")
        return numbers if np.isfinite(numbers).all() else np.arange(1, len(labels) + 1)
    if (numbers := checks.numbers("intensity", given)).shape != (len(labels),):
        raise ValueError(
            f"intensity must have a number for each of the {len(labels):,} stimuli; got shape "
            f"{numbers.shape}."
        )
    return numbers
