"""Tables that describe stimuli, matched to a study's stimuli by label."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.catalog import Catalog
from psiz.readers import cells
from psiz.readers.errors import ReadError
from psiz.readers.tabular import Table, read_table

_LABEL_COLUMNS = ("stimulus", "item", "name", "id", "stimulus_id", "index")
_ROW_NAMES = "row names"


class Lookup:
    """Finds stimuli by label or else, where that is unambiguous, by file name or in any case."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.labels = catalog, catalog.labels
        files = [PurePosixPath(file).name for file in catalog.filepath()]
        self._exact = {label: n for n, label in enumerate(self.labels)}
        self._loose: dict[str, int] = {}
        for names in (files, catalog.short_labels, self.labels):  # the last wins
            counts = Counter(keys := [*map(folded, names)])
            self._loose |= {key: n for n, key in enumerate(keys) if key and counts[key] == 1}

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_numbered(self) -> bool:
        """Whether the labels are only the stimuli's places, from 0."""
        return self.labels == [*map(str, range(len(self)))]

    def find(self, names: Iterable[Any]) -> np.ndarray:
        """Each name's place in the catalog, or -1."""
        texts = (name if isinstance(name, str) else cells.as_text(name) for name in names)
        return np.array(
            [self._exact.get(text, self._loose.get(folded(text), -1)) for text in texts], int
        )

    def match(self, names: Iterable[Any], source: str) -> np.ndarray:
        """As `find`, but refuse names that match nothing, or that count from another start."""
        given = pd.Series([*map(cells.as_text, names)], dtype=object)
        found = self.find(names)
        if found.max(initial=-1) < 0:
            raise self.mismatch(source, given)
        if all(map(str.isdecimal, [*given.unique(), *self.labels])):
            theirs, ours = ({*map(int, each)} for each in (given.unique(), self.labels))
            starts = min(theirs), min(ours)
            if starts == (0, 1) or (starts == (1, 0) and max(theirs) == max(ours) + 1):
                raise ReadError(
                    f"{source} numbers the stimuli from {min(theirs)}, but the study numbers them "
                    f"from {min(ours)}. Give the table the study's own labels."
                )
        return found

    def mismatch(self, source: str, names: Iterable[Any]) -> ReadError:
        return ReadError(
            f"{source} names none of the stimuli. Give it an index or a column of their labels, "
            f"such as {checks.listing(self.labels[:3])}; it has {checks.listing([*names][:3])}."
        )

    def in_order(self, n_row: int, source: str) -> np.ndarray:
        """The places of rows that have no labels, and so follow the catalog."""
        if n_row != len(self):
            raise ReadError(
                f"{source} has no labels, so it needs a row for each of the {len(self):,} stimuli, "
                f"in the order of their labels; it has {n_row:,}."
            )
        return np.arange(n_row)


def folded(name: str) -> str:
    return cells.composed(name).casefold()


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def as_table(source: Any, name: str, lookup: Lookup | None) -> Table:
    """A file, DataFrame, Series, dict of columns or array. Arrays come without a header."""
    if is_path(source):
        table = read_table(source, header=None)
        first = table.columns[0]
        if not table.has_header:  # or its labels are numbers, beside an empty corner
            is_labelled = table.is_missing(first)[0] and not table.is_missing(first)[1:].any()
            return read_table(source) if is_labelled else table
        starts_with_stimulus = lookup is not None and lookup.find([first])[0] >= 0
        if starts_with_stimulus and cells.is_number(table.columns[-1]):
            return read_table(source, header=False)
        return table
    if isinstance(source, Mapping):
        source = _from_dict(source, lookup)
    if isinstance(source, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(source).rename(columns=cells.as_text)
        if frame.index.name is None and not _counts_rows(frame.index):
            frame = frame.rename_axis(_ROW_NAMES)
        table = read_table(frame)
    elif isinstance(source, np.ndarray | list | tuple) and np.ndim(source) in (1, 2):
        table = read_table(pd.DataFrame(source))
    else:
        raise TypeError(
            f"{name} must be a DataFrame, a file, or an array of one or two dimensions; got "
            f"{type(source).__name__} of shape {getattr(source, 'shape', None)}."
        )
    table.name = name
    return table


def label_rows(table: Table, lookup: Lookup) -> tuple[np.ndarray, list[str]]:
    """Each row's stimulus (-1 for one that the study lacks), and the columns that are no labels."""
    column = table.find("label") or _label_column(table, lookup)
    others = [name for name in table.columns if name not in (column, _ROW_NAMES)]
    if column is None:
        if table.has_header and not lookup.is_numbered:
            raise lookup.mismatch(table.name, table.text(table.columns[0]))
        if _ROW_NAMES in table.data:
            raise lookup.mismatch(table.name, table.text(_ROW_NAMES))
        return lookup.in_order(len(table), table.name), others
    rows = lookup.match(table.text(column), table.name)
    may_count_rows = column == _ROW_NAMES and table.data[column].dtype.kind in "iu"
    if may_count_rows and not lookup.is_numbered and np.sum(rows >= 0) < len(lookup):
        raise ReadError(
            f"The index of {table.name} may hold labels, or only pandas' row numbers. If it holds "
            "labels, name it with .rename_axis('label'); otherwise add a column of labels."
        )
    is_first = ~pd.Index(rows).duplicated() | (rows < 0)
    table.check(column, is_first, "names a stimulus that has an earlier row")
    return rows, others


def read_columns(
    table: Table, names: Iterable[str], source: Any, categories: Iterable[str] = ()
) -> pd.DataFrame:
    """As floats or else categories, which the table's `source` may also declare."""
    as_text = set(categories)
    if isinstance(source, pd.DataFrame | pd.Series):
        as_text |= {*map(str, pd.DataFrame(source).select_dtypes("category"))}
    found: dict[str, Any] = {}
    for name in names:
        values = None if name in as_text else numbers_or_none(table, name)
        if values is None:
            texts = table.text(name)  # "none" is a likelier category than a gap
            is_gap = table.is_missing(name) & (np.strings.lower(texts.astype(str)) != "none")
            values = pd.Categorical(pd.Series(texts).mask(is_gap))
        found[name] = values
    return pd.DataFrame(found, pd.RangeIndex(len(table)))


def numbers_or_none(table: Table, column: str) -> np.ndarray | None:
    """A column's numbers, or None if it is mostly text. A stray word is an error."""
    if not np.isnan(values := table.to_numbers(column)).any():
        return values
    is_mostly_numbers = 2 * np.isfinite(values).sum() > np.sum(~table.is_missing(column))
    return table.numbers(column, missing=np.nan) if is_mostly_numbers else None


def _from_dict(source: Mapping[Any, Any], lookup: Lookup | None) -> pd.DataFrame | pd.Series:
    """Values by label, or columns. Bare columns, of which none could be labels, are in order."""
    if all(map(np.isscalar, source.values())):
        return pd.Series(source)
    frame = pd.DataFrame(source)
    is_bare = not any(isinstance(column, pd.Series | Mapping) for column in source.values())
    usual = {"label", *_LABEL_COLUMNS}
    may_name = any(
        name in usual or (column.dtype.kind == "O" and column.is_unique)
        for name, column in frame.items()
    )
    if lookup is None or not is_bare or may_name:
        return frame
    return frame.set_axis(np.take(lookup.labels, lookup.in_order(len(frame), "The dict")))


def _counts_rows(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def _label_column(table: Table, lookup: Lookup) -> str | None:
    """The column that names the most stimuli. Numbers may be labels only where labels are usual."""
    usual = {table.find(name) for name in _LABEL_COLUMNS} if table.has_header else set()
    first, found = table.columns[0], {}
    for column in table.columns:
        is_text = np.isnan(table.to_numbers(column)).all()
        may_lead = column == first and table.has_header and len(table.columns) > 1
        if is_text or column in usual or (may_lead and len(table.codes(column)[1]) == len(table)):
            found[column] = lookup.find(table.text(column))
    n_named = {column: len({*rows} - {-1}) for column, rows in found.items()}
    most = max(n_named.values(), default=0)
    best = [column for column in found if n_named[column] == most]
    if 2 * most < min(len(table), len(lookup)):  # a few values may match by accident
        best = [column for column in best if most and (column in usual or column == _ROW_NAMES)]
    if len(best) > 1 and best[0] == _ROW_NAMES:  # pandas' own row numbers, after sorting
        best = best[1:]
    if any(not np.array_equal(found[best[0]], found[column]) for column in best):
        raise ReadError(
            f"The columns {checks.listing(best)} of {table.name} could each hold the labels. "
            "Name the right one 'label'."
        )
    return best[0] if best else None
