"""Fits that have each left out some participants, so that nobody is scored by their own trials."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz._internal.parallel import run_jobs
from psiz.trials import Observations
from psiz.trials.parts import as_parts, judged, people_of, person_index, with_named_groups
from psiz.utils.splits import deal

Fit = Callable[[list[Observations]], Any]

MIN_PEOPLE = 3
MIN_COVERAGE = 0.8  # of held-out trials, whose stimuli must all be in the training trials
MANY_TRIALS = 200_000


@dataclass(frozen=True, eq=False, repr=False)
class HeldOutFits:
    """What `fit_folds` returns.

    Attributes
    ----------
    parts : list of Observations
        The trials, without catch trials.
    fold_of : list of (n_trial,) int
        For each part, the fold in which each trial is held out; -1 if it never is.
    fits : dict of int to fit
        By fold. A fold whose training trials say nothing has none.
    by_participant : bool
        Whether the folds hold out whole participants, or single trials.
    """

    parts: list[Observations]
    fold_of: list[np.ndarray]
    fits: dict[int, Any]
    by_participant: bool

    @property
    def numbers(self) -> list[int]:
        """The folds that hold out any trial."""
        return np.setdiff1d(np.concatenate(self.fold_of), [-1]).tolist()

    def training(self, fold: int) -> list[Observations]:
        """The trials that one fold's fit learns from."""
        sides = zip(self.parts, self.fold_of, strict=True)
        return informative([obs.subset(fold_of != fold) for obs, fold_of in sides])

    def rows(self, part: int, fold: int, *, with_active: bool = False) -> np.ndarray:
        """The rows of a part that one fold can score: none if it learns nothing from the rest.

        Actively chosen trials are close calls, on which any fit would look worse than it is.
        """
        obs, is_test = self.parts[part], self.fold_of[part] == fold
        can_score = is_test.any() and informative([obs.subset(~is_test)])
        is_scored = is_test & (with_active | ~obs.is_active)
        return np.flatnonzero(is_scored) if can_score else np.empty(0, int)

    def held_out(self, part: int, *, with_active: bool = False) -> Iterator[tuple[int, np.ndarray]]:
        """Each fold that can score some rows of a part, with those rows."""
        for fold in self.numbers:
            if (rows := self.rows(part, fold, with_active=with_active)).size:
                yield fold, rows

    def __repr__(self) -> str:
        unit = "participants" if self.by_participant else "trials"
        return f"HeldOutFits({len(self.fits)} folds of {unit})"


def make_folds(obs: Any, *, n_fold: int | None = None, seed: int | None = 0) -> HeldOutFits:
    """Share out the trials as `fit_folds` does, and fit nothing."""
    parts = with_named_groups([judged(part).self_contained() for part in as_parts(obs)])
    n_trial = sum(map(len, parts))
    n_fold = (3 if n_trial > MANY_TRIALS else 5) if n_fold is None else n_fold
    checks.count("n_fold", n_fold, 2)
    rng = np.random.default_rng(seed)
    fold_of = _folds_of_people(parts, n_fold, rng)
    return HeldOutFits(
        parts,
        fold_of or [deal(len(part), n_fold, rng) for part in parts],
        {},
        by_participant=fold_of is not None,
    )


def fit_folds(
    obs: Any, fit: Fit, *, n_fold: int | None = None, seed: int = 0, n_jobs: int | None = None
) -> HeldOutFits:
    """Call ``fit(training trials)`` once for each fold, from scratch.

    Whole participants are held out if there are 3 or more and they judged mostly the same
    stimuli; otherwise single trials are. There are 5 folds by default, or 3 past 200,000 trials.
    """
    if not callable(fit):
        raise TypeError(
            "fit must be a function that fits trials, such as psiz.fit: a finished fit has seen "
            f"everyone's trials, and would flatter them. Got {type(fit).__name__}."
        )
    folds = make_folds(obs, n_fold=n_fold, seed=seed)
    numbers = folds.numbers
    job = partial(_fit_fold, fit, folds)
    fits = run_jobs(job, numbers, description="Held-out fits", n_jobs=n_jobs)
    folds.fits.update({n: emb for n, emb in zip(numbers, fits, strict=True) if emb is not None})
    return folds


def informative(parts: Sequence[Observations]) -> list[Observations]:
    """The sets that a fit can learn from."""
    kept = []
    for obs in filter(len, parts):
        try:
            obs.check_informative()
        except ValueError:
            continue
        kept.append(obs)
    return kept


def fit_quietly(fit: Fit, parts: list[Observations]) -> Any:
    """Fit some of a study, without the warnings that would be taken to be about all of it."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return fit(parts) if parts else None


def _fit_fold(fit: Fit, folds: HeldOutFits, fold: int) -> Any:
    return fit_quietly(fit, folds.training(fold))


def _folds_of_people(
    parts: list[Observations], n_fold: int, rng: np.random.Generator
) -> list[np.ndarray] | None:
    people = people_of(parts)
    if len(people) < MIN_PEOPLE:
        return None
    fold_of_person = np.append(deal(len(people), n_fold, rng), -1)
    fold_of = [fold_of_person[person_index(obs, people)] for obs in parts]
    return fold_of if _coverage(parts, fold_of, n_fold) >= MIN_COVERAGE else None


def _coverage(parts: list[Observations], fold_of: list[np.ndarray], n_fold: int) -> float:
    """The share of trials whose stimuli are all shown in another fold too."""
    names = [
        np.arange(obs.n_stimuli) if obs.stimulus_labels is None else obs.stimulus_labels
        for obs in parts
    ]
    codes, distinct = pd.factorize(np.concatenate(names))
    ids = np.split(codes, np.cumsum([len(each) for each in names]))
    shown = [
        np.append(own, -1).astype(np.int32)[obs.stimulus_set]
        for obs, own in zip(parts, ids, strict=False)
    ]
    is_in = np.zeros((len(distinct) + 1, n_fold + 1), bool)
    for stimuli, folds in zip(shown, fold_of, strict=True):
        is_in[stimuli, folds[:, None]] = True
    is_shared = np.append(is_in[:-1].sum(axis=1) > 1, True)
    return float(np.concatenate([is_shared[stimuli].all(axis=1) for stimuli in shown]).mean())
