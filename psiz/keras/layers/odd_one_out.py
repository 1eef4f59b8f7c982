"""Choosing the stimulus that does not belong."""

from typing import Any

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, gather, register, split
from psiz.keras.layers.base import NEVER, log_sum_exp
from psiz.keras.layers.behavior import Batch, Behavior, Config, with_noise
from psiz.trials import OddOneOutObservations


@register
class OddOneOutBehavior(Behavior):
    """A stimulus is odd in proportion to the product of the similarities among the others.

    With three stimuli, that is the similarity of the pair that stays together.
    """

    observations = OddOneOutObservations

    def call(self, log_s: Tensor) -> Tensor:
        """(n_column, ...) log probability of each column being odd, from pairs on axis 0."""
        oddness = self._oddness(log_s)
        return oddness - log_sum_exp(oddness)

    def log_prob(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        others, odd = split(self._oddness(log_s), [config[0] - 1, 1])
        return -ops.softplus(log_sum_exp(others) - ops.squeeze(odd, 0))

    def padded_log_prob(self, log_s: Tensor, inputs: Batch) -> Tensor:
        is_present = ops.transpose(inputs["stimulus_set"]) >= 0
        oddness = self._oddness(ops.where(log_s > NEVER, log_s, 0.0))
        oddness = ops.where(is_present, oddness, NEVER)
        last = ops.sum(ops.cast(is_present, "int32"), axis=0, keepdims=True) - 1
        return ops.take_along_axis(oddness, last, axis=0)[0] - log_sum_exp(oddness)

    def sample(self, log_s: Tensor, docket: Any, rng: np.random.Generator) -> dict[str, Any]:
        odd = with_noise(self.call(log_s), rng).argmax(axis=0)
        position = np.argsort(np.arange(docket.max_n_present) == odd[:, None], kind="stable")
        shown = np.take_along_axis(docket.stimulus_set, position, axis=1)
        return {"stimulus_set": shown, "position": position}

    def _oddness(self, log_s: Tensor) -> Tensor:
        # The product among the others is the product over all pairs, less the odd one's own.
        n_column = round((1 + (1 + 8 * log_s.shape[0]) ** 0.5) / 2)
        if n_column == 3:
            return ops.flip(log_s, 0)
        first, second = self.observations.pair_columns(n_column)
        own = [np.flatnonzero((first == i) | (second == i)) for i in range(n_column)]
        return -ops.sum(gather(log_s, np.array(own)), axis=1)
