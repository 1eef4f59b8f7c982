"""The customary plots of multidimensional scaling and of difference scaling."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from psiz.visualize import style, text

MAX_PAIRS_DRAWN = 5_000
BLUE, RED = style.PALETTE[0], style.PALETTE[3]


def plot_shepard(stress: Any, *, ax: Axes | None = None, seed: int = 0) -> Axes:
    """Draw each pair's distance against its raw value, from `psiz.analysis.stress`.

    The line is the disparities. Of more than 5,000 pairs, `seed` picks that many.
    """
    ax, pairs = style.get_axes(ax), stress.pairs
    notes = [f"Stress-1 {stress.stress:.3f}, R² {stress.r2:.3f}"]
    if len(pairs) > MAX_PAIRS_DRAWN:
        notes.append(f"a random {MAX_PAIRS_DRAWN:,} of {len(pairs):,} pairs")
        pairs = pairs.sample(MAX_PAIRS_DRAWN, random_state=seed)
    size, alpha = np.clip(3000 / len(pairs), 3, 20), np.clip(1500 / len(pairs), 0.3, 0.8)
    points = ax.scatter(pairs.value, pairs.distance, size, BLUE, alpha=alpha, linewidths=0)
    rises = (pairs.value - pairs.value.mean()) @ pairs.disparity >= 0
    line = pairs.sort_values(["disparity", "value"], ascending=[True, rises])
    (fitted,) = ax.plot(line.value, line.disparity, color=RED)
    ax.set(xlabel=stress.measure, ylabel="Distance on the map", ylim=(0, None))
    text.add_legend(ax, [points, fitted], ["pairs", f"{stress.transform} fit"])
    text.add_notes(ax, ["; ".join(notes)])
    return ax


def plot_scree(scree: Any, *, ax: Axes | None = None) -> Axes:
    """Draw stress against the number of dimensions, from `psiz.analysis.scree`."""
    ax, table = style.get_axes(ax), scree.table
    if not table.stress.count():
        return text.say(ax, text.NO_STRUCTURE)
    ax.plot(table.n_dim, table.stress, "o-", color=BLUE)
    ax.set(xlabel="Dimensions", ylabel=f"Stress-1 ({scree.transform})", xticks=table.n_dim)
    ax.set_ylim(0, 1.08 * table.stress.max() or 1)
    return ax


def plot_scale(scale: Any, *, ax: Axes | None = None) -> Axes:
    """Draw scale value against intensity, with any intervals, from `psiz.analysis.scale`."""
    ax, table = style.get_axes(ax), scale.table
    ax.vlines(table.intensity, table.low, table.high, colors=BLUE)
    ax.plot(table.intensity, table.value, "o-", color=BLUE, markersize=4, linewidth=1)
    ax.set(xlabel="Stimulus level", ylabel="Scale value")
    text.add_notes(ax, [f"{scale.level:.0%} intervals"] if table.low.count() else [])
    return ax
