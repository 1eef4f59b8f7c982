"""Tell what the columns of a table of objects are: ids, numbers or categories."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.preference import headings
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError, Answer, ReadError
from psiz.readers.tabular import Table, read_table
from psiz.readers.tabular.loading import from_raw

ID_NAMES = ("id", "object id", "object", "item id", "item", "label", "stimulus", "name", "index")
# "$5" and "1.5 kg" are meant as numbers, and must not pass for categories. "64GB" may.
_QUANTITY = re.compile(
    r"[-+\u2212$\u20ac\u00a3\u00a5 ]*[\d.,' \u00a0\u202f\u2019]*\d[.,]?"
    r"([eE][-+]?\d+)?\s?[%$\u20ac\u00a3]?"
    r"|-?\d+[.,]\d+ ?[^\W\d]{1,4}"
)


def open_objects(source: Any, header: bool | None, **options: Any) -> Table:
    """Read a table whose first row names the columns unless it looks like the rows below."""
    table = read_table(source, header=header, **options)
    if header is None and table.raw is not None and len(table):
        first = [table.text(column)[0] for column in table.columns]
        if not table.has_header and len(first) > 2 and _counts_up([x for x in first if x]):
            if first[0] != "":
                question = f"{table.where(0)} may number the columns. Is it a header?"
                raise AmbiguityError(question, "header", [True, False])
            table = read_table(source, header=True, **options)
        elif table.has_header and _starts_with_data(bare := without_header(table)):
            table = bare
    if not len(table):
        raise ReadError(f"{table.name} has no rows below its header.")
    return table


def without_header(table: Table) -> Table:
    """The same file, with its first row as data."""
    assert table.raw is not None
    bare = from_raw(table.raw, False, lambda _: False)
    bare.decimal = table.decimal
    return bare


def id_column(table: Table, ids: bool | str | None, taken: Collection[str | None]) -> str | None:
    """The column that names the objects, if there is one. `taken` columns have other roles."""
    first = next((column for column in table.columns if column not in taken), None)
    if ids is not None:
        return table.require(ids) if isinstance(ids, str) else first if ids else None
    if (named := table.find(*ID_NAMES)) is not None and named not in taken:
        return named
    if first is None or len(table.codes(first)[1]) < len(table):
        has_id_name = first is not None and re.search(r"(?i:[\W_]id)$|[a-z]I[Dd]$", first)
        return first if has_id_name else None
    if not has_numbers(table, first) or (table.has_header and first == "1"):
        return first
    numbers = table.to_numbers(first)
    if (numbers != np.round(numbers)).any():
        return None
    if table.has_header and cells.key(first).endswith("id"):
        return first
    if len(table) > 2 and (np.diff(np.sort(numbers)) == 1).all():
        return first
    if table.has_header:
        return None
    question = f"The first column of {table.name} has a different whole number in each row."
    raise AmbiguityError(f"{question} Are these ids?", "ids", [True, False])


def participant_column(table: Table, participant: str | bool | None, *more: str) -> str | None:
    if isinstance(participant, str):
        return table.require(participant)
    named = next(filter(headings.names_participant, table.columns), None)
    return None if participant is False else named or table.find(*more)


def participants(table: Table, column: str | None) -> np.ndarray | None:
    return None if column is None else table.text(column, allow_blank=False)


def feature_names(table: Table, roles: Collection[str | None]) -> dict[str, str]:
    """Each feature's name and its column. Without a header the names are F0, F1 and so on."""
    columns = [column for column in table.columns if column not in roles]
    return {column if table.has_header else f"F{n}": column for n, column in enumerate(columns)}


def feature_values(table: Table, column: str, nominal: bool, name: str | None = None) -> Any:
    """A column as floats or, if most of it is not numbers, as categories.

    With the feature's `name`, an error offers the options of `read` that get past it.
    """
    if nominal:
        return _categories(table, column)
    if has_numbers(table, column):
        if (is_bad := np.isnan(numbers := table.to_numbers(column))).any():
            answers = [
                Answer("Do not read the column", {"exclude": [name]}),
                Answer("Its values are categories", {"nominal": [name]}),
            ]
            problem = "is not a number, and must be mended if the column is to be used as numbers"
            raise table.error(int(is_bad.argmax()), column, problem, *answers * bool(name))
        return numbers
    truth = table.to_booleans(column)
    return _categories(table, column) if np.isnan(truth).any() else truth


def find_features(name: str, wanted: Any, names: Collection[str], table: Table) -> list[str]:
    """The features that an option lists, whatever their case."""
    by_key = {cells.key(each): each for each in names}
    given: list[str] = list(checks.labels(name, wanted))
    found = [each if each in names else by_key.get(cells.key(each), each) for each in given]
    if unknown := [each for each in found if each not in names]:
        raise ReadError(
            f"{name}: {table.name} has no feature {checks.listing(unknown)}. "
            f"Its features are {checks.listing(names, 30)}."
        )
    return found


def rows_named(table: Table, column: str, ids: pd.Index, problem: str) -> np.ndarray:
    """As `find_rows`, but a cell that is not among `ids` is an error."""
    table.check(column, (rows := find_rows(table, column, ids)) >= 0, problem)
    return rows


def find_rows(table: Table, column: str, ids: pd.Index) -> np.ndarray:
    """Each cell's place among `ids`, or -1. Where ids are numbers, 7, 07 and 7.0 are the same."""
    codes, texts = table.codes(column)
    rows = ids.get_indexer(pd.Index(texts, object))
    if (rows < 0).any():
        numbers = pd.Index(cells.to_numbers(ids.to_numpy(object), "."))
        if numbers.is_unique and not numbers.hasnans and np.abs(numbers).max() < 2**53:
            rows = numbers.get_indexer(cells.to_numbers(texts, "."))
    return rows[codes]


def has_numbers(table: Table, column: str) -> bool:
    return _share_of_numbers(table, column) > 0.5


def _categories(table: Table, column: str) -> pd.Categorical:
    """Words that differ only in case take their commonest spelling. Single letters do not."""
    codes, texts = table.codes(column)
    folded = [unicodedata.normalize("NFKC", t).casefold() if len(t) > 1 else t for t in texts]
    by_count = np.argsort(-np.bincount(codes), kind="stable")
    spelling = {folded[code]: texts[code] for code in by_count[::-1]}
    merged, names = pd.factorize(np.array([spelling[text] for text in folded], object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(names, object))


def _share_of_numbers(table: Table, column: str) -> float:
    """Among the first cells that are not missing."""
    head = table.take(np.arange(min(len(table), 200)))
    texts = head.text(column)[~head.is_missing(column)]
    return float(np.mean([bool(_QUANTITY.fullmatch(t)) for t in texts])) if len(texts) else 0.0


def _starts_with_data(bare: Table) -> bool:
    """Whether every column of numbers has a number on top."""
    top = {column: cells.as_text(bare.data[column][0]) for column in bare.columns}
    numeric = [column for column in bare.columns if _share_of_numbers(bare, column) >= 0.5]
    is_named = cells.key(top["1"]) in map(cells.key, ID_NAMES) or top["1"] == ""
    fits = [cells.is_number(top[c]) or top[c].lower() in cells.MISSING for c in numeric]
    n_number = sum(cells.is_number(top[column]) for column in numeric)
    if is_named or not n_number:
        return False
    if not all(fits) and 2 * n_number >= len(numeric):
        question = f"{bare.where(0)} mixes numbers and text above numbers. Is it a header?"
        raise AmbiguityError(question, "header", [True, False])
    return all(fits)


def _counts_up(names: list[str]) -> bool:
    return names == [str(number) for number in range(len(names))]
