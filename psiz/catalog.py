"""The stimuli of a study: their labels, files and classes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psiz._internal import checks, storage

FORMAT_VERSION = 1

__all__ = ["Catalog", "load", "load_catalog"]


class Catalog:
    """What each stimulus index stands for.

    Parameters
    ----------
    stimulus_id : (n_stimuli,) int, optional
        The index that each of the entries below describes; by default 0, 1, 2 and so on.
    stimulus_filepath : list of str, optional
        An image or other file for each stimulus, relative to `common_path`.
    class_id : (n_stimuli,) int, optional
    class_label : dict of int to str, optional
    labels : list of str, optional
        Distinct names. By default the file paths where those all differ, else the indices.

    >>> Catalog(labels=["robin", "wren", "雀"], class_id=[0, 0, 1])
    Catalog(3 stimuli: 'robin', 'wren', '雀'; 2 classes)
    """

    def __init__(
        self,
        stimulus_id: ArrayLike | None = None,
        stimulus_filepath: Iterable[Any] | None = None,
        class_id: ArrayLike | None = None,
        class_label: Mapping[int, str] | None = None,
        *,
        labels: Iterable[Any] | None = None,
    ) -> None:
        given = {}
        if stimulus_id is not None:
            given["stimulus_id"] = checks.integers("stimulus_id", stimulus_id)
        if stimulus_filepath is not None:
            given["stimulus_filepath"] = checks.labels(
                "stimulus_filepath", stimulus_filepath, unique=False
            )
        if labels is not None:
            given["labels"] = checks.labels("labels", labels)
        if not given:
            raise ValueError("A Catalog needs labels, stimulus_filepath or stimulus_id.")
        if class_id is not None:
            given["class_id"] = checks.integers("class_id", class_id, -1)
        first, n_stimuli = next((name, values.size) for name, values in given.items())
        for name, values in given.items():
            if values.shape != (n_stimuli,):
                raise ValueError(
                    f"{name} must be 1-D with the length of {first} ({n_stimuli}); "
                    f"got shape {values.shape}."
                )
        ids = given.get("stimulus_id", np.arange(n_stimuli))
        if (missing := np.setdiff1d(np.arange(n_stimuli), ids)).size:
            raise ValueError(
                f"stimulus_id must hold each of 0 to {n_stimuli - 1} once; "
                f"it lacks {checks.listing(missing)}."
            )
        order = np.argsort(ids)
        self._filepath = given.get("stimulus_filepath", np.full(n_stimuli, "", object))[order]
        self._class_id = given.get("class_id", np.zeros(n_stimuli, np.int32))[order]
        self._labels = given["labels"][order] if "labels" in given else None
        self.class_label = {int(key): str(name) for key, name in (class_label or {}).items()}
        self.common_path: storage.PathLike = ""  # where the files are on this computer; not saved

    @property
    def n_stimuli(self) -> int:
        return len(self._class_id)

    @property
    def has_labels(self) -> bool:
        """Whether `labels` are real names and not just the indices."""
        paths = set(self._filepath) - {""}
        return self._labels is not None or len(paths) == self.n_stimuli

    @property
    def labels(self) -> list[str]:
        if self._labels is not None:
            return list(self._labels)
        return list(self._filepath) if self.has_labels else [str(i) for i in self.id()]

    @property
    def short_labels(self) -> list[str]:
        """Labels for display: a file path shrinks to its stem where that is unambiguous."""
        labels = self.labels
        stems = [
            PurePosixPath(label).stem if label == path else label
            for label, path in zip(labels, self._filepath, strict=True)
        ]
        counts = Counter(stems)
        return [s if counts[s] == 1 else label for s, label in zip(stems, labels, strict=True)]

    @property
    def stimuli(self) -> pd.DataFrame:
        """A table with the columns id, filepath, class_id and label."""
        columns = {"id": self.id(), "filepath": self._filepath, "class_id": self._class_id}
        return pd.DataFrame(columns | {"label": self.labels})

    def id(self) -> np.ndarray:
        return np.arange(self.n_stimuli)

    def class_id(self) -> np.ndarray:
        return self._class_id.copy()

    def filepath(self) -> list[str]:
        """Each stimulus's file under `common_path`, or "" where it has none."""
        if not self.common_path:
            return list(self._filepath)
        return [str(Path(self.common_path, path)) if path else "" for path in self._filepath]

    file_path = filepath

    def subset(self, idx: ArrayLike, squeeze: bool = True) -> "Catalog":
        """The stimuli picked by indices or a mask, renumbered from 0. They keep their labels."""
        if not squeeze:
            raise ValueError("squeeze must be True: a catalog numbers its stimuli without gaps.")
        rows = self.id()[np.asarray(idx)]
        catalog = Catalog(
            None,
            self._filepath[rows],
            self._class_id[rows],
            self.class_label,
            labels=np.array(self.labels, object)[rows],
        )
        catalog.common_path = self.common_path
        return catalog

    def to_arrays(self) -> dict[str, Any]:
        """The datasets of a catalog file."""
        return {
            "stimulus_id": self.id(),
            "stimulus_filepath": self._filepath,
            "class_id": self._class_id,
            "class_map_class_id": np.array(list(self.class_label), np.int64),
            "class_map_label": np.array(list(self.class_label.values()), object),
            "labels": self._labels,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Catalog":
        """Invert `to_arrays`."""
        class_label = zip(
            arrays.get("class_map_class_id", []), arrays.get("class_map_label", []), strict=True
        )
        return cls(
            arrays["stimulus_id"],
            arrays["stimulus_filepath"],
            arrays.get("class_id"),
            dict(class_label),
            labels=arrays.get("labels"),
        )

    def save(self, filepath: storage.PathLike, *, overwrite: bool | None = None) -> None:
        """Write an HDF5 file that `load_catalog` reads.

        An earlier catalog file is replaced; any other file only with ``overwrite=True``.
        """
        storage.save_arrays(
            filepath, "catalog", FORMAT_VERSION, self.to_arrays(), overwrite=overwrite
        )

    def __len__(self) -> int:
        return self.n_stimuli

    def __repr__(self) -> str:
        n_class = len(np.unique(self._class_id))
        classes = f"; {n_class} classes" if n_class > 1 else ""
        return f"Catalog({self.n_stimuli:,} stimuli: {checks.listing(self.labels, 4)}{classes})"


def load_catalog(filepath: storage.PathLike, verbose: int = 0) -> Catalog:
    """Read a catalog written by psiz or the original PsiZ."""
    arrays = storage.load_arrays(filepath, "catalog", FORMAT_VERSION, marker="stimulus_id")
    with storage.blame_file(filepath):
        catalog = Catalog.from_arrays(arrays)
    if verbose:
        print(catalog)
    return catalog


load = load_catalog
