"""Adam's update as a pure function. Keras's optimizers cannot run statelessly on TensorFlow."""

from typing import NamedTuple

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor


class Adam(NamedTuple):
    momentum_decay: float = 0.9
    square_decay: float = 0.999
    epsilon: float = 1e-7

    def bias_correction(self, step: np.ndarray) -> np.ndarray:
        """What to multiply the learning rate by at these steps, counted from 1."""
        return np.sqrt(1 - self.square_decay**step) / (1 - self.momentum_decay**step)

    def update(self, state: list[Tensor], gradient: Tensor, rate: Tensor) -> list[Tensor]:
        """The next value, mean gradient and mean squared gradient."""
        x, momentum, square = state
        momentum += (1 - self.momentum_decay) * (gradient - momentum)
        square += (1 - self.square_decay) * (gradient * gradient - square)
        return [x - rate * momentum * ops.rsqrt(square + self.epsilon**2), momentum, square]
