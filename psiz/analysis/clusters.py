"""Hierarchical clusters of a map, and how well they hold over its posterior."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from psiz._internal import checks
from psiz.analysis.fitted_map import FittedMap
from psiz.progress import track

MAX_STIMULI = 5_000
MAX_CHOSEN = 20
LINKAGES = ("average", "ward", "complete", "single")
WEAK_SILHOUETTE = 0.5  # Kaufman and Rousseeuw's bound for a reasonable structure
MAX_DRAWS, MIN_DRAWS, PAIRS_OVER_DRAWS = 200, 20, 10**8


@dataclass(frozen=True, eq=False, repr=False)
class ClusterFindings:
    """What `psiz.analysis.cluster` found."""

    table: pd.DataFrame
    members: pd.DataFrame
    linkage: np.ndarray
    silhouettes: pd.Series
    method: str
    is_chosen: bool  # whether the data, not the user, set the number
    n_draw: int
    notes: list[str]
    map: FittedMap

    @property
    def n_cluster(self) -> int:
        return len(self.table)

    @property
    def labels(self) -> pd.Series:
        """Each stimulus's cluster, by label."""
        return self.members.cluster


def find_clusters(fitted: FittedMap, n_cluster: int | None, method: str, seed: int) -> dict:
    """The fields of `ClusterFindings`."""
    checks.option("linkage", method, LINKAGES)
    rng = np.random.default_rng(checks.count("seed", seed, 0))
    if (n := len(fitted)) > MAX_STIMULI:
        raise ValueError(f"Clustering takes at most {MAX_STIMULI:,} stimuli; the map has {n:,}.")
    if n_cluster is None:
        counts = range(2, min(MAX_CHOSEN, n // 2) + 1)
    else:
        counts = range(checks.count("n_cluster", n_cluster, 2, n - 1), n_cluster + 1)
    distances = fitted.dissimilarities()
    tree = scipy.cluster.hierarchy.linkage(distances, method)
    square = scipy.spatial.distance.squareform(distances)
    widths = {count: _silhouettes(square, _cut(tree, count)) for count in counts}
    silhouettes = pd.Series({count: w.mean() for count, w in widths.items()}, name="silhouette")
    cluster = _cut(tree, best := int(silhouettes.idxmax()))
    n_draw = int(np.clip(PAIRS_OVER_DRAWS // len(distances), MIN_DRAWS, MAX_DRAWS))
    overlap, stays = np.full(best, np.nan), np.full(n, np.nan)
    if fitted.has_draws:
        overlap, stays = _stability(fitted, cluster, method, n_draw, rng)
    members = pd.DataFrame(
        {"cluster": cluster + 1, "stability": stays, "silhouette": widths[best]},
        pd.Index(fitted.labels, name="label"),
    )
    spread = (square * (cluster[:, None] == cluster)).sum(axis=1)
    by_cluster = members.assign(spread=spread).groupby("cluster")
    table = pd.DataFrame(
        {
            "exemplar": by_cluster.spread.idxmin(),
            "size": by_cluster.size(),
            "stability": overlap,
            "silhouette": by_cluster.silhouette.mean(),
        }
    )
    notes = list(fitted.notes)
    if not fitted.has_draws:
        notes.append("The map has no posterior to draw from, so the stability is unknown.")
    if silhouettes[best] <= WEAK_SILHOUETTE:
        notes.append(
            f"A mean silhouette of {silhouettes[best]:.2f} is weak. The clusters may only be "
            "slices of a continuum, which can be stable too."
        )
    return {
        "table": table,
        "members": members,
        "linkage": tree,
        "silhouettes": silhouettes.rename_axis("n_cluster"),
        "method": method,
        "is_chosen": n_cluster is None,
        "n_draw": n_draw * fitted.has_draws,
        "notes": notes,
        "map": fitted,
    }


def _cut(tree: np.ndarray, n_cluster: int) -> np.ndarray:
    """Each stimulus's cluster, from 0 in the dendrogram's order. Ties never lose a cluster."""
    by_rank = np.c_[tree[:, :2], np.arange(len(tree)), tree[:, 3]]
    found = scipy.cluster.hierarchy.fcluster(by_rank, n_cluster, "maxclust")
    leaves = scipy.cluster.hierarchy.leaves_list(tree)
    return pd.factorize(found[leaves])[0][np.argsort(leaves)]


def _silhouettes(square: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    from sklearn.metrics import silhouette_samples

    return silhouette_samples(square, cluster, metric="precomputed")


def _stability(
    fitted: FittedMap, cluster: np.ndarray, method: str, n_draw: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's mean Jaccard index with its best match in a draw, as in Hennig (2007).

    Also the share of draws in which each stimulus is in the match of its own cluster.
    """
    size = np.bincount(cluster)
    overlap, stays = np.zeros(len(size)), np.zeros(len(cluster))
    with track("Clustering draws", n_draw) as advance:
        for draw in fitted.emb.sample_z(n_draw, seed=rng):
            tree = scipy.cluster.hierarchy.linkage(fitted.dissimilarities(draw), method)
            again = _cut(tree, len(size))
            shared = scipy.stats.contingency.crosstab(cluster, again).count
            jaccard = shared / (size[:, None] + shared.sum(axis=0) - shared)
            overlap += jaccard.max(axis=1)
            stays += again == jaccard.argmax(axis=1)[cluster]
            advance(1)
    return overlap / n_draw, stays / n_draw
