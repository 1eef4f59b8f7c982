"""Fit several times from different starts, and keep the best."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from psiz._internal import checks
from psiz._internal.parallel import run_jobs
from psiz.fitting.keras_fit import KerasSolver
from psiz.fitting.objective import TrainingSet
from psiz.fitting.outcome import keep_best
from psiz.fitting.parameters import can_flatten
from psiz.fitting.record import FitRecord
from psiz.fitting.roster import Matched, Roster, usable
from psiz.fitting.scoring import score
from psiz.fitting.solver import Run, Solver
from psiz.fitting.start import Starter
from psiz.keras import backend
from psiz.models import PsychologicalEmbedding
from psiz.models.serialization import Values, get_values, named_weights, set_values
from psiz.models.training import translate_compile
from psiz.progress import track
from psiz.trials.parts import as_parts

__all__ = ["Restarter"]

# Takes the restart's number, its seed, and a function to tell the share of its work just done.
Attempt = Callable[[int, int, Callable[[float], None]], Run]

_last_fit: WeakKeyDictionary[PsychologicalEmbedding, tuple[Values, Values]] = WeakKeyDictionary()


class Restarter:
    """Fits a Keras model in place, from several starts. `Proxy.fit` goes through it.

    Parameters
    ----------
    model : PsychologicalEmbedding
    compile_kwargs : dict, optional
        For ``model.compile``. An optimizer, metric or loss of your own selects Keras's loop.
    monitor : str, optional
        The score whose lowest value wins: by default "val_loss" if there is one, else "loss".
    n_restart : int
    n_record : int
        How many of the best restarts the result's `record` lists.
    do_init : bool
        Whether one more run starts from the model's present weights.
    """

    def __init__(
        self,
        model: PsychologicalEmbedding,
        compile_kwargs: Mapping[str, Any] | None = None,
        monitor: str | None = None,
        n_restart: int = 10,
        n_record: int = 1,
        do_init: bool = False,
    ) -> None:
        self.model, self.compile_kwargs = model, dict(compile_kwargs or {})
        self.monitor, self.do_init = monitor, do_init
        self.n_restart = checks.count("n_restart", n_restart, 0 if do_init else 1)
        self.n_record = checks.count("n_record", n_record)
        self.roster = model.roster or Roster.unnamed(model.n_stimuli)

    @backend.without_overhead()
    def fit(
        self,
        x: Any,
        validation_data: Any = None,
        callbacks: Sequence[Any] = (),
        verbose: int | None = None,
        *,
        seed: int | None = 0,
        n_jobs: int | None = None,
        **keras_options: Any,
    ) -> FitRecord:
        """Fit to observations, or a list of them, and leave the best weights in the model.

        Callbacks, and options for Keras's `fit` such as `epochs` and `batch_size`, select Keras's
        loop. Callbacks are reset before each restart.
        """
        model, seed = self.model, resolve_seed(seed)
        parts, n_catch = usable(as_parts(x))
        roster = self.roster.extended(parts)
        training = TrainingSet([roster.match(model, obs) for obs in parts], model)
        held_out = [] if validation_data is None else as_parts(validation_data, "validation_data")
        validation = [roster.match(model, obs) for obs in usable(held_out)[0]]
        monitor = self.monitor or ("val_loss" if validation else "loss")
        if monitor.startswith("val_") and not validation:
            raise ValueError(f"monitor is {monitor!r}, but there is no validation_data.")
        options = {k: v for k, v in keras_options.items() if v is not None}
        options |= {"callbacks": callbacks} if callbacks else {}
        compiled = translate_compile(self.compile_kwargs.get("loss"), self.compile_kwargs)
        present = get_values(model)
        try:
            set_values(model, _before_fitting(model, present))
            starter = Starter(model, training)
            attempt = _Attempts(starter, self.n_restart, seed, validation, present)
            if options or any(compiled.values()) or not can_flatten(model):
                attempt.keras_solver = KerasSolver(
                    starter, validation, self.compile_kwargs, options
                )
                n_jobs = 1  # callbacks and optimizers keep state in this process
            runs = run_restarts(attempt, self.n_restart + self.do_init, seed, n_jobs, verbose)
            runs = [run._replace(model=model) for run in runs]  # not a worker's copy
            _, record = keep_best(runs, training, roster, monitor, n_catch=n_catch, seed=seed)
        except BaseException:
            set_values(model, present)  # an interrupted fit does not spoil the last one
            raise
        _last_fit[model] = starter.initial, get_values(model)
        model.roster = self.roster = roster
        record.n_record = self.n_record
        record.announce(verbose)
        return record


def _before_fitting(model: PsychologicalEmbedding, present: Values) -> Values:
    """Undo the last fit, so that fitting again repeats it. What the user has set since stays."""
    before, after = _last_fit.get(model, (present, present))
    return {
        name: before[name]
        if weight.trainable and (present[name] == after[name]).all()
        else present[name]
        for name, weight in named_weights(model).items()
    }


class _Attempts:
    def __init__(
        self,
        starter: Starter,
        n_fresh: int,
        seed: int,
        validation: Sequence[Matched],
        present: Values,
    ) -> None:
        self.present = present
        self.starter, self.n_fresh, self.seed, self.validation = starter, n_fresh, seed, validation
        self.keras_solver: Any = None

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.starter, self.seed)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "solver"}

    def __call__(self, restart: int, seed: int, advance: Callable[[float], None]) -> Run:
        start = self.present
        if restart < self.n_fresh:
            start = self.starter.values(restart, np.random.default_rng(seed))
        if self.keras_solver:
            return self.keras_solver.solve(start, seed, advance, restart)
        run = self.solver.solve(start, seed, advance)
        if self.validation:
            scores = [score(run.model, part, run.values) for part in self.validation]
            losses, sizes = ([each[key] for each in scores] for key in ("loss", "n_trial"))
            run.scores["val_loss"] = float(np.average(losses, weights=sizes))
        return run


def resolve_seed(seed: int | None) -> int:
    """The seed as given, or a fresh one that can be recorded."""
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    return checks.count("seed", seed, 0, 2**63 - 1)


def run_restarts(
    attempt: Attempt, n_restart: int, seed: int, n_jobs: int | None, verbose: int | None
) -> list[Run]:
    """Make each attempt with a seed of its own, here or on joblib's workers."""
    seeds = np.random.default_rng(seed).integers(2**31, size=n_restart).tolist()
    job = partial(_attempt_once, attempt, verbose if n_restart == 1 else None)
    if n_restart == 1:
        return [job((0, seeds[0]))]
    return run_jobs(job, enumerate(seeds), description="Restarts", n_jobs=n_jobs, verbose=verbose)


@backend.without_overhead()
def _attempt_once(attempt: Attempt, verbose: int | None, numbers: tuple[int, int]) -> Run:
    with track("Fitting", 1, verbose) as advance:
        run = attempt(*numbers, advance)
        advance(1)
    return run
