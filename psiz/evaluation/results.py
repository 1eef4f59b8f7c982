"""An evaluation's findings, with the report and the files that show them."""

from typing import TYPE_CHECKING

from psiz._internal.storage import PathLike, atomic_path
from psiz.evaluation.findings import EvaluationFindings, to_json
from psiz.report.reported import Files, Reported

if TYPE_CHECKING:
    from psiz.report.page import Page


class Results(EvaluationFindings, Reported):
    """What `evaluate` returns.

    The methods take a `metric`: "response", an auxiliary column's name, or "log_loss" (in nats,
    for the models that gave probabilities on every trial that any did). Means are over trials.

    Attributes
    ----------
    frame : DataFrame
        A row for each model and trial, in CCOBRA's columns. ``log_loss`` follows them if some
        model gave probabilities.
    metrics : dict
        The title of each metric.
    logs : dict
        By model and person, what `end_participant` recorded.
    failures : list
        Models that raised, each with ``participant``, ``sequence``, ``error`` and ``traceback``.
    known, withheld : list of str
        The extra columns that predictions did and did not see.
    notes : list of str
        What was held out or withheld unasked.
    """

    def write_csv(self, path: PathLike) -> None:
        """Write `frame`. Text that a spreadsheet would run as a formula gets an apostrophe."""
        with atomic_path(path) as scratch:
            scratch.write_bytes(self.csv_bytes())

    def save_logs(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write `logs` as JSON."""
        with atomic_path(path, overwrite=overwrite) as scratch:
            scratch.write_text(to_json(self.logs), encoding="utf-8")

    def page(self) -> "Page":
        from psiz.evaluation.report import build_page

        return build_page(self)

    def _files(self) -> Files:
        files: Files = {"results.csv": self.write_csv, "ranking.csv": self.ranking().reset_index()}
        return files | ({"logs.json": self.save_logs} if self.logs else {})
