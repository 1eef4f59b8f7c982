"""What the user says about a file that the file does not.

This is the one statement of the reading options: the signature and help of `psiz.read`, the
commands' flags and the app's fields are made from `OPTIONS`. It loads no NumPy until it checks.
"""

# ruff: noqa: RUF009 (`_option` returns a field)

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, TypeVar

# How a face takes an option: one of its choices, a text, a whole number, a path, some numbers,
# some names, a dict of lists of names, or a dict of single values in which a blank is None.
Form = Literal["choice", "text", "count", "file", "numbers", "names", "lists", "pairs"]
_TYPES = {
    "choice": "str",
    "text": "str",
    "count": "int",
    "file": "path, list, dict or Catalog",
    "numbers": "tuple of float",
    "names": "str or list of str",
    "lists": "dict",
    "pairs": "dict",
}

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROLE_SYNONYMS = {
    "participant": "agent",
    "condition": "group",
    "choice": "selected",
    "choices": "selected",
    "pair": "stimuli",
    "response_time": "rt",
}


# What psiz may doubt about a reading that `accept` confirms.
DOUBTS = (
    "impossible-rows",
    "label-list",
    "lone-cards",
    "mean-column",
    "off-scale",
    "piles",
    "prompt",
    "same-names",
    "scale-points",
)


class Option(NamedTuple):
    """One option, as every face presents it."""

    name: str
    default: Any
    form: Form
    label: str  # beside a field
    help: str
    example: str = ""  # what a user might type; a dict's entry is "name=value"
    listed: Mapping[Any, str] = {}

    @property
    def choices(self) -> Mapping[Any, str]:
        """The values allowed, each with its caption."""
        return _kinds() if self.name == "kind" else self.listed


def _option(
    label: str, text: str, form: Form | Mapping[Any, str], example: str = "", default: Any = None
) -> Any:
    """A field of `Options`. In place of a form, a choice gives its values and their captions."""
    shape = {"form": form} if isinstance(form, str) else {"form": "choice", "listed": form}
    return field(
        default=default, metadata={"label": label, "help": text, "example": example, **shape}
    )


@dataclass
class Options:
    """The keyword arguments of `psiz.read`, checked. None means that the file decides."""

    kind: str | None = _option(
        "Kind of trial",
        "The kind of trial: rank, oddoneout, rate, sort, arrange or quadruplet.",
        "choice",
    )
    labels: Any = _option(
        "Names for numbered stimuli",
        "What ids stand for: one label on each line, or a table with a label column.",
        "file",
    )
    label_column: str | None = _option(
        "Column of the names", "The column of the table of labels that holds them.", "text"
    )
    columns: Mapping[str, Any] | None = _option(
        "Columns' roles",
        "The column or columns in each role: query, references, selected; stimuli, odd; stimuli, "
        "rating; stimulus, pile, trial; stimulus, x, y, trial; stimuli, pair_choice; and "
        "participant, group, session, weight, rt_ms, rt_s, phase, is_catch, n_select, is_ranked. "
        "A role with no column is turned off. Several columns of an answer, such as rating or "
        "odd, are one for each participant.",
        "lists",
        "references=a,b",
    )
    drop: Mapping[str, Any] | None = _option(
        "Leave out rows where",
        "The values, by column, whose rows are to be left out.",
        "lists",
        "block=pilot",
    )
    codes: Mapping[Any, Any] | None = _option(
        "Answers stand for",
        "What keys or codes among the answers stand for: a side, a label or a number. A code "
        "that stands for nothing is a tie or no answer, and is left out.",
        "pairs",
        "q=left",
    )
    errors: str = _option(
        "An impossible row",
        "What to do about an impossible row.",
        {"raise": "Stops the reading", "skip": "Is left out"},
        default="raise",
    )
    duplicates: str | None = _option(
        "Trials that are there twice",
        "What to do with a copy of a file, or of a participant's trials.",
        {"drop": "Count once", "keep": "Count twice"},
    )
    accept: str | list[str] | None = _option(
        "Right as it is",
        f"The doubts that are unfounded, of {', '.join(DOUBTS)}.",
        "names",
        "off-scale",
    )
    index_base: int | None = _option(
        "Stimulus numbers start at", "The id of the first label.", {0: "0", 1: "1"}
    )
    odd_column: int | None = _option(
        "Column of the odd one", "Which unnamed column holds the odd one, from 1.", "count"
    )
    responses: str | None = _option(
        "The answer to a triplet is",
        "Whether the answer to a triplet says that the first reference is closer, or counts votes.",
        {"boolean": "True or false", "count": "A count of votes"},
    )
    answers: str | None = _option(
        "Answers are",
        "Whether an answer is the stimulus itself, or its position counted from 0 or 1.",
        {"label": "Labels", "from0": "Positions from 0", "from1": "Positions from 1"},
    )
    n_select: int | None = _option(
        "References chosen", "How many references were chosen, where the file lists more.", "count"
    )
    is_ranked: bool | None = _option(
        "The order of choices counts",
        "Whether the order of several choices counts; by default it does.",
        {True: "Yes", False: "No"},
    )
    higher_means: str | None = _option(
        "A higher rating is more",
        "What a higher rating means.",
        {"similar": "Similar", "dissimilar": "Dissimilar"},
    )
    chosen_pair: str | None = _option(
        "The chosen pair is the more",
        "What the chosen pair of a quadruplet is. Of 0 and 1, or 1 and 2, the higher answer "
        "chooses the second pair.",
        {"similar": "Similar", "dissimilar": "Dissimilar"},
    )
    scale: tuple[float, ...] | None = _option(
        "Ends of the rating scale",
        "The low and high ends of the rating scale, and optionally its step.",
        "numbers",
        "1,7",
    )
    triangle: str | None = _option(
        "Rated triangle of a matrix",
        "The part of a rating matrix to read.",
        {"lower": "Lower", "upper": "Upper", "both": "Both"},
    )
    agents_in: str | None = _option(
        "Participants are in",
        "Whether each participant is a row or a column of a wide table, a file or a sheet.",
        {"rows": "Rows", "columns": "Columns", "files": "Files", "sheets": "Sheets"},
    )
    groups_in: str | None = _option(
        "Groups are in",
        "Whether each group is a file or a sheet.",
        {"files": "Files", "sheets": "Sheets"},
    )
    piles_in: str | None = _option(
        "Piles are in", "That each pile of a sort has a column.", {"columns": "Columns"}
    )
    header: bool | None = _option(
        "The first row holds names",
        "Whether the first row holds names, as the first column of a matrix then does.",
        {True: "Yes", False: "No"},
    )
    sheet: str | None = _option(
        "Worksheet", "The worksheet to read, or the variable of a MATLAB or R file.", "text"
    )
    encoding: str | None = _option("Text encoding", "The text encoding.", "text", "cp932")
    decimal: str | None = _option("Decimal mark", "The decimal mark.", {".": "Point", ",": "Comma"})

    def __post_init__(self) -> None:
        from psiz._internal import checks
        from psiz.readers.cells import key

        for name, value in self.given().items():
            if OPTIONS[name].form == "choice":
                checks.option(name, value, OPTIONS[name].choices)
            elif OPTIONS[name].form == "count":
                checks.count(name, value)
        if self.scale is not None:
            ends = checks.numbers("scale", self.scale)
            if ends.shape not in [(2,), (3,)] or ends[0] >= ends[1]:
                raise ValueError(f"scale must be (low, high) or (low, high, step); got {ends}.")
        if self.label_column is not None and self.labels is None:
            raise ValueError("label_column names a column of labels, but no labels were given.")
        listed = _lists("columns", self.columns)
        self.roles = {_ROLE_SYNONYMS.get(role, role): names for role, names in listed.items()}
        self.named = {key(name) for names in listed.values() for name in names}
        self.dropped_values = _lists("drop", self.drop)
        self.coded = _lists("codes", self.codes)
        if many := [code for code, meanings in self.coded.items() if len(meanings) > 1]:
            raise ValueError(f"codes[{many[0]!r}] must be one answer, or None.")
        self.accepted = _lists("accept", {"": self.accept})[""]
        for name in self.accepted:
            checks.option("accept", name, DOUBTS)

    def given(self) -> dict[str, Any]:
        values = {option: getattr(self, option) for option in OPTIONS}
        return {
            name: value
            for name, value in values.items()
            if value is not None
            and not (isinstance(value, dict) and not value and name != "labels")
            and (OPTIONS[name].default is None or value != OPTIONS[name].default)
        }


OPTIONS = {each.name: Option(each.name, each.default, **each.metadata) for each in fields(Options)}


def shows_options(function: _Function) -> _Function:
    """Put the options in place of a function's ``**`` parameter, and of "{options}" in its help."""
    signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
    first, *own, _ = signature.parameters.values()
    options = [
        inspect.Parameter(each.name, keyword, default=each.default, annotation=each.type)
        for each in fields(Options)
    ]
    function.__signature__ = signature.replace(parameters=[first, *options, *own])  # type: ignore[attr-defined]
    entries = []
    for option in OPTIONS.values():
        values = " or ".join(map(repr, option.listed)) or _TYPES[option.form]
        text = textwrap.indent(textwrap.fill(option.help, 92), "    ")
        entries.append(f"{option.name} : {values}\n{text}")
    function.__doc__ = (inspect.getdoc(function) or "").replace("{options}", "\n".join(entries))
    return function


def caption_of(option: str, value: Any) -> str:
    """A value in words, as on a button."""
    if option in OPTIONS and OPTIONS[option].form == "choice":
        return OPTIONS[option].choices.get(value, str(value))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return f"Column {value}" if option == "odd_column" else str(value)


def _kinds() -> dict[str, str]:
    from psiz.trials import KINDS

    return {name: f"{kind.title.capitalize()} trials" for name, kind in KINDS.items()}


def _lists(name: str, mapping: Mapping[str, Any] | None) -> dict[str, list[str]]:
    from psiz.readers.cells import as_text

    if mapping is not None and not isinstance(mapping, Mapping):
        raise ValueError(f"{name} must be a dict; got {mapping!r}.")

    def texts(value: Any) -> list[str]:
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
        return [] if value is None else [*map(as_text, value if is_many else [value])]

    return {as_text(entry): texts(value) for entry, value in (mapping or {}).items()}
