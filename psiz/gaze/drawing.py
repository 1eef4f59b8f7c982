"""Draw a text with its fixation weights."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from psiz._internal import checks
from psiz.gaze.bag import Bag
from psiz.visualize import style

WIDTH = 8.0  # inches
UNITS = {"count": "Fixations", "dwell": "Dwell time", "tfidf": "tf-idf"}


def plot_text(
    bag: Bag,
    text: str | None = None,
    *,
    participant: Any = None,
    weighting: str = "count",
    ax: Axes | None = None,
) -> Axes:
    """Shade each word of a text by its mean weight over the trials, or over one participant's.

    `text` is needed only where the bag has several.
    """
    vocabulary = bag.of_text(text).vocabulary
    is_shown = bag.text == vocabulary["text"].iloc[0]
    if participant is not None:
        readers = list(dict.fromkeys(bag.participant[is_shown]))
        if str(participant) not in readers:
            raise ValueError(
                f"participant must be one of {checks.listing(readers)}; got {participant!r}."
            )
        is_shown &= bag.participant == str(participant)
    columns = np.flatnonzero(bag.vocabulary["text"] == vocabulary["text"].iloc[0])
    weights = bag.matrix(weighting)[np.flatnonzero(is_shown)].mean(axis=0)[columns]

    ax = style.get_axes(ax, size_of(bag.of_text(text)))
    left, top, right, bottom = vocabulary[["left", "top", "right", "bottom"]].to_numpy().T
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    shades = PolyCollection(
        list(corners.transpose(2, 0, 1)), array=weights, cmap="Blues", edgecolors="white"
    )
    shades.set_clim(0, weights.max() or 1)
    ax.add_collection(shades)
    ax.set(xlim=(left.min(), right.max()), ylim=(bottom.max(), top.min()), aspect="equal")
    ax.set_axis_off()
    ax.figure.colorbar(
        shades, ax=ax, label=UNITS[weighting], location="bottom", shrink=0.4, aspect=30, pad=0.03
    )

    words = list(vocabulary["word"])
    if all(re.search(r"_\d+$", word) for word in words) and any(w[-2:] == "_0" for w in words):
        stems = [word.rpartition("_")[0] for word in words]  # "the_2" is the third "the"
        words = stems if len(set(stems)) > len(stems) / 4 else words
    points_per_unit = 72 * ax.bbox.width / ax.figure.dpi / (right.max() - left.min())
    room = np.minimum((right - left) / (0.62 * np.char.str_len(words) + 0.3), 0.7 * (bottom - top))
    sizes = (np.minimum(room, np.quantile(room, 0.3)) * points_per_unit).clip(2, 14)
    for word, x, y, size, weight in zip(
        words, (left + right) / 2, (top + bottom) / 2, sizes, weights, strict=True
    ):
        colour = "white" if weight > 0.6 * weights.max() else "black"
        label = style.literal(word, 60)
        ax.text(x, y, label, size=size, color=colour, ha="center", va="center", in_layout=False)
    return ax


def size_of(bag: Bag) -> style.Size:
    """A figure size that suits the shape of the bag's one text."""
    boxes = bag.vocabulary
    shape = (boxes["bottom"].max() - boxes["top"].min()) / (
        boxes["right"].max() - boxes["left"].min()
    )
    return WIDTH, min(WIDTH * shape, 10.0) + 0.9
