"""Quadruplets: which of two pairs is more alike?"""

from typing import Any, ClassVar

import numpy as np
import scipy
from numpy.typing import ArrayLike

from psiz.trials.base import Docket, Trials, numbered
from psiz.trials.observations import Block, Marks, Observations, wins

PAIR_ORDERS = np.array([[0, 1, 2, 3], [2, 3, 0, 1]])
MAX_LEVELS = 500
MIN_ORDERED_SHARE = 0.7  # of trials whose pairs do not overlap; a third in a random design


class _QuadrupletTrials(Trials):
    """What quadruplet dockets and observations share."""

    min_present: ClassVar[int] = 4
    max_present: ClassVar[int] = 4
    file_prefix: ClassVar[str] = "psiz."

    def _is_twin(self) -> np.ndarray:
        """(n_trial, 2) which pairs are one stimulus twice."""
        return self.stimulus_set[:, ::2] == self.stimulus_set[:, 1::2]

    def _repeats_stimulus(self) -> np.ndarray:
        return self._is_twin().sum(axis=1) > 0  # the two pairs may well share a stimulus

    def _row_layout(self) -> str:
        return " (two pairs, which may share a stimulus)"


class QuadrupletDocket(_QuadrupletTrials, Docket):
    """Pairs to compare. A row is the first pair, then the second."""

    kind = "quadruplet"
    seconds_per_stimulus = 1.0

    def outcome_orders(self) -> list[np.ndarray]:
        return [PAIR_ORDERS] * len(self.config_list)

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        return numbered("stimulus", shown) | {"more_alike_pair": None}

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        return {"first pair": names[:2], "second pair": names[2:]}


class QuadrupletObservations(_QuadrupletTrials, Observations):
    """Compared pairs. A row is the pair that was judged more alike, then the other pair.

    A stimulus may be in both pairs, as in triads. A pair of one stimulus twice makes a catch
    trial. See `Observations` for the arguments.

    >>> QuadrupletObservations([[0, 1, 2, 3], [0, 1, 1, 2], [3, 3, 0, 1]])
    QuadrupletObservations(3 trials, 4 stimuli, 1 catch trials)
    """

    kind = "quadruplet"
    is_choice = True

    @staticmethod
    def pair_columns(n_column: int) -> tuple[np.ndarray, np.ndarray]:
        return np.array([0, 2]), np.array([1, 3])

    def pair_evidence(self, block: Block) -> np.ndarray:
        return np.broadcast_to(np.array([[0.5], [-0.5]], np.float32), (2, len(block.rows)))

    def first_axis(self, n_stimuli: int) -> np.ndarray | None:
        """The order of the levels, in a design whose two pairs do not overlap.

        It seldom shows far pairs, which would pass for average ones and fold the scale in two.
        The order is that of the Fiedler vector of how often each pair was shown and chosen.
        """
        levels, pairs = np.unique(self.stimulus_set, return_inverse=True)
        if not 4 < (n := len(levels)) <= MAX_LEVELS:
            return None
        pairs, links = pairs.reshape(-1, 2, 2), np.zeros((n, n))
        np.add.at(links, (pairs[..., 0], pairs[..., 1]), [2.0, 1.0])
        laplacian, degree = scipy.sparse.csgraph.laplacian(links + links.T, return_diag=True)
        fiedler = scipy.linalg.eigh(laplacian, np.diag(degree + 1e-9))[1][:, 1]
        low, high = np.sort(fiedler[pairs]).T
        if np.mean(high.min(axis=0) <= low.max(axis=0)) < MIN_ORDERED_SHARE:
            return None
        axis = np.zeros(n_stimuli)
        axis[levels] = fiedler - fiedler.mean()
        return axis

    def count_hits(self, block: Block, log_s: np.ndarray) -> tuple[ArrayLike, ArrayLike]:
        return wins(log_s[0], log_s[1]), 1

    def chance_log_prob(self) -> np.ndarray:
        return np.full(self.n_trial, np.log(0.5))

    def mark_catch_trials(self, rows: np.ndarray) -> Marks:
        chosen, other = self._is_twin()[rows].T
        return chosen, chosen, np.where(chosen != other, 0.5, np.nan)

    def buttons(self) -> tuple[np.ndarray, Any]:
        return super().buttons() if self.position is None else (self.position[:, 0] // 2, 2)

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        assert answered is not None
        is_first = (np.sort(shown[:, :2]) == np.sort(answered[:, :2])).all(axis=1)
        return numbered("stimulus", shown) | {"more_alike_pair": np.where(is_first, 1, 2)}

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        return {"more alike": names[:2], "less alike": names[2:]}
