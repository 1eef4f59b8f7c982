"""Set labels or thumbnails beside their points so that none overlaps another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from psiz.visualize.style import MUTED

# All lengths are in points.
_PADDING = 1.0
_GAPS = np.array([1.5, 5, 10, 16, 24, 34, 46, 60, 78, 100, 125, 155, 190, 230, 280, 340, 420])
_ANGLES = np.deg2rad(sorted(range(0, 360, 15), key=lambda angle: (angle % 90 > 0, angle % 180)))
_DIRECTIONS = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
_NEEDS_LEADER = 6.0


def place(
    points: np.ndarray, sizes: np.ndarray, frame: np.ndarray, radius: float, *, cover: bool = False
) -> np.ndarray:
    """(n, 2) centres for boxes of `sizes` inside the (2, 2) `frame`; NaN where there is no room.

    Each box takes the nearest free spot, clear of every point's `radius` unless it may `cover`
    them. All boxes try one distance before any goes farther, and the most crowded choose first.
    """
    centres = np.full(points.shape, np.nan)
    half = sizes / 2 + _PADDING
    taken = np.empty((0, 4)) if cover else np.c_[points, np.full(points.shape, radius)]
    crowding = (np.linalg.norm(points[:, None] - points, axis=2) < 50).sum(axis=1)
    is_visible = ((points >= frame[0]) & (points <= frame[1])).all(axis=1)
    to_edge = _DIRECTIONS / abs(_DIRECTIONS).max(axis=1, keepdims=True)
    order = np.argsort(-crowding, kind="stable")
    for gap in [0, *_GAPS[:8]] if cover else _GAPS:
        for index in order[(is_visible & np.isnan(centres[:, 0]))[order]]:
            clearance = 0 if cover else to_edge * (half[index] + radius)
            spots = points[index] + clearance + _DIRECTIONS * gap
            is_inside = (spots - half[index] >= frame[0]) & (spots + half[index] <= frame[1])
            overlaps = abs(spots[:, None] - taken[:, :2]) < half[index] + taken[:, 2:]
            is_free = is_inside.all(axis=1) & ~(overlaps[..., 0] & overlaps[..., 1]).any(axis=1)
            if is_free.any():
                centres[index] = spots[is_free.argmax()]
                taken = np.vstack([taken, np.r_[centres[index], half[index]]])
    return centres


class Placer(Artist):
    """Moves annotations whenever the axes are drawn, so they stay apart at any size or zoom."""

    def __init__(
        self, ax: Axes, xy: np.ndarray, tags: Sequence[Any], radius: float, *, cover: bool = False
    ) -> None:
        super().__init__()
        self._ax, self._xy, self._tags, self._radius, self._cover = ax, xy, tags, radius, cover
        self._leaders = LineCollection([], colors=MUTED, linewidths=0.4, alpha=0.7, zorder=1.5)
        self._placed_for: Any = None
        self._shortfall = ax.annotate(
            "", (1, 0), (0, -30), "axes fraction", "offset points", ha="right", color=MUTED, size=8
        )
        for artist in [self, self._leaders, self._shortfall, *tags]:
            artist.set_in_layout(False)
        self.set_zorder(-1)  # drawn, and so run, before what it moves
        ax.add_collection(self._leaders, autolim=False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        ax, per_point = self._ax, renderer.points_to_pixels(1.0)
        points = ax.transData.transform(self._xy) / per_point
        frame = ax.bbox.get_points() / per_point
        if self._placed_for == (view := (per_point, points.tobytes(), frame.tobytes())):
            return
        self._placed_for = view
        sizes = np.array([self._size(tag, renderer) for tag in self._tags]) / per_point
        centres = place(points, sizes, frame, self._radius, cover=self._cover)
        is_placed = ~np.isnan(centres[:, 0])
        for tag, offset, shows in zip(self._tags, centres - points, is_placed, strict=True):
            tag.xyann = tuple(offset) if shows else (0, 0)
            tag.set_visible(shows)
        ends = np.clip(points, centres - sizes / 2, centres + sizes / 2)
        is_far = np.linalg.norm(ends - points, axis=1) > self._radius + _NEEDS_LEADER
        to_data = ax.transData.inverted().transform
        ends = to_data(ends[is_far] * per_point)
        self._leaders.set_segments(list(np.stack([self._xy[is_far], ends], axis=1)))
        n_left = np.sum(~is_placed & ((points >= frame[0]) & (points <= frame[1])).all(axis=1))
        what = "images" if self._cover else "labels"
        self._shortfall.set_text(f"No room for {n_left} {what}" if n_left else "")

    @staticmethod
    def _size(tag: Any, renderer: Any) -> np.ndarray:
        tag.set_visible(True)  # hidden text has no extent
        return tag.get_window_extent(renderer).size
