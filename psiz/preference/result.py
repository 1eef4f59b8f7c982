"""What an experiment found."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from psiz import export
from psiz._internal import checks
from psiz._internal.storage import MODEL_FILE, PathLike
from psiz.preference import toolbox
from psiz.preference.data import Preferences
from psiz.preference.model import Model
from psiz.preference.pipeline import Pipeline
from psiz.preference.splits import SPLITS
from psiz.report.reported import Files, Reported
from psiz.utils.display import Overview

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from psiz.report.page import Page

CHANCE = 0.5


@dataclass(frozen=True)
class Evaluation:
    """How the folds were made."""

    method: str
    n_fold: int
    test_fraction: float
    shuffle: bool


@dataclass(frozen=True)
class Fold:
    """One fit, and how it did."""

    number: int
    model: Model
    n_train_pair: int
    n_test_pair: int
    n_test_object: int
    train_accuracy: float
    test_accuracy: float
    importance: pd.Series
    start: datetime
    end: datetime


@dataclass(eq=False, repr=False)
class Result(Reported):
    """Accuracies (shares of pairs, from 0 to 1), the features that mattered, and the models."""

    data: Preferences
    pipeline: Pipeline
    evaluation: Evaluation
    tested: list[Fold]
    final: Fold
    null_accuracies: np.ndarray

    @property
    def model(self) -> Model:
        """The model fitted to all the data."""
        return self.final.model

    @property
    def fold_models(self) -> dict[int, Model]:
        """Each fold's model, by its number."""
        return {fold.number: fold.model for fold in self.tested}

    @property
    def fits(self) -> list[Fold]:
        """The tested folds or, without an evaluation, the fit to all the data."""
        return self.tested or [self.final]

    @property
    def folds(self) -> pd.DataFrame:
        """A row per fold: its sizes, its accuracies and, after selection, its features."""
        names = ["n_train_pair", "n_test_pair", "train_accuracy", "test_accuracy"]
        table = pd.DataFrame({name: [getattr(fold, name) for fold in self.fits] for name in names})
        table.insert(0, "fold", [fold.number or "all" for fold in self.fits])
        if self.pipeline.selection:
            table["selected"] = [", ".join(fold.model.selected) for fold in self.fits]
        return table

    @property
    def train_accuracy(self) -> float:
        """The mean over folds."""
        return float(self.folds["train_accuracy"].mean())

    @property
    def test_accuracy(self) -> float:
        """The mean over folds; NaN without an evaluation."""
        return float(self.folds["test_accuracy"].mean())

    @property
    def test_sd(self) -> float:
        """The standard deviation of the test accuracy over folds; NaN with a single fold."""
        return float(self.folds["test_accuracy"].std())

    @property
    def baseline(self) -> float:
        """The test accuracy of features unrelated to the preferences: measured, or else 0.5."""
        return float(self.null_accuracies.mean()) if len(self.null_accuracies) else CHANCE

    @property
    def p_value(self) -> float:
        """How often unrelated features did as well; NaN unless `n_permutation` was set."""
        null = self.null_accuracies
        as_good = (null >= self.test_accuracy - 1e-12).sum()
        return float((1 + as_good) / (1 + len(null))) if len(null) else np.nan

    @property
    def split(self) -> str:
        """What the test accuracy speaks of, in words."""
        return SPLITS[self.pipeline.split] if self.tested else "not tested on held-out pairs"

    @property
    def selected_features(self) -> list[str]:
        """The features of `model`, in the order in which they were selected."""
        return self.model.selected

    @property
    def importance(self) -> pd.DataFrame:
        """A row per feature, the one that mattered most first.

        ``importance`` is the test accuracy lost by shuffling the feature (training accuracy,
        without an evaluation), ``sd`` its spread over folds, and ``selected`` the share of folds
        that selected the feature.
        """
        lost = pd.DataFrame([fold.importance for fold in self.fits])
        table = pd.DataFrame({"importance": lost.mean(), "sd": lost.std()})
        if self.pipeline.selection and self.pipeline.autoencoder is None:
            used = [table.index.isin(fold.model.selected) for fold in self.fits]
            table["selected"] = np.mean(used, axis=0)
        table = table.sort_values("importance", ascending=False, kind="stable")
        return table.reset_index(names="feature")

    def utilities(self) -> pd.DataFrame:
        """``id`` and ``utility`` of each object, under `model`."""
        utility = self.model.utility(self.model.preprocessor.encode(self.data.features))
        return pd.DataFrame({"id": self.data.features.index, "utility": utility})

    @property
    def beats_baseline(self) -> bool:
        """Whether p <= 0.05 or, without a test, the lead is more than two standard errors."""
        if len(self.null_accuracies) >= 19:
            return self.p_value <= 0.05
        # Pairs that share objects are not independent, and a few folds give a poor SD.
        n_unit = sum(fold.n_test_pair for fold in self.tested)
        if self.pipeline.split == "object":
            n_unit = min(n_unit, sum(fold.n_test_object for fold in self.tested))
        error = np.fmax(0.5 / np.sqrt(max(1, n_unit)), self.test_sd / np.sqrt(len(self.fits)))
        return bool(self.test_accuracy - self.baseline > 2 * error)

    def plot_importance(self, ax: "Axes | None" = None) -> "Axes":
        """Draw `importance` as bars."""
        from psiz.preference.report import plot_importance

        return plot_importance(self, ax)

    def to_frame(self) -> pd.DataFrame:
        """The Preference Learning Toolbox's report: a row per fold, accuracies in percent."""
        return toolbox.report(self)

    def write_csv(self, path: PathLike) -> None:
        """Write `to_frame`."""
        export.write_csv(self.to_frame(), path)

    def page(self) -> "Page":
        from psiz.preference.report import build_page

        return build_page(self)

    def _overview(self) -> Overview:
        lines: Overview = [f"Training accuracy {self.train_accuracy:.3f}; {self.split}."]
        if self.tested:
            spread = f" (SD {self.test_sd:.3f} over {len(self.tested)} folds)"
            test = f", p = {self.p_value:.3g}" if len(self.null_accuracies) else ""
            lines = [
                f"Test accuracy {self.test_accuracy:.3f}{spread * (len(self.tested) > 1)} against "
                f"a baseline of {self.baseline:.3f}{test}; training {self.train_accuracy:.3f}.",
                f"{sum(fold.n_test_pair for fold in self.tested):,} test pairs, {self.split}.",
            ]
        if n_skipped := self.evaluation.n_fold - len(self.tested):
            lines.append(f"Skipped {n_skipped} folds that had no pairs to train or to test on.")
        top = self.importance.head(5).query("importance > 0")
        if self.tested and not self.beats_baseline:
            lines.append(
                "That is not clearly above the baseline, so no feature is known to matter."
            )
        elif len(top):
            shown = ", ".join(f"{row.feature} {row.importance:.3f}" for row in top.itertuples())
            lines.append(f"Accuracy lost by shuffling a feature: {shown}.")
        if self.pipeline.selection:
            lines.append(f"Selected on all the data: {checks.listing(self.selected_features, 30)}.")
        return lines

    def _files(self) -> Files:
        files: Files = {
            "report.csv": self.to_frame(),
            "features.csv": self.importance,
            "utilities.csv": self.utilities(),
            MODEL_FILE: self.model.save,
        }
        for fold in [self.final, *self.tested]:
            stem = f"model-fold-{fold.number}" if fold.number else "model"
            files[f"{stem}.csv"] = fold.model.to_frame()
            files[f"{stem}-inputs.csv"] = fold.model.inputs()
        return files
