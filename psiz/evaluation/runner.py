"""Evaluate several models on everyone."""

import copy
import dataclasses
import pickle
import secrets
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import cloudpickle

from psiz import checks
from psiz.evaluation.comparators import COMPARATORS
from psiz.evaluation.data import Source
from psiz.evaluation.design import Design, Person, arrange, require_known
from psiz.evaluation.encoders import PRESETS
from psiz.evaluation.leaks import People
from psiz.evaluation.plugins import Folder, Plugin
from psiz.evaluation.protocol import (
    HOW_TO_DECLARE,
    Failure,
    Protocol,
    Sitting,
    restoring_globals,
    seed_globals,
)
from psiz.evaluation.records import Population
from psiz.evaluation.results import Results
from psiz.evaluation.scoring import Target
from psiz.parallel import WORKER_START_SECONDS, run_jobs

MAX_BATCHES = 40
PLAIN_WORKER_START_SECONDS = 2.0  # for a model that needs no TensorFlow


class EvaluationError(ValueError):
    """Every model failed. `failures` says where and why."""

    def __init__(self, failures: list[Failure]) -> None:
        super().__init__(failures)
        self.failures = failures

    def __str__(self) -> str:
        return "\n".join(map(str, self.failures))


def evaluate(
    models: Any,
    test: Source,
    *,
    type: str = "adaption",
    pre_train: Source | None = None,
    pre_train_person: Source | None = None,
    pre_person_background: Source | None = None,
    corresponding_data: bool | None = None,
    known_before_response: Sequence[str] = (),
    comparator: Any = "equality",
    task_encoders: Mapping[str, Any] | None = None,
    response_encoders: Mapping[str, Any] | None = None,
    aux_evaluations: Sequence[Target] = (),
    seed: int | None = 0,
    n_jobs: int | None = None,
    verbose: int | None = None,
) -> Results:
    """Ask each model for each response of each person, and score it.

    Parameters
    ----------
    models : model, list of models, or dict from name to model
        Any objects with a `predict` method; see `Model`. They are copied, never changed.
    test : DataFrame, path, observations, or a list of them
        The trials to predict; see `read_trials`.
    type : "adaption", "prediction", "coverage" or "loo-coverage"
        What a model sees of the person's test responses: each after predicting it, none, all
        beforehand (which measures fit, not prediction), or all but the present one.
    pre_train, pre_train_person, pre_person_background : as `test`, optional
        Other people's trials; the tested people's own; and their own from other domains.
        Nobody's model is pre-trained on their test trials, even if `pre_train` is `test`.
    corresponding_data : bool, optional
        True says that ids mean the same people in all the data. A person's rows of `pre_train`
        that are not test trials then count as their own training or background.
    known_before_response : list of str
        Extra columns that `predict` may see, besides those constant within each person.
    comparator, task_encoders, response_encoders
        How responses are scored and labelled; see `Target`.
    aux_evaluations : list of Target
        Further columns to predict.
    seed : int or None
        Seeds `random`, ``numpy.random``, PyTorch and Keras afresh for each person.
    n_jobs : int, optional
        People are shared among this many workers; -1 uses every core. Results do not change.

    Returns
    -------
    Results
        A model that raises gives a warning and an entry in ``failures``. If every model does,
        `EvaluationError` is raised.

    Examples
    --------
    >>> import pandas as pd
    >>> from psiz.evaluation import MostFrequent
    >>> trials = pd.DataFrame({"id": [1, 2, 3, 4], "response": ["tea", "tea", "tea", "milk"]})
    >>> trials = trials.assign(sequence=0, domain="drinks", task="morning", choices="tea|milk")
    >>> trials["response_type"] = "single-choice"
    >>> results = evaluate(MostFrequent(), trials, pre_train=trials, corresponding_data=True)
    >>> results.ranking().score.tolist()
    [0.75]
    """
    entries = _entries(models)
    seed = secrets.randbits(31) if seed is None else checks.count("seed", seed, 0, 2**63)
    encoders = (PRESETS | dict(task_encoders or {}), PRESETS | dict(response_encoders or {}))
    response = Target("response", "predict", "adapt", comparator, *encoders)
    design = arrange(
        test,
        type=type,
        targets=[_checked(target) for target in (response, *aux_evaluations)],
        pre_train=pre_train,
        pre_train_person=pre_train_person,
        pre_person_background=pre_person_background,
        corresponding_data=corresponding_data,
        known_before_response=known_before_response,
    )
    _check_comparators(design)
    sittings: dict[str, list[Sitting]] = {}
    failures: list[Failure] = []
    notes = []
    for name, model in entries:
        run = _Run(design, seed)
        run.prepare(model, name, taken=[*sittings, *(failure.model for failure in failures)])
        done = run.test(design.people, n_jobs, verbose)
        if run.failure is not None:
            failures.append(run.failure)
            continue
        sittings[run.name] = done
        for column in run.protocol.quietly_wanted(run.model):
            notes.append(f"Model {run.name!r} asks for {column!r}. {HOW_TO_DECLARE.format(column)}")
    if not sittings:
        error = EvaluationError(failures)
        error.add_note(failures[0].traceback)
        raise error
    for message in (*notes, *failures):
        warnings.warn(str(message), stacklevel=2)
    design.notes += notes
    return Results(design, sittings, failures, seed)


class _Run:
    """One model's evaluation. Called with a batch of people, here or on a worker."""

    def __init__(self, design: Design, seed: int) -> None:
        self.protocol = Protocol(design.type, design.targets, design.known, design.withheld)
        self.seed = seed
        self.training: People | None = design.population
        self.trains_per_person = design.trains_per_person
        fields = [trial.fields for person in design.people for trial in person.test]
        self.needs = {"domains": {f[1] for f in fields}, "response_types": {f[3] for f in fields}}
        self.name = ""
        self.model: Any = None
        self.folder = Folder()
        self.failure: Failure | None = None

    def prepare(self, source: Any, name: str | None, taken: list[str]) -> None:
        """The steps that run once for each model."""
        if isinstance(source, Plugin):
            self.folder, name = source.folder, name or source.name
        with self.folder.entered(), restoring_globals():
            try:
                self._build(source)
                self.protocol.call(self.model, "setup_environment", self.protocol.type)
                self._check_applies()
                if self.population is not None and not self.trains_per_person:
                    self.protocol.call(self.model, "pre_train", self.population.without([]))
                    self.training = self.population = None
                error = None
            except (Exception, SystemExit) as raised:
                error = raised
        fallback = source.path.stem if self.model is None else type(self.model).__name__
        self.name = str(name or getattr(self.model, "name", None) or fallback)
        while self.name in taken:
            self.name += "'"
        if error is not None:
            self.failure = self.protocol.failure(self.name, error)

    def test(self, people: list[Person], n_jobs: int | None, verbose: int | None) -> list[Sitting]:
        """Everyone's results, unless `failure` gets set."""
        if self.failure is not None:
            return []
        size = -(-len(people) // MAX_BATCHES)
        batches = [people[start : start + size] for start in range(0, len(people), size)]
        needs_keras = getattr(self.model, "needs_keras", False)
        start = WORKER_START_SECONDS if needs_keras else PLAIN_WORKER_START_SECONDS
        done = run_jobs(
            self,
            batches,
            description=self.name,
            n_jobs=n_jobs,
            verbose=verbose,
            start_seconds=start,
        )
        self.failure = next((batch for batch in done if isinstance(batch, Failure)), None)
        return [sitting for batch in done if isinstance(batch, list) for sitting in batch]

    def __call__(self, people: list[Person]) -> list[Sitting] | Failure:
        sittings = []
        with self.folder.entered(), restoring_globals():
            try:
                for person in people if self.failure is None else []:
                    seed_globals(self.seed, f"person {person.key}", type(self.model))
                    sittings.append(self.protocol.run(self.model, person, self.population))
            except (Exception, SystemExit) as error:
                self.failure = self.protocol.failure(self.name, error)
        return self.failure or sittings

    @cached_property
    def population(self) -> Population | None:
        return None if self.training is None else Population(self.training)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._packed,)

    @cached_property
    def _packed(self) -> bytes:
        """Pickled once, however many batches travel."""
        return cloudpickle.dumps({k: v for k, v in vars(self).items() if k != "population"})

    def _build(self, source: Any) -> None:
        if isinstance(source, Plugin):
            seed_globals(self.seed, "import")
            cls = source.load_class()
            seed_globals(self.seed, "model", cls)
            self.model = cls(**source.args)
        else:
            seed_globals(self.seed, "model", type(source))
            self.model = source  # for its name, should the copy fail
            self.model = copy.deepcopy(source)

    def _check_applies(self) -> None:
        self.protocol.step = "the check of what it supports"
        for what, needed in self.needs.items():
            declared = getattr(self.model, f"supported_{what}", None)
            declared = [declared] if isinstance(declared, str) else declared
            if declared is not None and (missing := sorted(needed - set(declared))):
                raise ValueError(
                    f"the test data has {checks.listing(missing)}, but its supported_{what} "
                    f"are {checks.listing(declared)}."
                )
        for target in self.protocol.targets:
            if not callable(getattr(self.model, target.prediction_fn_name, None)):
                raise ValueError(f"it has no method {target.prediction_fn_name}.")


_last_unpacked: dict[bytes, _Run] = {}


def _unpack(packed: bytes) -> _Run:
    """Rebuild a run on a worker, which keeps it, records and all, for the batches to come."""
    if (run := _last_unpacked.get(packed)) is None:
        run = _Run.__new__(_Run)
        vars(run).update(pickle.loads(packed))
        _last_unpacked.clear()
        _last_unpacked[packed] = run
    return run


def _entries(models: Any) -> list[tuple[str | None, Any]]:
    entries: list[tuple[str | None, Any]]
    if isinstance(models, Mapping):
        entries = list(models.items())
    else:
        entries = [(None, m) for m in (models if isinstance(models, list | tuple) else [models])]
    if not entries:
        raise ValueError("models is empty; give at least one model.")
    for _, model in entries:
        if isinstance(model, type):
            raise ValueError(f"models must hold objects; write {model.__name__}() for the class.")
        if not isinstance(model, Plugin) and not callable(getattr(model, "predict", None)):
            raise ValueError(
                f"Each of models needs a predict method; got a {type(model).__name__}."
            )
    return entries


def _checked(target: Target) -> Target:
    if not isinstance(target, Target):
        raise ValueError(f"aux_evaluations must be a list of Target; got {target!r}.")
    for method, encoders in [
        ("encode_task", target.task_encoders),
        ("encode_response", target.response_encoders),
    ]:
        for domain, encoder in encoders.items():
            if not hasattr(encoder, method):
                raise ValueError(f"The encoder for {domain!r} needs a method {method}.")
    if hasattr(target.comparator, "compare"):
        return target
    require_known("comparator", target.comparator, COMPARATORS)
    return dataclasses.replace(target, comparator=COMPARATORS[target.comparator]())


def _check_comparators(design: Design) -> None:
    for target in design.targets:
        if getattr(target.comparator, "refuses_multiple_choice", False) and any(
            trial.fields[3] == "multiple-choice" for who in design.people for trial in who.test
        ):
            raise ValueError(f"{target.comparator.get_name()} cannot score multiple choice.")
