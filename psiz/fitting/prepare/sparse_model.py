"""The model that ``psiz.fit(geometry="sparse")`` builds, and what it cannot be asked for."""

from collections.abc import Sequence
from typing import Any

import keras

from psiz.fitting.prepare.default_model import DefaultModel
from psiz.keras import layers
from psiz.keras.initializers import inverse_softplus
from psiz.keras.layers.sparse import RectifiedStimuli
from psiz.models import PsychologicalEmbedding
from psiz.models.kinds import model_for
from psiz.trials import Observations

JITTER = 0.04


def check_sparse(parts: Sequence[Observations], given: dict[str, bool]) -> None:
    """`given` says, for each option that only a map of distances has, whether it was set."""
    if option := next((name for name, is_set in given.items() if is_set), None):
        raise ValueError(
            f'geometry="sparse" cannot be combined with {option}. Leave out one of the two.'
        )
    if other := next((obs for obs in parts if not obs.is_choice), None):
        raise ValueError(
            'geometry="sparse" needs choices: odd-one-out, rank or quadruplet trials. Fit '
            f'{other.family.title} trials with geometry="distance".'
        )


def sparse_model(
    design: DefaultModel, n_dim: int, penalty: float | None = None
) -> PsychologicalEmbedding:
    """Participants answer as in the default model, from other stimuli and another kernel.

    With a `penalty` on the sum of the coordinates, it is a point estimate.
    """
    default = design.build(1, variational=penalty is None)
    size = default.n_stimuli, n_dim
    stimuli = (
        layers.SparseStimuli.blank(*size, variational=True)
        if penalty is None
        else _Penalized.of(*size, penalty)
    )
    model = model_for(
        list(default.behaviors),
        stimuli=stimuli,
        kernel=layers.InnerProductKernel(),
        sensitivity=default.sensitivity,
        lapse=default.lapse,
    )
    model.labels = design.labels
    return model


class _Penalized(RectifiedStimuli):
    """Points under an L1 penalty and no other prior. A fixed jitter lets a zero come back."""

    @classmethod
    def of(cls, n_stimuli: int, n_dim: int, penalty: float) -> "_Penalized":
        table = layers.EmbeddingNormalDiag(
            n_stimuli,
            n_dim,
            loc_initializer="zeros",
            scale_initializer=keras.initializers.Constant(float(inverse_softplus(JITTER))),
            loc_regularizer=keras.regularizers.L1(penalty),
            scale_trainable=False,
        )
        return cls(table)

    def prior_cost(self, *args: Any, **kwargs: Any) -> None:
        return None
