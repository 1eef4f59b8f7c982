"""Free sorts: one row for each card that was placed."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal.checks import listing
from psiz.readers.errors import Role
from psiz.readers.labels import LabelList
from psiz.readers.layouts import placings
from psiz.readers.layouts.layout import Evidence, KindReader, Layout
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import Shown
from psiz.readers.log import NO_RESPONSE
from psiz.trials import SortObservations
from psiz.trials.base import first_seen_codes

_SORT = {"stimulus": placings.STIMULUS, "pile": placings.PILE}
_OF_OTHERS = {"query", "selected", "stimuli", "odd", "rating", "x", "pair_choice"}
_TRIAL = {"trial": "trial(id|number|nr)?, sort(id)?, deck"}
_WORDS = placings.Wording(
    "sort", "is already in a pile of this sort", "only card", "a sort of {n:,} cards"
)


def sort_trials(sheet: Sheet, labels: LabelList | None) -> SortObservations:
    shown, pile_column = Shown(sheet, sheet.roles["stimulus"], 1, labels), sheet.roles["pile"][0]
    sheet.drop(sheet.table.is_missing(pile_column), NO_RESPONSE)
    rows, trial, place, cards, details = placings.gather(sheet, shown, SortObservations, _WORDS)
    pile, first_of_pile = first_seen_codes([trial, _pile_codes(sheet, pile_column)[rows]])
    piles, position = np.full((2, *cards.shape), -1, np.int32)
    piles[trial, place] = placings.count_within(trial[first_of_pile])[pile]
    position[trial, place] = place
    is_in_order = "trial" in sheet.roles  # else rows are listed by pile
    return SortObservations(cards, piles, position=position if is_in_order else None, **details)


def _describe(obs: SortObservations, trial: int, names: list[Any]) -> str:
    pile = obs.pile[trial, : len(names)]
    largest = [names[place] for place in np.flatnonzero(pile == np.bincount(pile).argmax())]
    return (
        f"{len(names):,} stimuli were sorted into {len(set(pile)):,} piles, of which the largest "
        f"holds {listing(largest, 4)}."
    )


def _pile_codes(sheet: Sheet, column: str) -> np.ndarray:
    """Pile names are typed freely, so "Tall" and "tall." are one pile. "A" and "a" are two."""
    codes, texts = sheet.table.codes(column)
    plain = (unicodedata.normalize("NFKC", text).removesuffix(".") for text in texts)
    names = [text.casefold() if len(text) > 2 else text for text in plain]
    return pd.factorize(np.array(names, object))[0][codes]


READER = KindReader(
    "sort",
    roles=(Role("stimulus", "Card"), Role("pile", "Pile", 1, None)),
    layouts=(
        Layout("sort-long", "sort", _SORT, _TRIAL, evidence=Evidence.COMMON, is_general=True),
    ),
    build=sort_trials,
    describe=_describe,
    is_implied=lambda options: (
        options.piles_in
        or (options.agents_in in ("rows", "columns") and not options.roles.keys() & _OF_OTHERS)
    ),
)
