"""One table of every check on every participant."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import scipy

from psiz._internal import checks
from psiz.preprocess.agreement import agreement
from psiz.preprocess.catch import grades_and_chance
from psiz.preprocess.folds import Fit, HeldOutFits, fit_folds
from psiz.trials import Observations, RateObservations
from psiz.trials.parts import as_parts, people_of, person_index

MIN_RT_MS = 300.0
FAST_FRACTION = 0.25  # of the median time for trials of the same size
SAME_ANSWER_P = 0.001
ABOVE_CHANCE_Z, BELOW_TYPICAL_Z = 2.0, 1.645
REVERSED_Z = -3.5

# For tables that people read.
HEADINGS = {
    "participant": "participant",
    "n_trial": "trials",
    "agreement": "agreement",
    "agreement_z": "z",
    "catch_score": "catch",
    "median_rt_ms": "median ms",
    "fast_share": "fast",
    "same_answer_share": "same",
}
RULES = {
    "failed catch trials": "missed two or more, and scored nearer to guessing than to perfect",
    "too fast": f"gave most answers in under {MIN_RT_MS:.0f} ms or a quarter of the usual time",
    "same answer": f"chose one position on {Observations.same_answer_share:.0%} or more of "
    f"trials, or one rating on {RateObservations.same_answer_share:.0%}, which others did not",
    "at chance": "agreed with a map of the others no better than guessing would "
    f"(z < {ABOVE_CHANCE_Z:g}), and reliably worse than a typical participant on those trials",
    "reversed": f"disagreed with a map of the others far more than guessing would "
    f"(z < {REVERSED_Z:g}), as someone does who has the scale or the question the wrong way round",
}


def check_participants(
    obs: Any, fit: Fit | HeldOutFits | None = None, *, seed: int = 0, n_jobs: int | None = None
) -> pd.DataFrame:
    """Look for participants who did not do the task. Nobody is removed.

    Parameters
    ----------
    obs : Observations, or a list of them
    fit : function, optional
        Pass `psiz.fit` to check each person against a map of the others. It is called up to five
        times. The result of `fit_folds` serves too. Without it, agreement is not checked.

    Returns
    -------
    DataFrame
        A row for each participant, and NaN where the data do not allow a check:
        `participant`, `flagged`, `reasons`, `n_trial` (without catch trials), `agreement` (a
        correlation; 0 is guessing), `agreement_z`, `n_catch`, `catch_score`, `median_rt_ms`,
        `fast_share` and `same_answer_share`.

    Examples
    --------
    >>> import psiz
    >>> obs, catalog = psiz.datasets.load("simulated-colors")
    >>> table = check_participants(obs)
    >>> table.participant[table.flagged].tolist()
    ['sim07', 'sim22']
    """
    parts = as_parts(obs)
    people = people_of(parts)
    trials = pd.concat([_per_trial(part, n, people) for n, part in enumerate(parts)])
    trials = trials[trials.person >= 0]
    by_person = trials.groupby("person")
    sums, means = by_person[["is_catch", "is_missed"]].sum(), by_person[_AVERAGED].mean()
    if fit is not None and not isinstance(fit, HeldOutFits) and len(people) > 1:
        fit = fit_folds(parts, fit, seed=seed, n_jobs=n_jobs)
    agrees = pd.DataFrame(np.nan, sums.index, ["agreement", "agreement_z", "typical_z"])
    if isinstance(fit, HeldOutFits) and fit.by_participant:
        agrees = agreement(fit, people).reset_index(drop=True)
    same = _same_answer(trials[~trials.is_catch].dropna(subset="answer")).reindex(sums.index)
    bar = np.minimum(ABOVE_CHANCE_Z, agrees.typical_z - BELOW_TYPICAL_Z)
    is_reversed = agrees.agreement_z < REVERSED_Z
    is_at_chance = (agrees.agreement_z < bar) & (agrees.typical_z >= ABOVE_CHANCE_Z) & ~is_reversed
    failures = [
        (sums.is_missed >= 2) & (means.grade < (1 + means.chance) / 2),
        means.is_fast > 0.5,
        (same.share >= means.most_same - 1e-9) & (same.p < SAME_ANSWER_P),
        is_at_chance & (means.is_shared < 0.5),
        is_reversed,
    ]
    is_failed, names = np.column_stack(failures).astype(bool), np.array(list(RULES))
    return pd.DataFrame(
        {
            "participant": people.to_numpy(),
            "flagged": is_failed.any(axis=1),
            "reasons": np.array([", ".join(names[row]) for row in is_failed], object),
            "n_trial": by_person.size() - sums.is_catch,
            "agreement": agrees.agreement,
            "agreement_z": agrees.agreement_z,
            "n_catch": sums.is_catch,
            "catch_score": means.grade,
            "median_rt_ms": by_person.rt_ms.median(),
            "fast_share": means.is_fast,
            "same_answer_share": same.share,
        }
    ).reset_index(drop=True)


def exclude_participants(obs: Any, participants: Iterable[Any]) -> Any:
    """Copy `obs`, or a list of sets, without the participants of these names.

    For those that `check_participants` flagged, pass ``table.participant[table.flagged]``.
    """
    parts = as_parts(obs)
    names = [participants] if isinstance(participants, str) else participants
    excluded = pd.Index(checks.labels("participants", names, unique=False), dtype=object).unique()
    people = people_of(parts)
    if len(unknown := excluded.difference(people)):
        known = f"are {checks.listing(people, 5)}" if len(people) else "are not named"
        raise ValueError(
            f"Cannot exclude {checks.listing(unknown)}: the trials' participants {known}."
        )
    kept = [part.subset(person_index(part, excluded) < 0) for part in parts]
    if len(excluded) and not any(map(len, kept)):
        raise ValueError(f"Excluding all {len(people):,} participants would leave no trials.")
    return kept[0] if parts[0] is obs else [part for part in kept if len(part)]


_AVERAGED = ["grade", "chance", "is_fast", "most_same", "is_shared"]


def _per_trial(obs: Observations, part: int, people: pd.Index) -> pd.DataFrame:
    grade, chance = grades_and_chance(obs, "lenient")
    rt_ms = pd.Series(np.where(obs.rt_ms > 0, obs.rt_ms, np.nan))
    limit = np.maximum(FAST_FRACTION * rt_ms.groupby(obs.n_present).transform("median"), MIN_RT_MS)
    answer, n_option = obs.buttons()
    columns = {
        "person": person_index(obs, people),
        "is_catch": obs.is_catch,
        "grade": grade,
        "chance": chance,
        "is_missed": grade < 1,
        "rt_ms": rt_ms,
        "is_fast": (rt_ms < limit).astype(float).where(rt_ms.notna()),
        "design": obs.n_present + 10_000 * part,
        "answer": np.where(answer >= 0, answer, np.nan),
        "n_option": n_option,
        "is_shared": obs.is_corroborated(),
        "most_same": obs.same_answer_share,
    }
    return pd.DataFrame(columns)


def _same_answer(trials: pd.DataFrame) -> pd.DataFrame:
    """Each person's share of their favourite answer, and its p value at the others' rate.

    The others' rate spares a file that lists the choice first, and a scale used mostly at one end.
    """
    cells = trials.groupby(["person", "design", "answer"]).n_option.agg(["size", "first"])
    own = cells["size"]
    n_own, of_answer, of_design = (
        own.groupby(level=levels).transform("sum")
        for levels in (["person", "design"], ["design", "answer"], "design")
    )
    rate = (of_answer - own + 1) / (of_design - n_own + cells["first"])
    cells = pd.DataFrame({"hits": own, "n": n_own, "expected": rate * n_own, "n_design": 1})
    favourite = cells.sort_values("hits").groupby(level=["person", "design"]).tail(1)
    sums = favourite.groupby(level="person").sum()
    # The first answer in each design only says which one is the favourite.
    hits, n = sums.hits - sums.n_design, sums.n - sums.n_design
    p = scipy.special.bdtrc(hits - 1, n, sums.expected / sums.n) if len(sums) else np.nan
    return pd.DataFrame({"share": sums.hits / sums.n, "p": p})
