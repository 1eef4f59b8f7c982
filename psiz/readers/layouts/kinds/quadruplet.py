"""Quadruplets and triads: two pairs, and which of them was chosen."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from psiz.readers.cells import TRUTH, key
from psiz.readers.errors import AmbiguityError, Answer, ReadError, Role
from psiz.readers.labels import LabelList
from psiz.readers.layouts.layout import Evidence, KindReader, Layout, Roles
from psiz.readers.layouts.names import ANSWER, STIMULI
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import Shown
from psiz.readers.layouts.unnamed import shape_of, unnamed_layout
from psiz.readers.log import NO_RESPONSE
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.trials import QuadrupletObservations
from psiz.trials.quadruplet import PAIR_ORDERS

_FOUR = f"{STIMULI}, s1 s2 s3 s4, pair1a pair1b pair2a pair2b"
_SAYS = {
    "similar": "(more|most)(alike|similar)pair|closerpair",
    "dissimilar": "(more|most)(different|dissimilar)pair|(less|least)(alike|similar)pair",
}
_NAMED = ", ".join(_SAYS.values())
_SIDES = dict.fromkeys(["first", "left", "top", "upper"], 0)
_SIDES |= dict.fromkeys(["second", "right", "bottom", "lower"], 1)
_NUMBERS = {"0": 0, "0.0": 0, "1": 1, "1.0": 1, "2": 2, "2.0": 2}
_NUMBERS |= {word: int(TRUTH[word]) for word in ("true", "false")}


def quadruplet_trials(sheet: Sheet, labels: LabelList | None) -> QuadrupletObservations:
    columns = sheet.roles["stimuli"]
    shown = Shown(sheet, columns, len(columns), labels)
    if sheet.layout.is_chosen_first:
        chosen, example = np.zeros(len(sheet.table), int), "In each row the first pair is chosen."
    else:
        chosen, example = _chosen_pairs(sheet)
    is_alike = _meaning(sheet, example) == "similar"
    shown.require(slice(None))
    shown.identify()
    rows, stimuli, names = shown.settle()
    on_screen = stimuli[[0, 1, 1, 2] if len(columns) == 3 else slice(None)].T
    order = PAIR_ORDERS[chosen[rows] if is_alike else 1 - chosen[rows]]
    sheet.list_catch_trials(rows, (on_screen[:, ::2] == on_screen[:, 1::2]).any(axis=1))
    return QuadrupletObservations(
        np.take_along_axis(on_screen, order, axis=1),
        stimulus_labels=names,
        position=None if sheet.layout.is_chosen_first else order,
        **sheet.details(rows),
    )


def _chosen_pairs(sheet: Sheet) -> tuple[np.ndarray, str]:
    """0 for the first pair and 1 for the second, and a sentence on how the file says so."""
    column = sheet.roles["pair_choice"][0]
    sheet.drop(sheet.table.is_missing(column), NO_RESPONSE)
    codes, texts = sheet.table.codes(column)
    words, is_used = (
        [text.lower() for text in texts],
        np.isin(range(len(texts)), codes[sheet.is_live]),
    )
    numbers = np.array([_NUMBERS.get(word, -9) for word in words])
    base = _first_number(sheet, column, {*numbers[is_used].tolist()} - {-9})
    sides = np.array([_SIDES.get(w, n - base) for w, n in zip(words, numbers, strict=True)])
    is_side = (sides == 0) | (sides == 1)
    unknown = dict.fromkeys(texts[is_used & ~is_side][:3], ...)
    answer = Answer('What each stands for: "first", "second" or None', {"codes": unknown})
    sheet.reject(~is_side[codes], column, "does not name one of the two pairs", answer)
    if not sheet.is_live.any():
        sheet.settle()
    example = max(np.flatnonzero(is_side & is_used), key=sides.__getitem__)
    shown = sheet.roles["stimuli"]
    pair = " and ".join(map(repr, shown[-2:] if sides[example] else shown[:2]))
    return sides[codes], f"The answer {texts[example]!r} is taken to choose {pair}."


def _first_number(sheet: Sheet, column: str, numbers: set[int]) -> int:
    """The number that stands for the first pair."""
    if sheet.options.answers in ("from0", "from1"):
        return int(sheet.options.answers[-1])
    if not numbers or (0 in numbers) != (2 in numbers):
        return int(2 in numbers)
    if key(column) == "morealikepair":  # as `to_sheet` writes it
        return 1
    question = f"{sheet.table.name}: do the answers count the two pairs from 0, or from 1?"
    raise AmbiguityError(question, "answers", ["from0", "from1"])


def _meaning(sheet: Sheet, example: str) -> str:
    if sheet.options.chosen_pair:
        return sheet.options.chosen_pair
    column = key(sheet.roles["pair_choice"][0])
    for meaning, names in _SAYS.items():
        if re.fullmatch(names, column):
            sheet.settled["chosen_pair"] = meaning
            return meaning
    hint = " In the files of R's MLDS package, it is the more dissimilar."
    raise AmbiguityError(
        f"{sheet.table.name} compares two pairs. {example} Is that pair the more similar, or the "
        f"more dissimilar?{hint * (sheet.layout.name == 'mlds')}",
        "chosen_pair",
        ["similar", "dissimilar"],
    )


def _describe(obs: QuadrupletObservations, trial: int, names: list[Any]) -> str:
    return "{!r} and {!r} were judged more alike than {!r} and {!r}.".format(*names)


def _unnamed(table: Table, options: Options) -> tuple[Layout, Roles]:
    if len(table.columns) != 4:
        roles = {"stimuli": [...] * 4, "pair_choice": ...}
        answer = Answer("Give each column its role, by its number", {"columns": roles})
        raise ReadError(f"{shape_of(table)}. Which hold the pairs, and which the answer?", [answer])
    layout = replace(unnamed_layout(table, "quadruplet"), is_chosen_first=True)
    return layout, {"stimuli": table.columns, "pair_choice": table.columns[:1]}


_layout = partial(Layout, kind="quadruplet", is_general=True)

READER = KindReader(
    "quadruplet",
    roles=(
        Role("stimuli", "The first pair, then the second", 3, 4),
        Role("pair_choice", "The chosen pair", 1, None),
    ),
    layouts=(
        _layout(
            "quadruplet-sheet",
            needs={"stimuli": _FOUR, "pair_choice": _NAMED},
            evidence=Evidence.ANSWER,
        ),
        _layout("mlds", needs={"stimuli": "s#", "pair_choice": "resp"}, evidence=Evidence.SHAPE),
        _layout(
            "quadruplet-sheet",
            needs={"stimuli": _FOUR, "pair_choice": ANSWER},
            evidence=Evidence.NONE,
        ),
    ),
    build=quadruplet_trials,
    describe=_describe,
    options=("answers", "chosen_pair"),
    is_implied=lambda options: options.chosen_pair,
    unnamed=_unnamed,
)
