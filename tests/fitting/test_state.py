"""A fit depends on what it is given, and on nothing that happened before it or around it."""

import gc
import os
import subprocess
import sys

import numpy as np
import pytest

import psiz
from psiz.fitting.fingerprint import fingerprint
from psiz.keras import layers
from tests import oracle
from tests.building import Cauchy, known

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")

Z = oracle.points(12, 2)
OBS = oracle.rank(Z, 900, 4, 2, agent_id=np.arange(900) % 3)


@pytest.fixture(scope="module")
def emb():
    return psiz.fit(OBS, n_stimuli=13, n_dim=2)


def test_a_fingerprint_holds_all_that_a_fit_depends_on():
    def of(obs=OBS, **settings):
        return fingerprint([obs], None, settings)

    class Other(Cauchy):
        def call(self, distance):
            return (2 + distance**2) ** -self.power

    Other.__name__ = "Cauchy"
    prints = [
        of(),
        of(OBS.replace(weight=2)),
        of(OBS.replace(is_ranked=False)),
        of(OBS.replace(agent_id=OBS.agent_id[::-1])),
        of(n_dim=2),
        of(similarity=layers.ExponentialSimilarity(beta_initializer=1.0)),
        of(similarity=layers.ExponentialSimilarity(beta_initializer=2.0)),
        of(similarity=layers.ExponentialSimilarity(beta_initializer=2.0, fit_beta=True)),
        of(similarity=Cauchy()),
        of(similarity=Other()),
    ]
    assert len(set(prints)) == len(prints)
    assert of(similarity=Cauchy()) == prints[-2]


def test_scoring_ratings_does_not_change_the_model():
    narrow = psiz.trials.RateObservations([[0, 1], [1, 2]], [1, 3], scale=(1, 5))
    wide = psiz.trials.RateObservations([[0, 1], [1, 2]], [1, 3], scale=(1, 6))
    first, second = known(Z, "rate"), known(Z, "rate")
    first.log_prob(narrow)
    first.model(narrow.as_inputs())
    np.testing.assert_array_equal(first.log_prob(wide), second.log_prob(wide))
    assert first.model.behavior.scale is None


def test_a_model_knows_which_stimuli_were_never_placed(emb):
    again = psiz.models.Proxy(emb.model)
    assert np.isnan(again.z[12]).all() and np.isfinite(again.z[:12]).all()


def test_a_weight_is_a_count_so_the_loss_is_per_judgment(emb):
    assert emb.evaluate(OBS.replace(weight=2)) == pytest.approx(emb.evaluate(OBS))


def test_new_participants_get_a_sensitivity_of_their_own(emb, tmp_path):
    emb.save(tmp_path / "fit")
    guesses = oracle.rank(Z, 300, 4, 2, seed=1, sensitivity=0.0, agent_id=7)
    loaded = psiz.load(tmp_path / "fit")
    loaded.fit(psiz.trials.stack([OBS, guesses]), n_restart=1)
    sensitivity = loaded.participants().set_index("participant").sensitivity
    assert sensitivity["7"] < 0.3 < sensitivity[["0", "1", "2"]].min()


def test_a_fit_leaves_the_process_as_it_is():
    import keras

    def state():
        options = {}
        if keras.backend.backend() == "tensorflow":
            options = sys.modules["tensorflow"].config.optimizer.get_experimental_options()
        return dict(os.environ), gc.isenabled(), gc.get_freeze_count(), np.geterr(), options

    before, during = state(), []
    with psiz.progress.listen(lambda *_: during.append(state())):
        psiz.fit(OBS, n_dim=2)
    assert during and all(each == before for each in [*during, state()])


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting", ["set_floatx('float64')", "set_dtype_policy('mixed_float16')"], ids=["64", "16"]
)
def test_a_global_precision_changes_nothing(setting):
    script = f"""
import keras; keras.config.{setting}
import psiz
from tests.fitting.test_state import OBS, Z, oracle
for obs in [OBS, oracle.rate(Z, 900), oracle.sort(Z, 60)]:
    for method in ["bayes", "map"]:
        emb = psiz.fit(obs, method=method)
        assert oracle.recovery(Z, emb.z) > 0.85 and emb.evaluate(obs)
psiz.generators.ActiveRank(12).generate(5, psiz.fit(OBS))
data = psiz.preference.simulate(40, 200)
for learner in ["ranknet", "backpropagation"]:
    assert psiz.preference.experiment(data, learner=learner, evaluation="none")
"""
    root = psiz.__file__.removesuffix("psiz/__init__.py")
    subprocess.run([sys.executable, "-c", script], cwd=root, check=True)
