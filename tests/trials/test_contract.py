"""What every kind of trial has to do, a user's own included."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import psiz
from psiz.analysis.repeats import others_answers
from psiz.preprocess.agreement import agreement
from psiz.preprocess.folds import make_folds
from psiz.trials import KINDS
from psiz.trials.parts import people_of
from tests import oracle, own_kind
from tests.building import through_keras

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")

Z = oracle.points(14, 2)


@pytest.fixture(scope="module", params=[*KINDS, "own"])
def kind(request):
    with own_kind.scratch_registry():
        own_kind.define("own")
        yield request.param


def design(kind, n_pair, seed=0):
    """A docket whose trials hold about this many pairs."""
    generator = psiz.generators.for_design(kind, len(Z))
    each = len(KINDS[kind].observations.pair_columns(generator.width)[0])
    return generator.generate(n_pair // each, seed=seed)


def answers(kind, docket, seed=0, **agent):
    return psiz.agents.Agent(psiz.agents.ground_truth(Z, kind), **agent).simulate(docket, seed=seed)


@cache
def study(kind):
    obs = answers(kind, design(kind, 4000))
    return obs, psiz.fit(obs)


def test_a_fit_recovers_the_map(kind):
    emb = study(kind)[1]
    scores = emb.evaluate(answers(kind, design(kind, 1000, 1), 1))
    assert oracle.recovery(Z, emb.z) > 0.9 and scores["loss"] < scores["chance_loss"]


def test_keras_gives_what_the_fast_path_does(kind):
    obs, truth = study(kind)[0], psiz.agents.ground_truth(Z, kind)
    np.testing.assert_allclose(through_keras(truth, obs), truth.log_prob(obs), 1e-4, 1e-4)


def test_trials_and_fits_come_back_from_files(kind, tmp_path):
    (obs, emb), behavior = study(kind), KINDS[kind].behavior
    obs.save(tmp_path / "trials")
    emb.save(tmp_path / "fit")
    loaded = psiz.load(tmp_path / "fit", {behavior.__name__: behavior})
    again = psiz.trials.load(tmp_path / "trials")
    np.testing.assert_allclose(loaded.log_prob(again), emb.log_prob(obs), 1e-5)


def test_guessers_agree_with_a_z_of_deviation_one(kind):
    obs = answers(kind, design(kind, 60_000), sensitivity=0.0)
    obs = obs.replace(agent_id=np.arange(obs.n_trial) % 300)
    folds = make_folds(obs)
    folds.fits.update(dict.fromkeys(folds.numbers, psiz.agents.ground_truth(Z, kind)))
    z = agreement(folds, people_of([obs])).agreement_z
    assert abs(z.mean()) < 0.2 and z.std() == pytest.approx(1, abs=0.13)


def test_trials_repeat_when_they_compare_the_same_pairs(kind):
    docket = design(kind, 600)
    obs = psiz.trials.stack(answers(kind, docket, n, agent_id=n) for n in range(2))
    assert others_answers(obs).is_repeated.all()
    alone = obs.subset(obs.agent_id == 0)
    alone = alone.replace(agent_id=np.arange(alone.n_trial))
    first, second = alone.pair_columns(alone.max_n_present)
    compared = [frozenset(map(frozenset, np.c_[r[first], r[second]])) for r in alone.stimulus_set]
    expected = pd.Series(compared).duplicated(keep=False)
    assert others_answers(alone).is_repeated.tolist() == expected.tolist()
