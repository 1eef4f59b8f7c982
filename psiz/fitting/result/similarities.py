"""Distances and similarities on a fitted map, by way of the model's kernel."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from keras import ops
from numpy.typing import ArrayLike

from psiz._internal import checks
from psiz.keras.backend import Tensor
from psiz.keras.layers.base import Context
from psiz.models import PsychologicalEmbedding
from psiz.utils.matrices import VALUES_PER_CHUNK, check_matrix_size


def coordinates(model: PsychologicalEmbedding, group_id: Any = None) -> np.ndarray:
    """The points of a group's own map, or of the only one; NaN for a stimulus in no trial."""
    stimuli = model.stimuli
    has_own = group_id is not None and stimuli.n_group > 1
    map_id = int(model.labels.group_index(group_id, stimuli.n_group)) if has_own else 0
    return np.where(model.component[:, None] >= 0, stimuli.moments(map_id)[0], np.nan)


def group_weights(model: PsychologicalEmbedding, group_id: Any) -> np.ndarray | None:
    """A group's (n_dim,) attention; None averages the groups. None if there is no attention."""
    w = model.kernel.attention_for(_context(model, group_id))
    return None if w is None else np.array(ops.convert_to_numpy(w)).reshape(-1)


def stretch(model: PsychologicalEmbedding, group_id: Any) -> np.ndarray | float:
    """What to multiply coordinates by, so that unweighted distances are as a group sees them."""
    w = group_weights(model, group_id)
    return 1.0 if w is None else w ** (1 / model.kernel.theta["rho"])


def is_linked(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether a chain of trials links stimuli of these components."""
    return (a == b) & (a >= 0)


def distance(
    model: PsychologicalEmbedding, z_q: ArrayLike, z_r: ArrayLike, group_id: Any
) -> np.ndarray:
    return _between(model.kernel.distance_between, model, z_q, z_r, group_id)


def similarity(
    model: PsychologicalEmbedding, z_q: ArrayLike, z_r: ArrayLike, group_id: Any
) -> np.ndarray:
    return np.exp(_between(model.kernel.log_similarity_between, model, z_q, z_r, group_id))


def all_pairs(measure: Any, model: PsychologicalEmbedding, group_id: Any) -> np.ndarray:
    """The `distance` or `similarity` of every two stimuli; NaN where no trials link them."""
    check_matrix_size(n := model.n_stimuli)
    z, component = coordinates(model, group_id), model.component
    matrix = np.empty((n, n), np.float32)
    for rows in _chunks(np.arange(n), z.size):
        is_known = is_linked(component[rows, None], component)
        matrix[rows] = np.where(is_known, measure(model, z[rows, None], z, group_id), np.nan)
    return matrix


def neighbors(model: PsychologicalEmbedding, stimuli: Any, k: int, group_id: Any) -> pd.DataFrame:
    checks.count("k", k)
    z, component = coordinates(model, group_id), model.component
    labels = np.array(model.labels.catalog.labels, object)
    asked = np.flatnonzero(component >= 0)
    asked = asked if stimuli is None else model.labels.stimulus_index(stimuli)
    if (unplaced := asked[component[asked] < 0]).size:
        raise ValueError(f"{checks.listing(labels[unplaced])}: in no trial, so without neighbours.")
    found = []
    for number in np.unique(component[asked]):
        members, queries = np.flatnonzero(component == number), asked[component[asked] == number]
        near = members[_nearest(model, z[queries], z[members], min(k + 1, len(members)), group_id)]
        is_self = near == queries[:, None]
        near = np.take_along_axis(near, np.argsort(is_self, axis=1, kind="stable")[:, :-1], axis=1)
        row, rank = np.indices(near.shape).reshape(2, -1)
        found.append((queries[row], rank + 1, near.ravel()))
    a, rank, b = map(np.concatenate, zip(*found, strict=True))
    table = pd.DataFrame({"label": labels[a], "rank": rank, "neighbor": labels[b]})
    if model.kernel.has_distance:
        table["distance"] = distance(model, z[a], z[b], group_id)
    return table.assign(similarity=similarity(model, z[a], z[b], group_id))


def _nearest(
    model: PsychologicalEmbedding, queries: np.ndarray, z: np.ndarray, k: int, group_id: Any
) -> np.ndarray:
    """(n_query, k) rows of `z`, most alike first."""
    if not model.kernel.is_plain:
        rows = (similarity(model, q[:, None], z, group_id) for q in _chunks(queries, z.size))
        return np.concatenate([np.argsort(-s, axis=1, kind="stable")[:, :k] for s in rows])
    from sklearn.neighbors import NearestNeighbors

    factor = np.float64(stretch(model, group_id))
    index = NearestNeighbors(n_neighbors=k, p=model.kernel.theta["rho"]).fit(z * factor)
    return index.kneighbors(queries * factor)[1]


def _chunks(rows: np.ndarray, size_each: int) -> Iterator[np.ndarray]:
    n_chunk = min(len(rows), 4 * len(rows) * size_each // VALUES_PER_CHUNK + 1)
    yield from np.array_split(rows, n_chunk)


def _context(model: PsychologicalEmbedding, group_id: Any) -> Context | None:
    if isinstance(group_id, str) and not model.n_groups:
        # It refuses a group that the fit never saw.
        model.labels.group_index(group_id, len(model.labels.groups or [0]))
    is_for_all = model.kernel.is_plain or not model.kernel.reads_context
    if group_id is None or (model.kernel.n_group == 1 and is_for_all):
        return None
    if model.kernel.n_group > 1:
        group_id = model.labels.group_index(group_id, model.kernel.n_group)
    return Context.of(group_id, group_id)


def _between(
    function: Any, model: PsychologicalEmbedding, z_q: ArrayLike, z_r: ArrayLike, group_id: Any
) -> np.ndarray:
    points = [np.asarray(z, np.float32) for z in (z_q, z_r)]
    if any(z.shape[-1:] != (model.n_dim,) for z in points):
        raise ValueError(
            f"z_q and z_r must be coordinates of shape (n, {model.n_dim}); "
            f"got {points[0].shape} and {points[1].shape}."
        )
    tensors: list[Tensor] = [ops.convert_to_tensor(np.atleast_2d(z)) for z in points]
    values = function(*tensors, _context(model, group_id), model.kernel.is_euclidean)
    values = np.array(ops.convert_to_numpy(values))
    return values.reshape(()) if values.size == points[0].ndim == points[1].ndim == 1 else values
