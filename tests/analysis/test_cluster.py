import numpy as np
import pytest
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score, silhouette_score

import psiz
from psiz.analysis import cluster
from tests.building import known

TRUTH = np.arange(24) % 3
Z = 3 * np.eye(3)[TRUTH, :2] + 0.25 * np.random.default_rng(0).normal(size=(24, 2))


@pytest.fixture(scope="module")
def emb():
    docket = psiz.generators.RandomRank(24, n_reference=4).generate(1500, seed=0)
    return psiz.fit(psiz.agents.Agent(known(Z)).simulate(docket, seed=0), n_dim=2, seed=0)


def test_true_clusters_are_found_and_stable_and_further_cuts_are_not(emb):
    found = cluster(emb)
    assert adjusted_rand_score(TRUTH, found.labels) == 1 and found.table.stability.min() > 0.95
    assert found.members.stability.min() > 0.9 and not found.notes
    assert (found.labels[found.table.exemplar].to_numpy() == found.table.index).all()
    assert cluster(emb, 9).table.stability.median() < 0.7


@pytest.mark.parametrize("linkage", ["average", "ward"])
def test_it_is_scipys_tree_on_the_distances_that_a_group_sees(linkage):
    z, w = np.random.default_rng(1).normal(size=(30, 2)), np.array([[1, 1], [1.8, 0.2]])
    found = cluster(known(z, attention=w), 4, linkage=linkage, group_id=1)
    expected = hierarchy.fcluster(hierarchy.linkage(z * w[1] ** 0.5, linkage), 4, "maxclust")
    assert adjusted_rand_score(expected, found.labels) == 1
    assert found.silhouettes[4] == pytest.approx(silhouette_score(z * w[1] ** 0.5, expected), 1e-4)
    assert found.table.stability.isna().all() and "no posterior" in found.summary()


def test_a_continuum_is_not_passed_off_as_clusters():
    assert "continuum" in cluster(known(np.random.default_rng(0).normal(size=(80, 3)))).summary()


def test_tied_distances_still_give_the_number_asked_for():
    assert cluster(known(np.arange(10.0)[:, None]), 4, linkage="single").n_cluster == 4


def test_the_dendrogram_and_the_map_share_their_colours(emb):
    found = cluster(emb)
    tree, points = found.plot(), psiz.visualize.plot_clusters(found)
    order = hierarchy.dendrogram(found.linkage, no_plot=True)["ivl"]
    assert [tick.get_text() for tick in tree.get_yticklabels()] == order
    a, b = tree.get_legend(), points.get_legend()
    assert [t.get_text() for t in a.texts] == [t.get_text() for t in b.texts]
    for line, marker in zip(a.legend_handles, b.legend_handles, strict=True):
        assert np.allclose(line.get_color(), marker.get_facecolor()[0])


def test_bad_arguments_are_named(emb):
    with pytest.raises(ValueError, match="n_cluster must be at most 23"):
        cluster(emb, 24)
    with pytest.raises(TypeError, match="emb must be a fit"):
        cluster(Z)
