"""Sorting cards into piles."""

from typing import Any

import numpy as np
import scipy
from keras import ops

from psiz.keras.backend import Tensor, register
from psiz.keras.layers.base import NEVER, log_sum_exp
from psiz.keras.layers.behavior import Batch, Behavior, Config, with_noise
from psiz.trials import SortObservations


@register
class SortBehavior(Behavior):
    """A pseudo-likelihood: each pair in a pile has beaten its cards' pairs with other piles.

    The pairs' log probabilities are weighted to add up to half the number of cards, so three
    cards in two piles give exactly the odd-one-out probability.
    """

    observations = SortObservations

    def call(self, log_s: Tensor, pile: Tensor, share: Tensor) -> Tensor:
        """(n_trial,) from (n_card**2, n_trial) similarities and (n_card, n_trial) piles."""
        n_card = pile.shape[0]
        log_s = ops.reshape(log_s, (n_card, n_card, -1))
        is_together = ops.equal(ops.expand_dims(pile, 1), pile)
        is_rival = ops.logical_and(ops.logical_not(is_together), ops.expand_dims(pile >= 0, 1))
        rivals = log_sum_exp(ops.where(is_rival, log_s, NEVER))
        either = ops.expand_dims(rivals, 1) + ops.softplus(rivals - ops.expand_dims(rivals, 1))
        weight = ops.cast(is_together, "float32") * (1.0 - ops.eye(n_card))[:, :, None] * share
        return -ops.sum(weight * ops.softplus(either - log_s), axis=(0, 1))

    def log_prob(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        return self.call(log_s, batch["pile"], batch["share"])

    def padded_log_prob(self, log_s: Tensor, inputs: Batch) -> Tensor:
        return self.call(log_s, ops.transpose(inputs["pile"]), ops.transpose(inputs["share"]))

    def sample(
        self, log_s: Tensor, docket: Any, rng: np.random.Generator, n_pile: int | None = None
    ) -> dict[str, Any]:
        """Merge piles by their mean noisy log similarity, until `n_pile` are left.

        A pseudo-likelihood has no exact sampler. This one agrees with it for three cards.
        """
        n_card, hierarchy = docket.max_n_present, scipy.cluster.hierarchy
        n_pile = n_pile or max(round(n_card**0.5), 2)
        first, second = np.triu_indices(n_card, 1)
        felt = with_noise(log_s, rng)[first * n_card + second].T
        trees = (hierarchy.average(pairs.max() - pairs) for pairs in felt)
        return {"pile": np.array([hierarchy.fcluster(t, n_pile, "maxclust") - 1 for t in trees])}
