"""What can go wrong in reading a file."""

from collections.abc import Iterable
from typing import Any


class ReadError(ValueError):
    """A file cannot be read as it is. The message says where and why."""


class AmbiguityError(ReadError):
    """A file has several readings. Passing `option` as one of `values` settles it.

    `question` is the message without the advice, for an interface that asks in its own way.
    """

    def __init__(self, question: str, option: str, values: Iterable[Any]) -> None:
        self.question, self.option, self.values = question, option, tuple(values)
        super().__init__(question, option, self.values)

    def __str__(self) -> str:
        choices = " or ".join(f"{self.option}={value!r}" for value in self.values)
        return f"{self.question} Pass {choices}."


class MixedKindsError(ReadError):
    """Files hold different kinds of trial. Each list of `files_by_kind` can be read together."""

    def __init__(self, files_by_kind: dict[str, list[str]]) -> None:
        self.files_by_kind = files_by_kind
        super().__init__(files_by_kind)

    def __str__(self) -> str:
        found = (f"{files[0]} holds {kind} trials" for kind, files in self.files_by_kind.items())
        return f"{', '.join(found)}. Read each kind alone, and pass psiz.fit a list."
