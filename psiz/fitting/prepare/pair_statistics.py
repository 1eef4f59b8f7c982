"""What the trials say before any fit: which stimuli they place, and roughly where."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg

from psiz.trials import Block, Observations

MAX_DENSE_STIMULI = 500
PAIRS_PER_STIMULUS = 150  # a sample of this size gives as good a start as all of a large study


class PairStatistics:
    """Sums over the pairs of stimuli that the trials compare."""

    def __init__(self, blocks: Sequence[tuple[Observations, Block]], n_stimuli: int) -> None:
        self.n_stimuli = n_stimuli
        self._blocks = blocks
        self.n_pair = sum(
            len(obs.pair_columns(block.config[0])[0]) * len(block.rows) for obs, block in blocks
        )
        self._stride = max(self.n_pair // max(PAIRS_PER_STIMULUS * n_stimuli, 400_000), 1)
        a, b, value, spread = map(np.concatenate, zip(*self._pairs(self._stride), strict=True))
        self._a, self._b, self._value = a, b, value
        # About the Fisher information on each stimulus's distances, were all pairs equally alike.
        self.information = self._stride * (
            np.bincount(a, spread, n_stimuli) + np.bincount(b, spread, n_stimuli)
        )
        self.component = self._components()
        self.is_placed = self.component >= 0

    def could_be_guesses(self) -> bool:
        """Whether answers on the same pairs agree no more than 1 in 20 sets of guesses would."""
        return self.consistency() < 1.645

    def consistency(self) -> float:
        """A z score: how much more the trials on each pair agree than guesses would."""
        n = self.n_stimuli
        pair = np.minimum(self._a, self._b).astype(int) * n + np.maximum(self._a, self._b)
        pair = np.unique(pair, return_inverse=True)[1]
        first, second, fourth = (
            np.bincount(pair, self._value.astype(float) ** power) for power in (1, 2, 4)
        )
        return float(np.sum(first**2 - second) / np.sqrt(2 * max(np.sum(second**2 - fourth), 1e-6)))

    def start(self, n_dim: int, rng: np.random.Generator) -> np.ndarray:
        """Leading eigenvectors of "chosen minus expected", with a mean squared norm of 1."""
        strength, vectors = self._spectrum(min(n_dim, self.n_stimuli - 1))
        z = np.zeros((self.n_stimuli, n_dim))
        z[:, : len(strength)] = vectors * np.sqrt(np.maximum(strength, 0.01 * abs(strength[0])))
        obs = self._blocks[0][0]
        if len(self._blocks) == 1 and (axis := obs.first_axis(self.n_stimuli)) is not None:
            z[:, 0], z[:, 1:] = axis / axis.std(), 0.3 * self.normalized(z)[:, 1:]
        z = self.normalized(z)
        # No dimension may start flat, nor two stimuli at one point: the gradient would be zero.
        return self.normalized(z + 0.02 * self.normalized(rng.normal(size=z.shape)))

    def normalized(self, z: np.ndarray) -> np.ndarray:
        z = (z - z[self.is_placed].mean(axis=0)) * self.is_placed[:, None]
        return z / (np.sqrt(np.sum(z**2) / self.is_placed.sum()) or 1)

    def _pairs(self, stride: int, offset: int = 0) -> Iterator[tuple[np.ndarray, ...]]:
        for obs, block in self._blocks:
            block = block.take(slice(offset, None, stride))
            a, b = (block.stimuli[columns] for columns in obs.pair_columns(block.config[0]))
            evidence = obs.pair_evidence(block)
            value = evidence * obs.weight[block.rows].astype(np.float32)
            arrays = [array.ravel() for array in (a, b, value, value * evidence)]
            if block.stimuli.min(initial=0) < 0:
                is_pair = (arrays[0] >= 0) & (arrays[1] >= 0)
                arrays = [array[is_pair] for array in arrays]
            yield tuple(arrays)

    @cached_property
    def _matrix(self) -> np.ndarray | scipy.sparse.csr_array:
        n = self.n_stimuli
        damping = 1 / np.sqrt(self.information + 0.2 * self.information.mean() + 1e-12)
        if n <= MAX_DENSE_STIMULI:
            half = np.bincount(self._a * n + self._b, self._value, n * n).reshape(n, n)
            half *= damping * damping[:, None]
            return half + half.T
        value = (self._value * damping[self._a] * damping[self._b]).astype(np.float32)
        return scipy.sparse.coo_array((value, (self._a, self._b)), (n, n))

    def _spectrum(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        # Centred as in classical scaling, or "near everything" would pass for a dimension.
        n, matrix = self.n_stimuli, self._matrix
        if isinstance(matrix, np.ndarray):
            centred = _centred(_centred(matrix).T)
            strength, vectors = scipy.linalg.eigh(centred, subset_by_index=(n - count, n - 1))
        else:
            other_half = matrix.T

            def times(v: np.ndarray) -> np.ndarray:
                return _centred(matrix @ _centred(v) + other_half @ _centred(v)) + 1e-6 * v

            symmetric = scipy.sparse.linalg.LinearOperator((n, n), times, dtype=np.float32)
            v0 = np.random.default_rng(0).normal(size=n).astype(np.float32)
            strength, vectors = scipy.sparse.linalg.eigsh(
                symmetric, count, which="LA", v0=v0, tol=0.1
            )
        return strength[::-1], vectors[:, ::-1]

    def _components(self) -> np.ndarray:
        """Each stimulus's set of linked stimuli, from 0 by size; -1 if it is in no trial."""
        n = self.n_stimuli
        label, is_shown = np.arange(n), np.zeros(n, bool)
        for offset in range(self._stride):  # nearly always the first sample links everything
            pairs = [(self._a, self._b)] if offset == 0 else self._pairs(self._stride, offset)
            for a, b, *_ in pairs:
                is_shown[a] = is_shown[b] = True
                if n <= MAX_DENSE_STIMULI:
                    a, b = np.divmod(np.flatnonzero(np.bincount(a * n + b)), n)
                links = scipy.sparse.coo_array(
                    (np.ones(len(a), bool), (label[a], label[b])), (n, n)
                )
                label = scipy.sparse.csgraph.connected_components(links, directed=False)[1][label]
            if not np.ptp(label):
                break
        by_size = np.argsort(-np.bincount(label[is_shown], minlength=n), kind="stable")
        return np.where(is_shown, np.argsort(by_size)[label], -1)


def _centred(x: np.ndarray) -> np.ndarray:
    return x - x.mean(axis=0)
