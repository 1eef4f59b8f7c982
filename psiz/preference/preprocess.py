"""From a table of features to the numbers that a learner sees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from psiz._internal import checks
from psiz.preference.features import MAX_CATEGORIES, is_nominal
from psiz.preference.networks import Autoencoder

NORMALIZATIONS = ("zscore", "minmax", "none")
MAX_CELLS = 200_000_000

Normalize = str | Mapping[str, str]


@dataclass
class Preprocessor:
    """One-hot coding, then an autoencoder if there is one, then normalisation."""

    categories: dict[str, list[str] | None]  # for each feature read; None for a number
    autoencoder: Autoencoder | None
    shift: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(
        cls, table: pd.DataFrame, normalize: Normalize, autoencoder: Autoencoder | None
    ) -> Self:
        """Learn every step from the objects of `table` alone."""
        categories = {
            name: sorted(column.unique()) if is_nominal(column) else None
            for name, column in table.items()
        }
        _check_size(categories, len(table))
        steps = cls(categories, None, np.zeros(1), np.ones(1))
        matrix = steps.encode(table)
        if autoencoder is not None:
            steps.autoencoder = clone(autoencoder).fit(matrix)
            matrix = steps.autoencoder.transform(matrix)
        methods = np.array([steps._method(name, normalize) for name in steps.owners])
        # Rounding gives a constant column a tiny deviation, which must not be blown up.
        span = np.ptp(matrix, axis=0)
        kinds = [methods == "zscore", methods == "minmax"]
        steps.shift = np.select(kinds, [matrix.mean(axis=0), matrix.min(axis=0)], 0.0)
        steps.scale = np.where(span > 0, np.select(kinds, [matrix.std(axis=0), span], 1.0), 1.0)
        return steps

    @property
    def read_owners(self) -> list[str]:
        """The feature behind each column of `encode`."""
        return [name for name, levels in self.categories.items() for _ in levels or [name]]

    @property
    def owners(self) -> list[str]:
        """The feature, read or extracted, behind each column of `finish`."""
        if self.autoencoder is None:
            return self.read_owners
        return [f"ExtractedFeature{n}" for n in range(1, self.autoencoder.code_size + 1)]

    @property
    def names(self) -> list[str]:
        """The name of each column of `finish`."""
        if self.autoencoder is not None:
            return self.owners
        return [
            name if levels is None else f"{name}={level}"
            for name, levels in self.categories.items()
            for level in levels or [name]
        ]

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        """Numbers as they are, and a 0/1 column per category. An unknown category is all 0."""
        matrix = np.empty((len(table), len(self.read_owners)))
        place = 0
        for name, levels in self.categories.items():
            for level in levels or [name]:
                matrix[:, place] = table[name] == level if levels else table[name]
                place += 1
        return matrix

    def finish(self, encoded: np.ndarray) -> np.ndarray:
        """Extract and normalise."""
        matrix = encoded if self.autoencoder is None else self.autoencoder.transform(encoded)
        return (matrix - self.shift) / self.scale

    def _method(self, name: str, normalize: Normalize) -> str:
        if self.autoencoder is None and self.categories[name]:
            return "none"
        return normalize if isinstance(normalize, str) else normalize.get(name, "zscore")


def _check_size(categories: dict[str, list[str] | None], n_object: int) -> None:
    for name, levels in categories.items():
        if levels and len(levels) > MAX_CATEGORIES:
            raise ValueError(
                f"The feature {name!r} has {len(levels):,} categories, such as "
                f"{checks.listing(levels[:3])}; the limit is {MAX_CATEGORIES:,}. Exclude it."
            )
    n_column = sum(len(levels or [0]) for levels in categories.values())
    if n_column * n_object > MAX_CELLS:
        raise ValueError(
            f"{n_object:,} objects by {n_column:,} coded features is past the limit of "
            f"{MAX_CELLS:,} numbers. Exclude some features."
        )
