"""What the user has set. The page shows this, and the calls are made from it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from psiz.app.fields import Field, Values


class Entry(NamedTuple):
    """A field's `value` and its `text` on the page. Text that has no value has a `problem`."""

    field: Field
    value: Any
    text: str
    problem: str = ""


class Settings:
    """The entries that differ from their fields' defaults, by the field's name."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}

    def __getitem__(self, field: Field) -> Entry:
        held = self.entries.get(field.name)
        # A field that depends on the data may no longer offer what was chosen.
        if held and (not field.is_choice or held.text in field.kind):
            return held
        return Entry(field, field.default, field.text(field.default))

    def set(self, field: Field, value: Any) -> None:
        self._keep(Entry(field, value, field.text(value)))

    def type(self, field: Field, text: str) -> None:
        try:
            self._keep(Entry(field, field.parse(text), text.strip()))
        except ValueError as error:
            self._keep(Entry(field, None, text, str(error)))

    def applying(self, fields: Iterable[Field]) -> dict[str, Entry]:
        """The entries of the fields that apply, which are those that the page shows."""
        found: dict[str, Entry] = {}
        for field in fields:
            owner, values = field.when or ("", ())
            if not owner or (owner in found and found[owner].value in values):
                found[field.name] = self[field]
        return found

    def clear_for_new_data(self) -> dict[str, Entry]:
        """Remove and return the entries that were meant for the old data."""
        old = {name: entry for name, entry in self.entries.items() if entry.field.of_data}
        self.entries = {name: entry for name, entry in self.entries.items() if name not in old}
        return old

    def _keep(self, entry: Entry) -> None:
        field = entry.field
        if entry.text == field.text(field.default):
            self.entries.pop(field.name, None)
        else:
            self.entries[field.name] = entry


def values_of(entries: Iterable[Entry]) -> Values:
    """The values that are not blank. Text without a value is an error."""
    values = {}
    for field, value, _, problem in entries:
        if problem:
            raise ValueError(f"{field.label}: {problem}")
        if value is not None:
            values[field.name] = value
    return values
