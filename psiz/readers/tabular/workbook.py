"""The worksheets of an xlsx workbook, as rows and columns."""

import io
import re
import zipfile
from collections.abc import Callable
from itertools import islice
from typing import Any

from psiz.readers.cells import as_text
from psiz.readers.errors import ReadError
from psiz.readers.tabular.files import File
from psiz.readers.tabular.parsing import N_SAMPLE_ROW, IsKnown, RawTable, count_known

Pick = Callable[[list[str], list[str]], list[str]]  # from all names and the likely ones

# Any merged range but one along a row from the first column, which is a title.
_MERGED = re.compile(rb'mergeCell ref="(?!A(\d+):[A-Z]+\1")')


def split_workbook(file: File, is_known: IsKnown, pick: Pick) -> dict[str, RawTable]:
    """The worksheets that `pick` takes, by title."""
    import openpyxl

    try:
        has_merges = _has_merged_cells(file.data)  # which the quick, read-only mode does not see
        book = openpyxl.load_workbook(io.BytesIO(file.data), not has_merges, data_only=True)
        pages = {page.title: page for page in book.worksheets}
        if not has_merges:
            for page in pages.values():
                page.reset_dimensions()  # some writers state them wrongly
        found = {}
        for title in pick(list(pages), _holding_tables(pages, is_known)):
            rows = dict(enumerate(map(list, pages[title].values), 1))
            if has_merges:
                _fill_merged(rows, pages[title].merged_cells.ranges)
            name = file.name if len(pages) == 1 else f"{file.name}, sheet {title!r}"
            found[title] = RawTable.of_rows(name, rows)
    except ReadError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise ReadError(f"{file.name} is not a readable xlsx workbook: {error}") from error
    return found


def _has_merged_cells(data: bytes) -> bool:
    archive = zipfile.ZipFile(io.BytesIO(data))
    pages = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
    return any(_MERGED.search(archive.read(name)) for name in pages)


def _fill_merged(rows: dict[int, list[Any]], ranges: Any) -> None:
    """Give each cell of a merged range its value. A heading over several columns stays one cell."""
    for merged in ranges:
        across = slice(merged.min_col - 1, merged.max_col)
        above = rows.get(merged.min_row - 1, [None] * merged.max_col)[across]
        width = len(above) if merged.min_col > 1 and None not in above else 1
        value = rows[merged.min_row][across.start]
        for line in range(merged.min_row, merged.max_row + 1):
            rows[line][across.start : across.start + width] = [value] * width


def _holding_tables(pages: dict[str, Any], is_known: IsKnown) -> list[str]:
    if len(pages) == 1:
        return list(pages)
    samples = {
        title: [[*map(as_text, row)] for row in islice(page.values, N_SAMPLE_ROW)]
        for title, page in pages.items()
    }

    def having(count: Callable[[list[str]], int], least: int) -> list[str]:
        return [title for title, rows in samples.items() if any(count(r) >= least for r in rows)]

    return (
        having(lambda row: count_known(row, is_known), 3)
        or having(lambda row: sum(map(bool, row)), 2)
        or having(any, 1)
        or list(pages)[:1]
    )
