"""How far each participant's answers follow a map that was fitted without them.

A trial says of each of its pairs how much more alike than expected it was judged
(`pair_evidence`). The statistic is the sum of that evidence times the map's log similarity: the
score test of "guessing" against "following the map". Its variance under guessing is that of
shuffling the evidence within a trial or, where a trial is one pair, within a participant.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy

from psiz.preprocess.folds import HeldOutFits
from psiz.preprocess.parts import person_index
from psiz.trials import Observations

PAIRS_PER_CHUNK = 2**18


def agreement(folds: HeldOutFits, people: pd.Index) -> pd.DataFrame:
    """Each person's correlation with the map, its z score, and a typical person's z score."""
    total = np.zeros((5, len(people)))
    for part, obs in enumerate(folds.parts):
        sums = np.zeros((4, len(people)))
        for fold, rows in folds.held_out(part):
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
    for rows, evidence, log_s in _pairs(obs, emb):
        is_one_pair = len(evidence) == 1
        if is_one_pair:
            owner, stratum = np.unique(person[rows], return_inverse=True)
        else:
            owner, stratum = person[rows], np.arange(len(rows))
        is_known = np.isfinite(log_s)
        stratum = np.broadcast_to(stratum, log_s.shape)[is_known]
        n, e, x, ex, ee, xx = _moments(stratum, len(owner), evidence[is_known], log_s[is_known])
        n = np.maximum(n, 1)
        ex, ee, xx = ex - e * x / n, ee - e * e / n, xx - x * x / n
        is_telling = (ee > 1e-9) & (xx > 1e-9)
        if is_one_pair:  # how much of the scale a rater uses is no sign of their care
            ex, ee = ex * np.sqrt((n - 1) / np.maximum(ee, 1e-9)), n - 1
        for total, values in zip(sums, [ex, ee * xx / np.maximum(n - 1, 1), ee, xx], strict=True):
            total += np.bincount(owner, values * is_telling, len(people))
    return sums


def _moments(stratum: np.ndarray, size: int, e: np.ndarray, x: np.ndarray) -> list[np.ndarray]:
    return [np.bincount(stratum, values, size) for values in (None, e, x, e * x, e * e, x * x)]


def _pairs(obs: Observations, emb: Any) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows, with (n_pair, n_trial) evidence and log similarities, NaN where the map has none."""
    z, component = np.nan_to_num(emb.z), np.append(emb.component, -1)
    for block in obs.blocks():
        first, second, merge = _distinct_pairs(*obs.pair_columns(block.config[0]))
        size = len(block.rows) if len(first) == 1 else max(PAIRS_PER_CHUNK // len(first), 1)
        for start in range(0, len(block.rows), size):
            chunk = block.take(slice(start, start + size))
            a, b = chunk.stimuli[first], chunk.stimuli[second]
            log_s = np.log(emb.similarity(z[a], z[b]).astype(float) + 1e-30)
            is_linked = (component[a] == component[b]) & (component[a] >= 0)
            yield chunk.rows, merge @ obs.pair_evidence(chunk), np.where(is_linked, log_s, np.nan)


def _distinct_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
    """Each pair of two columns once, and the matrix that adds up its two orders."""
    width = int(second.max()) + 1
    listed = np.flatnonzero(first != second)
    keys = (np.minimum(first, second) * width + np.maximum(first, second))[listed]
    distinct, row = np.unique(keys, return_inverse=True)
    merge = scipy.sparse.csr_array((np.ones(len(row)), (row, listed)), (len(distinct), len(first)))
    return distinct // width, distinct % width, merge
