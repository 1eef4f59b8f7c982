"""What a cell says: a name, a text, a number or a truth value."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from psiz.export import unguard

# How R, pandas, SQL, JavaScript, SPSS and Excel write "nothing". As a label, each is just text.
MISSING = frozenset(["", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "undefined", "."])
TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"], 1.0) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "0.0", "-1", "falsch", "faux"], 0.0
)

_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SPACED_DIGITS = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3}(\D|$))")
_GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def key(name: Any) -> str:
    """A column's name without case, spaces or punctuation.

    >>> key("Participant.ID") == key(" participant id")
    True
    """
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def as_text(value: Any) -> str:
    """Spell a cell of a DataFrame, workbook or JSON file as a CSV file would."""
    if isinstance(value, str):
        return unguard(value)
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))  # one blank turns a column of whole numbers into floats
    return str(value)


def factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's index into the column's distinct texts, and those texts."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(np.array([as_text(value) for value in values], object))
    spelt = distinct.tolist() if distinct.dtype.kind in "Oiub" else distinct
    texts = np.array([*map(as_text, spelt), *[""] * int((codes < 0).any())], object)
    merged, texts = pd.factorize(texts)
    return merged.astype(np.int32)[codes], texts


def decimal_mark(texts: np.ndarray) -> str | None:
    """The decimal mark that these numbers prove, or None if each comma may group thousands."""
    with_comma = [text for text in texts if "," in text and re.fullmatch(r"[-+\d.,eE]+", text)]
    if not with_comma:
        return "."
    if any(not _GROUPED[","].fullmatch(text) for text in with_comma):
        return ","
    return "." if any("." in text or text.count(",") > 1 for text in texts) else None


def to_numbers(texts: np.ndarray, decimal: str) -> np.ndarray:
    """Read numbers as people write them; NaN for anything else."""
    plain = texts
    if decimal == ",":  # a point may then group thousands, which is for the slow path to see
        plain = np.array([text.replace(".", "?").replace(",", ".") for text in texts], object)
    values = pd.to_numeric(plain, errors="coerce").astype(float)
    is_plain = ~np.isnan(values)
    values[is_plain] = plain[is_plain].astype(float)  # pandas may be off in the last digit
    values[~is_plain] = [_to_number(text, decimal) for text in texts[~is_plain]]
    return values


def _to_number(text: str, decimal: str) -> float:
    text = _SPACED_DIGITS.sub("", text.replace("\u2212", "-"))
    grouping = "," if decimal == "." else "."
    if grouping in text and _GROUPED[grouping].fullmatch(text):
        text = text.replace(grouping, "")
    if not is_number(text) or (decimal == "." and "," in text):
        return np.nan
    return float(text.replace(",", "."))
