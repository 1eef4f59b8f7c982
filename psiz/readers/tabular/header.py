"""Find the table among the rows: below any title, without blank rows, under its header."""

from collections import Counter

import numpy as np

from psiz.readers.cells import as_texts, is_among, is_number, key
from psiz.readers.tabular.parsing import N_SAMPLE_ROW, IsKnown, RawTable, count_known

_BLANKS = [space * n for space in " \t\u00a0" for n in range(9)] + ["\x1a", "\ufeff"]


def blank_rows(columns: list[np.ndarray], n_row: int) -> np.ndarray:
    """Which rows have nothing but spaces in these columns."""
    rows = np.arange(n_row)
    for column in columns:
        if not len(rows := rows[_is_among(column, rows, _BLANKS)]):
            break
    is_blank = np.zeros(n_row, bool)
    is_blank[rows] = True
    return is_blank


def first_row(sample: list[list[str]], is_known: IsKnown) -> int:
    """The header or, in a table without one, the first row of data."""
    if surveys := [row for row in range(len(sample[:30])) if n_caption_row(sample[row : row + 3])]:
        return surveys[0]
    extents = [max(np.flatnonzero([*map(bool, row)]), default=-1) + 1 for row in sample]
    usual = int(max(Counter(extents).items(), key=lambda item: item[::-1])[0])
    known = [count_known(row, is_known) for row in sample[:30]]
    best = int(np.argmax(known))
    # Labels such as "image3" look like names too, so a header must stand out from the rows below.
    stands_out = known[best] >= 2 + np.median(known[best + 1 :] or [0])
    if stands_out and extents[best] >= usual - 1 and not _has_numbers(sample[:best], usual):
        names = set(sample[best]) - {""}  # it may head a file that was appended to another
        return next(n for n, row in enumerate(sample) if len(names & set(row)) > 0.7 * len(names))
    if heads := [row for row in range(len(known)) if _heads_a_matrix(sample[row:])][:1]:
        return heads[0]
    start = next(row for row, extent in enumerate(extents) if extent >= usual)
    # Shorter rows above are titles, unless they are a triangle's tip or lack only a row name.
    while start and not _is_title(sample[start - 1], sample[start]):
        start -= 1
    return start


def n_caption_row(rows: list[list[str]]) -> int:
    """How many rows under a survey's header describe its columns: questions, and internal ids."""
    if len(rows) > 2 and any(cell.startswith('{"ImportId"') for cell in rows[2][:3]):
        return 2
    pairs = zip(rows[0][:30], rows[1], strict=False) if len(rows) > 1 else []
    return int(any(x.lower() == "responseid" == key(y) != y.lower() for x, y in pairs))


def is_data(row: list[str]) -> bool:
    """Whether a first row is numbers rather than names."""
    return all(is_number(cell) for cell in row if cell)


def sample_rows(raw: RawTable, rows: np.ndarray) -> list[list[str]]:
    n_row = N_SAMPLE_ROW if len(raw.columns) < 200 else 30
    columns = (as_texts(column[rows[:n_row]].tolist()) for column in raw.columns)
    return [*map(list, zip(*columns, strict=True))]


def repeated_headers(raw: RawTable, header: int, rows: np.ndarray) -> list[int]:
    """The rows at which another file with much the same columns was appended."""
    names = set(raw.row(header)) - {""}
    if len(names) < 2 or all(map(is_number, names)):
        return []
    spellings = [name + tail for name in names for tail in ["", " "]]
    for column in raw.columns[1:3]:
        rows = rows[_is_among(column, rows, spellings)]
    repeats = []
    for row in rows:
        cells = [cell for cell in raw.row(row) if cell]
        if len(set(cells)) == len(cells) and len(names & set(cells)) > 0.7 * len(names):
            repeats.append(int(row))
    return repeats


def _is_among(column: np.ndarray, rows: np.ndarray, texts: list[str]) -> np.ndarray:
    if len(rows) < len(column) / 2:
        return is_among(column[rows], texts)
    return is_among(column, texts)[rows]  # spares a copy


def _heads_a_matrix(rows: list[list[str]]) -> bool:
    names = {
        cell.casefold() for cell in rows[0][1:] if cell and not (rows[0][0] and is_number(cell))
    }
    below = {row[0].casefold() for row in rows[1:]}
    return len(names) >= 3 and len(names & below) >= max(len(below) - 2, 3)


def _has_numbers(rows: list[list[str]], width: int) -> bool:
    return any(sum(map(is_number, row)) >= max(width - 1, 2) for row in rows)


def _is_title(row: list[str], below: list[str]) -> bool:
    cells, n_below = [cell for cell in row if cell], sum(map(bool, below))
    if all(map(is_number, cells)):  # a lone one above named rows counts them
        return len(cells) == 1 and n_below > 3 and bool(below[0]) and not is_number(below[0])
    if len(cells) > 1 and all(map(is_number, cells[1:])) and len(cells) >= n_below - 2 > -1:
        return n_below > len(cells) + 1 or not any(map(is_number, below[1:]))
    # A header may leave the row names, or remarks in the last column, without a name.
    n_unnamed = n_below - len(cells) - (row[0] == "")
    is_long = len(cells) > 4 or (len(cells) > 2 and any(map(is_number, below[1:])))
    return not (is_long and n_unnamed <= 1 and len(cells) < n_below)
