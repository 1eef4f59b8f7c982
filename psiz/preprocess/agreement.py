"""How far each participant's answers follow a map that was fitted without them.

A trial says of each of its pairs how much more alike than expected it was judged
(`pair_evidence`). The statistic is the sum of that evidence times the map's log similarity: the
score test of "guessing" against "following the map". Its variance under guessing is that of
the shuffle that the kind of trial declares (`guessing_shuffles`).
"""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from psiz.preprocess.folds import HeldOutFits
from psiz.trials import Observations
from psiz.trials.parts import person_index

PAIRS_PER_CHUNK = 2**18

Terms = tuple[np.ndarray, ...]


def agreement(folds: HeldOutFits, people: pd.Index) -> pd.DataFrame:
    """Each person's correlation with the map, its z score, and a typical person's z score."""
    total = np.zeros((5, len(people)))
    for part, obs in enumerate(folds.parts):
        sums = np.zeros((4, len(people)))
        for fold, rows in folds.held_out(part, with_active=True):
            sums += _sums(obs.subset(rows), folds.fits[fold], people)
        score, variance, _, _ = sums
        if (is_scored := variance > 0).any():
            # Weighting by the typical slope puts the kinds of trial on one scale.
            slope = np.median(score[is_scored] / variance[is_scored])
            weight = max(slope, 1e-9)
            total[:4] += sums * np.array([weight, weight**2, 1, weight**2])[:, None]
            total[4] += variance * slope * weight
    score, variance, evidence_squared, map_squared, expected = np.where(total[1] > 0, total, np.nan)
    columns = {
        "agreement": score / np.sqrt(evidence_squared * map_squared),
        "agreement_z": score / np.sqrt(variance),
        "typical_z": expected / np.sqrt(variance),
    }
    return pd.DataFrame(columns, people)


def _sums(obs: Observations, emb: Any, people: pd.Index) -> np.ndarray:
    """(4, n_person): the score, its variance, and the sums of squares of evidence and map."""
    obs = obs.align(emb.labels if emb.catalog.has_labels else None)
    person, sums = person_index(obs, people), np.zeros((4, len(people)))
    n_unknown = max(obs.n_stimuli - len(emb.z), 0) + 1  # the last also stands for padding
    z = np.pad(np.nan_to_num(emb.z), [(0, n_unknown), (0, 0)])
    component = np.append(emb.component, [-1] * n_unknown)
    for block in obs.blocks():
        first, second = obs.pair_columns(block.config[0])
        shuffled = obs.guessing_shuffles(block.config[0])
        size = len(block.rows) if shuffled == "trials" else max(PAIRS_PER_CHUNK // len(first), 1)
        for start in range(0, len(block.rows), size):
            chunk = block.take(slice(start, start + size))
            a, b = chunk.stimuli[first], chunk.stimuli[second]
            is_known = (component[a] == component[b]) & (component[a] >= 0)
            evidence = obs.pair_evidence(chunk).astype(float)
            log_s = np.log(emb.similarity(z[a], z[b]).astype(float) + 1e-30)
            if shuffled == "trials":
                owner = person[chunk.rows][is_known[0]]
                terms = _within_people(evidence[is_known], log_s[is_known], owner)
            else:
                owner = person[chunk.rows]
                ends = np.r_[first, second] if shuffled == "stimuli" else None
                terms = _within_trials(evidence, log_s, is_known, ends)
            sums += [np.bincount(owner, values, len(people)) for values in terms]
    return sums


def _within_people(evidence: np.ndarray, log_s: np.ndarray, owner: np.ndarray) -> Terms:
    """Each trial's terms of the four sums. How much of the scale someone uses does not count."""
    by_person = pd.DataFrame({"e": evidence, "x": log_s}).groupby(owner)
    e, x = (np.c_[evidence, log_s] - by_person.transform("mean").to_numpy()).T
    spread = by_person.e.transform("std").to_numpy()
    varies = spread > 1e-6
    e, x = np.where(varies, e / np.where(varies, spread, 1), 0), x * varies
    return e * x, x * x, e * e, x * x


def _within_trials(
    evidence: np.ndarray, log_s: np.ndarray, known: np.ndarray, columns: np.ndarray | None
) -> Terms:
    """Each trial's terms of the four sums, from (n_pair, n_trial) arrays.

    With the `columns` of all first and then all second stimuli, these are shuffled, not the pairs.
    """
    n_pair = np.maximum(known.sum(axis=0), 1)
    e, x = (known * (v - (known * v).sum(axis=0) / n_pair) for v in (evidence, log_s))
    ee, xx = (e * e).sum(axis=0), (x * x).sum(axis=0)
    variance = ee * xx / np.maximum(n_pair - 1, 1)
    if columns is not None and len(e) > 3:
        # All pairs of four or more stimuli, which are shuffled whole as in Mantel's test. What
        # each stimulus adds to all of its pairs, and the rest, then vary apart.
        pair = np.tile(np.arange(len(e)), 2)
        ends = scipy.sparse.csr_array((np.ones(len(pair)), (columns, pair)))
        n = np.maximum((ends @ known > 0).sum(axis=0), 3)
        e_own, x_own = (((ends @ v) ** 2).sum(axis=0) / (n - 2) for v in (e, x))
        rest = abs((ee - e_own) * (xx - x_own)) / np.maximum(n * (n - 3) / 2, 1)
        variance = e_own * x_own / (n - 1) + rest
    is_telling = (ee > 1e-9) & (xx > 1e-9)
    return tuple(is_telling * v for v in ((e * x).sum(axis=0), variance, ee, xx))
