"""A map from features alone, by which to choose a study's first trials."""

from typing import Any

import numpy as np

from psiz.catalog import Catalog
from psiz.features.coding import FeatureCoding
from psiz.features.tables import read_features
from psiz.fitting.prepare.starts import START_RADIUS
from psiz.fitting.proxy import Proxy
from psiz.keras import layers
from psiz.keras.layers.behavior import behavior_class
from psiz.models.kinds import model_for
from psiz.trials.kinds import Kind

N_DIM = 8


def first_guess(features: Any, catalog: Catalog, kind: Kind) -> Proxy:
    """The leading principal components, taken to be half of the truth."""
    table = read_features(features, catalog)
    coding = FeatureCoding.of(table)
    z = coding.scores(coding.components(table).basis)[:, :N_DIM]
    z *= START_RADIUS / np.sqrt(2 * z.var(axis=0).sum())
    stimuli = layers.Stimuli.blank(*z.shape, variational=True)
    for weight, value in stimuli.start(z, z.std(axis=0)):
        weight.assign(value)
    kernel = layers.Kernel(similarity=layers.ExponentialSimilarity(beta_initializer=1.0))
    return Proxy(model_for([behavior_class(kind)()], stimuli=stimuli, kernel=kernel), catalog)
