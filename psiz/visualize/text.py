"""Users' labels on a plot: in any script, short enough to read, and never a formula."""

import functools
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from psiz._internal.abbreviation import MAX_CHARACTERS, abbreviated
from psiz.visualize.style import MUTED, literal

NO_STRUCTURE = "The judgments show no structure,\nso there is nothing to draw."


def shortened(labels: Iterable[Any], most: int = MAX_CHARACTERS) -> list[str]:
    """Long labels abbreviated, and all of them ready to draw."""
    return [literal(name, 3 * most) for name in abbreviated(labels, most)]


def fonts_for(texts: Iterable[str]) -> list[str]:
    """The default font, then the installed ones that have the characters it lacks."""
    families = list(matplotlib.rcParams["font.family"])
    default = font_manager.findfont(font_manager.FontProperties())
    missing = set(map(ord, "".join(texts))) - _characters(default) - {ord("\n")}
    upright = [f for f in font_manager.fontManager.ttflist if (f.style, f.weight) == _REGULAR]
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, font.name)):
        if missing and "Last Resort" not in font.name and missing & _characters(font.fname):
            families.append(font.name)
            missing -= _characters(font.fname)
    return families


def name_ticks(axis: Axis, labels: Sequence[Any], **properties: Any) -> None:
    """Put labels at 0, 1, 2 and so on."""
    names = shortened(labels)
    axis.set_ticks(range(len(names)), names, fontfamily=fonts_for(names), **properties)
    axis.set_tick_params(length=0)


def add_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[Any]) -> None:
    """Put a legend beside the axes, where it hides nothing."""
    names = shortened(labels)
    font = {"family": fonts_for(names), "size": 9}
    ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, prop=font)


def add_notes(ax: Axes, notes: Iterable[str]) -> None:
    """Say above the axes what they show, and what they leave out."""
    width = max(int(ax.bbox.width * 72 / ax.figure.dpi / _POINTS_PER_LETTER), 20)
    lines = [textwrap.fill(note, width) for note in notes]  # or they run into the next axes
    ax.set_title("\n".join(lines), loc="left", fontsize=9, color=MUTED, family=fonts_for(lines))


def say(ax: Axes, message: str) -> Axes:
    """Fill the axes with the reason that there is nothing to draw."""
    ax.text(0.5, 0.5, message, transform=ax.transAxes, ha="center", va="center", color=MUTED)
    ax.set_axis_off()
    return ax


_REGULAR = ("normal", 400)
_POINTS_PER_LETTER = 4.6


@functools.lru_cache(maxsize=8)
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or a bitmap font
        return frozenset()
