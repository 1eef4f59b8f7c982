"""Kernels: from two points to their similarity."""

from typing import Any

import keras
from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, gather, register
from psiz.keras.layers.attention import GroupAttention, PersonAttention
from psiz.keras.layers.base import Draw, Layer
from psiz.keras.layers.distance import WeightedMinkowski
from psiz.keras.layers.people import PersonEffect
from psiz.keras.layers.similarity import ExponentialSimilarity


@register
class Kernel(Layer):
    """A distance followed by a similarity. Call it on ``[z_a, z_b]`` or ``[z_a, z_b, group]``.

    Parameters
    ----------
    distance : WeightedMinkowski, default Euclidean
    similarity : layer, default ExponentialSimilarity()
        Any Keras layer that maps distances to positive similarities, entry by entry. If it has a
        ``log_similarity(distance)`` method, that is used and nothing underflows.
    """

    n_weighting = 1  # rows of attention weights

    def __init__(self, distance: Any = None, similarity: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.distance = WeightedMinkowski(trainable=False) if distance is None else distance
        self.similarity = ExponentialSimilarity() if similarity is None else similarity
        if not isinstance(self.distance, WeightedMinkowski):
            raise TypeError(f"distance must be a WeightedMinkowski layer; got {distance!r}.")
        if not isinstance(self.similarity, keras.layers.Layer):
            raise TypeError(f"similarity must be a Keras layer; got {similarity!r}.")
        if not self.similarity.weights:
            self.similarity(ops.ones((1,)))  # a user's layer may make its weights on first use
        if not self.trainable:
            self.trainable = False  # reaches the layers just added

    def call(self, inputs: list[Tensor]) -> Tensor:
        z_a, z_b, *group = inputs
        w = self.attention_table()
        if w is not None:
            row = self.weighting(ops.cast(group[0], "int32")) if group else ops.zeros((1,), "int32")
            w = ops.reshape(gather(w, row), (-1, *[1] * (len(z_b.shape) - 2), w.shape[-1]))
        return ops.exp(self.log_similarity(self.distance([z_a, z_b] + [w] * (w is not None))))

    def log_similarity(self, distance: Tensor) -> Tensor:
        if hasattr(self.similarity, "log_similarity"):
            return self.similarity.log_similarity(distance)
        return ops.log(self.similarity(distance) + 1e-30)

    def attention_table(self, draw: Draw = None) -> Tensor:
        """(n_weighting, n_dim) weights, or None where all are 1."""
        return None

    def weighting(self, group: Tensor) -> Tensor:
        """Each trial's row of `attention_table`, from its row of `group`."""
        return group[:, 0]


@register
class AttentionKernel(Kernel):
    """A kernel whose weights on the dimensions depend on who is judging.

    Parameters
    ----------
    n_dim : int, optional
        Needed only without `attention`.
    attention : GroupAttention or GroupAttentionVariational
    distance, similarity : see `Kernel`
    group_level : 0, 1 or 2
        What picks the row of `attention`: nothing, `group_id` or `agent_id`. By default
        `group_id`, if there are several rows.
    personal : PersonAttention, optional
        Each participant's weights, which multiply their group's.
    """

    def __init__(
        self,
        n_dim: int | None = None,
        attention: Any = None,
        distance: Any = None,
        similarity: Any = None,
        group_level: int | None = None,
        personal: PersonAttention | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(distance, similarity, **kwargs)
        self.attention = GroupAttention(n_dim=n_dim) if attention is None else attention
        self.n_dim = self.attention.n_dim
        if n_dim not in (None, self.n_dim):
            raise ValueError(f"n_dim is {n_dim}, but attention has {self.n_dim} dimensions.")
        self.group_level = int(self.attention.n_group > 1) if group_level is None else group_level
        checks.option("group_level", self.group_level, [0, 1, 2])
        self.personal = personal
        self.n_weighting = self.attention.n_group * (personal.input_dim if personal else 1)
        if not self.trainable:
            self.trainable = False

    def attention_table(self, draw: Draw = None) -> Tensor:
        shared = self.attention.table(draw)
        if self.personal is None:
            return shared
        own = self.personal.table(draw)
        return ops.reshape(ops.expand_dims(shared, 1) * own, (-1, self.n_dim))

    def weighting(self, group: Tensor) -> Tensor:
        row = group[:, self.group_level]
        if self.personal is None:
            return row
        return row * self.personal.input_dim + PersonEffect.row(group)
