"""One trial as a model sees it, and the nested text of CCOBRA's cells.

``|`` separates alternatives, ``/`` statements and ``;`` terms.
"""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

RESPONSE_TYPES = ("single-choice", "multiple-choice", "verify", "accept", "free")
TRUE_OR_FALSE = ("verify", "accept")

_NESTED = (list, tuple)


class Item:
    """A trial, without its answer. Items compare by value.

    Attributes
    ----------
    task : list of statements, each a list of texts
    choices : list of options, each a list of statements
        Terms are bool, int or float where they can be.
    identifier, domain, response_type, sequence_number, task_str, choices_str
        As given.

    Examples
    --------
    >>> item = Item(1, "logic", "All;a;b/No;b;c", "single-choice", "No;a;c|NVC", 0)
    >>> item.task, item.choices, item.options
    ([['All', 'a', 'b'], ['No', 'b', 'c']], [[['No', 'a', 'c']], [['NVC']]], ['No;a;c', 'NVC'])
    """

    def __init__(
        self,
        identifier: Any,
        domain: str,
        task: str,
        resp_type: str,
        choices: str,
        sequence_number: float,
    ) -> None:
        self.identifier = identifier
        self.domain = domain
        self.task_str = task
        self.response_type = resp_type
        self.choices_str = choices
        self.sequence_number = sequence_number

    # Parsed on first use, which makes the fresh item of every call nearly free.
    @cached_property
    def task(self) -> list[list[str]]:
        return [statement.split(";") for statement in self.task_str.split("/") if statement]

    @cached_property
    def choices(self) -> list[list[list[Any]]]:
        return [parse_option(option) for option in self.choices_str.split("|")]

    @property
    def options(self) -> list[str]:
        """The answers on offer, as the texts that key a prediction of probabilities."""
        if self.response_type in TRUE_OR_FALSE:
            return ["True", "False"]
        return self.choices_str.split("|")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Item) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __repr__(self) -> str:
        return f"Item{self._fields()}"

    def _fields(self) -> tuple[Any, ...]:
        shown = (self.task_str, self.response_type, self.choices_str)
        return (self.identifier, self.domain, *shown, self.sequence_number)


@lru_cache(maxsize=2**16)
def parse_term(text: str) -> Any:
    """The bool, int or float that a term spells, or else the term."""
    if text in ("True", "False"):
        return text == "True"
    for convert in (int, float):
        try:
            number = convert(text)
        except ValueError:
            continue
        return number if number == number else text  # "NaN" is an answer like any other
    return text


def parse_option(text: str) -> list[list[Any]]:
    """One option, as statements of terms."""
    return [list(map(parse_term, statement.split(";"))) for statement in text.split("/")]


def parse_response(cell: Any, response_type: str) -> Any:
    """A response as models get it. Numbers and booleans stay bare."""
    if not isinstance(cell, str):
        return cell
    if response_type == "multiple-choice":
        return [parse_option(option) for option in cell.split("|")] if cell else []
    return parse_option(cell)


def parse_auxiliary(cell: Any) -> Any:
    """Another scored column's value. In CCOBRA its text is always three deep, and stays text."""
    if not isinstance(cell, str):
        return cell
    return [[statement.split(";") for statement in option.split("/")] for option in cell.split("|")]


def to_text(value: Any) -> str:
    """Write a response, however nested, as the text of a cell.

    >>> to_text([["All", "a", "b"]]), to_text([[["x"]], [[2]]]), to_text(True)
    ('All;a;b', 'x|2', 'True')
    """
    if isinstance(value, str):
        return value
    if type(value) is list and len(value) == 1 and type(terms := value[0]) is list and terms:
        if not isinstance(terms[0], _NESTED):  # one statement, as most responses are
            return ";".join(map(str, terms))
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    depth, inner = 0, value
    while isinstance(inner, _NESTED) and inner:
        depth, inner = depth + 1, inner[0]
    if depth == 0:
        return "" if isinstance(value, _NESTED) else str(value)
    if depth == 1:
        return ";".join(map(str, value))
    return ("/" if depth == 2 else "|").join(map(to_text, value))


def answer_key(value: Any, response_type: str) -> str:
    """One spelling for each answer: 007 is 7, and several choices have no order."""
    text = to_text(value)
    if response_type == "multiple-choice":
        return "|".join(sorted(map(respell, text.split("|"))))
    return respell(text)


@lru_cache(maxsize=2**16)
def respell(option: str) -> str:
    """An option's text once its terms have been parsed."""
    return to_text(parse_option(option))
