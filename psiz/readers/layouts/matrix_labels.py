"""Whether a table is a matrix that names its stimuli, be it by numbers or only beside its rows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError
from psiz.readers.layouts.kinds import implied_kind
from psiz.readers.layouts.names import usual_roles
from psiz.readers.layouts.sheet import ROW
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.readers.tabular.header import blank_rows
from psiz.readers.tabular.loading import check_row_lengths, with_header

NO_RATING = cells.MISSING | {"-", "\u2013", "\u2014"}


def labelled_matrix(table: Table, options: Options) -> Table | None:
    """The table with its stimuli in the header and the first column, if it is such a matrix."""
    if not table.has_header and options.header is None and _starts_with_labels(table):
        table = with_header(table, True, lambda _: False)
    if is_labelled(table):
        return table
    return None if options.header else _named_by_rows(table)


def is_labelled(table: Table) -> bool:
    """Whether the first column repeats the names in the header."""
    if len(table.columns) < 3 or len(table) > 2 * len(table.columns):
        return False
    names = set(map(plain_label, table.columns[1:]))
    rows = set(map(plain_label, table.text(table.columns[0])))
    return table.has_header and 2 * len(names & rows) >= len(names) and len(rows) > len(table) / 2


def plain_label(name: str) -> str:
    """One spelling for a label whose row and column differ: in case, as 7.0, or as R's X7."""
    return cells.plain_number(re.sub(r"^x(?=\d)", "", name.casefold()))


def _starts_with_labels(table: Table) -> bool:
    """Whether the first row and column of a table of numbers are its stimuli. It may ask."""
    if not 3 <= len(table) == len(table.columns):
        return False
    corner, *names = (plain_label(cells.as_text(column[0])) for column in table.data.values())
    rows = [*map(plain_label, table.text(table.columns[0])[1:])]
    is_distinct = len(set(names) - {""}) == len(names) == len(set(rows) - {""})
    is_trimmed = names[1:] == rows[:-1] or names[:-1] == rows[1:]
    if not is_distinct or not (set(names) == set(rows) or (is_trimmed and not corner)):
        return False
    # A symmetric matrix has equal first row and column too, and its corner is on its diagonal.
    diagonal = {cells.as_text(table.data[name][n]) for n, name in enumerate(table.columns) if n}
    if names != rows or (not corner and diagonal != {""}):
        return not corner or names != rows
    numbers = cells.to_numbers(np.array([name.replace(",", ".") for name in names], object), ".")
    if not corner and ((np.diff(numbers) == 1).all() or any(re.match(r"0\d", x) for x in names)):
        return True
    inner = np.array([table.to_numbers(name)[1:] for name in table.columns[1:200]])
    is_rated = np.isfinite(inner) & (np.eye(len(inner), inner.shape[1]) == 0)
    if not is_rated.any():
        return False
    if not corner and not (np.triu(is_rated).any() and np.tril(is_rated).any()):
        return True  # a triangle has no first row and first column of its own
    low, high = inner[is_rated].min(), inner[is_rated].max()
    is_whole = (numbers % 1 == 0).all() and (inner[is_rated] % 1 != 0).any()
    is_far = (numbers > high + 2 * (high - low)).all() and len(names) > 3
    is_rising = len(names) > 4 and (np.diff(numbers) > 0).all()
    if not corner and is_far and (is_whole or is_rising):
        return True
    if len(names) > 3 and sum(map(bool, [is_whole, is_far, is_rising])) > 1:
        question = (
            f"The first row and column of {table.name} are {checks.listing(names, 3)}, which are "
            "unlike its other numbers. Are they the names of the stimuli?"
        )
        raise AmbiguityError(question, "header", [True, False])
    return False


def _named_by_rows(table: Table) -> Table | None:
    """Give a matrix that names only its rows the same names for its columns."""
    if not 2 <= len(table) <= len(table.raw.columns if table.raw else table.columns):
        return None
    if cells.is_number(cells.as_text(table.data[table.columns[0]][0])):
        return None
    bare = with_header(table, False, lambda _: False)
    first, *columns = bare.columns
    names = list(bare.text(first))
    if bare.has_header or len(columns) != len(bare) or len(set(names)) < max(len(bare), 3):
        return None
    some = [cells.as_text(cell) for name in columns[:9] for cell in bare.data[name][:9]]
    if not all(cells.is_number(text) or text.lower() in NO_RATING for text in some):
        return None
    body = np.column_stack([bare.to_numbers(column) for column in columns])
    is_lower = np.isnan(body[np.triu_indices(len(body), 1)]).all()
    is_square = np.ptp(np.nan_to_num(body.diagonal())) == 0 or np.array_equal(body, body.T, True)
    if all(map(cells.is_number, names)) or np.isnan(body).all():
        return None
    if not is_square and is_lower and bare.raw is not None and bare.lines[0] > 1:
        # Without a diagonal the first stimulus has no rating, and was taken for a title.
        above = [
            *filter(None, bare.raw.row(int(np.searchsorted(bare.raw.lines, bare.lines[0])) - 1))
        ]
        names, is_square = above + names[:-1], len(above) == 1
    if not is_square:
        return None
    data = {name: bare.data[column] for name, column in zip(names, columns, strict=True)}
    return replace(bare, data={ROW: bare.data[first]} | data, has_header=True)


def stacked_matrices(table: Table, options: Options) -> dict[str, Table]:
    """Matrices one below the other, by their participant or else their number; or none."""
    names = {plain_label(name): name for name in table.columns} if table.has_header else {}
    if not len(table) or implied_kind(options) not in (None, "rate"):
        return {}
    for column in filter(lambda name: not cells.is_number(name), table.columns[:3]):
        if plain_label(cells.as_text(table.data[column][0])) not in names.keys() - {column}:
            continue
        if len(texts := table.codes(column)[1]) > 0.75 * len(table):
            continue
        rows, labels = (
            pd.Series([*map(plain_label, table.text(column))]),
            {*map(plain_label, texts)},
        )
        columns = [name for label, name in names.items() if label in labels and name != column]
        is_rated = ~blank_rows([table.data[name] for name in columns], len(table))
        is_row = rows.isin(names).to_numpy()
        if len(columns) < 3 or (is_rated & ~is_row).any() or rows.value_counts().median() < 2:
            continue
        person = usual_roles(table, {"stimuli": [column, *columns]}).get("agent")
        titles = (
            table.text(person[0]) if person else (rows.groupby(rows).cumcount() + 1).to_numpy(str)
        )
        data = {name: table.data[name] for name in [column, *columns]}
        check_row_lengths(table)
        square = replace(table, data=data, raw=None, header_lines=(), n_field=None)
        return {str(x): square.take(is_row & (titles == x)) for x in pd.unique(titles[is_row])}
    return {}
