"""Share preferences out between training and testing."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from psiz import utils
from psiz._internal import checks
from psiz.preference.data import Preferences
from psiz.preference.identity import column_codes, combined

EVALUATIONS = ("kfold", "holdout", "none")
SPLITS = ("object", "pair", "participant")

Sides = tuple[Preferences, Preferences]


class TooFewError(ValueError):
    """There are too few objects, pairs or people for the folds asked for."""


def made_folds(
    data: Preferences,
    split: str,
    evaluation: str,
    *,
    n_fold: int,
    test_fraction: float,
    shuffle: bool,
    seed: int | None,
) -> list[Sides]:
    """(train, test) for each fold. Either side may turn out to have no pairs."""
    if evaluation == "none":
        return []
    data = _with_listed_pairs(data, seed) if split == "pair" else data
    share = 1 / checks.count("n_fold", n_fold, 2) if evaluation == "kfold" else test_fraction
    unit = pd.factorize(_units(data, split, share))[0]
    n_unit = unit.max() + 1
    needed = n_fold if evaluation == "kfold" else 2
    if n_unit < needed:
        hint = " Without ids, rows with the same features are one object. You may split by pair."
        raise TooFewError(
            f"This evaluation needs {needed} {split}s, but there are only {n_unit}."
            + hint * (split == "object" and not data.has_ids)
        )
    if evaluation == "kfold":
        folds = utils.fold_indices(n_unit, n_fold, shuffle=shuffle, seed=seed)
    else:
        folds = [utils.holdout_indices(n_unit, test_fraction, shuffle=shuffle, seed=seed)]
    of_pairs = split != "object" and data.listed is not None
    return list(_sides(data, (np.isin(unit, test) for _, test in folds), of_pairs))


def given_folds(data: Preferences, folds: ArrayLike, split: str) -> tuple[list[Sides], str]:
    """The folds of a number for each object or each pair, and what that split amounts to."""
    numbers = checks.integers("folds", folds, low=-1)
    fits_pairs = data.listed is not None and numbers.shape == (data.n_pair,)
    fits_objects = numbers.shape in ((data.n_object,), (data.n_row,))
    if not fits_pairs and not fits_objects:
        pairs = "" if data.listed is None else f" or each of the {data.n_pair:,} pairs"
        raise ValueError(
            f"folds must have a number for each of the {data.n_object:,} objects{pairs}; "
            f"got shape {numbers.shape}."
        )
    names = np.unique(numbers[numbers >= 0])
    if not 0 < len(names) <= 10_000:
        raise ValueError(f"folds must name 1 to 10,000 folds, from 0; got {len(names):,}.")
    of_pairs = fits_pairs and (split != "object" or not fits_objects)
    if not of_pairs:
        by_row = numbers if len(numbers) == data.n_row else numbers[data.object_of_row]
        numbers = by_row[data.objects]
    sides = list(_sides(data, (numbers == name for name in names), of_pairs))
    if not _shares(sides, _objects):
        return sides, "object"
    has_new_people = data.participant is not None and not _shares(sides, _people)
    return sides, "participant" if has_new_people else "pair"


def describe(folds: list[Sides], split: str, included: list[str]) -> str:
    """What the test parts hold that training does not, as the folds themselves show it."""
    if not folds:
        return "not tested on held-out pairs"
    if _shares(folds, _objects):
        if split == "participant" and not _shares(folds, _people):
            return "split by participant: test people are new, but their objects may be known"
        return f"split by {split}: test objects may have been seen in training"
    features = folds[0][0].features[included]
    twins = combined(list(column_codes(features).values()), len(features))
    if _shares(folds, lambda side: twins[side.objects]):
        return f"split by {split}: test objects are new, but some look like ones seen in training"
    return f"split by {split}: no test object was seen in training"


def _shares(folds: list[Sides], codes: Callable[[Preferences], np.ndarray]) -> bool:
    return any(np.isin(codes(test), codes(train)).any() for train, test in folds)


def _objects(data: Preferences) -> np.ndarray:
    return data.identity[data.objects]


def _sides(data: Preferences, masks: Iterator[np.ndarray], of_pairs: bool) -> Iterator[Sides]:
    for is_test in masks:
        if of_pairs:
            yield data.only(~is_test), data.only(is_test)
        else:
            yield data.among(data.objects[~is_test]), data.among(data.objects[is_test])


def _units(data: Preferences, split: str, test_share: float) -> np.ndarray:
    """What must stay together, for each listed pair or else for each object in use."""
    if split == "participant":
        return _people(data)
    if split == "pair":
        return np.arange(data.n_pair) if data.choice_set is None else data.choice_set
    if data.listed is not None:
        # Where the pairs form small islands, holding out whole islands wastes no pair.
        first, second = data.identity[data.listed].T
        links = sparse.coo_array((np.ones(len(first)), (first, second)), (data.n_row,) * 2)
        island = sparse.csgraph.connected_components(links, directed=False)[1]
        if np.bincount(island[first]).max() <= data.n_pair * min(test_share, 1 - test_share) / 2:
            return island[_objects(data)]
    return _objects(data)


def _people(data: Preferences) -> np.ndarray:
    if data.participant is None:
        raise ValueError("A split by participant needs to know who judged what; give participant.")
    return data.participant if data.listed is not None else data.participant[data.objects]


def _with_listed_pairs(data: Preferences, seed: int | None) -> Preferences:
    if data.listed is not None:
        return data
    return replace(data, listed=data.pairs(seed=seed), participant=None)
