"""Turn a table of trials into the records that models train on."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from psiz.evaluation.data import COLUMNS
from psiz.evaluation.items import Item, parse_auxiliary, parse_response
from psiz.evaluation.model import Record

# Names each task that a record is evidence for, with the answer given.
Votes = Callable[[Record], Iterable[tuple[Hashable, str]]]
Counts = dict[Hashable, Counter[str]]


class Trial(NamedTuple):
    """A row. Models only get objects made afresh from it, so they cannot alter the truth."""

    fields: tuple[Any, str, str, str, str, float]  # the arguments of Item
    cells: dict[str, Any]  # the scored columns, unparsed
    extra: dict[str, Any]

    def item(self) -> Item:
        return Item(*self.fields)

    def answer(self, column: str) -> Any:
        if column == "response":
            return parse_response(self.cells[column], self.fields[3])
        return parse_auxiliary(self.cells[column])

    def answers(self) -> dict[str, Any]:
        return {column: self.answer(column) for column in self.cells}

    def aux(self) -> dict[str, Any]:
        return {
            name: copy.deepcopy(value) if isinstance(value, list | dict) else value
            for name, value in self.extra.items()
        }

    def record(self) -> Record:
        answers = self.answers()
        return {"item": self.item(), **answers, "aux": self.aux(), "full": self.aux() | answers}


def group_trials(table: pd.DataFrame, scored: Sequence[str]) -> dict[str, list[Trial]]:
    """Each person's trials in sequence, under their id as text, in the order of the ids."""
    table = table.sort_values(["id", "sequence"], kind="stable")
    extra = [name for name in table.columns if name not in (*COLUMNS, *scored)]
    item_columns = ["id", "domain", "task", "response_type", "choices", "sequence"]
    people = defaultdict(list)
    for fields, cells, rest in zip(
        zip(*(table[name].tolist() for name in item_columns), strict=True),
        _dicts(table, scored),
        _dicts(table, extra),
        strict=True,
    ):
        people[str(fields[0])].append(Trial(fields, cells, rest))
    return dict(people)


def _dicts(table: pd.DataFrame, names: Sequence[str]) -> list[dict[str, Any]]:
    if not names:
        return [{}] * len(table)
    rows = zip(*(table[name].tolist() for name in names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


class Population:
    """The records of everyone in the training data."""

    def __init__(self, people: dict[str, list[Trial]]) -> None:
        self.people = {key: [trial.record() for trial in trials] for key, trials in people.items()}
        self.totals: dict[Votes, Counts] = {}

    def without(self, keys: Sequence[str]) -> "Others":
        return Others(self, [key for key in keys if key in self.people])


class Others(list[list[Record]]):
    """What `pre_train` gets: a list of people that `count_votes` can count in one step."""

    def __init__(self, population: Population, left_out: list[str]) -> None:
        super().__init__(v for key, v in population.people.items() if key not in left_out)
        self._population, self._left_out = population, left_out

    def __reduce_ex__(self, protocol: Any) -> Any:
        return list, (list(self),)


def count_votes(dataset: list[list[Record]], votes: Votes) -> Callable[[Hashable], dict[str, int]]:
    """Return a function from a task to how often `dataset` gave each answer.

    Leaving each person out in turn, everyone is counted once and that person is subtracted.
    """
    total: Counts
    own: Counts = {}
    if isinstance(dataset, Others) and _is_whole(dataset):
        population = dataset._population
        if votes not in population.totals:
            population.totals[votes] = _count(population.people.values(), votes)
        total = population.totals[votes]
        own = _count((population.people[key] for key in dataset._left_out), votes)
    else:
        total = _count(dataset, votes)

    def counts(task: Hashable) -> dict[str, int]:
        if task not in own:
            return total.get(task, {})
        mine = own[task]
        return {key: left for key, n in total[task].items() if (left := n - mine.get(key, 0))}

    return counts


def _is_whole(others: Others) -> bool:
    """False once a subclass's `pre_train` has dropped people from the list."""
    return len(others) + len(others._left_out) == len(others._population.people)


def _count(people: Iterable[list[Record]], votes: Votes) -> Counts:
    counts: Counts = defaultdict(Counter)
    for person in people:
        for record in person:
            for task, answer in votes(record):
                counts[task][answer] += 1
    return dict(counts)
