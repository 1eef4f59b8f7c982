"""Dockets as sheets and jsPsych timeline variables, by label and in screen order."""

import json
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks, storage
from psiz.trials import Observations, Trials

KINDS = ("rank", "oddoneout", "rate", "sort")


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
    checks.option("The kind of a sheet's trials", trials.kind, KINDS)
    columns: dict[str, Any] = {"participant": None, "trial": np.arange(1, trials.n_trial + 1)}
    if is_answered and trials.has_agents:
        people, index = trials.agents()
        columns["participant"] = people[index]
    if is_answered and (trials.group_labels is not None or trials.group_id.any()):
        groups = trials.group_labels
        columns["group"] = trials.group_id if groups is None else groups[trials.group_id]
    if trials.kind == "sort":
        row, card = np.nonzero(trials.is_present())
        cards = pd.DataFrame(columns).iloc[row].reset_index(drop=True)
        pile = trials.pile[row, card] + 1 if is_answered else None
        return cards.assign(stimulus=names[trials.stimulus_set[row, card]], pile=pile)
    shown, answers = names[_on_screen(trials)], names[trials.stimulus_set]
    if not is_answered:
        answers[:] = None
    if trials.kind == "rank":
        columns |= {"query": shown[:, 0], **_numbered("reference", shown[:, 1:])}
        columns["n_select"] = trials.n_select
        if not trials.is_ranked.all():
            columns["is_ranked"] = trials.is_ranked
        is_select = trials.is_select(compress=True)
        answers = answers[:, 1 : is_select.shape[1] + 1]
        answers[~is_select] = None
        return pd.DataFrame(columns | _numbered("choice", answers))
    columns |= _numbered("stimulus", shown)
    if trials.kind == "oddoneout":
        columns["odd"] = answers[np.arange(trials.n_trial), trials.n_present - 1]
    elif is_answered:
        columns[f"{trials.higher_means}ity"] = trials.rating
    else:
        columns["similarity"] = None
    return pd.DataFrame(columns)


def to_timeline(docket: Any) -> list[dict[str, Any]]:
    """A docket as jsPsych timeline variables, numbered as in `to_sheet`.

    Every trial has `trial` and `is_catch`. Rank trials add `query`, `references`, `n_select` and
    `is_ranked`; the other kinds add `stimuli`.
    """
    rows = _names(docket)[docket.stimulus_set].tolist()
    shown = [row[:count] for row, count in zip(rows, docket.n_present, strict=True)]
    columns: dict[str, Any] = {"trial": range(1, docket.n_trial + 1)}
    if docket.kind == "rank":
        columns |= {"query": [row[0] for row in shown], "references": [row[1:] for row in shown]}
        columns |= {"n_select": docket.n_select.tolist(), "is_ranked": docket.is_ranked.tolist()}
    else:
        columns["stimuli"] = shown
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


def _numbered(stem: str, cells: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{stem}_{number}": column for number, column in enumerate(cells.T, 1)}
