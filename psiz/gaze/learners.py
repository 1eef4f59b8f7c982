"""Predict one fold's held-out trials, for one or many versions of the labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn import ensemble, svm

from psiz import progress
from psiz.gaze.bag import tfidf

LEARNERS = ("svm", "rbf", "forest")
N_TREE = 100
KERNEL_VARIANCE = 2.0  # of the training trials, so that C = 1 means the same in any unit
MANY_TRIALS, NEARLY_CENTRED = 400, 0.1  # the mean trial's squared length, over the variance
MAX_DENSE_CELLS = 2_000_000

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Predictor:
    """Fits weights, scaling and a model to a fold's training trials alone."""

    matrix: sparse.csr_array
    use_tfidf: bool
    learner: str
    is_rating: bool
    seed: int | None

    def __call__(self, labels: np.ndarray, fold: Fold) -> np.ndarray:
        """(n_version, n_test) predictions from (n_version, n_trial) labels."""
        train, test = fold
        matrix = tfidf(self.matrix, train) if self.use_tfidf else self.matrix
        fit = (self._forest if self.learner == "forest" else self._svm)(matrix[train], matrix[test])
        guesses = np.empty((len(labels), len(test)))
        with (
            sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
            progress.track("Fitting", len(labels), verbose=0) as advance,
        ):
            for guess, known in zip(guesses, labels[:, train], strict=True):
                guess[:] = fit(known) if np.ptp(known) else known[0]
                advance(1)
        return guesses

    def _svm(self, train: sparse.csr_array, test: sparse.csr_array) -> Callable:
        offset = np.sum(train.mean(axis=0) ** 2)
        variance = np.sum(train.data**2) / train.shape[0] - offset
        scale = KERNEL_VARIANCE / variance if variance > 1e-9 * offset else 0.0
        is_many = train.shape[0] >= MANY_TRIALS
        if self.learner == "svm" and is_many and offset < NEARLY_CENTRED * variance:
            return self._sparse_svm(train * scale**0.5, test * scale**0.5)
        gram, across = (train @ train.T).toarray(), (test @ train.T).toarray()
        if self.learner == "rbf":
            gamma = scale / KERNEL_VARIANCE
            lengths = gram.diagonal().copy()
            for kernel, own in ((gram, lengths), (across, test.power(2).sum(axis=1))):
                kernel *= 2
                kernel -= lengths
                kernel -= own[:, None]
                np.exp(np.multiply(kernel, gamma, out=kernel), out=kernel)
        else:
            # Centring changes no prediction, but libsvm keeps the kernel in single precision.
            means = gram.mean(axis=0)
            for kernel in (gram, across):
                kernel -= kernel.mean(axis=1, keepdims=True)
                kernel -= means - means.mean()
                kernel *= scale

        def fit(labels: np.ndarray) -> np.ndarray:
            if not self.is_rating:
                return svm.SVC(kernel="precomputed").fit(gram, labels).predict(across)
            spread = labels.std()
            found = svm.SVR(kernel="precomputed").fit(gram, labels / spread).predict(across)
            return (found * spread).clip(labels.min(), labels.max())

        return fit

    def _sparse_svm(self, train: sparse.csr_array, test: sparse.csr_array) -> Callable:
        """The same machine, several times sooner, for many trials of many texts.

        liblinear penalises the intercept, which is harmless only if the trials are nearly centred.
        """
        options = {"tol": 0.01, "max_iter": 10_000, "random_state": self.seed}

        def fit(labels: np.ndarray) -> np.ndarray:
            if not self.is_rating:
                return svm.LinearSVC(loss="hinge", **options).fit(train, labels).predict(test)
            middle, spread = np.median(labels), labels.std()
            machine = svm.LinearSVR(epsilon=0.1, **options).fit(train, (labels - middle) / spread)
            return (middle + machine.predict(test) * spread).clip(labels.min(), labels.max())

        return fit

    def _forest(self, train: sparse.csr_array, test: sparse.csr_array) -> Callable:
        if np.prod(train.shape) <= MAX_DENSE_CELLS:
            train, test = train.toarray(), test.toarray()
        if self.is_rating:
            forest = ensemble.RandomForestRegressor(N_TREE, max_features=1 / 3)
        else:
            forest = ensemble.RandomForestClassifier(N_TREE)
        forest.set_params(random_state=self.seed)
        return lambda labels: forest.fit(train, labels).predict(test)


def guess_without_gaze(
    labels: np.ndarray, group: np.ndarray, is_rating: bool, fold: Fold
) -> np.ndarray:
    """The median rating or commonest class among training trials of each test trial's group."""
    train, test = fold

    def typical(known: np.ndarray) -> float:
        if is_rating:
            return float(np.median(known))
        return float(np.bincount(known.astype(int)).argmax())

    guesses = np.empty(len(test))
    for name in pd.unique(group[test]):
        peers = train[group[train] == name]
        guesses[group[test] == name] = typical(labels[peers if len(peers) else train])
    return guesses
