"""Lay one map over another."""

import numpy as np
import scipy
from numpy.typing import ArrayLike


def procrustes(x: ArrayLike, y: ArrayLike, *, scale: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Find (r, t) so that ``y @ r + t`` is closest to `x`.

    `r` rotates, may reflect and, with `scale`, stretches all axes alike. The maps need the same
    stimuli in the same order, but may differ in their number of dimensions. Stimuli that
    either map left unplaced (NaN) are ignored.

    >>> x = np.array([[0.0, 0.0], [2.0, 0.0], [0.0, 1.0]])
    >>> r, t = procrustes(x, 3 * x[:, ::-1] + 5)
    >>> bool(np.allclose((3 * x[:, ::-1] + 5) @ r + t, x))
    True
    """
    target, source = np.asarray(x, float), np.asarray(y, float)
    if target.ndim != 2 or source.ndim != 2 or len(target) != len(source):
        raise ValueError(
            "x and y must be (n_stimuli, n_dim) with the same number of stimuli; "
            f"got {target.shape} and {source.shape}."
        )
    is_placed = np.isfinite(target).all(axis=1) & np.isfinite(source).all(axis=1)
    target, source = target[is_placed], source[is_placed]
    width = max(target.shape[1], source.shape[1])
    a, b = (np.pad(m - m.mean(axis=0), [(0, 0), (0, width - m.shape[1])]) for m in (source, target))
    rotation, agreement = scipy.linalg.orthogonal_procrustes(a, b)
    stretch = agreement / np.sum(a**2) if scale and a.any() else 1.0
    r = stretch * rotation[: source.shape[1], : target.shape[1]]
    return r, target.mean(axis=0) - source.mean(axis=0) @ r


def procrustes_2d(
    x: ArrayLike, y: ArrayLike, n_restart: int = 1, scale: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """PsiZ's name for `procrustes`. The solution is exact, so `n_restart` changes nothing."""
    return procrustes(x, y, scale=scale)


def affine_mvn(
    loc: ArrayLike, cov: ArrayLike, r: ArrayLike | None = None, t: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of ``x @ r + t``, where x has mean `loc` and covariance `cov`."""
    matrix = np.eye(np.shape(loc)[-1]) if r is None else np.asarray(r)
    shift = 0.0 if t is None else np.ravel(t)
    return np.asarray(loc) @ matrix + shift, matrix.T @ np.asarray(cov) @ matrix


def rotation_matrix(theta: float) -> np.ndarray:
    """The 2-D rotation by `theta` radians."""
    return np.array([[np.cos(theta), -np.sin(theta)], [np.sin(theta), np.cos(theta)]])
