"""Weights on the dimensions, one row per group."""

from typing import Any

from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, gather, register
from psiz.keras.constraints import NonNegNorm
from psiz.keras.layers.base import Layer
from psiz.keras.layers.people import PersonEffect
from psiz.keras.layers.variational import Effect


@register
class GroupAttention(Layer):
    """Point estimates of attention, in `embeddings`. Each row starts at ones and sums to `n_dim`.

    `fit_group` says whether they are trained; by default they are if there are several groups.
    """

    def __init__(
        self,
        n_group: int = 1,
        n_dim: int | None = None,
        fit_group: bool | None = None,
        embeddings_initializer: Any = None,
        embeddings_regularizer: Any = None,
        embeddings_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.n_group, self.n_dim = checks.count("n_group", n_group), checks.count("n_dim", n_dim)
        self.fit_group = n_group > 1 if fit_group is None else fit_group
        self.embeddings_initializer = embeddings_initializer
        self.embeddings_regularizer = embeddings_regularizer
        self.embeddings_constraint = embeddings_constraint
        self.embeddings = self.add_weight(
            shape=(self.n_group, self.n_dim),
            name="embeddings",
            initializer=embeddings_initializer or "ones",
            regularizer=embeddings_regularizer,
            constraint=embeddings_constraint or NonNegNorm(float(self.n_dim), p=1.0, axis=1),
            trainable=self.fit_group and self.trainable,
        )

    def call(self, group_id: Tensor) -> Tensor:
        return gather(self.table(), ops.cast(group_id, "int32"))

    def table(self) -> Tensor:
        return ops.convert_to_tensor(self.embeddings)


@register
class GroupAttentionVariational(Effect):
    """Log-normal attention, shrunk towards 1. With ``variational=False``, point estimates."""

    expected_spread = 0.5

    def __init__(self, n_group: int, n_dim: int, variational: bool = True, **kwargs: Any) -> None:
        super().__init__(n_group, n_dim, variational, **kwargs)
        self.n_group, self.n_dim = n_group, n_dim

    def link(self, value: Tensor) -> Tensor:
        return ops.exp(value)


@register
class PersonAttention(PersonEffect):
    """Each participant's log-normal weights on `n_value` dimensions, shrunk towards 1."""

    expected_spread = 0.5

    def link(self, value: Tensor) -> Tensor:
        return ops.exp(value)
