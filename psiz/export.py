"""CSV files that are safe to open in a spreadsheet, and that psiz reads back unchanged."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks, storage

__all__ = ["write_csv"]

# What a spreadsheet would run (full-width signs too), or what a reader would trim. Leading
# apostrophes are skipped, so that text which only looks guarded gets a guard of its own.
_UNSAFE = re.compile(r"'*[-=+@\s\uff0d\uff1d\uff0b\uff20]|.*\s\Z", re.DOTALL)
_NEGATIVE_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_CELLS_PER_CHUNK = 500_000


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula.

    >>> guard("=1+1"), guard("-3.5"), guard("'tis")
    ("'=1+1", '-3.5', "'tis")
    """
    return f"'{text}" if _UNSAFE.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unguard(cell: str) -> str:
    """Invert `guard`, and trim the spaces around any other cell."""
    return cell[1:] if cell[:1] == "'" and _UNSAFE.match(cell, 1) else cell.strip()


def write_csv(
    frame: pd.DataFrame,
    path: storage.PathLike,
    *,
    index: bool | None = None,
    digits: int | None = None,
) -> None:
    """Write a table atomically, as UTF-8 with the mark that Excel needs to show any script.

    Text that would be a formula gets a leading apostrophe, which `psiz.read` removes again.
    Missing values are left blank.

    Parameters
    ----------
    index : bool, optional
        Whether the index becomes the first column. By default, unless it is unnamed integers.
    digits : int, optional
        Significant digits of floats; fewer are quicker. By default, all that they hold.
    """
    if digits is not None:
        checks.count("digits", digits, high=17)
    if index is None:
        index = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    if index:
        names = ["" if name is None else name for name in frame.index.names]
        frame = frame.copy(deep=False).reset_index(names=names, allow_duplicates=True)
    with (
        storage.atomic_path(path) as scratch,
        scratch.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        file.write(",".join(map(_cell, frame.columns)) + "\n")
        file.writelines(_lines(frame, digits))


def _lines(frame: pd.DataFrame, digits: int | None) -> Iterator[str]:
    """Format a whole row with one % operation, which is several times quicker than `to_csv`."""
    if frame.columns.empty:
        return
    formats, columns = zip(*(_column(values, digits) for _, values in frame.items()), strict=True)
    template = ",".join(formats) + "\n"
    step = max(_CELLS_PER_CHUNK // len(columns), 100)
    for start in range(0, len(frame), step):
        rows = zip(*(column[start : start + step].tolist() for column in columns), strict=True)
        yield "".join(map(template.__mod__, rows))


def _column(series: pd.Series, digits: int | None) -> tuple[str, np.ndarray]:
    kind = series.dtype.kind if isinstance(series.dtype, np.dtype) else "O"
    if kind in "biu":
        return "%s", series.to_numpy()
    if kind == "f":
        values = series.to_numpy()
        digits = digits or (8 if values.itemsize <= 4 else None)
        form = f"%.{digits}g" if digits else "%r"
        if not np.isnan(values).any():
            return form, values
        return "%s", np.array([form % x if x == x else "" for x in values.tolist()], object)
    codes, distinct = pd.factorize(series.astype(str).where(series.notna()))
    return "%s", np.array([*map(_cell, distinct), ""], object)[codes]


def _cell(value: Any) -> str:
    text = guard(str(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
