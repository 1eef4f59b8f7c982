"""Each kind's probability, by blocks and by Keras's padded call, against independent truth."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import psiz
from psiz import trials
from psiz.keras import layers
from tests import oracle
from tests.building import known, through_keras

Z = oracle.points(12, 3, spread=1.0)
S = np.exp(-oracle.distances(Z))


def ragged(rng, widths):
    shown = oracle.shown(len(Z), len(widths), max(widths), rng)
    return np.where(np.arange(max(widths)) < np.array(widths)[:, None], shown, -1)


def assert_scores(emb, obs, expected):
    np.testing.assert_allclose(emb.log_prob(obs), expected, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(through_keras(emb, obs), expected, rtol=1e-4, atol=1e-5)


@pytest.fixture(scope="module")
def reference(data_dir):
    return json.loads((data_dir / "psiz-files" / "likelihood.json").read_text())


def from_case(reference, case, **more):
    settings = {key: case[key] for key in ["similarity", "parameters", "rho", "attention"]}
    return known(np.array(reference["z"]), **settings, **more)


@pytest.mark.parametrize("number", range(12))
def test_rank_matches_the_original(reference, number):
    case = reference["cases"][number]
    emb = from_case(reference, case, mask_zero=number % 2 == 1)
    ranked = trials.RankObservations(**reference["trials"])
    obs = trials.stack([ranked, ranked.replace(is_ranked=False)])
    expected = np.log(case["probability_formula"] + case["probability_unranked_formula"])
    np.testing.assert_allclose(through_keras(emb, obs), expected, atol=1e-4)
    if number % 4 == 2:  # the padded call above has covered every kernel
        np.testing.assert_allclose(emb.log_prob(obs), expected, atol=1e-4)
        per_trial = emb.evaluate(ranked)["loss"] * ranked.weight.mean()  # as the original has it
        assert per_trial == pytest.approx(case["loss_formula"], rel=1e-4)


def test_all_outcomes_match_the_original(reference):
    expected = reference["all_outcomes"]
    case = next(case for case in reference["cases"] if case["name"] == expected["case"])
    docket = trials.RankDocket(reference["trials"]["stimulus_set"], reference["trials"]["n_select"])
    table = from_case(reference, case).model.outcome_probability(docket)
    np.testing.assert_allclose(table[expected["trial"], :12], expected["probability_psiz"], 1e-4)
    np.testing.assert_allclose(table.sum(axis=1), 1, 1e-5)


@settings(max_examples=6)
@given(st.integers(0, 10_000))
def test_rank_matches_the_oracle(seed):
    rng = np.random.default_rng(seed)
    widths = rng.integers(3, 12, 3)
    n_select = rng.integers(1, np.minimum(widths - 1, 6))
    obs = trials.RankObservations(ragged(rng, widths), n_select, rng.random(3) < 0.5)
    rows = zip(obs.stimulus_set, obs.n_select, obs.is_ranked, strict=True)
    assert_scores(known(Z), obs, np.log([oracle.rank_probability(S, *row) for row in rows]))


@pytest.mark.parametrize("rho", [2.0, 1.3])
def test_a_table_of_pairs_gives_what_the_points_do(rho):
    w = np.array([[1, 1, 1], [0.2, 2, 0.8]])
    obs = oracle.rank(Z, 600, 4, 2, group_id=np.arange(600) % 2)
    s = [np.exp(-oracle.distances(Z, rho, row)) for row in w]
    expected = [oracle.rank_probability(s[i % 2], row, 2) for i, row in enumerate(obs.stimulus_set)]
    assert_scores(known(Z, rho=rho, attention=w), obs, np.log(expected))


def test_odd_one_out_matches_the_oracle():
    obs = trials.OddOneOutObservations(ragged(np.random.default_rng(0), [3, 5, 3, 4]))
    emb = known(Z, "oddoneout")
    expected = [oracle.odd_one_out_probability(S, row) for row in obs.stimulus_set]
    assert_scores(emb, obs, np.log(expected))
    table = emb.model.outcome_probability(trials.OddOneOutDocket(obs.stimulus_set))
    np.testing.assert_allclose(table[np.arange(4), obs.n_present - 1], expected, 1e-4)
    np.testing.assert_allclose(table.sum(axis=1), 1, 1e-5)


def test_lapses_mix_in_guesses():
    obs = trials.RankObservations(ragged(np.random.default_rng(0), [3, 5]), [1, 2])
    rows = zip(obs.stimulus_set, obs.n_select, strict=True)
    attentive = np.array([oracle.rank_probability(S, *row) for row in rows])
    expected = 0.8 * attentive + 0.2 / np.array([2, 12])
    assert_scores(known(Z, lapse=layers.Lapse(0.2)), obs, np.log(expected))


def test_sort_matches_the_oracle():
    rng = np.random.default_rng(0)
    shown = ragged(rng, [12, 9, 5, 7, 4, 4])
    pile = rng.integers(4, size=shown.shape) * 10
    pile[4], pile[5] = 3, np.arange(12)  # one pile; every card alone
    expected = [oracle.sort_log_score(S, *sort) for sort in zip(shown, pile, strict=True)]
    obs = trials.SortObservations(shown, pile)
    assert_scores(known(Z, "sort"), obs, expected)
    flat = [oracle.sort_log_score(S * 0 + 1, *sort) for sort in zip(shown, pile, strict=True)]
    np.testing.assert_allclose(obs.chance_log_prob(), flat, 1e-5)


def test_three_cards_in_two_piles_are_an_odd_one_out_trial():
    shown = oracle.shown(len(Z), 20, 3, np.random.default_rng(0))
    expected = np.log([oracle.odd_one_out_probability(S, row) for row in shown])
    assert_scores(known(Z, "sort"), trials.SortObservations(shown, [[5, 5, 2]] * 20), expected)


def test_a_sorts_weight_goes_by_its_cards_not_its_pairs_or_piles():
    cards = np.arange(96)
    obs = trials.SortObservations([cards] * 2, [cards % 2, cards % 8])
    pull = np.maximum(obs.pair_evidence(next(obs.blocks())), 0).sum(axis=0)
    np.testing.assert_allclose(pull, 94, 1e-4)
    two, eight = -obs.chance_log_prob() / 94
    np.testing.assert_allclose([two, eight], np.log([1 + 2 * 48, 1 + 2 * 84]), 1e-5)


@pytest.mark.parametrize("higher_means", ["similar", "dissimilar"])
def test_likert_ratings_are_an_ordered_logit(higher_means):
    values = np.arange(5)
    obs = trials.RateObservations(
        [[0, 1]] * 5 + [[3, 2]] * 5, [*values] * 2, higher_means=higher_means
    )
    emb = known(Z, "rate")
    emb.model.behavior.rise.assign(np.linspace(0.1, 1, 10))
    line = np.cumsum([0, *np.linspace(0.1, 1, 10)])
    cuts = np.interp(np.linspace(0, 10, 4), range(11), line - line[5])
    expected = oracle.ordered_logit(np.log(S[[0, 3], [1, 2]]) + 2.5, cuts)
    expected = expected if higher_means == "similar" else expected[:, ::-1]
    assert_scores(emb, obs, np.log(expected.ravel()))
    emb.model.behavior.adapt(obs.as_inputs())
    np.testing.assert_allclose(emb.predict_rating([[1, 0], [2, 3]]), expected @ values, 1e-4)


def test_continuous_ratings_have_a_density():
    grid = np.linspace(-0.05, 10.05, 2021)[:-1] + 0.0025
    emb = known(Z, "rate")
    emb.model.behavior.adapt(
        trials.RateObservations([[0, 1]], [3.14159], scale=(0, 10)).as_inputs()
    )
    density = np.exp(emb.log_prob(trials.RateObservations([[0, 1]] * len(grid), grid)))
    assert density.sum() * 0.005 == pytest.approx(1, abs=1e-3)
    with pytest.raises(ValueError, match="the model's run from 0 to 10"):
        emb.log_prob(trials.RateObservations([[0, 1]], [80]))


def test_nothing_underflows_far_apart():
    obs = trials.RankObservations([[0, 2, 3, 1], [0, 1, 2, 3]], n_select=2)
    emb = known(np.array([[0.0], [1], [1000], [1001]]))
    expected = [-999 - 1000, -np.log1p(np.exp(-1))]
    np.testing.assert_allclose(emb.log_prob(obs), expected, rtol=1e-3)


def test_separate_maps_for_groups():
    table = np.concatenate([Z, Z[::-1]])
    embedding = known(table).model.stimuli.embedding
    emb = psiz.models.Proxy(psiz.models.Rank(layers.Stimuli(embedding, 2), known(Z).model.kernel))
    obs = trials.RankObservations([[0, 1, 2]] * 2, group_id=[0, 1])
    expected = [oracle.rank_probability(s, [0, 1, 2], 1) for s in [S, S[::-1, ::-1]]]
    assert_scores(emb, obs, np.log(expected))


@pytest.mark.parametrize("score", [lambda emb, obs: emb.log_prob(obs), through_keras])
def test_unknown_ids_are_refused(score):
    emb = known(Z, attention=np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"number of stimuli, 12; stimulus_set\[0, 2\] is 12"):
        score(emb, trials.RankObservations([[0, 1, 12]]))
    with pytest.raises(ValueError, match="group_id must be below the model's 2 groups"):
        score(emb, trials.RankObservations([[0, 1, 2]], group_id=2))
