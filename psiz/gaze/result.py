"""A prediction's findings, with the report and the files that show them."""

from typing import TYPE_CHECKING

import pandas as pd

from psiz.gaze.findings import GazeFindings
from psiz.report.reported import Files, Reported

if TYPE_CHECKING:
    from psiz.report.page import Page


class Result(GazeFindings, Reported):
    """Held-out predictions, baselines through the same folds, and a permutation test."""

    def page(self) -> "Page":
        from psiz.gaze.report import build_page

        return build_page(self)

    def _files(self) -> Files:
        scores = self.scores.assign(p_value=pd.Series({"gaze": self.p_value}))
        return {
            "scores.csv": scores.reset_index(),
            "predictions.csv": self.predictions,
            "bag.csv": self.bag.to_frame(self.weighting),
        }
