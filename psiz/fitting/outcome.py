"""Choose among finished runs, and record how the fit went."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

import psiz
from psiz._internal import checks
from psiz.fitting import axes
from psiz.fitting.objective import TrainingSet
from psiz.fitting.record import FitRecord
from psiz.fitting.roster import Roster
from psiz.fitting.solver import Run
from psiz.keras import backend
from psiz.models import PsychologicalEmbedding
from psiz.models.serialization import name_of, set_values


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
