"""Split text into rows and columns, before anything is known of a header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from psiz.readers.cells import as_text, is_filled
from psiz.readers.errors import ReadError
from psiz.readers.tabular.files import File
from psiz.readers.tabular.printed import printed_rows

MAX_COLUMNS = 20_000
MAX_CELLS = 400_000_000
N_SAMPLE_ROW = 100
SEPARATORS = ("\t", ";", ",", "|", " ")  # the first wins a tie

IsKnown = Callable[[str], bool]  # whether a cell names a column that the caller looks for

_PADDING = re.compile("^ |  ", re.MULTILINE)  # spaces that separate no cells
_LINE_END = re.compile(r"\r\n|\r|\n")
_MOST_FIXED_BYTES = 56
_SPARE_COLUMNS = 16  # for rows that are wider than those in the sample


@dataclass
class RawTable:
    """Cells by column, with the line on which each row starts."""

    name: str
    columns: list[np.ndarray]
    lines: np.ndarray
    n_field: np.ndarray | None = None  # per row; separators within quotes count too
    separator: str | None = None
    encoding: str | None = None
    ends_abruptly: bool = False  # the last line has no line end
    has_header: bool = False  # the first row is known to be one

    @classmethod
    def of_rows(cls, name: str, rows: Mapping[int, Sequence[Any]], **more: Any) -> "RawTable":
        """From the cells on each line."""
        check_shape(name, len(rows), max(map(len, rows.values()), default=0))
        columns = [
            np.array(["" if cell is None else cell for cell in column], object)
            for column in zip_longest(*rows.values())
        ]
        return cls(name, columns, np.array(list(rows), int), **more)

    def row(self, index: int) -> list[str]:
        return [as_text(column[index]) for column in self.columns]


class _Stream(io.TextIOBase):
    """A header and then a text, without the copy that joining them would make."""

    def __init__(self, header: str, text: str) -> None:
        self._pieces = chain([header], (text[n : n + 2**18] for n in range(0, len(text), 2**18)))

    def read(self, size: int | None = -1) -> str:
        return next(self._pieces, "")


def split_text(file: File, is_known: IsKnown, encoding: str | None) -> RawTable:
    text, encoding = file.text(encoding)
    if printed := printed_rows(file.name, text):
        return RawTable.of_rows(file.name, printed, encoding=encoding, has_header=True)
    sample = _LINE_END.split(text[: 2**18].lstrip("\r\n "), N_SAMPLE_ROW + 1)
    sample = [line.strip(" ") for line in sample[:-1] or sample if line.strip()]
    separator = max(SEPARATORS, key=lambda mark: _fitness(sample, mark, is_known))
    data = file.data if encoding == "utf-8" else text.encode()
    ends_abruptly = not text.endswith(("\n", "\r"))
    n_separator = _separators_before_line_ends(data, separator, ends_abruptly)
    seen = _split(sample + text[-(2**16) :].splitlines()[-3:], separator)
    width = min(np.diff(n_separator).max() + 1, max(map(len, seen)) + _SPARE_COLUMNS)
    check_shape(file.name, len(n_separator), width)
    columns = _parse_columns(file.name, text, separator, width, seen)
    spans = np.ones(len(columns[0]), np.int64)
    if len(spans) < len(n_separator) - 1:  # some quoted cells run over several lines
        spans += sum(map(_count_line_ends, columns))
    bounds = np.append(0, spans.cumsum())
    n_field = np.diff(n_separator[bounds]) + 1 if spans.sum() == len(n_separator) - 1 else None
    if separator == " " and n_field is not None and _PADDING.search(text, 0, 2**16):
        n_field = np.zeros_like(n_field)
        for place, column in enumerate(columns, 1):
            n_field[is_filled(column)] = place
    return RawTable(
        file.name, columns, bounds[:-1] + 1, n_field, separator, encoding, ends_abruptly
    )


def count_known(row: list[str], is_known: IsKnown) -> int:
    return sum(map(is_known, set(row[:200]) - {""}))


def _split(lines: list[str], separator: str) -> list[list[str]]:
    limit = csv.field_size_limit()
    clipped = (line[:limit] for line in lines)
    return [
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in clipped
    ]


def _fitness(sample: list[str], separator: str, is_known: IsKnown) -> tuple[int, int]:
    """How well a separator explains the sample: by the names it reveals, then by even rows."""
    if separator == ",":
        sample = [line for line in sample if not _has_only_decimal_commas(line)]
    rows = [row for row in _split(sample, separator) if len(row) > 1]
    if not rows:
        return 0, int(separator == ",")
    widths = Counter(map(len, rows))
    usual, n_usual = widths.most_common(1)[0]
    if separator == " " and n_usual + len(widths) < len(sample) / 2:
        return 0, 0  # labels with spaces in them
    if separator == " ":  # so do the words of a title
        rows_to_name = [row for row in rows if len(row) == usual and "," not in "".join(row)]
    else:
        rows_to_name = rows
    n_known = max((count_known(row, is_known) for row in rows_to_name[:20]), default=0)
    return n_known if n_known > 1 else 0, len(rows) + n_usual


def _has_only_decimal_commas(line: str) -> bool:
    is_split_otherwise = re.search(r"[;\t|]|\d,\d+ +-?\d", line)
    return bool(is_split_otherwise) and not re.search(r"\D,|,\D|,\d+,", line)


def _separators_before_line_ends(data: bytes, separator: str, ends_abruptly: bool) -> np.ndarray:
    """A running count that starts with 0 and has an entry for each line."""
    others = bytes(set(range(256)) - set(f"\r\n{separator}".encode()))
    marks = data.translate(None, others) + b"\n" * ends_abruptly
    marks = marks.replace(b"\r\n", b"\n")
    ends = np.flatnonzero(np.frombuffer(marks, np.uint8) != ord(separator))
    return np.append(0, ends - np.arange(len(ends)))


def _count_line_ends(column: np.ndarray) -> np.ndarray:
    if column.dtype.kind == "S" and not any(end in column.tobytes() for end in [b"\n", b"\r"]):
        return np.zeros(len(column), int)
    codes, cells = pd.factorize(column.astype(object))
    texts = (cell.decode() if isinstance(cell, bytes) else cell for cell in cells)
    return np.array([len(_LINE_END.findall(text)) for text in texts])[codes]


def _parse_columns(
    name: str, text: str, separator: str, width: int, sample: list[list[str]]
) -> list[np.ndarray]:
    """Short cells stay fixed-width UTF-8 bytes, which parse in a third of the time of strings."""
    longest = [max(map(len, cells)) for cells in zip_longest(*sample, fillvalue="")]
    sizes = [(length + 3) // 8 * 8 + 8 for length in (longest + [0] * width)[:width]]
    dtypes = {n: f"S{size}" if size <= _MOST_FIXED_BYTES else "O" for n, size in enumerate(sizes)}
    columns = _parse(name, text, separator, width, dtypes)
    clipped = {
        place: "O"
        for place, column in columns.items()
        if dtypes[place] != "O" and column.view(np.uint8)[sizes[place] - 1 :: sizes[place]].any()
    }
    return list(
        (columns | (_parse(name, text, separator, width, clipped) if clipped else {})).values()
    )


def _parse(
    name: str, text: str, separator: str, width: int, dtypes: dict[int, str]
) -> dict[int, np.ndarray]:
    # Under a header of our own and with usecols, pandas takes rows of any length.
    header = separator.join(map(str, range(width))) + "\n"
    try:
        frame = pd.read_csv(
            _Stream(header, text),
            sep=separator,
            usecols=list(dtypes),
            index_col=False,
            dtype={str(place): dtype for place, dtype in dtypes.items()},
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=width < 200,  # chunks of a wide table hold only a few rows
        )
    except pd.errors.ParserError as error:
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            raise ReadError(
                f"{name}, line {unclosed[1]} or later: a quotation mark is never closed, so the "
                "file is cut off or damaged."
            ) from None
        raise ReadError(f"{name} is not a readable table: {error}") from None
    return {
        place: np.ascontiguousarray(frame[str(place)], dtype) for place, dtype in dtypes.items()
    }


def check_shape(name: str, n_row: int, n_column: int) -> None:
    if n_column > MAX_COLUMNS or n_row * n_column > MAX_CELLS:
        raise ReadError(
            f"{name} has {n_row:,} rows of up to {n_column:,} columns; the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells."
        )
