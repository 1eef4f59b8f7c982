"""How participants differ from each other, and from an ideal observer."""

from typing import Any

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, register
from psiz.keras.constraints import MinMax
from psiz.keras.layers.base import Layer
from psiz.keras.layers.variational import Effect


@register
class PersonEffect(Effect):
    """`n_value` numbers for each of `n_person` participants, shrunk to the population.

    Row 0 stands for anyone else. With ``variational=False`` the rows are point estimates.
    """

    first_member = 1

    def __init__(
        self, n_person: int, n_value: int = 1, variational: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(n_person + 1, n_value, variational, **kwargs)
        self.n_person, self.n_value = n_person, n_value

    def grow(self, n_person: int) -> None:
        """Add rows, like row 0, until there is one for each of `n_person` participants."""
        if n_person <= self.n_person:
            return
        rows = np.r_[: self.input_dim, [0] * (n_person - self.n_person)]
        values = ops.convert_to_numpy(self.moments()[0]), self.raw_scale.numpy()
        # A Keras weight keeps its shape, so the layer is made anew in its own place.
        config: dict[str, Any] = self.get_config() | {"n_person": n_person}
        type(self).__init__(self, **config)
        for weight, value in zip([self.loc, self.raw_scale], values, strict=True):
            weight.assign(value[rows])


@register
class Sensitivity(PersonEffect):
    """The power to which each participant raises similarities: 1 is typical and 0 is guessing."""

    def link(self, value: Tensor) -> Tensor:
        # Linear near 1 and bent at 0, so that a guesser is a few deviations away, not infinitely.
        return ops.softplus(4.0 + 4.0 * value) / 4.0


@register
class SignedSensitivity(Sensitivity):
    """A sensitivity whose mean is exactly 1. Below 0, a participant answers the wrong way round."""

    def link(self, value: Tensor) -> Tensor:
        return 1.0 + value


@register
class ScaleUse(PersonEffect):
    """How widely each rater spreads their answers over the scale: 1 is typical."""

    def link(self, value: Tensor) -> Tensor:
        return ops.exp(value)


@register
class Lapse(Layer):
    """The `rate` at which a choice is a pure guess, so that a slip cannot drag the map far."""

    def __init__(self, rate_initializer: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate_initializer = rate_initializer
        self.rate = self.add_scalar("rate", rate_initializer, 0.02, MinMax(0.0, 0.5))

    @property
    def share(self) -> float:
        return float(self.rate.numpy())

    def call(self, log_prob: Tensor, chance: Tensor) -> Tensor:
        """Mix log probabilities with those of guessing."""
        rate = self.rate.value
        return ops.log((1.0 - rate) * ops.exp(log_prob) + (rate + 1e-30) * ops.exp(chance))
