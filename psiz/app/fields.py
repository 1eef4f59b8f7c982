"""A setting: how it is shown, when it applies, and what its text means."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from psiz.app import notation
from psiz.readers.options import OPTIONS

Values = dict[str, Any]

FROM_FILE = "From the file"
_FORMS = {
    "text": str,
    "count": notation.whole,
    "numbers": notation.numbers,
    "names": notation.names,
    "lists": notation.assignments,
    "pairs": notation.pairs,
    "file": "file",
}


@dataclass(frozen=True)
class Field:
    """One setting. Left blank, its value is None and psiz's own default applies.

    `kind` is "switch", "file", "files", a function that parses text, or a dict from each choice's
    caption to its value. `when` names an earlier field and the values under which this one applies.
    A setting `of_data` is cleared when other data take their place.
    """

    name: str
    label: str
    kind: Any
    hint: str = ""
    advanced: bool = False
    when: tuple[str, tuple[Any, ...]] | None = None
    on: bool = False
    of_data: bool = False

    @property
    def is_file(self) -> bool:
        return self.kind in ("file", "files")

    @property
    def is_choice(self) -> bool:
        return isinstance(self.kind, Mapping)

    @property
    def default(self) -> Any:
        if self.is_choice:
            return next(iter(self.kind.values()))
        return self.on if self.kind == "switch" else None

    def parse(self, text: str) -> Any:
        """The value of what the control holds. A file has to be uploaded, never named."""
        if self.is_file:
            raise ValueError("Choose a file.")
        if self.kind == "switch":
            return text == "yes"
        if self.is_choice:
            return self.kind[text]
        return self.kind(text.strip()) if text.strip() else None

    def text(self, value: Any) -> str:
        """What the control holds when the field has this value."""
        if self.kind == "switch":
            return "yes" if value else "no"
        if self.is_choice:
            return next(caption for caption, choice in self.kind.items() if choice == value)
        if self.kind == "files" and value:
            return ", ".join(map(str, value[:5])) + f" ({len(value):,} files)" * (len(value) > 5)
        return notation.written(value)


def of_data(*fields: Field) -> list[Field]:
    return [replace(field, of_data=True) for field in fields]


def take(values: Values, prefix: str) -> Values:
    """Remove the values whose names start with `prefix`, and return them without it."""
    taken = [name for name in values if name.startswith(prefix)]
    return {name.removeprefix(prefix): values.pop(name) for name in taken}


def choices(*values: Any, blank: str | None = None) -> dict[str, Any]:
    """Choices captioned by their own values, after one for leaving the setting alone."""
    return ({blank: None} if blank else {}) | {str(value): value for value in values}


def reading_field(name: str) -> Field:
    """The field for an option of `psiz.read`."""
    option = OPTIONS[name]
    if option.form == "choice":
        captions = {text: None if v == option.default else v for v, text in option.choices.items()}
        kind: Any = ({} if option.default else {FROM_FILE: None}) | captions
    else:
        kind = _FORMS[option.form]
    hint = f"e.g. {option.example}" if option.example else FROM_FILE
    return Field(name, option.label, kind, hint, of_data=True)


TEXT_OPTIONS = [*map(reading_field, ["sheet", "encoding", "decimal"])]
RUN_OPTIONS = [
    Field("seed", "Random seed", notation.whole, "0", advanced=True),
    Field("n_jobs", "Processes (more are slower to cancel)", notation.whole, "1", advanced=True),
]
