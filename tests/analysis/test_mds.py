"""Raw tables, stress, scree plots and scales, against plain loops, scikit-learn and textbooks."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import smacof

import psiz
from psiz import trials, visualize
from psiz.analysis import scale, scree, stress
from tests import oracle

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")

Z = oracle.points(12, 2)
LABELS = [*"abcdefghijkl"]
PAIRS = np.array([*combinations(range(12), 2)])


def test_the_raw_table_has_mean_ratings_by_label_without_catch_trials():
    rows, labels = [[0, 1], [1, 0], [1, 2], [2, 2]], ["x", "y", "z"]
    obs = trials.RateObservations(rows, [1, 5, 3, 7], weight=[3, 1, 1, 1], stimulus_labels=labels)
    expected = pd.DataFrame(
        [[np.nan, 2, np.nan], [2, np.nan, 3], [np.nan, 3, np.nan]], labels, labels
    )
    pd.testing.assert_frame_equal(obs.raw_table(), expected)


def test_the_raw_table_has_the_share_of_sorts_and_of_choices():
    sorts = trials.SortObservations(
        [[0, 1, 2], [2, 1, 0], [0, 1, -1]], [[0, 0, 1], [0] * 3, [0, 1, 0]]
    )
    assert sorts.raw_table().loc["0", ["1", "2"]].tolist() == pytest.approx([2 / 3, 1 / 2])
    rows = [[0, 1, 2], [0, 2, 1], [0, 1, 3], [1, 0, 3]]
    for obs in trials.RankObservations(rows), trials.OddOneOutObservations(rows):
        assert obs.raw_table().loc["0", "1"] == 3 / 4


def test_zoomed_subsets_come_back_on_one_scale():
    obs = trials.stack(oracle.arrange(Z, 12, n, seed=n, noise=0.0) for n in (5, 9))
    ratio = squareform(obs.raw_table().to_numpy(), checks=False) / pdist(Z)
    assert np.nanstd(ratio) < 1e-4 * np.nanmean(ratio)


def test_stress_is_that_of_smacofs_own_solution():
    felt = pdist(Z) + np.random.default_rng(0).normal(size=len(PAIRS)) + 5
    options = {"metric": False, "normalized_stress": True, "eps": 1e-12, "max_iter": 3000}
    z, theirs = smacof(squareform(felt), init=Z, n_init=1, **options)
    obs = trials.RateObservations(PAIRS, -felt, stimulus_labels=LABELS)
    found = stress(psiz.agents.ground_truth(z[::-1], labels=LABELS[::-1]), obs)
    # scikit-learn fixes the size of the disparities, where Kruskal fits it.
    assert found.stress == pytest.approx(theirs / np.hypot(1, theirs), abs=1e-4)
    disparity = IsotonicRegression().fit_transform(felt, pdist(z))
    assert found.r2 == pytest.approx(np.corrcoef(disparity, pdist(z))[0, 1] ** 2, abs=1e-5)
    linear = stress(psiz.agents.ground_truth(z), obs, transform="interval")
    assert linear.r2 == pytest.approx(np.corrcoef(felt, pdist(z))[0, 1] ** 2, abs=1e-5)
    assert len(found.plot().collections[0].get_offsets()) == len(PAIRS)


def test_tied_ratings_may_differ_and_reversed_ones_do_not_fit():
    truth, rounded = psiz.agents.ground_truth(Z), pdist(Z).round()
    assert stress(truth, trials.RateObservations(PAIRS, -rounded)).stress < 1e-6
    for transform in "ordinal", "interval":
        assert (
            stress(truth, trials.RateObservations(PAIRS, pdist(Z)), transform=transform).r2 < 1e-6
        )


def test_the_scree_has_its_elbow_at_the_true_number():
    found = scree(oracle.rate(Z, 3000), dim_list=[3, 1, 2], method="map")
    one, two, three = found.table.stress
    assert one - two > 0.1 and abs(two - three) < 0.03
    assert found.plot().lines[0].get_xdata().tolist() == [1, 2, 3]


def test_labelled_tables_hold_the_distances_and_similarities():
    truth = psiz.agents.ground_truth(Z, labels=LABELS)
    assert truth.distance_table().loc["b", "e"] == pytest.approx(np.linalg.norm(Z[1] - Z[4]))
    expected = pd.DataFrame(np.exp(-oracle.distances(Z)), LABELS, LABELS)
    pd.testing.assert_frame_equal(truth.similarity_table(), expected, check_dtype=False, rtol=1e-4)


def test_a_scale_runs_from_0_to_1_in_the_order_of_numeric_labels():
    labels = ["10", "0.5", "2", "40", "20"]
    truth = psiz.agents.ground_truth([[1.0], [5.0], [3.0], [-5.0], [0.0]], labels=labels)
    table = scale(truth).table
    assert table.intensity.tolist() == [0.5, 2, 10, 20, 40] and table.low.isna().all()
    assert table.value.tolist() == pytest.approx([0, 0.2, 0.4, 0.5, 1])
    with pytest.raises(ValueError, match="n_dim=1"):
        scale(psiz.agents.ground_truth(Z))


def test_the_published_scale_of_correlations(data_dir):
    published = [
        0,
        -0.0454,
        0.0439,
        -0.0863,
        0.5682,
        1.4234,
        2.0695,
        2.6661,
        3.5527,
        4.4297,
        5.5739,
    ]
    obs = psiz.read(data_dir / "mlds/kk[123].csv", chosen_pair="dissimilar", verbose=False)[0]
    found = scale(psiz.fit(obs, n_dim=1))
    table, relative = found.table, np.divide(published, published[-1])
    assert np.corrcoef(table.value, published)[0, 1] > 0.99
    assert np.mean((table.low <= relative) & (relative <= table.high)) > 0.7
    assert visualize.plot_scale(found).lines[0].get_ydata().tolist() == table.value.tolist()


def test_a_groups_trials_are_set_against_its_own_distances():
    truth = psiz.agents.ground_truth(Z, attention=[[1, 1], [1, 0.1]])
    obs = trials.RateObservations(PAIRS, -pdist(Z * [1, 0.1**0.5]), group_id=1)
    assert stress(truth, obs).stress < 1e-5 < 0.05 < stress(truth, obs.replace(group_id=0)).stress


@pytest.mark.slow
def test_the_textbook_matrices(data_dir):
    ekman = psiz.read(data_dir / "classic/ekman.csv", higher_means="similar")[0]
    emb = psiz.fit(ekman)
    turns = np.diff(np.unwrap(np.arctan2(*emb.z.T)))  # the labels are in order of wavelength
    assert abs(np.sign(turns).sum()) == 13 and stress(emb, ekman).stress < 0.04

    helm = psiz.read(data_dir / "classic/helm.csv", columns={"stimuli": ["a", "b"]})[0]
    emb = psiz.fit(helm)
    deficient, normal = (emb.distance_table(group) for group in ("deficient", "normal"))
    assert (deficient / normal).loc["Red", "Green"] < 0.7 * (deficient / normal).loc["Yel", "BlP"]

    morse = psiz.read(data_dir / "classic/morse.csv", higher_means="dissimilar")[0]
    emb = psiz.fit(morse)
    signals = {
        "length": [*map(len, emb.labels)],
        "dots": [x.count(".") / len(x) for x in emb.labels],
    }
    assert (psiz.analysis.explain(emb, pd.DataFrame(signals, emb.labels)).table.r2 > 0.5).all()
