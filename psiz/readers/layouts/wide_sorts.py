"""Sorts in a table of cards by participants, which may have other columns too."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError, Answer, ReadError
from psiz.readers.layouts.layout import Layout
from psiz.readers.layouts.matching import given_roles
from psiz.readers.layouts.matrix import REMARKS, require_distinct
from psiz.readers.layouts.sense import check_piles
from psiz.readers.layouts.sheet import CELL, COLUMN, ROW, Sheet
from psiz.readers.layouts.wide import body_of, carried_by, melt
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.readers.tabular.loading import check_row_lengths

_ROW_NAMES = {"agent": ("participant", "subject"), "stimulus": ("stimulus", "card", "item")}
_ABOUT_PEOPLE = re.compile("age|gender|sex|condition|group|session|date|timestamp|duration")


class _Traits(NamedTuple):
    """How a column compares with the others."""

    has_words: bool
    shares_piles: bool  # its cards are often put with another card
    is_odd: bool


def wide_sort_sheet(table: Table, options: Options) -> Sheet:
    check_piles(table, given_roles(table, options).get("pile") or table.columns[1:], options)
    if options.agents_in not in ("rows", "columns"):
        raise AmbiguityError(
            f"{table.name} is a wide table of sorts. Is each participant a row or a column?",
            "agents_in",
            ["rows", "columns"],
            [Answer("Neither: each pile has a column", {"piles_in": "columns"})],
        )
    check_row_lengths(table)
    row_role, column_role = ("agent", "stimulus")[:: 1 if options.agents_in == "rows" else -1]
    first, *after = _columns_from_names(table, options)
    listed = [*map(table.require, options.roles.get("pile", []))]
    about = {
        r: x for r, x in given_roles(table, options).items() if x and r not in ("pile", row_role)
    }
    if options.agents_in == "columns" and about:
        raise ReadError(f"Each row of {table.name} is a card, so it has no {next(iter(about))}.")
    filters = set(map(table.require, carried_by(about, options)))
    columns = listed or [column for column in after if column not in filters]
    remarks = [] if listed or not columns else _remark_columns(table, columns, options.agents_in)
    if not (columns := [column for column in columns if column not in remarks]):
        raise ReadError(f"{table.name} has no columns of piles after {first!r}.")
    require_distinct(table, first)
    if twins := [column for column in columns if column.endswith(" (again)")]:
        table.require(twins[0].removesuffix(" (again)"))
    last = cells.key(table.text(first)[-1])
    if (last == "total" or REMARKS.fullmatch(last)) and _last_row_is_alone(table, columns):
        what = "totals" if last == "total" else "remarks"
        raise table.error(len(table) - 1, first, f"looks like a row of {what}; delete it")
    rows, places = np.indices((len(table), len(columns))).reshape(2, -1)
    long, melted = melt(table, columns, rows, places, filters)
    long.add(ROW, rows, table.text(first))
    roles = about | {row_role: [ROW], column_role: [COLUMN], "pile": [CELL]}
    sheet = Sheet(long, Layout("sort-wide", "sort", options=("agents_in",)), roles, options, melted)
    if remarks:
        sheet.notes.append(f"Columns that hold no piles were not read: {checks.listing(remarks)}.")
    return sheet


def _columns_from_names(table: Table, options: Options) -> list[str]:
    """The column that names the rows, and then those that may hold piles."""
    role = "agent" if options.agents_in == "rows" else "stimulus"
    if given := options.roles.get(role):
        return table.columns[table.columns.index(table.require(*given)) :]
    found = table.find(*_ROW_NAMES[role])
    if found and len(table.codes(table.columns[0])[1]) < len(table):  # the first cannot be names
        return [found, *(column for column in table.columns if column != found)]
    return table.columns


def _remark_columns(table: Table, columns: list[str], agents_in: str) -> list[str]:
    """The columns that hold no piles by their name. One that only looks so is an error."""
    remarks = []
    for column, traits in zip(columns, _traits(table, columns, agents_in), strict=True):
        name = cells.key(column.removesuffix(" (again)"))
        is_named, is_odd = bool(REMARKS.fullmatch(name)), traits.is_odd
        if agents_in == "rows":  # a card may be called "Notes" or "Age" too
            is_about_people = bool(_ABOUT_PEOPLE.fullmatch(name))
            is_named = (is_named or is_about_people) and not traits.shares_piles
            is_odd |= is_about_people and not traits.has_words
        elif name.startswith("unnamed"):
            is_named = traits.has_words
        if is_named:
            remarks.append(column)
        elif is_odd and len(columns) > 2 and not (is_missing := table.is_missing(column)).all():
            problem = "is in a column that does not look like piles"
            listed = Answer("List the columns of piles", {"columns": {"pile": [...]}})
            raise table.error(int(np.argmin(is_missing)), column, problem, listed)
    return remarks


def _traits(table: Table, columns: list[str], agents_in: str) -> list[_Traits]:
    codes, texts = cells.factorize(body_of(table, columns).ravel())
    codes = codes.reshape(len(table), len(columns))
    is_filled = np.array([text.lower() not in cells.MISSING for text in texts], bool)[codes]
    n_filled = is_filled.sum(axis=0)

    def share(is_so: np.ndarray) -> np.ndarray:
        return (is_so & is_filled).sum(axis=0) / np.maximum(n_filled, 1)

    def count_within(group: np.ndarray) -> np.ndarray:
        """How often each cell's text occurs in its row or column."""
        pairs = pd.factorize((group * len(texts) + codes).ravel())[0].reshape(codes.shape)
        return np.bincount(pairs.ravel())[pairs]

    row, column = np.indices(codes.shape, sparse=True)
    is_word = np.array([len(text) > 2 and not cells.is_number(text) for text in texts], bool)
    has_words = share(is_word[codes]) > 0.5
    in_column = count_within(column)
    shared = share((in_column if agents_in == "columns" else count_within(row)) > 1)
    is_lone = (shared == 0) & (np.median(shared) > 0.5)
    is_wordy = has_words & (has_words.mean() < 0.5)
    is_sparse = n_filled < np.median(n_filled) / 2
    if agents_in == "columns":
        # Some people name their piles while others number them, so words alone prove nothing.
        is_constant = has_words & (in_column[0] == len(table)) & (len(table) > 3)
        is_odd = (is_lone & ((n_filled > 3) | is_wordy)) | is_constant | (is_wordy & is_sparse)
    else:
        is_foreign = share(np.bincount(codes.ravel())[codes] == in_column) > 0.75
        is_odd = is_lone & (is_wordy | is_sparse | (is_foreign & (n_filled > 3)))
    return [*map(_Traits, has_words, shared >= 0.25, is_odd)]


def _last_row_is_alone(table: Table, columns: list[str]) -> bool:
    """Whether the last row mostly has a pile to itself, as a sum would."""
    is_alone = [(codes == codes[-1]).sum() == 1 for codes, _ in map(table.codes, columns)]
    return bool(np.mean(is_alone) > 0.5)
