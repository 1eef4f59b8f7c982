"""Agents that answer dockets."""

from typing import Any, ClassVar

import numpy as np

from psiz._internal import checks
from psiz.fitting.observer import Observer, as_proxy
from psiz.keras import backend
from psiz.trials import Docket

VALUES_PER_CHUNK = 2**22


class Agent:
    """A simulated participant, who answers dockets of any kind.

    Parameters
    ----------
    model : Proxy or a bare model
        With a posterior, every trial is answered from a new draw of the map, so answers are as
        frequent as ``emb.log_prob`` predicts. `ground_truth` fixes one map instead.
    group_id, agent_id : int or label
        Written to the observations. They also pick the model's attention and sensitivity for
        that group and participant, where it has any.
    sensitivity : float
        The power to which similarities are raised: 0 guesses, and above 1 is more consistent.
    lapse_rate : float
        The share of trials answered by guessing, besides any lapses of the model's own.

    Examples
    --------
    >>> import psiz
    >>> truth = psiz.agents.ground_truth(psiz.agents.random_coordinates(20, 2, seed=0))
    >>> docket = psiz.generators.RandomRank(20, 8, 2).generate(500, seed=0)
    >>> psiz.agents.RankAgent(truth, lapse_rate=0.05).simulate(docket, seed=0)
    RankObservations(500 trials, 20 stimuli, 8-rank-2)
    """

    kind: ClassVar[str | None] = None

    def __init__(
        self,
        model: Any,
        group_id: int | str = 0,
        agent_id: int | str = 0,
        *,
        sensitivity: float = 1.0,
        lapse_rate: float = 0.0,
    ) -> None:
        self.emb = as_proxy(model)
        for name, value in [("group_id", group_id), ("agent_id", agent_id)]:
            if not isinstance(value, str):
                checks.count(name, value, 0)
        self.group_id, self.agent_id = group_id, agent_id
        self.sensitivity = checks.number("sensitivity", sensitivity, 0, 1_000_000)
        self.lapse_rate = checks.number("lapse_rate", lapse_rate, 0, 1)
        self._options: dict[str, Any] = {}  # for the behaviour's `sample`

    def simulate(
        self,
        docket: Docket,
        session_id: Any = None,
        batch_size: int | None = None,
        *,
        seed: Any = None,
    ) -> Any:
        """Answer every trial. The observations keep the docket's order, indices and labels.

        `batch_size` changes nothing, since memory is bounded anyway.
        """
        if not isinstance(docket, Docket) or self.kind not in (None, docket.kind):
            wanted = f"{self.kind} docket" if self.kind else "docket"
            raise TypeError(f"{type(self).__name__} answers a {wanted}; got {docket!r}.")
        observer = Observer(self.emb, docket.family, self.group_id, self.agent_id)
        shown = self._in_model_order(docket, observer)
        # A stream of its own, so that reusing the docket's seed does not reuse its numbers.
        rng = np.random.default_rng(seed).spawn(1)[0]
        fields = docket.fields() | {"stimulus_set": docket.stimulus_set.copy()}
        unlabelled = docket.replace(stimulus_labels=None)
        batch = observer.batch | {"sensitivity": np.full(1, self.sensitivity, np.float32)}
        for width in np.unique(docket.n_present):
            alike = np.flatnonzero(docket.n_present == width)
            n_pair = len(observer.pair_columns(width)[0])
            step = max(VALUES_PER_CHUNK // (n_pair * self.emb.n_dim), 1)
            for rows in np.split(alike, range(step, len(alike), step)):
                log_s = self._log_similarities(observer, shown[rows, :width].T, rng)
                answers = observer.response.sample(
                    log_s, unlabelled.subset(rows), batch, rng, self.lapse_rate, **self._options
                )
                _fill(fields, answers, rows, docket)
        if docket.stimulus_labels is None and self.emb.catalog.has_labels:
            fields["stimulus_labels"] = self.emb.labels
        return observer.response.behavior.observations(
            **fields | self._identity(observer), session_id=session_id
        )

    def __repr__(self) -> str:
        names = ["group_id", "agent_id", "sensitivity", "lapse_rate"]
        settings = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__name__}({self.emb.n_stimuli:,} stimuli, {settings})"

    def _in_model_order(self, docket: Docket, observer: Observer) -> np.ndarray:
        if not docket.n_trial:
            raise ValueError("docket is empty: there are no trials to answer.")
        shown, emb = self.emb.model.labels.align(docket).stimulus_set, self.emb
        rule = f"index the model's {emb.n_stimuli} stimuli"
        checks.require("stimulus_set", shown, shown < emb.n_stimuli, rule)
        if observer.scale is None and (unplaced := np.flatnonzero(emb.component < 0)).size:
            unknown = unplaced[np.isin(unplaced, shown)]
            if unknown.size:
                raise ValueError(
                    f"The fit has no place for {checks.listing(np.array(emb.labels)[unknown])}, "
                    "which were in none of its trials. A Bayesian fit draws them from its prior."
                )
        return shown

    def _log_similarities(
        self, observer: Observer, shown: np.ndarray, rng: np.random.Generator
    ) -> Any:
        """(n_pair, n_trial), for `shown` of shape (n_column, n_trial)."""
        z = observer.loc[shown]
        if observer.scale is not None:
            # One draw for each stimulus of a trial, even if a catch trial shows it twice.
            cells = shown + len(observer.loc) * np.arange(shown.shape[1])
            distinct, place = np.unique(cells, return_inverse=True)
            noise = rng.standard_normal((len(distinct), z.shape[-1]), np.float32)
            z += observer.scale[shown] * noise[place]
        first, second = observer.pair_columns(len(shown))
        return observer.log_similarity(*backend.to_tensors([z[first], z[second]]))

    def _identity(self, observer: Observer) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for role, value in [("group", self.group_id), ("agent", self.agent_id)]:
            is_label = isinstance(value, str)
            fields[f"{role}_id"] = 0 if is_label else value
            fields[f"{role}_labels"] = [value] if is_label else None
        is_named = self.emb.model.labels.groups or isinstance(self.group_id, str)
        if is_named and (n_group := self.emb.model.n_groups.get(1)):
            fields["group_id"] = observer.context.group.item()
            fields["group_labels"] = self.emb.model.labels.group_names(n_group)
        return fields


class RankAgent(Agent):
    """Chooses references by Luce's rule, without listing the outcomes. See `Agent`."""

    kind = "rank"


class OddOneOutAgent(Agent):
    """Picks the odd one out. See `Agent`."""

    kind = "oddoneout"


class RateAgent(Agent):
    """Rates pairs on the model's scale. A guess is a typical rating. See `Agent`."""

    kind = "rate"


class SortAgent(Agent):
    """Sorts each deck into `n_pile` piles, by default about the root of its size. See `Agent`."""

    kind = "sort"

    def __init__(self, *args: Any, n_pile: int | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._options["n_pile"] = None if n_pile is None else checks.count("n_pile", n_pile)


class ArrangeAgent(Agent):
    """Lays each set out as it looks from a random direction, with errors. See `Agent`."""

    kind = "arrange"


class QuadrupletAgent(Agent):
    """Picks the more alike of two pairs. See `Agent`."""

    kind = "quadruplet"


def _fill(
    fields: dict[str, Any], answers: dict[str, Any], rows: np.ndarray, docket: Docket
) -> None:
    """Write the answers to some rows into the fields of the whole set."""
    for name, values in answers.items():
        if not isinstance(values, np.ndarray):
            fields[name] = values
            continue
        if name not in fields:
            shape = docket.stimulus_set.shape[: values.ndim] + values.shape[2:]
            fields[name] = np.full(shape, -1, values.dtype)
        fields[name][(rows, *map(slice, values.shape[1:]))] = values
