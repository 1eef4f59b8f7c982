"""The default fit finds what simulated observers were given."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import psiz
from tests import oracle
from tests.building import known

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")


def coverage(z, emb):
    draws = np.array([pdist(draw) for draw in emb.sample_z(300, seed=0)])
    low, high = np.quantile(draws / draws.mean(axis=1, keepdims=True), [0.05, 0.95], axis=0)
    truth = pdist(z) / pdist(z).mean()
    return np.mean((low <= truth) & (truth <= high))


@pytest.mark.parametrize("n_dim", range(1, 11))
def test_the_true_dimensionality_with_honest_intervals(n_dim):
    z = oracle.points(60, n_dim, seed=n_dim)
    emb = psiz.fit(oracle.rank(z, 6000))
    assert emb.n_dim == n_dim
    assert emb.record.converged
    assert oracle.recovery(z, emb.z) > 0.95
    assert 0.80 <= coverage(z, emb) <= 0.97


def test_it_grows_when_every_dimension_survives():
    z = oracle.points(60, 19, spread=3.0)
    assert psiz.fit(oracle.rank(z, 20_000)).n_dim == 19


@pytest.mark.parametrize(("n_trial", "design"), [(6000, (8, 2)), (1000, (2, 1))])
def test_noise_has_no_structure_and_is_predicted_at_chance(n_trial, design):
    z = oracle.points(60, 2)
    train, test = (oracle.rank(z, n_trial, *design, seed=seed, sensitivity=0) for seed in (0, 1))
    with pytest.warns(psiz.FitWarning, match="no structure"):
        emb = psiz.fit(train)
    np.testing.assert_allclose(emb.log_prob(test), test.chance_log_prob(), atol=0.01)
    assert "with no structure" in repr(emb.summary())


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_no_structure_in_ratings_or_with_fixed_dimensions(seed):
    rng = np.random.default_rng(seed)
    ratings = psiz.trials.RateObservations(oracle.shown(20, 1500, 2, rng), rng.integers(1, 6, 1500))
    assert not psiz.fit(ratings).record.has_structure
    triplets = oracle.rank(oracle.points(30, 2), 3000, 2, 1, seed=seed, sensitivity=0)
    assert not psiz.fit(triplets, n_dim=2).record.has_structure


def test_nearly_noiseless_judgments_end_well():
    z = oracle.points(60, 3)
    emb = psiz.fit(oracle.rank(z, 6000, sensitivity=1000))
    assert (emb.n_dim, emb.record.converged) == (3, True)
    assert emb.evaluate(oracle.rank(z, 1000, seed=1, sensitivity=1000))["accuracy"] > 0.99


def test_the_kernels_shape_is_learned():
    z = oracle.points(60, 3, spread=1.0)
    gaussian = known(z, parameters={"beta": 1.0, "tau": 2.0, "gamma": 0.0})
    docket = psiz.generators.RandomRank(60, 8, 2).generate(6000, seed=0)
    emb = psiz.fit(psiz.agents.RankAgent(gaussian).simulate(docket, seed=0))
    assert emb.theta["tau"] == pytest.approx(2, abs=0.25)


def test_guessers_are_found_and_stop_blurring_the_map():
    z, person = oracle.points(30, 2), np.arange(1600) % 20
    obs = oracle.rank(z, 1600, sensitivity=person >= 8, agent_id=person)
    emb = psiz.fit(obs)
    table = emb.participants()
    assert table.sensitivity[:8].max() < 0.25 * table.sensitivity[8:].min()
    assert (table.sensitivity_low < table.sensitivity_high).all()
    assert (table.n_trial == 80).all()
    assert oracle.recovery(z, emb.z) > oracle.recovery(z, psiz.fit(obs.replace(agent_id=None)).z)
    anonymous, stranger = obs.replace(agent_id=None), obs.replace(agent_id=10**9)
    np.testing.assert_array_equal(emb.log_prob(anonymous), emb.log_prob(stranger))


@pytest.mark.parametrize("method", ["bayes", "map"])
def test_groups_weights_and_the_axes_they_fix(method):
    z, w = oracle.points(40, 3), np.array([[2.0, 0.8, 0.2], [0.3, 0.9, 1.8]])
    group = np.arange(6000) % 2
    obs = oracle.rank(z, 6000, w=w[group], group_id=group, group_labels=["novice", "expert"])
    emb = psiz.fit(obs, method=method)
    match = np.abs(np.corrcoef(z.T, emb.z.T)[:3, 3:])
    assert match.max(axis=1).min() > 0.97
    np.testing.assert_allclose(emb.w.prod(axis=0), 1, 1e-3)
    ratio = (emb.w[0] / emb.w[1])[match.argmax(axis=1)]
    np.testing.assert_allclose(np.log(ratio), np.log(w[0] / w[1]), atol=0.35)
    for name, row in zip(["novice", "expert"], w, strict=True):
        assert oracle.agreement(z * np.sqrt(row), emb.similarity_matrix(name)) > 0.95
    swapped = obs.replace(group_id=1 - group, group_labels=["expert", "novice"])
    np.testing.assert_array_equal(emb.log_prob(swapped), emb.log_prob(obs))
    table = emb.attention()
    assert table.name.tolist() == ["novice"] * 3 + ["expert"] * 3
    assert ((table.low < table.weight) & (table.weight < table.high)).all() == (method == "bayes")


@pytest.mark.parametrize("individual", [True, None])
def test_individual_weights(individual):
    z, person = oracle.points(20, 2), np.arange(3000) % 10
    w = np.exp(np.linspace(-1, 1, 10)[:, None] * [1, -1])
    emb = psiz.fit(oracle.rank(z, 3000, w=w[person], agent_id=person), individual=individual)
    assert emb.w.shape == (10, 2)
    assert abs(np.corrcoef(np.log(emb.w[:, 0] / emb.w[:, 1]), np.log(w[:, 0]))[0, 1]) > 0.95


def test_sensitivity_or_groups_alone_do_not_call_for_individual_weights():
    z, person = oracle.points(20, 2), np.arange(3000) % 10
    by_sensitivity = np.linspace(0, 2, 10)[person, None] ** 2 * [1, 1]
    assert not psiz.fit(oracle.rank(z, 3000, w=by_sensitivity, agent_id=person)).is_individual
    by_group = np.array([[3.0, 0.3], [0.3, 3.0]])[person % 2]
    obs = oracle.rank(z, 3000, w=by_group, agent_id=person)
    assert not psiz.fit(obs.replace(group_id=person % 2)).is_individual
    assert not psiz.fit(obs, individual=False).is_individual
    assert psiz.fit(obs).is_individual


Z = oracle.points(24, 2)
KINDS = {
    "rank": lambda n, **fields: oracle.rank(Z, n // 3, 5, 2, is_ranked=False, **fields),
    "oddoneout": lambda n, **fields: oracle.odd_one_out(Z, n, **fields),
    "rate": lambda n, **fields: oracle.rate(Z, n // 2, **fields),
    "sort": lambda n, **fields: oracle.sort(Z, n // 12, 8, 3, noise=1.5, **fields),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_goes_through_restarts_groups_and_files(kind, tmp_path):
    obs = KINDS[kind](4000)
    rows = np.arange(obs.n_trial)
    obs = obs.replace(group_id=rows % 2, agent_id=rows % 6)
    emb = psiz.fit(obs, n_restart=2)
    assert oracle.agreement(Z, emb.similarity_matrix()) > 0.85
    emb.save(tmp_path / "fit")
    scores = psiz.load(tmp_path / "fit").evaluate(obs)
    assert scores == emb.evaluate(obs)
    assert scores["loss"] < scores["chance_loss"]
    assert oracle.agreement(Z, psiz.fit(obs, method="map", n_dim=2).similarity_matrix()) > 0.85


def test_a_joint_fit_beats_each_of_its_parts():
    parts = [make(600) for make in KINDS.values()]
    joint = psiz.fit(parts)
    alone = [oracle.agreement(Z, psiz.fit(part).similarity_matrix()) for part in parts]
    assert oracle.agreement(Z, joint.similarity_matrix()) > max(alone)
    scores = joint.evaluate([make(600, seed=1) for make in KINDS.values()])
    assert list(scores) == list(KINDS)
    assert all(each["loss"] < each["chance_loss"] for each in scores.values())


def test_raters_offsets_and_two_scales_in_one_fit():
    person, offset = np.arange(1500) % 5, np.linspace(-1.5, 1.5, 5)
    likert = oracle.rate(Z, 1500, offset=offset[person], agent_id=person)
    slider = oracle.rate(Z, 1000, seed=1, n_level=101)
    slider = slider.replace(rating=101 - slider.rating, higher_means="dissimilar")
    emb = psiz.fit([likert, slider])
    assert np.corrcoef(emb.participants().offset, offset)[0, 1] > 0.97
    for obs in [likert, slider]:
        predicted = emb.predict_rating(obs)
        assert predicted.mean() == pytest.approx(obs.rating.mean(), rel=0.03)
        assert np.corrcoef(predicted, obs.rating)[0, 1] > 0.6


def pair_means(pairs, values):
    total, count = np.zeros((2, 10, 10))
    np.add.at(total, tuple(pairs.T), values)
    np.add.at(count, tuple(pairs.T), 1)
    count += count.T
    return np.where(count > 0, (total + total.T) / np.maximum(count, 1), np.mean(values))


@pytest.mark.parametrize("kind", ["rate", "oddoneout", "sort", "one sort each"])
def test_ten_stimuli_and_three_people_beat_the_raw_tallies(kind):
    gains = []
    for seed in range(16):
        z, people = oracle.points(10, 2, seed, spread=1.5), {"agent_id": np.arange(90) % 3}
        if kind == "rate":
            obs = oracle.rate(z, 90, seed, **people)
            raw = pair_means(obs.stimulus_set, obs.rating)
        elif kind == "oddoneout":
            obs = oracle.odd_one_out(z, 90, seed, **people)
            pairs = obs.stimulus_set[:, [0, 1, 0, 2, 1, 2]].reshape(-1, 2)
            raw = pair_means(pairs, [1, 0, 0] * 90)
        else:
            n_sort, n_card = (12, 6) if kind == "sort" else (3, 10)
            obs = oracle.sort(z, n_sort, n_card, 3, seed, agent_id=np.arange(n_sort) % 3)
            columns = np.transpose(np.triu_indices(n_card, 1))
            is_together = np.ptp(obs.pile[:, columns], axis=-1) == 0
            raw = pair_means(obs.stimulus_set[:, columns].reshape(-1, 2), is_together.ravel())
        gains.append(
            oracle.agreement(z, psiz.fit(obs).similarity_matrix()) - oracle.agreement(z, raw)
        )
    assert np.mean(gains) > 0


def test_no_rating_is_predicted_for_a_stimulus_in_no_trial():
    with pytest.warns(psiz.FitWarning, match="not placed"):
        emb = psiz.fit(oracle.rate(Z, 600), n_stimuli=25, method="map", n_dim=2)
    assert np.isnan(emb.predict_rating([[0, 1], [0, 24]])).tolist() == [False, True]
