"""The kinds of trial. Their classes enter themselves here as they are defined."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Kind:
    """The classes that make up one kind of trial, such as "rank".

    `behavior` and `generator` are None until their packages have been imported.
    """

    name: str
    observations: Any = None
    docket: Any = None
    behavior: Any = None
    generator: Any = None

    @property
    def title(self) -> str:
        """The name as it reads in "100 ... trials"."""
        return getattr(self.observations, "title", None) or self.name


KINDS: dict[str, Kind] = {}


def register(name: str, role: str, cls: type) -> None:
    """Enter a class, unless it is a variant of the one that has this role already.

    A class that is defined again, as when a notebook cell is rerun, replaces its old self.
    """
    kind = KINDS.setdefault(name, Kind(name))
    known = getattr(kind, role)
    if known is None or (known.__module__, known.__name__) == (cls.__module__, cls.__name__):
        setattr(kind, role, cls)
