"""Quadruplets, built in and as users of version 0.1 defined them."""

import numpy as np
import pytest

import psiz
from psiz.trials import QuadrupletDocket, QuadrupletObservations
from tests import oracle, own_kind

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")

Z = oracle.points(10, 2)


@pytest.fixture(scope="module")
def truth():
    return psiz.agents.ground_truth(Z, "quadruplet")


def test_a_pair_is_chosen_in_proportion_to_its_similarity(truth):
    rows, s = np.array([[0, 1, 2, 3], [4, 5, 5, 6]]), np.exp(-oracle.distances(Z))
    expected = [s[a, b] / (s[a, b] + s[c, d]) for a, b, c, d in rows]
    obs = QuadrupletObservations(rows)
    np.testing.assert_allclose(np.exp(truth.log_prob(obs)), expected, 1e-4)
    assert not obs.is_catch.any()


def test_a_catch_trial_pairs_a_stimulus_with_itself(truth):
    docket = psiz.generators.RandomQuadruplet(10, catch_rate=0.2).generate(100, seed=0)
    obs = psiz.agents.QuadrupletAgent(truth, sensitivity=1000).simulate(docket, seed=0)
    assert docket.is_catch.sum() == 20 and psiz.preprocess.grade_catch_trials(obs)[0] == 1
    assert {*obs.buttons()[0][obs.is_catch]} == {0, 1}
    wrong = obs.replace(stimulus_set=obs.stimulus_set[:, ::-1])
    assert psiz.preprocess.grade_catch_trials(wrong)[0] == 0


def test_ordered_pairs_do_not_overlap_and_either_comes_first():
    rows = psiz.generators.for_design("ordered-quadruplets", 9).generate(200, 0).stimulus_set
    is_rising = (np.diff(rows) > 0).all(axis=1)
    assert (np.diff(rows[~is_rising][:, [2, 3, 0, 1]]) > 0).all() and 70 < is_rising.sum() < 130


def test_quadruplets_can_be_chosen_actively(truth):
    def uncertainty(active):
        docket = psiz.generators.for_design("quadruplets", 10, active=active)
        docket = docket.generate(200, *[truth] * active, seed=0)
        return np.mean(np.prod(truth.model.outcome_probability(docket), axis=1))

    assert uncertainty(True) > 1.2 * uncertainty(False)


def test_a_users_own_quadruplets_work_beside_the_built_in_ones(truth, tmp_path):
    rows = oracle.shown(10, 600, 4, np.random.default_rng(0))
    with own_kind.scratch_registry():
        own = own_kind.define("quadruplet")
        assert type(psiz.agents.ground_truth(Z, "quadruplet").model.behavior) is own.behavior
        for docket, observations, behavior in [
            (own.docket, own.observations, own.behavior),
            (QuadrupletDocket, QuadrupletObservations, psiz.keras.layers.QuadrupletBehavior),
        ]:
            obs = psiz.agents.Agent(truth).simulate(docket(rows), seed=0)
            emb = psiz.fit(obs, n_dim=2, method="map")
            obs.save(tmp_path / "trials")
            emb.save(tmp_path / "fit", overwrite=True)
            again = psiz.trials.load(tmp_path / "trials")
            loaded = psiz.load(tmp_path / "fit", {"QuadrupletBehavior": own.behavior})
            assert type(obs) is type(again) is observations
            assert type(emb.model.behavior) is type(loaded.model.behavior) is behavior
            np.testing.assert_allclose(loaded.log_prob(again), emb.log_prob(obs), 1e-5)


@pytest.mark.parametrize("power", [0.5, 2.0])
def test_a_scale_of_ordered_levels_does_not_fold_however_they_are_numbered(power):
    scale, rng = 10 * np.linspace(0, 1, 12)[:, None] ** power, np.random.default_rng(0)
    docket = psiz.generators.RandomQuadruplet(12, ordered=True).generate(600, seed=0)
    rows = psiz.agents.Agent(psiz.agents.ground_truth(scale)).simulate(docket, seed=0).stimulus_set
    number = rng.permutation(12)
    emb = psiz.fit(QuadrupletObservations(number[rows]), n_dim=1)
    assert oracle.recovery(scale, emb.z[number]) > 0.98
