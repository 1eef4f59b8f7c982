"""Condensed vectors: the pairs of a matrix in one row or column."""

import numpy as np

from psiz.readers.errors import ReadError
from psiz.readers.labels import LabelList
from psiz.readers.layouts.layout import Layout
from psiz.readers.layouts.sheet import CELL, COLUMN, Sheet
from psiz.readers.layouts.wide import melt, number_rows
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.readers.tabular.variables import n_paired


def condensed_sheet(table: Table, options: Options, labels: LabelList | None) -> Sheet | None:
    """Pairs in the order of SciPy, MATLAB and R, down a column or along a row for each person."""
    if options.agents_in in ("rows", "columns"):
        is_across = options.agents_in == "rows"
    elif len(table.columns) == 1 or (len(table) == 1 and len(table.columns) > 5):
        is_across = len(table) == 1
    else:
        return None
    shape = (len(table), len(table.columns))[:: 1 if is_across else -1]
    if not (size := n_paired(shape[1])) or (is_across and table.has_header):
        return None
    if np.isnan(table.to_numbers(table.columns[0])).mean() > 0.9:
        return None
    if labels is not None and labels.catalog.n_stimuli != size:
        raise ReadError(
            f"{table.name} has the {shape[1]:,} pairs of {size} stimuli, but {labels.name} has "
            f"{labels.catalog.n_stimuli}."
        )
    person, pair = np.indices(shape).reshape(2, -1)
    rows, places = (person, pair) if is_across else (pair, person)
    long, melted = melt(table, table.columns, rows, places, options.dropped_values)
    roles = {"stimuli": ["(first)", "(second)"], "rating": [CELL]}
    for name, ids in zip(roles["stimuli"], np.triu_indices(size, 1), strict=True):
        long.add(
            name, ids[pair], map(str, range(size)) if labels is None else labels.catalog.labels
        )
    if options.agents_in in ("rows", "columns"):
        roles = number_rows(long, rows, roles) if is_across else roles | {"agent": [COLUMN]}
    layout = Layout("rate-condensed", "rate", options=("agents_in",))
    sheet = Sheet(long, layout, roles, options, melted)
    sheet.notes.append("The pairs were taken in the order 1-2, 1-3, ..., 2-3, as SciPy and R do.")
    return sheet
