"""Free sorts from a sheet with one row for each card that was placed."""

import numpy as np
import pandas as pd

from psiz.readers.errors import ReadError
from psiz.readers.labels import LabelList
from psiz.readers.reading import NO_RESPONSE
from psiz.readers.sheet import Sheet
from psiz.readers.stimuli import Shown
from psiz.trials import SortObservations
from psiz.trials.base import first_seen_codes


def sort_trials(sheet: Sheet, labels: LabelList | None) -> SortObservations:
    table, card_column, pile_column = sheet.table, sheet.roles["stimulus"], sheet.roles["pile"][0]
    shown = Shown(sheet, card_column, 1, labels)
    sheet.drop(table.is_missing(pile_column), NO_RESPONSE)
    shown.require(slice(1))
    sort = _sort_of_row(sheet)
    is_again = np.zeros(len(table), bool)
    cards = pd.DataFrame({"sort": sort, "card": shown.codes[0]})[sheet.is_live]
    is_again[sheet.is_live] = cards.duplicated()
    sheet.reject(is_again, card_column[0], "is already in a pile of this sort")
    sheet.drop(np.bincount(sort, sheet.is_live)[sort] == 1, "only card")
    rows, stimuli, names = shown.settle()
    is_kept = np.bincount(sort[rows])[sort[rows]] > 1  # skipping may have left a card alone
    sheet.record(rows[~is_kept], "only card")
    rows, stimuli = rows[is_kept], stimuli[0, is_kept]

    trial, first = first_seen_codes([sort[rows]])
    place = pd.Series(trial).groupby(trial).cumcount().to_numpy()
    if (n_card := place.max(initial=0) + 1) > SortObservations.max_present:
        raise ReadError(
            f"{table.name} has a sort of {n_card:,} cards; the limit is "
            f"{SortObservations.max_present:,}."
        )
    pile, first_of_pile = first_seen_codes([trial, table.codes(pile_column)[0][rows]])
    owner = trial[first_of_pile]
    stimulus_set, piles, position = np.full((3, len(first), n_card), -1, np.int32)
    stimulus_set[trial, place], position[trial, place] = stimuli, place
    piles[trial, place] = pd.Series(owner).groupby(owner).cumcount().to_numpy()[pile]
    obs = SortObservations(
        stimulus_set,
        piles,
        stimulus_labels=names,
        position=position if "trial" in sheet.roles else None,  # else rows are listed by pile
        **sheet.details(rows[first]),
    )
    sheet.list_catch_trials(rows[obs.is_catch[trial]])
    return obs


def _sort_of_row(sheet: Sheet) -> np.ndarray:
    """Number the sorts: one for each participant, condition, session and trial."""

    def number_by(*roles: str) -> np.ndarray:
        columns = [
            sheet.table.codes(sheet.roles[role][0])[0] for role in roles if role in sheet.roles
        ]
        return first_seen_codes([np.zeros(len(sheet.table), int), *columns])[0]

    sort = number_by("agent", "group", "session", "trial")
    counts_cards = np.bincount(sort).max(initial=0) == 1
    return number_by("agent", "group", "session") if counts_cards else sort
