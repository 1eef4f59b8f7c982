"""Take one model through one person, calling its hooks in CCOBRA's order."""

import copy
import hashlib
import inspect
import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from psiz.evaluation.design import Person
from psiz.evaluation.model import Model
from psiz.evaluation.records import Population, Trial
from psiz.evaluation.scoring import ScoredPrediction, Target, score

HOW_TO_DECLARE = (
    "The column {0!r} is withheld from predictions, since it may hold the answer. If it is known "
    'before the response, declare it: "known_before_response": ["{0}"] in the benchmark file, or '
    'known_before_response=["{0}"] in Python.'
)


@dataclass
class Failure:
    """Where and why a model raised. `participant` and `sequence` may be None."""

    model: str
    step: str
    participant: Any
    sequence: float | None
    error: str
    traceback: str

    def __str__(self) -> str:
        who = "" if self.participant is None else f" for participant {self.participant!r}"
        trial = "" if self.sequence is None else f", trial {self.sequence}"
        return f"Model {self.model!r} failed in {self.step}{who}{trial}: {self.error}"


class Sitting(NamedTuple):
    """What came of one person."""

    outcomes: list[list[ScoredPrediction]]  # by trial, then target
    logs: dict[Any, dict[str, Any]]


@dataclass
class Protocol:
    """Calls a model's hooks, and remembers where it is for the report of a failure."""

    type: str
    targets: list[Target]
    known: list[str]
    withheld: list[str]
    step: str = "loading"
    person: Any = None
    sequence: float | None = None

    def call(self, model: Any, hook: str, /, *args: Any, **kwargs: Any) -> None:
        """Call a hook, if the model has it."""
        self.step = hook
        if (method := getattr(model, hook, None)) is not None:
            method(*args, **kwargs)
        elif hook == "pre_train_person" and hasattr(model, "adapt"):
            Model.pre_train_person(model, *args)

    def run(self, prepared: Any, person: Person, population: Population | None) -> Sitting:
        """Steps from the copy of the model to the end of the person."""
        identifier = person.test[0].fields[0]
        self.person, self.sequence, self.step = identifier, None, "copying the model"
        model = copy.deepcopy(prepared)
        self.call(model, "start_participant", id=identifier)
        if population is not None and person.left_out is not None:
            self.call(model, "pre_train", population.without(person.left_out))
        if person.background is not None:
            self.call(model, "pre_person_background", [t.record() for t in person.background])
        records = None if person.training is None else [t.record() for t in person.training]
        sitting = Sitting([], {})
        if self.type == "loo-coverage" and records is not None:
            for index, trial in enumerate(person.test):
                self.sequence, self.step = trial.fields[5], "copying the model"
                fresh = copy.deepcopy(model)
                self.call(fresh, "pre_train_person", records[:index] + records[index + 1 :])
                sitting.outcomes.append(self._predict(fresh, trial))
                self._finish(fresh, f"{identifier}_{index}", sitting)
            return sitting
        if records is not None:
            self.call(model, "pre_train_person", records)
        for trial in person.test:
            self.sequence = trial.fields[5]
            sitting.outcomes.append(self._predict(model, trial))
            if self.type == "adaption":
                self._adapt(model, trial)
        self.sequence = None
        self._finish(model, identifier, sitting)
        return sitting

    def failure(self, name: str, error: BaseException) -> Failure:
        """Describe an error raised at the present step."""
        text = f"{type(error).__name__}: {error}"
        is_predicting = self.step in [target.prediction_fn_name for target in self.targets]
        if is_predicting and isinstance(error, KeyError | TypeError):
            for column in [column for column in self.withheld if repr(column) in str(error)][:1]:
                text += ". " + HOW_TO_DECLARE.format(column)
        if isinstance(error, ModuleNotFoundError) and error.name == "ccobra":
            text += ". Install it (pip install ccobra), or subclass psiz.evaluation.Model."
        trace = "".join(traceback.format_exception(error))
        return Failure(name, self.step, self.person, self.sequence, text, trace)

    def quietly_wanted(self, model: Any) -> list[str]:
        """Withheld columns that a prediction method names, and would miss without an error."""
        named: set[Any] = set()
        for target in self.targets:
            method = inspect.unwrap(getattr(model, target.prediction_fn_name))
            if (code := getattr(method, "__code__", None)) is not None:
                named.update(code.co_varnames[2 : code.co_argcount + code.co_kwonlyargcount])
                named.update(constant for constant in code.co_consts if isinstance(constant, str))
        return [column for column in self.withheld if column in named]

    def _predict(self, model: Any, trial: Trial) -> list[ScoredPrediction]:
        outcomes = []
        for target in self.targets:
            self.step = target.prediction_fn_name
            aux = trial.aux() if self.known else {}
            known = {name: aux[name] for name in self.known}
            prediction = getattr(model, self.step)(trial.item(), **known)
            self.step = "scoring"
            outcomes.append(score(target, trial, prediction))
        return outcomes

    def _adapt(self, model: Any, trial: Trial) -> None:
        for target in self.targets:
            if target.adapt_fn_name is not None:
                rest = trial.aux() | trial.answers()
                truth = rest.pop(target.data_column)
                self.call(model, target.adapt_fn_name, trial.item(), truth, **rest)

    def _finish(self, model: Any, key: Any, sitting: Sitting) -> None:
        log: dict[str, Any] = {}
        self.call(model, "end_participant", self.person, log)
        if log:
            sitting.logs[key] = log


def seed_globals(seed: int, label: str, cls: type | None = None) -> None:
    """Seed the generators that models draw from, alike wherever and in whatever order they run."""
    number = int.from_bytes(hashlib.sha256(f"{seed}/{label}".encode()).digest()[:4]) >> 1
    is_ours = cls is not None and cls.__module__.startswith("psiz.")
    if not is_ours:
        if hasattr(torch := sys.modules.get("torch"), "manual_seed"):
            torch.manual_seed(number)  # type: ignore[union-attr]
        if hasattr(keras := sys.modules.get("keras"), "utils"):
            keras.utils.set_random_seed(number)  # type: ignore[union-attr]
    random.seed(number)
    np.random.seed(number)  # noqa: NPY002


@contextmanager
def restoring_globals() -> Iterator[None]:
    """Give the caller's own random streams back afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
