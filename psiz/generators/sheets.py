"""Dockets as sheets and jsPsych timeline variables, by label and in screen order."""

import json
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import storage
from psiz.trials import Observations, Trials


def to_sheet(trials: Any) -> pd.DataFrame:
    """A docket, with blank answers, or observations as a table that `psiz.read` reads.

    Write it with `psiz.export.write_csv`. Stimuli without labels go by their index.

    >>> from psiz.trials import RankDocket
    >>> to_sheet(RankDocket([[0, 2, 1]], stimulus_labels=["fig", "kiwi", "lime"])).iloc[0].dropna()
    trial             1
    query           fig
    reference_1    lime
    reference_2    kiwi
    n_select          1
    Name: 0, dtype: object
    """
    names, is_answered = _names(trials), isinstance(trials, Observations)
    columns: dict[str, Any] = {"participant": None, "trial": np.arange(1, trials.n_trial + 1)}
    if is_answered and trials.has_agents:
        people, index = trials.agents()
        columns["participant"] = people[index]
    if is_answered and (trials.group_labels is not None or trials.group_id.any()):
        groups = trials.group_labels
        columns["group"] = trials.group_id if groups is None else groups[trials.group_id]
    answered = names[trials.stimulus_set] if is_answered else None
    columns |= trials.sheet_columns(names[_on_screen(trials)], answered)
    if max(map(np.ndim, columns.values())) == 2:
        cells = np.nonzero(trials.is_present())
        columns = {
            name: values[cells[: np.ndim(values)]] if np.ndim(values) else values
            for name, values in columns.items()
        }
    return pd.DataFrame(columns)


def to_timeline(docket: Any) -> list[dict[str, Any]]:
    """A docket as jsPsych timeline variables, numbered as in `to_sheet`.

    Every trial has `trial` and `is_catch`. Rank trials add `query`, `references`, `n_select` and
    `is_ranked`; the other kinds add `stimuli`.
    """
    rows = _names(docket)[docket.stimulus_set].tolist()
    shown = [row[:count] for row, count in zip(rows, docket.n_present, strict=True)]
    columns: dict[str, Any] = {"trial": range(1, docket.n_trial + 1)}
    columns |= docket.timeline_variables(shown)
    columns["is_catch"] = docket.is_catch.tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def write_timeline(docket: Any, path: storage.PathLike) -> None:
    """Write `to_timeline` as JSON, which may also be pasted into a page's script."""
    text = json.dumps(to_timeline(docket)).replace("<", "\\u003c")
    with storage.atomic_path(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def _names(trials: Trials) -> np.ndarray:
    """The labels, and None for the padding's index of -1."""
    if not isinstance(trials, Trials):
        raise TypeError(f"Expected a docket or observations; got {type(trials).__name__}.")
    labels = trials.stimulus_labels
    return np.array([*(map(str, range(trials.n_stimuli)) if labels is None else labels), None])


def _on_screen(trials: Trials) -> np.ndarray:
    """`stimulus_set` in the order shown, where that is known."""
    if (position := getattr(trials, "position", None)) is None:
        return trials.stimulus_set
    order = np.argsort(np.where(trials.is_present(), position, np.inf), kind="stable")
    return np.take_along_axis(trials.stimulus_set, order, axis=1)
