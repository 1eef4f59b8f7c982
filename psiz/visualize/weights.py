"""PsiZ's plots of an embedding's raw values, with its signatures."""

from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from psiz._internal import checks
from psiz.visualize import style


def heatmap_embeddings(
    fig: Figure, ax: Axes, embedding: Any, group_idx: int = 0, cmap: Any = None
) -> Axes:
    """Draw every value of a fit, a `Stimuli` layer or an embedding layer: a row per stimulus."""
    loc, _ = _values(embedding, group_idx)
    image = ax.imshow(loc, cmap=cmap or style.SEQUENTIAL, aspect="auto")
    fig.colorbar(image, ax=ax)
    ax.set(xlabel="Dimension", ylabel="Stimulus")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def embedding_output_dimension(
    fig: Figure, ax: Axes, embedding: Any, idx: int, group_idx: int = 0, c: Any = "b"
) -> Axes:
    """Draw stimulus `idx` on every dimension, with a posterior's 50% and 99% intervals."""
    loc, scale = _values(embedding, group_idx)
    checks.count("idx", idx, 0, len(loc) - 1)
    return _draw_intervals(ax, loc[idx], scale[idx], "Dimension", c)


def embedding_input_dimension(
    fig: Figure, ax: Axes, embedding: Any, idx: int, group_idx: int = 0, c: Any = "b"
) -> Axes:
    """Draw every stimulus on dimension `idx`, with a posterior's 50% and 99% intervals."""
    loc, scale = _values(embedding, group_idx)
    checks.count("idx", idx, 0, loc.shape[1] - 1)
    return _draw_intervals(ax, loc[:, idx], scale[:, idx], "Stimulus", c)


def _values(embedding: Any, group_idx: int) -> tuple[np.ndarray, np.ndarray]:
    """(n_stimuli, n_dim) means and deviations, without a mask row. A point has deviation NaN."""
    from psiz.keras.layers import Stimuli
    from psiz.models import PsychologicalEmbedding

    model = getattr(embedding, "model", embedding)
    stimuli = getattr(model, "stimuli", model)
    stimuli = stimuli if isinstance(stimuli, Stimuli) else Stimuli(stimuli)
    loc, scale = stimuli.moments(checks.count("group_idx", group_idx, 0, stimuli.n_group - 1))
    if isinstance(model, PsychologicalEmbedding):
        loc = np.where(model.component[:, None] < 0, np.nan, loc)
    return loc, loc * np.nan if scale is None else scale


def _draw_intervals(ax: Axes, loc: np.ndarray, scale: np.ndarray, name: str, color: Any) -> Axes:
    place = np.arange(len(loc))
    if np.isfinite(scale).any():
        for level, width in [(0.99, 1), (0.5, 3)]:
            reach = scipy.special.ndtri((1 + level) / 2) * scale
            ax.vlines(place, loc - reach, loc + reach, colors=color, linewidth=width)
    ax.scatter(place, loc, color=color, marker="_", s=80)
    ax.set(xlabel=name, ylabel="Coordinate")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax
