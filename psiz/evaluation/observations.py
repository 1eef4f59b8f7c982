"""Similarity judgments in the format of the evaluation."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import combinations, permutations
from math import comb, perm
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.evaluation.items import parse_term
from psiz.trials import Observations

MAX_OPTIONS = 2_000

RANK, ODD_ONE_OUT = "similarity-rank", "similarity-odd-one-out"
RATE, SORT = "similarity-rate", "similarity-sort"

Cells = tuple[str, str, Any]  # task, choices and response


def from_observations(obs: Observations) -> pd.DataFrame:
    """One row for each judgment, ready for `evaluate`. Catch trials are left out.

    Rows keep their order within each person. Stimuli are named by their labels, or else their
    indices, and listed in the order of the screen or of their names, which hides the answer.

    A rank trial's task is the query and its choices are every possible answer: ``a``, or ``a/b``
    if ranked, or ``a;b`` if not. An odd-one-out trial offers its stimuli. A rating is a free
    response, and so is a sort, whose piles read ``a;b/c``.

    >>> from psiz.trials import RankObservations
    >>> obs = RankObservations([[0, 2, 1]], agent_id=7, stimulus_labels=["owl", "jay", "hawk"])
    >>> from_observations(obs)[["id", "task", "choices", "response"]].values.tolist()
    [[7, 'owl', 'hawk|jay', 'hawk']]
    """
    checks.option("the kind of obs", getattr(obs, "kind", type(obs).__name__), _KINDS)
    if not obs.has_agents:
        raise ValueError("obs does not say who answered; give it an agent_id for each trial.")
    obs = obs.subset(~obs.is_catch & (obs.weight > 0))
    rule = "be 1, since each row is scored as one person's one answer"
    checks.require("weight", obs.weight, obs.weight == 1, rule)
    domain, response_type, make_cells = _KINDS[obs.kind]
    labels = range(obs.n_stimuli) if obs.stimulus_labels is None else obs.stimulus_labels
    names = np.array([_escape(str(label)) for label in labels], object)
    table = pd.DataFrame(make_cells(obs, names), columns=["task", "choices", "response"])
    ids = obs.agent_id if obs.agent_labels is None else obs.agent_labels[obs.agent_id]
    table.insert(0, "id", ids)
    table.insert(1, "sequence", table.groupby("id").cumcount())
    table = table.assign(response_type=response_type, domain=domain)
    if obs.group_id.any():
        groups = obs.group_labels
        table["group"] = obs.group_id if groups is None else groups[obs.group_id]
    if obs.session_id.any():
        table["session"] = obs.session_id
    if (obs.rt_ms >= 0).any():
        table["rt_ms"] = np.where(obs.rt_ms >= 0, obs.rt_ms, np.nan)
    return table


def _escape(label: str) -> str:
    """Percent-encode what would split a cell, be trimmed, or be respelt as a number is."""
    text = re.sub(r"[%;/|]|^[\s']|\s$", lambda match: _percent(match[0]), label)
    is_respelt = str(term := parse_term(text)) != text or isinstance(term, float)
    if is_respelt or (text.lower() in ("true", "false")):
        return _percent(text[0]) + text[1:]
    return text or "%"


def _percent(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode())


def _rows(obs: Observations, names: np.ndarray) -> Iterator[tuple[list[str], list[int]]]:
    """Each trial's stimuli as stored, and their columns in an order that hides the answer."""
    place = np.argsort(np.argsort(names))[obs.stimulus_set]
    if obs.position is not None:
        place = obs.position.astype(np.int64) * len(names) + place
    order = np.argsort(np.where(obs.is_present(), place, np.iinfo(np.int64).max), axis=1)
    for row, columns, n in zip(names[obs.stimulus_set], order, obs.n_present, strict=True):
        yield row[:n].tolist(), columns[:n].tolist()


def _rank(obs: Any, names: np.ndarray) -> Iterator[Cells]:
    designs = zip(obs.n_select.tolist(), obs.is_ranked.tolist(), strict=True)
    for (row, order), (n_select, is_ranked) in zip(_rows(obs, names), designs, strict=True):
        references = [row[column] for column in order if column]
        joint = "/" if is_ranked else ";"
        options = [
            joint.join([references[place] for place in outcome])
            for outcome in _outcomes(len(references), n_select, is_ranked)
        ]
        chosen = range(1, n_select + 1) if is_ranked else [c for c in order if 0 < c <= n_select]
        yield row[0], "|".join(options), joint.join(row[column] for column in chosen)


@lru_cache
def _outcomes(n_reference: int, n_select: int, is_ranked: bool) -> list[tuple[int, ...]]:
    if (n_option := (perm if is_ranked else comb)(n_reference, n_select)) > MAX_OPTIONS:
        raise ValueError(
            f"Choosing {n_select} of {n_reference} has {n_option:,} possible answers; a trial "
            f"can offer at most {MAX_OPTIONS:,}."
        )
    return list((permutations if is_ranked else combinations)(range(n_reference), n_select))


def _odd_one_out(obs: Any, names: np.ndarray) -> Iterator[Cells]:
    for row, order in _rows(obs, names):
        yield ";".join(sorted(row)), "|".join(row[column] for column in order), row[-1]


def _rate(obs: Any, names: np.ndarray) -> Iterator[Cells]:
    scale = obs.rating_scale
    ends = ";".join(f"{end:g}" for end in scale.values[[0, -1]])  # least alike first
    is_whole = (obs.rating == np.round(obs.rating)).all()
    ratings = (obs.rating.astype(int) if is_whole else obs.rating).tolist()
    for (row, _), rating in zip(_rows(obs, names), ratings, strict=True):
        yield ";".join(sorted(row)), ends, rating


def _sort(obs: Any, names: np.ndarray) -> Iterator[Cells]:
    for (row, _), numbers in zip(_rows(obs, names), obs.pile.tolist(), strict=True):
        piles: dict[int, list[str]] = {}
        for card, number in sorted(zip(row, numbers, strict=False)):
            piles.setdefault(number, []).append(card)
        cards = ";".join(sorted(row))
        yield cards, cards, "/".join(map(";".join, piles.values()))


_KINDS: dict[str, tuple[str, str, Callable[[Any, np.ndarray], Iterator[Cells]]]] = {
    "rank": (RANK, "single-choice", _rank),
    "oddoneout": (ODD_ONE_OUT, "single-choice", _odd_one_out),
    "rate": (RATE, "free", _rate),
    "sort": (SORT, "free", _sort),
}
