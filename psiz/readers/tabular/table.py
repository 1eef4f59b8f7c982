"""`Table`: named columns of cells, read as text, numbers or truth values on demand."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.readers import cells
from psiz.readers.cells import as_text, key
from psiz.readers.errors import AmbiguityError, Answer, ReadError
from psiz.readers.tabular import decimals
from psiz.readers.tabular.parsing import RawTable, check_shape

_N_SAMPLE = 200
_HAS_WORD = re.compile(r"[^\W\d_]{2}")


@dataclass(eq=False, repr=False)
class Table:
    """Named columns of text. A column is found whatever its case, spaces and punctuation.

    Attributes
    ----------
    name : str
        The file, for messages.
    data : dict of str to array
        The raw cells, which may be bytes. Read them through `text`, `numbers` and the like.
    lines : (n_row,) array
        Each row's line in the file, from 1; in a DataFrame or array its position, from 0; in a
        JSON document its path.
    has_header : bool
        Without one, the columns are named "1", "2" and so on.
    captions : dict of str to str
        The questions that a survey's columns answer.
    """

    name: str
    data: dict[str, np.ndarray]
    lines: np.ndarray
    unit: str = "line"  # or "row", or "at"
    has_header: bool = True
    decimal: str | None = None
    raw: RawTable | None = None  # what a text file or workbook held, header and all
    header_lines: tuple[int, ...] = ()  # where the header was repeated
    n_field: np.ndarray | None = None  # how many of the columns each row of a text file reaches
    surplus: np.ndarray | None = None  # which rows have cells beyond the header
    captions: dict[str, str] = field(default_factory=dict)
    added: frozenset[str] = frozenset()
    _codes: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    @property
    def columns(self) -> list[str]:
        return list(self.data)

    @property
    def own_columns(self) -> list[str]:
        """The columns of the file, without those that `add` made."""
        return [column for column in self.data if column not in self.added]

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

    def to_numbers(self, column: str, typical: float | None = None) -> np.ndarray:
        """(n_row,) floats, with NaN for whatever is not a finite number.

        The `typical` size of the values tells 1.200 from 1200 where nothing else does.
        """
        values = self.data[column := self.require(column)]
        if values.dtype.kind not in "iuf":
            values = self._parse_numbers(column, typical)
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

    def add(self, column: str, codes: np.ndarray, texts: Iterable[str]) -> None:
        """Add or replace a column, whose cells are ``texts[codes]``."""
        self.added |= {column} - set(self.data)
        merged, distinct = pd.factorize(np.array(list(texts), object))
        codes = merged.astype(np.int32)[codes]
        self.data[column], self._codes[column] = distinct[codes], (codes, distinct)

    def spread(self, column: str, entries: list[list[str]]) -> list[str]:
        """Add a column for each place in `entries`, which has a list for each text of `codes`."""
        codes, width = self.codes(column)[0], max(map(len, entries), default=0)
        check_shape(self.name, len(self), len(self.data) + width)
        names = [f"{column}[{place}]" for place in range(width)]
        for place, name in enumerate(names):
            self.add(name, codes, [parts[place] if place < len(parts) else "" for parts in entries])
        return names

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
        text = as_text(self.data[self.find(column) or column][row])
        return repr(text if len(text) <= 200 else text[:200] + "...") if text else "a blank"

    def error(self, row: int, column: str, problem: str, *answers: Answer) -> ReadError:
        """An error that reads "<file>, line 7, column 'x': '<value>' <problem>."."""
        column = self.require(column)
        return ReadError(
            f"{self.where(row, column)}: {self.quote(row, column)} {problem}.", answers
        )

    def check(self, column: str, is_valid: np.ndarray, problem: str) -> None:
        """Raise `error` for the first row that is not valid."""
        if not is_valid.all():
            raise self.error(int(np.argmin(is_valid)), column, problem)

    def short_rows(self) -> np.ndarray:
        """Which rows stop early, in a file that does not leave off trailing blanks by habit."""
        if self.n_field is None or self.raw is None or not self.has_header:
            return np.zeros(len(self), bool)
        own = self.own_columns
        is_short = self.n_field < len(own)
        if is_short.sum() > 1 and cells.is_filled(self.data[own[-1]])[~is_short].all():
            is_short[:-1] = False
            is_short[-1] = self.raw.ends_abruptly and self.n_field[-1] < self.n_field[:-1].min()
        return is_short

    def _parse_numbers(self, column: str, typical: float | None) -> np.ndarray:
        values = self.data[column]
        if values.dtype.kind == "S" and (numbers := self._parse_plain(column, typical)) is not None:
            return numbers
        codes, texts = self.codes(column)  # each distinct text is read once
        is_exact = _is_fraction(values)
        written = texts[np.unique(codes[~is_exact])] if is_exact.any() else texts
        if (decimal := self._decimal_mark(column, written, typical)) is None:
            is_doubtful = np.array([*map(decimals.is_doubtful, texts)])[codes] & ~is_exact
            problem = "may have decimals, or a separator of thousands"
            question = f"{self.error(int(np.argmax(is_doubtful)), column, problem)}"
            raise AmbiguityError(f"{question} Which is the decimal mark?", "decimal", [",", "."])
        numbers = cells.to_numbers(texts, decimal)[codes]
        numbers[is_exact] = values[is_exact].astype(float)
        return numbers

    def _parse_plain(self, column: str, typical: float | None) -> np.ndarray | None:
        """Convert all cells at once, where most differ and the point is their decimal mark."""
        values = self.data[column]
        head = values[:20_000]
        if self.decimal == "," or len(np.unique(head)) <= 0.9 * len(head):
            return None
        if b"_" in (content := values.tobytes()):  # Python would take it for a digit
            return None
        if b"." in content:
            has_point = np.strings.find(values, b".") >= 0
            rows = [np.flatnonzero(mask)[:_N_SAMPLE] for mask in (has_point, ~has_point)]
            sample = cells.as_texts(values[np.concatenate(rows)].tolist())
            if self._decimal_mark(column, sample, typical) != ".":
                return None
        with suppress(ValueError):
            return np.where(values == b"", b"nan", values).astype(float)
        return None

    def _decimal_mark(self, column: str, texts: Iterable[str], typical: float | None) -> str | None:
        def of_file(mark: str) -> str | None:
            proven: set[str] = set()
            for other in [name for name in self.columns[:_N_SAMPLE] if name != column]:
                head = self.data[other][:_N_SAMPLE]
                found = [*map(as_text, head[~_is_fraction(head)])]
                if not any(map(_HAS_WORD.search, set(found) - {"NA", "NaN"})):
                    proven |= decimals.proven_marks(found)
            if proven:
                return proven.pop() if len(proven) == 1 else None
            # Spreadsheets that use the decimal comma separate their cells by one of these.
            may_be_european = self.raw is not None and self.raw.separator in (";", "\t")
            return "." if mark == "." and not may_be_european else None

        return self.decimal or decimals.decimal_mark(texts, of_file, typical)


def _is_fraction(values: np.ndarray) -> np.ndarray:
    """Which cells of a workbook, DataFrame or JSON file are stored as numbers with decimals."""
    if values.dtype != object or pd.api.types.infer_dtype(values) == "string":
        return np.full(len(values), values.dtype.kind == "f")
    return np.array([isinstance(x, float | np.floating) and not x.is_integer() for x in values])
