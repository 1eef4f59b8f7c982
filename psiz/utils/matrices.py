"""Build and compare stimulus-by-stimulus matrices."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy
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
    mat_a: ArrayLike,
    mat_b: ArrayLike,
    score: str = "r2",
    elements: str = "upper",
    *,
    return_count: bool = False,
) -> Any:
    """Compare two square matrices, leaving out the diagonal and entries that are NaN.

    Two labelled DataFrames are matched by label, on the stimuli that both have.

    Parameters
    ----------
    score : "r2" (squared Pearson correlation), "pearson", "spearman" or "mse"
    elements : "upper", "lower" or "off" (both triangles)
    return_count : bool
        Return the score and the number of pairs that it is from.

    Examples
    --------
    >>> table = pd.DataFrame([[0, 1, 2], [1, 0, 5], [2, 5, 0]], [*"abc"], [*"abc"])
    >>> matrix_comparison(table, table.iloc[::-1, ::-1], "mse", return_count=True)
    (0.0, 3)
    """
    checks.option("score", score, ["r2", "pearson", "spearman", "mse"])
    checks.option("elements", elements, ["upper", "lower", "off"])
    a, b = map(np.asarray, _matched(_labelled("mat_a", mat_a), _labelled("mat_b", mat_b)))
    if a.shape != b.shape or a.ndim != 2 or a.shape[0] != a.shape[1]:
        raise ValueError(
            f"mat_a and mat_b must be square and of one size; got {a.shape} and {b.shape}."
        )
    lower = np.tri(len(a), k=-1, dtype=bool)
    mask = {"upper": lower.T, "lower": lower, "off": lower | lower.T}[elements]
    mask = mask & ~np.isnan(a) & ~np.isnan(b)
    x, y = a[mask].astype(float), b[mask].astype(float)
    if score == "spearman":
        x, y = scipy.stats.rankdata([x, y], axis=1)
    if score == "mse":
        value = float(np.mean((x - y) ** 2))
    else:
        value = float(np.corrcoef(x, y)[0, 1] ** (2 if score == "r2" else 1))
    return (value, len(x)) if return_count else value


def _labelled(name: str, matrix: Any) -> Any:
    """A table with the same labels, as text, down and across; or an array if it has none."""
    if not isinstance(matrix, pd.DataFrame) or matrix.shape[0] != matrix.shape[1]:
        return np.asarray(matrix)
    numbers = [*map(str, range(len(matrix)))]
    down, across = ([*map(str, axis)] for axis in matrix.axes)
    if set(down) != set(across):  # then the rows are in the order of the columns
        down = across = down if across == numbers else across
    if all(isinstance(axis, pd.RangeIndex) and axis.step == 1 for axis in matrix.axes):
        return matrix.to_numpy()
    checks.labels(f"The labels of {name}", down)
    return pd.DataFrame(matrix.to_numpy(float), down, across)[down]


def _matched(a: Any, b: Any) -> tuple[Any, Any]:
    if not (isinstance(a, pd.DataFrame) and isinstance(b, pd.DataFrame)) or a.index.equals(b.index):
        return a, b
    shared = a.index.intersection(b.index, sort=False)
    if len(shared) < 3:
        raise ValueError(
            f"mat_a has the labels {checks.listing(a.index, 3)} and mat_b has "
            f"{checks.listing(b.index, 3)}, with fewer than 3 in common. To compare them by "
            "position, pass arrays."
        )
    if len(lone := a.index.symmetric_difference(b.index)):
        message = f"Only one of the matrices has {checks.listing(lone)}, so they are left out."
        warnings.warn(message, stacklevel=3)
    b = b.fillna(b.T)  # reordering scatters a table of one triangle over both
    return a.loc[shared, shared], b.loc[shared, shared]
