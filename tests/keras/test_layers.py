import numpy as np
import pytest
from scipy.stats import norm

from psiz.fitting.prepare.default_model import SIMILARITIES
from psiz.keras import backend, constraints, initializers, layers, regularizers
from tests import oracle

# isort: split
from keras import ops

PARAMETERS = {
    "exponential": {"beta": 3.0, "tau": 0.6, "gamma": 0.02},
    "heavy_tailed": {"tau": 0.7, "kappa": 0.5, "alpha": 4.0},
    "students_t": {"tau": 1.8, "alpha": 2.5},
    "inverse": {"tau": 1.2, "mu": 0.01},
}


def tensor(values):
    return ops.convert_to_tensor(values, "float32")


@pytest.mark.parametrize("name", SIMILARITIES)
def test_similarities_follow_their_formulas_and_keep_their_config(name):
    layer = SIMILARITIES[name](**{f"{k}_initializer": v for k, v in PARAMETERS[name].items()})
    distance = np.array([0, 0.01, 0.5, 3])
    expected = oracle.SIMILARITY[name](distance, **PARAMETERS[name])
    for each in [layer, type(layer).from_config(layer.get_config())]:
        np.testing.assert_allclose(each(tensor(distance)), expected, rtol=1e-4)


@pytest.mark.parametrize("name", SIMILARITIES)
@pytest.mark.parametrize("rho", [1.0, 2.0, 3.5])
@pytest.mark.parametrize("gap", [0.0, 1e4])
def test_gradients_are_finite_at_any_distance(name, rho, gap):
    kernel = layers.Kernel(layers.WeightedMinkowski(rho), SIMILARITIES[name](tau_initializer=0.5))

    def log_similarity(x):
        return ops.sum(kernel.log_similarity(kernel.distance([x, ops.zeros((1, 3))])))

    assert all(
        np.isfinite(x).all()
        for x in backend.value_and_gradient(log_similarity, tensor([[gap, 0, 0]]))
    )


def test_a_kernel_takes_the_weights_of_each_trials_group():
    w = np.array([[1.0, 0], [0, 4]])
    attention = layers.GroupAttention(2, 2)
    attention.embeddings.assign(w)
    kernel = layers.AttentionKernel(2, attention, similarity=layers.InverseSimilarity())
    s = kernel([tensor([[0, 0]] * 2), tensor([[1, 1]] * 2), np.array([[0, 1, 0], [0, 0, 0]])])
    np.testing.assert_allclose(s, [1 / 5, 1 / 2], 1e-5)


def test_a_frozen_layer_has_nothing_to_train():
    assert [w.name for w in layers.Kernel().trainable_weights] == ["tau", "gamma"]
    assert not layers.Kernel(trainable=False).trainable_weights
    assert len(layers.WeightedMinkowski().trainable_weights) == 1


@pytest.mark.parametrize("is_learned", [True, False])
def test_the_divergence_matches_sampling(is_learned):
    rng = np.random.default_rng(0)
    loc, scale = rng.normal(size=(6, 2)) * [3, 0.2], rng.uniform(0.2, 0.6, (6, 2))
    posterior = layers.EmbeddingNormalDiag(6, 2)
    posterior.set_weights([loc, initializers.inverse_softplus(scale)])
    prior, prior_scale = None, np.sqrt(np.mean(loc**2 + scale**2, axis=0))
    if not is_learned:
        unit = layers.EmbeddingNormalDiag(1, 1)
        unit.set_weights([np.zeros((1, 1)), initializers.inverse_softplus([[2.0]])])
        prior, prior_scale = layers.EmbeddingShared(6, 2, unit), 2.0
    layer = layers.EmbeddingVariational(posterior, prior)
    draws = np.asarray(layer(np.tile(np.arange(6), (2, 1))))
    assert draws.shape == (2, 6, 2)
    assert 0 < np.abs((draws - loc) / scale).max() < 5
    z = rng.normal(loc, scale, (50_000, 6, 2))
    expected = (norm.logpdf(z, loc, scale) - norm.logpdf(z, 0, prior_scale)).sum(axis=(1, 2)).mean()
    assert float(layer.divergence()) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        (constraints.GreaterEqualThan(1.0), [1, 1, 3]),
        (constraints.GreaterThan(0.0), [0, 0.5, 3]),
        (constraints.LessEqualThan(1.0), [-2, 0.5, 1]),
        (constraints.LessThan(0.0), [-2, 0, 0]),
        (constraints.MinMax(0.0, 1.0), [0, 0.5, 1]),
        (constraints.Center(), [-2.5, 0, 2.5]),
        (constraints.NonNegNorm(7.0, p=1.0), [0, 1, 6]),
    ],
)
def test_constraints_clip_and_reparameterise(constraint, expected):
    twin = type(constraint).from_config(constraint.get_config())
    np.testing.assert_allclose(twin(tensor([-2, 0.5, 3])), expected, atol=1e-6)
    inside = constraint.from_free(tensor([-2, 0.5, 3]))
    np.testing.assert_allclose(constraint(inside), inside, atol=1e-6)
    again = constraint.from_free(tensor(constraint.to_free(np.asarray(inside))))
    np.testing.assert_allclose(again, inside, atol=1e-5)


def test_regularizers():
    z = tensor([[1, -2], [-3, 0], [0, 0]])
    assert float(regularizers.StimulusNormedL1(0.5)(z)) == pytest.approx(1)
    assert float(regularizers.Squeeze(2.0)(z)) == pytest.approx(10)
    w = tensor([[1, 1, 1, 1], [4, 0, 0, 0]])
    assert float(regularizers.AttentionEntropy(1.0)(w)) == pytest.approx(np.log(4) / 2)


def test_initializers():
    np.testing.assert_allclose(
        np.sum(initializers.RandomAttention([1, 1, 1], 3.0)((5, 3)), 1), 3, 1e-5
    )
    spread = np.std(initializers.RandomScaleMVN(minval=-2.0, maxval=-2.0, seed=0)((100, 100)))
    assert spread == pytest.approx(0.01, rel=0.05)
    positive = np.logaddexp(0, initializers.SoftplusUniform(0.01, 0.05, seed=0)((1000,)))
    assert (positive.min(), positive.max()) == pytest.approx((0.01, 0.05), abs=1e-3)
