"""The similarity job: from judgments to a map."""

from typing import Any, ClassVar

from shiny import ui

from psiz.app import fields, notation, similarity_views
from psiz.app.calls import Call, Variable
from psiz.app.fields import Field, Values, choices, of_data
from psiz.app.job import Job, Loaded, Picked, RoleGroup, Step
from psiz.app.notation import whole
from psiz.readers.errors import Answer, MixedKindsError, ReadError
from psiz.readers.layouts.matching import roles_by_kind
from psiz.readers.options import OPTIONS, Options, caption_of

IS_MAP = ("geometry", (None,))


class SimilarityJob(Job):
    name = "similarity"
    caption = "Similarity: judgments to a map"
    example = Call("datasets.load", "simulated-colors")
    example_caption = "Use the example (simulated colors)"
    data_names = ("obs", "catalog")
    load_step = Step(
        "Load",
        "Rankings, odd-one-out choices, ratings, sorts, arrangements or quadruplets, from CSV, "
        "Excel, JSON, MATLAB or R.",
        [Field("files", "Judgments (one file or several)", "files")],
    )
    file_options: ClassVar = [*map(fields.reading_field, OPTIONS)]
    later_steps: ClassVar = [
        Step(
            "Participants",
            "Everyone is checked for speed, catch trials and agreement with the others. People "
            "whom you tick in the result are listed here.",
            [
                Field("exclude", "Leave out by name", notation.names, "e.g. p1, p2", of_data=True),
                Field("exclude_flagged", "Also leave out those whom the checks flag", "switch"),
            ],
        ),
        Step(
            "Dimensions",
            "A map is as in MDS. Sparse dimensions can each be named from their top stimuli, but "
            "take many choices among varied stimuli. By default the data decide the number.",
            [
                Field("geometry", "What to fit", {"A map": None, "Sparse dimensions": "sparse"}),
                Field("n_dim", "Number of dimensions", whole, "Automatic"),
                Field(
                    "individual",
                    "Weights for each participant",
                    {"If they clearly differ": None, "Yes": True, "No": False},
                    advanced=True,
                    when=IS_MAP,
                ),
            ],
        ),
        Step(
            "Model",
            "A Bayesian fit also says how sure each position is. Given features, a table with a "
            "row for each stimulus, it needs fewer judgments.",
            [
                Field("method", "Method", {"Bayesian": None, "Point estimate": "map"}, when=IS_MAP),
                *of_data(
                    Field("features", "Features of the stimuli", "file", when=("method", (None,)))
                ),
                Field(
                    "similarity",
                    "Similarity function",
                    choices("heavy_tailed", "students_t", "inverse", blank="exponential"),
                    advanced=True,
                    when=IS_MAP,
                ),
                Field("n_restart", "Starts to keep the best of", whole, "1", advanced=True),
            ],
        ),
        Step(
            "Meaning",
            "Optional. Attributes are a table with a row for each stimulus: its label, then "
            "numbers or categories. If the judgments have a column for groups, those are compared.",
            [
                *of_data(
                    Field("attributes", "Attributes that may explain the map", "file"),
                    Field("models", "Matrices or features to compare with", "files"),
                ),
                Field("clusters", "Find clusters", "switch"),
                Field(
                    "n_cluster",
                    "Number of clusters",
                    whole,
                    "Automatic",
                    when=("clusters", (True,)),
                ),
            ],
        ),
        Step(
            "Run",
            "The map is fitted several times, to score it on trials that it has not seen.",
            [
                *of_data(
                    Field("title", "Report title", str, "The file's name", advanced=True),
                    Field("credit", "Source of the data", str, advanced=True),
                ),
                *fields.RUN_OPTIONS,
            ],
        ),
    ]

    def read_call(self, values: Values) -> Call:
        files = list(values.pop("files"))
        return Call("read", files if len(files) > 1 else files[0], **values, verbose=False)

    def answers(self, error: ReadError, values: Values) -> tuple[Answer, ...]:
        if not isinstance(error, MixedKindsError):
            return error.answers
        return tuple(
            Answer(
                f"Use only the {caption_of('kind', kind).lower()}",
                {"files": tuple(file for file in values["files"] if file.name in names)},
            )
            for kind, names in error.files_by_kind.items()
        )

    def preview(self, obs: Any, catalog: Any) -> ui.TagList:
        return similarity_views.preview(obs, catalog)

    def role_groups(self, values: Values) -> list[RoleGroup]:
        by_kind = roles_by_kind()
        first, *others = by_kind.values()
        shared = tuple(role for role in first if all(role in roles for roles in others))
        own = [
            RoleGroup(caption_of("kind", kind), kind, tuple(r for r in roles if r not in shared))
            for kind, roles in by_kind.items()
        ]
        return [*own, RoleGroup("Any kind of trial", None, shared)]

    def roles(self, values: Values, loaded: Loaded | None) -> tuple[str | None, Picked, Picked]:
        given = Options(columns=values.get("columns")).roles
        if not loaded:
            return values.get("kind"), given, {}
        obs = loaded.variables["obs"]
        return obs.kind, given, obs.reading.columns

    def role_options(self, values: Values, kind: str | None, picked: Picked) -> Values:
        columns = {role: names or None for role, names in picked.items()}
        return {"columns": columns or None} | ({"kind": kind} if kind else {})

    def run_call(self, values: Values, loaded: Loaded) -> Call:
        is_example = loaded.call is self.example
        title = "Simulated colors" if is_example else loaded.variables["obs"].reading.source
        options = values | {"exclude_flagged": values.get("exclude_flagged") or None}
        options["clusters"] = options.pop("n_cluster", values.get("clusters") or None)
        options["models"] = list(values.get("models", ())) or None
        data = map(Variable, self.data_names)
        return Call("report.analyze", *data, **{"title": title, "seed": 0} | options)

    def view(self, result: Any) -> ui.TagList:
        return similarity_views.result(result)
