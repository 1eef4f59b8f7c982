"""Where several people had the same trial, how well do the others' answers predict each one?"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from psiz.trials import Block, Observations

MAX_PAIRS = 4_000_000  # past this, a random share of the distinct trials stands for all


class OthersAnswers(NamedTuple):
    is_repeated: np.ndarray  # (n_trial,) which trials someone else answered too
    n_other: int  # the median number of their answers
    measure: str  # "accuracy" or "rmse", as `Proxy.evaluate` defines them
    score: float


def others_answers(obs: Observations, seed: int = 0) -> OthersAnswers | None:
    """Score the others' pooled answers as one would a model. None if no trial repeats.

    Without participant names, every row is taken to be another person.
    """
    if not obs.has_agents and np.ptp(obs.weight):
        return None  # a row may be a tally of many people
    person = obs.agent_id if obs.has_agents else np.arange(len(obs))
    codes = _codes(obs, seed)
    n_other, total, count = np.zeros((3, len(obs)))
    answer = obs.numeric_answer()
    for whole in obs.blocks():
        block, trial, pair = _repeated(obs, whole, codes)
        if not len(rows := block.rows):
            continue
        n_other[rows] = _of_others(np.ones(len(rows)), trial, person[rows])
        if answer is not None:
            mean = _of_others(answer[rows], trial, person[rows]) / np.maximum(n_other[rows], 1)
            total[rows], count[rows] = (answer[rows] - mean) ** 2, 1
            continue
        people = np.broadcast_to(person[rows], pair.shape).ravel()
        votes = _of_others(obs.pair_evidence(block).ravel(), (3 * trial + pair).ravel(), people)
        total[rows], count[rows] = obs.count_hits(block, votes.reshape(pair.shape).round(4))
    is_repeated = n_other > 0
    weight = obs.weight * is_repeated
    if not weight @ count:
        return None
    mean_score = float(weight @ total / (weight @ count))
    measure, score = ("accuracy", mean_score) if answer is None else ("rmse", mean_score**0.5)
    return OthersAnswers(is_repeated, round(np.median(n_other[is_repeated])), measure, score)


def majority_hits(obs: Observations, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each trial's hits by the others' pooled choices and by everyone's, and whether it repeats.

    Weights count as votes. Without participant names, every vote is taken to be another person.
    """
    others, everyone, n_other = np.zeros((3, len(obs)))
    for whole in obs.blocks():
        is_tally = (obs.weight[whole.rows] > 1) & (not obs.has_agents)
        block, trial, pair = _repeated(obs, whole, _codes(obs, seed), is_tally)
        if not len(rows := block.rows):
            continue
        weight, key, evidence = (
            obs.weight[rows],
            (3 * trial + pair).ravel(),
            obs.pair_evidence(block),
        )
        votes = _sums((evidence * weight).ravel(), key).reshape(pair.shape)
        if obs.has_agents:
            people = np.broadcast_to(obs.agent_id[rows], pair.shape).ravel()
            rest = _of_others((evidence * weight).ravel(), key, people).reshape(pair.shape)
            n_other[rows] = _of_others(weight, trial, obs.agent_id[rows])
        else:
            own = np.minimum(weight, 1)
            rest, n_other[rows] = votes - evidence * own, _sums(weight, trial) - own
        others[rows], everyone[rows] = (obs.count_hits(block, v.round(4))[0] for v in (rest, votes))
    return others, everyone, n_other > 0


def _codes(obs: Observations, seed: int) -> np.ndarray:
    codes = np.random.default_rng(seed).integers(2**64, size=obs.n_stimuli + 1, dtype=np.uint64)
    codes[-1] = 0  # padding
    return codes


def _repeated(
    obs: Observations, block: Block, codes: np.ndarray, is_tally: np.ndarray | bool = False
) -> tuple[Block, np.ndarray, np.ndarray]:
    """The trials that occur more than once, with a hash of each and of each of its pairs.

    Two trials are the same if they compare the same pairs, whatever was answered.
    """
    first, second = obs.pair_columns(block.config[0])
    shown = codes[block.stimuli]
    key: Any = sum(shown[a] * shown[b] for a, b in zip(first, second, strict=True))
    rows = np.flatnonzero(pd.Series(key).duplicated(keep=False) | is_tally)
    if len(rows) * len(first) > MAX_PAIRS:
        rows = rows[np.argsort(key[rows], kind="stable")[: MAX_PAIRS // len(first)]]
    return block.take(rows), key[rows], shown[:, rows][first] * shown[:, rows][second]


def _of_others(values: np.ndarray, key: np.ndarray, person: np.ndarray) -> np.ndarray:
    """For each entry, the sum of other people's values under the same key."""
    shared = pd.factorize(key)[0]
    return _sums(values, shared) - _sums(values, shared * (int(person.max()) + 1) + person)


def _sums(values: np.ndarray, key: np.ndarray) -> np.ndarray:
    """For each entry, the sum of all the values under the same key."""
    shared = pd.factorize(key)[0]
    return np.bincount(shared, values)[shared]
