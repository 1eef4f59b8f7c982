"""The map of the stimuli, and two maps laid over each other."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CSS4_COLORS, to_rgba_array
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Ellipse
from numpy.typing import ArrayLike
from PIL import Image

from psiz import checks
from psiz.utils.procrustes import procrustes
from psiz.visualize import style, text
from psiz.visualize.placement import Placer
from psiz.visualize.points import Points, has_structure, spread_out

MAX_POINTS, MAX_LABELS, MAX_IMAGES, MAX_CLASSES = 10_000, 250, 100, 28
N_SAMPLED_LABELS = 60
THUMBNAIL_POINTS = 34

_CLASS_COLORS = style.PALETTE[:7]
_MARKERS = "os^DvPX*<>h"  # 11 shapes and 7 colours pair up differently for 77 classes


def map_size(emb: Any, labels: Any = None) -> style.Size:
    """The inches that a map needs for its labels."""
    points = Points.of(emb)
    names: Any = [] if labels is False else _names(points, labels)[:MAX_LABELS]
    letters = sum(len(name) + 4 for name in text.shortened(names))
    width = 8.0 if len(points) > MAX_LABELS else float(np.clip(np.sqrt(letters) / 5, 7, 16))
    return width, 0.8 * width


def plot_map(
    emb: Any,
    *,
    ax: Axes | None = None,
    dims: Sequence[int] | None = None,
    labels: bool | Sequence[Any] | None = None,
    classes: Sequence[Any] | None = None,
    colors: Sequence[Any] | None = None,
    images: bool | Sequence[Any] = False,
    ellipses: bool | None = None,
    level: float = 0.95,
    component: int = 0,
    group_id: Any = None,
    seed: int = 0,
) -> Axes:
    """Draw the stimuli as points, and say how much of the fit the view shows.

    Parameters
    ----------
    emb : fit, or (n_stimuli, n_dim) array
    dims : one or two ints, optional
        Columns of `z`, from 0. By default the two with the most variance.
    labels : bool or list of str, optional
        By default the catalog's, unless there are `images`. Past 250 stimuli, 60 are labelled.
    classes : list, optional
        A class for each stimulus, shown by colour and shape. By default the catalog's.
    colors : list, optional
        A colour for each stimulus instead. Labels that all name colours get their own.
    images : bool or list of paths
        Thumbnails of up to 100 stimuli. True takes the catalog's files.
    ellipses : bool, optional
        Credible regions of probability `level`. By default, for a posterior of up to 250 stimuli.
    component : int
        Which set to draw, if the trials split the stimuli into sets that none compares.
    group_id : optional
        Whose map to draw, if the model has a separate one for each group.
    seed : int
        Picks the 10,000 points that are drawn of a larger set.
    """
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1; got {level}.")
    whole = Points.of(emb, group_id).linked(component)
    if ellipses and whole.sd is None:
        raise ValueError('ellipses need a posterior; fit with method="bayes".')
    ax = style.get_axes(ax, map_size(emb, labels))
    if not has_structure(emb) or not whole.has_spread:
        return text.say(ax, text.NO_STRUCTURE)
    axes, share = _view(whole.z, dims)
    points = whole.thinned(MAX_POINTS, seed)
    xy = _frame(ax, points.z, axes)
    radius = float(np.clip(32 / np.sqrt(len(points)), 0.8, 5.5 if len(axes) > 1 else 3))
    paint = _draw_points(ax, points, xy, radius, classes, colors)
    notes = [share]
    if points.sd is not None and (len(points) <= MAX_LABELS if ellipses is None else ellipses):
        notes.append(_draw_uncertainty(ax, xy, points.sd[:, axes], paint, level))
    if images is not False:
        files = points.own("images", points.catalog.filepath() if images is True else images)
        _add_images(ax, xy, files)
    if labels is not False and (labels is not None or images is False):
        notes += _add_labels(
            ax, xy, _names(points, labels), radius, paint if ax.get_legend() else None
        )
    text.add_notes(ax, filter(None, ["; ".join(notes), "; ".join(points.notes)]))
    return ax


def plot_alignment(
    emb: Any,
    other: Any,
    *,
    ax: Axes | None = None,
    names: tuple[str, str] = ("first", "second"),
    dims: Sequence[int] | None = None,
    seed: int = 0,
) -> Axes:
    """Turn, reflect and scale `other` onto `emb`, and join each stimulus's two places.

    Fits are matched by label and arrays by row. The correlation of their distances, which is
    taken in all dimensions, shows above the plot.
    """
    a, b = Points.of(emb).linked(0), Points.of(other).linked(0)
    if a.catalog.has_labels and b.catalog.has_labels:
        keys = [np.array(each.catalog.labels, object)[each.index] for each in (a, b)]
    elif len(a.catalog) == len(b.catalog):
        keys = [a.index, b.index]
    else:
        raise ValueError(
            f"Without labels, both maps need the same stimuli; got {len(a.catalog):,} and "
            f"{len(b.catalog):,}."
        )
    row_in_b = pd.Index(keys[1]).get_indexer(keys[0])
    if (n_shared := np.sum(row_in_b >= 0)) < 3:
        raise ValueError(f"Aligning needs 3 stimuli that both maps place; they share {n_shared}.")
    note = n_shared < max(len(a), len(b)) and f"the {n_shared:,} stimuli that both place"
    a, b = a.take(row_in_b >= 0, note), b.take(row_in_b[row_in_b >= 0])
    ax = style.get_axes(ax, map_size(emb))
    if not (a.has_spread and b.has_spread and has_structure(emb) and has_structure(other)):
        return text.say(ax, text.NO_STRUCTURE)
    rotation, shift = procrustes(a.z, b.z)
    axes, share = _view(a.z, dims)
    a, b = a.thinned(1000, seed), b.thinned(1000, seed)
    xy = _frame(ax, a.z, axes)
    moved = xy.copy()
    moved[:, : len(axes)] = (b.z @ rotation + shift)[:, axes]
    joins = LineCollection(list(np.stack([xy, moved], axis=1)), colors="0.2", linewidths=0.8)
    ax.add_collection(joins)
    handles = [
        ax.scatter(places[:, 0], places[:, 1], s=22, color=color, marker=marker, zorder=2)
        for places, color, marker in zip([xy, moved], style.PALETTE, "o^", strict=False)
    ]
    text.add_legend(ax, handles, names)
    r = np.corrcoef(*(scipy.spatial.distance.pdist(each.z) for each in (a, b)))[0, 1]
    notes = [*a.notes, *_add_labels(ax, xy, a.labels, 3)]
    text.add_notes(ax, [f"Distances agree at r = {r:.2f}", "; ".join([share, *notes])])
    return ax


def bvn_ellipse(loc: ArrayLike, cov: ArrayLike, r: float = 1.96, **kwargs: Any) -> Ellipse:
    """The patch of the points within `r` standard deviations of a bivariate normal's mean.

    It holds probability 1 - exp(-r^2 / 2): 85% by default, and 95% at r = 2.45.
    """
    centre, matrix = checks.numbers("loc", loc).ravel(), checks.numbers("cov", cov)
    if centre.shape != (2,) or matrix.shape != (2, 2):
        raise ValueError(
            f"loc and cov must have shapes (2,) and (2, 2); got {centre.shape} and {matrix.shape}."
        )
    variances, directions = np.linalg.eigh(matrix)
    height, width = 2 * r * np.sqrt(np.maximum(variances, 0))
    angle = np.degrees(np.arctan2(directions[1, 1], directions[0, 1]))
    return Ellipse((centre[0], centre[1]), width, height, angle=angle, **kwargs)


def _names(points: Points, labels: Any) -> np.ndarray:
    return points.labels if labels is None or labels is True else points.own("labels", labels)


def _view(z: np.ndarray, dims: Sequence[int] | None) -> tuple[list[int], str]:
    """The columns to draw, and how much of the map they hold."""
    variance, n_dim = z.var(axis=0), z.shape[1]
    if dims is None:
        axes = np.sort(np.argsort(-variance, kind="stable")[:2]).tolist()
    else:
        axes = checks.integers("dims", dims, 0, n_dim - 1).ravel().tolist()
        if len(axes) not in (1, 2) or len(set(axes)) < len(axes):
            raise ValueError(f"dims must be one dimension or two different ones; got {dims}.")
    if len(axes) == n_dim:
        return axes, "The only dimension" if n_dim == 1 else "Both dimensions"
    share = variance[axes].sum() / variance.sum()
    return axes, f"{len(axes)} of {n_dim} dimensions, with {share:.0%} of the variance"


def _frame(ax: Axes, z: np.ndarray, axes: list[int]) -> np.ndarray:
    """Name the axes and return the positions. One dimension is fanned out by rank."""
    ax.set_xlabel(f"Dimension {axes[0] + 1}")
    ax.margins(0.09)
    if len(axes) == 1:
        ax.set(ylabel="In order", yticks=[], xmargin=0.25, ymargin=0.04)
        return np.c_[z[:, axes[0]], z[:, axes[0]].argsort().argsort()]
    ax.set_ylabel(f"Dimension {axes[1] + 1}")
    ax.set_aspect("equal", adjustable="datalim")
    return z[:, axes].astype(float)


def _draw_points(
    ax: Axes, points: Points, xy: np.ndarray, radius: float, classes: Any, colors: Any
) -> np.ndarray:
    """Draw the markers, and return their (n, 4) colours."""
    look: dict[str, Any] = {"s": (2 * radius) ** 2, "zorder": 2, "edgecolors": "0.25"}
    look |= {"linewidths": 0.5 * (radius > 1.5), "rasterized": len(xy) > 2000}
    catalog = points.catalog
    if colors is None and classes is None:
        if np.ptp(ids := catalog.class_id()):
            unnamed = {-1: "no class"} | catalog.class_label
            classes = [unnamed.get(number, f"class {number}") for number in ids.tolist()]
        elif all(label.lower() in CSS4_COLORS for label in catalog.labels):
            colors = [label.lower() for label in catalog.labels]
    if colors is not None or classes is None:
        given = [style.PALETTE[0]] * len(catalog) if colors is None else colors
        paint = points.own("colors", to_rgba_array(given))
        ax.scatter(xy[:, 0], xy[:, 1], c=paint, **look)
        return paint
    codes, names = pd.factorize(points.own("classes", classes), use_na_sentinel=False)
    paint = to_rgba_array(_CLASS_COLORS)[codes % len(_CLASS_COLORS)]
    if len(names) > MAX_CLASSES:  # more than a legend or an eye can tell apart
        ax.scatter(xy[:, 0], xy[:, 1], c=paint, **look)
        return paint
    handles = [
        ax.scatter(
            xy[codes == n, 0],
            xy[codes == n, 1],
            c=paint[codes == n],
            marker=_MARKERS[n % 11],
            **look,
        )
        for n in range(len(names))
    ]
    text.add_legend(ax, handles, list(names))
    return paint


def _draw_uncertainty(
    ax: Axes, xy: np.ndarray, sd: np.ndarray, paint: np.ndarray, level: float
) -> str:
    if sd.shape[1] == 1:
        reach = scipy.special.ndtri((1 + level) / 2) * sd[:, 0]
        ax.hlines(
            xy[:, 1], xy[:, 0] - reach, xy[:, 0] + reach, colors=list(paint), alpha=0.5, zorder=1
        )
        return f"{level:.0%} credible intervals"
    r, alpha = np.sqrt(-2 * np.log1p(-level)), float(np.clip(9 / len(xy), 0.04, 0.22))
    for centre, deviation, color in zip(xy, sd, paint, strict=True):
        look = {"facecolor": color, "alpha": alpha, "linewidth": 0, "in_layout": False}
        ax.add_artist(bvn_ellipse(centre, np.diag(deviation**2), r, **look))
    ax.update_datalim(np.r_[xy - r * sd, xy + r * sd])
    return f"{level:.0%} credible ellipses"


def _add_labels(
    ax: Axes, xy: np.ndarray, names: np.ndarray, radius: float, paint: np.ndarray | None = None
) -> list[str]:
    rows = spread_out(xy, len(xy) if len(xy) <= MAX_LABELS else N_SAMPLED_LABELS)
    shown = text.shortened(names[rows])
    look: dict[str, Any] = {"ha": "center", "va": "center", "family": text.fonts_for(shown)}
    look["size"] = 9 if len(rows) <= 50 else 8 if len(rows) <= 100 else 7
    if len(rows) < len(xy):
        look["bbox"] = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}
        ax.scatter(xy[rows, 0], xy[rows, 1], s=12, color="black", zorder=2.5)
    tags = [
        ax.annotate(name, tuple(point), (0, 0), textcoords="offset points", **look)
        for name, point in zip(shown, xy[rows], strict=True)
    ]
    if paint is not None:  # a label may land far from its point, among another class
        for tag, color in zip(tags, paint[rows], strict=True):
            tag.set_color(0.65 * color[:3])
    Placer(ax, xy[rows], tags, radius)
    return [f"{len(rows)} labelled"] if len(rows) < len(xy) else []


def _add_images(ax: Axes, xy: np.ndarray, files: np.ndarray) -> None:
    named = np.flatnonzero([bool(file) for file in files])
    if not named.size:
        raise ValueError("The catalog names no files. Pass images= a path for each stimulus.")
    tags, unreadable = {}, []
    for row in named[spread_out(xy[named], MAX_IMAGES)]:
        try:
            with Image.open(Path(files[row]).expanduser()) as image:
                image.thumbnail((128, 128))
                pixels = np.asarray(image.convert("RGBA"))
        except (OSError, Image.DecompressionBombError):
            unreadable.append(str(files[row]))
            continue
        picture = OffsetImage(pixels, zoom=THUMBNAIL_POINTS / max(pixels.shape[:2]))
        tags[row] = AnnotationBbox(
            picture, tuple(xy[row]), (0, 0), boxcoords="offset points", frameon=False, pad=0
        )
        ax.add_artist(tags[row])
    if unreadable:
        warnings.warn(
            f"These images could not be read, and are drawn as points: "
            f"{checks.listing(unreadable, 3)}. Set catalog.common_path to their folder.",
            stacklevel=3,
        )
    if tags:
        Placer(ax, xy[list(tags)], list(tags.values()), 0, cover=True)
