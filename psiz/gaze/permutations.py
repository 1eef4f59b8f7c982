"""Shuffle labels so that only their tie to gaze is broken."""

import numpy as np
import pandas as pd

ENOUGH_SWAPPED = 0.8


def shuffled_labels(
    labels: np.ndarray,
    person: np.ndarray,
    text: np.ndarray,
    control: np.ndarray,
    n: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, str]:
    """(n, n_trial) shuffled labels, and how they were shuffled.

    A person's trials resemble each other, and a text or condition may set the label whatever the
    gaze. So people who had the same texts and conditions swap all their labels. Where few people
    have such a partner, the nearest scheme that still moves the labels is used.
    """
    stratum = text * (control.max() + 1) + control
    order = np.lexsort((stratum, person))
    rows = np.split(order, np.flatnonzero(np.diff(person[order])) + 1)
    start = np.cumsum([0, *map(len, rows)])[:-1]
    design = _numbered([stratum[own].tobytes() for own in rows])
    draws = np.empty((n, len(labels)))
    if np.mean(np.bincount(design)[design] > 1) >= ENOUGH_SWAPPED:
        within = np.arange(len(order)) - start[person[order]]
        for draw in draws:
            draw[order] = labels[order[start[_within(design, rng)][person[order]] + within]]
        return draws, "between participants who had the same texts and conditions"
    own_label = labels[order[start]]
    if (labels == own_label[person]).all():
        design = _numbered([np.unique(control[own]).tobytes() for own in rows])
        for draw in draws:
            draw[:] = own_label[_within(design, rng)][person]
        return draws, "between participants who had the same conditions"
    for draw in draws:
        draw[:] = labels[_within(stratum, rng)]
    return draws, "between trials of the same text and condition"


def _within(group: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random permutation that keeps every entry in its group."""
    permutation = np.empty(len(group), int)
    permutation[np.argsort(group, kind="stable")] = np.lexsort((rng.random(len(group)), group))
    return permutation


def _numbered(keys: list[bytes]) -> np.ndarray:
    return pd.factorize(np.array(keys, object))[0]
