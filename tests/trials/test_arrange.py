"""Arrangements: the trials, their likelihood, and their generator."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import psiz
from psiz.trials import ArrangeDocket, ArrangeObservations
from tests import oracle
from tests.building import through_keras

Z = oracle.points(12, 2)


@pytest.fixture(scope="module")
def truth():
    return psiz.agents.ground_truth(Z, "arrange")


@pytest.fixture(scope="module")
def mixed():
    return psiz.trials.stack(oracle.arrange(Z, 3, n, seed=n) for n in (3, 4, 7, 9, 12))


def each_trial(obs):
    for row, xy, n in zip(obs.stimulus_set, obs.xy, obs.n_present, strict=True):
        yield row[:n], xy[:n]


def test_the_likelihood_is_the_oracles_whatever_the_padding(truth, mixed):
    expected = [oracle.arrangement_log_ratio(-pdist(Z[r]), xy, 5) for r, xy in each_trial(mixed)]
    np.testing.assert_allclose(truth.log_prob(mixed), expected, atol=0.1)  # Laplace's error
    np.testing.assert_allclose(through_keras(truth, mixed), truth.log_prob(mixed), 1e-4, 1e-4)


def test_scale_rotation_reflection_and_position_mean_nothing(truth, mixed):
    moved = mixed.replace(xy=1e-4 * mixed.xy @ [[0.6, 0.8], [0.8, -0.6]] + [3, -9])
    np.testing.assert_allclose(truth.log_prob(moved), truth.log_prob(mixed), 1e-4, 1e-4)


def test_accuracy_is_the_share_of_implied_triplets(truth, mixed):
    shares = []
    for row, xy in each_trial(mixed):
        placed, true, n = squareform(pdist(xy)), squareform(pdist(Z[row])), len(row)
        triplets = [t for t in np.ndindex(n, n, n) if len(set(t)) == 3]
        shares.append(
            np.mean(
                [(placed[a, b] < placed[a, c]) == (true[a, b] < true[a, c]) for a, b, c in triplets]
            )
        )
    assert truth.evaluate(mixed)["accuracy"] == pytest.approx(np.mean(shares))


def test_people_who_arrange_by_different_features_show_more_than_two_dimensions():
    z = oracle.points(24, 4)
    emb = psiz.fit(oracle.arrange(z, 60, agent_id=np.arange(60)))
    assert emb.n_dim == 4 and oracle.recovery(z, emb.z) > 0.95


def test_an_agent_answers_sets_of_any_size_and_keeps_a_flat_sets_shape(truth):
    docket = psiz.trials.stack([ArrangeDocket([[0, 1, 2]]), ArrangeDocket([np.arange(12)])])
    obs = psiz.agents.ArrangeAgent(truth, sensitivity=5).simulate(docket, seed=0)
    assert np.isnan(obs.xy[0, 3:]).all() and oracle.recovery(Z, obs.xy[1]) > 0.5


def test_a_pile_on_one_spot_says_nothing(truth):
    obs = ArrangeObservations([[0, 1, 2, 3]], np.ones((1, 4, 2)))
    assert truth.log_prob(obs) == 0
    with pytest.raises(ValueError, match="on one spot"):
        psiz.fit(obs)


@pytest.mark.parametrize(
    ("shown", "xy", "message"),
    [
        ([[0, 1, 2]], np.zeros((1, 2, 3)), r"shape \(1, 3, 2\); got \(1, 2, 3\)"),
        ([[0, 1, 2]], [[[0, 0], [1, np.nan], [2, 2]]], r"xy\[0, 1, 1\] is nan"),
        ([[0, 1, 1]], np.zeros((1, 3, 2)), "once per arrangement"),
        ([[0, 1]], np.zeros((1, 2, 2)), "3 to 1,000 stimuli"),
    ],
)
def test_bad_trials_are_refused(shown, xy, message):
    with pytest.raises(ValueError, match=message):
        ArrangeObservations(shown, xy)


def test_subsets_cover_the_pairs_more_evenly_than_chance():
    def meetings(design):
        rows = psiz.generators.for_design(design, 60, balanced=True).generate(54, 0).stimulus_set
        is_shown = np.eye(60, dtype=int)[rows].sum(axis=1)
        assert np.ptp(is_shown.sum(axis=0)) <= 1 and is_shown.max() == 1
        return squareform(is_shown.T @ is_shown, checks=False)

    dealt, random = meetings("12-arrange"), meetings("12-sort")
    assert dealt.var() < 0.6 * random.var() and np.mean(dealt == 0) < 0.5 * np.mean(random == 0)


@pytest.mark.parametrize(
    ("n_stimuli", "n_trial", "noise", "expected"),
    [(120, 20, 0.5, 4), (120, 3, 0.5, 1), (120, 20, 1000, 1), (120, 1, 0.5, 1), (20, 20, 0.5, 1)],
)
def test_only_many_arrangements_that_agree_count_for_more(n_stimuli, n_trial, noise, expected):
    obs = oracle.arrange(oracle.points(n_stimuli, 4), n_trial, noise=noise)
    options = {"fit_gain": False, "n_person": 0, "variational": True}
    assert psiz.keras.layers.ArrangeBehavior.for_trials(obs, **options).multiple == expected


@pytest.mark.slow
def test_held_out_arrangements_are_predicted_better_than_by_averaging(data_dir):
    path = data_dir / "meadows/Meadows_myExp_v_v1_cuddly-bunny_3_tree.json"
    obs, r = psiz.read(path)[0], []
    fold = np.r_[-1, np.arange(obs.n_trial - 1) % 4]  # the first shows all the stimuli
    for number in range(4):
        train = obs.subset(fold != number)
        tables = psiz.fit(train).distance_table().to_numpy(), train.raw_table().to_numpy()
        for row, xy in each_trial(obs.subset(fold == number)):
            pairs = (squareform(table[np.ix_(row, row)], checks=False) for table in tables)
            r.append(np.corrcoef([pdist(xy), *pairs])[0, 1:])
    by_fit, by_averaging = np.mean(r, axis=0)
    tree = json.loads(path.read_text("utf-8"))
    names = [stimulus["name"] for stimulus in tree["stimuli"]]
    theirs = pd.DataFrame(squareform(tree["rdm"]), names, names)
    with_theirs = psiz.utils.matrix_comparison(psiz.fit(obs).distance_table(), theirs, "pearson")
    print(f"fit {by_fit:.3f}, averaging {by_averaging:.3f}, with the platform's {with_theirs:.3f}")
    assert by_fit >= by_averaging and with_theirs > 0.5
