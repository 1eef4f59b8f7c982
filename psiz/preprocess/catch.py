"""Catch trials show one stimulus twice, so they have a right answer."""

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.trials import Observations
from psiz.utils.splits import AnyObservations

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
    if rows.size:
        is_best, passes, chances[rows] = obs.mark_catch_trials(rows)
        credit = np.where(is_best, 1.0, passes * _CREDIT_FOR_A_PASS[grade_mode])
        grades[rows] = np.where(np.isnan(chances[rows]), np.nan, credit)
    return grades, chances
