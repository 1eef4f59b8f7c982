"""What sorts and arrangements share: a trial is many rows, each of which places one stimulus."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from psiz.readers.errors import Answer, ReadError
from psiz.readers.layouts.names import ITEM, unused
from psiz.readers.layouts.participants import is_repetition, telling_apart
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import Shown
from psiz.trials.base import first_seen_codes

STIMULUS = f"card(label|name)?, {ITEM}(label|name)?, term, label, (card|{ITEM})id, cards"
PILE = "pile(id|number|nr)?, categoryid, (pile|category)(label|name)?, cluster, group(id)?"


class Wording(NamedTuple):
    """How messages speak of one kind of trial."""

    trial: str
    twice: str  # follows a stimulus that comes again
    too_few: str  # why the rows of a trial without enough stimuli are left out
    too_many: str  # with {n}


class Placings(NamedTuple):
    """The rows that remain, and the `trial` and `place` of each."""

    rows: np.ndarray
    trial: np.ndarray
    place: np.ndarray
    stimulus_set: np.ndarray
    details: dict[str, Any]  # the other arguments of the observations


def gather(sheet: Sheet, shown: Shown, observations: Any, words: Wording) -> Placings:
    """Group the rows that are still in, into trials of a class of `observations`."""
    shown.require(slice(1))
    owner = _trial_of_row(sheet)
    placing = np.where(sheet.is_live, owner * len(shown.texts) + shown.codes[0], -1)
    ordered = np.sort(placing)
    is_again = np.isin(placing, ordered[1:][ordered[1:] == ordered[:-1]])
    is_again[is_again] = pd.Index(placing[is_again]).duplicated()
    if (is_again & sheet.is_live).any():
        answers = _other_trials(sheet, [owner, shown.codes[0]], words)
        sheet.reject(is_again, shown.columns[0], words.twice, *answers)
    shown.identify()
    sheet.drop(np.bincount(owner, sheet.is_live)[owner] < observations.min_present, words.too_few)
    rows, stimuli, names = shown.settle()
    trial, first = first_seen_codes([owner[rows]])
    place = count_within(trial)
    if (width := place.max(initial=0) + 1) > observations.max_present:
        raise ReadError(
            f"{sheet.table.name} has {words.too_many.format(n=width)}; the limit is "
            f"{observations.max_present:,}."
        )
    stimulus_set = np.full((len(first), width), -1, np.int32)
    stimulus_set[trial, place] = stimuli[0]
    sheet.list_catch_trials(rows)
    details = {"stimulus_labels": names} | sheet.details(rows[first])
    return Placings(rows, trial, place, stimulus_set, details)


def count_within(group: np.ndarray) -> np.ndarray:
    """How many earlier entries are of the same group."""
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    counts = np.empty(len(group), np.int32)
    counts[order] = np.arange(len(group)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return counts


def number_by(sheet: Sheet, *roles: str) -> np.ndarray:
    """(n_row,) a number for each combination of values in those of the `roles` that it has."""
    columns = [sheet.table.codes(sheet.roles[role][0])[0] for role in roles if role in sheet.roles]
    if len(columns) == 1:
        return columns[0].astype(np.int64)
    return first_seen_codes([np.zeros(len(sheet.table), int), *columns])[0]


def _trial_of_row(sheet: Sheet) -> np.ndarray:
    """One for each participant, condition, session and trial."""
    trial = number_by(sheet, "agent", "group", "session", "trial")
    counts_rows = np.bincount(trial).max(initial=0) == 1
    return number_by(sheet, "agent", "group", "session") if counts_rows else trial


def _other_trials(sheet: Sheet, placing: list[np.ndarray], words: Wording) -> list[Answer]:
    """The columns that would tell apart the trials in which the stimuli come again."""
    answers, spare = [], unused(sheet.table, sheet.roles | {"phase": []})
    for column in telling_apart(sheet, placing, spare, 2):
        if "agent" not in sheet.roles and not is_repetition(column):
            answers.append(Answer("It names the participants", {"columns": {"agent": column}}))
        else:
            caption = f"It tells the {words.trial}s apart"
            answers.append(Answer(caption, {"columns": {"trial": column}}))
    return answers
