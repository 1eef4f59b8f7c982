"""The one table reader: any file or DataFrame as text cells that know where they came from.

>>> table = read_table(pd.DataFrame({"Item": ["007", "NA"], "Price (EUR)": ["1,5", "dear"]}))
>>> table.text("item").tolist()
['007', 'NA']
>>> table.numbers("price eur")
Traceback (most recent call last):
psiz.readers.errors.ReadError: the DataFrame, row 1, column 'Price (EUR)': 'dear' is not a number.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.readers import cells
from psiz.readers.cells import as_text, key
from psiz.readers.errors import AmbiguityError, Answer, ReadError
from psiz.readers.tabular import header as headers
from psiz.readers.tabular import variables
from psiz.readers.tabular.files import File, open_file
from psiz.readers.tabular.parsing import IsKnown, RawTable, split_text
from psiz.readers.tabular.table import Table
from psiz.readers.tabular.workbook import Pick, split_workbook

Source: TypeAlias = PathLike | pd.DataFrame | np.ndarray

_MOST_SHEETS_OFFERED = 30
TOO_LONG = "the row has more cells than the header; a cell that holds the separator needs quotes"
TOO_SHORT = "the row stops before this column, so it is cut off or has lost a cell"


def read_table(
    source: Source | File,
    *,
    header: bool | None = True,
    expect: Iterable[str] | IsKnown = (),
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    strict: bool = True,
) -> Table:
    """Read delimited text, a workbook, JSON, a file of variables, a DataFrame or an array.

    Files may be compressed. The separator is found from the content; titles, blank rows
    and repeated headers are passed over.

    Parameters
    ----------
    header : bool or None
        Whether the first row names the columns. None means: unless it is all numbers.
    expect : list of str, optional
        Likely column names, which make the header and the sheet surer to find.
    sheet, encoding, decimal : str, optional
        Needed only where the file does not settle them.
    strict : bool
        Whether a row with more cells than the header, or a last line cut short, is an error.
    """
    checks.option("decimal", decimal, [None, ".", ","])
    keys = set() if callable(expect) else set(map(key, expect))
    is_known = expect if callable(expect) else lambda name: key(name) in keys
    if not isinstance(source, File | pd.DataFrame | np.ndarray):
        source = open_file(source)
    (table,) = tables_in(source, header, is_known, one_sheet(source, sheet), encoding).values()
    table.decimal = decimal
    if strict:
        check_row_lengths(table)
    return table


def tables_in(
    source: File | pd.DataFrame | np.ndarray,
    header: bool | None,
    is_known: IsKnown,
    pick: Pick,
    encoding: str | None,
) -> dict[str, Table]:
    """The worksheets or variables that `pick` takes, by name. A lone table is called ""."""
    name = _name_of(source)
    if isinstance(source, pd.DataFrame):
        return {"": _from_frame(name, source)}
    if isinstance(source, np.ndarray):
        if not (frames := variables.array_frames(source)):
            raise ReadError(f"{name} must have rows and columns; its shape is {source.shape}.")
    elif source.format in variables.FORMATS:
        frames = variables.frames_in(source)
    elif source.format == "xlsx":
        pages = split_workbook(source, is_known, pick)
        return {title: from_raw(raw, header, is_known) for title, raw in pages.items()}
    elif source.format == "json":
        return {"": from_json(name, source.json(encoding))}
    else:
        return {"": from_raw(split_text(source, is_known, encoding), header, is_known)}
    if list(frames) == [""]:
        return {"": _from_frame(name, frames[""])}
    likely = [title for title, frame in frames.items() if frame.size > 2] or list(frames)
    return {
        title: _from_frame(
            f"{name}, variable {title!r}" if len(frames) > 1 else name, frames[title]
        )
        for title in pick(list(frames), likely)
    }


def one_sheet(source: File | pd.DataFrame | np.ndarray, sheet: str | None, *others: Answer) -> Pick:
    """Picks the sheet named, or else the only one that holds a table."""
    name = _name_of(source)

    def pick(titles: list[str], likely: list[str]) -> list[str]:
        if sheet is not None and sheet not in titles:
            raise ReadError(f"{name} has no sheet {sheet!r}, only {checks.listing(titles)}.")
        if sheet is None and len(likely) > 1:
            question = f"{name} has several sheets. Which one is to be read?"
            raise AmbiguityError(question, "sheet", likely[:_MOST_SHEETS_OFFERED], others)
        return likely if sheet is None else [sheet]

    return pick


def with_header(table: Table, header: bool, is_known: IsKnown) -> Table:
    """The table again, with its first row as names or as data."""
    if table.raw is not None:
        return replace(from_raw(table.raw, header, is_known), decimal=table.decimal)
    if not header or table.has_header:
        return table
    names = [as_text(cells[0]) or f"unnamed {n}" for n, cells in enumerate(table.data.values(), 1)]
    data = dict(zip(_unique(names), table.data.values(), strict=True))
    return replace(table, data=data, has_header=True).take(np.arange(1, len(table)))


def _name_of(source: File | pd.DataFrame | np.ndarray) -> str:
    if isinstance(source, File):
        return source.name
    return "the DataFrame" if isinstance(source, pd.DataFrame) else "the array"


def from_json(name: str, document: Any) -> Table:
    """A table of a JSON list of records or of rows."""
    kinds = set(map(type, document)) if isinstance(document, list) else set()
    if document in ([], {}):
        raise ReadError(f"{name} is empty.")
    if kinds == {list} and {type(record) for part in document for record in part} == {dict}:
        parts = enumerate(document)  # exports that were joined end to end
        return from_records(name, {(n, i): x for n, part in parts for i, x in enumerate(part)})
    if kinds not in ({dict}, {list}):
        keys = f" Its keys are {checks.listing(document)}." if isinstance(document, dict) else ""
        raise ReadError(f"{name} is JSON, but not a list of rows or an export psiz knows.{keys}")
    return from_records(name, {(row,): record for row, record in enumerate(document)})


def from_records(name: str, records: Mapping[tuple[Any, ...], Any]) -> Table:
    """A table of records, each under its path in a JSON document."""
    table = _from_frame(name, pd.DataFrame(list(records.values()), dtype=object))
    return replace(table, lines=np.fromiter(records, object, len(records)), unit="at")


def from_raw(raw: RawTable, header: bool | None, is_known: IsKnown) -> Table:
    rows = np.flatnonzero(~headers.blank_rows(raw.columns, len(raw.lines)))
    if not len(rows):
        raise ReadError(f"{raw.name} is empty.")
    sample = headers.sample_rows(raw, rows)
    start = 0 if raw.has_header else headers.first_row(sample, is_known)
    rows = rows[start:]
    names = raw.row(rows[0])
    if header is None:
        header = raw.has_header or not headers.is_data(names) or _lists_rows(raw, rows)
    if not header:
        used = filter(lambda column: cells.is_filled(column).any(), _rows_of(raw, rows))
        data = {str(place): column for place, column in enumerate(used, 1)}
        return Table(raw.name, data, raw.lines[rows], has_header=False, raw=raw)
    if n_more := headers.n_caption_row(sample[start:]):
        table = _under_header(raw, rows[0], rows[1 + n_more :])
        return replace(table, captions=dict(zip(_unique(names), raw.row(rows[1]), strict=True)))
    repeats = headers.repeated_headers(raw, rows[0], rows[1:])
    pieces = np.split(rows, np.searchsorted(rows, repeats))
    table = _join([_under_header(raw, piece[0], piece[1:]) for piece in pieces])
    return replace(table, header_lines=tuple(raw.lines[repeats].tolist()))


def _lists_rows(raw: RawTable, rows: np.ndarray) -> bool:
    """Whether the first row is the labels in the first column, without a corner before them."""
    names = [*filter(None, raw.row(rows[0]))]
    if not 2 < len(set(names)) == len(rows) - 1:
        return False
    return names == cells.as_texts(raw.columns[0][rows[1:]].tolist()) and all(raw.row(rows[0])[:1])


def _under_header(raw: RawTable, header: int, rows: np.ndarray) -> Table:
    names = [name.lstrip("\ufeff") for name in raw.row(header)]
    names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    n_field = None if raw.n_field is None else raw.n_field[rows]
    width = len(names)
    if raw.n_field is not None and n_field is not None and len(rows):
        width = min(width, raw.n_field[header])
        if names[0] == "#" and raw.separator == " ":
            names, width = names[1:], width - 1
        elif width < len(names) and _names_rows(raw, rows, n_field > width, names[:width]):
            names, width = ["", *names], width + 1
    columns = _rows_of(raw, rows)
    kept = [
        place for place in range(width) if names[place] or cells.is_filled(columns[place]).any()
    ]
    unique = _unique([names[place] or f"unnamed {place + 1}" for place in kept])
    data = {name: columns[place] for name, place in zip(unique, kept, strict=True)}
    surplus = ~headers.blank_rows(columns[width:], len(rows))
    reached = n_field if n_field is None or len(kept) == width else np.searchsorted(kept, n_field)
    return Table(raw.name, data, raw.lines[rows], raw=raw, n_field=reached, surplus=surplus)


def _rows_of(raw: RawTable, rows: np.ndarray) -> list[np.ndarray]:
    is_one_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return [column[slice(rows[0], rows[-1] + 1) if is_one_run else rows] for column in raw.columns]


def _names_rows(raw: RawTable, rows: np.ndarray, is_longer: np.ndarray, names: list[str]) -> bool:
    """Whether the first column holds row names, for which R's write.table writes no header."""
    if is_longer.all():
        reaches_further = bool(cells.is_filled(raw.columns[len(names)][rows]).any())
        return reaches_further and len(cells.factorize(raw.columns[0][rows])[1]) == len(rows)
    if len(rows) > len(names) or len(names) < 3 or not (is_longer.any() or raw.separator == " "):
        return False
    labels = [*map(as_text, raw.columns[0][rows])]  # of a triangle, whose rows may be shorter
    return labels == names or (labels[:-1] == names[1:] and bool(is_longer.any()))


def _join(parts: list[Table]) -> Table:
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part.data)
    blanks = [np.zeros(len(part), "S8") for part in parts]
    data = {
        name: np.concatenate([p.data.get(name, b) for p, b in zip(parts, blanks, strict=True)])
        for name in names
    }
    n_field = None
    if parts[0].n_field is not None:
        n_field = np.concatenate([np.asarray(p.n_field) + len(names) - len(p.data) for p in parts])
    lines = np.concatenate([part.lines for part in parts])
    surplus = np.concatenate([np.asarray(part.surplus) for part in parts])
    return replace(parts[0], data=data, lines=lines, n_field=n_field, surplus=surplus)


def _from_frame(name: str, frame: pd.DataFrame) -> Table:
    if frame.columns.empty:
        raise ReadError(f"{name} is empty.")
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    captions = frame.attrs.get("psiz_captions", {})
    is_labelled = has_header and len(frame) > 2 and set(frame.index) == set(frame.columns)
    if is_labelled or frame.index.name is not None or frame.index.dtype.kind not in "iu":
        frame, has_header = frame.reset_index(allow_duplicates=True), True
    names = [as_text(name) or f"unnamed {n}" for n, name in enumerate(frame.columns, 1)]
    names = _unique(names) if has_header else [str(n + 1) for n in range(len(names))]
    columns = [
        values.to_numpy(None if values.dtype.kind in "iufb" and not values.hasnans else object)
        for _, values in frame.items()
    ]
    data = dict(zip(names, columns, strict=True))
    table = Table(name, data, np.arange(len(frame)), "row", has_header)
    table.captions = captions
    is_blank = frame.isna().all(axis=1).to_numpy()
    # A triangle has a blank row, and a condensed vector a blank for each pair not rated.
    is_matrix = not has_header and frame.shape[1] in (1, len(frame))
    return table.take(~is_blank) if is_blank.any() and not is_matrix else table


def _unique(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        unique.append(name + " (again)" * seen[name])
        seen[name] += 1
    return unique


def check_row_lengths(table: Table) -> None:
    if table.surplus is not None and table.surplus.any():
        raise ReadError(f"{table.where(int(np.argmax(table.surplus)))}: {TOO_LONG}.")
    if table.raw and table.raw.ends_abruptly and table.short_rows()[-1:].any():
        row = len(table) - 1
        column = table.columns[np.asarray(table.n_field)[row]]
        raise ReadError(f"{table.where(row, column)}: {TOO_SHORT}.")
