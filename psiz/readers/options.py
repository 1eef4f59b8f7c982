"""What the user says about a file that the file does not."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from psiz._internal import checks
from psiz.readers.cells import as_text

KINDS = ("rank", "oddoneout", "rate", "sort")
LIST_ROLES = ("references", "selected", "stimuli", "phase")
ROLES = (
    *("query", "references", "selected", "stimuli", "odd", "rating", "stimulus", "pile"),
    *("agent", "group", "session", "trial", "weight", "rt", "rt_ms", "rt_s"),
    *("phase", "is_catch", "is_practice", "n_select", "is_ranked"),
)
CHOICES: dict[str, tuple[Any, ...]] = {
    "kind": KINDS,
    "index_base": (0, 1),
    "responses": ("boolean", "count"),
    "answers": ("label", "from0", "from1"),
    "higher_means": ("similar", "dissimilar"),
    "triangle": ("lower", "upper", "both"),
    "agents_in": ("rows", "columns", "files"),
    "is_ranked": (True, False),
    "decimal": (".", ","),
}

_ROLE_SYNONYMS = {
    "participant": "agent",
    "condition": "group",
    "choice": "selected",
    "choices": "selected",
    "pair": "stimuli",
    "response_time": "rt",
}


@dataclass
class Options:
    """The keyword arguments of `psiz.read`, checked. None means that the file decides."""

    kind: str | None = None
    labels: Any = None
    columns: Mapping[str, Any] | None = None
    drop: Mapping[str, Any] | None = None
    errors: str = "raise"
    index_base: int | None = None
    odd_column: int | None = None
    responses: str | None = None
    answers: str | None = None
    n_select: int | None = None
    is_ranked: bool | None = None
    higher_means: str | None = None
    scale: Any = None
    triangle: str | None = None
    agents_in: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        checks.option("errors", self.errors, ["raise", "skip"])
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) is not None:
                checks.option(name, value, allowed)
        for name in ["odd_column", "n_select"]:
            if (value := getattr(self, name)) is not None:
                checks.count(name, value)
        if self.scale is not None:
            ends = checks.numbers("scale", self.scale)
            if ends.shape not in [(2,), (3,)] or ends[0] >= ends[1]:
                raise ValueError(f"scale must be (low, high) or (low, high, step); got {ends}.")
        self.roles = _roles(self.columns, is_wide=self.agents_in in ("rows", "columns"))
        self.dropped_values = _lists("drop", self.drop)

    @property
    def implied_kind(self) -> str | None:
        """`kind`, or the only kind to which another option applies."""
        hints = {
            "oddoneout": self.odd_column,
            "rank": self.responses or self.n_select,
            "sort": self.agents_in in ("rows", "columns"),
            "rate": self.higher_means or self.triangle,
        }
        return self.kind or next((kind for kind, hint in hints.items() if hint), None)

    def given(self) -> dict[str, Any]:
        values = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        return {
            name: value
            for name, (value, default) in values.items()
            if value is not None and (default is None or value != default)
        }


def _roles(columns: Mapping[str, Any] | None, *, is_wide: bool) -> dict[str, list[str]]:
    roles = {}
    for name, given in _lists("columns", columns).items():
        role = _ROLE_SYNONYMS.get(name, name)
        checks.option("Each role in columns", role, ROLES)
        if len(given) > 1 and role not in LIST_ROLES and not (is_wide and role == "pile"):
            raise ValueError(f"columns[{name!r}] must be one column; got {checks.listing(given)}.")
        if len(set(given)) < len(given):
            raise ValueError(f"columns[{name!r}] names a column twice: {checks.listing(given)}.")
        roles[role] = given
    return roles


def _lists(name: str, mapping: Mapping[str, Any] | None) -> dict[str, list[str]]:
    if mapping is not None and not isinstance(mapping, Mapping):
        raise ValueError(f"{name} must be a dict; got {mapping!r}.")

    def texts(value: Any) -> list[str]:
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
        return [] if value is None else [*map(as_text, value if is_many else [value])]

    return {str(entry): texts(value) for entry, value in (mapping or {}).items()}
