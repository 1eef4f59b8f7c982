"""Distances between points."""

from typing import Any

from keras import ops

from psiz.keras.backend import Tensor, inner_products, register
from psiz.keras.constraints import GreaterEqualThan
from psiz.keras.layers.base import Layer, overrides, power


@register
class WeightedMinkowski(Layer):
    """``d = (sum_k w_k * |x_k - y_k|**rho) ** (1 / rho)``, with a finite gradient at 0.

    `rho` is at least 1 and starts at 2. With ``trainable=False`` it stays there, and the
    Euclidean distance is several times quicker to fit. Call it on ``[x, y]`` or ``[x, y, w]``.
    """

    def __init__(self, rho_initializer: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rho_initializer = rho_initializer
        self.rho = self.add_scalar("rho", rho_initializer, 2.0, GreaterEqualThan(1.0))

    @property
    def is_plain(self) -> bool:
        """Whether this is still Minkowski's formula, which no subclass has changed."""
        return not overrides(self, "call", "between", "powered", "root", since="squared_table")

    @property
    def is_euclidean(self) -> bool:
        return self.is_plain and not self.rho.trainable and float(self.rho.numpy()) == 2

    def call(self, inputs: list[Tensor]) -> Tensor:
        return self.between(*inputs)

    def between(
        self, x: Tensor, y: Tensor, w: Tensor = None, *, is_euclidean: bool = False
    ) -> Tensor:
        """``d`` over the last axis. Under a trace, `is_euclidean` has to come from outside."""
        return self.root(
            self.powered(x, y, w, is_euclidean=is_euclidean), is_euclidean=is_euclidean
        )

    def powered(
        self, x: Tensor, y: Tensor, w: Tensor = None, *, is_euclidean: bool = False
    ) -> Tensor:
        """``d**rho`` over the last axis."""
        gap = x - y
        terms = gap * gap if is_euclidean else power(ops.abs(gap), self.rho.value)
        return ops.sum(terms if w is None else terms * w, axis=-1)

    def squared_table(self, z: Tensor, w: Tensor = None) -> Tensor:
        """Euclidean ``d**2`` of all pairs, for each row of `w`, by one matrix product."""
        weighted = z if w is None else z * ops.expand_dims(w, 1)
        norm = ops.sum(weighted * z, axis=-1, keepdims=True)
        if w is not None:
            z = ops.broadcast_to(z, weighted.shape)
        one = ops.ones(norm.shape, "float32")
        left = ops.concatenate([-2.0 * weighted, norm, one], axis=-1)
        right = ops.concatenate([z, one, norm], axis=-1)
        return inner_products(left, right)

    def root(self, powered: Tensor, *, is_euclidean: bool = False) -> Tensor:
        """``d`` from ``d**rho``."""
        if is_euclidean:
            return ops.sqrt(ops.relu(powered) + 1e-14)  # a table's rounding can go below zero
        return power(powered, 1.0 / self.rho.value)
