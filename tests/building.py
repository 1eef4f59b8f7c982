"""Models with known weights."""

import psiz
from psiz.fitting.prepare.default_model import SIMILARITIES
from psiz.keras import layers
from psiz.keras.layers.behavior import behavior_class
from psiz.models.kinds import model_for

# isort: split
import keras
import numpy as np

PLAIN = {"beta": 1.0, "tau": 1.0, "gamma": 0.0}


def known(
    z,
    kind="rank",
    similarity="exponential",
    parameters=PLAIN,
    rho=2.0,
    attention=None,
    mask_zero=False,
    **more,
):
    """A Proxy with these coordinates and this kernel."""
    table = np.pad(z, [(int(mask_zero), 0), (0, 0)], constant_values=99)
    stimuli = keras.layers.Embedding(*table.shape, mask_zero=mask_zero, weights=[table])
    parts = {
        "distance": layers.WeightedMinkowski(rho, trainable=False),
        "similarity": SIMILARITIES[similarity](
            **{f"{k}_initializer": v for k, v in parameters.items()}
        ),
    }
    if attention is None:
        kernel = layers.Kernel(**parts)
    else:
        weights = layers.GroupAttention(*np.shape(attention))
        weights.embeddings.assign(attention)
        kernel = layers.AttentionKernel(attention=weights, group_level=1, **parts)
    return psiz.models.Proxy(
        model_for([behavior_class(kind)()], stimuli=stimuli, kernel=kernel, **more)
    )


def blank(n_stimuli, n_dim, model=psiz.models.Rank, kernel=None, **embedding):
    """An unfitted Proxy, as a user builds one."""
    stimuli = keras.layers.Embedding(n_stimuli + 1, n_dim, mask_zero=True, **embedding)
    return psiz.models.Proxy(model(stimuli=stimuli, kernel=kernel or layers.Kernel()))


def through_keras(emb, obs):
    """Log probabilities by the model's padded Keras call."""
    return np.log(np.asarray(emb.model(obs.as_inputs())))


class Cauchy(keras.layers.Layer):
    """A user's own similarity, which builds lazily and knows nothing of psiz."""

    def build(self, input_shape):
        self.power = self.add_weight(
            shape=(), initializer=keras.initializers.Constant(3.0), name="power"
        )

    def call(self, distance):
        return (1 + distance**2) ** -self.power
