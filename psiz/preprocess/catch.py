"""Catch trials show one stimulus twice, so they have a right answer."""

from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.trials import Observations
from psiz.utils.splits import AnyObservations

# Per trial: whether the answer is the best one, whether it passes, and a guess's chance to pass.
# The chance is NaN where the trial has no right answer.
Marks = tuple[np.ndarray, np.ndarray, np.ndarray]

_CREDIT_FOR_A_PASS = {"lenient": 1.0, "partial": 0.5, "strict": 0.0}


def identify_catch_trials(obs: Observations) -> np.ndarray:
    """(n_trial,) which trials show a stimulus twice, or were marked as checks."""
    return obs.is_catch


def remove_catch_trials(obs: AnyObservations) -> AnyObservations:
    """Copy without the catch trials. `psiz.fit` does this by itself."""
    return obs.subset(~obs.is_catch)


def grade_catch_trials(
    obs: Observations, grade_mode: str = "lenient"
) -> tuple[float, np.ndarray, np.ndarray]:
    """Grade each catch trial from 0 to 1.

    Parameters
    ----------
    grade_mode : "lenient", "partial" or "strict"
        The credit (1, 0.5 or 0) for choosing the query's copy but not first, or for rating a
        stimulus against itself in the upper half of the scale but not at its top.

    Returns
    -------
    mean : float
        NaN if no trial could be graded.
    grades : (n_catch,) float
        NaN for a trial that was marked as a check but has no answer that is known to be right.
    is_catch : (n_trial,) bool

    Examples
    --------
    >>> from psiz.trials import RankObservations
    >>> obs = RankObservations([[0, 0, 1, 2], [0, 1, 0, 2], [0, 1, 2, 3]], n_select=2)
    >>> grade_catch_trials(obs, "partial")
    (0.75, array([1. , 0.5]), array([ True,  True, False]))
    """
    grades, _ = grades_and_chance(obs, grade_mode)
    is_catch = obs.is_catch
    return float(pd.Series(grades).mean()), grades[is_catch], is_catch


def quality_control(
    obs: AnyObservations, grade_thresh: float = 1.0, grade_mode: str = "lenient"
) -> tuple[AnyObservations, pd.DataFrame]:
    """Drop the participants whose mean catch grade is below `grade_thresh`.

    Returns the remaining trials, and a table of agent_id, participant, grade and is_retained.
    Someone without catch trials is retained.
    """
    checks.number("grade_thresh", grade_thresh, 0, 1)
    names, index = obs.agents()
    grade = pd.Series(grades_and_chance(obs, grade_mode)[0]).groupby(index).mean().to_numpy()
    is_retained = ~(grade < grade_thresh)
    table = {"agent_id": np.unique(obs.agent_id), "participant": names, "grade": grade}
    return obs.subset(is_retained[index]), pd.DataFrame(table | {"is_retained": is_retained})


def grades_and_chance(obs: Observations, grade_mode: str) -> tuple[np.ndarray, np.ndarray]:
    """(n_trial,) grades, and a guess's chance to pass. Both are NaN without a right answer."""
    checks.option("grade_mode", grade_mode, _CREDIT_FOR_A_PASS)
    grades, chances = np.full((2, obs.n_trial), np.nan)
    rows = np.flatnonzero(obs.is_catch)
    if rows.size and obs.kind in _MARKERS:
        is_best, passes, chances[rows] = _MARKERS[obs.kind](obs, rows)
        credit = np.where(is_best, 1.0, passes * _CREDIT_FOR_A_PASS[grade_mode])
        grades[rows] = np.where(np.isnan(chances[rows]), np.nan, credit)
    return grades, chances


def _mark_rank(obs: Any, rows: np.ndarray) -> Marks:
    shown, n_select = obs.stimulus_set[rows], obs.n_select[rows]
    is_copy = shown[:, 1:] == shown[:, :1]
    has_copy = is_copy.any(axis=1)
    passes = has_copy & (is_copy.argmax(axis=1) < n_select)
    is_best = np.where(obs.is_ranked[rows], is_copy[:, 0], passes)
    return is_best, passes, np.where(has_copy, n_select / obs.n_reference[rows], np.nan)


def _mark_odd_one_out(obs: Any, rows: np.ndarray) -> Marks:
    shown, n_present = obs.stimulus_set[rows], obs.n_present[rows]
    is_single = ((shown[:, :, None] == shown[:, None]).sum(axis=2) == 1) & (shown >= 0)
    passes = is_single[np.arange(len(rows)), n_present - 1]
    chance = is_single.sum(axis=1) / n_present
    return passes, passes, np.where((chance > 0) & (chance < 1), chance, np.nan)


def _mark_rate(obs: Any, rows: np.ndarray) -> Marks:
    level, top = obs.rating_scale.level(obs.rating[rows]), obs.rating_scale.n_level - 1
    is_self = obs.stimulus_set[rows, 0] == obs.stimulus_set[rows, 1]
    return level == top, level > top / 2, np.where(is_self, (top + 1) // 2 / (top + 1), np.nan)


_MARKERS = {"rank": _mark_rank, "oddoneout": _mark_odd_one_out, "rate": _mark_rate}
