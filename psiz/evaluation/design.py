"""Who is tested on what, and what a model may learn first."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from psiz._internal import checks
from psiz.evaluation import leaks
from psiz.evaluation.data import COLUMNS, Source, read_trials
from psiz.evaluation.leaks import People
from psiz.evaluation.records import Trial, group_trials
from psiz.evaluation.scoring import Target

TYPES = ("prediction", "adaption", "coverage", "loo-coverage")


class Person(NamedTuple):
    """A test person. None stands for a step that does not run."""

    key: str
    test: list[Trial]
    background: list[Trial] | None
    training: list[Trial] | None
    left_out: list[str] | None  # the ids to drop from this person's own pre-training


@dataclass
class Design:
    """A benchmark's data, arranged for the protocol."""

    type: str
    targets: list[Target]
    people: list[Person]
    population: People | None
    trains_per_person: bool
    known: list[str]  # the extra columns that predictions see
    withheld: list[str]
    notes: list[str]


def arrange(
    test: Source,
    *,
    type: str,
    targets: list[Target],
    pre_train: Source | None,
    pre_train_person: Source | None,
    pre_person_background: Source | None,
    corresponding_data: bool | None,
    known_before_response: Sequence[str],
) -> Design:
    """Read the data and share it out. The arguments are those of `evaluate`."""
    checks.option("type", type, TYPES)
    checks.option("corresponding_data", corresponding_data, [None, True, False])
    is_coverage = type.endswith("coverage")
    if is_coverage and pre_train_person is not None:
        raise ValueError(
            f"Under {type!r} a person trains on their test trials; drop pre_train_person."
        )
    scored = [target.data_column for target in targets]
    if len(set(scored)) < len(scored) or set(scored[1:]) & set(COLUMNS):
        raise ValueError(
            f"aux_evaluations must each score their own extra column; got {scored[1:]}."
        )
    table = read_trials(test, scored=scored[1:])
    tested = group_trials(table, scored)

    def load(source: Source | None) -> People | None:
        if source is None:
            return None
        is_test = source is test or (
            isinstance(source, str) and isinstance(test, str) and source == test
        )
        return tested if is_test else group_trials(read_trials(source, scored=scored[1:]), scored)

    notes: list[str] = []
    population = load(pre_train)
    own = _screen("pre_train_person", load(pre_train_person), tested, notes)
    background = _screen("pre_person_background", load(pre_person_background), tested, notes)
    same: dict[str, list[str]] = {}
    if population is not None:
        same = leaks.same_people(tested, population, corresponding_data)
        if unexpected := [
            key for key, ids in same.items() if not corresponding_data or ids != [key]
        ]:
            notes.append(
                f"{len(unexpected):,} test people ({checks.listing(unexpected, 3)}) are in the "
                "training data too, so each is left out of their own pre-training. Set "
                "corresponding_data if ids mean the same people in both."
            )
        if not corresponding_data:
            population = dict(sorted(population.items()))  # CCOBRA's order: by id as text
        elif population is not tested:
            rest = leaks.without_test_trials(population, tested)
            domains = set(table["domain"])
            own = _join(rest, domains, own)
            others = {trial.fields[1] for trials in rest.values() for trial in trials} - domains
            background = _join(rest, others, background)
    if is_coverage:
        own = tested
    per_person = population is not None and bool(corresponding_data or same)
    people = [
        Person(
            key,
            trials,
            None if background is None else background.get(key, []),
            None if own is None else own.get(key, []),
            same.get(key, []) if per_person else None,
        )
        for key, trials in tested.items()
    ]
    for note in notes:
        warnings.warn(note, stacklevel=3)
    known, withheld = _split_columns(table, scored, known_before_response)
    return Design(type, targets, people, population, per_person, known, withheld, notes)


def _screen(name: str, own: People | None, test: People, notes: list[str]) -> People | None:
    if own is None:
        return None
    kept = leaks.without_test_trials(own, test)
    if n_dropped := sum(map(len, own.values())) - sum(map(len, kept.values())):
        notes.append(
            f"{n_dropped:,} trials of {name} are test trials, so they were left out of it."
        )
    return kept


def _join(rest: People, domains: set[str], given: People | None) -> People | None:
    """The trials of `rest` in these domains, added to those that were given."""
    found = {key: [t for t in trials if t.fields[1] in domains] for key, trials in rest.items()}
    if not any(found.values()):
        return given
    for key, trials in (given or {}).items():
        found[key] = sorted(found.get(key, []) + trials, key=lambda trial: trial.fields[5])
    return found


def _split_columns(
    table: pd.DataFrame, scored: list[str], declared: Sequence[str]
) -> tuple[list[str], list[str]]:
    extra = [name for name in table.columns if name not in (*COLUMNS, *scored)]
    declared = [declared] if isinstance(declared, str) else list(declared)
    for name in declared:
        if name in scored:
            raise ValueError(f"{name!r} is scored, so it cannot be known_before_response.")
        if not extra:
            raise ValueError(f"known_before_response has {name!r}, but there is no extra column.")
        checks.option("known_before_response", name, extra)
    known = {*declared, *leaks.constant_columns(table, extra)}
    return [name for name in extra if name in known], [name for name in extra if name not in known]
