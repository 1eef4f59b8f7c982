"""What a user overrides in a layer is what runs, on every path."""

import numpy as np
import pytest

import psiz
from psiz.keras import layers
from tests import oracle
from tests.building import through_keras

# isort: split
import keras

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")

Z = oracle.points(8, 2, spread=0.5).astype("f4")
# Each override below makes the similarity exp(-3 d), where the layers as they stand give exp(-d).
S = np.exp(-3 * oracle.distances(Z))
OBS = oracle.rank(3 * Z, 2000, 2, 1)  # enough for a table of pairs to be tempting


class Embedding(keras.layers.Embedding):
    def call(self, inputs):
        return 3 * super().call(inputs)


class Stimuli(layers.Stimuli):
    def call(self, index):
        return 3 * super().call(index)


class Distance(layers.WeightedMinkowski):
    def call(self, inputs):
        return 3 * super().call(inputs)


class Similarity(layers.ExponentialSimilarity):
    def call(self, distance):
        return super().call(distance) ** 3


class Kernel(layers.Kernel):
    def call(self, inputs):
        return super().call(inputs) ** 3


class Attention(layers.GroupAttention):
    def call(self, group_id):
        return 9 * super().call(group_id)


class Behavior(layers.RankBehavior):
    def call(self, log_s, n_select=1, is_ranked=True):
        return super().call(3 * log_s, n_select, is_ranked)


OVERRIDES = [Embedding, Stimuli, Distance, Similarity, Kernel, Attention, Behavior]


def build(own, z=Z):
    def pick(cls):
        return own if own and issubclass(own, cls) else cls

    parts = {
        "distance": pick(layers.WeightedMinkowski)(trainable=False),
        "similarity": pick(layers.ExponentialSimilarity)(
            beta_initializer=1.0, gamma_initializer=0.0, trainable=False
        ),
    }
    if own is Attention:
        kernel = layers.AttentionKernel(attention=Attention(1, 2), **parts)
    else:
        kernel = pick(layers.Kernel)(**parts)
    stimuli = pick(layers.Stimuli)(pick(keras.layers.Embedding)(*z.shape, weights=[z]))
    return psiz.models.Proxy(psiz.models.Rank(stimuli, kernel, pick(layers.RankBehavior)()))


@pytest.mark.parametrize("own", OVERRIDES)
def test_scoring_and_keras_run_it(own):
    emb = build(own)
    expected = np.log([oracle.rank_probability(S, row, 1) for row in OBS.stimulus_set])
    np.testing.assert_allclose(emb.log_prob(OBS), expected, atol=1e-4)
    np.testing.assert_allclose(through_keras(emb, OBS), expected, atol=1e-4)


@pytest.mark.parametrize("own", OVERRIDES)
def test_a_fit_runs_it(own):
    emb = build(own)
    emb.fit(OBS, n_restart=1)
    assert emb.evaluate(OBS)["loss"] < build(None, 3 * Z).evaluate(OBS)["loss"] + 0.002


@pytest.mark.parametrize("own", OVERRIDES)
def test_an_agent_answers_by_it(own):
    row = [0, 1, 2, 3]
    obs = psiz.agents.RankAgent(build(own)).simulate(psiz.trials.RankDocket([row] * 4000), seed=0)
    shares = np.bincount(obs.stimulus_set[:, 1], minlength=4)[1:] / 4000
    np.testing.assert_allclose(shares, S[0, 1:4] / S[0, 1:4].sum(), atol=0.025)


def information(emb):
    from psiz.fitting.observer import Observer
    from psiz.generators.information import Information

    observer, example = Observer(emb, "rank"), psiz.trials.RankDocket([[0, 1, 2]])
    found = Information(observer, example).of_trials(observer.loc, 0 * Z, OBS.stimulus_set[:20])
    return found[0]


@pytest.mark.parametrize("own", [Distance, Similarity, Kernel, Attention, Behavior])
def test_trials_are_chosen_by_it(own):
    expected = 9 * information(build(None, 3 * Z))
    np.testing.assert_allclose(information(build(own)), expected, rtol=1e-2, atol=1e-4)


def test_trial_selection_knows_of_lapses():
    emb = build(None, 3 * Z)
    careless = psiz.models.Rank(emb.model.stimuli, emb.model.kernel, lapse=layers.Lapse(0.4))
    assert (information(psiz.models.Proxy(careless)) <= 0.6 * information(emb) + 1e-6).all()


def test_a_model_whose_own_call_a_proxy_would_ignore_is_refused():
    class Tempered(psiz.models.Rank):
        def call(self, inputs, training=False):
            return super().call(inputs) ** 0.5

    with pytest.raises(TypeError, match="would ignore Tempered's own call"):
        psiz.models.Proxy(Tempered(keras.layers.Embedding(8, 2)))
