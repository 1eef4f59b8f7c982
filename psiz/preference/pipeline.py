"""Every fitted step, run on one training set, and what a test set says of the outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from psiz import progress
from psiz.preference.data import Preferences
from psiz.preference.learner import Learner
from psiz.preference.model import Model
from psiz.preference.networks import Autoencoder
from psiz.preference.pairs import ListedPairs, compact
from psiz.preference.preprocess import Normalize, Preprocessor
from psiz.preference.splits import TooFewError, made_folds

MAX_DERIVED_PAIRS = 200_000  # or 20 per object, if that is more
MAX_SELECTION_PAIRS = 5_000
MAX_IMPORTANCE_PAIRS = 20_000


@dataclass(frozen=True)
class Selection:
    """Sequential forward selection, with a learner and an evaluation of its own."""

    learner: Learner
    evaluation: str
    n_fold: int
    test_fraction: float


@dataclass(frozen=True)
class Pipeline:
    """The settings of the fitted steps."""

    included: list[str]
    normalize: Normalize
    autoencoder: Autoencoder | None
    selection: Selection | None
    learner: Learner
    split: str
    seed: int | None

    def fit(self, train: Preferences) -> Model:
        """Fit all steps to the objects and pairs of `train`, and to nothing else."""
        table = train.features[self.included].iloc[train.objects]
        steps = Preprocessor.fit(table, self.normalize, self.autoencoder)
        matrix, owners = steps.finish(steps.encode(table)), np.array(steps.owners, object)
        selected = list(dict.fromkeys(owners))
        if self.selection is not None:
            selected = self._select(self.selection, train, matrix, owners)
        most = max(MAX_DERIVED_PAIRS, 20 * len(table)) if train.listed is None else train.n_pair
        pairs = _rows_in(train)[train.pairs(most, seed=self.seed)]
        learner = clone(self.learner).fit(matrix[:, np.isin(owners, selected)], pairs)
        return Model(steps, selected, learner, list(train.features), table.index.to_numpy())

    def _select(
        self, selection: Selection, train: Preferences, matrix: np.ndarray, owners: np.ndarray
    ) -> list[str]:
        """Add the feature that orders most pairs correctly, until none improves on the last."""
        row = _rows_in(train)
        trials = [
            [compact(row[side.pairs(MAX_SELECTION_PAIRS, seed=self.seed)]) for side in sides]
            for sides in self._inner_folds(selection, train)
        ]
        learner = clone(selection.learner)

        def accuracy(names: list[str]) -> float:
            part = matrix[:, np.isin(owners, names)]
            scores = [
                learner.fit(part[objects], pairs).score(part[test_objects], test_pairs)
                for (objects, pairs), (test_objects, test_pairs) in trials
            ]
            return float(np.mean(scores))

        selected: list[str] = []
        waiting, best = list(dict.fromkeys(owners)), -np.inf
        while waiting:
            scores = []
            title = f"Selecting feature {len(selected) + 1}"
            with progress.track(title, len(waiting), verbose=0) as advance:
                for name in waiting:
                    scores.append(accuracy([*selected, name]))
                    advance(1)
            if max(scores) <= best + 1e-12:
                break
            best = max(scores)
            selected.append(waiting.pop(scores.index(best)))
        return selected

    def _inner_folds(
        self, selection: Selection, train: Preferences
    ) -> list[tuple[Preferences, Preferences]]:
        """Folds within the training set; if it is too small for any, that set on both sides."""
        try:
            folds = made_folds(
                train,
                self.split,
                selection.evaluation,
                n_fold=selection.n_fold,
                test_fraction=selection.test_fraction,
                shuffle=True,
                seed=self.seed,
            )
        except TooFewError:
            folds = []
        return [sides for sides in folds if all(s.n_pair for s in sides)] or [(train, train)]


def accuracy_of(model: Model, side: Preferences) -> float:
    """The share of all of a side's pairs that the model orders correctly."""
    utility = np.zeros(side.n_row)
    utility[side.objects] = model.utility(_encoded(model, side, side.objects))
    return side.pair_set.accuracy(utility)


def importance_of(model: Model, side: Preferences, seed: int | None) -> pd.Series:
    """How much accuracy is lost when one feature at a time is shuffled among the objects."""
    objects, rows = compact(side.pairs(MAX_IMPORTANCE_PAIRS, seed=seed))
    pairs, encoded = ListedPairs(rows), _encoded(model, side, objects)
    intact = pairs.accuracy(model.utility(encoded))
    owners = np.array(model.preprocessor.read_owners, object)
    lost = pd.Series(0.0, list(model.preprocessor.categories))
    n_repeat = int(np.clip(20_000 // (len(objects) * len(model.needs)), 1, 5))
    rng = np.random.default_rng(seed)
    with progress.track("Weighing the features", len(model.needs), verbose=0) as advance:
        for name in model.needs:
            kept = encoded[:, owners == name]
            for _ in range(n_repeat):
                encoded[:, owners == name] = rng.permutation(kept)
                lost[name] += (intact - pairs.accuracy(model.utility(encoded))) / n_repeat
            encoded[:, owners == name] = kept
            advance(1)
    return lost


def _encoded(model: Model, side: Preferences, objects: np.ndarray) -> np.ndarray:
    return model.preprocessor.encode(side.features.iloc[objects])


def _rows_in(side: Preferences) -> np.ndarray:
    """Each object's place among the side's objects."""
    row = np.full(side.n_row, -1)
    row[side.objects] = np.arange(len(side.objects))
    return row
