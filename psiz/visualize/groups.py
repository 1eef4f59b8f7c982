"""The maps of several groups, on the same axes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from psiz.visualize import marks, style, text
from psiz.visualize.maps import frame, map_size, view_of
from psiz.visualize.points import Points

MAX_POINTS = 1000


def plot_groups(
    comparison: Any, *, ax: Axes | None = None, dims: Sequence[int] | None = None
) -> Axes:
    """Draw each group's map from `psiz.analysis.compare_groups`, and join a stimulus's places."""
    maps = np.array(list(comparison.maps.values()))
    points = Points.of(comparison.emb).linked(0).thinned(MAX_POINTS, 0)
    points = replace(points, z=maps.mean(axis=0)[points.index])
    ax = style.get_axes(ax, map_size(comparison.emb))
    axes, share = view_of(points.z, dims)
    centre = frame(ax, points.z, axes)
    places = np.tile(centre, (len(maps), 1, 1))
    places[..., : len(axes)] = maps[:, points.index][..., axes]
    joins = np.stack([places, 0 * places + centre], axis=2).reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(joins), colors="0.55", linewidths=0.8))
    looks = zip(places, cycle(style.PALETTE), cycle("os^DvPX"))
    handles = [
        ax.scatter(xy[:, 0], xy[:, 1], s=22, color=c, marker=m, zorder=2) for xy, c, m in looks
    ]
    text.add_legend(ax, handles, list(comparison.maps))
    notes = [share, *points.notes, *marks.add_labels(ax, centre, points.labels, 5)]
    text.add_notes(ax, ["; ".join(notes)])
    return ax
