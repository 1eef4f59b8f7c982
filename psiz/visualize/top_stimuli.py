"""The stimuli that lie highest on each dimension of a sparse fit."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from psiz._internal import checks
from psiz.utils.sparse_dimensions import top_rows
from psiz.visualize import marks, style, text
from psiz.visualize.points import Points, has_structure

CELL_WIDTH, TEXT_HEIGHT = 0.95, 0.45  # inches
LETTERS_PER_LINE, N_PIXEL = 14, 240
SIDE = 0.8  # of a picture, as a share of its cell


def top_stimuli_size(emb: Any, n_row: int, n_top: int, images: Any = None) -> style.Size:
    """The inches that so many rows need."""
    height = TEXT_HEIGHT if _files(emb, images) is None else CELL_WIDTH
    return 1.1 + CELL_WIDTH * n_top, 0.3 + height * n_row


def plot_top_stimuli(
    emb: Any,
    n_top: int = 8,
    *,
    dims: Sequence[int] | None = None,
    images: bool | Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a row for each dimension of a sparse fit: its highest stimuli, and their values.

    Parameters
    ----------
    n_top : int
        The most stimuli in a row. Those at zero are never shown.
    dims : list of int, optional
        Columns of `z`, from 0. By default all.
    images : bool or list of paths, optional
        By default the catalog's pictures, if it has any. False shows the labels.
    """
    points = Points.of(emb)
    if getattr(emb, "geometry", None) != "sparse":
        raise ValueError('emb must be a fit with geometry="sparse". For others, see plot_map.')
    checks.count("n_top", n_top, 1, 50)
    dims = range(emb.n_dim) if dims is None else dims
    columns = checks.integers("dims", list(dims), 0, emb.n_dim - 1).ravel()
    ax = style.get_axes(ax, top_stimuli_size(emb, len(columns), n_top, images))
    if not has_structure(emb):
        return text.say(ax, text.NO_STRUCTURE)
    top = top_rows(points.z[:, columns], n_top)
    shown = np.unique(np.concatenate(top))
    files, pictures = _files(emb, images), {}
    if files is not None:
        pictures = marks.thumbnails(points.own("images", files), shown, N_PIXEL, "labels")
    names = dict(
        zip(shown, text.shortened(points.labels[shown], 2 * LETTERS_PER_LINE), strict=True)
    )
    look: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "in_layout": False}
    look["family"] = text.fonts_for(names.values())
    for y, (column, rows) in enumerate(zip(columns, top, strict=True)):
        for x, row in enumerate(rows):
            if row in pictures:
                _draw_picture(ax, pictures[row], x, y)
            else:
                ax.text(x, y, textwrap.fill(names[row], LETTERS_PER_LINE), **look)
        widths = SIDE * points.z[rows, column] / points.z.max()
        left = np.arange(len(rows)) - SIDE / 2
        ax.barh(y + SIDE / 2 + 0.05, widths, 0.06, left, color=style.PALETTE[0])
    ax.set(xlim=(-0.5, n_top - 0.5), ylim=(len(columns) - 0.45, -0.5), xticks=[])
    ax.set_aspect(
        "equal" if pictures else "auto", anchor="W"
    )  # centred, it would cut the names off
    text.name_ticks(ax.yaxis, [f"Dimension {column + 1}" for column in columns], size=9)
    ax.spines[:].set_visible(False)
    return ax


def _files(emb: Any, images: Any) -> Any:
    images = marks.has_pictures(emb.catalog) if images is None else images
    return None if images is False else emb.catalog.filepath() if images is True else images


def _draw_picture(ax: Axes, pixels: np.ndarray, x: int, y: int) -> None:
    height, width = np.divide(pixels.shape[:2], max(pixels.shape[:2])) * SIDE / 2
    ax.imshow(pixels, extent=(x - width, x + width, y + height, y - height))
