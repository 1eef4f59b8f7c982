"""`psiz.analysis.cluster`, and how its result prints and saves."""

from typing import TYPE_CHECKING, Any

import pandas as pd

import psiz
from psiz._internal.display import Overview
from psiz.analysis.clusters import ClusterFindings, find_clusters
from psiz.analysis.fitted_map import take_map
from psiz.report.reported import Files
from psiz.report.sectioned import Sectioned

if TYPE_CHECKING:
    from psiz.report.page import Section

N_PRINTED, N_REPORTED = 4, 30  # of each cluster's members
_LEGEND = (
    "The exemplar is the member nearest to the others. Stability is a cluster's mean overlap with "
    "its best match when a posterior draw is clustered; 1 means that it always comes back whole. "
    "A silhouette near 1 is a cluster far from the others, and near 0 one that touches them."
)


class Clusters(ClusterFindings, Sectioned):
    """What `cluster` found. It prints as a table, and `save` writes a report and figures.

    Attributes
    ----------
    table : DataFrame
        By cluster, from 1: its most central stimulus (`exemplar`), `size`, `stability` (the mean
        Jaccard index with its best match in posterior draws) and mean `silhouette`.
    members : DataFrame
        By label: the `cluster`, the share of draws in which the stimulus stays in it
        (`stability`), and its `silhouette`.
    linkage : array
        The tree, as `scipy.cluster.hierarchy` takes it. Its leaves are the rows of `members`.
    silhouettes : Series
        The mean silhouette of each number of clusters that was tried.
    """

    heading = "Clusters"

    def plot(self, ax: Any = None) -> Any:
        """Draw the dendrogram. `psiz.visualize.plot_clusters` draws the clusters on the map."""
        return psiz.visualize.plot_dendrogram(self, ax=ax)

    def method_paragraph(self) -> str:
        linkage = "Ward's" if self.method == "ward" else self.method
        text = (
            f"The stimuli were clustered hierarchically on their fitted {self.map.measure}, with "
            f"{linkage} linkage, and the tree was cut into {self.n_cluster} clusters"
        )
        if self.is_chosen:
            text += (
                f", the number from 2 to {self.silhouettes.index.max()} with the highest mean "
                "silhouette (Rousseeuw, 1987)"
            )
        if self.n_draw:
            text += (
                ". A cluster's stability is its mean Jaccard index with the most similar cluster "
                f"(Hennig, 2007) when each of {self.n_draw} posterior draws was clustered in the "
                "same way"
            )
        return f"{text}."

    def fill(self, section: "Section") -> None:
        from psiz.visualize.meaning import clusters_size, dendrogram_size
        from psiz.visualize.style import new_axes

        section.paragraph(self._headline())
        section.table(self._listed(N_REPORTED), _LEGEND, digits=2)
        for note in self.notes:
            section.note(note)
        ax = psiz.visualize.plot_clusters(self, ax=new_axes(clusters_size(self)), ellipses=False)
        section.figure(ax, "The clusters, which were found in all the dimensions.", "clusters")
        ax = self.plot(new_axes(dendrogram_size(len(self.map))))
        section.figure(ax, "The farther right two branches join, the less alike.", "dendrogram")

    def _headline(self) -> str:
        why = "the number with the best mean silhouette" if self.is_chosen else "as asked"
        return (
            f"{len(self.map):,} stimuli in {self.n_cluster} clusters, {why}, by {self.method} "
            "linkage."
        )

    def _listed(self, most: int) -> pd.DataFrame:
        typical_first = self.members.sort_values("silhouette", ascending=False).reset_index()
        members = typical_first.groupby("cluster").label.agg(
            lambda names: ", ".join(names[:most]) + ", ..." * (len(names) > most)
        )
        return self.table.assign(members=members).dropna(axis="columns").reset_index()

    def _overview(self) -> Overview:
        return [self._headline(), self._listed(N_PRINTED), *self.notes]

    def _files(self) -> Files:
        return {
            "clusters.csv": self.table.reset_index(),
            "cluster_members.csv": self.members.reset_index(),
        }


def cluster(
    emb: Any,
    n_cluster: int | None = None,
    *,
    linkage: str = "average",
    group_id: Any = None,
    component: int = 0,
    seed: int = 0,
) -> Clusters:
    """Cluster the stimuli by their fitted distances, and say how stable each cluster is.

    Parameters
    ----------
    emb : Proxy
    n_cluster : int, optional
        By default the number, up to 20, with the highest mean silhouette.
    linkage : "average", "ward", "complete" or "single"
    group_id, component
        Which map to take, as in `psiz.visualize.plot_map`.
    seed : int
        Of the posterior draws: 200, falling to 20 for the largest maps.
    """
    return Clusters(**find_clusters(take_map(emb, group_id, component), n_cluster, linkage, seed))
