"""Starting values for weights."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from psiz.keras.backend import Tensor, register


def inverse_softplus(value: ArrayLike) -> np.ndarray:
    return value + np.log(-np.expm1(-np.asarray(value)))


class _Random(keras.initializers.Initializer):
    seed: int | None

    def __call__(self, shape: Sequence[int], dtype: str | None = None) -> Tensor:
        # Without a seed of its own, follow keras.utils.set_random_seed.
        seed = np.random.randint(2**31) if self.seed is None else self.seed  # noqa: NPY002
        values = self._draw(np.random.default_rng(seed), tuple(shape))
        return ops.convert_to_tensor(values, dtype or "float32")

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))


@register
class RandomScaleMVN(_Random):
    """Normal values whose spread is ``stddev * 10**u``, with u uniform on (minval, maxval)."""

    def __init__(
        self,
        mean: float = 0.0,
        stddev: float = 1.0,
        minval: float = -4.0,
        maxval: float = -1.0,
        seed: int | None = None,
    ) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed
        self.minval, self.maxval = minval, maxval

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        spread = self.stddev * 10 ** rng.uniform(self.minval, self.maxval)
        return rng.normal(self.mean, spread, shape)


@register
class RandomAttention(_Random):
    """Dirichlet rows that sum to `scale`."""

    def __init__(
        self, concentration: ArrayLike, scale: float = 1.0, seed: int | None = None
    ) -> None:
        self.concentration = np.asarray(concentration, float).tolist()
        self.scale, self.seed = scale, seed

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        concentration = np.broadcast_to(self.concentration, shape[-1])
        return self.scale * rng.dirichlet(concentration, shape[:-1])


@register
class SoftplusUniform(_Random):
    """Values whose softplus is uniform on (minval, maxval), cut off at zero."""

    def __init__(
        self,
        minval: float = -0.05,
        maxval: float = 0.05,
        hinge_softness: float = 1.0,
        seed: int | None = None,
    ) -> None:
        self.minval, self.maxval = minval, maxval
        self.hinge_softness, self.seed = hinge_softness, seed

    def _draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        value = rng.uniform(max(self.minval, 1e-7), self.maxval, shape)
        return self.hinge_softness * inverse_softplus(value / self.hinge_softness)
