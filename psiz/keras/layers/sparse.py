"""Sparse, non-negative dimensions, and the inner product that compares stimuli on them."""

import math
from typing import Any, NoReturn

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, inner_products, register
from psiz.keras.initializers import inverse_softplus
from psiz.keras.layers.base import Context, Layer, overrides
from psiz.keras.layers.kernel import Kernel
from psiz.keras.layers.stimuli import Stimuli

# Imagined on each side of zero, so that the prior of an empty dimension is still defined.
PSEUDO_COUNT, PSEUDO_SUM = 0.5, 0.1


class RectifiedStimuli(Stimuli):
    """Coordinates that are the embedding's entries where those are positive, and otherwise zero."""

    @property
    def is_plain(self) -> bool:
        return False

    def table(self) -> Tensor:
        return ops.relu(super().table())


@register
class SparseStimuli(RectifiedStimuli):
    """A posterior over non-negative coordinates, most of which are exactly zero.

    The prior is a spike at zero and an exponential slab. Each dimension learns what share of the
    stimuli are in the slab, and their mean.

    Parameters
    ----------
    embedding : EmbeddingNormalDiag
        Normal variables, whose negative values stand for the spike.
    """

    def __init__(self, embedding: Any, **kwargs: Any) -> None:
        super().__init__(embedding, **kwargs)
        if not self.has_posterior or self.embedding.mask_zero or self.n_group > 1:
            raise TypeError("embedding must be one EmbeddingNormalDiag, without mask_zero.")

    def moments(self, map_id: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The posterior's medians, most of which are zero, and its deviations."""
        _, mean, square = map(ops.convert_to_numpy, _above_zero(*self.embedding.moments()))
        return ops.convert_to_numpy(self.points()), np.sqrt(np.maximum(square - mean**2, 0))

    def draws(self, n_draw: int, rng: np.random.Generator) -> np.ndarray:
        """(n_draw, n_stimuli, n_dim) from the posterior."""
        loc, scale = map(ops.convert_to_numpy, self.embedding.moments())
        return np.maximum(loc + scale * rng.standard_normal((n_draw, *loc.shape), np.float32), 0)

    def prior_cost(
        self, n_trial: Tensor, is_used: Tensor, point_variance: Tensor, precision: Tensor
    ) -> Tensor:
        """The divergence from the nearest prior, which is half-normal below zero."""
        loc, scale = self.embedding.moments()
        is_used = ops.ones_like(loc[:, :1]) if is_used is None else is_used

        def total(x: Tensor) -> Tensor:
            return ops.sum(x * is_used, axis=0)

        above, mean, square = _above_zero(loc, scale)
        n_row = ops.sum(is_used) + 2 * PSEUDO_COUNT
        n_slab = total(above) + PSEUDO_COUNT
        n_spike = n_row - n_slab
        slab_mean = (total(mean) + PSEUDO_SUM) / n_slab
        spike_variance = (total(loc * loc + scale * scale - square) + PSEUDO_SUM) / n_spike
        slab = n_slab * (1 + ops.log(slab_mean * n_row / n_slab))
        spike = n_spike * (
            0.5 * ops.log(math.pi * math.e / 2 * spike_variance) + ops.log(n_row / n_spike)
        )
        entropy = total(ops.log(scale) + 0.5 * math.log(2 * math.pi * math.e))
        return ops.sum(slab + spike - entropy)

    def reset_to_prior(self, is_unplaced: np.ndarray) -> None:
        """Spread the stimuli that no trial showed as the others are spread."""
        loc, scale = (ops.convert_to_numpy(x)[~is_unplaced] for x in self.embedding.moments())
        deviation = np.sqrt(loc.var(axis=0) + np.mean(scale**2, axis=0))
        priors = loc.mean(axis=0), inverse_softplus(deviation)
        for weight, prior in zip(self.dimension_weights, priors, strict=True):
            weight.assign(np.where(is_unplaced[:, None], prior, weight.numpy()))


def _above_zero(loc: Tensor, scale: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The chance that a normal variable is positive, and its positive part's first two moments."""
    t = loc / scale
    above = 0.5 * (1 + ops.erf(t * 0.5**0.5))
    mean = loc * above + scale * ops.exp(-0.5 * t * t) * (2 * np.pi) ** -0.5
    return above, mean, loc * mean + scale * scale * above


@register
class InnerProductKernel(Kernel):
    """The log similarity of two points is their inner product. It has no weights or distances."""

    def __init__(self, **kwargs: Any) -> None:
        Layer.__init__(self, **kwargs)

    @property
    def theta(self) -> dict[str, Any]:
        return {}

    @property
    def has_distance(self) -> bool:
        return False

    @property
    def is_plain(self) -> bool:
        return False

    @property
    def has_table(self) -> bool:
        return not overrides(self, "call", "log_similarity_between", since="pair_table")

    @property
    def has_product_table(self) -> bool:
        return True

    def call(self, inputs: list[Tensor]) -> Tensor:
        return ops.exp(ops.sum(inputs[0] * inputs[1], axis=-1))

    def log_similarity_between(
        self, z_a: Tensor, z_b: Tensor, context: Context | None, is_euclidean: bool = False
    ) -> Tensor:
        if self._has_own_call:
            return super().log_similarity_between(z_a, z_b, context)
        return ops.sum(z_a * z_b, axis=-1)

    def distance_between(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError(
            "A sparse fit has similarities but no distances. Use its similarities, or fit with "
            'geometry="distance".'
        )

    def pair_table(self, z: Tensor, is_euclidean: bool, by_product: bool) -> Tensor:
        return ops.reshape(inner_products(z, z), (-1,))

    def log_similarity_of_entries(self, entries: Tensor, is_euclidean: bool) -> Tensor:
        return entries
