"""Find the participants' column where its name alone does not show it."""

import re

import numpy as np
import pandas as pd

from psiz.readers.cells import MISSING, factorize, key
from psiz.readers.errors import AmbiguityError, Answer
from psiz.readers.layouts import names
from psiz.readers.layouts.layout import stimulus_columns
from psiz.readers.layouts.sheet import Sheet
from psiz.trials.base import first_seen_codes

_VAGUE = re.compile("id|uu?id|name|code|initials|person(id)?|login|username")
_SURE = re.compile("(participant|subject|agent).*")
_ONE_PERSONS = re.compile(
    ".*(block|rep|run|session|sitting|trial|round|time|order|day|date|list|version|wave|pass"
    "|set|task|phase|cycle|iteration|context|level|type|side).*"
)
_N_SAMPLE = 20_000
_MOST_COLUMNS = 50


def find_participants(sheet: Sheet) -> None:
    """Where no column, or only a constant one, has a usual name, take or ask about another."""
    if sheet.column("agent") and "agent" not in sheet.options.roles and _numbers_rows(sheet):
        del sheet.roles["agent"]
    elif is_open(sheet):
        _choose_column(sheet)


def _choose_column(sheet: Sheet) -> None:
    for column in possible_columns(sheet):
        codes, texts = sheet.table.codes(column)
        is_vague = _VAGUE.fullmatch(key(column))
        if len(texts) > 1 and (not is_vague or _divides_into_people(sheet, codes)):
            sheet.roles["agent"] = [column]
            return
    if "stimulus" in sheet.roles:  # which finds its cards sorted twice
        return
    shown = [sheet.table.codes(column)[0] for column in stimulus_columns(sheet.roles)]
    unused = [name for name in names.unused(sheet.table, sheet.roles) if not is_repetition(name)]
    if found := telling_apart(sheet, shown, unused, 3):
        answers = [Answer(f"In {name!r}", {"columns": {"agent": name}}) for name in found]
        answers.append(
            Answer("It is right as it is", {"columns": {"agent": sheet.column("agent")}})
        )
        question = (
            f"{sheet.table.name} seems to be one person's, but has the same trials once for each "
            f"value of {found[0]!r}. Where are the participants?"
        )
        raise AmbiguityError(question, "columns", [], answers)


def is_open(sheet: Sheet) -> bool:
    """Whether neither the user nor the table has said who answered."""
    if "agent" in sheet.options.roles or sheet.options.agents_in:
        return False
    if (column := sheet.column("agent")) is None:
        return True
    texts = sheet.table.codes(column)[1]
    is_nobody = all(text.lower() in MISSING for text in texts[:2])
    return len(texts) == 1 and (is_nobody or not _SURE.fullmatch(key(column)))


def possible_columns(sheet: Sheet) -> list[str]:
    """The unused columns whose names may mean a person, the surest first."""
    if sheet.melted:
        return []
    unused = names.unused(sheet.table, sheet.roles)
    return [*filter(names.is_person, unused), *(x for x in unused if _VAGUE.fullmatch(key(x)))]


def is_repetition(column: str) -> bool:
    """Whether a column's name suggests a part of one person's work."""
    return bool(_ONE_PERSONS.fullmatch(key(column)))


def telling_apart(
    sheet: Sheet, shown: list[np.ndarray], columns: list[str], least: int
) -> list[str]:
    """The columns with at least `least` values, under each of which most trials occur, once."""
    if sheet.melted or not columns:
        return []
    rows = np.flatnonzero(shown[-1] % (len(sheet.table) // _N_SAMPLE + 1) == 0)  # whole trials
    trial, first = first_seen_codes([codes[rows] for codes in shown])
    found = []
    for column in columns[:_MOST_COLUMNS] if least * len(first) <= 1.5 * len(rows) else []:
        codes, texts = factorize(sheet.table.data[column][rows])
        is_filled = least <= len(texts) <= min(len(rows) / 3, 2 * len(rows) / len(first))
        if is_filled and len(first_seen_codes([trial, codes])[1]) >= 0.98 * len(rows):
            found.append(column)
    return found


def _numbers_rows(sheet: Sheet) -> bool:
    """Whether the participants' column only counts the rows, as Pid for "pair id" does."""
    column = sheet.roles["agent"][0]
    texts = sheet.table.codes(column)[1]
    if key(column) != "pid" or not 3 < len(texts) == len(sheet.table):
        return False
    return bool((np.diff(sheet.table.to_numbers(column)) == 1).all())


def _divides_into_people(sheet: Sheet, codes: np.ndarray) -> bool:
    """Whether each value has one run of rows, which shows many stimuli that other runs show too."""
    n_value = codes.max() + 1
    if np.count_nonzero(np.diff(codes)) >= n_value or 2 * n_value > len(codes):
        return False
    for column in stimulus_columns(sheet.roles)[:3]:
        stimuli, texts = sheet.table.codes(column)
        if len(pd.unique(stimuli.astype(np.int64) * n_value + codes)) <= max(n_value, len(texts)):
            return False
    return True
