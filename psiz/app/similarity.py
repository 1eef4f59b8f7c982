"""The similarity job: from judgments to a map."""

import json
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from shiny import ui

from psiz.app import fields, views
from psiz.app.calls import Call, Variable
from psiz.app.fields import Field, Values, choices, whole
from psiz.app.job import Job, Loaded, Outcome, Step
from psiz.preprocess.participants import HEADINGS
from psiz.readers.options import OPTIONS
from psiz.report import wording

N_NEIGHBOR = 8
ORDER = {
    "rank": "the query, then the references with the chosen ones first",
    "oddoneout": "the odd one last",
}


class SimilarityJob(Job):
    name = "similarity"
    caption = "Similarity: judgments to a map"
    example = Call("datasets.load", "simulated-colors")
    example_caption = "Use the example (simulated colors)"
    data_names = ("obs", "catalog")
    missing_file = "Now choose the judgments."
    load_step = Step(
        "Load",
        "Rankings, odd-one-out choices, ratings or sorts, as CSV, Excel or JSON.",
        [Field("files", "Judgments (one file or several)", "files")],
    )
    file_options: ClassVar = [*map(fields.reading_field, OPTIONS)]
    later_steps: ClassVar = [
        Step(
            "Participants",
            "Everyone is checked for speed, catch trials and agreement with the others. You can "
            "also exclude people once you have seen the result.",
            [
                Field("exclude_flagged", "Leave out those whom the checks flag", "switch"),
                Field("exclude", "Leave out by name", fields.names, "e.g. p01, p02", advanced=True),
            ],
        ),
        Step(
            "Dimensions",
            "Left blank, the map gets as many dimensions as the data support.",
            [
                Field("n_dim", "Number of dimensions", whole, "Automatic"),
                Field(
                    "individual",
                    "Weights for each participant",
                    {"If they clearly differ": None, "Yes": True, "No": False},
                    advanced=True,
                ),
            ],
        ),
        Step(
            "Model",
            "A Bayesian fit also says how sure each position is.",
            [
                Field("method", "Method", {"Bayesian": None, "Point estimate": "map"}),
                Field(
                    "similarity",
                    "Similarity function",
                    choices("heavy_tailed", "students_t", "inverse", blank="exponential"),
                    advanced=True,
                ),
                Field("n_restart", "Starts to keep the best of", whole, "1", advanced=True),
            ],
        ),
        Step(
            "Run",
            "The map is fitted several times, to score it on trials that it has not seen.",
            [
                Field("title", "Report title", str, "The file's name", advanced=True),
                Field("credit", "Source of the data", str, advanced=True),
                *fields.RUN_OPTIONS,
            ],
        ),
    ]

    def read_call(self, values: Values) -> Call | None:
        if not (files := values.pop("files", None)):
            return None
        return Call("read", files if len(files) > 1 else files[0], **values, verbose=False)

    def preview(self, obs: Any, catalog: Any) -> ui.TagList:
        reading = obs.reading
        roles = [f"{role}: {', '.join(columns)}" for role, columns in reading.columns.items()]
        order = f": {ORDER[obs.kind]}" if obs.kind in ORDER else ""
        size = wording.size(obs.kind, obs.n_trial, catalog.n_stimuli)
        left_out = reading.left_out.dropna(axis=1, how="all")
        return ui.TagList(
            ui.p(ui.strong(f"{size}."), " ", reading.summary() or "Nothing was left out."),
            ui.p(f"Read as {reading.layout}. {'; '.join(roles)}", class_="advice"),
            views.table(_first_trials(obs, catalog), f"The first trials{order}"),
            ui.tags.details(ui.tags.summary("What was left out"), views.table(left_out, "Rows"))
            if len(left_out)
            else None,
        )

    def run_call(self, values: Values, loaded: Loaded) -> Call:
        is_example = loaded.call is self.example
        title = "Simulated colors" if is_example else loaded.variables["obs"].reading.source
        options = values | {"exclude_flagged": values.get("exclude_flagged") or None}
        data = map(Variable, self.data_names)
        return Call("report.analyze", *data, **{"title": title, "seed": 0} | options)

    def refit_call(self, outcome: Outcome, ticked: list[int]) -> Call:
        people = [str(name) for name in outcome.result.participants.participant.iloc[ticked]]
        return outcome.call.but(exclude=people or None, exclude_flagged=None)

    def view(self, result: Any, refit_id: str) -> ui.TagList:
        answer, reason = result.more_trials
        scores = ui.p("There are too few trials to hold any out.")
        if not result.scores.empty:
            caption = f"Scores on held-out trials ({wording.folds(result)})"
            scores = views.table(wording.score_table(result), caption)
        return ui.TagList(
            ui.p(ui.strong(result.title), ": ", wording.fitted(result)),
            [ui.p(note, class_="note") for note in result.emb.record.notes()],
            ui.Tag("psiz-map", data_map=_map_data(result.emb)),
            scores,
            ui.p(f"Would more trials help? {answer.capitalize()}. {reason}"),
            ui.h3("Participants"),
            ui.p(wording.people(result.participants)),
            _participants(result.participants, refit_id) if len(result.participants) else None,
        )


def _first_trials(obs: Any, catalog: Any) -> pd.DataFrame:
    top = slice(views.PREVIEW_ROWS)
    shown = obs.stimulus_set[top, : views.PREVIEW_COLUMNS]
    labels = np.array([*catalog.labels, ""], object)[shown]  # -1 pads
    if obs.kind == "sort":
        piles = obs.pile[top, : views.PREVIEW_COLUMNS].astype(str).astype(object)
        labels = np.where(shown < 0, "", labels + " (pile " + piles + ")")
    frame = pd.DataFrame(labels).rename(columns=lambda index: f"stimulus {index + 1}")
    if obs.kind == "rate":
        frame["rating"] = obs.rating[top]
    if obs.agent_labels is not None:
        frame.insert(0, "participant", np.asarray(obs.agent_labels, object)[obs.agent_id[top]])
    return frame


def _map_data(emb: Any) -> str:
    """The placed stimuli: labels, coordinates, and [index, similarity] of their neighbours."""
    is_placed = np.isfinite(emb.z).all(axis=1)
    labels = pd.Index(emb.labels)[is_placed]
    near = emb.neighbors(k=N_NEIGHBOR).dropna(subset="neighbor")
    neighbors: list[list[Any]] = [[] for _ in labels]
    rows = zip(*map(labels.get_indexer, [near.label, near.neighbor]), near.similarity, strict=True)
    for index, other, similarity in rows:
        neighbors[index].append([int(other), round(float(similarity), 3)])
    z = emb.z[is_placed].astype(float).round(4).tolist()
    return json.dumps({"labels": [*map(str, labels)], "z": z, "neighbors": neighbors})


def _participants(people: pd.DataFrame, refit_id: str) -> ui.Tag:
    boxes = [
        ui.tags.input(
            type="checkbox",
            value=str(index),
            checked=bool(row.excluded),
            aria_label=f"Exclude {row.participant}",
        )
        for index, row in enumerate(people.itertuples())
    ]
    shown = people[list(HEADINGS)].rename(columns=HEADINGS).dropna(axis=1, how="all")
    shown.insert(0, "exclude", pd.Series(boxes, people.index, object))
    shown.insert(2, "flagged for", people.reasons)
    shown = shown.loc[people.flagged.sort_values(ascending=False, kind="stable").index]
    table = views.table(shown, "The checks, with flagged people first", len(shown))
    return ui.div(table, views.button("Refit without the ticked people", refit_id))
