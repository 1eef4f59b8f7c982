from types import SimpleNamespace

import numpy as np
import pytest

from psiz import dimensionality
from psiz.visualize.style import new_axes
from tests import oracle

Z = oracle.points(25, 3)


def test_search_finds_the_dimensionality_holding_out_people():
    obs = oracle.rank(Z, 1800, agent_id=np.arange(1800) % 12)
    result = dimensionality.search(obs, dim_list=[4, 2, 3, 1], n_fold=3)
    assert (result.best, result.held_out, result.beats_chance) == (3, "participants", True)
    assert result.table.n_dim.tolist() == [1, 2, 3, 4]
    assert "n_dim=3" in repr(result)
    marker = result.plot(new_axes()).lines[-1]
    assert marker.get_xydata().tolist() == [[3, result.table.loss[2]]]


def test_no_participant_is_on_both_sides_in_any_kind(monkeypatch):
    parts = [make(Z, 60, agent_id=np.arange(60) % 6) for make in (oracle.rank, oracle.rate)]
    sides = []

    def fit(training, **options):
        trained = {person for part in training for person in part.agent_id}

        def log_prob(test):
            sides.append((len(set(test.agent_id)), set(test.agent_id) & trained))
            return test.chance_log_prob()

        return SimpleNamespace(log_prob=log_prob)

    monkeypatch.setattr(dimensionality, "fit", fit)
    dimensionality.search(parts, dim_list=[1], n_fold=3)
    assert sides == [(2, set())] * 6


def test_the_one_standard_error_rule_ignores_how_hard_a_fold_is():
    losses = np.array([[2.6, 2.4], [2.05, 2.05], [1.9, 2.1]])
    for hardness in [0, 3]:
        result = dimensionality.Comparison(
            "n_dim", [1, 2, 3], losses + np.array([0, hardness]), 9, "trials"
        )
        np.testing.assert_allclose(result.table.se, [0.1, 0, 0.1], atol=1e-9)
        assert result.best == 2


def test_noise_beats_no_one():
    result = dimensionality.search(oracle.rank(Z, 1800, sensitivity=0), dim_list=[1, 2], n_fold=3)
    assert "no structure" in repr(result)


def test_other_kinds_and_similarities_use_the_same_machinery():
    parts = [oracle.odd_one_out(Z, 900), oracle.rate(Z, 600), oracle.sort(Z, 30, 8)]
    result = dimensionality.compare_similarities(parts, n_fold=2, method="map", n_dim=3)
    assert result.table.similarity.tolist() == [
        "exponential",
        "heavy_tailed",
        "students_t",
        "inverse",
    ]
    assert (result.table.loss < result.chance_loss).all()


def test_bad_arguments():
    obs = oracle.rank(Z, 50)
    with pytest.raises(ValueError, match="dim_list must be at least 1"):
        dimensionality.search(obs, dim_list=[0, 1])
    with pytest.raises(ValueError, match="init cannot be given"):
        dimensionality.search(obs, init=object())
