"""An experiment's report, in the columns of the Preference Learning Toolbox's CSV."""

from typing import Any

import pandas as pd

from psiz.preference.findings import PreferenceFindings
from psiz.preference.pipeline import Pipeline

_METHODS = {"kfold": "K-Fold Cross Validation", "holdout": "Holdout", "none": "None"}


def report(result: PreferenceFindings) -> pd.DataFrame:
    """A row per fold, with the settings repeated. Stages that were not used have no columns."""
    data = result.data
    paths = [*data.sources, "N/A", "N/A"]
    if data.listed is None or data.choice_set is not None:
        head: dict[str, Any] = {"Single File Path": paths[0]}
    else:
        head = {"Objects File Path": paths[0], "Ranks File Path": paths[1]}
    head |= {"NumSamples": data.n_object}
    head |= {"NumPreferences": "N/A" if data.listed is None else data.n_pair}
    before, after = _preparation(result), _learning(result)
    rows = [
        head
        | before
        | ({"Selected features": _text(fold.model.selected)} if result.pipeline.selection else {})
        | after
        | {
            "Fold": fold.number if result.evaluation.n_fold > 1 else "N/A",
            "Start Timestamp (UTC)": f"{fold.start:%Y-%m-%d %H:%M:%S}",
            "End Timestamp (UTC)": f"{fold.end:%Y-%m-%d %H:%M:%S}",
            "Duration": str(fold.end - fold.start),
            "Training Accuracy": round(100 * fold.train_accuracy, 6),
            "Test Accuracy": round(100 * fold.test_accuracy, 6) if result.tested else "N/A",
        }
        for fold in result.fits
    ]
    return pd.DataFrame(rows)


def settings(result: PreferenceFindings) -> dict[str, Any]:
    return _preparation(result) | _learning(result)


def _preparation(result: PreferenceFindings) -> dict[str, Any]:
    pipeline, data = result.pipeline, result.data
    pairing = {"Minimum Distance Margin": data.margin, "Memory": data.memory}
    columns: dict[str, Any] = {name: value for name, value in pairing.items() if value}
    if pipeline.autoencoder is not None:
        columns |= _estimator("Automatic Feature Extraction", "Autoencoder", pipeline.autoencoder)
    columns |= {
        "Original Included Features": _text(pipeline.included),
        "Normalization": _text(pipeline.normalize),
        "Shuffle": result.evaluation.shuffle,
        "Shuffle Seed": _text(pipeline.seed) if result.evaluation.shuffle else "N/A",
    }
    if selection := pipeline.selection:
        columns["FS Method"] = "SFS"
        columns |= _estimator("FS Algorithm", "FS-Algo", selection.learner)
        sizes = selection.n_fold, selection.test_fraction
        columns |= _evaluation("FS", selection.evaluation, *sizes, pipeline)
    return columns


def _learning(result: PreferenceFindings) -> dict[str, Any]:
    how, pipeline = result.evaluation, result.pipeline
    learner = _estimator("PL Algorithm", "PL-Algo", pipeline.learner)
    return learner | _evaluation("PL", how.method, how.n_fold, how.test_fraction, pipeline)


def _estimator(title: str, prefix: str, estimator: Any) -> dict[str, Any]:
    settings = {f"{prefix}-{name}": _text(value) for name, value in estimator.get_params().items()}
    return {title: type(estimator).__name__} | settings


def _evaluation(
    stage: str, method: str, n_fold: int, test_fraction: float, pipeline: Pipeline
) -> dict[str, Any]:
    columns: dict[str, Any] = {f"{stage} Evaluation": _METHODS.get(method, "Given folds")}
    if method == "none":
        return columns
    size = {"test_proportion": test_fraction} if method == "holdout" else {"k": n_fold}
    settings = {**size, "split": pipeline.split}
    return columns | {f"{stage}-Eval-{name}": value for name, value in settings.items()}


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {method}" for name, method in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "none"
    return "default" if value is None else str(value)
