"""The compiled loss and its gradient, against the oracle and finite differences."""

import numpy as np
import pytest

import psiz
from psiz.fitting import compiled, objective
from psiz.fitting.roster import Roster
from psiz.fitting.solver import Solver
from psiz.fitting.start import Starter
from psiz.keras import backend
from tests import oracle
from tests.building import known

# isort: split
import keras

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")


@pytest.mark.parametrize(
    ("n_stimuli", "n_dim", "tabulate"), [(6, 2, "similarity"), (30, 8, "distance"), (60, 2, None)]
)
def test_the_gradient_matches_finite_differences_of_the_oracle(n_stimuli, n_dim, tabulate):
    rng = np.random.default_rng(0)
    z = oracle.points(n_stimuli, n_dim, spread=1.0)
    obs = oracle.rank(z, 150, 3, 2, weight=rng.uniform(0.5, 2, 150))  # 6 stimuli make repeats
    model = known(z).model
    model.kernel.trainable = False
    starter = Starter(
        model, objective.TrainingSet([Roster.unnamed(n_stimuli).match(model, obs)], model)
    )
    loss, batches, constants, _ = Solver(starter, 0).problem
    assert loss.plan.tabulate == tabulate
    prior = starter.prior()
    is_used = prior.is_used[:, 0] > 0

    def expected(z):
        s = np.exp(-oracle.distances(z))
        log_p = np.log([oracle.rank_probability(s, row, 2) for row in obs.stimulus_set])
        variance = np.mean(z[is_used] ** 2, axis=0) / prior.point_variance + 1
        return (is_used.sum() / 2 * np.log(variance).sum() - obs.weight @ log_p) / obs.weight.sum()

    first = keras.tree.map_structure(lambda batch: batch[0], batches)
    function = backend.compile_function(
        lambda x: backend.value_and_gradient(lambda x: loss(x, first, constants), x), xla=False
    )
    value, gradient = function(backend.to_tensors(z.ravel().astype("f4")))
    assert float(value) == pytest.approx(expected(z), rel=1e-4)
    for step in 1e-5 * rng.normal(size=(3, *z.shape)):
        slope = (expected(z + step) - expected(z - step)) / 2
        assert np.asarray(gradient) @ step.ravel() == pytest.approx(slope, rel=2e-3)


@pytest.mark.parametrize("method", ["map", "bayes"])
def test_minibatches_find_what_full_batches_do(monkeypatch, method):
    z = oracle.points(40, 3)
    obs = psiz.trials.stack([oracle.rank(z, 4000), oracle.rank(z, 3, 2, 1)])
    full = psiz.fit(obs, n_dim=3, method=method)
    monkeypatch.setattr(objective, "MAX_FULL_BATCH_PAIRS", 1000)
    monkeypatch.setattr(objective, "MIN_BATCH_PAIRS", 4000)
    mini = psiz.fit(obs, n_dim=3, method=method)
    assert oracle.recovery(full.z, mini.z) > 0.997
    assert mini.record.best.loss == pytest.approx(full.record.best.loss, abs=0.01)


def test_a_second_fit_traces_nothing():
    z = oracle.points(20, 2)
    psiz.fit(oracle.rank(z, 1000), n_dim=2, method="map", n_restart=2)
    before = set(compiled._functions)
    psiz.fit(oracle.rank(z, 1001, seed=1), n_dim=2, method="map")
    assert set(compiled._functions) == before
