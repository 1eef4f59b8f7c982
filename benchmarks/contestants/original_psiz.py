"""The original PsiZ 0.13.1, with the settings of its own rank example."""

import json
import sys
import time

import keras
import numpy as np
import tensorflow as tf

import psiz


class RankModel(keras.Model):
    def __init__(self, n_stimuli: int, n_dim: int, n_select: int) -> None:
        super().__init__()
        constant = keras.initializers.Constant
        start = keras.initializers.RandomNormal(stddev=1e-4)
        self.percept = keras.layers.Embedding(n_stimuli + 1, n_dim, start, mask_zero=True)
        similarity = psiz.keras.layers.ExponentialSimilarity(
            beta_initializer=constant(10.0),
            tau_initializer=constant(1.0),
            gamma_initializer=constant(0.001),
            trainable=False,
        )
        self.proximity = psiz.keras.layers.Minkowski(
            rho_initializer=constant(2.0),
            w_initializer=constant(1.0),
            activation=similarity,
            trainable=False,
        )
        self.soft_rank = psiz.keras.layers.SoftRank(n_select=n_select, trainable=False)

    def call(self, shown: tf.Tensor) -> tf.Tensor:
        z = self.percept(shown)
        is_present = keras.ops.cast(shown[:, 1:] > 0, "float32")
        return self.soft_rank(self.proximity([z[:, :1], z[:, 1:]]) * is_present)


def dataset(shown: np.ndarray, n_select: int, *, shuffle: bool = False) -> tf.data.Dataset:
    n_outcome = int(np.prod(shown.shape[1] - 1 - np.arange(n_select)))
    observed = np.zeros((len(shown), n_outcome), np.float32)
    observed[:, 0] = 1
    rows = tf.data.Dataset.from_tensor_slices((shown + 1, observed)).cache()
    return (rows.shuffle(len(shown)) if shuffle else rows).batch(512)


def main(folder: str, seed: int, n_dim: int, xla: bool = False) -> dict[str, float]:
    study = dict(np.load(f"{folder}/study.npz"))
    n_select = int(study["n_select"].max())
    keras.utils.set_random_seed(seed)
    started = time.perf_counter()
    model = RankModel(int(study["n_stimuli"]), n_dim, n_select)
    model.compile(keras.optimizers.Adam(0.001), "categorical_crossentropy", jit_compile=xla)
    model.fit(
        dataset(study["train"], n_select, shuffle=True),
        validation_data=dataset(study["validation"], n_select),
        epochs=1000,
        callbacks=[keras.callbacks.EarlyStopping(patience=10, restore_best_weights=True)],
        verbose=0,
    )
    seconds = time.perf_counter() - started
    np.save(f"{folder}/z.npy", model.percept.get_weights()[0][1:])
    # A padded triplet's second choice is certain, so its score is the triplet's own.
    probability = model.predict(dataset(study["test"], n_select), verbose=0)[:, 0]
    return {"seconds": seconds, "loss": float(-np.log(probability).mean())}


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1], **json.loads(sys.argv[2]))))
