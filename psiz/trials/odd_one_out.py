"""Odd-one-out trials: which stimulus does not belong?"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psiz.trials.base import Docket, reorder
from psiz.trials.observations import Block, Observations


def pairs_that_stay(n_column: int) -> np.ndarray:
    """(n_column, n_pair): 1 where a pair stays together when that column is the odd one."""
    first, second = Observations.pair_columns(n_column)
    odd = np.arange(n_column)[:, None]
    return ((first != odd) & (second != odd)).astype(np.float32)


class OddOneOutDocket(Docket):
    """Odd-one-out trials to show. A row is three or more stimuli."""

    kind = "oddoneout"

    def answered_every_way(self) -> tuple["OddOneOutObservations", np.ndarray, np.ndarray]:
        """Every outcome of every trial as an observation, with its trial and its odd column."""
        orders = [
            np.array([[*np.delete(np.arange(n), odd), odd] for odd in range(n)])
            for n in self.config_list.n_present
        ]
        shown, trial, outcome = reorder(self.stimulus_set, self.config_idx, orders)
        return OddOneOutObservations(shown), trial, outcome


class OddOneOutObservations(Observations):
    """Judged odd-one-out trials. The odd one is last in its row, before any padding.

    See `Observations` for the arguments.

    >>> OddOneOutObservations([[0, 1, 2], [1, 1, 3]])
    OddOneOutObservations(2 trials, 4 stimuli, 1 catch trials)
    """

    kind = "oddoneout"
    is_choice = True

    def pair_evidence(self, block: Block) -> np.ndarray:
        stays = pairs_that_stay(len(block.stimuli))
        evidence = stays[-1] - stays.mean(axis=0)
        return np.broadcast_to(evidence[:, None], (len(evidence), len(block.rows)))

    def count_hits(self, block: Block, log_s: np.ndarray) -> tuple[ArrayLike, ArrayLike]:
        cohesion = pairs_that_stay(len(block.stimuli)) @ log_s
        is_best = cohesion == cohesion.max(axis=0)
        return is_best[-1] / is_best.sum(axis=0), 1

    def chance_log_prob(self) -> np.ndarray:
        return -np.log(self.n_present)

    def chance_accuracy(self) -> np.ndarray:
        return 1 / self.n_present

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        return {"odd": names[-1], "others": names[:-1]}
