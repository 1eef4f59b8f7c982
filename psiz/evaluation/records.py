"""Turn a table of trials into the records that models train on."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import pandas as pd

from psiz.evaluation.data import COLUMNS
from psiz.evaluation.items import Item, parse_auxiliary, parse_response, respell, to_text
from psiz.evaluation.model import Record

# Names each task that a record is evidence for, with the answer given.
Votes = Callable[[Record], Iterable[tuple[Hashable, str]]]
Ballots = list[tuple[Hashable, str]]
Counts = dict[Hashable, dict[str, int]]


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

    def text(self, column: str) -> str:
        """``to_text(self.answer(column))``, for the most part without parsing."""
        cell = self.cells[column]
        is_one_option = column == "response" and isinstance(cell, str) and "|" not in cell
        return respell(cell) if is_one_option else to_text(self.answer(column))

    def answers(self) -> dict[str, Any]:
        return {column: self.answer(column) for column in self.cells}

    def aux(self) -> dict[str, Any]:
        if not self.extra:
            return {}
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
        self._tallies: dict[Votes, tuple[dict[str, Ballots], Counts]] = {}

    def tally(self, votes: Votes) -> tuple[dict[str, Ballots], Counts]:
        """Each person's votes, and the count of them all."""
        if votes not in self._tallies:
            ballots = {key: _ballots(records, votes) for key, records in self.people.items()}
            self._tallies[votes] = ballots, _count(ballots.values())
        return self._tallies[votes]

    def without(self, keys: Sequence[str]) -> "OtherPeople":
        return OtherPeople(self, [key for key in keys if key in self.people])


class OtherPeople(list[list[Record]]):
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
    own: Counts = {}
    if isinstance(dataset, OtherPeople) and _is_whole(dataset):
        ballots, total = dataset._population.tally(votes)
        own = _count(ballots[key] for key in dataset._left_out)
    else:
        total = _count(_ballots(records, votes) for records in dataset)

    def counts(task: Hashable) -> dict[str, int]:
        if task not in own:
            return total.get(task, {})
        mine = own[task]
        return {key: left for key, n in total[task].items() if (left := n - mine.get(key, 0))}

    return counts


def _is_whole(others: OtherPeople) -> bool:
    """False once a subclass's `pre_train` has dropped people from the list."""
    return len(others) + len(others._left_out) == len(others._population.people)


def _ballots(records: list[Record], votes: Votes) -> Ballots:
    return [vote for record in records for vote in votes(record)]


def _count(ballots: Iterable[Ballots]) -> Counts:
    counts: Counts = {}
    for (task, answer), n in Counter(chain.from_iterable(ballots)).items():
        counts.setdefault(task, {})[answer] = n
    return counts
