"""What a map draws at each stimulus: a marker, its uncertainty, a label or a thumbnail."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from matplotlib.axes import Axes
from matplotlib.colors import CSS4_COLORS, to_rgba_array
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Ellipse
from numpy.typing import ArrayLike
from PIL import Image

from psiz._internal import checks
from psiz.catalog import Catalog
from psiz.visualize import style, text
from psiz.visualize.placement import Placer
from psiz.visualize.points import Points, spread_out

MAX_LABELS, MAX_IMAGES, MAX_CLASSES = 250, 2_000, 28
N_SAMPLED_LABELS = 60
MIN_IMAGE_POINTS, MAX_IMAGE_POINTS, IMAGE_SHARE = 16, 56, 0.3  # of the axes, by default

_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp"}
_CLASS_COLORS = style.PALETTE[:7]
_MARKERS = "os^DvPX*<>h"  # 11 shapes and 7 colours pair up differently for 77 classes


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


def draw_points(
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
    own: Any = points.own("classes", classes)
    if is_ordered := isinstance(classes, pd.Categorical):
        own = classes[points.index]
    codes, names = pd.factorize(own, sort=is_ordered, use_na_sentinel=False)
    paint = class_colors(codes)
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


def ring_unjudged(ax: Axes, xy: np.ndarray, radius: float) -> str:
    """Mark the stimuli that only features place, and return the note that says so."""
    look: dict[str, Any] = {"facecolors": "none", "edgecolors": "0.1", "linewidths": 0.7}
    ax.scatter(
        xy[:, 0], xy[:, 1], s=(2 * radius + 4) ** 2, zorder=2, rasterized=len(xy) > 2000, **look
    )
    return f"{len(xy):,} in rings placed from features alone"


def class_colors(codes: np.ndarray) -> np.ndarray:
    return to_rgba_array(_CLASS_COLORS)[codes % len(_CLASS_COLORS)]


def draw_uncertainty(
    ax: Axes, xy: np.ndarray, covariance: np.ndarray, paint: np.ndarray, level: float
) -> str:
    sd = np.sqrt(np.einsum("ikk->ik", covariance))
    if sd.shape[1] == 1:
        reach = scipy.special.ndtri((1 + level) / 2) * sd[:, 0]
        ax.hlines(
            xy[:, 1], xy[:, 0] - reach, xy[:, 0] + reach, colors=list(paint), alpha=0.5, zorder=1
        )
        return f"{level:.0%} credible intervals"
    r, alpha = np.sqrt(-2 * np.log1p(-level)), float(np.clip(9 / len(xy), 0.04, 0.22))
    for centre, matrix, color in zip(xy, covariance, paint, strict=True):
        look = {"facecolor": color, "alpha": alpha, "linewidth": 0, "in_layout": False}
        ax.add_artist(bvn_ellipse(centre, matrix, r, **look))
    ax.update_datalim(np.r_[xy - r * sd, xy + r * sd])
    return f"{level:.0%} credible ellipses"


def add_labels(
    ax: Axes, xy: np.ndarray, names: np.ndarray, radius: float, paint: np.ndarray | None = None
) -> list[str]:
    rows = spread_out(xy, len(xy) if len(xy) <= MAX_LABELS else N_SAMPLED_LABELS)
    shown = text.shortened(names[rows])
    look: dict[str, Any] = {"ha": "center", "va": "center", "family": text.fonts_for(shown)}
    look["size"] = 9 if len(rows) <= 50 else 8 if len(rows) <= 100 else 7
    if len(rows) < len(xy):
        look["bbox"] = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}
        ax.scatter(
            xy[rows, 0],
            xy[rows, 1],
            s=(2 * radius + 2) ** 2,
            c="none",
            edgecolors="black",
            zorder=2.5,
        )
    tags = [
        ax.annotate(name, tuple(point), (0, 0), textcoords="offset points", **look)
        for name, point in zip(shown, xy[rows], strict=True)
    ]
    if paint is not None:  # a label may land far from its point, among another class
        for tag, color in zip(tags, paint[rows], strict=True):
            tag.set_color(0.65 * color[:3])
    Placer.of(ax).add(xy[rows], tags, radius)
    return [f"{len(rows)} labelled"] if len(rows) < len(xy) else []


def add_images(
    ax: Axes, xy: np.ndarray, files: np.ndarray, size: float | None, paint: np.ndarray | None
) -> list[str]:
    """Pictures whose longer side is `size` points, framed in any `paint` of their classes."""
    named = np.flatnonzero([bool(file) for file in files])
    if not named.size:
        raise ValueError("The catalog names no files. Pass images= a path for each stimulus.")
    if size is None:
        area = ax.bbox.width * ax.bbox.height * (72 / ax.figure.dpi) ** 2
        size = np.clip(np.sqrt(IMAGE_SHARE * area / len(named)), MIN_IMAGE_POINTS, MAX_IMAGE_POINTS)
    n_pixel = round(size / 72 * style.PRINT_DPI)
    rows, tags = named[spread_out(xy[named], MAX_IMAGES)], {}
    for row, pixels in thumbnails(files, rows, n_pixel, "points").items():
        picture = OffsetImage(pixels, zoom=size / max(pixels.shape[:2]))
        tags[row] = AnnotationBbox(
            picture, tuple(xy[row]), (0, 0), boxcoords="offset points", frameon=False, pad=0
        )
        if paint is not None:
            tags[row].patch.set(visible=True, edgecolor=paint[row], linewidth=2)
        ax.add_artist(tags[row])
    if tags:
        Placer.of(ax).add(xy[list(tags)], list(tags.values()), None)
    if len(bare := np.setdiff1d(np.arange(len(xy)), list(tags))) and len(named) <= MAX_IMAGES:
        colors = style.PALETTE[0] if paint is None else paint[bare]  # no picture may hide these
        ax.scatter(
            xy[bare, 0], xy[bare, 1], s=20, c=colors, edgecolors="white", linewidths=0.6, zorder=4
        )
    return [f"pictures of {MAX_IMAGES:,}"] * (len(named) > MAX_IMAGES)


def has_pictures(catalog: Catalog) -> bool:
    """Whether any of the first stimuli's files is a picture that is there."""
    paths = map(Path, catalog.filepath()[:20])
    return any(path.suffix.lower() in _IMAGE_SUFFIXES and path.is_file() for path in paths)


def thumbnails(
    files: np.ndarray, rows: np.ndarray, n_pixel: int, instead: str
) -> dict[int, np.ndarray]:
    """The pixels of these rows' files. It warns that any unreadable are drawn as `instead`."""
    pictures, unreadable = {}, []
    for row in rows:
        try:
            with Image.open(Path(files[row]).expanduser()) as image:
                image.thumbnail((n_pixel, n_pixel))
                pictures[row] = np.asarray(image.convert("RGBA"))
        except (OSError, Image.DecompressionBombError):
            unreadable.append(str(files[row]))
    if unreadable:
        warnings.warn(
            f"These images could not be read, and are drawn as {instead}: "
            f"{checks.listing(unreadable, 3)}. Set catalog.common_path to their folder.",
            stacklevel=4,
        )
    return pictures
