import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import psiz
from psiz.analysis import compare
from psiz.analysis.correlations import _Panel
from psiz.catalog import Catalog
from psiz.trials import OddOneOutObservations, RankObservations, RateObservations, SortObservations
from tests.building import known

N = 12
LABELS = [f"s{n}" for n in range(N)]
Z, OTHER = np.random.default_rng(0).normal(size=(2, N, 2))
PEOPLE = pdist(Z) + 0.7 * np.random.default_rng(1).normal(size=(6, N * (N - 1) // 2))
PAIRS = np.transpose(np.triu_indices(N, 1))
QUICK = {"n_bootstrap": 20}


def ratings(values=PEOPLE, **options):
    person, pair = np.nonzero(np.isfinite(values))
    options = {"higher_means": "dissimilar", "stimulus_labels": LABELS} | options
    return RateObservations(PAIRS[pair], values[person, pair], agent_id=person, **options)


@pytest.fixture(scope="module")
def rsa():
    return pytest.importorskip("rsatoolbox")


@pytest.fixture(scope="module")
def mur92(data_dir):
    return {n: data_dir / f"mur92/{n}_rdms.csv.gz" for n in ["arrangement", "hit", "model"]}


@pytest.mark.parametrize(
    ("method", "oracle"), [("spearman", stats.spearmanr), ("pearson", stats.pearsonr)]
)
def test_each_person_is_correlated_over_their_own_pairs(method, oracle):
    values = np.where(np.random.default_rng(0).random(PEOPLE.shape) < 0.25, np.nan, PEOPLE.round())
    found = compare(ratings(-values, higher_means="similar"), {"z": Z}, method=method, **QUICK)
    expected = [oracle(row[row == row], pdist(Z)[row == row]).statistic for row in values]
    assert np.allclose(found.by_participant.z, expected)
    assert found.table.correlation["z"] == pytest.approx(np.mean(expected))
    assert found.table.pooled["z"] == pytest.approx(oracle(np.nanmean(values, 0), pdist(Z))[0])


@pytest.mark.parametrize(
    ("method", "oracle"), [("spearman", stats.spearmanr), ("pearson", stats.pearsonr)]
)
def test_weights_are_the_same_as_repeating_pairs(method, oracle):
    values, weight = PEOPLE.round(), np.random.default_rng(0).poisson(1, (len(PAIRS), 2))
    found = _Panel(values[:1], values[1:2], method).correlate(weight.astype(float)).ravel()
    assert np.allclose(found, [oracle(*values[:2].repeat(w, axis=1))[0] for w in weight.T])


def test_every_form_of_a_model_gives_the_same_result(tmp_path):
    order = np.random.default_rng(0).permutation(N)
    square = pd.DataFrame(squareform(pdist(Z)), LABELS, LABELS).iloc[order, order[::-1]]
    pairs = square.stack().rename_axis(["a", "b"]).reset_index(name="distance")
    features = pd.DataFrame(Z, LABELS).iloc[order]
    square.to_csv(tmp_path / "square.csv")
    square.loc[LABELS, LABELS].to_csv(tmp_path / "header.csv", index=False)
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    features.to_csv(tmp_path / "features.csv", header=False)
    np.savetxt(tmp_path / "bare.txt", squareform(pdist(Z)))
    np.save(tmp_path / "vector.npy", pdist(Z))
    models = {
        "condensed": pdist(Z),
        "bare": squareform(pdist(Z)),
        "triangle": square.loc[LABELS, LABELS].where(np.tri(N, k=-1, dtype=bool)),
        "square": square,
        "sums": square.rename(columns=str.upper).assign(remarks="ok").reindex([*LABELS, "total"]),
        "kernel": np.exp(-square),
        "pairs": pairs,
        "named": pairs.assign(distance=-pairs.distance).rename(columns={"distance": "similarity"}),
        "stated": -pdist(Z),
        "features": features,
        "stack": np.array([squareform(pdist(Z) + s * PEOPLE[0]) for s in (-1, 1)]),
        "fit": psiz.models.Proxy(known(Z[order]).model, Catalog(labels=features.index)),
    } | {path.name: path for path in tmp_path.iterdir()}
    found = compare(ratings(), models, similarities=["stated"], **QUICK)
    expected = np.mean([stats.spearmanr(row, pdist(Z))[0] for row in PEOPLE])
    assert found.table.correlation.to_dict() == pytest.approx(dict.fromkeys(models, expected))
    assert (found.differences.p_value > 0.99).all()


@pytest.mark.parametrize("first", [0, 1])
def test_numbered_columns_are_told_from_numbered_stimuli(first):
    obs, labels = ratings(stimulus_labels=range(first, N + first)), range(first, N + first)
    square = pd.DataFrame(squareform(pdist(Z)), labels, labels)[::-1]
    features = pd.DataFrame(np.tile(Z, 5), labels, labels[:10])
    found = compare(obs, {"square": square, "features": features, "z": Z}, **QUICK)
    assert np.ptp(found.table.correlation) < 1e-9


def test_features_on_a_short_scale_are_not_taken_for_pairs():
    features = pd.DataFrame({"a": np.arange(N) % 4, "b": np.arange(N) // 4, "c": Z[:, 0]})
    assert "3 features" in compare(known(Z), {"m": features}, **QUICK).summary()


def test_every_form_of_the_data_gives_the_same_result():
    squares = np.array([*map(squareform, PEOPLE)])
    frames = {n: pd.DataFrame(each, LABELS, LABELS) for n, each in enumerate(squares)}
    long = pd.DataFrame(np.take(LABELS, PAIRS), columns=["i", "j"]).join(pd.DataFrame(PEOPLE.T))
    expected, by_label = compare(ratings(), {"z": Z}, **QUICK), pd.DataFrame(Z, LABELS)
    for data, model in [(PEOPLE, Z), (squares, Z), (frames, by_label), (long, by_label)]:
        found = compare(data, {"z": model}, **QUICK)
        pd.testing.assert_frame_equal(found.table, expected.table)
        assert found.noise_ceiling == pytest.approx(expected.noise_ceiling)


def test_similarities_that_nothing_marks_are_pointed_out():
    assert "correlate negatively: 'm'" in compare(ratings(), {"m": -pdist(Z)}, **QUICK).summary()


def test_a_map_is_one_matrix_and_has_no_ceiling():
    found = compare(known(Z), {"other": OTHER, "side": np.where(Z[:, 0] > 0, "a", "b")}, **QUICK)
    same_side = pdist(Z[:, :1] > 0, "hamming")
    expected = [stats.spearmanr(pdist(Z), each)[0] for each in (pdist(OTHER), same_side)]
    assert np.allclose(found.table.correlation, expected) and np.isnan(found.noise_ceiling).all()


def test_sorts_are_matrices_of_together_and_apart():
    piles = (Z[:, 0] + np.random.default_rng(0).normal(size=(4, N)) > 0) * 1
    obs = SortObservations(np.tile(np.arange(N), (4, 1)), piles, agent_id=np.arange(4))
    expected = [stats.spearmanr(pdist(row[:, None]), pdist(Z))[0] for row in piles]
    assert np.allclose(compare(obs, {"z": Z}, **QUICK).by_participant.z, expected)


def test_arrangements_of_subsets_are_put_on_one_scale():
    rng, by_x = np.random.default_rng(0), np.argsort(Z[:, 0])
    shown = np.full((4, N), -1)
    shown[0], shown[1:, :5] = by_x, [by_x[:5], by_x[3:8], by_x[7:]]
    xy = Z[shown] * rng.uniform(1, 30, (4, 1, 1))
    found = compare(psiz.trials.ArrangeObservations(shown, xy), {"z": Z}, method="pearson", **QUICK)
    assert found.table.correlation["z"] == pytest.approx(1)


def test_pairs_that_a_model_lacks_are_left_out_for_all():
    found = compare(ratings(), {"all": Z, "some": pd.DataFrame(Z, LABELS)[2:]}, **QUICK)
    assert found.n_stimuli == N - 2 and np.ptp(found.table.correlation) == 0
    assert "21 of 66 pairs, which have no value in 'some'" in found.summary()


def test_choices_are_counted_beside_the_majority():
    triplets = np.argsort(np.random.default_rng(0).random((40, N)))[:, :3]
    triplets = triplets[np.unique(np.sort(triplets), axis=0, return_index=True)[1]]
    split = np.r_[triplets, triplets, triplets, triplets[:, [0, 2, 1]]]  # three votes to one
    d = squareform(pdist(Z))
    is_right = d[split[:, 0], split[:, 1]] < d[split[:, 0], split[:, 2]]
    named = RankObservations(split, agent_id=np.arange(4).repeat(len(triplets)))
    tallied = RankObservations(split[2 * len(triplets) :], weight=np.repeat([3, 1], len(triplets)))
    for obs in [named, tallied]:
        found = compare(obs, {"z": Z}, **QUICK)
        assert found.table.accuracy["z"] == pytest.approx(is_right.mean())
        assert found.accuracy_ceiling == pytest.approx((0.75, 0.75))
    two_to_one = RankObservations(split[len(triplets) :])
    assert compare(two_to_one, {"z": Z}, **QUICK).accuracy_ceiling == pytest.approx((1 / 3, 2 / 3))


def test_actively_chosen_trials_are_not_scored():
    shown = np.argsort(np.random.default_rng(0).random((200, N)))[:, :3]
    found = compare(RankObservations(shown, is_active=np.arange(200) >= 80), {"z": Z}, **QUICK)
    pd.testing.assert_frame_equal(
        found.table, compare(RankObservations(shown[:80]), {"z": Z}, **QUICK).table
    )
    assert "left out: 120" in found.summary() and "Actively chosen" in found.methods


def simulated_study(rng, n_stimuli=20, n_person=8):
    """People weigh two models differently, and on average alike."""
    a, b = (pdist(each) for each in rng.normal(size=(2, n_stimuli, 2)))
    weight = rng.uniform(size=(n_person, 1))
    people = weight * a + (1 - weight) * b + 0.5 * rng.normal(size=(n_person, len(a)))
    return people, {"a": a, "b": b}


def test_intervals_hold_for_new_people_and_stimuli_and_equal_models_do_not_differ():
    rng = np.random.default_rng(0)
    found = [compare(*simulated_study(rng), level=0.9, n_bootstrap=100) for _ in range(120)]
    table = pd.concat(each.table for each in found)
    truth = table.correlation.mean()
    assert 0.85 <= np.mean((table.low < truth) & (truth < table.high)) <= 0.98
    assert 0.01 <= np.mean([each.differences.p_value.item() <= 0.1 for each in found]) <= 0.15


def test_intervals_of_accuracy_hold_too():
    rng, rows = np.random.default_rng(0), []
    for _ in range(100):
        z, shown = rng.normal(size=(25, 2)), np.argsort(rng.random((600, 25)))[:, :3]
        person = np.arange(600) % 15
        apart = np.linalg.norm(z[shown[:, [1, 0, 0]]] - z[shown[:, [2, 2, 1]]], axis=2)
        cost = apart * rng.uniform(0.5, 4, 15)[person, None] - rng.gumbel(size=apart.shape)
        obs = OddOneOutObservations(
            np.take_along_axis(shown, np.argsort(-cost), 1), agent_id=person
        )
        rows.append(compare(obs, {"x": z[:, 0]}, level=0.9, n_bootstrap=10).table)
    table = pd.concat(rows)
    truth = table.accuracy.mean()
    assert 0.85 <= np.mean((table.accuracy_low < truth) & (truth < table.accuracy_high)) <= 0.98


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({}, "models is empty"),
        ({"m": np.ones((N, 2))}, "'m' has the same value for every pair"),
        ({"m": np.random.default_rng(0).random((N, N))}, "square but not symmetric"),
        ({"m": squareform(pdist(Z[1:]))}, "a row for each of the 12 stimuli"),
        ({"m": pd.DataFrame(Z, [*"abcdefghijkl"])}, "names none of the stimuli"),
        ({"m": pd.DataFrame(Z, LABELS)[:4]}, "share 4 stimuli"),
    ],
)
def test_a_model_that_cannot_be_compared_is_refused(models, message):
    with pytest.raises(ValueError, match=message):
        compare(ratings(), models)


def test_rdms_pass_in_and_out_by_label(rsa):
    expected = compare(ratings(), {"z": Z, "other": OTHER}, **QUICK)
    data, models = expected.to_rdms(), expected.to_rdms("models")
    assert np.allclose(data.dissimilarities, PEOPLE)
    models.reorder(np.random.default_rng(0).permutation(N))
    pd.testing.assert_frame_equal(compare(data, models, **QUICK).table, expected.table)
    bare = rsa.rdm.RDMs(pdist(Z))
    bare.reorder(np.random.default_rng(0).permutation(N))
    assert compare(known(Z), {"z": bare}, **QUICK).table.correlation.item() == pytest.approx(1)


def test_the_published_figures_of_mur92(mur92, rsa):
    found = compare(mur92["arrangement"], {"hIT": mur92["hit"]}, **QUICK)
    assert found.table.pooled["hIT"] == pytest.approx(0.392, abs=5e-4)
    assert found.noise_ceiling == pytest.approx((0.477, 0.577), abs=5e-4)
    sessions = pd.read_csv(mur92["hit"]).iloc[:, 2:]
    people = {"subj": [name.split("|")[1] for name in sessions]}
    brains = rsa.rdm.RDMs(sessions.to_numpy().T, rdm_descriptors=people)
    assert compare(brains, mur92["model"], **QUICK).noise_ceiling == pytest.approx(
        (0.372, 0.666), abs=5e-4
    )


@pytest.mark.parametrize(("method", "theirs"), [("spearman", "spearman"), ("pearson", "corr")])
def test_mur92_beside_rsatoolbox(mur92, rsa, method, theirs):
    found = compare(mur92["arrangement"], mur92["model"], method=method, **QUICK)
    data, models = (
        rsa.rdm.RDMs(pd.read_csv(mur92[name]).to_numpy()[:, 2:].T)
        for name in ["arrangement", "model"]
    )
    assert np.allclose(
        found.by_participant, rsa.rdm.compare(data, models, theirs), atol=1e-5, rtol=0
    )
    ceiling = rsa.inference.boot_noise_ceiling(data, theirs)
    assert found.noise_ceiling == pytest.approx(ceiling, abs=1e-5)
