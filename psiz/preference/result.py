"""An experiment's findings, with the plot, the report and the files that show them."""

from typing import TYPE_CHECKING

import pandas as pd

from psiz import export
from psiz._internal.storage import MODEL_FILE, PathLike
from psiz.preference import toolbox
from psiz.preference.findings import PreferenceFindings
from psiz.report.reported import Files, Reported

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from psiz.report.page import Page


class Result(PreferenceFindings, Reported):
    """Accuracies (shares of pairs, from 0 to 1), the features that mattered, and the models."""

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
