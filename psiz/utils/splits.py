"""Hold out trials, or whole participants."""

from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psiz._internal import checks
from psiz.trials import Observations

AnyObservations = TypeVar("AnyObservations", bound=Observations)
Indices = tuple[np.ndarray, np.ndarray]


def deal(n_unit: int, n_fold: int, seed: Any) -> np.ndarray:
    """(n_unit,) a random fold for each trial or participant. Fold sizes differ by at most 1."""
    return np.random.default_rng(seed).permutation(n_unit) % n_fold


def fold_indices(
    n_row: int,
    n_fold: int,
    *,
    groups: ArrayLike | None = None,
    shuffle: bool = True,
    seed: int | None = 0,
) -> list[Indices]:
    """(train, test) row indices for each fold. A group's rows stay on one side.

    Without `shuffle`, the folds are runs of rows or groups.
    """
    unit, n_unit, what = _units(n_row, groups)
    if checks.count("n_fold", n_fold, 2) > n_unit:
        raise ValueError(f"n_fold is {n_fold}, but there are only {n_unit} {what} to share out.")
    dealt = deal(n_unit, n_fold, seed)
    fold_of = (dealt if shuffle else np.sort(dealt))[unit]
    return [_sides(fold_of == fold) for fold in range(n_fold)]


def holdout_indices(
    n_row: int,
    test_fraction: float,
    *,
    groups: ArrayLike | None = None,
    shuffle: bool = True,
    seed: int | None = 0,
) -> Indices:
    """(train, test) row indices, neither empty. A group's rows stay on one side.

    Without `shuffle`, the last rows or groups are held out.
    """
    checks.number("test_fraction", test_fraction, 0, 1, strict=True)
    unit, n_unit, what = _units(n_row, groups)
    if n_unit < 2:
        raise ValueError(f"A split needs at least 2 {what}; got {n_unit}.")
    n_test = np.clip(round(test_fraction * n_unit), 1, n_unit - 1)
    place = deal(n_unit, n_unit, seed)[unit] if shuffle else n_unit - 1 - unit
    return _sides(place < n_test)


def split(
    obs: AnyObservations,
    test_fraction: float = 0.2,
    *,
    by_participant: bool = False,
    seed: int | None = 0,
) -> tuple[AnyObservations, AnyObservations]:
    """Split into (train, test) at random; `by_participant` keeps each participant on one side."""
    groups = obs.agent_id if by_participant else None
    train, test = holdout_indices(obs.n_trial, test_fraction, groups=groups, seed=seed)
    return obs.subset(train), obs.subset(test)


def folds(
    obs: AnyObservations, n_fold: int = 5, *, by_participant: bool = False, seed: int | None = 0
) -> list[tuple[AnyObservations, AnyObservations]]:
    """(train, test) for each fold; `by_participant` keeps each participant on one side."""
    groups = obs.agent_id if by_participant else None
    sides = fold_indices(obs.n_trial, n_fold, groups=groups, seed=seed)
    return [(obs.subset(train), obs.subset(test)) for train, test in sides]


def standard_split(
    obs: AnyObservations,
    shuffle: bool = False,
    seed: int | None = None,
    *,
    by_participant: bool = False,
) -> tuple[AnyObservations, AnyObservations, AnyObservations]:
    """Split 80/10/10 into (train, validation, test).

    Each trial configuration is shared out evenly or, with `by_participant`, the participants are.
    Giving a `seed` implies `shuffle`.
    """
    unit, n_unit, what = _units(obs.n_trial, obs.agent_id if by_participant else None)
    if n_unit < 3:
        raise ValueError(f"A three-way split needs at least 3 {what}; got {n_unit}.")
    order = np.arange(n_unit)
    if shuffle or seed is not None:
        order = deal(n_unit, n_unit, seed)
    if not by_participant:
        order = order[np.argsort(obs.config_idx[order], kind="stable")]
    tenth = np.argsort(order)[unit] % 10
    return obs.subset((tenth == 0) | (tenth > 2)), obs.subset(tenth == 1), obs.subset(tenth == 2)


def _units(n_row: int, groups: ArrayLike | None) -> tuple[np.ndarray, int, str]:
    if groups is None:
        return np.arange(n_row), n_row, "rows"
    if np.shape(groups) != (n_row,):
        raise ValueError(f"groups must have one entry per row ({n_row}); got {np.shape(groups)}.")
    unit, distinct = pd.factorize(np.asarray(groups), use_na_sentinel=False)
    return unit, len(distinct), "participants or groups"


def _sides(is_test: np.ndarray) -> Indices:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)
