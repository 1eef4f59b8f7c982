"""Sorts with a column for each pile, whose cells list its cards or mark the card of their row."""

import numpy as np
import pandas as pd

from psiz.readers.cells import MISSING, TRUTH, key
from psiz.readers.errors import ReadError
from psiz.readers.layouts import names
from psiz.readers.layouts.layout import Layout
from psiz.readers.layouts.matching import given_roles
from psiz.readers.layouts.matrix import REMARKS
from psiz.readers.layouts.sheet import CELL, COLUMN, ROW, Sheet
from psiz.readers.layouts.wide import carried_by, melt
from psiz.readers.options import Options
from psiz.readers.tabular import Table, nested
from psiz.readers.tabular.loading import check_row_lengths

_MARKS = TRUTH | {"x": 1.0} | dict.fromkeys(MISSING, 0.0)
_LAYOUT = Layout("sort-piles", "sort", options=("piles_in",))


def pile_columns_sheet(table: Table, options: Options) -> Sheet:
    check_row_lengths(table)
    given = given_roles(table, options)
    roles = names.usual_roles(table, given, {"trial": "trial(id|number|nr)?, sort(id)?"})
    others = [
        name
        for name in names.unused(table, roles)
        if not REMARKS.fullmatch(key(name)) or name == table.columns[0]
    ]
    columns = given.get("pile") or [name for name in others if name not in options.dropped_values]
    marked = [name for name in columns if {t.lower() for t in table.codes(name)[1]} <= set(_MARKS)]
    if len(marked) > 1 and (
        cards := roles.get("stimulus") or [x for x in others if x not in marked]
    ):
        is_in = np.array([[_MARKS[text.lower()] for text in table.text(x)] for x in marked]).T
        rows, places = np.nonzero(is_in)
        columns, texts = marked, table.text(cards[0])[rows]
    else:
        lists = {name: _cards_in(table, name, columns) for name in columns}
        if "agent" not in roles and "pile" not in given and _names_rows(lists):
            roles["agent"], columns = columns[:1], columns[1:]
        found = [
            (row, place, card)
            for row in range(len(table))
            for place, name in enumerate(columns)
            for card in lists[name][row]
        ]
        rows, places = np.array([each[:2] for each in found], int).reshape(-1, 2).T
        texts = np.array([each[2] for each in found], object)
    if len(columns) < 2:
        raise ReadError(f"{table.name} has fewer than two columns of piles.")
    long, melted = melt(table, columns, rows, places, carried_by(roles, options), texts)
    if "agent" not in roles and pd.Index(texts).duplicated().mean() > 0.3 and columns != marked:
        long.add(ROW, rows, map(str, range(1, len(table) + 1)))  # each row is someone's sort
        roles["agent"] = [ROW]
    return Sheet(long, _LAYOUT, roles | {"stimulus": [CELL], "pile": [COLUMN]}, options, melted)


def _cards_in(table: Table, column: str, columns: list[str]) -> list[list[str]]:
    """Each row's cards. They are separated by the mark that the most cells have, or by none."""
    cells = [text for name in columns for text in table.codes(name)[1][:50] if text]
    counts = {mark: sum(mark in text for text in cells) for mark in (*nested.LIST_MARKS, "\n")}
    mark = max(counts, key=counts.__getitem__)
    mark = mark if 3 * counts[mark] >= len(cells) else "\0"
    lists = (nested.listed(text, mark) or [] for text in table.text(column))
    return [[card for card in cards if card.lower() not in ("", "na", "nan")] for cards in lists]


def _names_rows(lists: dict[str, list[list[str]]]) -> bool:
    """Whether the first column names the sorters: the cards recur, and it has none of them."""
    first, *others = ([card for cards in column for card in cards] for column in lists.values())
    cards = [card for column in others for card in column]
    return len(set(cards)) < 0.7 * len(cards) and not set(first) & set(cards)
