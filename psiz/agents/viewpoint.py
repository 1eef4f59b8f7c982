"""A model as one participant of one group sees it."""

from typing import Any

import numpy as np

from psiz._internal import checks
from psiz.models import Proxy  # first, since it imports Keras quietly

# isort: split
from keras import ops

from psiz.keras.backend import Tensor, gather
from psiz.keras.layers import Behavior, RateBehavior
from psiz.keras.layers.behavior import BEHAVIORS


def as_proxy(model: Any) -> Proxy:
    return model if isinstance(model, Proxy) else Proxy(model)


class Viewpoint:
    """The map, attention and behaviour with which someone judges trials of one kind.

    A participant whom the fit does not know by name is its typical one.

    Attributes
    ----------
    loc, scale : (n_stimuli, n_dim)
        The posterior's means and deviations. A point estimate's `scale` is None.
    w : (n_dim,) or None
        The weights on the dimensions.
    """

    def __init__(
        self, emb: Proxy, kind: str, group_id: int | str = 0, agent_id: int | str | None = None
    ) -> None:
        model, roster = emb.model, emb.roster
        self.model = model
        self.kernel, self.behavior = model.kernel, own_behavior(emb, kind) or _plain(kind)
        self.is_euclidean = model.kernel.distance.is_euclidean
        group = np.zeros((1, 4), np.int32)
        if 1 in model.n_groups:
            group[0, 1] = roster.group_index(group_id, model.n_groups[1])
        if 2 in model.n_groups:
            group[0, 2] = checks.count("agent_id", agent_id or 0, 0, model.n_groups[2] - 1)
        if agent_id is not None and str(agent_id) in roster.people[: model.n_person or 0]:
            group[0, 3] = roster.people.index(str(agent_id)) + 1
        self.group_id, self.person = int(group[0, 1]), group[:, 3]

        stimuli = model.stimuli
        rows = stimuli.rows(group[0, stimuli.group_level])
        self.loc = ops.convert_to_numpy(stimuli.table())[rows]
        self.scale = (
            stimuli.posterior and ops.convert_to_numpy(stimuli.posterior.moments()[1])[rows]
        )
        w, sensitivity = self.kernel.attention_table(), model.sensitivities(None)
        self.w = None if w is None else gather(w, self.kernel.weighting(group))[0]
        self.sensitivity = 1.0 if sensitivity is None else gather(sensitivity, self.person)
        may_lapse = model.lapse is not None and self.behavior.observations.is_choice
        self.lapse_rate = float(model.lapse.rate.numpy()) if may_lapse else 0.0

    def log_similarity(self, z_a: Tensor, z_b: Tensor) -> Tensor:
        """Between points whose coordinates lie on the last axis."""
        distance = self.kernel.distance.between(z_a, z_b, self.w, is_euclidean=self.is_euclidean)
        return self.kernel.log_similarity(distance)

    def perceive(self, log_s: Tensor, sensitivity: Any = 1.0) -> Tensor:
        """Log similarities as this participant acts on them, at `sensitivity` times their own."""
        return self.behavior.perceive(log_s, self.sensitivity * sensitivity, self.person)


def own_behavior(emb: Proxy, kind: str) -> Any:
    """The model's first behaviour layer for this kind of trial, if it has one."""
    return next((b for b in emb.model.behaviors if b.observations.kind == kind), None)


def _plain(kind: str) -> Behavior:
    if issubclass(BEHAVIORS[kind], RateBehavior):
        raise ValueError(
            "This model was not fitted to ratings, so it has no scale to answer on. "
            'Give it one with psiz.agents.ground_truth(emb, kind="rate").'
        )
    return BEHAVIORS[kind]()  # choices need nothing but the similarities
