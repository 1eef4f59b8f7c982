"""Constraints on weights.

Keras's optimizers clip with them after each step. The fast path instead optimises a free value
that `from_free` maps into the allowed range.
"""

from typing import Any

import keras
import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, register

_MARGIN = 1e-4  # a weight that starts on its bound has to start just inside it


class Constraint(keras.constraints.Constraint):
    """A constraint that can be reparameterised away."""

    def from_free(self, free: Tensor) -> Tensor:
        raise NotImplementedError

    def to_free(self, value: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))


@register
class GreaterEqualThan(Constraint):
    """Keep weights at or above `min_value`."""

    def __init__(self, min_value: float = 0.0) -> None:
        self.min_value = min_value

    def __call__(self, w: Tensor) -> Tensor:
        return ops.maximum(w, self.min_value)

    def from_free(self, free: Tensor) -> Tensor:
        return ops.exp(free) + self.min_value if self.min_value else ops.exp(free)

    def to_free(self, value: np.ndarray) -> np.ndarray:
        return np.log(np.where(value > self.min_value, value - self.min_value, _MARGIN))


@register
class GreaterThan(GreaterEqualThan):
    """Keep weights above `min_value`."""

    def __call__(self, w: Tensor) -> Tensor:
        return ops.maximum(w, self.min_value + 1e-7 * max(1, 2 * abs(self.min_value)))


@register
class LessEqualThan(Constraint):
    """Keep weights at or below `max_value`."""

    def __init__(self, max_value: float = 0.0) -> None:
        self.max_value = max_value

    def __call__(self, w: Tensor) -> Tensor:
        return ops.minimum(w, self.max_value)

    def from_free(self, free: Tensor) -> Tensor:
        return self.max_value - ops.exp(free)

    def to_free(self, value: np.ndarray) -> np.ndarray:
        return np.log(np.where(value < self.max_value, self.max_value - value, _MARGIN))


@register
class LessThan(LessEqualThan):
    """Keep weights below `max_value`."""

    def __call__(self, w: Tensor) -> Tensor:
        return ops.minimum(w, self.max_value - 1e-7 * max(1, 2 * abs(self.max_value)))


@register
class MinMax(Constraint):
    """Keep weights from `min_value` to `max_value`."""

    def __init__(self, min_value: float, max_value: float) -> None:
        if min_value >= max_value:
            raise ValueError(f"min_value ({min_value}) must be below max_value ({max_value}).")
        self.min_value, self.max_value = min_value, max_value

    def __call__(self, w: Tensor) -> Tensor:
        return ops.clip(w, self.min_value, self.max_value)

    def from_free(self, free: Tensor) -> Tensor:
        return self.min_value + (self.max_value - self.min_value) * ops.sigmoid(free)

    def to_free(self, value: np.ndarray) -> np.ndarray:
        share = (value - self.min_value) / (self.max_value - self.min_value)
        share = np.clip(share, _MARGIN, 1 - _MARGIN)
        return np.log(share / (1 - share))


@register
class Center(Constraint):
    """Keep the mean along `axis` at zero."""

    def __init__(self, axis: int = 0) -> None:
        self.axis = axis

    def __call__(self, w: Tensor) -> Tensor:
        return w - ops.mean(w, axis=self.axis, keepdims=True)

    def from_free(self, free: Tensor) -> Tensor:
        return self(free)

    def to_free(self, value: np.ndarray) -> np.ndarray:
        return value


@register
class NonNegNorm(Constraint):
    """Keep weights non-negative, with their `p`-norm along `axis` equal to `scale`."""

    def __init__(self, scale: float = 1.0, p: float = 2.0, axis: int = 0) -> None:
        self.scale, self.p, self.axis = scale, p, axis

    def __call__(self, w: Tensor) -> Tensor:
        w = ops.maximum(w, 1e-12)
        return self.scale * w / ops.sum(w**self.p, axis=self.axis, keepdims=True) ** (1 / self.p)

    def from_free(self, free: Tensor) -> Tensor:
        return self(ops.exp(free))

    def to_free(self, value: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(value, _MARGIN))
