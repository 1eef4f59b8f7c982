"""What can go wrong in reading a file, and what would put it right.

An error states its `problem` in plain words, and carries its `answers` as data. Python, the
commands and the app each word the answers in their own way.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from psiz.readers.options import Options, caption_of


class Answer(NamedTuple):
    """One way forward: a `caption` for a button, and the `options` to add to the call.

    A value of ``...`` is for the user to fill in, and None takes an option back.
    """

    caption: str
    options: dict[str, Any]

    @property
    def is_complete(self) -> bool:
        """Whether the options can be passed as they are."""
        return not any(map(_is_open, self.options.values()))

    def added_to(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The `options` of a call, with this answer. Dicts and lists are extended."""
        merged = dict(options)
        for name, value in self.options.items():
            given = merged.get(name)
            if isinstance(value, dict) and given:
                value = dict(given) | value
            elif isinstance(value, list) and given:
                value = [*([given] if isinstance(given, str) else given), *value]
            merged[name] = value
        return merged


class Role(NamedTuple):
    """What a column can be to a kind of trial: a key of ``columns=``."""

    name: str
    caption: str
    least: int = 1  # columns; 0 if the role is optional
    most: int | None = 1  # None if there is no limit


class ReadError(ValueError):
    """A file cannot be read as it is.

    Attributes
    ----------
    problem : str
        Where and why, without advice.
    answers : tuple of Answer
        The options that would put it right, if any would.
    """

    def __init__(self, problem: str, answers: Iterable[Answer] = ()) -> None:
        super().__init__(problem)
        self.problem, self.answers = problem, tuple(answers)

    def worded(self, verb: str, spell: Callable[[str, Any], str]) -> str:
        """The problem and the advice, where `spell` writes one option with its value."""
        advice = []
        for caption, options in self.answers:
            is_plain = [caption] == [caption_of(*option) for option in options.items()]
            meaning = "" if is_plain else f" ({caption[0].lower()}{caption[1:]})"
            advice.append(" with ".join(spell(*option) for option in options.items()) + meaning)
        return self.problem + (f" {verb} {' or '.join(advice)}." if advice else "")

    def __str__(self) -> str:
        return self.worded("Pass", lambda name, value: f"{name}={_literal(value)}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).__new__, (type(self), *self.args), vars(self)


class AmbiguityError(ReadError):
    """A file has several readings, and each of the `answers` settles it.

    Attributes
    ----------
    question : str
        The message without the advice.
    option, values
        The option that most answers set, and its values.
    """

    def __init__(
        self, question: str, option: str, values: Iterable[Any], others: Iterable[Answer] = ()
    ) -> None:
        self.question, self.option = question, option
        plain = [Answer(caption_of(option, value), {option: value}) for value in values]
        super().__init__(question, [*plain, *others])
        complete = (answer.options for answer in self.answers if answer.is_complete)
        self.values = tuple(options[option] for options in complete if list(options) == [option])


class UnknownColumnsError(ReadError):
    """The names of a table's columns do not say what they hold.

    Attributes
    ----------
    columns : list of str
        The columns found.
    roles : dict of str to tuple of Role
        For each kind of trial, the roles that ``columns=`` can give to them.
    """

    def __init__(
        self,
        problem: str,
        columns: Iterable[str],
        roles: Mapping[str, tuple[Role, ...]],
        answers: Iterable[Answer] = (),
    ) -> None:
        super().__init__(problem, answers)
        self.columns, self.roles = list(columns), dict(roles)


class BadRowsError(ReadError):
    """`n_bad` of `n_row` rows are impossible. Where they are few, an answer leaves them out."""

    def __init__(self, problem: str, n_bad: int, n_row: int, answers: Iterable[Answer]) -> None:
        super().__init__(problem, answers)
        self.n_bad, self.n_row = n_bad, n_row


class MixedKindsError(ReadError):
    """Files hold different kinds of trial. Each list of `files_by_kind` can be read together.

    `options_by_kind` has those of the options given that apply to each list.
    """

    def __init__(
        self, files_by_kind: dict[str, list[str]], options_by_kind: dict[str, dict[str, Any]]
    ) -> None:
        found = (f"{files[0]} holds {kind} trials" for kind, files in files_by_kind.items())
        super().__init__(f"{', '.join(found)}. Read each kind alone, and fit them as a list.")
        self.files_by_kind, self.options_by_kind = files_by_kind, options_by_kind


def doubt(options: Options, name: str, question: str, *answers: Answer) -> None:
    """Ask whether a reading is meant, unless `accept` says that it is right as it is."""
    if name not in options.accepted:
        answers = (*answers, Answer("It is right as it is", {"accept": [name]}))
        first = next(each for each in answers if each.is_complete)
        raise AmbiguityError(question, next(iter(first.options)), [], answers)


def _is_open(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return value is ... or any(map(_is_open, parts))


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name!r}: {_literal(part)}" for name, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    return "..." if value is ... else repr(value)
