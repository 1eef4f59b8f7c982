"""The HTML report of a prediction from gaze."""

import pandas as pd

from psiz.gaze.drawing import plot_text, size_of
from psiz.gaze.findings import GazeFindings
from psiz.report.page import Page
from psiz.visualize import style

MOST_TEXTS = 3


def build_page(result: GazeFindings) -> Page:
    report = Page(f"Predicting {result.target} from gaze", result.bag.summary())
    outcome = report.section("Outcome")
    figures = {"Accuracy": result.accuracy, "Best baseline": result.baseline_accuracy}
    if result.is_rating:
        figures = {"Absolute error": result.error, "Best baseline": result.baseline_error}
    outcome.key_figures(figures | ({"p": result.p_value} if result.permutation else {}))
    outcome.note(result.verdict)
    outcome.table(
        result.scores,
        f"Each participant is predicted from all the others ({result.learner}, "
        f"{result.weighting}). The baselines use no gaze, and go through the same folds.",
        index=True,
    )
    for name in result.controls:
        outcome.table(result.by_control(name), f"What {name} says, without gaze.", index=True)

    if (test := result.permutation) is not None:
        ax = style.new_axes((6.4, 2.6))
        n_bin = min(15, 1 + len(set(test.shuffled)) // 2)
        ax.hist(test.shuffled, bins=n_bin, color=style.MUTED, label="shuffled labels")
        ax.axvline(test.observed, color=style.PALETTE[0], lw=2, label="real labels")
        ax.set(xlabel="Absolute error" if result.is_rating else "Accuracy", ylabel="Shuffles")
        ax.figure.legend(loc="outside upper center", ncols=2, frameon=False)
        report.section("Permutation test").figure(ax, result.describe_test(), "permutations")

    texts = report.section("Where people looked")
    for text, n_trial in pd.Series(result.bag.text).value_counts().head(MOST_TEXTS).items():
        ax = style.new_axes(size_of(result.bag.of_text(text)))
        plot_text(result.bag, text, weighting=result.weighting, ax=ax)
        texts.figure(ax, f"The mean of {n_trial:,} trials{f' of {text}' if text else ''}.")
    return report
