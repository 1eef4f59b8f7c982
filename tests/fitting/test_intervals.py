"""Intervals for the population, and the derivatives that they rest on."""

import numpy as np
import pytest

import psiz
from benchmarks import studies
from benchmarks.calibration import measures
from benchmarks.calibration.simulators import People, points
from psiz.fitting.optimize.curvature import derivatives
from psiz.fitting.prepare.matching import match
from psiz.fitting.result import influence
from psiz.keras.weights import get_values
from tests import oracle
from tests.building import known

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")


def test_the_curvature_is_that_of_a_multinomial_choice():
    z = oracle.points(7, 2, spread=1.0)
    obs, model = oracle.rank(z, 40, 3, 1, weight=np.arange(40) % 3 + 1), known(z).model
    expected, gradient = np.zeros((14, 14)), np.zeros(14)
    for (query, *references), weight in zip(obs.stimulus_set, obs.weight, strict=True):
        gap = z[query] - z[references]
        distance = np.linalg.norm(gap, axis=1)
        ends = np.eye(7)[references] - np.eye(7)[query]
        slope = (ends[..., None] * (gap / distance[:, None])[:, None]).reshape(3, 14)
        p = np.exp(-distance) / np.exp(-distance).sum()
        expected += weight * slope.T @ (np.diag(p) - np.outer(p, p)) @ slope
        gradient += weight * (np.eye(3)[0] - p) @ slope
    ((_, found),) = derivatives(model, get_values(model), [match(model, obs)])
    np.testing.assert_allclose(found.information(found.jacobian, obs.weight), expected, 0.01, 0.01)
    own = np.einsum("ijik->ijk", expected.reshape(7, 2, 7, 2))
    np.testing.assert_allclose(found.own_information(obs.weight), own, 0.01, 0.01)
    summed = found.gradients(found.jacobian, obs.weight, np.zeros(40, int), 1)
    np.testing.assert_allclose(summed[0], gradient, atol=1e-3)


@pytest.mark.parametrize("most_coupled", [influence.MAX_COUPLED, 0])
def test_intervals_cover_the_population_of_people_who_differ(most_coupled, monkeypatch, tmp_path):
    monkeypatch.setattr(influence, "MAX_COUPLED", most_coupled)
    rng = np.random.default_rng(0)
    obs = People.around(z := points(40, 3, rng), 25, 0.4, rng).ranks(300, rng)
    emb = psiz.fit(obs)
    assert 0.83 < measures.coverage(z, emb) < 0.97
    assert measures.coverage(z, psiz.fit(obs.replace(agent_id=None))) < 0.8
    np.testing.assert_allclose(emb.sample_z(4000, seed=0).std(axis=0), emb.z_sd, rtol=0.07)
    emb.save(tmp_path / "fit")
    for twin in [psiz.load(tmp_path / "fit"), emb.clone()]:
        np.testing.assert_array_equal(twin.sample_z(3, seed=1), emb.sample_z(3, seed=1))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["faces", "lee_documents", "kinship"])
def test_halves_of_real_participants_agree_within_their_intervals(data_dir, name):
    obs = psiz.trials.stack(getattr(studies, name)()[1:4])
    assert np.mean([measures.halves(obs, seed) for seed in range(3)]) >= 0.85
