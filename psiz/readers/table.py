"""The one table reader: any file or DataFrame as text cells that know where they came from.

>>> table = read_table(pd.DataFrame({"Item": ["007", "NA"], "Price (EUR)": ["1,5", "dear"]}))
>>> table.text("item").tolist()
['007', 'NA']
>>> table.numbers("price eur")
Traceback (most recent call last):
psiz.readers.errors.ReadError: the DataFrame, row 1, column 'Price (EUR)': 'dear' is not a number.
"""

import io
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from tokenize import TokenError
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from psiz import checks
from psiz.readers import cells
from psiz.readers import header as headers
from psiz.readers.cells import as_text, key
from psiz.readers.errors import AmbiguityError, ReadError
from psiz.readers.files import File, open_file
from psiz.readers.grid import Grid, IsKnown, split_text, split_workbook
from psiz.storage import PathLike

__all__ = ["AmbiguityError", "ReadError", "Table", "read_table"]

Source: TypeAlias = PathLike | pd.DataFrame | np.ndarray

TOO_LONG = "the row has more cells than the header; a cell that holds the separator needs quotes"
TOO_SHORT = "the row stops before this column, so it is cut off or has lost a cell"


@dataclass(eq=False, repr=False)
class Table:
    """Named columns of text. A column is found whatever its case, spaces and punctuation.

    Attributes
    ----------
    name : str
        The file, for messages.
    lines : (n_row,) array
        Each row's line in the file, from 1; in a DataFrame or array its position, from 0; in a
        JSON document its path.
    has_header : bool
        Without one, the columns are named "1", "2" and so on.
    """

    name: str
    data: dict[str, np.ndarray]
    lines: np.ndarray
    unit: str = "line"  # or "row", or "at"
    has_header: bool = True
    decimal: str | None = None
    grid: Grid | None = None  # what a text file or workbook held, header and all
    header_lines: tuple[int, ...] = ()  # where the header was repeated
    n_field: np.ndarray | None = None  # how many of the columns each row of a text file reaches
    surplus: np.ndarray | None = None  # which rows have cells beyond the header
    _codes: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    @property
    def columns(self) -> list[str]:
        return list(self.data)

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"Table({self.name}: {len(self):,} rows of {checks.listing(self.data)})"

    def find(self, *names: str) -> str | None:
        """The first of `names` that is a column, as the file spells it."""
        for name in names:
            if name in self.data:
                return name
            found = [column for column in self.data if key(name) and key(column) == key(name)]
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> str:
        """As `find`, but it is an error if none of `names` is a column, or if two share it."""
        if (column := self.find(*names)) is None:
            raise ReadError(
                f"{self.name} has no column {' or '.join(map(repr, names))}. "
                f"Its columns are {checks.listing(self.data, 30)}."
            )
        twin = self.data.get(f"{column} (again)")
        if twin is not None and not np.array_equal(twin, self.data[column]):
            raise ReadError(f"{self.name} has two different columns named {column!r}; rename one.")
        return column

    def codes(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Each row's index into the column's distinct texts, and those, in order of appearance."""
        if (column := self.require(column)) not in self._codes:
            self._codes[column] = cells.factorize(self.data[column])
        return self._codes[column]

    def text(self, column: str, *, allow_blank: bool = True) -> np.ndarray:
        """(n_row,) strings, trimmed. A blank is ""; "NA" and "007" stay as they are."""
        codes, texts = self.codes(column)
        if not allow_blank:
            self.check(column, (texts != "")[codes], "is not allowed")
        return texts[codes]

    def is_missing(self, column: str) -> np.ndarray:
        """Which cells are blank or say NA, null or the like."""
        codes, texts = self.codes(column)
        return np.array([text.lower() in cells.MISSING for text in texts], bool)[codes]

    def to_numbers(self, column: str) -> np.ndarray:
        """(n_row,) floats, with NaN for whatever is not a finite number."""
        values = self.data[column := self.require(column)]
        if values.dtype.kind not in "iuf":
            values = self._parse_numbers(column)
        return np.where(np.isfinite(values), values, np.nan)

    def numbers(self, column: str, *, missing: float | None = None) -> np.ndarray:
        """(n_row,) floats. A missing cell becomes `missing`, and is an error if that is None."""
        values = self.to_numbers(column)
        if (is_bad := np.isnan(values)).any():
            is_missing = (missing is not None) & self.is_missing(column)
            self.check(column, ~is_bad | is_missing, "is not a number")
            values[is_missing] = missing
        return values

    def integers(self, column: str, low: int = 0, high: int = checks.MAX_ID) -> np.ndarray:
        """(n_row,) whole numbers from `low` to `high`."""
        values = self.numbers(column)
        is_valid = (values == np.round(values)) & (values >= low) & (values <= high)
        self.check(column, is_valid, f"is not a whole number from {low:,} to {high:,}")
        return values.astype(np.int64)

    def to_booleans(self, column: str) -> np.ndarray:
        """(n_row,) floats: 1 for true or yes, 0 for false or no, and NaN for anything else."""
        codes, texts = self.codes(column)
        return np.array([cells.TRUTH.get(text.lower(), np.nan) for text in texts], float)[codes]

    def booleans(self, column: str) -> np.ndarray:
        values = self.to_booleans(column)
        self.check(column, ~np.isnan(values), "is not true, false, 1 or 0")
        return values == 1

    def to_frame(self) -> pd.DataFrame:
        """All the cells as text, indexed by `lines`."""
        columns = {column: self.text(column) for column in self.data}
        return pd.DataFrame(columns, pd.Index(self.lines, name=self.unit), dtype=object)

    def take(self, rows: np.ndarray) -> Self:
        """The rows picked by indices or a mask. They keep their line numbers."""
        per_row = {name: getattr(self, name) for name in ["lines", "n_field", "surplus"]}
        picked: dict[str, Any] = {k: v[rows] for k, v in per_row.items() if v is not None}
        return replace(self, data={k: v[rows] for k, v in self.data.items()}, **picked)

    def where(self, row: int, column: str | None = None) -> str:
        """Name a row (counted from 0 in this table), or one of its cells, for a message."""
        line = self.lines[row]
        place = f"at {'/'.join(map(str, line))}" if self.unit == "at" else f"{self.unit} {line}"
        return f"{self.name}, {place}" + ("" if column is None else f", column {column!r}")

    def quote(self, row: int, column: str) -> str:
        """A cell's value for a message."""
        text = as_text(self.data[column][row])
        return repr(text if len(text) <= 200 else text[:200] + "...") if text else "a blank"

    def error(self, row: int, column: str, problem: str) -> ReadError:
        """An error that reads "<file>, line 7, column 'x': '<value>' <problem>."."""
        column = self.require(column)
        return ReadError(f"{self.where(row, column)}: {self.quote(row, column)} {problem}.")

    def check(self, column: str, is_valid: np.ndarray, problem: str) -> None:
        """Raise `error` for the first row that is not valid."""
        if not is_valid.all():
            raise self.error(int(np.argmin(is_valid)), column, problem)

    def short_rows(self) -> np.ndarray:
        """Which rows stop early, in a file that does not leave off trailing blanks by habit."""
        if self.n_field is None or self.grid is None or not self.has_header:
            return np.zeros(len(self), bool)
        is_short = self.n_field < len(self.data)
        if is_short.sum() > 1 and headers.is_filled(self.data[self.columns[-1]])[~is_short].all():
            is_short[:-1] = False
            is_short[-1] = self.grid.ends_abruptly and self.n_field[-1] < self.n_field[:-1].min()
        return is_short

    def _parse_numbers(self, column: str) -> np.ndarray:
        values = self.data[column]
        is_varied = values.dtype.kind == "S" and len(np.unique(values[:20_000])) > 0.9 * min(
            len(values), 20_000
        )
        # Otherwise each distinct text is read once. Python would take an underscore for a digit.
        if is_varied and self.decimal != "," and b"_" not in values.tobytes():
            with suppress(ValueError):
                return np.where(values == b"", b"nan", values).astype(float)
        codes, texts = self.codes(column)
        decimal = self.decimal or cells.decimal_mark(texts)
        if decimal is None and self.grid and self.grid.separator == ";":
            decimal = ","
        if decimal is None:
            row = int(np.argmax(np.array(["," in text for text in texts])[codes]))
            question = f"{self.error(row, column, 'may have a decimal comma or group thousands')}"
            raise AmbiguityError(f"{question} Which is the decimal mark?", "decimal", [",", "."])
        return cells.to_numbers(texts, decimal)[codes]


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
    """Read a delimited text file, xlsx workbook, JSON list, npy file, DataFrame or array.

    Files may be gzipped or zipped. The separator is found from the content; titles, blank rows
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
    if isinstance(source, pd.DataFrame):
        table = _from_frame("the DataFrame", source)
    elif isinstance(source, np.ndarray):
        table = _from_array("the array", source)
    else:
        file = source if isinstance(source, File) else open_file(source)
        if file.format == "npy":
            table = _from_npy(file)
        elif file.format == "json":
            table = from_json(file.name, file.json(encoding))
        elif file.format == "xlsx":
            table = from_grid(split_workbook(file, is_known, sheet), header, is_known)
        else:
            table = from_grid(split_text(file, is_known, encoding), header, is_known)
    table.decimal = decimal
    if strict:
        check_row_lengths(table)
    return table


def from_json(name: str, document: Any) -> Table:
    """A table of a JSON list of records or of rows."""
    kinds = set(map(type, document)) if isinstance(document, list) else set()
    if document in ([], {}):
        raise ReadError(f"{name} is empty.")
    if kinds not in ({dict}, {list}):
        keys = f" Its keys are {checks.listing(document)}." if isinstance(document, dict) else ""
        raise ReadError(f"{name} is JSON, but not a list of rows or an export psiz knows.{keys}")
    return from_records(name, {(row,): record for row, record in enumerate(document)})


def from_records(name: str, records: Mapping[tuple[Any, ...], Any]) -> Table:
    """A table of records, each under its path in a JSON document."""
    table = _from_frame(name, pd.DataFrame(list(records.values()), dtype=object))
    return replace(table, lines=np.fromiter(records, object, len(records)), unit="at")


def from_grid(grid: Grid, header: bool | None, is_known: IsKnown) -> Table:
    rows = np.flatnonzero(~headers.blank_rows(grid.columns, len(grid.lines)))
    if not len(rows):
        raise ReadError(f"{grid.name} is empty.")
    rows = rows[headers.first_row(headers.sample_rows(grid, rows), is_known) :]
    names = grid.row(rows[0])
    if header is None:
        header = not headers.is_data(names)
    if not header:
        used = filter(lambda column: headers.is_filled(column).any(), _rows_of(grid, rows))
        data = {str(place): column for place, column in enumerate(used, 1)}
        return Table(grid.name, data, grid.lines[rows], has_header=False, grid=grid)
    repeats = headers.repeated_headers(grid, rows[0], rows[1:])
    pieces = np.split(rows, np.searchsorted(rows, repeats))
    table = _join([_under_header(grid, piece[0], piece[1:]) for piece in pieces])
    return replace(table, header_lines=tuple(grid.lines[repeats].tolist()))


def _under_header(grid: Grid, header: int, rows: np.ndarray) -> Table:
    names = [name.lstrip("\ufeff") for name in grid.row(header)]
    names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    n_field = None if grid.n_field is None else grid.n_field[rows]
    width = len(names)
    if grid.n_field is not None and n_field is not None and len(rows):
        width = min(width, grid.n_field[header])
        if names[0] == "#" and grid.separator == " ":
            names, width = names[1:], width - 1
        elif (n_field > width).all() and width < len(names) and _names_rows(grid, rows, width):
            names, width = ["", *names], width + 1
    columns = _rows_of(grid, rows)
    kept = [
        place for place in range(width) if names[place] or headers.is_filled(columns[place]).any()
    ]
    unique = _unique([names[place] or f"unnamed {place + 1}" for place in kept])
    data = {name: columns[place] for name, place in zip(unique, kept, strict=True)}
    surplus = ~headers.blank_rows(columns[width:], len(rows))
    reached = n_field if n_field is None or len(kept) == width else np.searchsorted(kept, n_field)
    return Table(grid.name, data, grid.lines[rows], grid=grid, n_field=reached, surplus=surplus)


def _rows_of(grid: Grid, rows: np.ndarray) -> list[np.ndarray]:
    is_one_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return [column[slice(rows[0], rows[-1] + 1) if is_one_run else rows] for column in grid.columns]


def _names_rows(grid: Grid, rows: np.ndarray, width: int) -> bool:
    """Whether the first column holds row names, for which R's write.table writes no header."""
    reaches_further = bool(headers.is_filled(grid.columns[width][rows]).any())
    return reaches_further and len(cells.factorize(grid.columns[0][rows])[1]) == len(rows)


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
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame, has_header = frame.reset_index(allow_duplicates=True), True
    names = [as_text(name) or f"unnamed {n}" for n, name in enumerate(frame.columns, 1)]
    names = _unique(names) if has_header else [str(n + 1) for n in range(len(names))]
    columns = [
        values.to_numpy(None if values.dtype.kind in "iufb" and not values.hasnans else object)
        for _, values in frame.items()
    ]
    data = dict(zip(names, columns, strict=True))
    table = Table(name, data, np.arange(len(frame)), "row", has_header)
    is_blank = frame.isna().all(axis=1).to_numpy()
    is_matrix = frame.shape[0] == frame.shape[1] and not has_header  # a triangle has a blank row
    return table.take(~is_blank) if is_blank.any() and not is_matrix else table


def _from_array(name: str, array: np.ndarray) -> Table:
    if array.ndim != (1 if array.dtype.names else 2):
        raise ReadError(f"{name} must have rows and columns; its shape is {array.shape}.")
    return _from_frame(name, pd.DataFrame(array))


def _from_npy(file: File) -> Table:
    try:
        array = np.load(io.BytesIO(file.data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError, SyntaxError, TokenError) as error:
        raise ReadError(f"{file.name} is damaged, or not a plain array: {error}") from None
    return _from_array(file.name, array)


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
    if table.grid and table.grid.ends_abruptly and table.short_rows()[-1:].any():
        row = len(table) - 1
        column = table.columns[np.asarray(table.n_field)[row]]
        raise ReadError(f"{table.where(row, column)}: {TOO_SHORT}.")
