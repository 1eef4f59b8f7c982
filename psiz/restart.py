"""Fit several times from different starts, and keep the best."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

import psiz
from psiz import checks
from psiz.fitting import axes
from psiz.fitting.objective import TrainingSet
from psiz.fitting.parameters import can_flatten
from psiz.fitting.record import FitRecord
from psiz.fitting.roster import Matched, Roster, usable
from psiz.fitting.scoring import score
from psiz.fitting.solver import Run, Solver
from psiz.fitting.start import Starter
from psiz.keras import backend
from psiz.models import PsychologicalEmbedding
from psiz.models.serialization import name_of, set_values
from psiz.models.training import translate_compile
from psiz.parallel import run_jobs
from psiz.progress import track
from psiz.trials.parts import as_parts

__all__ = ["Restarter"]

# Takes the restart's number, its seed, and a function to tell the share of its work just done.
Attempt = Callable[[int, int, Callable[[float], None]], Run]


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
        self.roster = Roster.unnamed(model.n_stimuli)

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
        starter = Starter(model, training)
        attempt = _Attempts(starter, self.n_restart, seed, validation)
        if options or any(compiled.values()) or not can_flatten(model):
            from psiz.fitting.keras_fit import KerasSolver

            attempt.keras_solver = KerasSolver(starter, validation, self.compile_kwargs, options)
            n_jobs = 1  # callbacks and optimizers keep state in this process
        try:
            runs = run_restarts(attempt, self.n_restart + self.do_init, seed, n_jobs, verbose)
            runs = [run._replace(model=model) for run in runs]  # not a worker's copy
            _, record = keep_best(runs, training, roster, monitor, n_catch=n_catch, seed=seed)
        except BaseException:
            set_values(model, starter.initial)  # an interrupted fit does not spoil the last one
            raise
        self.roster, record.n_record = roster, self.n_record
        record.warn()
        return record


class _Attempts:
    def __init__(
        self, starter: Starter, n_fresh: int, seed: int, validation: Sequence[Matched]
    ) -> None:
        self.starter, self.n_fresh, self.seed, self.validation = starter, n_fresh, seed, validation
        self.keras_solver: Any = None

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.starter, self.seed)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "solver"}

    def __call__(self, restart: int, seed: int, advance: Callable[[float], None]) -> Run:
        start = self.starter.initial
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


def keep_best(
    runs: Sequence[Run],
    training: TrainingSet,
    roster: Roster,
    monitor: str,
    *,
    n_catch: int,
    seed: int,
) -> tuple[PsychologicalEmbedding, FitRecord]:
    """Put the best run's weights into its model, orient the map, and record how it went."""
    checks.option("monitor", monitor, runs[0].scores)
    monitored = np.array([run.scores[monitor] for run in runs])
    if not np.isfinite(monitored).any():
        raise FloatingPointError(
            f"No restart reached a finite {monitor}. Lower the optimizer's learning rate, or check "
            "that your own layers give positive similarities."
        )
    best = int(np.nanargmin(monitored))
    model, is_placed = runs[best].model, training.evidence.is_placed
    set_values(model, runs[best].values)
    rows = model.stimuli.rows()[is_placed]
    axes.orient(model, rows)
    _reset_unused(model, is_placed)
    distances = [_some_distances(run, is_placed) for run in runs] if runs[1:] else []
    table = [
        run.scores
        | {"n_step": run.n_step, "converged": run.converged, "n_dim": run.model.n_dim}
        | {"agreement": 1.0 if i == best else _correlation(distances[i], distances[best])}
        | {"is_best": i == best}
        for i, run in enumerate(runs)
    ]
    parts = [matched.obs for matched in training.matched]
    n_trial: dict[str, int] = {}
    per_person = dict.fromkeys(roster.people, 0)
    for obs in parts:
        n_trial[obs.kind] = n_trial.get(obs.kind, 0) + obs.n_trial
        if obs.has_agents:
            names, index = obs.agents()
            for name, count in zip(names, np.bincount(index).tolist(), strict=True):
                per_person[name] += count
    posterior = model.stimuli.posterior
    record = FitRecord(
        restarts=pd.DataFrame(table).rename_axis("restart"),
        traces=[run.trace for run in runs],
        component=training.evidence.component,
        labels=roster.catalog.labels,
        n_trial=n_trial,
        n_catch=n_catch,
        trials_per_person=per_person,
        method="map" if posterior is None else "bayes",
        monitor=monitor,
        n_record=1,
        seed=seed,
        device=backend.device(),
        version=psiz.__version__,
    )
    if posterior is not None:
        loc, scale = (np.asarray(x)[rows] for x in posterior.moments())
        record.has_structure = bool(axes.is_supported(loc, scale, training.evidence.is_small).any())
    record.is_tentative = training.evidence.could_be_guesses
    record.remember(parts)
    return model, record


def _reset_unused(model: PsychologicalEmbedding, is_placed: np.ndarray) -> None:
    """Stimuli in no trial, and the row for a new participant, get exactly the prior."""
    stimuli = model.stimuli
    for layer in model.posteriors:
        is_unused = np.zeros(layer.input_dim, bool)
        if layer is stimuli.embedding and layer.posterior.loc.trainable:
            for map_id in range(stimuli.n_group):
                is_unused[stimuli.rows(map_id)] = ~is_placed
        is_unused[0] |= hasattr(layer, "n_person")
        if is_unused.any():
            layer.reset_to_prior(is_unused)


def _some_distances(run: Run, is_placed: np.ndarray) -> np.ndarray:
    stimuli = run.model.stimuli
    z = run.values[name_of(run.model, stimuli.embeddings)][stimuli.rows()[is_placed]]
    a, b = np.random.default_rng(0).integers(len(z), size=(2, 20_000))
    return np.linalg.norm(z[a] - z[b], axis=1)[a != b]


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if a.std() > 0 and b.std() > 0 else np.nan
