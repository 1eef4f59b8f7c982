"""Keep the answers that a model is scored on out of what it sees beforehand."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import log

import pandas as pd

from psiz.evaluation.items import respell
from psiz.evaluation.records import Trial

People = dict[str, list[Trial]]

# Two sets of answers that agree this well are one sitting, perhaps with a few cells corrected.
SAME_SITTING = 0.9
# So many identical answers from every person are not a retest.
UNREPEATABLE_TRIALS = 30
FALSE_ALARM = 0.001


def constant_columns(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Those of `columns` that describe the person rather than the trial."""
    # With one trial a person every column is constant, a copy of the answer included.
    if not columns or table.groupby("id").size().median() < 2:
        return []
    spread = table[list(columns)].astype(str).groupby(table["id"]).nunique(dropna=False)
    return [name for name in columns if spread[name].max() == 1]


def same_people(test: People, training: People, corresponding: bool | None) -> dict[str, list[str]]:
    """For each test person who is also in `training`, their ids there.

    Extra columns play no part. Files often number different people alike, so unless ids are
    known to correspond the trials decide.
    """
    if test is training:
        return {key: [key] for key in test}
    shared = [key for key in test if key in training]
    found = {key: [key] for key in shared if _agree(test[key], training[key])}
    if rest := {key: trials for key, trials in test.items() if key not in found}:
        found |= _renamed_copies(rest, training)
    for key in shared:
        # One id whose trials dovetail is a study that was split by trial.
        if corresponding or (
            corresponding is None and _numbers(test[key]).isdisjoint(_numbers(training[key]))
        ):
            found[key] = sorted({key, *found.get(key, [])})
    return found


def without_test_trials(own: People, test: People) -> People:
    """Each person's training trials, less those that are their test trials again."""
    is_renumbered = _is_renumbered_copy(own, test)
    kept = {}
    for key, trials in own.items():
        place = _question if is_renumbered else _place
        answers = defaultdict(set)
        for trial in test.get(key, []):
            answers[place(trial)].add(_answer(trial))
        agrees = [_answer(t) in answers[place(t)] for t in trials if place(t) in answers]
        # The same places with other answers are another sitting of the same experiment.
        is_copy = is_renumbered or sum(agrees) >= SAME_SITTING * len(agrees)
        kept[key] = [t for t in trials if not (is_copy and place(t) in answers)]
    return kept


def _agree(test: list[Trial], training: list[Trial]) -> bool:
    """Whether both hold some of the same questions, with the same answers."""
    answers = defaultdict(set)
    for trial in training:
        answers[_question(trial)].add(_answer(trial))
    agrees = [_answer(t) in answers[_question(t)] for t in test if _question(t) in answers]
    return bool(agrees) and sum(agrees) >= SAME_SITTING * len(agrees)


def _renamed_copies(test: People, training: People) -> dict[str, list[str]]:
    """Test people all of whose answers are in `training` under another id, beyond chance."""
    givers = defaultdict(set)
    for key, trials in training.items():
        for trial in trials:
            givers[_place(trial), _answer(trial)].add(key)
    n_person = len(training)
    copies = {}
    for key, trials in test.items():
        matches = sorted((givers[_place(t), _answer(t)] for t in trials), key=len)
        if twins := set.intersection(*matches):
            surprise = sum(log((n_person + 1) / (len(match) + 1)) for match in matches)
            if surprise > log(n_person * len(test) / FALSE_ALARM):
                copies[key] = sorted(twins)
    return copies


def _is_renumbered_copy(own: People, test: People) -> bool:
    """Whether every test answer is in its person's training trials, under other numbers."""
    shared = [key for key in test if key in own]
    if not shared or all(set(map(_place, test[k])) <= set(map(_place, own[k])) for k in shared):
        return False
    if not all(_answers(test[key]) <= _answers(own[key]) for key in shared):
        return False
    collide = any(_numbers(test[key]) & _numbers(own[key]) for key in shared)
    return collide or sum(len(test[key]) for key in shared) >= UNREPEATABLE_TRIALS * len(shared)


def _place(trial: Trial) -> Hashable:
    _, domain, task, _, _, sequence = trial.fields
    return domain, task, sequence


def _question(trial: Trial) -> Hashable:
    _, domain, task, _, choices, _ = trial.fields
    return domain, task, frozenset(choices.split("|"))


def _answer(trial: Trial) -> str:
    return respell(str(trial.cells["response"])).removesuffix(".0")


def _answers(trials: list[Trial]) -> Counter[Hashable]:
    return Counter((_question(trial), _answer(trial)) for trial in trials)


def _numbers(trials: list[Trial]) -> set[Hashable]:
    return {(trial.fields[1], trial.fields[5]) for trial in trials}
