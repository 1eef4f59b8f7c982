"""The answers as they are, averaged for each pair of stimuli."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

MAX_TABLE_STIMULI = 10_000  # 800 MB
N_RESCALING = 100


def pair_entries(obs: Any, of_block: Callable[[Any], np.ndarray]) -> tuple[np.ndarray, ...]:
    """The trial, the pair's number and its value, for each pair of each trial that is fitted."""
    is_counted = ~obs.is_catch & (obs.weight > 0)
    if not is_counted.any():
        raise ValueError("There are no trials to average, apart from any catch trials.")
    entries = []
    for block in obs.blocks():
        a, b = (block.stimuli[columns] for columns in obs.pair_columns(block.config[0]))
        key = np.minimum(a, b).astype(np.int64) * obs.n_stimuli + np.maximum(a, b)
        value = of_block(block).astype(float)
        is_pair = (key >= 0) & (a != b) & is_counted[block.rows] & np.isfinite(value)
        entries.append([np.broadcast_to(x, a.shape)[is_pair] for x in (block.rows, key, value)])
    return tuple(map(np.concatenate, zip(*entries, strict=True)))


def pair_means(obs: Any) -> pd.DataFrame:
    """A row for each pair that was judged: the indices `a` < `b`, its `value`, and `n_judgment`."""
    trial, key, value = pair_entries(obs, obs.pair_values)
    key, pair = np.unique(key, return_inverse=True)
    weight = obs.weight[trial]
    if obs.has_arbitrary_unit:
        value = on_one_scale(value, weight, trial, pair)
        value /= value.mean()
    count = np.bincount(pair, weight)
    mean = np.bincount(pair, weight * value) / count
    a, b = np.divmod(key, obs.n_stimuli)
    return pd.DataFrame({"a": a, "b": b, "value": mean, "n_judgment": count})


def on_one_scale(
    distance: np.ndarray, weight: np.ndarray, trial: np.ndarray, cell: np.ndarray
) -> np.ndarray:
    """Zoom each trial's distances to match the weighted means of their `cell`s, in turns."""
    scaled, total = distance, np.bincount(cell, weight)
    squares = np.bincount(trial, distance**2).clip(1e-30)
    for _ in range(N_RESCALING):
        mean = (np.bincount(cell, weight * scaled) / total)[cell]
        before, scaled = scaled, distance * np.sqrt(np.bincount(trial, mean**2) / squares)[trial]
        if np.allclose(scaled * before.sum(), before * scaled.sum(), 1e-6, 0):
            break
    return scaled


def raw_table(obs: Any) -> pd.DataFrame:
    if (n := obs.n_stimuli) > MAX_TABLE_STIMULI:
        raise ValueError(f"A raw table holds up to {MAX_TABLE_STIMULI:,} stimuli; got {n:,}.")
    means, table = pair_means(obs), np.full((n, n), np.nan)
    table[means.a, means.b] = table[means.b, means.a] = means.value
    labels = [*map(str, range(n))] if obs.stimulus_labels is None else obs.stimulus_labels
    return pd.DataFrame(table, labels, labels, copy=False)
