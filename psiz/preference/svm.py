"""RankSVM, solved over objects so that no pairs-by-pairs matrix is ever built."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg, optimize, sparse
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from psiz import progress
from psiz._internal import checks
from psiz.preference.learner import Learner

KERNELS = ("linear", "rbf", "poly")
PAIRS_PER_OBJECT = 10
MAX_BASIS_CELLS = 40_000_000
CHUNK_CELLS = 2_000_000
ROUNDING = 0.5  # width of the hinge's rounded corner, which lets a quasi-Newton method converge
MAX_ITERATIONS = 1000
FEW_OBJECTS = 2000

_THREADS = ThreadpoolController()


class RankSVM(Learner):
    """A support vector machine that ranks (Herbrich, Graepel & Obermayer, 2000).

    Minimises ``|f|^2 / 2 + C * sum(hinge(f(preferred) - f(other)))``. Features should be on
    like scales, which `experiment` sees to.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly"}
        ``exp(-gamma * |a - b|^2)``, ``a . b`` or ``(gamma * a . b)^degree``.
    C : float, optional
        Cost of a misordered pair. By default 1, shrinking once there are more than 10 pairs
        per object, since further pairs of the same objects say little about new ones.
    gamma : float, optional
        By default 1 / n_feature.
    degree : int
    n_landmark : int
        The kernel is exact up to this many objects. Past it, the utility is built on a random
        sample of them (the Nystroem method), and on fewer past 40,000 objects.
    seed : int, optional

    Attributes
    ----------
    coef_ : ndarray
        A weight per feature for the linear kernel, else per row of `landmarks_`.
    support_, alpha_ : ndarray
        The (n_support, 2) pairs that shape the solution, and their weights.

    Examples
    --------
    >>> svm = RankSVM(kernel="linear").fit([[0.0], [1.0], [2.0]], [[1, 0], [2, 1]])
    >>> svm.score([[5.0], [-5.0]], [[0, 1]])
    1.0
    """

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        C: float | None = None,
        gamma: float | None = None,
        degree: int = 3,
        n_landmark: int = 1000,
        seed: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.n_landmark = n_landmark
        self.seed = seed

    def to_frame(self, ids: ArrayLike | None = None) -> pd.DataFrame:
        """``Support_Vector`` (such as ``(12, 7)``, by `ids` if given) and ``Alpha``."""
        check_is_fitted(self)
        support = self.support_ if ids is None else np.asarray(ids)[self.support_]
        names = [f"({preferred}, {other})" for preferred, other in support.tolist()]
        return pd.DataFrame({"Support_Vector": names, "Alpha": self.alpha_})

    def _learn(self, features: np.ndarray, pairs: np.ndarray, given_pairs: np.ndarray) -> None:
        checks.option("kernel", self.kernel, KERNELS)
        checks.count("degree", self.degree, high=20)
        checks.count("n_landmark", self.n_landmark, high=10_000)
        usual_cost = min(1.0, PAIRS_PER_OBJECT * len(features) / len(pairs))
        cost = usual_cost if self.C is None else checks.number("C", self.C, strict=True)
        gamma = (
            1 / features.shape[1]
            if self.gamma is None
            else checks.number("gamma", self.gamma, strict=True)
        )
        self.C_, self.gamma_ = cost, gamma
        is_small = len(features) <= FEW_OBJECTS
        # NumPy and SciPy each bring a pool of BLAS threads, which compete over small products.
        with _THREADS.limit(limits=1, user_api="blas") if is_small else nullcontext():
            if self.kernel == "linear":
                self.coef_, alpha = _solve(features - features.mean(axis=0), pairs, cost)
            else:
                basis, factor = self._basis(features)
                weights, alpha = _solve(basis, pairs, cost)
                self.coef_ = linalg.solve_triangular(factor, weights, check_finite=False)
        self.support_, self.alpha_ = given_pairs[alpha > 0], alpha[alpha > 0]

    def _basis(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates whose dot products are the kernel, and the landmarks' Cholesky factor."""
        n_object = len(features)
        size = min(self.n_landmark, n_object, max(32, MAX_BASIS_CELLS // n_object))
        pool = np.random.default_rng(self.seed).choice(n_object, size, replace=False)
        gram = self._kernel(features[pool], features[pool])
        if not np.isfinite(gram).all():
            raise ValueError("The kernel overflows. Normalise the features, or lower gamma.")
        # Pivoting stops at the kernel's numerical rank, which is low when features are few.
        gram[0, 0] = gram[0, 0] if gram.any() else 1.0
        tolerance = (1e-7 if self.kernel == "rbf" else 1e-12) * gram.diagonal().max()
        upper, order, rank, _ = linalg.lapack.dpstrf(gram.T, tol=tolerance, overwrite_a=True)
        upper, pool = np.triu(upper[:rank]), pool[order - 1]
        factor = upper[:, :rank]
        self.landmarks_ = features[pool[:rank]]
        basis = np.empty((n_object, rank))
        if size == n_object:
            basis[pool] = upper.T
        else:
            for rows in _chunks(n_object, rank):
                columns = self._kernel(features[rows], self.landmarks_).T
                basis[rows] = linalg.solve_triangular(
                    factor, columns, trans="T", overwrite_b=True, check_finite=False
                ).T
        basis -= basis.mean(axis=0)
        return basis, factor

    def _kernel(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if self.kernel == "poly":
            return (self.gamma_ * a @ b.T) ** self.degree
        centre, scale = b.mean(axis=0), np.sqrt(2 * self.gamma_)
        a, b = (a - centre) * scale, (b - centre) * scale
        exponent = a @ b.T
        exponent -= (a**2).sum(axis=1)[:, None] / 2
        exponent -= (b**2).sum(axis=1) / 2
        # The floor keeps subnormal numbers, which are very slow, out of the factorisation.
        return np.exp(exponent.clip(-60, 0, out=exponent), out=exponent)

    def _utility(self, features: np.ndarray) -> np.ndarray:
        if self.kernel == "linear":
            return features @ self.coef_
        chunks = _chunks(len(features), len(self.landmarks_))
        return np.concatenate(
            [self._kernel(features[rows], self.landmarks_) @ self.coef_ for rows in chunks]
        )


def _solve(basis: np.ndarray, pairs: np.ndarray, cost: float) -> tuple[np.ndarray, np.ndarray]:
    """The weights on the centred `basis`, and each pair's dual weight."""
    n_pair, n_object = len(pairs), len(basis)
    signs, starts = np.tile([1.0, -1.0], n_pair), np.arange(0, 2 * n_pair + 1, 2)
    difference = sparse.csr_array((signs, pairs.ravel(), starts), shape=(n_pair, n_object))
    to_objects = difference.T
    # Dividing by the root of the Hessian's diagonal makes the problem nearly round.
    degree = np.bincount(pairs.ravel(), minlength=n_object).astype(float)
    scale = (1 + 0.3 * cost * np.einsum("i,ij,ij->j", degree, basis, basis)) ** -0.5

    def pull(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shortfall = 1 + ROUNDING / 2 - difference @ (basis @ weights)
        return shortfall, (shortfall / ROUNDING).clip(0, 1)

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled * scale
        shortfall, slope = pull(weights)
        loss = weights @ weights / 2 + cost * slope @ (shortfall - ROUNDING / 2 * slope)
        return loss, scale * (weights - cost * (to_objects @ slope) @ basis)

    with progress.track("Fitting RankSVM", MAX_ITERATIONS, verbose=0) as advance:
        found = optimize.minimize(
            objective,
            np.zeros(basis.shape[1]),
            jac=True,
            method="L-BFGS-B",
            # Lets a listener cancel a long fit; a short one is not worth its attention.
            callback=(lambda _: advance(1)) if basis.size + n_pair > 2_000_000 else None,
            options={"maxiter": MAX_ITERATIONS, "ftol": 1e-8},
        )
    weights = found.x * scale
    return weights, cost * pull(weights)[1]


def _chunks(n_row: int, width: int) -> list[slice]:
    step = max(1, CHUNK_CELLS // width)
    return [slice(start, start + step) for start in range(0, n_row, step)]
