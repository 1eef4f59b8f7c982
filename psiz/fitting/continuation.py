"""Start a fit from an earlier one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psiz.fitting.roster import Roster
from psiz.models.serialization import Values

# The earlier map's size, against a fresh start's. Beside a full-grown map, and the kernel that
# goes with it, new dimensions would be pruned before they could grow.
SHRINK = 0.7


class Earlier(NamedTuple):
    values: Values
    roster: Roster
    z: np.ndarray  # (n_stimuli, n_dim) in the order of `roster`; NaN where unplaced


def continued(fresh: Values, points: str, roster: Roster, earlier: Earlier) -> Values:
    """A fresh start, but with the earlier map's shape and the weights on its axes, by name."""
    n_stimuli, n_dim = fresh[points].shape
    n_kept = min(earlier.z.shape[1], n_dim)
    new, old = _shared_rows(roster.catalog.labels, earlier.roster.catalog.labels)
    if not (roster.catalog.has_labels and earlier.roster.catalog.has_labels):
        new = old = np.arange(min(n_stimuli, len(earlier.z)))
    z = np.zeros((n_stimuli, n_kept), np.float32)
    z[new] = np.nan_to_num(earlier.z[old, :n_kept])
    if not z.any():
        return fresh
    z *= SHRINK * np.linalg.norm(fresh[points]) / np.linalg.norm(z)
    start = fresh | {points: _widened(z, fresh[points])}
    rows = {  # row 0 of a personal table is anyone else
        "kernel/attention/posterior/loc": (roster.groups or (), earlier.roster.groups or ()),
        "kernel/personal/posterior/loc": ((None, *roster.people), (None, *earlier.roster.people)),
    }
    for name in rows.keys() & fresh.keys() & earlier.values.keys():
        new, old = _shared_rows(rows[name][0], rows[name][1][: len(earlier.values[name])])
        start[name] = fresh[name].copy()
        start[name][new, :n_kept] = earlier.values[name][old, :n_kept]
    return start


def _shared_rows(new: Sequence[object], old: Sequence[object]) -> tuple[np.ndarray, np.ndarray]:
    """Where the names that both lists hold are, in each."""
    place = pd.Index(old, dtype=object).get_indexer(pd.Index(new, dtype=object))
    return np.flatnonzero(place >= 0), place[place >= 0]


def _widened(z: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    """Add dimensions to `z`: the leading directions of `fresh` that it does not explain."""
    residual = fresh - z @ np.linalg.lstsq(z, fresh, rcond=None)[0]
    directions = np.linalg.eigh(residual.T @ residual)[1][:, ::-1]
    return np.hstack([z, residual @ directions[:, : fresh.shape[1] - z.shape[1]]])
