import json
import tracemalloc
import warnings
from itertools import permutations

import numpy as np
import pytest

import psiz
from psiz import agents, generators, trials
from psiz.fitting.observer import Observer
from psiz.generators import ActiveOddOneOut, ActiveRank, expected_information_gain_rank
from psiz.generators.information import Information
from psiz.keras import backend, layers
from tests import oracle

N = 30
LABELS = [f"s{i}" for i in range(N)]


@pytest.fixture(scope="module")
def truth():
    return agents.ground_truth(agents.random_coordinates(N, 2, seed=0), labels=LABELS)


def fit(truth, n_trial, n_shown=N, sensitivity=1, **options):
    docket = generators.RandomRank(n_shown).generate(n_trial, seed=0)
    obs = agents.RankAgent(truth, sensitivity=sensitivity).simulate(docket, seed=0)
    with warnings.catch_warnings(action="ignore", category=psiz.FitWarning):
        return psiz.fit(obs, truth.catalog, **options)


@pytest.fixture(scope="module")
def emb(truth):
    return fit(truth, 1000)


def assert_sound(docket, n_trial):
    shown = docket.stimulus_set
    assert len(shown) == n_trial and np.diff(np.sort(shown)).all()


def test_information_gain_matches_psiz(data_dir):
    case = json.loads((data_dir / "psiz-files/likelihood.json").read_text())["information_gain"]
    gain = expected_information_gain_rank(case["y_pred"])
    assert gain == pytest.approx(case["gain_formula"], rel=1e-9)
    assert gain == pytest.approx(case["gain_psiz"], rel=1e-4)


def test_information_gain_at_its_limits():
    assert expected_information_gain_rank([[[0.2, 0.8, 0]]]) == 0
    assert expected_information_gain_rank(np.eye(4)[:, None]) == pytest.approx(np.log(4))
    with pytest.raises(ValueError, match="n_sample, n_trial, n_outcome"):
        expected_information_gain_rank([[0.5, 0.5]])


def rank_probabilities(s):
    total = s[0, 1:].sum()
    return [s[0, a] / total * s[0, b] / (total - s[0, a]) for a, b in permutations(range(1, 4), 2)]


def odd_probabilities(s):
    cohesion = [np.delete(np.delete(s, odd, 0), odd, 1).prod() ** 0.5 for odd in range(4)]
    return cohesion / np.sum(cohesion)


@pytest.mark.parametrize(
    ("example", "probabilities"),
    [
        (trials.RankDocket([range(4)], 2), rank_probabilities),
        (trials.OddOneOutDocket([range(4)]), odd_probabilities),
    ],
)
def test_fisher_information_matches_finite_differences(example, probabilities):
    z, w = np.random.default_rng(0).normal(size=(4, 2)), np.array([1.5, 0.5])

    def p(z):
        return np.array(probabilities(np.exp(-np.sqrt((z[:, None] - z) ** 2 @ w))))

    steps = 1e-5 * np.eye(8).reshape(8, 4, 2)
    expected = [np.sum(((p(z + step) - p(z - step)) / 2e-5) ** 2 / p(z)) for step in steps]
    view = Observer(agents.ground_truth(z, attention=[w]), example.kind)
    found, _ = Information(view, example).of_trials(view.loc, 0 * view.loc, example.stimulus_set)
    assert found.ravel() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("design", ["triplets", "8-rank-2", "odd-one-out"])
def test_a_batch_is_diverse_and_more_informative_than_a_random_one(emb, design):
    docket = generators.for_design(design, N, active=True).generate(120, emb, seed=0)
    assert_sound(docket, 120)
    assert list(docket.stimulus_labels) == LABELS
    assert len(np.unique(np.sort(docket.stimulus_set), axis=0)) >= 110
    counts = np.bincount(docket.stimulus_set.ravel(), minlength=N)
    assert counts.min() >= 4 and counts.max() <= 3 * counts.mean()

    def gain(docket):
        draws = [agents.ground_truth(z, docket.kind, like=emb) for z in emb.sample_z(8, 0)]
        return expected_information_gain_rank([t.model.outcome_probability(docket) for t in draws])

    random = generators.for_design(design, N).generate(120, seed=0)
    assert gain(docket).mean() > 1.15 * gain(random).mean()


def test_a_fit_with_sensitivities_chooses_trials():
    obs = oracle.rank(oracle.points(12, 2), 600, agent_id=np.arange(600) % 3)
    assert generators.ActiveRank(12).generate(5, psiz.fit(obs), seed=0).n_trial == 5


def test_a_seed_repeats_a_batch(emb):
    first, second = (ActiveRank(N, catch_rate=0.1).generate(20, emb, 3) for _ in range(2))
    assert np.array_equal(first.stimulus_set, second.stimulus_set) and first.is_catch.sum() == 2


@pytest.mark.parametrize("generator", [ActiveRank(N, 8, 2), ActiveOddOneOut(N)])
def test_without_structure_trials_are_balanced(truth, generator):
    blank = fit(truth, 2000, sensitivity=0)
    assert not blank.record.has_structure
    for emb in (None, blank):
        docket = generator.generate(60, emb, seed=0)
        assert_sound(docket, 60)
        assert np.ptp(np.bincount(docket.stimulus_set.ravel())) == 0


@pytest.mark.parametrize("options", [{}, {"method": "map", "n_dim": 2}, {"sensitivity": 0}])
def test_unseen_stimuli_are_shown_first(truth, options):
    emb = fit(truth, 1000, n_shown=20, **options)
    for n_trial in (4, 10):
        docket = ActiveRank(N).generate(n_trial, emb, seed=0)
        assert_sound(docket, n_trial)
        assert set(range(20, N)) <= set(docket.stimulus_set.ravel())
    assert set(docket.stimulus_set[:, 0]) == set(range(20, N))


def test_labels_may_reorder_add_and_leave_out_stimuli(truth):
    labels = ["new", *LABELS[:4:-1]]
    docket = ActiveRank(labels, random_share=0).generate(100, truth, seed=0)
    assert list(docket.stimulus_labels) == labels and 0 in docket.stimulus_set[:, 0]
    known = docket.subset((docket.stimulus_set > 0).all(axis=1)).align(LABELS)
    assert truth.model.outcome_probability(known).max(axis=1).mean() < 0.7  # 0.8 at random
    with pytest.raises(ValueError, match="knows none"):
        ActiveRank(["x", "y", "z"]).generate(5, truth)
    with pytest.raises(ValueError, match="n_stimuli is 31, but the fit has 30"):
        ActiveRank(N + 1).generate(5, truth)


@pytest.mark.parametrize(
    ("generator", "n_trial"),
    [(ActiveRank(N, 29, 10), 3), (ActiveRank(N, 5, 2, is_ranked=False), 1), (ActiveRank(N), 0)],
)
def test_extreme_designs(emb, generator, n_trial):
    assert_sound(generator.generate(n_trial, emb.model, seed=0), n_trial)


def test_memory_is_bounded_for_many_stimuli():
    posterior = psiz.keras.layers.EmbeddingNormalDiag(10_000, 4)
    tracemalloc.start()
    docket = ActiveRank(10_000).generate(200, psiz.models.Rank(posterior), seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_sound(docket, 200)
    assert peak < 64 * 2**20  # one table of all pairs would take 381 MiB


@pytest.mark.slow
@pytest.mark.parametrize("design", ["triplets", "odd-one-out"])
def test_active_trials_recover_the_truth_better(design):
    def mean_r2(active):
        truths = [agents.ground_truth(agents.random_coordinates(40, 3, seed=s)) for s in range(3)]
        rounds = [700, 1400, 2100, 2800]
        studies = [psiz.planning.Study(t, design, active, rounds, s) for s, t in enumerate(truths)]
        return np.mean([study.run().r2.iloc[-1] for study in studies])

    assert 1 - mean_r2(True) < 0.85 * (1 - mean_r2(False))


def test_a_later_round_traces_nothing_and_uses_its_own_fit(monkeypatch):
    z, example = np.random.default_rng(0).normal(size=(5, 2)), trials.RankDocket([range(3)])

    def information(w, beta):
        kernel = layers.Kernel(similarity=layers.ExponentialSimilarity(beta_initializer=beta))
        view = Observer(agents.ground_truth(z, kernel=kernel, attention=[w]), "rank")
        return Information(view, example).of_trials(view.loc, 0 * view.loc, example.stimulus_set)[0]

    first = information([1, 1], 1.0)
    monkeypatch.setattr(backend, "compile_function", None)
    # Four times the attention, or twice the steepness, both double every distance.
    doubled = information([4, 4], 1.0)
    np.testing.assert_allclose(information([1, 1], 2.0), doubled, rtol=1e-3)
    assert not np.allclose(doubled, first, rtol=0.1)
