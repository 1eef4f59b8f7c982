"""Read CCOBRA's table of trials."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.evaluation.items import RESPONSE_TYPES, TRUE_OR_FALSE, parse_term, to_text
from psiz.evaluation.observations import from_observations
from psiz.readers.errors import ReadError
from psiz.readers.tabular import Table, read_table
from psiz.trials import Observations

COLUMNS = ("id", "sequence", "domain", "task", "choices", "response_type", "response")

OneSource: TypeAlias = PathLike | pd.DataFrame | Observations
Source: TypeAlias = OneSource | Sequence[OneSource]

_BOOLEANS = {"true": True, "false": False}
_MISSING_TO_PANDAS = {"None", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"}


def read_trials(source: Source, *, scored: Sequence[str] = ()) -> pd.DataFrame:
    """Read and check trials, with the types that models will get.

    Unlike ``pandas.read_csv``, this keeps responses spelt ``None`` or ``NA``. Trials with a
    blank response are left out, with a warning.

    Parameters
    ----------
    source : path, DataFrame, observations, or a list of them
        With the columns id, sequence, domain, task, choices, response_type and response.
    scored : list of str
        Further columns that hold responses.
    """
    if isinstance(source, list | tuple):
        if not source:
            raise ValueError("The list of data files is empty.")
        trials = pd.concat([read_trials(part, scored=scored) for part in source], ignore_index=True)
        if trials["id"].dtype.kind != "i":
            trials["id"] = trials["id"].astype(str).astype(object)
        return trials
    given: Any = from_observations(source) if isinstance(source, Observations) else source
    table = _answered(read_table(given, expect=COLUMNS))
    kinds = _response_types(table)
    columns = {
        "id": _identifiers(table),
        "sequence": _whole_if_possible(table.numbers("sequence")),
        "domain": table.text("domain", allow_blank=False),
        "task": table.text("task"),
        "choices": table.text("choices"),
        "response_type": kinds,
        "response": _responses(table, kinds),
    }
    columns |= {name: _scored_column(table, name) for name in scored}
    used = {table.require(name) for name in columns}
    for name in table.columns:
        if name not in used:
            is_typed = isinstance(given, pd.DataFrame)
            columns[name] = table.data[name] if is_typed else _extra_column(table, name)
    return pd.DataFrame({name: pd.Series(v, dtype=v.dtype) for name, v in columns.items()})


def _answered(table: Table) -> Table:
    for name in COLUMNS:
        table.require(name)
    is_blank = (table.text("response") == "") & (_response_types(table) != "multiple-choice")
    if table.unit == "row":
        choices = table.text("choices")
        for row in np.flatnonzero(table.text("response") == ""):
            if lost := _MISSING_TO_PANDAS.intersection(choices[row].split("|")):
                raise ReadError(
                    f"{table.where(int(row), 'response')} is missing, where {min(lost)!r} is a "
                    "choice that pandas reads as missing. Pass the file's path, or read it with "
                    "keep_default_na=False; drop the trials that really had no response."
                )
    if is_blank.all():
        raise ReadError(f"{table.name} has no trials with a response.")
    if is_blank.any():
        first = table.where(int(np.argmax(is_blank)))
        message = f"Left out {is_blank.sum():,} trials with a blank response; the first: {first}."
        warnings.warn(message, stacklevel=3)
        return table.take(~is_blank)
    return table


def _response_types(table: Table) -> np.ndarray:
    codes, texts = table.codes("response_type")
    kinds = np.array(["-".join(text.lower().replace("_", " ").split()) for text in texts], object)
    is_known = np.array([kind in RESPONSE_TYPES for kind in kinds], bool)
    table.check("response_type", is_known[codes], f"is none of {checks.listing(RESPONSE_TYPES)}")
    return kinds[codes]


def _identifiers(table: Table) -> np.ndarray:
    """Whole numbers, unless that would merge two people such as 1 and 01."""
    ids = table.text("id", allow_blank=False)
    codes, texts = table.codes("id")
    numbers = [parse_term(text.removesuffix(".0")) if "_" not in text else text for text in texts]
    is_whole = all(type(number) is int and abs(number) < 2**63 for number in numbers)
    return np.array(numbers)[codes] if is_whole and len(set(numbers)) == len(texts) else ids


def _responses(table: Table, kinds: np.ndarray) -> np.ndarray:
    responses = _scored_column(table, "response")
    if responses.dtype.kind == "b":
        return responses
    cells, spelt, choices = responses.tolist(), table.text("response"), table.text("choices")
    strays = []
    for row, (cell, kind, offered) in enumerate(zip(cells, kinds, choices, strict=True)):
        if kind == "free":
            continue
        options = ["True", "False"] if kind in TRUE_OR_FALSE else offered.split("|")
        if str(cell) in options or not (text := cell if isinstance(cell, str) else spelt[row]):
            continue
        picks = text.split("|") if kind == "multiple-choice" else [text]
        matches = [_option_meant(pick, options) for pick in picks]
        if None in matches:
            strays.append(row)
        else:
            meant = "|".join(map(str, matches))
            cells[row] = meant if isinstance(cell, str) else parse_term(meant)
    if strays:
        warnings.warn(
            f"{len(strays):,} responses are not among their trial's options; the first: "
            f"{table.where(strays[0])}, {table.quote(strays[0], 'response')}.",
            stacklevel=3,
        )
    return np.array(cells, object)


def _option_meant(text: str, options: list[str]) -> str | None:
    """The one option that `text` spells, but for letter case, spaces or the form of a number."""
    if text in options:
        return text
    wanted = parse_term(text.strip().casefold())
    found = {option for option in options if parse_term(option.strip().casefold()) == wanted}
    return found.pop() if len(found) == 1 else None


def _scored_column(table: Table, name: str) -> np.ndarray:
    """Wholly boolean or numeric, or else text, in which None and NA are answers."""
    cells = table.data[table.require(name)]
    if cells.dtype.kind in "iufb":
        return cells
    if any(isinstance(cell, list) for cell in cells):
        return np.array([to_text(cell) for cell in cells], object)
    if name == "response":
        return _typed(table, name, np.zeros(len(table), bool))
    values = _extra_column(table, name)  # among numbers, such as times, NA does mean missing
    return values if values.dtype.kind in "if" else _typed(table, name, table.text(name) == "")


def _extra_column(table: Table, name: str) -> np.ndarray:
    return _typed(table, name, table.is_missing(name))


def _typed(table: Table, name: str, is_missing: np.ndarray) -> np.ndarray:
    codes, texts = table.codes(name)
    present = texts[np.unique(codes[~is_missing])]
    values = texts[codes]
    has_decimal_commas = table.raw is not None and table.raw.separator == ";"
    if all(text.lower() in _BOOLEANS for text in present) and len(present):
        values = np.array([_BOOLEANS.get(text.lower(), False) for text in texts])[codes]
    elif all(_is_numeric(text, has_decimal_commas) for text in present):
        numbers = table.to_numbers(name)
        if not np.isnan(numbers[~is_missing]).any():
            is_whole = not any(mark in text for text in present for mark in ".,eE")
            return _whole_if_possible(numbers) if is_whole else numbers
    if is_missing.any():
        values = values.astype(object)
        values[is_missing] = np.nan
    return values


def _is_numeric(text: str, has_decimal_commas: bool) -> bool:
    text = re.sub(r"[\u00a0\u202f](?=\d{3})", "", text)  # thousands; a comma there may be a list
    return type(parse_term(text.replace(",", ".") if has_decimal_commas else text)) in (int, float)


def _whole_if_possible(numbers: np.ndarray) -> np.ndarray:
    is_whole = (numbers == np.round(numbers)) & (np.abs(numbers) < 2**53)
    return numbers.astype(np.int64) if is_whole.all() else numbers
