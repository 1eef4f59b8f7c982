"""How well features place stimuli that nobody judged, found by holding out whole stimuli."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from psiz.preprocess.folds import Fit, fit_quietly, informative
from psiz.trials import Observations
from psiz.trials.parts import judged, part_names

SHARE = 0.2  # of the stimuli; fewer where that would take more than half of the trials
MIN_TRIALS, MAX_TRIALS = 20, 5_000


def unjudged_scores(parts: list[Observations], emb: Any, fit: Fit, seed: int) -> pd.DataFrame:
    """Refit without some of `emb`'s stimuli, and score the trials that show one of them.

    A row for each set of trials has the `measure` for the refitted `model`, for the cosines of
    the `features` themselves, and for `chance`. It is empty where too few trials would be left.
    """
    rng, parts = np.random.default_rng(seed), [emb.model.labels.align(judged(obs)) for obs in parts]
    share = min(SHARE, 1 - 0.5 ** (1 / min(obs.n_present.mean() for obs in parts)))
    shown = rng.permutation(np.flatnonzero(emb.is_judged))
    left_out = shown[: max(round(share * len(shown)), 1)]
    is_test = [np.isin(obs.stimulus_set, left_out).any(axis=1) for obs in parts]
    training = informative([obs.subset(~rows) for obs, rows in zip(parts, is_test, strict=True)])
    if sum(map(len, training)) < MIN_TRIALS:
        return pd.DataFrame()
    refit = fit_quietly(fit, training)
    scores = refit.model.labels.features.scores(refit.model.stimuli.basis.numpy())
    directions = scores / (np.linalg.norm(scores, axis=1, keepdims=True) + 1e-12)
    z, found = refit.z, []
    for name, obs, rows in zip(part_names(parts), parts, is_test, strict=True):
        if len(test := obs.subset(rng.permutation(np.flatnonzero(rows))[:MAX_TRIALS])) < MIN_TRIALS:
            continue
        is_numeric = test.numeric_answer() is not None
        score = _correlation if is_numeric else _accuracy
        found.append(
            {"kind": name, "n_stimuli": len(left_out), "n_trial": len(test)}
            | {"measure": "correlation" if is_numeric else "accuracy"}
            | {"model": score(test, lambda a, b: -np.linalg.norm(z[a] - z[b], axis=-1))}
            | {"features": score(test, lambda a, b: np.vecdot(directions[a], directions[b]))}
            | {"chance": 0.0 if is_numeric else float(np.mean(test.chance_accuracy()))}
        )
    return pd.DataFrame(found)


Closeness = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _of_pairs(obs: Observations, block: Any, closeness: Closeness) -> np.ndarray:
    first, second = obs.pair_columns(block.config[0])
    pairs = zip(block.stimuli[first], block.stimuli[second], strict=True)
    return np.array([closeness(a, b) for a, b in pairs], np.float32)


def _accuracy(obs: Observations, closeness: Closeness) -> float:
    counts = np.zeros((2, len(obs)))
    for block in obs.blocks():
        found = obs.count_hits(block, _of_pairs(obs, block, closeness))
        counts[0, block.rows], counts[1, block.rows] = found
    hits, choices = counts @ obs.weight
    return float(hits / choices)


def _correlation(obs: Observations, closeness: Closeness) -> float:
    both = [[obs.pair_evidence(b), _of_pairs(obs, b, closeness)] for b in obs.blocks()]
    values = np.hstack([np.reshape(each, (2, -1)) for each in both])
    return float(np.corrcoef(values)[0, 1]) if np.ptp(values, axis=1).all() else 0.0
