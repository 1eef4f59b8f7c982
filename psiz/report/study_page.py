"""The report of a similarity study."""

from pathlib import Path
from typing import Any

import numpy as np

from psiz import visualize
from psiz.analysis.findings import Findings
from psiz.preprocess.participants import HEADINGS, RULES
from psiz.progress import track
from psiz.report import wording
from psiz.report.page import Page, Section
from psiz.report.study_files import has_attention, left_out
from psiz.visualize.diagnostics import LOW, attention_size
from psiz.visualize.maps import map_size
from psiz.visualize.points import has_structure
from psiz.visualize.similarities import heatmap_size
from psiz.visualize.style import new_axes

MAX_SETS_DRAWN, MAX_STIMULI_LISTED, N_NEAREST = 3, 500, 3
_HEADINGS = HEADINGS | {"sensitivity": "sensitivity", "flagged": "flagged"}
_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp"}


def build_page(analysis: Findings) -> Page:
    builder = _Builder(analysis)
    page = Page(analysis.title, analysis.credit)
    sections = {
        "Summary": builder.summary,
        "Map": builder.map,
        "Held-out scores": builder.scores,
        "More trials?": builder.more_trials,
        "Participants": builder.participants,
        "Similarity": builder.similarity,
        "Fit": builder.fit,
        "Data": builder.data,
        "Methods": lambda section: section.paragraph(wording.methods(analysis)),
    }
    with track("Drawing", len(sections)) as advance:
        for title, fill in sections.items():
            fill(page.section(title))
            advance(1)
    page.sections = [section for section in page.sections if section.blocks]
    return page


class _Builder:
    def __init__(self, analysis: Findings) -> None:
        self.analysis, self.seed = analysis, analysis.settings["seed"]
        self.emb: Any = analysis.emb
        self.has_structure = has_structure(analysis.emb)

    def summary(self, section: Section) -> None:
        analysis, emb = self.analysis, self.emb
        figures: dict[str, Any] = {
            "stimuli": emb.n_stimuli,
            "trials fitted": sum(emb.record.n_trial.values()),
            "dimensions": emb.n_dim if self.has_structure else "none",
        }
        scores = wording.score_table(analysis)
        for row in scores[scores.measure != "loss"].itertuples():
            kind = f"{row.kind} " * (len(analysis.scores) > 1)
            figures[f"held-out {kind}{row.measure} (chance {row.chance:.3f})"] = row.model
        section.key_figures(figures | {"would more trials help?": analysis.more_trials.answer})
        section.paragraph(wording.fitted(analysis))
        people = analysis.participants
        needs_notice = people.flagged.any() or people.excluded.any()
        (section.note if needs_notice else section.paragraph)(wording.people(analysis))
        for note in emb.record.routine_notes():
            section.paragraph(note)
        for note in emb.record.concerns():
            section.note(note)

    def map(self, section: Section) -> None:
        emb = self.emb
        caption = "Stimuli that lie close together were judged alike. Direction means nothing."
        n_set = emb.component.max() + 1 if self.has_structure else 1
        for number in range(min(n_set, MAX_SETS_DRAWN)):
            ax = visualize.plot_map(
                emb, ax=new_axes(map_size(emb)), component=number, seed=self.seed
            )
            section.figure(ax, caption, f"map-{number + 1}" if number else "map")
        if n_set > MAX_SETS_DRAWN:
            section.paragraph(f"These are the largest of {n_set:,} sets that no trial compares.")
        paths = [Path(file) for file in emb.catalog.filepath()[:20]]
        if self.has_structure and any(
            p.suffix.lower() in _IMAGE_SUFFIXES and p.is_file() for p in paths
        ):
            ax = visualize.plot_map(emb, ax=new_axes((9, 7.2)), images=True, ellipses=False)
            section.figure(ax, "The same map, with the stimuli themselves.", "map-images")

    def scores(self, section: Section) -> None:
        analysis = self.analysis
        if analysis.scores.empty:
            section.note("There are too few trials to hold any out, so the fit is unchecked.")
            return
        section.paragraph(
            f"The study was split into {wording.folds(analysis)}. Each fold was predicted by a "
            "new fit of the others, so no score comes from a trial that its fit had seen."
        )
        meanings = {
            "accuracy": "Accuracy is the share of the choices implied by the answers that the "
            "map gets right.",
            "RMSE": "RMSE is the error of the predicted ratings on their own scale; chance is the "
            "mean rating.",
            "loss": "Loss is minus the log probability of an answer, in nats; lower is better.",
        }
        table = wording.score_table(analysis)
        section.table(table, " ".join(meanings[measure] for measure in table.measure.unique()))
        if analysis.emb.is_individual and analysis.by_participant:
            section.paragraph(
                "Someone held out is predicted as one of the population, so these scores do not "
                "show what their individual weights would add."
            )
        if (analysis.participants.excluded & analysis.participants.flagged).any():
            section.paragraph("The scores are for the participants who remain after the checks.")
        if analysis.repeats.empty:
            section.paragraph("Too few trials repeat to measure how well people agree.")
            return
        repeats = analysis.repeats.assign(
            kind=analysis.repeats.kind.map(wording.kind_name),
            measure=analysis.repeats.measure.map(wording.MEASURES),
        )
        names = {"n_trial": "repeated trials", "people": "other people", "n_other": "their answers"}
        order = ["kind", "n_trial", "measure", "model", "people", "chance", "n_other"]
        section.table(
            repeats[order].rename(columns=names),
            "Where others had the very same trial, their pooled answers (this many, at the median) "
            "predict each person too. With many answers that is about the best that one map for "
            "everyone can do; with few, the model may well beat it.",
        )

    def more_trials(self, section: Section) -> None:
        section.paragraph(self.analysis.more_trials.reason)
        if len(curve := self.analysis.learning_curve):
            ax = visualize.plot_learning_curve(curve, ax=new_axes(LOW))
            caption = "Fits of a quarter, a half and all of the training trials, on one test set."
            section.figure(ax, caption, "learning-curve")

    def participants(self, section: Section) -> None:
        table = self.analysis.participants
        section.paragraph(wording.people(self.analysis))
        if table.empty:
            return
        if table.agreement.count():
            caption = "Each person's correlation with a map that was fitted without them."
            ax = visualize.plot_participants(table, ax=new_axes())
            section.figure(ax, caption, "participants")
        else:
            section.paragraph(
                "Agreement with the others was not checked. That takes three or more participants "
                "who judged the same stimuli, and answers with some structure."
            )
        shown = table.sort_values(["flagged", "agreement"], ascending=[False, True])
        if len(flagged := shown[shown.flagged]):
            unused = [] if table.excluded.any() else ["excluded"]
            section.table(
                flagged[["participant", "reasons", "excluded"]].drop(columns=unused),
                "A flag is no verdict: someone who judges carefully by a rule of their own "
                "also agrees with the others at chance.",
            )
        shown = shown.assign(median_rt_ms=shown.median_rt_ms.round().astype("Int64"))
        shown = shown.filter(list(_HEADINGS)).dropna(axis="columns", how="all")
        section.details("Every participant").table(
            shown.rename(columns=_HEADINGS),
            "Catch is the share of catch trials passed, fast the share of very fast answers, and "
            "same the share of the commonest position or rating. Sensitivity 0 is guessing.",
            digits=2,
        )
        rules = [f"{name.capitalize()}: {rule}." for name, rule in RULES.items()]
        section.details("What the flags mean").bullets(rules)

    def similarity(self, section: Section) -> None:
        if not self.has_structure:
            return
        emb = self.emb
        ax = visualize.plot_similarity(emb, ax=new_axes(heatmap_size(emb)), seed=self.seed)
        section.figure(ax, "Fitted similarities, with like stimuli side by side.", "similarity")
        placed = np.flatnonzero(emb.component >= 0)
        nearest = emb.neighbors(placed[:MAX_STIMULI_LISTED], N_NEAREST)
        table = nearest.groupby("label", sort=False).neighbor.agg(", ".join)
        is_cut = len(placed) > MAX_STIMULI_LISTED
        section.details("Each stimulus's nearest neighbours").table(
            table.rename_axis("stimulus").reset_index(name="nearest first"),
            f"The first {MAX_STIMULI_LISTED} stimuli; neighbors.csv has all." * is_cut,
        )

    def fit(self, section: Section) -> None:
        if not self.has_structure:
            return
        emb = self.emb
        caption = "How much of the map lies along each dimension."
        if emb.z_sd is not None:
            caption += " Reliability is the share of that spread which is not uncertainty."
        section.figure(visualize.plot_dimensions(emb, ax=new_axes(LOW)), caption, "dimensions")
        ax = visualize.plot_kernel(emb, ax=new_axes(LOW), seed=self.seed)
        section.figure(ax, "How similarity falls with distance.", "kernel")
        for of in emb.attention().of.unique() if has_attention(emb) else []:
            ax = visualize.plot_attention(emb, ax=new_axes(attention_size(emb, of)), of=of)
            caption = f"The weight that each {of} gives to each dimension; 1 is average."
            section.figure(ax, caption, f"{of}-attention")
        ax = visualize.plot_restarts(emb, ax=new_axes(LOW))
        section.figure(ax, "The objective as the fit went on. It should level off.", "restarts")

    def data(self, section: Section) -> None:
        for obs in self.analysis.obs:
            found = wording.size(obs.kind, len(obs), obs.n_stimuli)
            found += f", {n:,} of them catch trials" if (n := obs.is_catch.sum()) else ""
            if (reading := obs.reading) is None:
                section.paragraph(f"The data hold {found}.")
                continue
            source = Path(reading.source).name
            section.paragraph(f"Read {source} as {reading.layout}: {found}.")
            roles = [f"{role}: {', '.join(names[:12])}" for role, names in reading.columns.items()]
            given = {k: v for k, v in reading.options.items() if k not in ("labels", "columns")}
            roles += [f"option {name}: {value}" for name, value in given.items()]
            if roles:
                section.details("Columns and options").bullets(roles)
            for note in reading.notes:
                section.note(note)
        if (rows := left_out(self.analysis.obs)).empty:
            section.paragraph("No row was left out in reading.")
            return
        counts = rows.groupby("reason", sort=False).size().reset_index(name="rows")
        section.table(counts.rename(columns={"reason": "left out of the fit"}))
        section.details("Each row left out").table(rows, max_rows=200)
