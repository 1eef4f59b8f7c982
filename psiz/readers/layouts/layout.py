"""How a kind of trial describes its tables: the roles of columns, and the names they go by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from psiz.readers.errors import Role
from psiz.readers.options import Options

Roles = dict[str, list[str]]  # the columns in each role
STIMULUS_ROLES = ("query", "references", "stimuli", "stimulus")
ANSWER_ROLES = ("selected", "odd", "rating", "pile", "x", "pair_choice")


def stimulus_columns(roles: Roles) -> list[str]:
    return [column for role in STIMULUS_ROLES for column in roles.get(role, [])]


class Evidence(IntEnum):
    """How well its column names prove a layout. Layouts are tried in this order."""

    PROGRAM = 0  # only one program writes them
    ANSWER = 1  # the answer's name says what was asked
    STIMULI = 2  # the stimuli's names say it
    SHAPE = 3  # only their number says it
    NONE = 4  # the user has to say it
    COMMON = 5  # tables of other kinds have such columns too


@dataclass(frozen=True)
class Layout:
    """One way to lay out a `kind` of trial. `names` explains the patterns in its roles."""

    name: str
    kind: str
    needs: Mapping[str, str] = field(default_factory=dict)  # role -> comma-separated alternatives
    takes: Mapping[str, str] = field(default_factory=dict)  # optional roles, besides the usual
    marks: str = ""  # other columns that tell this layout from its neighbours
    unless: str = ""  # columns that speak for another kind, unless this one is asked for
    evidence: Evidence = Evidence.PROGRAM
    is_general: bool = False  # `columns=` may fill its roles
    has_ids: bool = False  # stimuli are numbers that count from `index_base`
    index_base: int | None = None
    answers: str | None = None  # as the option of that name
    options: tuple[str, ...] = ()  # those that apply to this layout, besides its kind's
    is_chosen_first: bool = False  # the order of the references is the answer
    build: Callable[..., Any] | None = None  # in place of its kind's reader, and of its options


@dataclass(frozen=True)
class KindReader:
    """All that reading knows of one kind of trial. Each file in `kinds` has one, as `READER`.

    Attributes
    ----------
    build : callable
        From a `Sheet` and the list of labels, if there is one, to observations.
    describe : callable
        From observations, a trial's index and its stimuli's names to a sentence on its answer.
    options : tuple of str
        The reading options that apply to every layout of this kind, but not to all kinds.
    is_implied : callable
        Whether options were given that suit only this kind.
    unnamed : callable, optional
        From a table without a header, and the options, to its layout and roles.
    """

    kind: str
    roles: tuple[Role, ...]
    layouts: tuple[Layout, ...]
    build: Callable[..., Any]
    describe: Callable[[Any, int, list[Any]], str]
    options: tuple[str, ...] = ()
    is_implied: Callable[[Options], Any] = lambda _: False
    unnamed: Callable[..., tuple[Layout, Roles]] | None = None
