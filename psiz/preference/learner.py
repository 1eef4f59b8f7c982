"""What every learner of a utility shares."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from psiz._internal import checks
from psiz.preference.pairs import ListedPairs, compact


class Learner(BaseEstimator):
    """Learns a utility over features under which preferred objects score higher."""

    def fit(self, features: ArrayLike, pairs: ArrayLike) -> Self:
        """Learn from (n_object, n_feature) numbers and (n_pair, 2) rows, the preferred first."""
        matrix = as_matrix(features)
        rows = as_pairs(pairs, len(matrix))
        objects, local = compact(rows)
        self._learn(matrix[objects], local, rows)
        self.n_features_in_ = matrix.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(features, pd.DataFrame):
            self.feature_names_in_ = checks.labels("features' columns", features.columns)
        return self

    def predict(self, features: ArrayLike) -> np.ndarray:
        """The (n_object,) utilities. Only their differences have a meaning."""
        check_is_fitted(self)
        if isinstance(features, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            features = named_columns(features, list(self.feature_names_in_))
        matrix = as_matrix(features)
        if matrix.shape[1] != self.n_features_in_:
            raise ValueError(
                f"features must have {self.n_features_in_} columns, as in training; "
                f"got {matrix.shape[1]}."
            )
        # Matrix products round by position, which would break ties between identical objects.
        key = np.einsum("ij,j->i", matrix, np.random.default_rng(0).normal(size=matrix.shape[1]))
        _, first, twin = np.unique(key, return_index=True, return_inverse=True)
        if len(first) < len(matrix) and np.array_equal(matrix[first][twin], matrix):
            return self._utility(matrix[first])[twin]
        return self._utility(matrix)

    def score(self, features: ArrayLike, pairs: ArrayLike) -> float:
        """Share of `pairs` ordered correctly, from 0 to 1; a tie is half right. Chance is 0.5."""
        utility = self.predict(features)
        return ListedPairs(as_pairs(pairs, len(utility))).accuracy(utility)

    def to_frame(self, ids: ArrayLike | None = None) -> pd.DataFrame:
        """The fitted model in the layout of the Preference Learning Toolbox's model CSV."""
        raise NotImplementedError

    def _learn(self, features: np.ndarray, pairs: np.ndarray, given_pairs: np.ndarray) -> None:
        """Fit to the objects that are in a pair. `given_pairs` has the caller's row numbers."""
        raise NotImplementedError

    def _utility(self, features: np.ndarray) -> np.ndarray:
        raise NotImplementedError


def as_matrix(features: ArrayLike) -> np.ndarray:
    """Check an (n_object, n_feature) array of finite numbers."""
    matrix = checks.numbers("features", features).astype(float, copy=False)
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(f"features must have shape (n_object, n_feature); got {matrix.shape}.")
    return matrix


def as_pairs(pairs: ArrayLike, n_object: int) -> np.ndarray:
    """Check an (n_pair, 2) array of row numbers."""
    rows = checks.integers("pairs", pairs, high=n_object - 1)
    if rows.ndim != 2 or rows.shape[1] != 2 or len(rows) == 0:
        raise ValueError(f"pairs must have shape (n_pair, 2), n_pair > 0; got {rows.shape}.")
    checks.require("pairs", rows, rows[:, 0] != rows[:, 1], "each hold two different objects")
    return rows


def named_columns(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The columns `names` of a table of features, in that order."""
    frame = frame.rename(columns=str)
    if missing := [name for name in names if name not in frame.columns]:
        raise ValueError(
            f"There is no feature {checks.listing(missing)}; "
            f"the features are {checks.listing(frame.columns, 30)}."
        )
    return frame[names]
