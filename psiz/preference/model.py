"""A fitted preference model, preprocessing included."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from psiz import export
from psiz._internal import checks, storage
from psiz.preference.data import Preferences
from psiz.preference.features import feature_table, is_nominal
from psiz.preference.learner import Learner, named_columns
from psiz.preference.networks import Autoencoder, Backpropagation, RankNet
from psiz.preference.object_table import read_new_objects
from psiz.preference.preprocess import Preprocessor
from psiz.preference.svm import RankSVM

CONTENT, FORMAT_VERSION = "preference model", 1
_ESTIMATORS = {kind.__name__: kind for kind in (RankSVM, RankNet, Backpropagation, Autoencoder)}


@dataclass(eq=False, repr=False)
class Model:
    """Scores objects from their raw features. `experiment` makes one, and `load` reads one.

    Attributes
    ----------
    learner : RankSVM, RankNet or Backpropagation
    selected : list of str
        The features that the learner uses, in the order in which they were selected.
    """

    preprocessor: Preprocessor
    selected: list[str]
    learner: Learner
    columns: list[str]  # of the data, used or not: an array of new objects has these too
    ids: np.ndarray  # of the rows that the learner was given

    def __repr__(self) -> str:
        return f"Model({self.learner!r} on {checks.listing(self.selected)})"

    @property
    def needs(self) -> list[str]:
        """The features that new objects must have."""
        steps = self.preprocessor
        return self.selected if steps.autoencoder is None else list(steps.categories)

    def predict(self, features: Any) -> np.ndarray:
        """The (n_object,) utilities of a DataFrame, array, embedding or `Preferences`.

        Named columns are matched by name. Higher is preferred.
        """
        if isinstance(features, Preferences):
            features = features.features
        elif isinstance(features, np.ndarray | list):
            features = self._by_position(feature_table(features))
        elif not isinstance(features, pd.DataFrame):
            features = feature_table(features)
        known = self.preprocessor.categories
        nominal = {name: "category" for name in self.needs if known[name]}
        table = feature_table(named_columns(features, self.needs).astype(nominal))
        for name, column in table.items():
            if is_nominal(column) and (new := set(column.unique()) - set(known[name] or [])):
                expected = checks.listing(known[name] or []) or "numbers"
                raise ValueError(
                    f"The feature {name!r} has {checks.listing(sorted(new))}, but the model "
                    f"knows only {expected}."
                )
        whole = table.reset_index(drop=True).reindex(columns=list(known), fill_value=0.0)
        return self.utility(self.preprocessor.encode(whole))

    def predict_file(self, path: storage.PathLike, **options: Any) -> pd.DataFrame:
        """``id`` and ``utility`` for a file of objects. `options` are those of `read`."""
        known = self.preprocessor.categories
        wanted = {name: bool(known[name]) for name in self.needs}
        table = read_new_objects(path, wanted, self.columns, **options)
        return pd.DataFrame({"id": table.index, "utility": self.predict(table)})

    def utility(self, encoded: np.ndarray) -> np.ndarray:
        """The utilities of objects that the preprocessor has already encoded."""
        return self.learner.predict(self.preprocessor.finish(encoded)[:, self._is_used])

    def inputs(self) -> pd.DataFrame:
        """The learner's inputs, ``(value - shift) / scale``, in the order of w0, w1 and so on.

        A linear RankSVM also has a ``weight`` for each.
        """
        steps = self.preprocessor
        table = pd.DataFrame({"input": steps.names, "shift": steps.shift, "scale": steps.scale})
        table = table[self._is_used].reset_index(drop=True)
        if isinstance(self.learner, RankSVM) and self.learner.kernel == "linear":
            table["weight"] = self.learner.coef_
        return table

    def to_frame(self) -> pd.DataFrame:
        """The learner in the layout of the Preference Learning Toolbox's model CSV."""
        return self.learner.to_frame(self.ids)

    def write_csv(self, path: storage.PathLike) -> None:
        """Write `to_frame`, which is for reading. To use the model again, `save` it."""
        export.write_csv(self.to_frame(), path)

    def save(self, path: storage.PathLike, *, overwrite: bool = False) -> None:
        """Write an HDF5 file that `psiz.preference.load` reads."""
        steps = self.preprocessor
        arrays = {"shift": steps.shift, "scale": steps.scale, "ids": self.ids}
        description = {
            "categories": steps.categories,
            "selected": self.selected,
            "columns": self.columns,
            "learner": _pack(self.learner, "learner", arrays),
            "autoencoder": steps.autoencoder and _pack(steps.autoencoder, "autoencoder", arrays),
        }
        text = json.dumps(description, default=lambda value: np.asarray(value).tolist())
        contents = {**arrays, "description": text}
        storage.save_arrays(path, CONTENT, FORMAT_VERSION, contents, overwrite=overwrite)

    @property
    def _is_used(self) -> np.ndarray:
        return np.isin(self.preprocessor.owners, self.selected)

    def _by_position(self, table: pd.DataFrame) -> pd.DataFrame:
        if table.shape[1] != len(self.columns):
            raise ValueError(
                f"features must have the {len(self.columns)} columns of the training data "
                f"({checks.listing(self.columns)}); got {table.shape[1]}."
            )
        return table.set_axis(self.columns, axis=1)


def load(path: storage.PathLike) -> Model:
    """Read a model written by `Model.save`. It runs no code from the file, and needs no Keras."""
    path = storage.model_file(path)
    arrays = storage.load_arrays(path, CONTENT, FORMAT_VERSION, marker="description")
    with storage.blame_file(path):
        saved = json.loads(arrays["description"])
        autoencoder = saved["autoencoder"] and _unpack(saved["autoencoder"], "autoencoder", arrays)
        steps = Preprocessor(saved["categories"], autoencoder, arrays["shift"], arrays["scale"])
        learner = _unpack(saved["learner"], "learner", arrays)
        return Model(steps, saved["selected"], learner, saved["columns"], arrays["ids"])


def _pack(estimator: Any, group: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """Describe an estimator, and put what it has learnt into `arrays`."""
    kind = type(estimator).__name__
    checks.option("The estimator to save", kind, _ESTIMATORS)
    fitted = {name: value for name, value in vars(estimator).items() if name.endswith("_")}
    lengths = {name: len(value) for name, value in fitted.items() if isinstance(value, list)}
    for name, value in fitted.items():
        if name in lengths:
            arrays |= {f"{group}/{name}/{place}": item for place, item in enumerate(value)}
        else:
            arrays[f"{group}/{name}"] = value
    fitted_lengths = dict.fromkeys(fitted) | lengths
    return {"kind": kind, "settings": estimator.get_params(), "fitted": fitted_lengths}


def _unpack(saved: dict[str, Any], group: str, arrays: dict[str, Any]) -> Any:
    estimator = _ESTIMATORS[saved["kind"]](**saved["settings"])
    for name, length in saved["fitted"].items():
        key = f"{group}/{name}"
        value = arrays[key] if length is None else [arrays[f"{key}/{i}"] for i in range(length)]
        estimator.__dict__[name] = value
    return estimator
