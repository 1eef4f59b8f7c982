"""Where a fit starts, and the scales that it needs to know."""

import numpy as np
from keras import ops

from psiz.fitting.prepare.training_set import TrainingSet
from psiz.keras.weights import Values, get_values, name_of
from psiz.models import PsychologicalEmbedding
from psiz.models.base import PriorTerms

# In units of `length_unit`:
START_RADIUS = 2.5
START_DEVIATION = 0.2


def length_unit(model: PsychologicalEmbedding) -> float:
    """The distance at which similarity has fallen by a factor of e, or by half of all it falls."""
    distance = np.append(1e-7, np.geomspace(1e-3, 1e3, 121)).astype(np.float32)
    kernel, line = model.kernel, ops.convert_to_tensor(distance)
    if kernel.is_plain:
        log_s = kernel.log_similarity(line)
    else:
        z = line[:, None] * np.full(model.n_dim, model.n_dim**-0.5, np.float32)
        log_s = kernel.log_similarity_between(z, 0.0 * z, None)
    log_s = ops.convert_to_numpy(log_s)
    fall = np.nan_to_num(log_s[0] - log_s[1:])
    return float(distance[1:][np.argmax(fall >= min(0.99, fall.max() / 2))])


class Starts:
    """Makes starting values for a model, from what its training set says at a glance."""

    def __init__(self, model: PsychologicalEmbedding, training: TrainingSet) -> None:
        self.model, self.training = model, training
        self.unit = length_unit(model)
        self.initial = get_values(model)
        # About each coordinate's posterior variance: information is shared among the dimensions.
        precision = training.pairs.information / model.n_dim + model.n_dim / START_RADIUS**2
        self.variance = self.unit**2 / precision

    def prior(self) -> PriorTerms:
        """The learned prior. A point estimate gets it unless it has a regularizer of its own."""
        stimuli, is_placed = self.model.stimuli, self.training.pairs.is_placed
        variance = None
        if not stimuli.has_posterior and stimuli.loc.trainable and not stimuli.loc.regularizer:
            variance = np.float32(self.variance[is_placed].mean())
        weight = np.float32(self.training.weight)
        return PriorTerms(weight, stimuli.as_weight(is_placed[:, None]), variance)

    def values(self, restart: int, rng: np.random.Generator) -> Values:
        """Restart 0 begins at the spectral map. The others are random, so they really differ."""
        pairs, model = self.training.pairs, self.model
        if restart == 0:
            z = pairs.start(model.n_dim, rng)
        else:
            z = 0.1 * pairs.normalized(rng.normal(size=(model.n_stimuli, model.n_dim)))
        started = model.stimuli.start(z * self.unit * START_RADIUS, START_DEVIATION * self.unit)
        return self.initial | {name_of(model, weight): value for weight, value in started}
