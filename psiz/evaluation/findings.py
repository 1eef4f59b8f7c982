"""Every prediction of an evaluation, and what to ask of them."""

import json
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from psiz import export
from psiz._internal import checks
from psiz._internal.display import Displayed, Overview
from psiz.evaluation import scoring, statistics
from psiz.evaluation.design import Design
from psiz.evaluation.protocol import Failure, Sitting
from psiz.evaluation.records import Trial
from psiz.evaluation.scoring import ScoredPrediction, Target
from psiz.report.codes import neutral_codes
from psiz.utils.p_values import holm

_ITEM_COLUMNS = ["id", "domain", "task", "response_type", "choices", "sequence"]
_LEADING_COLUMNS = ["id", "domain", "response_type", "sequence", "task", "choices"]


class EvaluationFindings(Displayed):
    """The numbers of `Results`."""

    _decimals = 4

    def __init__(
        self, design: Design, sittings: dict[str, list[Sitting]], failures: list[Failure], seed: int
    ) -> None:
        self.type, self.seed, self.failures, self.notes = design.type, seed, failures, design.notes
        self.known, self.withheld = design.known, design.withheld
        self.n_training_people = len(design.population or {})
        self.leaves_one_out = design.trains_per_person
        self.models = list(sittings)
        logs = {
            name: {key: log for sitting in done for key, log in sitting.logs.items()}
            for name, done in sittings.items()
        }
        self.logs = {name: log for name, log in logs.items() if log}
        self.frame = _tabulate(design, sittings)
        self.metrics: dict[str, str] = {}
        self._columns: dict[str, str] = {}
        self._signs: dict[str, int] = {}
        for target in design.targets:
            name, comparator = target.data_column, target.comparator
            title = _title(comparator)
            sign = 1 if getattr(comparator, "higher_is_better", True) else -1
            self._add_metric(name, f"score_{name}", title + _suffix(target, " of "), sign)
            if (loss := "log_loss" + _suffix(target)) in self.frame:
                self._add_metric(loss, loss, "Log loss" + _suffix(target, " of "), -1)

    @property
    def participant_codes(self) -> dict[str, str]:
        return neutral_codes(self.frame["id"].groupby(self.frame["id"]).size().index)

    def higher_is_better(self, metric: str = "response") -> bool:
        """False for errors and losses."""
        return self._signs[metric] > 0

    def ranking(self, metric: str = "response", *, level: float = 0.95) -> pd.DataFrame:
        """Each model's mean ``score``, best first, with ``low`` and ``high`` limits.

        The limits come from a bootstrap over people, so one person gives none.
        """
        sums, counts = self._totals(metric)
        draws = statistics.bootstrap_means(sums.to_numpy(), counts.to_numpy(), self.seed)
        low, high = statistics.interval(draws, level, len(counts))
        table = pd.DataFrame({"score": sums.sum() / counts.sum(), "low": low, "high": high})
        if metric == "response" and "log_loss" in self.metrics:
            table["log_loss"] = self._scores("log_loss").mean()
        return table

    def compare(self, metric: str = "response", *, level: float = 0.95) -> pd.DataFrame:
        """For each pair of models, the better one's mean less the other's, on the same people.

        ``low`` and ``high`` are limits from the paired bootstrap. ``p`` comes from swapping the
        two models within people at random, and ``p_holm`` allows for the number of pairs.
        ``better_for`` and ``worse_for`` count people.
        """
        sums, counts = self._totals(metric)
        pairs = list(combinations(sums.columns, 2))
        first, second = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        gaps = sums[first].to_numpy() - sums[second].to_numpy()
        draws = statistics.bootstrap_means(gaps, counts.to_numpy(), self.seed)
        low, high = statistics.interval(draws, level, len(counts))
        p = statistics.sign_flip_p(gaps, self.seed)
        gains = gaps.round(9) * self._signs[metric]
        return pd.DataFrame(
            {"model": first, "versus": second, "difference": gaps.sum(axis=0) / counts.sum()}
            | {"low": low, "high": high, "p": p, "p_holm": holm(p)}
            | {"better_for": (gains > 0).sum(axis=0), "worse_for": (gains < 0).sum(axis=0)}
        ).set_index(["model", "versus"])

    def by_participant(self, metric: str = "response") -> pd.DataFrame:
        """Mean scores, with a row for each person and a column for each model, best first."""
        sums, counts = self._totals(metric)
        return sums.div(counts, axis=0)

    def by_task(self, metric: str = "response") -> pd.DataFrame:
        """Mean scores, with a row for each task (its code, if it has one), as `by_participant`."""
        sums, counts = self._totals(metric, self.task_labels())
        return sums.div(counts, axis=0)

    def task_labels(self) -> pd.Series:
        """For each row of `frame`, the task's code or else its text."""
        return self.frame["task_enc"].fillna(self.frame["task"]).rename("task")

    def csv_bytes(self, *, with_codes: bool = False) -> bytes:
        """What `write_csv` writes: like CCOBRA's file, it starts with no byte-order mark."""
        table = self.frame.rename(columns=export.guard)
        if with_codes:
            table["id"] = table["id"].astype(str).map(self.participant_codes)
        for name in table.select_dtypes(exclude="number"):
            guarded = {text: export.guard(str(text)) for text in table[name].dropna().unique()}
            table[name] = table[name].map(guarded)
        return table.to_csv(index=False, lineterminator="\n").encode()

    def _overview(self) -> Overview:
        n_trial, n_person = len(self.frame) // len(self.models), self.frame["id"].nunique()
        return [
            f"{self.type}: {n_trial:,} trials of {n_person:,} people, with 95% intervals",
            self.ranking().rename(columns={"score": self.metrics["response"]}).reset_index(),
            *(f"Failed: {failure.model}" for failure in self.failures),
        ]

    def _add_metric(self, name: str, column: str, title: str, sign: int) -> None:
        if not self._scores(column).empty:
            self.metrics[name], self._columns[name], self._signs[name] = title, column, sign

    def _scores(self, column: str) -> pd.DataFrame:
        """The trials that have such a score, by the models that have all of those."""
        values = self.frame[column].to_numpy(float).reshape(len(self.models), -1)
        table = pd.DataFrame(values.T, columns=pd.Index(self.models, name="model"))
        return table.dropna(how="all").dropna(axis=1)

    def _totals(self, metric: str, by: pd.Series | None = None) -> tuple[pd.DataFrame, pd.Series]:
        """Each group's summed score for each model that has the metric, and its trial count."""
        checks.option("metric", metric, self.metrics)
        table = self._scores(self._columns[metric])
        ranked = (-self._signs[metric] * table.mean()).sort_values(kind="stable").index
        groups = table[ranked].groupby((self.frame["id"] if by is None else by)[table.index])
        return groups.sum(), groups.size()


def to_json(value: Any) -> str:
    """Indented JSON of whatever a model logged."""
    return json.dumps(_plain(value), indent=1, ensure_ascii=False)


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float | None) else str(value)


def _title(comparator: Any) -> str:
    try:
        return str(comparator.get_name())
    except (AttributeError, NotImplementedError):
        return "Score"


def _suffix(target: Target, joint: str = "_") -> str:
    return "" if target.data_column == "response" else joint + target.data_column


def _tabulate(design: Design, sittings: dict[str, list[Sitting]]) -> pd.DataFrame:
    trials = [trial for person in design.people for trial in person.test]
    shown = pd.DataFrame([trial.fields for trial in trials], columns=_ITEM_COLUMNS)
    frame = pd.concat([shown[_LEADING_COLUMNS]] * len(sittings), ignore_index=True)
    frame.insert(0, "model", np.repeat(list(sittings), len(trials)))
    rows = [row for done in sittings.values() for sitting in done for row in sitting.outcomes]
    losses = {}
    for place, target in enumerate(design.targets):
        outcomes = pd.DataFrame([row[place] for row in rows], columns=ScoredPrediction._fields)
        truth, tasks, codes = (list(column) * len(sittings) for column in _truths(target, trials))
        name, suffix = target.data_column, _suffix(target)
        frame["truth" + suffix], frame["prediction" + suffix] = truth, outcomes["prediction"]
        frame[f"score_{name}"] = outcomes["score"]
        if target.task_encoders:
            frame["task_enc" + suffix] = tasks
        if target.response_encoders:
            frame[f"truth_enc_{name}"], frame[f"prediction_enc_{name}"] = codes, outcomes["code"]
        if outcomes["log_loss"].notna().any():
            losses["log_loss" + suffix] = outcomes["log_loss"]
    return frame.assign(**losses)


def _truths(target: Target, trials: list[Trial]) -> list[tuple[Any, ...]]:
    """Three columns: the true answer's text, the task's code and the answer's code."""
    rows = []
    for trial in trials:
        item, truth = trial.item(), trial.answer(target.data_column)
        codes = scoring.encode_task(target, item), scoring.encode_response(target, item, truth)
        rows.append((trial.text(target.data_column), *codes))
    return list(zip(*rows, strict=True))
