"""`evaluate`: check the arguments, run each model, and gather the results."""

import dataclasses
import secrets
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from psiz._internal import checks
from psiz.evaluation.comparators import COMPARATORS
from psiz.evaluation.data import Source
from psiz.evaluation.design import Design, arrange
from psiz.evaluation.encoders import PRESETS
from psiz.evaluation.model_run import ModelRun
from psiz.evaluation.plugins import Plugin
from psiz.evaluation.protocol import (
    HOW_TO_DECLARE,
    Failure,
    Sitting,
)
from psiz.evaluation.results import Results
from psiz.evaluation.scoring import Target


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
        run = ModelRun(design, seed)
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
    checks.option("comparator", target.comparator, COMPARATORS)
    return dataclasses.replace(target, comparator=COMPARATORS[target.comparator]())


def _check_comparators(design: Design) -> None:
    for target in design.targets:
        if getattr(target.comparator, "refuses_multiple_choice", False) and any(
            trial.fields[3] == "multiple-choice" for who in design.people for trial in who.test
        ):
            raise ValueError(f"{target.comparator.get_name()} cannot score multiple choice.")
