"""Build and compare stimulus-by-stimulus matrices."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from psiz._internal import checks

MAX_MATRIX_STIMULI = 20_000  # 1.5 GiB of float32
VALUES_PER_CHUNK = 2**23


def check_matrix_size(n_stimuli: int) -> None:
    """Refuse a full matrix that would not fit in memory."""
    if n_stimuli > MAX_MATRIX_STIMULI:
        raise ValueError(
            f"A full matrix of {n_stimuli:,} stimuli needs {4 * n_stimuli**2 / 2**30:.0f} GiB; the "
            f"limit is {MAX_MATRIX_STIMULI:,} stimuli. Ask a fit for its nearest neighbours with "
            "emb.neighbors(), which works in chunks."
        )


def pairwise_matrix(
    kernel_fn: Callable[[np.ndarray, np.ndarray], ArrayLike], z: ArrayLike
) -> np.ndarray:
    """Apply ``kernel_fn(z_a, z_b)``, which takes two (n, n_dim) arrays, to every pair of rows.

    >>> pairwise_matrix(lambda a, b: abs(a - b).sum(axis=1), [[0.0], [2.0]])
    array([[0., 2.],
           [2., 0.]])
    """
    points = np.asarray(z, float)
    if points.ndim != 2 or not points.size:
        raise ValueError(f"z must have shape (n_stimuli, n_dim); got {points.shape}.")
    n = len(points)
    check_matrix_size(n)
    chunks = np.array_split(points, min(n, n * points.size // VALUES_PER_CHUNK + 1))
    rows = [kernel_fn(np.repeat(c, n, axis=0), np.tile(points, (len(c), 1))) for c in chunks]
    return np.concatenate([np.ravel(row) for row in rows]).reshape(n, n)


def matrix_comparison(
    mat_a: ArrayLike, mat_b: ArrayLike, score: str = "r2", elements: str = "upper"
) -> float:
    """Compare two square matrices, leaving out the diagonal and entries that are NaN.

    `score` is "r2" (squared Pearson correlation), "pearson" or "mse".
    `elements` is "upper", "lower" or "off" (both triangles).
    """
    checks.option("score", score, ["r2", "pearson", "mse"])
    checks.option("elements", elements, ["upper", "lower", "off"])
    a, b = np.asarray(mat_a), np.asarray(mat_b)
    if a.shape != b.shape or a.ndim != 2 or a.shape[0] != a.shape[1]:
        raise ValueError(
            f"mat_a and mat_b must be square and of one size; got {a.shape} and {b.shape}."
        )
    lower = np.tri(len(a), k=-1, dtype=bool)
    mask = {"upper": lower.T, "lower": lower, "off": lower | lower.T}[elements]
    mask = mask & ~np.isnan(a) & ~np.isnan(b)
    x, y = a[mask].astype(float), b[mask].astype(float)
    if score == "mse":
        return float(np.mean((x - y) ** 2))
    return float(np.corrcoef(x, y)[0, 1] ** (2 if score == "r2" else 1))
