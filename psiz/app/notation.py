"""What users type into a field, as values, and values as users would type them."""

import math
import re
from collections.abc import Mapping
from typing import Any

FIRST, NONE = "(first)", "(none)"


def whole(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a whole number.") from None


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a number such as 0.5.")


def column(text: str) -> str | bool:
    """A column's name, or True for the first column and False for none."""
    return {FIRST: True, NONE: False}.get(text, _unquoted(text))


def names(text: str) -> list[str]:
    """Split at commas. A name that holds one goes in double quotes."""
    return [_unquoted(part) for part in _split(text, ",") if part.strip()]


def numbers(text: str) -> list[float]:
    return [number(part) for part in names(text)]


def layer_sizes(text: str) -> list[int]:
    """Units in each layer; 0 means no layer."""
    return [size for size in map(whole, names(text)) if size]


def one_or_more(text: str) -> str | list[str]:
    return parts[0] if len(parts := names(text)) == 1 else parts


def assignments(text: str) -> dict[str, list[str]]:
    """``a = x, y; b = z``."""
    found: dict[str, list[str]] = {}
    for part in filter(str.strip, _split(text, ";")):
        name, *values = _split(part, "=")
        if not values:
            raise ValueError(f"{part.strip()!r} must have the form name = value.")
        found.setdefault(_unquoted(name), []).extend(names("=".join(values)))
    return found


def pairs(text: str) -> dict[str, str | None]:
    """``a = x; b =``."""
    return {name: ", ".join(values) or None for name, values in assignments(text).items()}


def written(value: Any) -> str:
    """The text that the functions above read as `value`.

    >>> written({"query": "top", "references": ["a", "b, c"], "group": None})
    'query = top; references = a, "b, c"; group ='
    """
    if isinstance(value, Mapping):
        return "; ".join(f"{_quoted(k)} = {_listed(v)}".strip() for k, v in value.items())
    if isinstance(value, bool):
        return FIRST if value else NONE
    return _listed(value) if isinstance(value, list | tuple | None) else str(value)


def _listed(value: Any) -> str:
    items = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return ", ".join(map(_quoted, items))


def _quoted(value: Any) -> str:
    is_plain = re.fullmatch(r'(?!\s)[^,;="]+(?<!\s)', text := str(value))
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def _unquoted(text: str) -> str:
    inner = re.fullmatch(r'"(.*)"', text.strip(), re.DOTALL)
    return inner[1].replace('""', '"') if inner else text.strip()


def _split(text: str, mark: str) -> list[str]:
    """Split at each `mark` outside double quotes."""
    return re.findall(rf'((?:"[^"]*"|[^{mark}])*){mark}', text + mark)
