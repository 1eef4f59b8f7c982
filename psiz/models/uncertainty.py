"""How far a fit may be from the map of the population that its participants came from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Uncertainty(NamedTuple):
    """A normal distribution of errors in the coordinates, as a sum of two independent parts."""

    own: np.ndarray  # (n_stimuli, n_dim, k): a square root of each stimulus's own covariance
    shared: np.ndarray  # (m, n_stimuli, n_dim): patterns of error that span stimuli
    attention: np.ndarray  # (n_group, n_dim) deviations of the groups' log weights, or no rows

    @classmethod
    def independent(cls, deviation: np.ndarray) -> "Uncertainty":
        own = deviation[..., None] * np.eye(deviation.shape[1], dtype=np.float32)
        return cls(own, deviation[None][:0], deviation[:0])

    def widened(self, deviation: np.ndarray) -> "Uncertainty":
        """With more errors, of these (n_stimuli, n_dim) sizes and independent of all else."""
        roots = np.concatenate([self.own, self.independent(deviation).own], axis=2)
        return self._replace(own=np.swapaxes(np.linalg.qr(roots.mT, "r"), 1, 2))

    def extended(self, deviation: np.ndarray) -> "Uncertainty":
        """With more stimuli, whose errors are independent and of these sizes."""
        own = np.concatenate([self.own, self.independent(deviation).own])
        shared = np.pad(self.shared, [(0, 0), (0, len(deviation)), (0, 0)])
        return self._replace(own=own, shared=shared)

    def deviations(self) -> np.ndarray:
        """(n_stimuli, n_dim)"""
        return np.sqrt(np.sum(self.own**2, axis=2) + np.sum(self.shared**2, axis=0))

    def covariances(self) -> np.ndarray:
        """(n_stimuli, n_dim, n_dim)"""
        roots = np.concatenate([self.own, self.shared.transpose(1, 2, 0)], axis=2)
        return roots @ roots.mT

    def draws(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """(n, n_stimuli, n_dim) draws."""
        own = self.own @ rng.standard_normal((len(self.own), self.own.shape[2], n), np.float32)
        weights = rng.standard_normal((n, len(self.shared)), np.float32)
        return own.transpose(2, 0, 1) + np.tensordot(weights, self.shared, 1)


class LazyUncertainty:
    """It takes a pass over the trials, which a fit that is only scored never needs."""

    def __init__(self, source: Uncertainty | Callable[[Any], Uncertainty]) -> None:
        self._source = source

    def of(self, model: Any) -> Uncertainty:
        if not isinstance(self._source, Uncertainty):
            self._source = self._source(model)  # which also lets go of the trials
        return self._source
