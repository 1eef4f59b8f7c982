"""Kernels: from two points to their similarity."""

from typing import Any

import keras
import numpy as np
from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, gather, register
from psiz.keras.layers.attention import GroupAttention, PersonAttention
from psiz.keras.layers.base import Context, Layer, log_sum_exp, overrides
from psiz.keras.layers.distance import WeightedMinkowski
from psiz.keras.layers.similarity import ExponentialSimilarity
from psiz.keras.layers.variational import all_rows
from psiz.keras.weights import get_values


@register
class Kernel(Layer):
    """A distance followed by a similarity. Call it on ``[z_a, z_b]`` or ``[z_a, z_b, group]``.

    It gives log similarities, may offer a table of all pairs, and says which moves of the points
    change nothing. Nothing else reads the layers inside.

    Parameters
    ----------
    distance : WeightedMinkowski, default Euclidean
    similarity : layer, default ExponentialSimilarity()
        Any Keras layer that maps distances to positive similarities, entry by entry. If it has a
        ``log_similarity(distance)`` method, that is used and nothing underflows.
    """

    group_level = 0

    def __init__(self, distance: Any = None, similarity: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.distance = WeightedMinkowski(trainable=False) if distance is None else distance
        self.similarity = ExponentialSimilarity() if similarity is None else similarity
        if not isinstance(self.distance, WeightedMinkowski):
            raise TypeError(f"distance must be a WeightedMinkowski layer; got {distance!r}.")
        if not isinstance(self.similarity, keras.layers.Layer):
            raise TypeError(f"similarity must be a Keras layer; got {similarity!r}.")
        if not self.similarity.weights:  # a user's layer may make them on first use
            self.similarity(ops.ones((1,), "float32"))
        if not self.trainable:
            self.trainable = False  # reaches the layers just added

    @property
    def attention_layers(self) -> dict[str, Any]:
        """The layers that weight the dimensions, by whose weights they hold."""
        return {}

    @property
    def dimension_weights(self) -> list[keras.Variable]:
        """The weights that have a column for each dimension."""
        return [weight for layer in self.attention_layers.values() for weight in layer.weights]

    @property
    def theta(self) -> dict[str, Any]:
        """`rho` and the similarity function's parameters."""
        values = get_values(self.distance) | get_values(self.similarity)
        return {name: value if value.ndim else float(value) for name, value in values.items()}

    @property
    def n_group(self) -> int:
        return 1

    @property
    def n_weighting(self) -> int:
        """The rows of `attention_table`."""
        return 1

    @property
    def is_plain(self) -> bool:
        """Whether similarity depends on Minkowski distance alone, so that shortcuts hold."""
        return self.distance.is_plain and not self._has_own_call

    @property
    def has_distance(self) -> bool:
        return True

    @property
    def has_table(self) -> bool:
        """Whether `pair_table` may stand for `log_similarity_between`."""
        return self.is_plain

    @property
    def has_product_table(self) -> bool:
        """Whether that table is a matrix product even where no precision may be lost."""
        return False

    @property
    def is_euclidean(self) -> bool:
        return self.is_plain and self.distance.is_euclidean

    @property
    def allows_shift(self) -> bool:
        """Whether the points may be shifted and their axes reordered, with `dimension_weights`."""
        return self.is_plain

    @property
    def allows_rotation(self) -> bool:
        return self.is_euclidean and not self.attention_layers

    @property
    def reads_context(self) -> bool:
        """Whether similarities may depend on who is judging."""
        return bool(self.attention_layers) or self._has_own_call

    @property
    def _has_own_call(self) -> bool:
        return overrides(self, "call", since="log_similarity_between")

    def call(self, inputs: list[Tensor]) -> Tensor:
        z_a, z_b, *group = inputs
        w = self.attention_for(Context.from_columns(group[0]) if group else Context.of())
        if w is not None:
            w = ops.reshape(w, (-1, *[1] * (len(z_b.shape) - 2), w.shape[-1]))
        return ops.exp(self.log_similarity(self._distance(z_a, z_b, w, False)))

    def log_similarity_between(
        self, z_a: Tensor, z_b: Tensor, context: Context | None, is_euclidean: bool = False
    ) -> Tensor:
        """(..., n_trial) from (..., n_trial, n_dim) points. No `context` averages the groups.

        Under a trace the weights cannot be read, so `is_euclidean` has to come from outside.
        """
        if not self._has_own_call:
            return self.log_similarity(self.distance_between(z_a, z_b, context, is_euclidean))
        if context is None:
            groups = (Context.of(row, row) for row in range(self.n_group))
            each = [self.log_similarity_between(z_a, z_b, group) for group in groups]
            return log_sum_exp(ops.stack(each)) - float(np.log(self.n_group))
        columns = context.as_columns(ops)
        zero = ops.zeros_like((z_a + z_b)[..., :1] + ops.cast(columns[:, :1], "float32"))
        columns = ops.cast(zero, "int32") + columns
        rows = [ops.reshape(x, (-1, x.shape[-1])) for x in (z_a + zero, z_b + zero, columns)]
        return _log(ops.reshape(self(rows), ops.shape(columns)[:-1]))

    def distance_between(
        self, z_a: Tensor, z_b: Tensor, context: Context | None, is_euclidean: bool = False
    ) -> Tensor:
        """The distances behind `log_similarity_between`."""
        return self._distance(z_a, z_b, self.attention_for(context), is_euclidean)

    def log_similarity(self, distance: Tensor) -> Tensor:
        if overrides(self.similarity, "call", since="log_similarity"):
            return _log(self.similarity(distance))
        return self.similarity.log_similarity(distance)

    def pair_table(self, z: Tensor, is_euclidean: bool, by_product: bool) -> Tensor:
        """A plain kernel's ``d**rho`` of all pairs under each row of `attention_table`, flat."""
        w = self.attention_table()
        if by_product:
            return ops.reshape(self.distance.squared_table(z, w), (-1,))
        w = None if w is None else w[:, None, None]
        table = self.distance.powered(ops.expand_dims(z, 1), z, w, is_euclidean=is_euclidean)
        return ops.reshape(table, (-1,))

    def log_similarity_of_entries(self, entries: Tensor, is_euclidean: bool) -> Tensor:
        """From entries of `pair_table`."""
        return self.log_similarity(self.distance.root(entries, is_euclidean=is_euclidean))

    def attention_table(self) -> Tensor:
        """(n_weighting, n_dim) weights, or None where all are 1."""
        return None

    def attention_for(self, context: Context | None) -> Tensor:
        """Each trial's (n_trial, n_dim) weights, or the groups' mean; None where all are 1."""
        return None

    def weighting(self, context: Context) -> Tensor:
        """Each trial's row of `attention_table`."""
        return context.at_level(self.group_level)

    def _distance(self, z_a: Tensor, z_b: Tensor, w: Tensor, is_euclidean: bool) -> Tensor:
        if self.distance.is_plain:
            return self.distance.between(z_a, z_b, w, is_euclidean=is_euclidean)
        return self.distance([z_a, z_b] + [w] * (w is not None))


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
        if not self.trainable:
            self.trainable = False

    @classmethod
    def around(cls, kernel: Kernel, w: np.ndarray) -> "AttentionKernel":
        """Another kernel's layers, under these (n_group, n_dim) weights."""
        groups = GroupAttention(*w.shape)
        groups.embeddings.assign(w)
        if isinstance(kernel, AttentionKernel):
            return type(kernel)(None, groups, kernel.distance, kernel.similarity)
        if type(kernel) is not Kernel:
            raise TypeError(f"attention cannot be added to {type(kernel).__name__}.")
        return cls(None, groups, kernel.distance, kernel.similarity)

    @property
    def attention_layers(self) -> dict[str, Any]:
        return {"group": self.attention} | ({"participant": self.personal} if self.personal else {})

    @property
    def n_group(self) -> int:
        return self.attention.n_group

    @property
    def n_weighting(self) -> int:
        return self.n_group * (self.personal.input_dim if self.personal else 1)

    @property
    def allows_shift(self) -> bool:
        layers = self.attention_layers.values()
        if not self.is_plain or any(overrides(each, "call", since="table") for each in layers):
            return False
        # With weights that are fixed and unequal, the user has said what each axis is.
        return bool(self.attention.trainable_weights) or not np.ptp(self.attention.table())

    def attention_table(self) -> Tensor:
        shared = all_rows(self.attention)
        if self.personal is None:
            return shared
        return ops.reshape(ops.expand_dims(shared, 1) * all_rows(self.personal), (-1, self.n_dim))

    def attention_for(self, context: Context | None) -> Tensor:
        if context is None:
            return ops.mean(all_rows(self.attention), axis=0)
        w = gather(all_rows(self.attention), context.at_level(self.group_level))
        return w if self.personal is None else w * gather(all_rows(self.personal), context.person)

    def weighting(self, context: Context) -> Tensor:
        row = context.at_level(self.group_level)
        return row if self.personal is None else row * self.personal.input_dim + context.person


def _log(similarity: Tensor) -> Tensor:
    return ops.log(ops.cast(similarity, "float32") + 1e-30)
