"""Rank trials: which references are most like the query?"""

from collections.abc import Iterable
from itertools import combinations, permutations
from math import comb, perm
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from psiz._internal import checks
from psiz.trials.base import Docket, Trials, numbered
from psiz.trials.observations import Block, Marks, Observations, wins

MAX_UNRANKED_SELECT = 12  # the exact probability visits every subset of the choices
MAX_OUTCOMES = 1_000_000


def rank_outcomes(n_reference: int, n_select: int, is_ranked: bool = True) -> np.ndarray:
    """(n_outcome, n_reference) orders of the references, chosen first, from the order given."""
    if (n_outcome := (perm if is_ranked else comb)(n_reference, n_select)) > MAX_OUTCOMES:
        raise ValueError(
            f"{n_reference}-rank-{n_select} trials have {n_outcome:,} outcomes; "
            f"at most {MAX_OUTCOMES:,} can be listed."
        )
    places = range(n_reference)
    choices = (permutations if is_ranked else combinations)(places, n_select)
    return np.array([[*chosen, *(p for p in places if p not in chosen)] for chosen in choices])


class _RankTrials(Trials):
    """What rank dockets and rank observations share."""

    @property
    def n_reference(self) -> np.ndarray:
        return self.n_present - 1

    @property
    def max_n_reference(self) -> int:
        return self.max_n_present - 1

    def is_select(self, compress: bool = False) -> np.ndarray:
        """Which entries of `stimulus_set` are choices; `compress` keeps only such columns."""
        column = np.arange(self.max_n_present)
        is_select = (column >= 1) & (column <= self.n_select[:, None])
        return is_select[:, 1 : self.n_select.max(initial=1) + 1] if compress else is_select

    def all_outcomes(self) -> list[np.ndarray]:
        """For each row of `config_list`, the (n_outcome, n_reference) orders of its references."""
        return [
            rank_outcomes(row.n_reference, row.n_select, row.is_ranked)
            for row in self.config_list.itertuples()
        ]

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        columns = {"query": shown[:, 0], **numbered("reference", shown[:, 1:])}
        columns["n_select"] = self.n_select
        if not self.is_ranked.all():
            columns["is_ranked"] = self.is_ranked
        is_select = self.is_select(compress=True)
        chosen = np.full(is_select.shape, None)
        if answered is not None:
            chosen[is_select] = answered[self.is_select()]
        return columns | numbered("choice", chosen)

    def timeline_variables(self, shown: list[list[str]]) -> dict[str, list[Any]]:
        return {
            "query": [row[0] for row in shown],
            "references": [row[1:] for row in shown],
            "n_select": self.n_select.tolist(),
            "is_ranked": self.is_ranked.tolist(),
        }

    def as_inputs(self) -> dict[str, np.ndarray]:
        inputs = super().as_inputs() | {"is_select": self.is_select(compress=True)}
        return inputs if self.is_ranked.all() else inputs | {"is_ranked": self.is_ranked}

    def _set_choices(self, n_select: ArrayLike | None, is_ranked: ArrayLike | None) -> None:
        n_select = checks.integers("n_select", 1 if n_select is None else n_select, 1)
        is_ranked = checks.booleans("is_ranked", True if is_ranked is None else is_ranked)
        self.n_select: np.ndarray = self._per_trial("n_select", n_select)
        self.is_ranked: np.ndarray = self._per_trial("is_ranked", is_ranked)
        rules = {
            "be less than the trial's number of references": self.n_select < self.n_reference,
            f"be at most {MAX_UNRANKED_SELECT} in an unranked trial": self.is_ranked
            | (self.n_select <= MAX_UNRANKED_SELECT),
        }
        for rule, is_valid in rules.items():
            checks.require("n_select", self.n_select, is_valid, rule)

    def _row_layout(self) -> str:
        return " (a query and at least 2 references)"

    def _repeats_stimulus(self) -> np.ndarray:
        return (self.stimulus_set[:, 1:] == self.stimulus_set[:, :1]).any(axis=1)

    def _config_columns(self) -> dict[str, np.ndarray]:
        shared = super()._config_columns()
        choices = {"n_select": self.n_select, "is_ranked": self.is_ranked}
        return {"n_reference": shared.pop("n_present") - 1} | choices | shared

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        return {"query": names[0], "references": names[1:]}

    def _facts(self) -> list[str]:
        designs = {
            f"{row.n_reference}-{'rank' if row.is_ranked else 'choose'}-{row.n_select}"
            for row in self.config_list.itertuples()
        }
        return super()._facts() + sorted(designs)


class RankDocket(_RankTrials, Docket):
    """Rank trials to show. A row is the query, then its references.

    `n_select` (default 1) is how many references to choose, and `is_ranked` (default True)
    whether their order counts.
    """

    kind = "rank"
    row_fields = (*Docket.row_fields, "n_select", "is_ranked")

    def __init__(
        self,
        stimulus_set: ArrayLike,
        n_select: ArrayLike | None = None,
        is_ranked: ArrayLike | None = None,
        *,
        stimulus_labels: Iterable[Any] | None = None,
    ) -> None:
        super().__init__(stimulus_set, stimulus_labels=stimulus_labels)
        self._set_choices(n_select, is_ranked)

    def usual_seconds(self) -> np.ndarray:
        # Near the medians of birds-16: 3.1 s for a triplet and 8.9 s for 8-rank-2.
        return 0.75 * self.n_reference + 1.5 * self.n_select

    def outcome_orders(self) -> list[np.ndarray]:
        return [np.c_[np.zeros(len(order), int), order + 1] for order in self.all_outcomes()]

    def answer(self, columns: np.ndarray) -> dict[str, np.ndarray]:
        return super().answer(columns) | {"position": columns - 1}  # the query has none

    def abridged(self, max_outcomes: int) -> Self:
        n_select = int(self.n_select.max())
        while n_select > 1 and perm(self.max_n_reference, n_select) > max_outcomes:
            n_select -= 1
        return self.replace(n_select=np.minimum(self.n_select, n_select))


class RankObservations(_RankTrials, Observations):
    """Judged rank trials. A row is the query, the choices (best first), then the rest.

    `n_select` (default 1) is how many references were chosen, and `is_ranked` (default True)
    whether their order counts. See `Observations` for the other arguments.

    >>> RankObservations([[0, 2, 1, -1], [3, 1, 0, 2]], n_select=[1, 2])
    RankObservations(2 trials, 4 stimuli, 2-rank-1, 3-rank-2)
    """

    kind = "rank"
    is_choice = True
    row_fields = (*Observations.row_fields, "n_select", "is_ranked")

    def __init__(
        self,
        stimulus_set: ArrayLike,
        n_select: ArrayLike | None = None,
        is_ranked: ArrayLike | None = None,
        group_id: ArrayLike | None = None,
        agent_id: ArrayLike | None = None,
        session_id: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        rt_ms: ArrayLike | None = None,
        **details: Any,
    ) -> None:
        super().__init__(stimulus_set, group_id, agent_id, session_id, weight, rt_ms, **details)
        self._set_choices(n_select, is_ranked)

    @staticmethod
    def pair_columns(n_column: int) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(n_column - 1, int), np.arange(1, n_column)

    def pair_evidence(self, block: Block) -> np.ndarray:
        n_column, n_select, is_ranked = block.config
        n_reference = n_column - 1
        evidence = np.zeros(n_reference, np.float32)
        for step in range(n_select):
            evidence[step] += 1
            evidence[step:] -= 1 / (n_reference - step)
        if not is_ranked:
            evidence[:n_select] = evidence[:n_select].mean()
        return np.broadcast_to(evidence[:, None], (n_reference, len(block.rows)))

    def count_hits(self, block: Block, log_s: np.ndarray) -> tuple[ArrayLike, ArrayLike]:
        _, n_select, is_ranked = block.config
        beaten = [log_s[step + 1 if is_ranked else n_select :] for step in range(n_select)]
        hits = sum(wins(log_s[step], rest).sum(axis=0) for step, rest in enumerate(beaten))
        return hits, sum(len(rest) for rest in beaten)

    def chance_log_prob(self) -> np.ndarray:
        gammaln = scipy.special.gammaln
        orders = np.where(self.is_ranked, 0, gammaln(self.n_select + 1))
        return orders + gammaln(self.n_present - self.n_select) - gammaln(self.n_present)

    def mark_catch_trials(self, rows: np.ndarray) -> Marks:
        shown, n_select = self.stimulus_set[rows], self.n_select[rows]
        is_copy = shown[:, 1:] == shown[:, :1]
        has_copy = is_copy.any(axis=1)
        passes = has_copy & (is_copy.argmax(axis=1) < n_select)
        is_best = np.where(self.is_ranked[rows], is_copy[:, 0], passes)
        return is_best, passes, np.where(has_copy, n_select / self.n_reference[rows], np.nan)

    def buttons(self) -> tuple[np.ndarray, Any]:
        if self.position is None:
            return super().buttons()
        return self.position[:, 1], self.n_reference

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        end = 1 + self.n_select[trial]
        return {"query": names[0], "chosen": names[1:end], "not chosen": names[end:]}

    def _block_config(self) -> list[np.ndarray]:
        return [self.n_present, self.n_select, self.is_ranked | (self.n_select == 1)]
