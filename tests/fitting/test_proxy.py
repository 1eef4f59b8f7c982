"""Hand-built models on the fast path, and what a fit offers afterwards."""

import json
import pickle

import h5py
import numpy as np
import pytest

import psiz
from psiz.fitting.prepare.default_model import SIMILARITIES
from psiz.keras import constraints, layers, regularizers
from tests import oracle
from tests.building import Cauchy, blank, known

# isort: split
import keras

Z = oracle.points(20, 2) * [1.3, 0.7]
LABELS = [f"鳥 {i}" for i in range(20)]
OBS = oracle.rank(Z, 1500, stimulus_labels=LABELS)
TEST = oracle.rank(Z, 500, seed=1, stimulus_labels=LABELS)
TRUE_LOSS = known(Z).evaluate(TEST)["loss"]


@pytest.fixture(scope="module")
def emb():
    emb = blank(20, 2)
    emb.compile()
    emb.fit(OBS, validation_data=TEST)
    return emb


def test_restarts_are_reported_and_the_best_is_kept(emb):
    restarts = emb.record.restarts
    assert len(restarts) == 3
    assert restarts.converged.all()
    assert restarts.val_loss.nunique() == 3
    assert emb.evaluate(TEST)["loss"] == pytest.approx(restarts.val_loss.min(), abs=1e-4)
    assert emb.record.agreement > 0.9
    assert oracle.recovery(Z, emb.z) > 0.99


def test_the_map_is_centred_with_principal_axes_first(emb):
    covariance = emb.z.T @ emb.z
    np.testing.assert_allclose(emb.z.mean(axis=0), 0, atol=1e-6)
    assert covariance[0, 0] > covariance[1, 1] > 1e4 * abs(covariance[0, 1])
    assert emb.to_frame().columns.tolist() == ["label", "dim_1", "dim_2"]
    assert emb.to_frame().label.tolist() == LABELS


def test_similarities_follow_theta(emb):
    theta = dict(emb.theta)
    assert theta.pop("rho") == 2
    expected = oracle.SIMILARITY["exponential"](oracle.distances(emb.z), **theta)
    np.testing.assert_allclose(emb.similarity_matrix(), expected, rtol=1e-4)
    np.testing.assert_allclose(
        psiz.utils.pairwise_matrix(emb.similarity, emb.z), expected, rtol=1e-4
    )
    nearest = emb.neighbors("鳥 3", k=4)
    assert nearest.neighbor.tolist() == [LABELS[i] for i in np.argsort(-expected[3])[1:5]]
    np.testing.assert_allclose(nearest.similarity, np.sort(expected[3])[::-1][1:5], rtol=1e-4)


def test_scores_beside_chance(emb):
    scores = emb.evaluate(TEST)
    assert scores["chance_loss"] == pytest.approx(np.log(56))
    d = oracle.distances(emb.z)[TEST.stimulus_set[:, :1], TEST.stimulus_set[:, 1:]]
    ordered = [d[:, near] < d[:, far] for near in range(2) for far in range(near + 1, 8)]
    assert scores["accuracy"] == pytest.approx(np.mean(ordered), abs=1e-3)


def test_a_second_file_is_scored_by_label(emb):
    renumbered = TEST.align(LABELS[::-1])
    assert (renumbered.stimulus_set == 19 - TEST.stimulus_set).all()
    np.testing.assert_array_equal(emb.log_prob(renumbered), emb.log_prob(TEST))
    with pytest.raises(ValueError, match="unknown stimuli: 'emu'"):
        emb.log_prob(TEST.replace(stimulus_labels=["emu", *LABELS[1:]]))
    with pytest.raises(ValueError, match="for rank trials; got oddoneout"):
        emb.log_prob(oracle.odd_one_out(Z, 3))


def test_copies_predict_the_same(emb, tmp_path):
    path = tmp_path / "my_embedding"
    emb.save(path)
    for copy in [psiz.load(path), emb.clone(), pickle.loads(pickle.dumps(emb))]:
        assert copy.labels == LABELS
        assert copy.record.restarts.equals(emb.record.restarts)
        np.testing.assert_array_equal(copy.log_prob(TEST), emb.log_prob(TEST))
        copy.model.stimuli.embeddings.assign(np.zeros((21, 2)))
        assert emb.z.any()
    assert isinstance(psiz.models.load_model(path), psiz.models.Rank)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        emb.save(path)


@pytest.mark.parametrize(
    "entry",
    [
        {"module": "subprocess", "class_name": "Popen", "config": {"args": ["true"]}},
        {"module": "os", "class_name": "function", "config": "getcwd"},
        {"module": "keras.layers", "class_name": "Lambda", "config": {}},
        {"class_name": "__lambda__", "config": {"value": ["", None, None]}},
    ],
)
def test_loading_runs_no_code(emb, tmp_path, entry):
    emb.save(tmp_path / "fit")
    with h5py.File(tmp_path / "fit", "a") as file:
        description = json.loads(file["model"][()])
        description["model"]["config"]["kernel"]["config"]["similarity"] = entry
        file["model"][()] = json.dumps(description)
    with pytest.raises(ValueError, match="loading runs no code"):
        psiz.load(tmp_path / "fit")


@pytest.mark.parametrize("name", SIMILARITIES)
def test_every_similarity_fits_from_its_defaults(name):
    emb = blank(20, 2, kernel=layers.Kernel(similarity=SIMILARITIES[name]()))
    emb.fit(OBS, n_restart=1)
    assert emb.evaluate(TEST)["loss"] < TRUE_LOSS + 0.06


def test_a_users_own_similarity_fits_saves_and_loads(tmp_path):
    emb = psiz.fit(OBS, n_dim=2, method="map", similarity=Cauchy())
    assert oracle.recovery(Z, emb.z) > 0.98
    assert emb.theta["power"] != 3
    emb.save(tmp_path / "fit")
    with pytest.raises(ValueError, match=r"custom_objects=\{'Cauchy': Cauchy\}"):
        psiz.load(tmp_path / "fit")
    loaded = psiz.load(tmp_path / "fit", {"Cauchy": Cauchy})
    np.testing.assert_allclose(loaded.log_prob(TEST), emb.log_prob(TEST), atol=1e-6)


def test_a_fixed_map_learns_only_its_kernel():
    obs = oracle.rank(Z, 4000, sensitivity=2.0)
    kernel = layers.Kernel(
        layers.WeightedMinkowski(1.2),
        layers.ExponentialSimilarity(fit_beta=True, beta_initializer=1.0),
    )
    emb = psiz.models.Proxy(psiz.models.Rank(known(Z).model.stimuli, kernel))
    emb.model.stimuli.trainable = False
    emb.fit(obs, n_restart=1)
    np.testing.assert_allclose(emb.z, Z, atol=1e-6)
    assert emb.theta["rho"] == pytest.approx(2, abs=0.3)
    assert emb.theta["beta"] * 3 ** emb.theta["tau"] == pytest.approx(6, rel=0.1)


def test_regularizers_and_our_constraints_stay_on_the_fast_path():
    attention = layers.GroupAttention(2, 3)
    emb = blank(
        20,
        3,
        kernel=layers.AttentionKernel(3, attention),
        embeddings_regularizer=regularizers.Squeeze(2.0),
        embeddings_constraint=constraints.Center(),
    )
    emb.fit(OBS.replace(group_id=np.arange(1500) % 2), n_restart=1)
    assert not emb.model.compiled
    np.testing.assert_allclose(emb.w.sum(axis=1), 3, 1e-5)
    assert emb.z.std(axis=0).min() < 0.1 * emb.z.std(axis=0).max()


def test_the_present_weights_can_compete():
    emb = known(Z)
    record = emb.fit(OBS, n_restart=0, do_init=True)
    assert record.traces[0][0] < record.best.loss + 0.03
    assert oracle.recovery(Z, emb.z) > 0.99


def test_a_variational_model_built_by_hand():
    stimuli = layers.EmbeddingVariational(layers.EmbeddingNormalDiag(21, 3, mask_zero=True))
    emb = psiz.models.Proxy(psiz.models.Rank(layers.Stimuli(stimuli)))
    emb.fit(OBS, n_restart=1)
    assert emb.evaluate(TEST)["loss"] < TRUE_LOSS + 0.03
    assert emb.dimensions().weight.iloc[2] < 0.01
    assert emb.sample_z(7, seed=0).shape == (7, 20, 3)


def test_a_matrix_that_cannot_fit_is_refused_but_neighbours_work():
    emb = known(np.arange(30_000.0)[:, None] ** 1.1)
    with pytest.raises(ValueError, match=r"30,000 stimuli.*neighbors"):
        emb.similarity_matrix()
    assert emb.neighbors(k=1).neighbor.tolist()[1:4] == ["0", "1", "2"]


def test_fitting_again_repeats_the_fit():
    emb = blank(20, 2)
    first, second = ((emb.fit(OBS, n_restart=1), emb.z, emb.theta)[1:] for _ in range(2))
    np.testing.assert_equal(first, second)


def test_a_users_layer_is_never_served_stale():
    obs, stimuli = psiz.trials.RankObservations([[0, 1, 2]]), known([[0.0], [1], [3]]).model.stimuli
    for k in [1.0, 2.0]:
        similarity = keras.layers.Lambda(lambda d, k=k: keras.ops.exp(-k * d))
        emb = psiz.models.Proxy(psiz.models.Rank(stimuli, layers.Kernel(similarity=similarity)))
        assert emb.log_prob(obs) == pytest.approx(-np.log1p(np.exp(-2 * k)), rel=1e-4)
    with pytest.raises(ValueError, match="cannot be saved"):
        emb.clone()


def test_labels_follow_the_bare_model(emb, tmp_path):
    emb.save(tmp_path / "fit")
    assert psiz.models.Proxy(psiz.models.load_model(tmp_path / "fit")).labels == LABELS


def test_attention_by_agent_goes_by_name():
    person, w = np.arange(1500) % 2, np.array([[2, 0.1], [0.1, 2]])
    obs = oracle.rank(Z, 1500, w=w[person], agent_id=person, agent_labels=["p1", "p2"])
    emb = blank(20, 2, kernel=layers.AttentionKernel(2, layers.GroupAttention(2, 2), group_level=2))
    emb.fit(obs, n_restart=1)
    alone = obs.subset(person == 1).replace(agent_id=0, agent_labels=["p2"])
    np.testing.assert_allclose(emb.log_prob(alone), emb.log_prob(obs)[1::2], 1e-4)
