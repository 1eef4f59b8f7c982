"""Find the column that plays each role in the fixations, the boxes and the trials."""

from collections.abc import Mapping
from dataclasses import dataclass

from psiz._internal import checks
from psiz.readers.errors import Answer, ReadError
from psiz.readers.tabular import Table

TABLES = ("fixations", "boxes", "trials")
_PEOPLE = ("participant", "reader", "subject", "person")
NAMES = {
    "participant": (
        *_PEOPLE,
        *(f"{name} id" for name in _PEOPLE),
        "participant name",
        "recording session label",
    ),
    "trial": ("trial", "trial id", "trial index"),
    "text": ("text", "text id", "stimulus", "passage", "page", "presented stimulus name"),
    "x": ("x", "fixation x", "fix x", "current fix x", "fixation point x"),
    "y": ("y", "fixation y", "fix y", "current fix y", "fixation point y"),
    "duration": (
        *("duration", "duration ms", "fixation duration", "dur", "current fix duration"),
        "gaze event duration",
    ),
    "fixation": (
        *("fixation index", "fixation id", "fixation number", "current fix index", "fpogid"),
        "eye movement type index",
    ),
    "event": ("eye movement type", "gaze event type"),
    "time": ("time", "time ms", "timestamp", "recording timestamp"),
    "word": ("word", "word id", "region", "aoi", "label", "ia label"),
    **{edge: (edge,) for edge in ("left", "top", "right", "bottom", "width", "height")},
}


@dataclass(frozen=True)
class ColumnRoles:
    """A table's columns by role: under the user's names if it has them, else the usual ones."""

    part: str  # which of the TABLES it is
    table: Table
    given: Mapping[str, str]

    def find(self, role: str) -> str | None:
        return self.table.find(*self._names(role))

    def require(self, role: str, *alternatives: str) -> str:
        """The column of `role`, or else of one of the `alternatives`."""
        names = [name for each in (role, *alternatives) for name in self._names(each)]
        if self.table.find(*names) is None:
            raise ReadError(
                f"{self.table.name} has no column {role!r}. "
                f"Its columns are {checks.listing(self.table.columns, 30)}.",
                [Answer("The column that stands for it", {"columns": {self.key(role): ...}})],
            )
        return self.table.require(*names)

    def key(self, role: str) -> str:
        """The key of ``columns=`` for a role in this table alone."""
        return f"{self.part}.{role}"

    def _names(self, role: str) -> tuple[str, ...]:
        return (self.given[role], *NAMES[role]) if role in self.given else NAMES[role]


def assign(tables: Mapping[str, Table], columns: Mapping[str, str]) -> dict[str, ColumnRoles]:
    """Share the user's names out. "x" is for any table that has it, and "boxes.x" for that one."""
    given: dict[str, dict[str, str]] = {part: {} for part in tables}
    for entry in sorted(columns, key=lambda entry: "." in str(entry)):
        part, _, role = str(entry).rpartition(".")
        checks.option("Each role in columns", role, NAMES)
        checks.option("A table in columns", part or "fixations", tables)
        meant, name = [part] if part else list(tables), columns[entry]
        if not (having := [each for each in meant if tables[each].find(name)]):
            found = [column for each in meant for column in tables[each].columns]
            raise ReadError(
                f"columns: there is no column {name!r} in "
                f"{' or '.join(tables[each].name for each in meant)}. "
                f"The columns are {checks.listing(dict.fromkeys(found), 30)}."
            )
        for each in having:
            given[each][role] = name
    return {part: ColumnRoles(part, table, given[part]) for part, table in tables.items()}
