"""Sparse dimensions: their top stimuli, and their matches in another fit."""

import numpy as np
import scipy


def top_rows(z: np.ndarray, n_top: int) -> list[np.ndarray]:
    """For each dimension, up to `n_top` of the stimuli that have it, the highest first."""
    order = np.argsort(-z, axis=0, kind="stable")[:n_top]
    return [rows[column[rows] > 0] for rows, column in zip(order.T, z.T, strict=True)]


def matched_dimensions(z: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The columns of `other` that correlate best with those of `z`, one to one and in its shape.

    A dimension that is left without a partner gets zeros.
    """
    correlation = _standardized(z, other).T @ _standardized(other, z)
    own, partner = scipy.optimize.linear_sum_assignment(correlation, maximize=True)
    matched = np.where(np.isnan(other[:, :1]), np.nan, np.zeros(z.shape))
    matched[:, own] = other[:, partner]
    return matched


def column_correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Over the stimuli that both place. A constant column correlates at 0."""
    return np.sum(_standardized(a, b) * _standardized(b, a), axis=0)


def _standardized(z: np.ndarray, other: np.ndarray) -> np.ndarray:
    z = z[np.isfinite(z[:, 0] + other[:, 0])].astype(float)
    z -= z.sum(axis=0) / max(len(z), 1)
    return z / np.maximum(np.linalg.norm(z, axis=0), 1e-30)
