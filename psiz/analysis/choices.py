"""The share of people's choices that each model's dissimilarities predict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from psiz.analysis.correlations import Estimates, NoiseCeiling
from psiz.analysis.cross_validation import MIN_REPEATED
from psiz.analysis.matrices import pair_index
from psiz.analysis.repeats import majority_hits
from psiz.trials import Observations
from psiz.trials.parts import people_of, person_index


class Choices(NamedTuple):
    accuracy: Estimates
    chance: float
    n_trial: int
    n_repeated: int  # trials that someone else answered too, on which the ceiling rests
    ceiling: NoiseCeiling
    on_repeated: np.ndarray  # (n_model,) accuracy


def score_choices(
    parts: Sequence[Observations], models: np.ndarray, n_stimuli: int, seed: int
) -> Choices | None:
    """Score the trials whose pairs every model has. None if they are too few.

    The variance is the sandwich estimate clustered by participant and by stimulus, which is what
    resampling both comes to for a mean.
    """
    scored = [_score(obs, models, n_stimuli) for obs in parts]
    parts = [obs.subset(n > 0) for obs, (_, n) in zip(parts, scored, strict=True)]
    hits, count = (np.concatenate(each) for each in zip(*scored, strict=True))
    hits, count = hits[count > 0], count[count > 0]
    if len(count) < 2:
        return None
    weight = np.concatenate([obs.weight for obs in parts])
    accuracy = weight @ hits / (weight @ count)
    residuals = weight[:, None] * (hits - count[:, None] * accuracy) / (weight @ count)
    people = people_of(parts)
    person = np.concatenate([person_index(obs, people) for obs in parts]) + 1
    shown = scipy.sparse.vstack([_shown(obs, n_stimuli) for obs in parts])
    by_stimulus = (shown.T @ residuals)[shown.sum(axis=0) > 0]
    by_person = np.column_stack([np.bincount(person, each) for each in residuals.T])
    n_person, n_shown = len(np.unique(person)), shown.sum(axis=1)

    def variance(contrasts: np.ndarray) -> np.ndarray:
        trials = (residuals @ contrasts.T) ** 2
        alone = trials.sum(axis=0)
        shared = np.maximum(_clustered(by_stimulus @ contrasts.T) - n_shown @ trials, 0)
        if n_person == 1:
            return alone + shared
        return np.maximum(_clustered(by_person @ contrasts.T, n_person), alone) + shared

    chance = np.concatenate([np.broadcast_to(obs.chance_accuracy(), len(obs)) for obs in parts])
    others, everyone, is_repeated = map(
        np.concatenate, zip(*(majority_hits(obs, seed) for obs in parts), strict=True)
    )
    ceiling, on_repeated = NoiseCeiling(), accuracy * np.nan
    if is_repeated.sum() >= MIN_REPEATED:
        share = weight * is_repeated / (weight * is_repeated @ count)
        ceiling = NoiseCeiling(float(share @ others), float(share @ everyone))
        on_repeated = share @ hits
    n_unit = min(len(by_stimulus), n_person if n_person > 1 else len(count))
    return Choices(
        Estimates(accuracy, variance, n_unit - 1),
        float(np.average(chance, weights=weight * count)),
        len(count),
        int(is_repeated.sum()),
        ceiling,
        on_repeated,
    )


def _score(obs: Observations, models: np.ndarray, n_stimuli: int) -> tuple[np.ndarray, np.ndarray]:
    """(n_trial, n_model) implied choices that are right, of (n_trial,); 0 if a pair is unknown."""
    hits, count = np.zeros((len(obs), len(models))), np.zeros(len(obs))
    is_known = np.isfinite(models).all(axis=0)
    for block in obs.blocks():
        a, b = (block.stimuli[columns] for columns in obs.pair_columns(block.config[0]))
        pair = pair_index(a, b, n_stimuli)
        is_scored = (is_known[pair] & (a != b)).all(axis=0)
        block, pair = block.take(is_scored), pair[:, is_scored]
        for number, model in enumerate(models):
            hits[block.rows, number], count[block.rows] = obs.count_hits(block, -model[pair])
    return hits, count


def _shown(obs: Observations, n_stimuli: int) -> scipy.sparse.csr_array:
    """(n_trial, n_stimuli): 1 where a trial shows a stimulus."""
    trial, column = np.nonzero(obs.is_present())
    entries = np.ones(len(trial)), (trial, obs.stimulus_set[trial, column])
    return scipy.sparse.csr_array(entries, (len(obs), n_stimuli)).sign()


def _clustered(sums: np.ndarray, n_cluster: int | None = None) -> np.ndarray:
    n = n_cluster or len(sums)
    return (sums**2).sum(axis=0) * n / (n - 1)
