"""A study as a list of sets of trials, one for each kind."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from psiz.trials.observations import Observations


def as_parts(obs: Any, name: str = "obs") -> list[Observations]:
    """One set of observations, or several, as a list."""
    parts = list(obs) if isinstance(obs, list | tuple) else [obs]
    if not parts:
        raise ValueError(f"{name} is an empty list: there are no trials.")
    for part in parts:
        if not isinstance(part, Observations):
            raise TypeError(
                f"{name} must be judged trials, such as psiz.trials.RankObservations, or a list "
                f"of them; got {type(part).__name__}."
            )
    return parts


def part_names(parts: Sequence[Observations]) -> list[str]:
    """Each set's kind, numbered where a kind comes again."""
    seen: Counter[str] = Counter()
    names = []
    for obs in parts:
        seen[obs.kind] += 1
        names.append(obs.kind if seen[obs.kind] == 1 else f"{obs.kind} {seen[obs.kind]}")
    return names


def judged(obs: Observations) -> Observations:
    """The trials that a fit learns from: no catch trials, and none of weight 0."""
    is_kept = ~obs.is_catch & (obs.weight > 0)
    return obs if is_kept.all() else obs.subset(is_kept)


def people_of(parts: Sequence[Observations]) -> pd.Index:
    """The participants' names, each once. One name in two sets is one person."""
    names = [name for obs in parts if obs.has_agents for name in obs.agents()[0]]
    return pd.Index(dict.fromkeys(names).keys(), dtype=object, name="participant")


def person_index(obs: Observations, people: pd.Index) -> np.ndarray:
    """(n_trial,) places in `people`; -1 for anyone else."""
    if not obs.has_agents:
        return np.full(obs.n_trial, -1)
    names, index = obs.agents()
    return people.get_indexer(pd.Index(names, dtype=object))[index]


def with_named_groups(parts: Sequence[Observations]) -> list[Observations]:
    """Where bare ids tell groups apart, make the ids their labels, so that gaps mean nothing."""
    ids = np.unique(np.concatenate([pd.unique(obs.group_id) for obs in parts]))
    if len(ids) < 2 or any(obs.group_labels is not None for obs in parts):
        return list(parts)
    return [
        obs.replace(group_id=np.searchsorted(ids, obs.group_id), group_labels=ids) for obs in parts
    ]
