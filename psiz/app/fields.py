"""A setting: how it is shown, when it applies, and what its text means."""

import csv
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from shiny import ui

from psiz.readers.options import OPTIONS

Values = dict[str, Any]


@dataclass(frozen=True)
class Field:
    """One setting. Left blank, its value is None and psiz's own default applies.

    `kind` is "switch", "file", "files", a function that parses text, or a dict from each choice's
    caption to its value. `when` names an earlier field and the values under which this one applies.
    """

    name: str
    label: str
    kind: Any
    hint: str = ""
    advanced: bool = False
    when: tuple[str, tuple[Any, ...]] | None = None
    on: bool = False

    @property
    def is_file(self) -> bool:
        return self.kind in ("file", "files")

    def widget(self) -> ui.Tag:
        if self.is_file:
            return ui.input_file(self.name, self.label, multiple=self.kind == "files")
        if self.kind == "switch":
            return ui.input_checkbox(self.name, self.label, self.on)
        if isinstance(self.kind, Mapping):
            return ui.input_select(self.name, self.label, list(self.kind))
        return ui.input_text(self.name, self.label, placeholder=self.hint, update_on="blur")

    def parse(self, entry: Any) -> Any:
        if self.is_file or self.kind == "switch":
            return entry
        if isinstance(self.kind, Mapping):
            return self.kind[entry]
        try:
            return self.kind(entry.strip()) if entry.strip() else None
        except ValueError as error:
            raise ValueError(f"{self.label}: {error}") from None

    def entries_for(self, values: Iterable[Any]) -> list[Any]:
        """What the widget holds when the field has one of `values`."""
        if isinstance(self.kind, Mapping):
            return [caption for caption, value in self.kind.items() if value in values]
        return list(values)


def collect(fields: Iterable[Field], entry: Callable[[Field], Any], is_advanced: bool) -> Values:
    """The values of the fields that the user can see. Hidden ones never affect a run."""
    values: Values = {}
    for field in fields:
        applies = field.when is None or values.get(field.when[0]) in field.when[1]
        if applies and (is_advanced or not field.advanced):
            values[field.name] = field.parse(entry(field))
    return {name: value for name, value in values.items() if value is not None}


def take(values: Values, prefix: str) -> Values:
    """Remove the values whose names start with `prefix`, and return them without it."""
    taken = [name for name in values if name.startswith(prefix)]
    return {name.removeprefix(prefix): values.pop(name) for name in taken}


def choices(*values: Any, blank: str | None = None) -> dict[str, Any]:
    """Choices captioned by their own values, after one for leaving the setting alone."""
    return ({blank: None} if blank else {}) | {str(value): value for value in values}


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


def names(text: str) -> list[str]:
    """Split at commas. A name that holds one goes in double quotes."""
    return [
        name.strip() for name in next(csv.reader([text], skipinitialspace=True)) if name.strip()
    ]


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
    for part in filter(str.strip, text.split(";")):
        name, equals, values = part.partition("=")
        if not equals:
            raise ValueError(f"{part.strip()!r} must have the form name = value.")
        found.setdefault(name.strip(), []).extend(names(values))
    return found


def pairs(text: str) -> dict[str, str | None]:
    """``a = x; b =``."""
    return {name: ", ".join(values) or None for name, values in assignments(text).items()}


def reading_field(name: str) -> Field:
    """The field for an option of `psiz.read`."""
    option = OPTIONS[name]
    if option.form == "choice":
        captions = {text: None if v == option.default else v for v, text in option.choices.items()}
        return Field(name, option.label, ({} if option.default else {FROM_FILE: None}) | captions)
    parsers = {"text": str, "count": whole, "numbers": numbers, "names": names, "pairs": pairs}
    kind = (parsers | {"lists": assignments, "file": "file"})[option.form]
    return Field(
        name, option.label, kind, f"e.g. {option.example}" if option.example else FROM_FILE
    )


FROM_FILE = "From the file"
TEXT_OPTIONS = [*map(reading_field, ["sheet", "encoding", "decimal"])]
RUN_OPTIONS = [
    Field("seed", "Random seed", whole, "0", advanced=True),
    Field("n_jobs", "Processes (more are slower to cancel)", whole, "1", advanced=True),
]
