"""The models as ordinary Keras models, and restarts through Keras's loop."""

import numpy as np
import pytest

import psiz
from psiz.keras import callbacks, layers
from tests import oracle
from tests.building import blank

# isort: split
import keras

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")

Z = oracle.points(15, 2)
OBS = psiz.trials.stack([oracle.rank(Z, 500, 4, 2), oracle.rank(Z, 300, 2, 1, seed=1)])
VALIDATION = oracle.rank(Z, 100, 4, 2, seed=2)


@pytest.mark.parametrize(
    ("model", "obs"),
    [
        ("Rank", OBS),
        ("OddOneOut", oracle.odd_one_out(Z, 1000)),
        ("Rate", oracle.rate(Z, 1000)),
        ("Sort", oracle.sort(Z, 60, 10)),
    ],
)
def test_compile_fit_and_predict_on_a_dataset(model, obs):
    keras.utils.set_random_seed(0)
    emb = blank(15, 3, getattr(psiz.models, model))
    emb.model.compile(keras.optimizers.Adam(0.03))
    history = emb.model.fit(obs.as_dataset().batch(obs.n_trial // 20), epochs=5, verbose=0)
    assert history.history["loss"][-1] < history.history["loss"][0]
    assert oracle.recovery(Z, emb.z) > 0.6
    predicted = emb.model.predict(obs.as_dataset(), verbose=0)
    np.testing.assert_allclose(np.log(predicted), emb.log_prob(obs), atol=1e-3)


def test_categorical_crossentropy_means_the_weighted_log_loss():
    emb, obs = blank(15, 2), VALIDATION.replace(weight=np.arange(100) % 3)
    metric = keras.metrics.CategoricalCrossentropy(name="cce")
    emb.model.compile(loss=keras.losses.CategoricalCrossentropy(), weighted_metrics=[metric])
    scores = emb.model.evaluate(obs.as_dataset(), verbose=0, return_dict=True)
    assert scores["loss"] == pytest.approx(emb.evaluate(obs)["loss"], rel=1e-4)
    assert scores["cce"] == pytest.approx(
        -np.average(emb.log_prob(obs), weights=obs.weight), rel=1e-4
    )


def test_a_variational_model_trains_in_keras():
    keras.utils.set_random_seed(0)
    posterior = layers.EmbeddingNormalDiag(16, 2, mask_zero=True)
    model = psiz.models.Rank(layers.Stimuli(layers.EmbeddingVariational(posterior)))
    model.compile(keras.optimizers.Adam(0.03))
    model.fit(OBS.as_dataset(batch_size=100), epochs=25, verbose=0)
    emb = psiz.models.Proxy(model)
    assert oracle.recovery(Z, emb.z) > 0.9
    assert 0.01 < emb.z_sd.mean() / emb.z.std() < 0.4  # the divergence keeps it from collapsing


@pytest.mark.parametrize("stopping", [keras.callbacks.EarlyStopping, callbacks.EarlyStoppingRe])
def test_an_optimizer_and_callbacks_are_used_and_reset(stopping):
    class Count(keras.callbacks.Callback):
        def reset(self, restart):
            epochs.append(0)

        def on_epoch_end(self, epoch, logs):
            assert "val_loss" in logs
            epochs[-1] += 1

    epochs, emb = [], blank(15, 2)
    options = {"optimizer": keras.optimizers.SGD(0.0)}
    stop = stopping("val_loss", patience=2)
    record = emb.fit(
        OBS, validation_data=VALIDATION, compile_kwargs=options, callbacks=[stop, Count()]
    )
    assert epochs == [3, 3, 3]  # a remembered best loss would end the later restarts sooner
    assert np.ptp(record.traces[0]) < 1e-6
    assert record.record["val_loss"] == [min(record.summary["val_loss"])]
    assert "optimizer" in options


def test_a_users_constraint_holds_and_one_seed_gives_one_result():
    fits = [blank(15, 2, embeddings_constraint=keras.constraints.NonNeg()) for _ in range(2)]
    for emb in fits:
        emb.fit(OBS, n_restart=1, batch_size=200, epochs=8, seed=3)
    assert fits[0].z.min() >= 0
    assert oracle.recovery(Z, fits[0].z) > 0.9
    np.testing.assert_allclose(fits[0].z, fits[1].z, atol=1e-6)


def test_an_interrupted_fit_keeps_the_earlier_weights():
    def interrupt(*_):
        raise KeyboardInterrupt

    emb = blank(15, 2)
    before = emb.z
    with pytest.raises(KeyboardInterrupt):
        emb.fit(OBS, callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=interrupt)])
    np.testing.assert_array_equal(emb.z, before)


def test_tensorboard_logs_each_restart_apart(tmp_path):
    pytest.importorskip("tensorboard")
    blank(15, 2).fit(OBS, n_restart=2, epochs=1, callbacks=[callbacks.TensorBoardRe(tmp_path)])
    assert sorted(path.parts[-3] for path in tmp_path.rglob("events.*")) == ["0", "1"]
