"""Which stimulus an answer means: it may be a label, a side, a position or a truth value."""

from functools import cache

import numpy as np

from psiz.readers import cells
from psiz.readers.errors import AmbiguityError
from psiz.readers.layouts.stimuli import Shown
from psiz.readers.log import NO_RESPONSE

BLANK, WRONG = -1, -2

_SIDES = {2: ["left", "right"], 3: ["left", "middle", "right"]}


def find_places(shown: Shown, columns: list[str], first: int) -> np.ndarray:
    """(n_answer, n_row): each answer's place among the columns of `shown` from `first` on.

    A row with no answer is left out, and one with an answer that was not on offer is impossible.
    """
    sheet, offered, names = shown.sheet, shown.codes[first:], shown.columns[first:]
    spelt = [shown.spell(column) for column in columns]
    is_shown = shown.is_used()

    @cache
    def read_as(style: str) -> np.ndarray:
        found = []
        for codes, texts in spelt:
            is_blank = np.array([t.lower() in cells.MISSING or t == "-1" for t in texts], bool)
            if style == "label":
                stimulus = shown.lookup(texts)
                is_blank &= ~is_shown[stimulus]
                place = _place_of(stimulus[codes], offered)
            else:
                place = _place_named(texts, style, names)[codes]
                place[offered[np.maximum(place, 0), np.arange(len(place))] < 0] = WRONG
            found.append(np.where(is_blank[codes], BLANK, place))
        return np.array(found)

    style = sheet.options.answers or sheet.layout.answers
    if style is None:
        misfits = {
            candidate: int(np.count_nonzero((read_as(candidate) == WRONG) & sheet.is_live))
            for candidate in ["label", "name", "from0", "from1"]
            if candidate == "label"
            or any((_place_named(texts, candidate, names) >= 0).any() for _, texts in spelt)
        }
        n_answer = int(np.count_nonzero((read_as("label") != BLANK) & sheet.is_live))
        style = _only_style(misfits, n_answer, f"{sheet.table.name}, column {columns[0]!r}")
        if style != "name":
            sheet.settled["answers"] = style
    places = read_as(style)
    sheet.drop((places == BLANK).all(axis=0), NO_RESPONSE)
    shown.require(slice(3))
    base = int(style == "from1")
    problem = {
        "label": "is not one of the stimuli to choose from",
        "name": "is not a side or column that holds a stimulus",
    }.get(style, f"is not the position, counted from {base}, of a stimulus to choose from")
    for column, place in zip(columns, places, strict=True):
        sheet.reject(place == WRONG, column, problem)
    return places


def _only_style(misfits: dict[str, int], n_answer: int, where: str) -> str:
    """The one way of reading the answers that explains them."""
    fewest = min(misfits.values())
    if n_answer == 0 or fewest > n_answer / 2:
        return "label"
    best = [style for style, count in misfits.items() if count == fewest]
    if best[0] == "name" or (best[0] == "label" and set(best) <= {"label", "name"}):
        return best[0]
    if len(best) == 1 and fewest <= n_answer / 10:
        return best[0]
    plausible = [s for s, count in misfits.items() if count <= n_answer / 2 and s != "name"]
    raise AmbiguityError(
        f"{where}: the answers do not show whether they are labels, positions counted from 0 or "
        "positions counted from 1. Which are they?",
        "answers",
        best if fewest == 0 else plausible,
    )


def _place_of(stimulus: np.ndarray, offered: np.ndarray) -> np.ndarray:
    place = np.full(len(stimulus), WRONG, np.int32)
    for index in reversed(range(len(offered))):
        np.putmask(place, offered[index] == stimulus, index)
    place[stimulus < 0] = WRONG
    return place


def _place_named(texts: np.ndarray, style: str, columns: list[str]) -> np.ndarray:
    places = range(len(columns))
    if style == "name":
        keys = [cells.key(column) for column in columns]
        sides = _SIDES.get(len(columns), [])
        if any("right" in name for name in keys[:1]):
            sides = sides[::-1]
        series = ["abcdefgh", sides, [f"arrow{side}" for side in sides], keys]
        if len(sides) == 2:
            series.append([side[0] for side in sides])
        known = {
            name: place for names in series for place, name in zip(places, names, strict=False)
        }
        known = {name: place for name, place in known.items() if not name.isdecimal()}
        return np.array([known.get(cells.key(text), WRONG) for text in texts], np.int32)
    known = {f"{p + (style == 'from1')}{tail}": p for p in places for tail in ["", ".0", ",0"]}
    return np.array([known.get(text, WRONG) for text in texts], np.int32)
