"""The kinds of trial. Their classes enter themselves here as they are defined."""

from dataclasses import dataclass
from typing import Any

from psiz._internal import checks


@dataclass(eq=False)
class Kind:
    """The classes that make up one kind of trial, such as "rank". Trials keep it as `family`.

    `behavior` and `generator` are None until their packages have been imported.
    """

    name: str
    is_built_in: bool = False
    observations: Any = None
    docket: Any = None
    behavior: Any = None
    generator: Any = None

    @property
    def title(self) -> str:
        """The name as it reads in "100 ... trials"."""
        return getattr(self.observations, "title", None) or self.name

    def register(self, role: str, cls: type) -> None:
        """Enter a class, unless it is a variant of the one that has this role already.

        A class that is defined again, as when a notebook cell is rerun, replaces its old self.
        """
        known = getattr(self, role)
        if known is None or (known.__module__, known.__name__) == (cls.__module__, cls.__name__):
            setattr(self, role, cls)


KINDS: dict[str, Kind] = {}


def family_of(cls: Any) -> Kind:
    """The kind that a new class of trials joins, or starts.

    A user's own kind takes the name of a built-in one, whose classes go on working together.
    """
    inherited = getattr(cls, "family", None)
    if inherited is not None and inherited.name == cls.kind:
        return inherited
    is_built_in = cls.__module__.startswith("psiz.")
    if cls.kind not in KINDS or KINDS[cls.kind].is_built_in != is_built_in:
        KINDS[cls.kind] = Kind(cls.kind, is_built_in)
    return KINDS[cls.kind]


def find(kind: str | Kind) -> Kind:
    """The kind of this name."""
    if isinstance(kind, Kind):
        return kind
    checks.option("kind", kind, KINDS)
    return KINDS[kind]
