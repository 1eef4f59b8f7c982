"""Set labels and pictures at their points so that none overlaps another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from psiz.visualize.style import MUTED

# All lengths are in points.
_PADDING = 1.0
_GAPS = np.array([1.5, 5, 10, 16, 24, 34, 46, 60, 78, 100, 125, 155, 190, 230, 280, 340, 420])
_ANGLES = np.deg2rad(sorted(range(0, 360, 15), key=lambda angle: (angle % 90 > 0, angle % 180)))
_DIRECTIONS = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
_NEEDS_LEADER, _SHORTFALL_LINE = 6.0, 10.0
_SLIDES = np.array(
    [(1, 1), (0.6, 0.6), (1, 0), (0, 1), (0.3, 0.3), (0.4, 0), (0, 0.4)]
)  # of the way


def place(
    points: np.ndarray, sizes: np.ndarray, frame: np.ndarray, radius: float, taken: np.ndarray
) -> np.ndarray:
    """(n, 2) centres for boxes of `sizes` inside the (2, 2) `frame`; NaN where there is no room.

    Each box takes the nearest spot that is clear of every point's `radius`, and of the (m, 4)
    centres and half sizes that are `taken`. All boxes try one distance before any goes farther,
    and the most crowded choose first.
    """
    centres = np.full(points.shape, np.nan)
    half = sizes / 2 + _PADDING
    taken = np.r_[taken, np.c_[points, np.full(points.shape, radius)]]
    crowding = (np.linalg.norm(points[:, None] - points, axis=2) < 50).sum(axis=1)
    to_edge = _DIRECTIONS / abs(_DIRECTIONS).max(axis=1, keepdims=True)
    order = np.argsort(-crowding, kind="stable")
    for gap in _GAPS:
        for index in order[np.isnan(centres[order, 0])]:
            spots = points[index] + to_edge * (half[index] + radius) + _DIRECTIONS * gap
            if (is_free := _is_free(spots, half[index], frame, taken)).any():
                centres[index] = spots[is_free.argmax()]
                taken = np.vstack([taken, np.r_[centres[index], half[index]]])
    return centres


def tile(points: np.ndarray, sizes: np.ndarray, frame: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """As `place`, for pictures, which sit on their points or as near as the others let them.

    They are dealt to the cells of a grid with the least squared displacement, which keeps a
    crowd in its order, and then slide back. Where the cells are too few, each gets a picture
    whose point is in reach.
    """
    half, span = sizes / 2 + _PADDING, frame[1] - frame[0]
    cell = 2 * half.max(axis=0) + 1e-6
    steps = [np.arange(n) - (n - 1) / 2 for n in (span // cell).astype(int)]
    spots = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2) * cell + frame.mean(axis=0)
    spots = spots[_is_free(spots, half.max(axis=0), frame, taken)]
    cost = scipy.spatial.distance.cdist(points, spots, "sqeuclidean")
    reach = np.inf if len(spots) >= len(points) else cell @ cell
    rows, cells = scipy.optimize.linear_sum_assignment(np.minimum(cost, reach))
    centres = np.full(points.shape, np.nan)
    centres[rows] = np.where(cost[rows, cells, None] < reach, spots[cells], np.nan)
    shown = np.flatnonzero(np.isfinite(centres[:, 0]))
    for index in np.tile(shown, 3):
        others = shown[shown != index]
        tries = centres[index] + _SLIDES * (points[index] - centres[index])
        is_free = _is_free(tries, half[index], frame, np.r_[taken, np.c_[centres, half][others]])
        centres[index] = tries[is_free.argmax()] if is_free.any() else centres[index]
    return centres


def _is_free(spots: np.ndarray, half: np.ndarray, frame: np.ndarray, taken: np.ndarray) -> Any:
    is_inside = (spots - half >= frame[0]) & (spots + half <= frame[1])
    overlaps = abs(spots[:, None] - taken[:, :2]) < half + taken[:, 2:]
    return is_inside.all(axis=1) & ~(overlaps[..., 0] & overlaps[..., 1]).any(axis=1)


class _Group(NamedTuple):
    xy: np.ndarray
    tags: Sequence[Any]
    radius: float | None  # of the markers; None for pictures, which cover theirs
    avoid: np.ndarray  # more points to keep clear


class Placer(Artist):
    """Moves annotations whenever the axes are drawn, so they stay apart at any size or zoom."""

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._ax = ax
        self._groups: list[_Group] = []
        self._leaders = LineCollection([], colors=MUTED, linewidths=0.4, alpha=0.7, zorder=1.5)
        self._placed_for: Any = None
        under_label: Any = ("axes fraction", ax.xaxis.label)
        self._shortfall = ax.annotate("", (1, 0), (0, -1), under_label, "offset points", size=8)
        self._shortfall.set(ha="right", va="top", color=MUTED)
        for artist in [self._leaders, self._shortfall]:
            artist.set_in_layout(False)
        self.set(clip_on=False, zorder=-1)  # drawn, and so run, before what it moves
        ax.add_collection(self._leaders, autolim=False)
        ax.add_artist(self)

    @classmethod
    def of(cls, ax: Axes) -> "Placer":
        """The one that these axes have."""
        return next((each for each in ax.artists if isinstance(each, cls)), None) or cls(ax)

    def add(
        self, xy: np.ndarray, tags: Sequence[Any], radius: float | None, avoid: Any = ()
    ) -> None:
        """Place labels beside markers of this `radius`, or pictures. Earlier ones choose first."""
        self._groups.append(_Group(xy, tags, radius, np.reshape(avoid, (-1, 2))))
        for tag in tags:
            tag.set_in_layout(False)

    def get_tightbbox(self, renderer: Any = None) -> Any:
        """Have the layout keep room for the count of what finds none."""
        line = _SHORTFALL_LINE / 72 * self._ax.figure.dpi
        return self._ax.xaxis.label.get_window_extent(renderer).translated(0, -line)

    def draw(self, renderer: Any) -> None:
        ax, per_point = self._ax, renderer.points_to_pixels(1.0)
        frame = ax.bbox.get_points() / per_point
        view = np.r_[frame, ax.viewLim.get_points()].round(4).tobytes(), len(self._groups)
        if self._placed_for == view:
            return
        self._placed_for, taken = view, np.empty((0, 4))
        leaders, n_left = [], {"labels": 0, "images": 0}
        for xy, tags, radius, avoid in self._groups:
            clear = ax.transData.transform(avoid) / per_point
            taken = np.r_[taken, np.c_[clear, np.zeros_like(clear)]]
            points = ax.transData.transform(xy) / per_point
            sizes = np.array([self._size(tag, renderer) for tag in tags]) / per_point
            in_view = ((points >= frame[0]) & (points <= frame[1])).all(axis=1)
            centres = np.full(points.shape, np.nan)
            if in_view.any() and radius is None:
                centres[in_view] = tile(points[in_view], sizes[in_view], frame, taken)
            elif radius is not None:
                centres[in_view] = place(points[in_view], sizes[in_view], frame, radius, taken)
            is_placed = ~np.isnan(centres[:, 0])
            for tag, offset, shows in zip(tags, centres - points, is_placed, strict=True):
                tag.xyann = tuple(offset) if shows else (0, 0)
                tag.set_visible(shows)
            taken = np.r_[taken, np.c_[centres, sizes / 2 + _PADDING][is_placed]]
            ends = np.clip(points, centres - sizes / 2, centres + sizes / 2)
            is_far = np.linalg.norm(ends - points, axis=1) > (radius or 0) + _NEEDS_LEADER
            ends = ax.transData.inverted().transform(ends[is_far] * per_point)
            leaders += list(np.stack([xy[is_far], ends], axis=1))
            n_left["images" if radius is None else "labels"] += np.sum(in_view & ~is_placed)
        self._leaders.set_segments(leaders)
        lacking = " and ".join(f"{n:,} {what}" for what, n in n_left.items() if n)
        self._shortfall.set_text(f"No room for {lacking}" if lacking else "")

    @staticmethod
    def _size(tag: Any, renderer: Any) -> np.ndarray:
        tag.set_visible(True)  # hidden text has no extent
        return tag.get_window_extent(renderer).size
