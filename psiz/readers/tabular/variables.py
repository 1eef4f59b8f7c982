"""The tables among the variables of a NumPy, MATLAB, R, Parquet or SPSS file.

Each format is one call of a library that runs no code from the file.
"""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import extras
from psiz.readers.errors import ReadError
from psiz.readers.tabular.files import File

_Frames = Iterator[tuple[str, pd.DataFrame]]


def frames_in(file: File) -> dict[str, pd.DataFrame]:
    """The tables by name. Those within a list or a stack of matrices are called "outer/inner".

    A frame's ``attrs`` may give the captions of its columns.
    """
    load, what, extra = FORMATS[file.format]
    if extra:
        extras.require(extra, f"Reading {file.name}")
    try:
        with warnings.catch_warnings(action="ignore"):  # about classes that are no tables
            frames = dict(_frames("", load(io.BytesIO(file.data))))
    except Exception as error:  # each library passes on whatever its parser raises
        raise ReadError(f"{file.name} is damaged, or not {what}: {error}") from error
    if not frames:
        raise ReadError(f"{file.name} holds no table or matrix.")
    return frames


def array_frames(array: np.ndarray) -> dict[str, pd.DataFrame]:
    return dict(_frames("", array))


def n_paired(n_pair: int) -> int:
    """The number of stimuli that have this many pairs, or 0 if none has."""
    size = (1 + math.isqrt(1 + 8 * n_pair)) // 2
    return size if size * (size - 1) == 2 * n_pair and size > 2 else 0


def _frames(name: str, value: Any, labels: Any = None) -> _Frames:
    if isinstance(value, pd.DataFrame):
        yield name, value
    elif hasattr(value, "coords"):  # R's array with names
        axes = [value.coords[axis].values if axis in value.coords else None for axis in value.dims]
        yield from _matrices(name, value.values, axes)
    elif isinstance(value, Mapping):
        yield from _members(name, value)
    elif isinstance(value, np.ndarray) and (value.dtype != object or value.ndim == 2):
        if value.ndim == 1 and labels is not None and not value.dtype.names:
            yield name, _triangle(value, labels)
        elif value.ndim in (2, 3) or value.dtype.names or (value.ndim == 1 and not _is_text(value)):
            yield from _matrices(name, value, [labels] * value.ndim)
    elif isinstance(value, list | np.ndarray) and np.iterable(value):
        if len(value) and all(isinstance(row, Mapping) and _are_scalars(row) for row in value):
            yield name, pd.DataFrame(list(value))
        else:
            yield from _members(name, dict(enumerate(value, 1)))


def _members(name: str, members: Mapping[Any, Any]) -> _Frames:
    """The tables in a list or workspace. A list of texts beside a matrix names its stimuli."""
    members = {str(key): value for key, value in members.items()}
    texts = {key: [*map(str.strip, value)] for key, value in members.items() if _is_text(value)}
    shapes = [getattr(value, "shape", ()) for value in members.values()]
    is_columns = len(shapes) > 2 and len(set(shapes)) == 1 and len(shapes[0]) == 1
    if is_columns:
        yield name, pd.DataFrame(members | texts)
        return
    for (key, value), shape in zip(members.items(), shapes, strict=True):
        sizes = [n_paired(*shape)] if len(shape) == 1 else [shape[n] for n in _square_axes(shape)]
        fitting = [each for each in texts.values() if [len(set(each))] == sizes[:1] == [len(each)]]
        labels = fitting[0] if len(fitting) == 1 else None
        if key not in texts:
            yield from _frames(f"{name}/{key}" if name else key, value, labels)


def _matrices(name: str, array: np.ndarray, axes: list[Any]) -> _Frames:
    """One table, or one for each matrix of a stack. `axes` holds the labels, where known."""
    axes = [
        a if a is not None and len(a) == n else None for a, n in zip(axes, array.shape, strict=True)
    ]
    if array.ndim < 3:
        rows, columns = (*axes, None)[:2]
        columns = rows if columns is None and _square_axes(array.shape) else columns
        yield name, pd.DataFrame(array, _as_text(rows), _as_text(columns))
        return
    if not (square := _square_axes(array.shape)):
        return
    is_cube_of_rows = len(set(array.shape)) == 1 and _asymmetry(array, 1) < _asymmetry(array, 0)
    stacked = 0 if square[0] == 1 or is_cube_of_rows else 2
    names = axes.pop(stacked)
    for index, matrix in enumerate(np.moveaxis(array, stacked, 0)):
        inner = index + 1 if names is None or np.array_equal(names, axes[0]) else names[index]
        yield from _matrices(f"{name}/{inner}".removeprefix("/"), matrix, axes)


def _square_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The first two neighbouring axes of one length, if there are any."""
    return next(((n, n + 1) for n in range(len(shape) - 1) if shape[n] == shape[n + 1]), ())


def _asymmetry(array: np.ndarray, axis: int) -> float:
    return float(np.nansum(np.abs(array.astype(float) - array.swapaxes(axis, axis + 1))))


def _triangle(values: np.ndarray, labels: Any) -> pd.DataFrame:
    """A condensed vector, in the order of SciPy, MATLAB and R."""
    matrix = np.full((len(labels),) * 2, np.nan)
    matrix.T[np.triu_indices(len(labels), 1)] = np.ma.filled(values.astype(float), np.nan)
    return pd.DataFrame(matrix, _as_text(labels), _as_text(labels))


def _as_text(labels: Any) -> pd.Index | None:
    return None if labels is None else pd.Index([*map(str, labels)], object)


def _is_text(value: Any) -> bool:
    is_list = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return is_list and all(isinstance(item, str) for item in value)


def _are_scalars(record: Mapping[str, Any]) -> bool:
    return all(np.size(value) <= 1 for value in record.values())


def _load_mat(stream: io.BytesIO) -> Any:
    from scipy.io import loadmat

    found = {k: v for k, v in loadmat(stream, simplify_cells=True).items() if k[:2] != "__"}
    people = [name.removeprefix("rdmutv") for name in found if name.startswith("rdmutv")]
    if not people or not all(f"stimuli{person}" in found for person in people):
        return found
    frames = []  # Meadows saves the distances and the stimuli of each participant
    for person in people:
        stimuli = np.array([*map(str.strip, found[f"stimuli{person}"])], object)
        first, second = np.triu_indices(len(stimuli), 1)
        columns = {"stimulus_1": stimuli[first], "stimulus_2": stimuli[second]}
        columns |= {"participant": person[1:], "dissimilarity": found[f"rdmutv{person}"]}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _load_r(stream: io.BytesIO, reader: str) -> Any:
    import rdata

    def distances(values: np.ndarray, attributes: Mapping[str, Any]) -> pd.DataFrame:
        labels = attributes.get("Labels")
        return _triangle(values, range(1, n_paired(len(values)) + 1) if labels is None else labels)

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "dist": distances}
    return getattr(rdata, reader)(stream, constructor_dict=classes)


def _load_spss(stream: io.BytesIO) -> pd.DataFrame:
    import pyreadstat

    frame, about = pyreadstat.read_sav(stream)
    frame.attrs["psiz_captions"] = {k: v for k, v in about.column_names_to_labels.items() if v}
    return frame


# For each of `File.format`: how to load it, what to call it, and the extra that it needs.
FORMATS: dict[str, tuple[Callable[[io.BytesIO], Any], str, str | None]] = {
    "npy": (lambda stream: np.load(stream, allow_pickle=False), "a plain array", None),
    "mat": (_load_mat, "a MATLAB file of version 7 or earlier (save it with -v7)", None),
    "rds": (lambda stream: _load_r(stream, "read_rds"), "an R file of data", "formats"),
    "rda": (lambda stream: _load_r(stream, "read_rda"), "an R file of data", "formats"),
    "parquet": (pd.read_parquet, "a Parquet file", "formats"),
    "sav": (_load_spss, "an SPSS file", "formats"),
}
