"""The preference job: from objects and preferences to a model."""

from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd
from shiny import ui

from psiz.app import fields, notation, views
from psiz.app.calls import Call, Variable
from psiz.app.fields import FROM_FILE, Field, Values, choices, of_data, take
from psiz.app.job import Job, Loaded, Picked, RoleGroup, Step
from psiz.app.notation import FIRST, NONE, number, whole
from psiz.readers.errors import Answer, ReadError, Role

MAX_FEATURE_FIELDS = 200
LEAVE_OUT = "leave out"
SCALINGS = {"Z-score": "zscore", "From 0 to 1": "minmax", "Unscaled": "none"}
KERNELS = {
    "RankSVM, curved (RBF)": "rbf",
    "RankSVM, linear": "linear",
    "RankSVM, polynomial": "poly",
}
NETWORKS = {"Backpropagation network": "backpropagation", "RankNet": "ranknet"}
EVALUATIONS = {"K-fold": "kfold", "Holdout": "holdout", "None (training accuracy)": "none"}
ACTIVATION = choices("linear", "relu", "sigmoid", blank="Default")
YES_OR_NO = {FROM_FILE: None, "Yes": True, "No": False}
TRAINING = [
    Field("activation", "Hidden activations", notation.one_or_more, "relu (or sigmoid, linear)"),
    Field("output_activation", "Output activation", ACTIVATION),
    Field("epochs", "Epochs", whole, "Automatic"),
    Field("batch_size", "Batch size", whole, "32"),
    Field("learning_rate", "Learning rate", number, "0.001"),
    Field("error_threshold", "Error at which to stop", number, "0.001"),
]


def _settings(owner: str, values: tuple[Any, ...], settings: list[Field]) -> list[Field]:
    """Advanced fields that apply while `owner` has one of `values`."""
    return [
        replace(each, name=f"{owner}__{each.name}", advanced=True, when=(owner, values))
        for each in settings
    ]


def _learner_settings(owner: str) -> list[Field]:
    cost = Field("C", "Cost of a wrong order (C)", number, "Automatic")
    gamma = Field("gamma", "Gamma", number, "1 / features")
    landmarks = Field("n_landmark", "Landmarks", whole, "1000")
    hidden = Field(
        "hidden", "Units in each hidden layer", notation.layer_sizes, "e.g. 10, 5 (0 for none)"
    )
    return [
        *_settings(owner, tuple(KERNELS.values()), [cost]),
        *_settings(owner, ("rbf", "poly"), [gamma, landmarks]),
        *_settings(owner, ("poly",), [Field("degree", "Degree", whole, "3")]),
        *_settings(owner, tuple(NETWORKS.values()), [hidden, *TRAINING]),
    ]


def _evaluation_settings(prefix: str, n_fold: int) -> list[Field]:
    owner = f"{prefix}evaluation"
    return [
        Field(f"{prefix}n_fold", "Folds", whole, str(n_fold), True, (owner, ("kfold",))),
        Field(
            f"{prefix}test_fraction", "Share to test", number, "0.3", True, (owner, ("holdout",))
        ),
    ]


ONE_FILE, TWO_FILES = ("layout", ("one",)), ("layout", ("two",))
ENCODING, SELECTING = ("autoencoder", (True,)), ("select_features", (True,))
OBJECT_ROLES = (
    Role("ids", "The object's id", 0),
    Role("nominal", "A feature whose numbers are categories", 0, None),
    Role("exclude", "Not to be read", 0, None),
)
ANSWER_ROLES = (
    Role("rating", "Rating", 0),
    Role("choice", "Whether it was chosen", 0),
    Role("choice_set", "Choice set", 0),
    Role("participant", "Who judged", 0),
)
FEATURES_LEGEND = (
    "Importance is the accuracy lost by shuffling the feature, and sd its spread over the folds. "
    "Direction says which values are preferred. Correlated features share their credit."
)
FOLDS_LEGEND = "Each fold is a new fit, tested on pairs that it was not trained on."


class PreferenceJob(Job):
    name = "preference"
    caption = "Preference: objects and preferences to a model"
    example = Call("preference.simulate")
    example_caption = "Use the example (simulated game levels)"
    data_names = ("data",)
    load_step = Step(
        "Load",
        "A row of features for each object, and either a file of pairs (the preferred id first) "
        "or a column of ratings or choices.",
        [
            Field("layout", "Layout", {"Objects and pairs": "two", "Ratings or choices": "one"}),
            Field("objects", "Objects", "file"),
            Field("pairs", "Pairs", "file", when=TWO_FILES),
            *of_data(
                Field("margin", "Ratings must differ by more than", number, "0", when=ONE_FILE),
                Field("memory", "Compare rows at most this far apart", whole, "Any", when=ONE_FILE),
            ),
        ],
    )
    file_options: ClassVar = of_data(
        Field("header", "The first row names the columns", YES_OR_NO),
        Field("ids", "Column of ids", notation.column, f"A name, {FIRST} or {NONE}"),
        Field("rating", "Column of ratings", str, FROM_FILE, when=ONE_FILE),
        Field(
            "higher_means",
            "A higher rating is",
            choices("better", "worse", blank=FROM_FILE),
            when=ONE_FILE,
        ),
        Field(
            "keep_varying", "Keep what varies between an object's ratings", YES_OR_NO, when=ONE_FILE
        ),
        Field("preferred", "Column of preferred objects", str, FROM_FILE, when=TWO_FILES),
        Field("pairs_sheet", "Sheet of the pairs", str, FROM_FILE, when=TWO_FILES),
        Field("choice", "Column of choices", str, FROM_FILE, when=ONE_FILE),
        Field("choice_set", "Column of choice sets", str, FROM_FILE, when=ONE_FILE),
        Field("participant", "Column of people", notation.column, f"A name, or {NONE}"),
        Field("nominal", "Numbers that are categories", notation.names, "e.g. brand, region"),
        Field("exclude", "Columns not to read", notation.names, "e.g. notes, date"),
        Field("embedding", "A similarity model as features", "file"),
        *fields.TEXT_OPTIONS,
    )
    later_steps: ClassVar = [
        Step(
            "Preprocess",
            "Features are put on one scale. An autoencoder can replace many features by a few.",
            [
                Field("normalize", "Scaling", SCALINGS, advanced=True),
                Field("autoencoder", "Compress the features with an autoencoder", "switch"),
                Field("autoencoder__code_size", "Features to keep", whole, "2", when=ENCODING),
                *_settings(
                    *ENCODING,
                    [
                        Field(
                            "encoder", "Units in each encoder layer", notation.layer_sizes, "None"
                        ),
                        Field(
                            "decoder", "Units in each decoder layer", notation.layer_sizes, "None"
                        ),
                        Field("code_activation", "Code activation", ACTIVATION),
                        *TRAINING,
                    ],
                ),
            ],
            has_data_fields=True,
        ),
        Step(
            "Select",
            "Forward selection adds one feature at a time for as long as that helps.",
            [
                Field("select_features", "Keep only the features that help", "switch"),
                Field(
                    "selection_learner",
                    "Learner for selection",
                    {"Automatic": None} | KERNELS | NETWORKS,
                    advanced=True,
                    when=SELECTING,
                ),
                *_learner_settings("selection_learner"),
                Field("selection_evaluation", "Scored by", EVALUATIONS, "", True, SELECTING),
                *_evaluation_settings("selection_", 3),
            ],
        ),
        Step(
            "Learn",
            "By default the model is tested in five folds, on objects that it has not seen.",
            [
                Field("learner", "Learner", KERNELS | NETWORKS),
                *_learner_settings("learner"),
                Field("evaluation", "Evaluation", EVALUATIONS | {"My folds": "given"}, "", True),
                *_evaluation_settings("", 5),
                *of_data(Field("folds", "Fold numbers", "file", when=("evaluation", ("given",)))),
                Field(
                    "split",
                    "Test on a new",
                    choices("object", "pair", "participant"),
                    advanced=True,
                ),
                Field("shuffle", "Shuffle before splitting", "switch", advanced=True, on=True),
                Field("n_permutation", "Reruns that measure the baseline", whole, "0", True),
            ],
        ),
        Step("Run", "Every step is fitted within each fold.", fields.RUN_OPTIONS),
    ]

    def read_call(self, values: Values) -> Call:
        if "objects" not in values:
            raise ReadError("Choose the file of objects too.")
        if values.pop("layout") == "two" and "pairs" not in values:
            answers = [Answer("This file holds the ratings or choices", {"layout": "one"})]
            if values["objects"].name.lower().endswith((".xlsx", ".xlsm")):
                answers += [Answer("The pairs are on another sheet", {"pairs": values["objects"]})]
            raise ReadError("Choose the file of pairs too, unless one of these holds.", answers)
        if "embedding" in values:
            values["embedding"] = Call("load", values["embedding"])
        files = [values.pop(name) for name in ("objects", "pairs") if name in values]
        return Call("preference.read", *files, **values)

    def role_groups(self, values: Values) -> list[RoleGroup]:
        groups = [RoleGroup("Of the objects", None, OBJECT_ROLES)]
        if values["layout"] == "one":
            return [RoleGroup("Of the answers", "one", ANSWER_ROLES), *groups]
        return groups if "pairs" in values else []

    def roles(self, values: Values, loaded: Loaded | None) -> tuple[str | None, Picked, Picked]:
        held = {role.name: values.get(role.name) for role in [*OBJECT_ROLES, *ANSWER_ROLES]}
        named = {name: value for name, value in held.items() if isinstance(value, str | list)}
        return None, {k: [v] if isinstance(v, str) else v for k, v in named.items()}, {}

    def role_options(self, values: Values, kind: str | None, picked: Picked) -> Values:
        options: Values = {}
        for role in (role for group in self.role_groups(values) for role in group.roles):
            if columns := picked.get(role.name):
                options[role.name] = columns[0] if role.most == 1 else columns
            elif not isinstance(values.get(role.name), bool):  # which no menu shows
                options[role.name] = None
        return options

    def preview(self, data: Any) -> ui.TagList:
        size, _, notes = data.summary().partition("\n")
        columns = data.columns().rename(columns={"left_out": "left out because"})
        columns = columns if data.left_out else columns.iloc[:, :-1]
        return ui.TagList(
            ui.p(ui.strong(size)), views.paragraphs(notes), views.table(columns, "Features")
        )

    def data_fields(self, data: Any) -> list[Field]:
        made = []
        for name in data.features.columns[:MAX_FEATURE_FIELDS]:
            used, unused = {"Include": "include"}, {"Leave out": LEAVE_OUT}
            options = unused | used if name in data.left_out else used | unused
            if not isinstance(data.features[name].dtype, pd.CategoricalDtype):
                options |= SCALINGS
            made.append(Field(f"feature__{name}", f"Feature {name}", options, advanced=True))
        return of_data(*made)

    def run_call(self, values: Values, loaded: Loaded) -> Call:
        seed = values.setdefault("seed", 0)
        _choose_features(values, loaded.variables["data"])
        for owner in ("learner", "selection_learner"):
            if settings := take(values, f"{owner}__"):
                values[owner] = Call(
                    "preference.make_learner", values[owner], **settings, seed=seed
                )
        encoder = Call("preference.Autoencoder", **take(values, "autoencoder__"), seed=seed)
        values["autoencoder"] = encoder if values.get("autoencoder") else None
        if values.get("evaluation") == "given":
            if "folds" not in values:
                raise ValueError("Choose the file of fold numbers, or another evaluation.")
            folds = Call("preference.read_folds", values["folds"], Variable("data"))
            values |= {"folds": folds, "evaluation": None}
        return Call("preference.experiment", Variable("data"), **values)

    def view(self, result: Any) -> ui.TagList:
        meaning = "Share of pairs put in the right order"
        figures = [("Training accuracy", result.train_accuracy, f"{meaning}, of those learned")]
        if result.tested:
            figures[:0] = [
                ("Test accuracy", result.test_accuracy, f"{meaning}, of those held out"),
                ("Baseline", result.baseline, "What features unrelated to the preferences score"),
            ]
        headings = {
            "n_train_pair": "training pairs",
            "n_test_pair": "test pairs",
            "train_accuracy": "training accuracy",
            "test_accuracy": "test accuracy",
        }
        importance = result.importance.dropna(axis=1, how="all")
        top = str(max(importance.importance.max(), 1e-9))
        bars = [
            ui.tags.meter(value=str(value), max=top, aria_hidden="true")
            for value in importance.importance
        ]
        importance.insert(1, "", pd.Series(bars, importance.index, object))
        legend = FEATURES_LEGEND + " Selected is the share of folds that kept it." * (
            "selected" in importance
        )
        return ui.TagList(
            ui.p(ui.strong(" and ".join(result.data.sources) or "Simulated game levels")),
            views.key_figures((name, f"{value:.1%}", text) for name, value, text in figures),
            views.paragraphs(result.summary()),
            views.table(
                result.folds.rename(columns=headings), "Folds", FOLDS_LEGEND * bool(result.tested)
            ),
            views.table(importance, "Features that mattered", legend),
        )


def _choose_features(values: Values, data: Any) -> None:
    """Turn the per-feature fields into `include` and `normalize`."""
    features = [str(name) for name in data.features]
    chosen = take(values, "feature__")
    usual = [name for name in features if name not in data.left_out]
    included = [
        name
        for name in features
        if (chosen[name] != LEAVE_OUT if name in chosen else name in usual)
    ]
    if included != usual:
        values["include"] = included
    scaling = values["normalize"]
    own = {name: how for name, how in chosen.items() if how in SCALINGS.values() and how != scaling}
    if own and values["autoencoder"]:
        raise ValueError("An autoencoder replaces the features, so none can have its own scaling.")
    if own:
        values["normalize"] = dict.fromkeys(included, scaling) | own
