from itertools import permutations

import numpy as np
import pytest
from scipy import special, stats

import psiz
from psiz import agents, generators
from psiz.agents import OddOneOutAgent, RankAgent, RateAgent, SortAgent, ground_truth
from psiz.trials import OddOneOutDocket, RankDocket, RateDocket, SortDocket

Z = np.array([[0, 0], [0.4, 0.1], [-0.3, 1.0], [1.5, -0.6], [0.2, 1.9]])
LABELS = list("abcde")
N = 20_000


def similarities(w=1.0):
    return np.exp(-np.sqrt((w * (Z[:, None] - Z) ** 2).sum(axis=-1)))


def assert_frequencies(answers, expected):
    """`expected` maps each possible row of `answers` to its probability."""
    rows, counts = np.unique(answers, axis=0, return_counts=True)
    seen = dict(zip(map(tuple, rows.tolist()), counts, strict=True))
    p = np.array([*expected.values()], float)
    assert set(seen) <= set(expected) and p.sum() == pytest.approx(1, abs=1e-4)
    observed = [seen.get(outcome, 0) for outcome in expected]
    assert stats.chisquare(observed, len(answers) * p / p.sum()).pvalue > 0.001


def luce(s):
    s = dict(enumerate(s[0, 1:], 1))
    total = sum(s.values())
    return {(a, b): s[a] / total * s[b] / (total - s[a]) for a, b in permutations(s, 2)}


@pytest.mark.parametrize(
    ("group", "sensitivity", "lapse"), [(0, 1, 0), (1, 1, 0), (0, 2, 0.3), (0, 0, 0)]
)
def test_rankings_follow_luces_rule(group, sensitivity, lapse):
    attention = np.array([[1, 1], [1.9, 0.1]])
    truth = ground_truth(Z, attention=attention)
    agent = RankAgent(truth.model, group, 7, sensitivity=sensitivity, lapse_rate=lapse)
    obs = agent.simulate(RankDocket([range(5)] * N, 2), session_id=3, seed=0)
    p = luce(similarities(attention[group]) ** sensitivity)
    expected = {outcome: (1 - lapse) * value + lapse / 12 for outcome, value in p.items()}
    assert_frequencies(obs.stimulus_set[:, 1:3], expected)
    assert {*zip(obs.group_id, obs.agent_id, obs.session_id, strict=True)} == {(group, 7, 3)}


def test_what_was_not_ordered_keeps_its_screen_order():
    obs = RankAgent(ground_truth(Z)).simulate(RankDocket([range(5)] * N, 2, False), seed=0)
    p = luce(similarities())
    assert_frequencies(obs.stimulus_set[:, 1:3], {(a, b): p[a, b] + p[b, a] for a, b in p if a < b})
    assert (obs.stimulus_set[:, 3] < obs.stimulus_set[:, 4]).all()
    assert np.array_equal(obs.position, obs.stimulus_set - 1)


@pytest.mark.parametrize("width", [3, 5])
def test_odd_ones_follow_the_model(width):
    truth, docket = ground_truth(Z, "oddoneout"), OddOneOutDocket([range(width)] * N)
    p = truth.model.outcome_probability(docket.subset(0))[0]
    obs = OddOneOutAgent(truth).simulate(docket, seed=0)
    assert_frequencies(obs.stimulus_set[:, -1:], {(odd,): p[odd] for odd in range(width)})


def test_ratings_follow_the_model():
    truth = ground_truth(Z, "rate", scale=(-2, 2))
    obs = RateAgent(truth).simulate(RateDocket([[0, 2]] * N), seed=0)
    every = obs.subset(range(5)).replace(rating=np.arange(-2, 3))
    p = np.exp(truth.log_prob(every))
    assert_frequencies(obs.rating[:, None], {(level - 2,): p[level] for level in range(5)})


def test_three_cards_in_two_piles_are_an_odd_one_out():
    pile = (
        SortAgent(ground_truth(Z), n_pile=2).simulate(SortDocket([[0, 1, 3]] * 2000), seed=0).pile
    )
    odd = np.where(pile[:, 0] == pile[:, 1], 2, np.where(pile[:, 0] == pile[:, 2], 1, 0))
    s = similarities()[[1, 0, 0], [3, 3, 1]]
    assert_frequencies(odd[:, None], {(i,): p for i, p in enumerate(s / s.sum())})


def test_sorts_find_clear_clusters():
    z = np.repeat(50 * np.eye(3), 4, axis=0)
    obs = SortAgent(ground_truth(z)).simulate(generators.RandomSort(12).generate(20, 0), seed=0)
    same = [np.equal(x[:, None], x[..., None]) for x in (obs.pile, obs.stimulus_set // 4)]
    assert np.array_equal(*same)


def test_a_posterior_answers_by_its_predictive_probabilities():
    posterior = psiz.keras.layers.EmbeddingNormalDiag(5, 2)
    posterior.loc.assign(Z / 10)
    model = psiz.models.Rank(posterior)  # deviations of 0.1, similarity exp(-10 d) + 0.001
    z = Z / 10 + 0.1 * np.random.default_rng(0).normal(size=(200_000, 5, 2))
    s = np.exp(-10 * np.linalg.norm(z[:, [1, 4]] - z[:, :1], axis=-1)) + 0.001
    p = (s / s.sum(axis=1, keepdims=True)).mean(axis=0)
    obs = RankAgent(model).simulate(RankDocket([[0, 1, 4]] * N), seed=0)
    assert_frequencies(obs.stimulus_set[:, 1:2], {(1,): p[0], (4,): p[1]})
    catch = RankAgent(model, sensitivity=1000).simulate(RankDocket([[0, 1, 0]] * 200), seed=0)
    assert (catch.stimulus_set[:, 1] == 0).all()


def test_outcomes_are_never_listed():
    truth = ground_truth(np.arange(61.0)[:, None] * 100)
    obs = RankAgent(truth).simulate(RankDocket([[0, *range(60, 0, -1)]], 30), seed=0)
    assert obs.stimulus_set[0, :31].tolist() == [*range(31)]


def test_mixed_trials_keep_their_order_across_chunks(monkeypatch):
    monkeypatch.setattr("psiz.agents.simulation.VALUES_PER_CHUNK", 8)
    docket = RankDocket([[0, 4, 1, -1], [4, 3, 0, 2]] * 3, [1, 2] * 3)
    obs = RankAgent(ground_truth(Z * 1000)).simulate(docket, seed=0)
    assert obs.stimulus_set.tolist() == [[0, 1, 4, -1], [4, 2, 0, 3]] * 3
    assert obs.position.tolist() == [[-1, 1, 0, -1], [-1, 2, 1, 0]] * 3


def test_dockets_are_matched_by_label():
    agent = RankAgent(ground_truth(Z * 1000, labels=LABELS), "novice", "p1")
    obs = agent.simulate(RankDocket([[2, 0, 1]], stimulus_labels=["e", "b", "a"]))
    assert list(obs.stimulus_labels[obs.stimulus_set[0]]) == ["a", "b", "e"]
    assert (list(obs.agent_labels), list(obs.group_labels)) == (["p1"], ["novice"])
    assert list(agent.simulate(RankDocket([[2, 0, 1]])).stimulus_labels) == LABELS
    with pytest.raises(ValueError, match="unknown stimuli: 'z'"):
        agent.simulate(RankDocket([[2, 0, 1]], stimulus_labels=["z", "b", "a"]))


def test_a_group_given_as_text_is_scored_as_that_group():
    truth = ground_truth(Z, attention=[[2, 0], [0, 2]])
    by_id, by_text = (
        RankAgent(truth, g).simulate(RankDocket([range(5)]), seed=0) for g in (1, "1")
    )
    assert truth.log_prob(by_text) == truth.log_prob(by_id)


def test_a_models_own_lapses_are_simulated():
    plain = ground_truth(Z * 1000).model
    model = psiz.models.Rank(plain.stimuli, plain.kernel, lapse=psiz.keras.layers.Lapse(0.4))
    obs = RankAgent(ground_truth(psiz.models.Proxy(model))).simulate(
        RankDocket([[0, 1, 4]] * N), seed=0
    )
    assert_frequencies(obs.stimulus_set[:, 1:2], {(1,): 0.8, (4,): 0.2})


def test_a_fit_answers_as_its_own_groups_and_participants():
    z = agents.random_coordinates(12, 2, consistency=0.85, seed=0)
    truth, make = ground_truth(z, attention=[[2, 0], [0, 2]]), generators.RandomRank(12, 4).generate
    team = [(0, "keen", 1), (1, "other", 1), (0, "guesser", 0)]
    parts = [
        RankAgent(truth, g, name, sensitivity=s).simulate(make(500, 0), seed=g)
        for g, name, s in team
    ]
    emb = psiz.fit(psiz.trials.stack(parts))

    def accuracy(group, name, scored_as):
        obs = RankAgent(emb, group, name).simulate(make(2000, 1), seed=1)
        return truth.evaluate(obs.replace(group_id=scored_as))["accuracy"]

    assert accuracy(0, "keen", 0) > accuracy(0, "guesser", 0) + 0.15
    assert accuracy(1, "new", 1) > accuracy(0, "new", 1) + 0.15
    assert np.allclose(ground_truth(emb).similarity_matrix(1), emb.similarity_matrix(1))


def test_a_point_estimate_refuses_stimuli_that_it_never_placed():
    obs = RankAgent(ground_truth(Z)).simulate(generators.RandomRank(4).generate(200, 0), seed=0)
    with pytest.warns(psiz.FitWarning):
        emb = psiz.fit(obs, n_stimuli=5, n_dim=2, method="map")
    with pytest.raises(ValueError, match="no place for '4'"):
        RankAgent(emb).simulate(RankDocket([[0, 1, 4]]))


@pytest.mark.parametrize("n_cluster", [0, 4])
def test_random_coordinates_have_the_consistency_asked_for(n_cluster):
    z = agents.random_coordinates(40, 3, n_cluster=n_cluster, consistency=0.7, seed=0)
    q, a, b = z[generators.RandomRank(40).generate(N, seed=5).stimulus_set.T]
    gap = np.linalg.norm(q - a, axis=1) - np.linalg.norm(q - b, axis=1)
    assert special.expit(abs(gap)).mean() == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: RankAgent(t, lapse_rate=2), "lapse_rate"),
        (lambda t: RankAgent(t, sensitivity=np.nan), "sensitivity"),
        (lambda t: RankAgent(t).simulate(RankDocket([[0, 1, 5]])), "the model's 5 stimuli"),
        (lambda t: RankAgent(t).simulate(RateDocket([[0, 1]])), "answers a rank docket"),
        (lambda t: RateAgent(t).simulate(RateDocket([[0, 1]])), "no scale"),
        (lambda t: ground_truth([1, 2]), "z must have shape"),
        (lambda t: ground_truth(Z, attention=[1, 2]), "attention must have shape"),
        (lambda t: ground_truth(Z, "rate", scale=(5, 1)), "scale"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(ground_truth(Z))
