"""Odd-one-out trials: which stimulus does not belong?"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psiz.trials.base import Docket, Trials, numbered
from psiz.trials.observations import Block, Marks, Observations


def pairs_that_stay(n_column: int) -> np.ndarray:
    """(n_column, n_pair): 1 where a pair stays together when that column is the odd one."""
    first, second = Observations.pair_columns(n_column)
    odd = np.arange(n_column)[:, None]
    return ((first != odd) & (second != odd)).astype(np.float32)


class _OddOneOutTrials(Trials):
    """What odd-one-out dockets and observations share."""

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        odd = None if answered is None else answered[np.arange(self.n_trial), self.n_present - 1]
        return numbered("stimulus", shown) | {"odd": odd}


class OddOneOutDocket(_OddOneOutTrials, Docket):
    """Odd-one-out trials to show. A row is three or more stimuli."""

    kind = "oddoneout"

    def outcome_orders(self) -> list[np.ndarray]:
        return [
            np.array([[*np.delete(np.arange(n), odd), odd] for odd in range(n)])
            for n in self.config_list.n_present
        ]


class OddOneOutObservations(_OddOneOutTrials, Observations):
    """Judged odd-one-out trials. The odd one is last in its row, before any padding.

    See `Observations` for the arguments.

    >>> OddOneOutObservations([[0, 1, 2], [1, 1, 3]])
    OddOneOutObservations(2 trials, 4 stimuli, 1 catch trials)
    """

    kind = "oddoneout"
    title = "odd-one-out"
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

    def mark_catch_trials(self, rows: np.ndarray) -> Marks:
        shown, n_present = self.stimulus_set[rows], self.n_present[rows]
        is_single = ((shown[:, :, None] == shown[:, None]).sum(axis=2) == 1) & (shown >= 0)
        passes = is_single[np.arange(len(rows)), n_present - 1]
        chance = is_single.sum(axis=1) / n_present
        return passes, passes, np.where((chance > 0) & (chance < 1), chance, np.nan)

    def buttons(self) -> tuple[np.ndarray, Any]:
        if self.position is None:
            return super().buttons()
        return self.position[np.arange(self.n_trial), self.n_present - 1], self.n_present

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        return {"odd": names[-1], "others": names[:-1]}
