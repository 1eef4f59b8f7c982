"""Rank and odd-one-out trials from a sheet."""

import json
from itertools import combinations

import numpy as np

from psiz.readers.answers import BLANK, find_places
from psiz.readers.cells import as_text
from psiz.readers.errors import ReadError
from psiz.readers.labels import LabelList
from psiz.readers.reading import NO_RESPONSE, NOT_A_TRIAL
from psiz.readers.sheet import Sheet
from psiz.readers.stimuli import Shown, repeats
from psiz.trials import OddOneOutObservations, RankObservations
from psiz.trials.rank import MAX_UNRANKED_SELECT

MAX_COUNTED_TRIALS = 50_000_000  # what a column of counts may add up to


def rank_trials(sheet: Sheet, labels: LabelList | None) -> RankObservations:
    if sheet.layout.name == "jspsych":
        _unpack_choices(sheet)
    references, selected = sheet.roles["references"], sheet.roles["selected"]
    shown = _shown(sheet, sheet.roles["query"] + references, RankObservations.max_present, labels)
    count = None
    if sheet.layout.answers in ("boolean", "count"):
        places, count = _votes(sheet, selected[0])
        shown.require(slice(3))
    else:
        places = find_places(shown, selected, 1)
    for column, is_repeat in zip(references, repeats(shown.codes[1:]), strict=True):
        sheet.reject(is_repeat, column, "is already a reference in this trial")
    n_select, is_ranked = _design(sheet, places, (shown.codes[1:] >= 0).sum(axis=0))
    shown.identify()
    rows, stimuli, names = shown.settle()
    if count is not None:
        copies = np.repeat(np.arange(len(rows)), count[rows].astype(int))
        rows, stimuli = rows[copies], stimuli[:, copies]

    # Sort each row: the query, the choices in order, the others as shown, then empty places.
    priority = np.where(stimuli >= 0, np.int16(len(selected)), np.int16(len(selected) + 1))
    priority[0] = -1
    for step, place in enumerate(places[:, rows]):
        trials = np.flatnonzero(step < n_select[rows])
        priority[place[trials] + 1, trials] = step
    stimulus_set, origin = _in_order(stimuli, priority)
    knows_screen = (
        sheet.layout.answers not in ("boolean", "count") and selected[0] not in references
    )
    sheet.list_catch_trials(rows, (stimuli[1:] == stimuli[0]).any(axis=0))
    return RankObservations(
        stimulus_set,
        n_select[rows],
        is_ranked[rows],
        stimulus_labels=names,
        position=origin - 1 if knows_screen else None,
        **sheet.details(rows),
    )


def odd_one_out_trials(sheet: Sheet, labels: LabelList | None) -> OddOneOutObservations:
    columns, odd = sheet.roles["stimuli"], sheet.roles["odd"]
    shown = _shown(sheet, columns, OddOneOutObservations.max_present, labels)
    place = find_places(shown, odd, 0)[0]
    shown.identify()
    rows, stimuli, names = shown.settle()
    priority = np.where(stimuli >= 0, np.int16(0), np.int16(2))
    priority[place[rows], np.arange(len(rows))] = 1
    stimulus_set, origin = _in_order(stimuli, priority)
    sheet.list_catch_trials(rows, repeats(stimuli).any(axis=0))
    return OddOneOutObservations(
        stimulus_set,
        stimulus_labels=names,
        position=None if odd[0] in columns else origin,
        **sheet.details(rows),
    )


def _shown(sheet: Sheet, columns: list[str], most: int, labels: LabelList | None) -> Shown:
    if len(columns) > most:
        raise ReadError(
            f"{sheet.table.name} has {len(columns):,} stimuli in a trial; the limit is {most} "
            f"(a query and {most - 1} references)."
        )
    return Shown(sheet, columns, 3, labels)


def _in_order(stimuli: np.ndarray, priority: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n_trial, n_column) stimuli by rising priority, and the column that each came from."""
    place = np.arange(len(stimuli), dtype=np.int16)[:, None]
    keys = priority * 128 + place  # the column rides in the low bits
    if len(keys) > 5:
        keys.sort(axis=0)
    else:  # NumPy's sort is slow on rows this short
        for first, second in combinations(keys, 2):
            first[:], second[:] = np.minimum(first, second), np.maximum(first, second)
    column = keys & 127
    return np.take_along_axis(stimuli, column, axis=0).T, column.T


def _design(sheet: Sheet, places: np.ndarray, n_reference: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's number of choices, and whether their order counts."""
    table, selected = sheet.table, sheet.roles["selected"]
    is_given = places != BLANK
    n_select = np.minimum(is_given.sum(axis=0), n_reference - 1)  # the last of all is no choice
    if column := sheet.column("n_select"):  # psiz-collect lists the others after the chosen
        asked = table.to_numbers(column)
        is_count = (asked >= 1) & (asked == np.round(asked))
        sheet.reject(~is_count & ~table.is_missing(column), column, "is not a number of choices")
        n_select = np.where(is_count, np.minimum(n_select, asked), n_select).astype(int)
    if sheet.options.n_select:
        n_select = np.minimum(n_select, sheet.options.n_select)
    for step, (name, is_repeat) in enumerate(zip(selected, repeats(places), strict=True)):
        is_gap = ~is_given[step] & is_given[step:].any(axis=0)
        sheet.reject(is_gap, name, "is no choice, yet a later choice was made")
        sheet.reject(is_repeat, name, "was already chosen in this trial")
    is_ranked = np.full(len(table), sheet.options.is_ranked is not False)
    if sheet.options.is_ranked is None and (column := sheet.column("is_ranked")):
        flag = table.to_booleans(column)
        sheet.reject(np.isnan(flag) & ~table.is_missing(column), column, "is not true or false")
        is_ranked = flag != 0
    too_many = f"begins more than the limit of {MAX_UNRANKED_SELECT} unranked choices"
    sheet.reject(~is_ranked & (n_select > MAX_UNRANKED_SELECT), selected[0], too_many)
    return n_select, is_ranked


def _votes(sheet: Sheet, column: str) -> tuple[np.ndarray, np.ndarray | None]:
    """cblearn's responses: the place chosen, and for counts how many times."""
    table = sheet.table
    sheet.drop(table.is_missing(column), NO_RESPONSE)
    if sheet.layout.answers == "boolean":
        is_first = table.to_booleans(column)
        numbers = table.to_numbers(column)
        is_first = np.where(np.isin(numbers, [-1, 0, 1]), numbers == 1, is_first)
        sheet.reject(np.isnan(is_first), column, "is not true, false, 1 or 0")
        return (is_first != 1).astype(np.int32)[None], None
    votes = table.to_numbers(column)
    sheet.reject(votes != np.round(votes), column, "is not a whole number of votes")
    sheet.drop(votes == 0, "undecided")
    limit = f"the limit of {MAX_COUNTED_TRIALS:,} trials"
    sheet.reject(np.abs(votes) > MAX_COUNTED_TRIALS, column, f"is more than {limit}")
    if np.abs(votes[sheet.is_live]).sum() > MAX_COUNTED_TRIALS:
        raise ReadError(f"{table.name}, column {column!r}: the counts add up to more than {limit}.")
    return (votes < 0).astype(np.int32)[None], np.abs(votes)


def _unpack_choices(sheet: Sheet) -> None:
    """Give each entry of jsPsych's list of choices a column, and leave out the other screens."""
    table, column = sheet.table, sheet.roles["references"][0]
    codes, texts = table.codes(column)
    lists = [_json_list(text) for text in texts]
    if category := table.find("trial_category"):
        sheet.drop(table.is_missing(category), NOT_A_TRIAL)
    is_list = np.array([isinstance(entries, list) for entries in lists], bool)
    is_damaged = ~is_list & np.array([text.startswith("[") for text in texts], bool)
    sheet.reject(is_damaged[codes], column, "is not a JSON list of stimuli")
    sizes = np.array([len(entries or []) for entries in lists], int)[codes]
    sheet.drop(sizes < 2, NOT_A_TRIAL)
    width = min(sizes[sheet.is_live].max(initial=2), RankObservations.max_present)
    sheet.roles["references"] = [f"{column}[{place}]" for place in range(width)]
    for place, name in enumerate(sheet.roles["references"]):
        entries = [as_text(e[place]) if e and place < len(e) else "" for e in lists]
        table.add(name, codes, entries)


def _json_list(text: str) -> list[object] | None:
    try:
        return json.loads(text) if text.startswith("[") else None
    except (ValueError, RecursionError):
        return None
