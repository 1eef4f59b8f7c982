"""Start a fit from an earlier one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psiz.keras.layers.variational import Effect
from psiz.keras.weights import Values, get_values, name_of
from psiz.models import PsychologicalEmbedding
from psiz.models.labels import Labels

# The earlier map's size, against a fresh start's. Beside a full-grown map, and the kernel that
# goes with it, new dimensions would be pruned before they could grow.
SHRINK = 0.7


class Earlier(NamedTuple):
    """What a fit can take over from another."""

    labels: Labels
    z: np.ndarray  # (n_stimuli, n_dim) in the order of `labels`; NaN where unplaced
    log_attention: dict[str, np.ndarray]  # by whose it is

    @classmethod
    def of(cls, model: PsychologicalEmbedding, z: np.ndarray, values: Values | None) -> "Earlier":
        values = values or get_values(model)
        tables = {whose: values[name] for whose, name in _attention_names(model).items()}
        return cls(model.labels, z, tables)


def warm_start(model: PsychologicalEmbedding, fresh: Values, earlier: Earlier) -> Values:
    """A fresh start, but with the earlier map's shape and the weights on its axes, by name."""
    points, labels, before = name_of(model, model.stimuli.loc), model.labels, earlier.labels
    n_kept = min(earlier.z.shape[1], model.n_dim)
    new, old = _shared_rows(labels.catalog.labels, before.catalog.labels)
    if not (labels.catalog.has_labels and before.catalog.has_labels):
        new = old = np.arange(min(model.n_stimuli, len(earlier.z)))
    z = np.zeros((model.n_stimuli, n_kept), np.float32)
    z[new] = np.nan_to_num(earlier.z[old, :n_kept])
    if not z.any():
        return fresh
    z *= SHRINK * np.linalg.norm(fresh[points]) / np.linalg.norm(z)
    start = fresh | {points: _widened(z, fresh[points])}
    for whose, name in _attention_names(model).items():
        if (table := earlier.log_attention.get(whose)) is not None:
            new, old = _shared_rows(
                _row_names(labels, whose), _row_names(before, whose, len(table))
            )
            start[name] = fresh[name].copy()
            start[name][new, :n_kept] = table[old, :n_kept]
    return start


def _attention_names(model: PsychologicalEmbedding) -> dict[str, str]:
    layers = model.kernel.attention_layers.items()
    return {whose: name_of(model, each.loc) for whose, each in layers if isinstance(each, Effect)}


def _row_names(labels: Labels, whose: str, most: int | None = None) -> Sequence[object]:
    return (labels.groups or () if whose == "group" else (None, *labels.people))[:most]


def _shared_rows(new: Sequence[object], old: Sequence[object]) -> tuple[np.ndarray, np.ndarray]:
    """Where the names that both lists hold are, in each."""
    place = pd.Index(old, dtype=object).get_indexer(pd.Index(new, dtype=object))
    return np.flatnonzero(place >= 0), place[place >= 0]


def _widened(z: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    """Add dimensions to `z`: the leading directions of `fresh` that it does not explain."""
    residual = fresh - z @ np.linalg.lstsq(z, fresh, rcond=None)[0]
    directions = np.linalg.eigh(residual.T @ residual)[1][:, ::-1]
    return np.hstack([z, residual @ directions[:, : fresh.shape[1] - z.shape[1]]])
