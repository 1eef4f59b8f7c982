"""Which stimulus an answer means: it may be a label, a side, a position or a truth value."""

import re
from functools import cache

import numpy as np

from psiz._internal.checks import listing
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError, Answer
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import Shown
from psiz.readers.log import NO_RESPONSE

BLANK, WRONG = -1, -2

_LETTERS = "abcdefgh"
_MOST_CODES = 9
_IS_PLACE = re.compile(
    "left|right|top|bottom|opt|ref|alt|cand|comp|cho[is]|select|pos|index|button|side"
)
_IS_TRUTH = re.compile("correct|^acc|match|closer|left|first")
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

    style = sheet.options.answers or _usual_style(sheet, [texts for _, texts in spelt])
    if style is None:
        misfits = {
            candidate: int(np.count_nonzero((read_as(candidate) == WRONG) & sheet.is_live))
            for candidate in ["label", "name", "from0", "from1"]
            if candidate == "label"
            or any((_place_named(texts, candidate, names) >= 0).any() for _, texts in spelt)
        }
        n_answer = int(np.count_nonzero((read_as("label") != BLANK) & sheet.is_live))
        style = _only_style(misfits, n_answer, f"{sheet.table.name}, column {columns[0]!r}")
        if first and len(names) == 2 and len(columns) == 1:
            _check_not_truth(shown, columns[0], style, read_as(style)[0])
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
        if (is_wrong := (place == WRONG) & sheet.is_live).any():
            sheet.reject(is_wrong, column, problem, *_ways_out(shown, column, is_wrong, first))
    return places


def _usual_style(sheet: Sheet, answers: list[np.ndarray]) -> str | None:
    """How the layout writes its answers, unless these cannot be written so."""
    if sheet.layout.answers == "label":
        return None if any(sheet.options.coded.values()) else "label"
    has_numbers = any(cells.is_number(text) for texts in answers for text in texts)
    return sheet.layout.answers if has_numbers else None


def _check_not_truth(shown: Shown, column: str, style: str, place: np.ndarray) -> None:
    """0 and 1 may be positions, or say whether the first reference is the closer: the reverse."""
    sheet = shown.sheet
    codes, texts = sheet.table.codes(column)
    if len(texts) > _MOST_CODES:
        return
    given = {text.lower() for text in texts[np.unique(codes[sheet.is_live])]} - cells.MISSING
    if not given or not given <= cells.TRUTH.keys() or sheet.layout.name == "jspsych":
        return
    if style == "from0":
        names = map(cells.key, [*shown.columns[1:], column])
        is_named = "references" not in sheet.options.roles or any(map(_IS_PLACE.search, names))
        is_named = is_named and not _IS_TRUTH.search(cells.key(column))
        if is_named and not _are_mostly_farther(shown, place):
            return
    elif (place != WRONG).any():
        return
    first = shown.columns[1]
    no_answer = {"codes": {"-1": None}} if {"-1", "0"} <= given else {}
    answers = [
        Answer(
            f"True or 1 means that {first!r} is the closer", {"responses": "boolean", **no_answer}
        ),
        Answer(f"0 means {first!r}, and 1 the other", {"answers": "from0"})
        if style == "from0"
        else Answer(
            "The reverse",
            {"codes": {t: str(int(cells.TRUTH[t])) for t in given}, "answers": "from0"},
        ),
    ]
    question = (
        f"{sheet.table.name}, column {column!r}: the answers are {listing(sorted(given))}. Which "
        "reference does each one choose?"
    )
    raise AmbiguityError(question, "responses", [], answers)


def _are_mostly_farther(shown: Shown, place: np.ndarray) -> bool:
    """Where stimuli are numbers, whether the choice is the farther one too often for chance."""
    if not all(map(cells.is_number, shown.texts)):
        return False
    rows = np.flatnonzero((place >= 0) & shown.sheet.is_live)[:1000]
    query, *others = np.append(cells.to_numbers(shown.texts, "."), np.nan)[shown.codes[:, rows]]
    lead = np.sign(abs(others[1] - query) - abs(others[0] - query)) * (2 * place[rows] - 1)
    n_farther, n_closer = (lead > 0).sum(), (lead < 0).sum()
    return bool(
        n_farther >= 3 * n_closer and n_farther - n_closer > 2.4 * (n_farther + n_closer) ** 0.5
    )


def _ways_out(shown: Shown, column: str, is_wrong: np.ndarray, first: int) -> list[Answer]:
    """What a few answers that are no stimuli may stand for: keys, or a tie."""
    codes, texts = shown.sheet.table.codes(column)
    unknown, offered = sorted(texts[np.unique(codes[is_wrong])]), shown.columns[first:]
    if len(unknown) > _MOST_CODES or (
        (shown.lookup(unknown) >= 0).any() and not all(map(cells.is_number, unknown))
    ):
        return []
    is_all = is_wrong.sum() == shown.sheet.is_live.sum()
    if not is_all:
        may_be_tie = is_wrong.sum() > 1 and len(unknown) < 3
        return [Answer("A tie or no answer", {"codes": dict.fromkeys(unknown)})] * int(may_be_tie)
    if len(unknown) == len(offered) == 2:
        sides = _SIDES[2][:: -1 if "right" in cells.key(offered[0]) else 1]
        return [
            Answer(
                f"{keys[0]!r} chooses {offered[0]!r}",
                {"codes": dict(zip(keys, sides, strict=True))},
            )
            for keys in [unknown, unknown[::-1]]
        ]
    return [
        Answer("What each stands for, such as left or None", {"codes": dict.fromkeys(unknown, ...)})
    ]


def _only_style(misfits: dict[str, int], n_answer: int, where: str) -> str:
    """The one way of reading the answers that explains them."""
    fewest = min(misfits.values())
    if n_answer == 0 or fewest > n_answer / 2:  # the others are then reported, as unknown codes
        return "name" if misfits.get("name", n_answer) < misfits["label"] else "label"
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
        letters = "".join(name[-1:] for name in keys)  # columns called docB and docA
        letters = letters if sorted(letters) == list(_LETTERS[: len(keys)]) else _LETTERS
        series = [letters, sides, [f"arrow{side}" for side in sides], keys]
        if len(sides) == 2:
            series.append([side[0] for side in sides])
        known = {
            name: place for names in series for place, name in zip(places, names, strict=False)
        }
        known = {name: place for name, place in known.items() if not name.isdecimal()}
        return np.array([known.get(cells.key(text), WRONG) for text in texts], np.int32)
    known = {str(place + (style == "from1")): place for place in places}
    return np.array([known.get(cells.plain_number(text), WRONG) for text in texts], np.int32)
