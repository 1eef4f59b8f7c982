"""Rating matrices, full or triangular, and the condensed vectors of their pairs."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError, Answer, ReadError
from psiz.readers.labels import LabelList
from psiz.readers.layouts.layout import Layout
from psiz.readers.layouts.sheet import CELL, COLUMN, ROW, Sheet
from psiz.readers.layouts.wide import body_of, melt, number_rows
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.readers.tabular.loading import check_row_lengths, with_header
from psiz.readers.tabular.variables import n_paired

REMARKS = re.compile(
    r"(remark|comment|note|memo|description|feedback|commentaire|remarque|comentario)s?\d*"
    r"|(bemerkung|anmerkung|notiz|opmerking)(en)?|kommentare?|unnamed\d+"
)
_NO_RATING = cells.MISSING | {"-", "\u2013", "\u2014"}


def labelled_matrix(table: Table, options: Options) -> Table | None:
    """The table with its stimuli in the header and the first column, if it is such a matrix."""
    if not table.has_header and options.header is None and _starts_with_labels(table):
        table = with_header(table, True, lambda _: False)
    if _is_labelled(table):
        return table
    return None if options.header else _named_by_rows(table)


def _is_labelled(table: Table) -> bool:
    """Whether the first column repeats the names in the header."""
    if len(table.columns) < 3 or len(table) > 2 * len(table.columns):
        return False
    names = set(map(_plain, table.columns[1:]))
    rows = set(map(_plain, table.text(table.columns[0])))
    return table.has_header and 2 * len(names & rows) >= len(names) and len(rows) > len(table) / 2


def _plain(name: str) -> str:
    """One spelling for a label whose row and column differ: in case, as 7.0, or as R's X7."""
    return re.sub(r"^x(?=\d)|(?<=\d)[.,]0+$", "", name.casefold())


def _starts_with_labels(table: Table) -> bool:
    """Whether the first row and column of a table of numbers are its stimuli. It may ask."""
    if not 3 <= len(table) == len(table.columns):
        return False
    corner, *names = (_plain(cells.as_text(column[0])) for column in table.data.values())
    rows = [*map(_plain, table.text(table.columns[0])[1:])]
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
    if cells.is_number(cells.as_text(table.data[table.columns[0]][0])) and not table.has_header:
        return None
    bare = with_header(table, False, lambda _: False)
    first, *columns = bare.columns
    names = list(bare.text(first))
    if bare.has_header or len(columns) != len(bare) or len(set(names)) < max(len(bare), 3):
        return None
    some = [cells.as_text(cell) for name in columns[:9] for cell in bare.data[name][:9]]
    if not all(cells.is_number(text) or text.lower() in _NO_RATING for text in some):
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


def matrix_sheet(table: Table, options: Options, labels: LabelList | None) -> Sheet:
    """Each rated pair once or, where its two orders differ, twice."""
    columns, row_names, column_names = _matrix_axes(table, labels)
    names = pd.Index(pd.unique(np.concatenate([column_names, row_names])), object)
    if row_names[0] not in column_names:  # an upper triangle without its empty first column
        names = pd.Index(pd.unique(np.concatenate([row_names, column_names])), object)
    first, second = names.get_indexer(row_names)[:, None], names.get_indexer(column_names)
    body = body_of(table, columns)
    flat = replace(table, data={"cell": body.ravel()}, lines=table.lines.repeat(len(columns)))
    values, is_given = np.full((len(names),) * 2, np.nan), np.zeros((len(names),) * 2, bool)
    values[first, second] = numbers = flat.to_numbers("cell").reshape(body.shape)
    is_filled = ~np.isnan(numbers)
    is_filled[~is_filled] = [cells.as_text(c).lower() not in _NO_RATING for c in body[~is_filled]]
    is_given[first, second] = is_filled
    is_wanted = _wanted_cells(table.name, values, is_given, options.triangle)[first, second]
    rows, places = np.nonzero(is_wanted)
    base = None if table.has_header else 0
    layout = Layout("rate-matrix", "rate", index_base=base, options=("triangle",))
    if body.dtype.kind in "OS":
        body[~is_filled] = ""
    long, melted = melt(table, columns, rows, places, options.dropped_values, body[is_wanted])
    long.add(ROW, rows, row_names)
    long.add(COLUMN, places, column_names)
    return Sheet(long, layout, {"stimuli": [ROW, COLUMN], "rating": [CELL]}, options, melted)


def require_distinct(table: Table, column: str) -> None:
    names = table.text(column, allow_blank=False)
    table.check(column, ~pd.Index(names).duplicated(), "names an earlier row too")


def _matrix_axes(
    table: Table, labels: LabelList | None
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The columns that hold ratings, and the stimulus of each row and of each such column."""
    columns = table.columns
    if _is_labelled(table):
        check_row_lengths(table)
        require_distinct(table, columns[0])
        rows = table.text(columns[0])
        spelling = {_plain(row): row for row in rows} | {row: row for row in rows}
        columns[1:] = [
            name
            for name in columns[1:]
            if _plain(name) in spelling or not _holds_remarks(table, name)
        ]
        names = [spelling.get(name) or spelling.get(_plain(name), name) for name in columns[1:]]
        _check_axes(table.name, list(rows), names)
        return columns[1:], rows, np.array(names, object)
    if len(table) != len(columns):
        raise ReadError(
            f"{table.name} has {len(table):,} rows and {len(columns):,} columns, so it is no "
            "matrix of ratings.",
            [Answer("Each row is a pair", {"columns": {"stimuli": [..., ...], "rating": ...}})],
        )
    if table.has_header:
        return columns, np.array(columns, object), np.array(columns, object)
    size, shift = len(table), _missing_diagonal(table)
    n_label = None if labels is None else labels.catalog.n_stimuli
    if shift and n_label is None:
        raise ReadError(
            f"{table.name} is a triangle without labels whose diagonal varies, so it may be of "
            f"{size} or {size + 1} stimuli.",
            [Answer("List the stimuli", {"labels": ...})],
        )
    if labels is not None and n_label not in (size, size + abs(shift)):
        raise ReadError(
            f"{table.name} is a matrix of {size} stimuli, but {labels.name} has {n_label}."
        )
    shift *= n_label != size
    ids = np.array(
        [*map(str, range(size + 1))] if labels is None else labels.catalog.labels, object
    )
    return columns, ids[int(shift > 0) :][:size], ids[int(shift < 0) :][:size]


def _holds_remarks(table: Table, column: str) -> bool:
    return bool(REMARKS.fullmatch(cells.key(column)) and np.isnan(table.to_numbers(column)).all())


def _check_axes(name: str, rows: list[str], columns: list[str]) -> None:
    """Rows and columns must name the same stimuli, but a triangle may omit its empty ones."""
    if len(set(columns)) < len(columns) or any(c.endswith(" (again)") for c in columns):
        raise ReadError(f"{name}: two columns of the matrix have the same name.")
    only_rows, only_columns = set(rows) - set(columns), set(columns) - set(rows)
    is_trimmed = any(
        only_rows <= {rows[row]} and only_columns <= {columns[column]}
        for row, column in [(-1, 0), (0, -1)]
    )
    if not is_trimmed or cells.SUMMARIES & set(map(cells.key, only_rows | only_columns)):
        sides = {"rows": only_rows, "columns": only_columns}
        lone = [
            f"only the {side} have {checks.listing(sorted(s))}" for side, s in sides.items() if s
        ]
        raise ReadError(f"{name}: a matrix names each stimulus twice, but {' and '.join(lone)}.")


def _missing_diagonal(table: Table) -> int:
    """1 or -1 for a lower or upper triangle whose longest diagonal looks like ratings, else 0."""
    values = np.column_stack([table.to_numbers(column) for column in table.columns])
    is_given = ~np.isnan(values)
    if len(np.unique(values.diagonal())) == 1:
        return 0
    return int(not np.triu(is_given, 1).any()) - int(not np.tril(is_given, -1).any())


def _wanted_cells(
    name: str, values: np.ndarray, is_given: np.ndarray, triangle: str | None
) -> np.ndarray:
    """The cells to read. The blank ones among them are the missing responses."""
    lower = np.tri(len(values), k=-1, dtype=bool)
    halves = {"lower": lower, "upper": lower.T, "both": lower | lower.T}
    if triangle is not None:
        return halves[triangle]
    is_twice = is_given & is_given.T & lower
    if np.allclose(values[is_twice], values.T[is_twice], rtol=1e-9, atol=0):
        main = lower if is_given[lower].sum() >= is_given[lower.T].sum() else lower.T
        only_across = is_given & ~is_given.T & main.T
        return main & ~only_across.T | only_across
    for half, other in [("lower", "upper"), ("upper", "lower")]:
        rated, filler = values[halves[half]], values[halves[other]]
        usual = np.median(np.nan_to_num(filler))
        share = (filler == usual).mean()
        is_lopsided = share > 0.7 and share - (rated == usual).mean() > 0.5 and len(filler) > 5
        if (filler == 0).all() or is_lopsided:
            raise AmbiguityError(
                f"The {other} triangle of {name} is {'all' if share == 1 else 'mostly'} {usual:g}, "
                "which may be ratings or filler. Which part of the matrix was rated?",
                "triangle",
                [half, "both"],
            )
    return halves["both"]
