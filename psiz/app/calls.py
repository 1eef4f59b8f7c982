"""Calls into psiz as data, so that what the app runs and the Python it shows cannot differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import psiz

LINE_LENGTH = 88


@dataclass(frozen=True)
class Upload:
    """A file that opens at `path`, and goes by the user's `name` in messages and scripts."""

    name: str
    path: str

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return repr(self.name)


@dataclass(frozen=True)
class Variable:
    """The result of an earlier line."""

    name: str

    def __repr__(self) -> str:
        return self.name


class Call:
    """``psiz.<function>(*args, **options)``, less the options that are None."""

    def __init__(self, function: str, /, *args: Any, **options: Any) -> None:
        self.function, self.args = function, args
        self.options = {name: value for name, value in options.items() if value is not None}

    def but(self, **changes: Any) -> "Call":
        return Call(self.function, *self.args, **self.options | changes)

    def run(self, variables: Mapping[str, Any]) -> Any:
        def resolve(value: Any) -> Any:
            if isinstance(value, Call):
                return value.run(variables)
            return variables[value.name] if isinstance(value, Variable) else value

        options = {name: resolve(value) for name, value in self.options.items()}
        return attrgetter(self.function)(psiz)(*map(resolve, self.args), **options)

    def line(self, target: str) -> str:
        """The call as an assignment to `target`."""
        if len(short := f"{target} = {self!r}") <= LINE_LENGTH:
            return short
        arguments = "".join(f"    {argument},\n" for argument in self._arguments())
        return f"{target} = psiz.{self.function}(\n{arguments})"

    def __repr__(self) -> str:
        return f"psiz.{self.function}({', '.join(self._arguments())})"

    def _arguments(self) -> list[str]:
        return [*map(repr, self.args), *(f"{k}={value!r}" for k, value in self.options.items())]
