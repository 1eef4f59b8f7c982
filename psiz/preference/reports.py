"""An experiment's report, as a page and as the Preference Learning Toolbox's CSV."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from psiz.preference.pipeline import Pipeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from psiz.preference.result import Result
    from psiz.report.page import Page

MOST_BARS = 20
_METHODS = {"kfold": "K-Fold Cross Validation", "holdout": "Holdout", "none": "None"}


def toolbox_report(result: "Result") -> pd.DataFrame:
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


def page(result: "Result") -> "Page":
    """The HTML report."""
    from psiz.report.page import Page
    from psiz.visualize.style import new_axes

    report = Page("Preference learning", " and ".join(result.data.sources))
    outcome = report.section("Outcome")
    figures = {
        "Test accuracy": result.test_accuracy,
        "SD over folds": result.test_sd,
        "Baseline": result.baseline,
        "p": result.p_value,
        "Training accuracy": result.train_accuracy,
    }
    outcome.key_figures({name: value for name, value in figures.items() if np.isfinite(value)})
    outcome.note(f"{result.split[0].upper()}{result.split[1:]}.")
    outcome.bullets(result.summary().splitlines()[2 if result.tested else 1 :])
    outcome.paragraph(
        "Accuracy is the share of pairs put in the right order; a tie is half right. The baseline "
        "is what features unrelated to the preferences score."
    )
    outcome.table(result.folds, "Every step was fitted on the fold's training part alone.")

    features = report.section("Features")
    pairs = "test" if result.tested else "training"
    features.figure(
        plot_importance(result, new_axes(importance_size(result))),
        f"The {pairs} accuracy lost when one feature is shuffled, with its SD over folds. "
        "Correlated features share their credit, and none of this shows a cause.",
        "importance",
    )
    features.details("As a table").table(result.importance)
    if "weight" in (inputs := result.model.inputs()):
        features.table(inputs, "The utility adds up weight * (value - shift) / scale.")

    data = report.section("Data")
    data.bullets(result.data.summary().splitlines())
    data.table(result.data.columns())
    ranked = result.utilities().sort_values("utility", ascending=False, kind="stable")
    data.details("The most preferred objects").table(ranked, max_rows=50)
    settings = _preparation(result) | _learning(result)
    table = pd.DataFrame({"setting": list(settings), "value": map(str, settings.values())})
    report.section("Settings").details("All settings").table(table)
    return report


def importance_size(result: "Result") -> tuple[float, float]:
    return 6.4, 1.0 + 0.28 * min(len(result.pipeline.included), MOST_BARS)


def plot_importance(result: "Result", ax: "Axes | None") -> "Axes":
    from psiz.visualize import style

    ax = style.get_axes(ax, importance_size(result))
    top = result.importance.head(MOST_BARS).iloc[::-1]
    places = np.arange(len(top))
    ax.barh(places, top["importance"], xerr=top["sd"].fillna(0), ecolor=style.MUTED)
    ax.set_yticks(places, [style.literal(name, 30) for name in top["feature"]])
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    ax.set_xlabel("Accuracy lost when shuffled")
    return ax


def _preparation(result: "Result") -> dict[str, Any]:
    pipeline, columns = result.pipeline, {}
    if pipeline.autoencoder is not None:
        columns = _estimator("Automatic Feature Extraction", "Autoencoder", pipeline.autoencoder)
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


def _learning(result: "Result") -> dict[str, Any]:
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
