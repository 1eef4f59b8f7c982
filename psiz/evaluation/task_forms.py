"""Tell which trials are the same task, when each person meets it with other words."""

import re
import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from psiz.evaluation import syllogistic
from psiz.evaluation.items import Item, answer_key, parse_term, respell

_SEPARATOR = re.compile("([;/|])")
_QUANTIFIERS = set(syllogistic.QUANTIFIERS.values())


class TaskKey(NamedTuple):
    """What trials of one task have in common, and how their answers are counted together."""

    task: str
    placeholders: Mapping[str, str]  # for the objects that the premises relate
    codes: Mapping[str, str]  # the `code` of each option; empty where answers are open

    def code(self, answer: str, response_type: str) -> str:
        """The name under which an answer is counted."""
        return self.codes.get(answer) or answer_key(
            _renamed(answer, self.placeholders), response_type
        )

    def answer(self, code: str) -> str:
        """The answer that a `code` stands for in this trial."""
        return _renamed(code, {name: term for term, name in self.placeholders.items()})


def task_keys(item: Item) -> tuple[TaskKey, ...]:
    """The trial's wording and then, if its premises relate objects, its form.

    The form has a placeholder for each object. A syllogism has only its form, as in CCOBRA.

    >>> def form(task, conclusion):
    ...     return task_keys(Item(1, "space", task, "verify", conclusion, 0))[-1].task
    >>> fruit = form("Left;fig;pear/Left;pear;kiwi", "Left;fig;kiwi")
    >>> fruit == form("Left;bar;gym/Left;gym;inn", "Left;bar;inn")
    True
    >>> fruit == form("Left;bar;gym/Left;gym;inn", "Left;inn;bar")
    False
    """
    return _task_keys(item.domain, item.response_type, item.task_str, item.choices_str)


@lru_cache(maxsize=2**15)
def _task_keys(domain: str, kind: str, task: str, choices: str) -> tuple[TaskKey, ...]:
    item = Item(None, domain, task, kind, choices, 0)
    options = [] if kind in ("free", "multiple-choice") else item.options

    def key(placeholders: dict[str, str]) -> TaskKey:
        offered = _renamed(choices, placeholders).split("|")
        names = offered if kind == "single-choice" else options
        codes = dict(zip(options, map(respell, names), strict=True))
        shown = "\n".join([domain, kind, _renamed(task, placeholders), *sorted(offered)])
        return TaskKey(sys.intern(shown), placeholders, codes)

    if not (placeholders := _placeholders(premises := item.task)):
        return (key({}),)
    is_syllogism = len(premises) == 2 and {premises[0][0], premises[1][0]} <= _QUANTIFIERS
    return (key(placeholders),) if is_syllogism else (key({}), key(placeholders))


def _placeholders(premises: list[list[str]]) -> dict[str, str]:
    """Numbers in order of mention, if each premise relates two objects and some object recurs."""
    if len(premises) < 2 or any(len(premise) != 3 for premise in premises):
        return {}
    objects = dict.fromkeys(term for premise in premises for term in premise[1:])
    if len(objects) == 2 * len(premises) or any(parse_term(term) != term for term in objects):
        return {}
    return {term: f"\0{number}" for number, term in enumerate(objects)}  # no cell holds a NUL


def _renamed(text: str, names: Mapping[str, str]) -> str:
    parts = _SEPARATOR.split(text)
    return "".join(map(names.get, parts, parts))
