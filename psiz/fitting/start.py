"""Where a fit starts, and the scales that it needs to know."""

from collections.abc import Callable

import numpy as np
from keras import ops

from psiz.fitting.objective import TrainingSet
from psiz.keras.backend import Tensor
from psiz.keras.initializers import inverse_softplus
from psiz.models import PsychologicalEmbedding
from psiz.models.serialization import Values, get_values, name_of
from psiz.models.training import Prior

# In units of `length_unit`:
START_RADIUS = 2.5
START_DEVIATION = 0.2


def length_unit(model: PsychologicalEmbedding) -> float:
    """The distance at which similarity has fallen by a factor of e, or by half of all it falls."""
    distance = np.geomspace(1e-3, 1e3, 121, dtype=np.float32)
    grid = ops.convert_to_tensor(np.append(np.float32(1e-7), distance))
    log_s = ops.convert_to_numpy(model.kernel.log_similarity(grid))
    fall = np.nan_to_num(log_s[0] - log_s[1:])
    return float(distance[np.argmax(fall >= min(0.99, fall.max() / 2))])


class Starter:
    """Makes starting values for a model, from what its training set says at a glance."""

    def __init__(
        self,
        model: PsychologicalEmbedding,
        training: TrainingSet,
        radius: float = START_RADIUS,
        firmness: float = 1.0,
    ) -> None:
        self.model, self.training, self.radius, self.firmness = model, training, radius, firmness
        self.unit = length_unit(model)
        self.initial = get_values(model)
        self.points = name_of(model, model.stimuli.embeddings)
        # About each coordinate's posterior variance: information is shared among the dimensions.
        precision = training.evidence.information / model.n_dim + model.n_dim / radius**2
        self.variance = self.unit**2 / precision

    def prior(self) -> Prior:
        """The learned prior. A point estimate gets it unless it has a regularizer of its own."""
        stimuli, is_placed = self.model.stimuli, self.training.evidence.is_placed
        points = stimuli.embeddings
        variance = None
        if stimuli.posterior is None and points.trainable and not points.regularizer:
            variance = np.float32(self.variance[is_placed].mean())
        weight, firmness = np.float32(self.training.weight), np.float32(self.firmness)
        return Prior(weight, self.per_row(is_placed[:, None]), variance, firmness)

    def values(self, restart: int, rng: np.random.Generator) -> Values:
        """Restart 0 begins at the spectral map. The others are random, so they really differ."""
        evidence, stimuli = self.training.evidence, self.model.stimuli
        values = dict(self.initial)
        if stimuli.embeddings.trainable:
            if restart == 0:
                z = evidence.start(stimuli.n_dim, rng)
            else:
                z = 0.1 * evidence.normalized(rng.normal(size=(stimuli.n_stimuli, stimuli.n_dim)))
            table = self.per_row(z * self.unit * self.radius)
            if constraint := stimuli.embeddings.constraint:
                table = _moved_inside(table, constraint)
            values[self.points] = table
        if stimuli.posterior is not None and stimuli.posterior.untransformed_scale.trainable:
            name = name_of(self.model, stimuli.posterior.untransformed_scale)
            values[name] = np.full_like(values[name], inverse_softplus(START_DEVIATION * self.unit))
        return values

    def per_row(self, per_stimulus: np.ndarray) -> np.ndarray:
        """Spread one row per stimulus over the embedding's table, on every map."""
        stimuli = self.model.stimuli
        table = np.zeros((stimuli.embedding.input_dim, *per_stimulus.shape[1:]), np.float32)
        for map_id in range(stimuli.n_group):
            table[stimuli.rows(map_id)] = per_stimulus
        return table


def _moved_inside(table: np.ndarray, constraint: Callable[[Tensor], Tensor]) -> np.ndarray:
    """Shifting keeps all distances, so try that before the constraint cuts anything off."""
    shifted = [table, table - table.min(axis=0), table - table.max(axis=0)]
    allowed = [ops.convert_to_numpy(constraint(ops.convert_to_tensor(z))) for z in shifted]
    return allowed[
        int(np.argmin([np.abs(a - z).sum() for a, z in zip(allowed, shifted, strict=True)]))
    ]
