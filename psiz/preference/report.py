"""The HTML report of an experiment."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from psiz.preference import toolbox
from psiz.preference.findings import PreferenceFindings
from psiz.report.page import Page
from psiz.visualize import style

MOST_BARS = 20


def build_page(result: PreferenceFindings) -> Page:
    report = Page(
        "Preference learning", _without_folders(" and ".join(result.data.sources), result)
    )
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
        plot_importance(result, style.new_axes(importance_size(result))),
        f"The {pairs} accuracy lost when one feature is shuffled, with its SD over folds. "
        "Correlated features share their credit, and none of this shows a cause.",
        "importance",
    )
    features.table(
        result.importance,
        "The direction says which values the model prefers, on average over the other features.",
    )
    if "weight" in (inputs := result.model.inputs()):
        features.table(inputs, "The utility adds up weight * (value - shift) / scale.")

    data = report.section("Data")
    data.bullets(_without_folders(result.data.summary(), result).splitlines())
    columns = result.data.columns()
    columns.loc[columns["left_out"] != "", "values"] = ""  # such as addresses, which name people
    data.table(columns)
    ranked = result.utilities().sort_values("utility", ascending=False, kind="stable")
    data.details("The most preferred objects").table(ranked, max_rows=50)
    settings = toolbox.settings(result)
    table = pd.DataFrame({"setting": list(settings), "value": map(str, settings.values())})
    report.section("Settings").details("All settings").table(table)
    return report


def importance_size(result: PreferenceFindings) -> tuple[float, float]:
    return 6.4, 1.0 + 0.28 * min(len(result.pipeline.included), MOST_BARS)


def plot_importance(result: PreferenceFindings, ax: Axes | None) -> Axes:
    ax = style.get_axes(ax, importance_size(result))
    top = result.importance.head(MOST_BARS).iloc[::-1]
    places = np.arange(len(top))
    ax.barh(places, top["importance"], xerr=top["sd"].fillna(0), ecolor=style.MUTED)
    ax.set_yticks(places, [style.literal(name, 30) for name in top["feature"]])
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    ax.set_xlabel("Accuracy lost when shuffled")
    return ax


def _without_folders(text: str, result: PreferenceFindings) -> str:
    """A report is passed on, and a path may say more than its author meant to."""
    for source in result.data.sources:
        text = text.replace(source, Path(source).name)
    return text
