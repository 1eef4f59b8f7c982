"""The evaluation's HTML report."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from psiz._internal import checks
from psiz.evaluation.findings import EvaluationFindings, to_json
from psiz.report.codes import HIDDEN, redact
from psiz.report.page import Page, Section
from psiz.visualize import style

# Beyond these a browser struggles. The CSV file holds everything.
MAX_PREDICTION_CELLS = 400_000
MAX_DOWNLOAD_ROWS = 200_000
MAX_LOG_CHARACTERS = 200_000

_TYPES = {
    "prediction": "Models saw none of a person's test responses.",
    "adaption": "Models saw each of a person's responses after predicting it.",
    "coverage": "Models saw all of a person's test responses beforehand. These scores measure "
    "how well a model can fit a person, not how well it predicts.",
    "loo-coverage": "Models saw all of a person's test responses but the one being predicted.",
}


def build_page(results: EvaluationFindings) -> Page:
    """The ranking, the spread over people, the tasks, and each person's predictions."""
    n_trial, n_person = len(results.frame) // len(results.models), results.frame["id"].nunique()
    page = Page(
        "Model evaluation", f"{n_trial:,} trials of {n_person:,} people. {_TYPES[results.type]}"
    )
    codes = results.participant_codes
    if results.failures:
        section = page.section("Models that failed")
        for failure in results.failures:
            who = failure.participant
            coded = replace(
                failure, participant=who if who is None else codes.get(str(who), HIDDEN)
            )
            section.note(redact(str(coded), codes))
            section.details("Traceback").code(redact(failure.traceback, codes))
    ranking, spread = page.section("Ranking"), page.section("Spread over people")
    for note in results.notes:
        ranking.note(redact(note, codes))
    for metric, name in results.metrics.items():
        is_main = metric == "response"
        _add_ranking(ranking if is_main else ranking.details(name), results, metric)
        _add_spread(spread if is_main else spread.details(name), results, metric)
    _add_tasks(page.section("By task"), results)
    _add_people(page.section("Each person's predictions"), results)
    if results.logs:
        section = page.section("Model logs")
        for model, logs in results.logs.items():
            text = to_json({codes.get(str(person), HIDDEN): log for person, log in logs.items()})
            rest = "\n... (cut here)" if len(text) > MAX_LOG_CHARACTERS else ""
            section.details(model).code(redact(text[:MAX_LOG_CHARACTERS], codes) + rest)
    _add_settings(page.section("Settings"), results)
    return page


def _add_ranking(section: Section, results: EvaluationFindings, metric: str) -> None:
    ranking, name = results.ranking(metric), results.metrics[metric]
    ax = _model_axes(ranking.index, results, metric)
    places = np.arange(len(ranking))
    ax.hlines(places, ranking["low"], ranking["high"], linewidth=2)
    ax.plot(ranking["score"], places, "o", markersize=7)
    section.figure(
        ax,
        f"{name} over all trials, with 95% intervals from resampling people.",
        "ranking" if metric == "response" else None,
    )
    titles = {"score": name, "low": "95% from", "high": "to", "log_loss": "Log loss"}
    section.table(ranking.rename(columns=titles).rename_axis("Model"), index=True)
    if len(ranking) > 1:
        pairs = results.compare(metric).drop(columns="p").reset_index()
        pairs.columns = pd.Index(
            ["Model", "Versus", "Difference", "95% from", "to", "p", "Better for", "Worse for"]
        )
        pairs["p"] = ["<0.001" if p < 0.001 else f"{p:.3f}" for p in pairs["p"]]
        section.table(
            pairs,
            "Paired differences on the same people: judge a gap by these, not by whether the "
            "intervals above overlap. p is from a permutation test, with Holm's correction. The "
            "last two columns count people.",
        )


def _add_spread(section: Section, results: EvaluationFindings, metric: str) -> None:
    means = results.by_participant(metric)
    ax = _model_axes(means.columns, results, metric)
    places = np.arange(means.shape[1])
    jitter = np.random.default_rng(results.seed).uniform(-0.25, 0.25, means.shape)
    ax.scatter(means.to_numpy(), places + jitter, s=12, alpha=0.45, linewidths=0)
    quartiles = means.quantile([0.25, 0.5, 0.75]).to_numpy()
    width = quartiles[2] - quartiles[0]
    ax.barh(places, width, 0.64, quartiles[0], fill=False, edgecolor=style.MUTED)
    ax.vlines(quartiles[1], places - 0.32, places + 0.32, color="black", linewidth=2)
    ax.use_sticky_edges = False
    section.figure(
        ax, "A dot is one person's mean. Boxes hold the middle half, split at the median."
    )
    table = means.rename_axis("Person").rename(index=str).rename(index=results.participant_codes)
    section.details("Each person's mean").table(table, index=True, max_rows=2_000)


def _model_axes(models: pd.Index, results: EvaluationFindings, metric: str) -> Axes:
    ax = style.new_axes((6.4, 0.9 + 0.42 * len(models)))
    ax.set_yticks(range(len(models)), [style.literal(name, 32) for name in models])
    ax.set_ylim(len(models) - 0.5, -0.5)
    better = "higher" if results.higher_is_better(metric) else "lower"
    ax.set_xlabel(style.literal(f"{results.metrics[metric]} ({better} is better)"))
    ax.grid(axis="x", alpha=0.3)
    return ax


def _answers(results: EvaluationFindings) -> tuple[pd.Series, pd.DataFrame]:
    """The people's answers, and each model's beside them, as codes where there are any."""
    frame = results.frame
    truth = frame["truth_enc_response"].fillna(frame["truth"])
    predicted = frame["prediction_enc_response"].fillna(frame["prediction"]).to_numpy(object)
    by_model = pd.DataFrame(predicted.reshape(len(results.models), -1).T, columns=results.models)
    return truth[: len(by_model)], by_model


def _add_tasks(section: Section, results: EvaluationFindings) -> None:
    truth, predicted = _answers(results)
    tasks = results.task_labels()[: len(truth)]
    counts = tasks.groupby(tasks).size().rename("Trials")
    order = counts.sort_values(ascending=False, kind="stable").index
    order = order if len(order) > 200 else counts.index
    scores = pd.concat([counts, results.by_task()], axis=1).loc[order].rename_axis("Task")
    section.table(scores, f"{results.metrics['response']} on each task.", index=True)
    columns = [truth.rename("People"), *(predicted[model] for model in predicted)]
    commonest = pd.concat([_commonest(tasks, answers) for answers in columns], axis=1)
    section.details("The commonest answer to each task").table(
        commonest.loc[order].rename_axis("Task"), index=True
    )


def _commonest(tasks: pd.Series, answers: pd.Series) -> pd.Series:
    counts = pd.DataFrame({"task": tasks, "answer": answers}).value_counts().reset_index()
    return counts.drop_duplicates("task").set_index("task")["answer"].rename(answers.name)


def _add_people(section: Section, results: EvaluationFindings) -> None:
    truth, predicted = _answers(results)
    trials = results.frame[: len(truth)]
    if results.higher_is_better():
        scores = results.frame["score_response"].to_numpy().reshape(len(results.models), -1).T
        if np.isin(scores, [0, 1]).all():
            predicted = predicted + np.where(scores == 1, " \N{CHECK MARK}", "")
            section.paragraph("A tick marks a prediction that scored.")
    shown = [
        trials["sequence"].astype(str).rename("Trial"),
        results.task_labels()[: len(truth)].rename("Task"),
    ]
    table = pd.concat([*shown, truth.rename("Response"), predicted], axis=1)
    people = table.groupby(trials["id"].astype(str).map(results.participant_codes))
    room = MAX_PREDICTION_CELLS // table.shape[1]
    most = max(room // people.ngroups, 20) if len(table) > room else room
    listing = section.details(f"{people.ngroups:,} people") if people.ngroups > 15 else section
    for place, (person, rows) in enumerate(people):
        if room <= 0:
            section.note(f"Only the first {place:,} people fit here. The CSV file has everyone.")
            break
        listing.details(f"Person {person}").table(rows, max_rows=most)
        room -= min(len(rows), most)


def _add_settings(section: Section, results: EvaluationFindings) -> None:
    training = f"{results.n_training_people:,} people" if results.n_training_people else "none"
    if results.leaves_one_out:
        training += ", less the person being tested"
    section.bullets(
        [
            f"Evaluation: {results.type}",
            f"Domains: {checks.listing(results.frame['domain'].unique())}",
            f"Response types: {checks.listing(results.frame['response_type'].unique())}",
            f"Pre-training: {training}",
            f"Extra columns that predictions saw: {checks.listing(results.known, 50) or 'none'}",
            f"Extra columns withheld from them: {checks.listing(results.withheld, 50) or 'none'}",
            f"Seed: {results.seed}",
        ]
    )
    if len(results.frame) <= MAX_DOWNLOAD_ROWS:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            # A bare ZipInfo has a fixed date, so that one seed gives one file.
            entry = zipfile.ZipInfo("results.csv")
            archive.writestr(entry, results.csv_bytes(with_codes=True), zipfile.ZIP_DEFLATED)
        section.download("results.zip", packed.getvalue(), "Download every prediction (zipped CSV)")
