"""Free sorts: one row for each card that was placed."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal.checks import listing
from psiz.readers.errors import Answer, ReadError, Role
from psiz.readers.labels import LabelList
from psiz.readers.layouts.layout import Evidence, KindReader, Layout
from psiz.readers.layouts.names import ITEM, unused
from psiz.readers.layouts.participants import is_repetition, telling_apart
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import Shown
from psiz.readers.log import NO_RESPONSE
from psiz.trials import SortObservations
from psiz.trials.base import first_seen_codes

_SORT = {
    "stimulus": f"card(label|name)?, {ITEM}(label|name)?, term, label, (card|{ITEM})id, cards",
    "pile": "pile(id|number|nr)?, categoryid, (pile|category)(label|name)?, cluster, group(id)?",
}
_OF_OTHERS = {"query", "selected", "stimuli", "odd", "rating"}
_TRIAL = {"trial": "trial(id|number|nr)?, sort(id)?, deck"}


def sort_trials(sheet: Sheet, labels: LabelList | None) -> SortObservations:
    table, card_column, pile_column = sheet.table, sheet.roles["stimulus"], sheet.roles["pile"][0]
    shown = Shown(sheet, card_column, 1, labels)
    sheet.drop(table.is_missing(pile_column), NO_RESPONSE)
    shown.require(slice(1))
    sort = _sort_of_row(sheet)
    placing = np.where(sheet.is_live, sort * len(shown.texts) + shown.codes[0], -1)
    ordered = np.sort(placing)
    is_again = np.isin(placing, ordered[1:][ordered[1:] == ordered[:-1]])
    is_again[is_again] = pd.Index(placing[is_again]).duplicated()
    if (is_again & sheet.is_live).any():
        answers = _other_sorts(sheet, [sort, shown.codes[0]])
        sheet.reject(is_again, card_column[0], "is already in a pile of this sort", *answers)
    shown.identify()
    sheet.drop(np.bincount(sort, sheet.is_live)[sort] == 1, "only card")
    rows, stimuli, names = shown.settle()
    stimuli = stimuli[0]

    trial, first = first_seen_codes([sort[rows]])
    place = _count_within(trial)
    if (n_card := place.max(initial=0) + 1) > SortObservations.max_present:
        raise ReadError(
            f"{table.name} has a sort of {n_card:,} cards; the limit is "
            f"{SortObservations.max_present:,}."
        )
    pile, first_of_pile = first_seen_codes([trial, _pile_codes(sheet, pile_column)[rows]])
    owner = trial[first_of_pile]
    stimulus_set, piles, position = np.full((3, len(first), n_card), -1, np.int32)
    stimulus_set[trial, place], position[trial, place] = stimuli, place
    piles[trial, place] = _count_within(owner)[pile]
    sheet.list_catch_trials(rows)
    return SortObservations(
        stimulus_set,
        piles,
        stimulus_labels=names,
        position=position if "trial" in sheet.roles else None,  # else rows are listed by pile
        **sheet.details(rows[first]),
    )


def _other_sorts(sheet: Sheet, placing: list[np.ndarray]) -> list[Answer]:
    """The columns that would tell apart the sorts in which the cards come again."""
    answers = []
    for column in telling_apart(sheet, placing, unused(sheet.table, sheet.roles), 2):
        if "agent" not in sheet.roles and not is_repetition(column):
            answers.append(Answer("It names the participants", {"columns": {"agent": column}}))
        else:
            answers.append(Answer("It tells the sorts apart", {"columns": {"trial": column}}))
    return answers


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


def _count_within(group: np.ndarray) -> np.ndarray:
    """How many earlier entries are of the same group."""
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    counts = np.empty(len(group), np.int32)
    counts[order] = np.arange(len(group)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return counts


def _sort_of_row(sheet: Sheet) -> np.ndarray:
    """Number the sorts: one for each participant, condition, session and trial."""

    def number_by(*roles: str) -> np.ndarray:
        columns = [
            sheet.table.codes(sheet.roles[role][0])[0] for role in roles if role in sheet.roles
        ]
        if len(columns) == 1:
            return columns[0].astype(np.int64)
        return first_seen_codes([np.zeros(len(sheet.table), int), *columns])[0]

    sort = number_by("agent", "group", "session", "trial")
    counts_cards = np.bincount(sort).max(initial=0) == 1
    return number_by("agent", "group", "session") if counts_cards else sort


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
