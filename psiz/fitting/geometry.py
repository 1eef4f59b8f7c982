"""Distances and similarities on a fitted map, by way of the model's kernel."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from keras import ops
from numpy.typing import ArrayLike

from psiz._internal import checks
from psiz.keras.backend import Tensor
from psiz.utils.matrices import VALUES_PER_CHUNK, check_matrix_size

if TYPE_CHECKING:
    from psiz.fitting.proxy import Proxy


def group_weights(emb: "Proxy", group_id: Any) -> np.ndarray | None:
    """The attention of a group, or of each of several; None averages the groups."""
    if isinstance(group_id, str) and not emb.model.n_groups:
        emb.roster.group_index(group_id, 1)  # refuses a group that the fit never saw
    if not hasattr(emb.model.kernel, "attention"):
        return None
    table = np.array(ops.convert_to_numpy(emb.model.kernel.attention.table()))
    if group_id is None or len(table) == 1:
        return table.mean(axis=0)
    return table[emb.roster.group_index(group_id, len(table))]


def stretch(emb: "Proxy", group_id: Any) -> np.ndarray | float:
    """What to multiply coordinates by, so that unweighted distances are as a group sees them."""
    w = group_weights(emb, group_id)
    return 1.0 if w is None else w ** (1 / emb.theta["rho"])


def is_linked(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether a chain of trials links stimuli of these components."""
    return (a == b) & (a >= 0)


def distance(emb: "Proxy", z_q: ArrayLike, z_r: ArrayLike, group_id: Any) -> Tensor:
    points = [np.asarray(z, np.float32) for z in (z_q, z_r)]
    if any(z.shape[-1:] != (emb.n_dim,) for z in points):
        raise ValueError(
            f"z_q and z_r must be coordinates of shape (n, {emb.n_dim}); "
            f"got {points[0].shape} and {points[1].shape}."
        )
    layer, w = emb.model.kernel.distance, group_weights(emb, group_id)
    x, y = map(ops.convert_to_tensor, points)
    return layer.between(x, y, w, is_euclidean=layer.is_euclidean)


def similarity(emb: "Proxy", z_q: ArrayLike, z_r: ArrayLike, group_id: Any) -> np.ndarray:
    log_s = emb.model.kernel.log_similarity(distance(emb, z_q, z_r, group_id))
    return np.exp(ops.convert_to_numpy(log_s))


def similarity_matrix(emb: "Proxy", group_id: Any) -> np.ndarray:
    n = emb.n_stimuli
    check_matrix_size(n)
    z, component = emb.group_z(group_id), emb.component
    matrix = np.empty((n, n), np.float32)
    for rows in np.array_split(np.arange(n), min(n, 4 * n * z.size // VALUES_PER_CHUNK + 1)):
        is_known = is_linked(component[rows, None], component)
        matrix[rows] = np.where(is_known, similarity(emb, z[rows, None], z, group_id), np.nan)
    return matrix


def neighbors(emb: "Proxy", stimuli: Any, k: int, group_id: Any) -> pd.DataFrame:
    from sklearn.neighbors import NearestNeighbors

    checks.count("k", k)
    z, component, labels = emb.group_z(group_id), emb.component, np.array(emb.labels, object)
    asked = (
        np.flatnonzero(component >= 0) if stimuli is None else emb.roster.stimulus_index(stimuli)
    )
    if (unplaced := asked[component[asked] < 0]).size:
        raise ValueError(f"{checks.listing(labels[unplaced])}: in no trial, so without neighbours.")
    rho, stretched = emb.theta["rho"], z.astype(float) * stretch(emb, group_id)
    found = []
    for number in np.unique(component[asked]):
        members, queries = np.flatnonzero(component == number), asked[component[asked] == number]
        index = NearestNeighbors(n_neighbors=min(k + 1, len(members)), p=rho)
        near = members[index.fit(stretched[members]).kneighbors(stretched[queries])[1]]
        is_self = near == queries[:, None]
        near = np.take_along_axis(near, np.argsort(is_self, axis=1, kind="stable")[:, :-1], axis=1)
        row, rank = np.indices(near.shape).reshape(2, -1)
        found.append((queries[row], rank + 1, near.ravel()))
    a, rank, b = map(np.concatenate, zip(*found, strict=True))
    return pd.DataFrame(
        {
            "label": labels[a],
            "rank": rank,
            "neighbor": labels[b],
            "distance": ops.convert_to_numpy(distance(emb, z[a], z[b], group_id)),
            "similarity": similarity(emb, z[a], z[b], group_id),
        }
    )
