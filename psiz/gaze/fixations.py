"""Get fixations from a table whose rows are fixations, or an eye tracker's samples."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from psiz.gaze.roles import ColumnRoles
from psiz.readers.cells import key
from psiz.readers.errors import AmbiguityError, Answer

ROWS = ("fixations", "samples")
MIN_SAMPLES = 4  # in a typical fixation, for the slowest trackers
MIN_ROWS = 50  # fewer show no pattern
SAMPLE_INTERVALS = (0.0005, 0.05)  # seconds: 2,000 to 20 Hz
SMALL_STEP = 0.05  # of the spread of all the points: a saccade is longer


class Fixations(NamedTuple):
    rows: np.ndarray  # the first row of each
    points: np.ndarray  # (n_fixation, 2); NaN where unknown
    durations: np.ndarray | None
    n_sample: int  # the rows that they were made from, if those were samples


def find_fixations(looks: ColumnRoles, trial: np.ndarray, rows: str | None) -> Fixations:
    """`trial` has a code for each row. `rows` is one of `ROWS`, or None to find out."""
    table = looks.table
    points = np.column_stack([table.numbers(looks.require(a), missing=np.nan) for a in "xy"])
    name = looks.find("duration")
    durations = None if name is None else table.numbers(name, missing=np.nan)
    if rows == "fixations":
        return Fixations(np.arange(len(table)), points, durations, 0)

    is_fixating = _is_fixating(looks)
    kept = np.flatnonzero(is_fixating & ~np.isnan(points).any(axis=1))
    kept = kept[np.argsort(trial[kept], kind="stable")]

    def runs(marks: np.ndarray) -> np.ndarray:
        marked = np.column_stack([trial, marks])[kept]
        return np.cumsum(np.diff(marked, axis=0, prepend=np.nan).any(axis=1))

    index = looks.find("fixation")
    run = runs(points if index is None else table.codes(index)[0])
    n_needed = 1 if rows else 2 if index else MIN_SAMPLES  # rows in the average run
    if len(run) > n_needed * run.max(initial=0):
        return _merged(kept, run, points, durations, len(table))
    if index is None and (rows or _are_raw_samples(looks, kept, points, durations)):
        if is_fixating.all():
            raise _which_fixation(looks)
        return _merged(kept, runs(np.cumsum(~is_fixating)), points, durations, len(table))
    own = np.flatnonzero(is_fixating)
    return Fixations(own, points[own], None if durations is None else durations[own], 0)


def _is_fixating(looks: ColumnRoles) -> np.ndarray:
    """False for the rows of saccades and blinks, where the table marks them."""
    table, is_fixating = looks.table, np.ones(len(looks.table), bool)
    if index := looks.find("fixation"):
        is_fixating &= ~table.is_missing(index)
        # Some trackers fill the gaps with 0 or -1, which then comes back after every fixation.
        codes, texts = table.codes(index)
        n_run = np.bincount(codes[np.diff(codes, prepend=-1) != 0])
        is_filler = np.isin(texts, ["0", "-1"]) & (n_run > 0.45 * n_run.sum()) & (len(texts) > 2)
        is_fixating &= ~is_filler[codes]
    if event := looks.find("event"):
        codes, texts = table.codes(event)
        is_fixating &= np.array([key(text).startswith("fix") for text in texts])[codes]
        if not is_fixating.any():
            raise table.error(0, event, "is not 'Fixation', and no other row is either")
    return is_fixating


def _merged(
    rows: np.ndarray, run: np.ndarray, points: np.ndarray, durations: np.ndarray | None, n_row: int
) -> Fixations:
    """One fixation for each run of samples, at their mean position."""
    first = rows[np.unique(run, return_index=True)[1]]
    means = pd.DataFrame(points[rows]).groupby(run).mean().to_numpy()
    if durations is None:
        return Fixations(first, means, None, n_row)
    # Trackers repeat the fixation's duration in each row, or give each sample its own.
    by_run = pd.Series(durations[rows]).groupby(run)
    typical, size = by_run.median(), by_run.size()
    is_own = typical.median() <= 1e3 * SAMPLE_INTERVALS[1] and not _varies(typical.to_numpy())
    is_own = is_own and _varies((typical / size).to_numpy())
    return Fixations(
        first, means, (by_run.sum(min_count=1) if is_own else typical).to_numpy(), n_row
    )


def _are_raw_samples(
    looks: ColumnRoles, rows: np.ndarray, points: np.ndarray, durations: np.ndarray | None
) -> bool:
    """Whether the rows follow a tracker's clock, or hardly move from one to the next."""
    if len(rows) < MIN_ROWS:
        return False
    own = np.ones(len(rows)) if durations is None else durations[rows]
    if _varies(own) and np.mean(np.diff(own) != 0) > 0.5:
        return False  # each row has a duration of its own
    if time := looks.find("time"):
        steps = np.diff(looks.table.to_numbers(time)[rows])
        if len(steps := steps[steps > 0]) and not _varies(steps):
            seconds = np.median(steps) / np.array([1, 1e3, 1e6])  # the unit is not known
            if ((seconds >= SAMPLE_INTERVALS[0]) & (seconds <= SAMPLE_INTERVALS[1])).any():
                return True
    moves = np.hypot(*np.diff(points[rows], axis=0).T)
    return bool(0 < np.median(moves) < SMALL_STEP * np.hypot(*points[rows].std(axis=0)))


def _varies(times: np.ndarray) -> bool:
    """Whether they differ as fixations' durations do, and not as the ticks of a clock."""
    low, high = pd.Series(times).quantile([0.25, 0.75])
    return bool(high > 1.25 * low)


def _which_fixation(looks: ColumnRoles) -> AmbiguityError:
    question = (
        f"The rows of {looks.table.name} look like an eye tracker's samples, and nothing says "
        "which fixation each belongs to. Export fixations from the tracker's software, or say "
        "which column numbers them."
    )
    answers = [
        Answer("The column that numbers the fixations", {"columns": {"fixation": ...}}),
        Answer("Each row is a fixation after all", {"rows": "fixations"}),
    ]
    return AmbiguityError(question, "rows", [], answers)
