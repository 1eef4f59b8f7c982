"""The preference job: from objects and preferences to a model."""

from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd
from shiny import ui

from psiz.app import fields, views
from psiz.app.calls import Call, Variable
from psiz.app.fields import FROM_FILE, Field, Values, choices, number, take, whole
from psiz.app.job import Job, Loaded, Step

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
    Field("activation", "Hidden activations", fields.one_or_more, "relu (or sigmoid, linear)"),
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
        "hidden", "Units in each hidden layer", fields.layer_sizes, "e.g. 10, 5 (0 for none)"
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


class PreferenceJob(Job):
    name = "preference"
    caption = "Preference: objects and preferences to a model"
    example = Call("preference.simulate")
    example_caption = "Use the example (simulated game levels)"
    data_names = ("data",)
    missing_file = "Choose the other file too. For a single file, change the layout."
    load_step = Step(
        "Load",
        "A row of features for each object, and either a file of pairs (the preferred id first) "
        "or a column of ratings or choices.",
        [
            Field("layout", "Layout", {"Objects and pairs": "two", "Ratings or choices": "one"}),
            Field("objects", "Objects", "file"),
            Field("pairs", "Pairs", "file", when=TWO_FILES),
            Field("margin", "Ratings must differ by more than", number, "0", when=ONE_FILE),
            Field("memory", "Compare rows at most this far apart", whole, "Any", when=ONE_FILE),
        ],
    )
    file_options: ClassVar = [
        Field("header", "The first row names the columns", YES_OR_NO),
        Field("ids", "The first column holds ids", YES_OR_NO),
        Field("id_column", "Column of ids", str, FROM_FILE, when=("ids", (None,))),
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
        Field("participant", "Column of people", str, FROM_FILE),
        Field("nominal", "Numbers that are categories", fields.names, "e.g. brand, region"),
        Field("exclude", "Columns not to read", fields.names, "e.g. notes, date"),
        Field("embedding", "A similarity model as features", "file"),
        *fields.TEXT_OPTIONS,
    ]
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
                        Field("encoder", "Units in each encoder layer", fields.layer_sizes, "None"),
                        Field("decoder", "Units in each decoder layer", fields.layer_sizes, "None"),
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
                Field("folds", "Fold numbers", "file", "", True, ("evaluation", ("given",))),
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

    def read_call(self, values: Values) -> Call | None:
        needed = ["objects", "pairs"] if values.pop("layout") == "two" else ["objects"]
        if not all(name in values for name in needed):
            return None
        if "embedding" in values:
            values["embedding"] = Call("load", values["embedding"])
        if "id_column" in values:
            values["ids"] = values.pop("id_column")
        files = [values.pop(name) for name in needed]
        return Call("preference.read", *files, **values)

    def preview(self, data: Any) -> ui.TagList:
        size, _, notes = data.summary().partition("\n")
        columns = data.columns().rename(columns={"left_out": "left out because"})
        columns = columns if data.left_out else columns.iloc[:, :-1]
        return ui.TagList(
            ui.p(ui.strong(size)), views.paragraphs(notes), views.table(columns, "Features")
        )

    def data_fields(self, loaded: Loaded) -> list[Field]:
        data = loaded.variables["data"]
        made = []
        for index, name in enumerate(data.features.columns[:MAX_FEATURE_FIELDS]):
            used, unused = {"Include": "include"}, {"Leave out": LEAVE_OUT}
            options = unused | used if name in data.left_out else used | unused
            if not isinstance(data.features[name].dtype, pd.CategoricalDtype):
                options |= SCALINGS
            made.append(Field(f"feature__{index}", f"Feature {name}", options, advanced=True))
        return made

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

    def view(self, result: Any, refit_id: str) -> ui.TagList:
        figures = {"Training accuracy": f"{result.train_accuracy:.1%}"}
        if result.tested:
            tested = {"Test accuracy": result.test_accuracy, "Baseline": result.baseline}
            figures = {name: f"{value:.1%}" for name, value in tested.items()} | figures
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
        return ui.TagList(
            ui.p(ui.strong(" and ".join(result.data.sources) or "Simulated game levels")),
            views.key_figures(figures),
            views.paragraphs(result.summary()),
            views.table(result.folds.rename(columns=headings), "Folds"),
            views.table(importance, "Features that mattered: accuracy lost by shuffling each"),
        )


def _choose_features(values: Values, data: Any) -> None:
    """Turn the per-feature fields into `include` and `normalize`."""
    features = [str(name) for name in data.features]
    chosen = {features[int(index)]: how for index, how in take(values, "feature__").items()}
    usual = [name for name in features if name not in data.left_out]
    included = [
        name
        for name in features
        if (chosen[name] != LEAVE_OUT if name in chosen else name in usual)
    ]
    if included != usual:
        values["include"] = included
    if own := {name: how for name, how in chosen.items() if how in SCALINGS.values()}:
        values["normalize"] = dict.fromkeys(included, values["normalize"]) | own
