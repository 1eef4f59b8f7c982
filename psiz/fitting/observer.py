"""A model as one participant of one group sees it."""

from typing import Any

import numpy as np

from psiz._internal import checks
from psiz.fitting.proxy import Proxy
from psiz.keras.backend import Tensor
from psiz.keras.layers import Behavior, RateBehavior
from psiz.keras.layers.base import Context
from psiz.keras.layers.behavior import behavior_class
from psiz.trials.kinds import Kind, find


def as_proxy(model: Any) -> Proxy:
    return model if isinstance(model, Proxy) else Proxy(model)


class Observer:
    """The map, kernel and response with which someone judges trials of one kind.

    A participant whom the fit does not know by name is its typical one.

    Attributes
    ----------
    loc, scale : (n_stimuli, n_dim)
        The posterior's means and deviations. A point estimate's `scale` is None.
    """

    def __init__(
        self,
        emb: Proxy,
        kind: str | Kind,
        group_id: int | str = 0,
        agent_id: int | str | None = None,
    ) -> None:
        self.model = model = emb.model
        self.response = model.response(own_behavior(emb, kind) or _plain(kind))
        self.is_euclidean = model.kernel.is_euclidean
        group, agent = (0 if isinstance(x, str | None) else x for x in (group_id, agent_id))
        if 1 in model.n_groups:
            group = int(model.labels.group_index(group_id, model.n_groups[1]))
        if 2 in model.n_groups:
            agent = checks.count("agent_id", agent_id or 0, 0, model.n_groups[2] - 1)
        people = model.labels.people[: model.n_person or 0]
        is_known = agent_id is not None and str(agent_id) in people
        self.context = Context.of(group, agent, people.index(str(agent_id)) + 1 if is_known else 0)
        map_id = self.context.at_level(model.stimuli.group_level).item()
        self.loc, self.scale = model.stimuli.moments(map_id)

    def pair_columns(self, n_column: int) -> tuple[np.ndarray, np.ndarray]:
        return self.response.behavior.observations.pair_columns(n_column)

    def log_similarity(self, z_a: Tensor, z_b: Tensor) -> Tensor:
        """Between points whose coordinates lie on the last axis."""
        return self.model.kernel.log_similarity_between(z_a, z_b, self.context, self.is_euclidean)

    @property
    def batch(self) -> dict[str, np.ndarray]:
        """What the response needs to know of who is answering."""
        return {"person": self.context.person}


def own_behavior(emb: Proxy, kind: str | Kind) -> Any:
    """The model's first behaviour layer for this kind of trial, if it has one."""
    return next((b for b in emb.model.behaviors if b.observations.family is find(kind)), None)


def _plain(kind: str | Kind) -> Behavior:
    if issubclass(behavior_class(kind), RateBehavior):
        raise ValueError(
            "This model was not fitted to ratings, so it has no scale to answer on. "
            'Give it one with psiz.agents.ground_truth(emb, kind="rate").'
        )
    return behavior_class(kind)()  # choices need nothing but the similarities
