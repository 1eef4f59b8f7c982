import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from psiz.preference import Autoencoder, Backpropagation, RankNet, RankSVM, dense

X = np.random.default_rng(1).normal(size=(300, 4))
LINEAR = X @ [1.0, -2.0, 0.0, 0.5]
CURVED = X[:, 0] - X[:, 1] ** 2


def kernel(name, a, b):
    return pairwise_kernels(a, b, name, filter_params=True, gamma=0.25, degree=3, coef0=0)


@pytest.mark.parametrize("name", ["linear", "rbf", "poly"])
def test_svm_agrees_with_libsvm_on_the_full_pair_kernel(name, judge):
    pairs = judge((CURVED + LINEAR)[:100], 600, noise=1)
    svm = RankSVM(name, C=1).fit(X, pairs)
    sign = np.resize([1, -1], len(pairs))
    rows = kernel(name, X[pairs[:, 0]], X) - kernel(name, X[pairs[:, 1]], X)
    gram = (rows[:, pairs[:, 0]] - rows[:, pairs[:, 1]]) * np.outer(sign, sign)
    full = SVC(kernel="precomputed").fit(gram, sign)
    expected = full.dual_coef_[0] * sign[full.support_] @ rows[full.support_]
    assert np.corrcoef(svm.predict(X), expected)[0, 1] > 0.995


@pytest.mark.parametrize("name", ["linear", "rbf"])
def test_support_vectors_and_alphas_give_the_utility(name, judge):
    svm = RankSVM(name).fit(X, judge(CURVED[:100], 300, noise=1) + 50)
    table = svm.to_frame()
    preferred, other = table["Support_Vector"].str.extract(r"\((\d+), (\d+)\)").astype(int).values.T
    utility = (kernel(name, X, X[preferred]) - kernel(name, X, X[other])) @ table["Alpha"].values
    np.testing.assert_allclose(utility, svm.predict(X), atol=0.05)


def test_landmarks_lose_little(judge):
    pairs, fresh = judge(CURVED, 2000), judge(CURVED, 2000, seed=1)
    exact, rough = (RankSVM(n_landmark=n).fit(X, pairs).score(X, fresh) for n in (300, 120))
    assert exact > 0.95 and rough > exact - 0.02


def test_linear_svm_copes_with_wild_scales(judge):
    wild = X * [1e5, 1, 1e-1, 1e3] + 1e6
    assert RankSVM("linear").fit(wild, judge(LINEAR, 1000)).score(wild, judge(LINEAR, 999)) > 0.98


@pytest.mark.parametrize("name", ["linear", "rbf", "poly"])
def test_identical_objects_tie_and_a_tie_is_half_right(name):
    features = np.zeros((7, 3))
    assert RankSVM(name).fit(features, [[0, 1], [2, 3]]).score(features, [[0, 6], [5, 1]]) == 0.5


def test_columns_are_matched_by_name(judge):
    frame = pd.DataFrame(X, columns=list("abcd"))
    svm = RankSVM().fit(frame, judge(CURVED, 200))
    np.testing.assert_array_equal(svm.predict(frame[list("dcba")]), svm.predict(frame))


@pytest.mark.parametrize(
    ("learner", "features", "pairs", "message"),
    [
        (RankSVM(), X, [[0, 300]], "pairs must be at most 299"),
        (RankSVM(), X, [[0, -1]], "pairs must be at least 0"),
        (RankSVM(), X, [[1, 2], [3, 3]], r"different objects; pairs\[1\]"),
        (RankSVM(), X, [0, 1], "pairs must have shape"),
        (RankSVM(), X * np.nan, [[0, 1]], "features must be finite"),
        (RankSVM("cubic"), X, [[0, 1]], "kernel must be one of"),
        (RankSVM(C=0), X, [[0, 1]], "C must be a number above 0"),
        (RankNet([0]), X, [[0, 1]], "hidden must be at least 1"),
        (RankNet(activation="tanh"), X, [[0, 1]], "activation must be one of"),
    ],
)
def test_bad_input_is_named(learner, features, pairs, message):
    with pytest.raises(ValueError, match=message):
        learner.fit(features, pairs)


@pytest.mark.parametrize(
    ("learner", "utility"),
    [(RankSVM(), CURVED), (RankNet(), CURVED), (Backpropagation(), LINEAR)],
    ids=["svm", "ranknet", "backpropagation"],
)
def test_every_learner_orders_new_objects_repeatably(learner, utility, judge):
    with pytest.raises(NotFittedError):
        learner.predict(X)
    pairs = judge(utility[:200], 1000)
    first, second = (clone(learner).fit(X[:200], pairs) for _ in range(2))
    assert first.score(X[200:], judge(utility[200:], 1000)) > 0.92
    np.testing.assert_array_equal(first.predict(X), second.predict(X))
    assert first.predict(X[:1]) == pytest.approx(first.predict(X)[:1])


@pytest.mark.parametrize("kind", [RankNet, Backpropagation])
def test_training_matches_adam_in_numpy(kind, judge):
    pairs = judge(LINEAR, 32, noise=2)  # one batch, so that order does not matter
    settings = {"output_activation": "linear", "learning_rate": 0.01, "error_threshold": 0}
    weights = 0.1 * dense._glorot([4, 1], np.random.default_rng(0))[0][:, 0].astype(float)
    gaps, mean, square = X[pairs[:, 0]] - X[pairs[:, 1]], 0, 0
    for step in range(1, 51):
        lead = gaps @ weights
        gradient = (1 / (1 + np.exp(lead)) if kind is RankNet else lead < 1) @ gaps / -32
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights -= 0.01 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
    network = kind((), epochs=50, **settings).fit(X, pairs)
    np.testing.assert_allclose(network.weights_[0][:, 0], weights, atol=1e-3)


def test_error_threshold_stops_training(judge):
    pairs = judge(LINEAR, 32)
    stopped = Backpropagation(error_threshold=5).fit(X, pairs)
    one_round = Backpropagation(epochs=dense.UPDATES_PER_ROUND).fit(X, pairs)
    np.testing.assert_array_equal(stopped.predict(X), one_round.predict(X))


def test_network_table_rebuilds_the_network_and_narrower_data_compile_nothing(judge):
    network = RankNet().fit(X, judge(CURVED, 100))
    table = network.to_frame()
    assert list(table.columns[[0, 1, 2, -3, -2, -1]]) == [
        *["Layer", "Neuron", "w0", "w127", "bias", "activation_fn"]
    ]
    hidden, output = (table[table["Layer"] == name] for name in ("h1", "OUTPUT"))
    assert (set(hidden["activation_fn"]), hidden["w4"].isna().all()) == ({"relu"}, True)
    units = np.maximum(X @ hidden.iloc[:, 2:6].values.T + hidden["bias"].values, 0)
    rebuilt = units @ output.filter(regex=r"^w").values[0] + output["bias"].item()
    np.testing.assert_allclose(rebuilt, network.predict(X))
    n_built = dense._trainer.cache_info().misses
    RankNet(learning_rate=0.01).fit(X[:, :2], judge(CURVED, 77))
    assert dense._trainer.cache_info().misses == n_built


def test_autoencoder_recovers_hidden_factors_as_well_as_principal_components():
    rng = np.random.default_rng(0)
    features = X[:, :2] @ rng.normal(size=(2, 8)) + 0.3 * rng.normal(size=(300, 8))
    ours, best = (
        np.linalg.lstsq(np.c_[code, np.ones(300)], X[:, :2])[1].sum()
        for code in (
            Autoencoder(2).fit_transform(features),
            PCA(2).fit_transform(minmax_scale(features)),
        )
    )
    assert ours < 1.1 * best


@pytest.mark.slow
def test_networks_run_on_jax():
    pytest.importorskip("jax")
    script = (
        "from psiz import preference as p; import keras; assert keras.backend.backend() == 'jax';"
        "r = p.experiment(p.simulate(), learner='ranknet', autoencoder=7, evaluation='holdout');"
        "assert r.test_accuracy > 0.7, r"
    )
    environment = os.environ | {"KERAS_BACKEND": "jax"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
