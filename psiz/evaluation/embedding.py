"""A psychological embedding as a model of each person's next judgment."""

import random
from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import psiz
from psiz.evaluation.items import Item, respell, to_text
from psiz.evaluation.model import Model, Record
from psiz.evaluation.observations import ODD_ONE_OUT, RANK
from psiz.trials import Observations, OddOneOutObservations, RankObservations

if TYPE_CHECKING:
    from psiz.evaluation.adaptation import Belief, FittedPopulation


class EmbeddingModel(Model):
    """Fits a map to other people, then learns this person's attention and sensitivity.

    It predicts the rank and odd-one-out trials of `from_observations`, as probabilities. Each
    person's log gives their attention and sensitivity, relative to the population's. A trial
    with a stimulus that nobody else saw is a guess.

    Parameters
    ----------
    adapts : bool
        If False, everyone stays an unknown member of the population.
    name : str, optional
    n_dim, similarity, n_restart
        As for `psiz.fit`.
    """

    needs_keras = True

    def __init__(
        self,
        adapts: bool = True,
        name: str | None = None,
        *,
        n_dim: int | None = None,
        similarity: Any = None,
        n_restart: int = 1,
    ) -> None:
        default = "Adapted embedding" if adapts else "Embedding"
        super().__init__(name or default, [RANK, ODD_ONE_OUT], ["single-choice"])
        self.adapts = adapts
        self._options: dict[str, Any] = {
            "n_dim": n_dim,
            "similarity": similarity,
            "n_restart": n_restart,
        }
        self._population: FittedPopulation | None = None
        self._belief: Belief | None = None
        self._index: dict[str, int] = {}

    def pre_train(self, dataset: list[list[Record]]) -> None:
        parts, self._index = _to_observations(dataset)
        seed = random.getrandbits(31)
        fitted = psiz.fit(parts, individual=True, seed=seed, verbose=0, **self._options)
        from psiz.evaluation.adaptation import FittedPopulation  # the fit has loaded Keras quietly

        self._population = FittedPopulation(fitted.model)

    def predict(self, item: Item, /, **kwargs: Any) -> dict[str, float]:
        belief, trial = self._current_belief(), _read(item)
        if (rows := self._rows(trial)) is None:
            chances = np.ones(len(item.options))
        else:
            chances = belief.probabilities(trial.form, rows)
        prediction = dict.fromkeys(item.options, 0.0)
        for option, chance in zip(item.options, (chances / chances.sum()).tolist(), strict=True):
            prediction[option] += chance
        return prediction

    def adapt(self, item: Item, target: Any, /, **kwargs: Any) -> None:
        if self.adapts and (rows := self._rows(trial := _read(item))) is not None:
            self._current_belief().observe(trial.form, rows, trial.place_of(target))

    def end_participant(self, identifier: Any, model_log: dict[str, Any], **kwargs: Any) -> None:
        if self.adapts:
            attention, sensitivity = self._current_belief().mean_traits()
            model_log.update(
                attention=attention.round(3).tolist(), sensitivity=round(sensitivity, 3)
            )

    def _current_belief(self) -> "Belief":
        if self._belief is None:
            if self._population is None:
                raise ValueError("An embedding needs other people's trials; give pre_train data.")
            from psiz.evaluation.adaptation import Belief

            self._belief = Belief(self._population, random.getrandbits(31))
        return self._belief

    def _rows(self, trial: "_Trial") -> np.ndarray | None:
        if not all(name in self._index for name in trial.names):
            return None
        return np.array([self._index[name] for name in trial.names])[trial.orders]


class _Trial(NamedTuple):
    form: tuple[str, tuple[int, ...]]
    names: list[str]  # the stimuli
    options: list[str]
    orders: np.ndarray  # for each option, the stimuli in the order that observations store

    def place_of(self, response: Any) -> int:
        if (text := to_text(response)) not in self.options:
            raise ValueError(f"The response {text!r} is not among the trial's choices.")
        return self.options.index(text)


def _read(item: Item) -> _Trial:
    return _parse(item.domain, item.task_str, item.choices_str)


@lru_cache(maxsize=2**16)
def _parse(domain: str, task: str, choices: str) -> _Trial:
    options = choices.split("|")
    picks = [option.replace("/", ";").split(";") for option in options]
    offered = list(dict.fromkeys(name for chosen in picks for name in chosen))
    places = tuple(tuple(map(offered.index, chosen)) for chosen in picks)
    is_rank = domain == RANK
    names = [task, *offered] if is_rank else offered
    config = (len(names), len(picks[0]), int(";" not in choices)) if is_rank else (len(names),)
    form = ("rank" if is_rank else "oddoneout", config)
    return _Trial(form, names, list(map(respell, options)), _orders(places, is_rank))


@lru_cache
def _orders(picks: tuple[tuple[int, ...], ...], is_rank: bool) -> np.ndarray:
    n_offered = max(map(max, picks)) + 1
    rests = [[place for place in range(n_offered) if place not in chosen] for chosen in picks]
    if is_rank:
        return (
            np.array([[-1, *chosen, *rest] for chosen, rest in zip(picks, rests, strict=True)]) + 1
        )
    return np.array([[*rest, *chosen] for chosen, rest in zip(picks, rests, strict=True)])


def _to_observations(dataset: list[list[Record]]) -> tuple[list[Observations], dict[str, int]]:
    """One set of observations for each kind of trial, and the index of each stimulus."""
    index: dict[str, int] = {}
    found = defaultdict(list)
    for person, records in enumerate(dataset):
        for record in records:
            if record["item"].domain in (RANK, ODD_ONE_OUT):
                trial = _read(record["item"])
                order = trial.orders[trial.place_of(record["response"])].tolist()
                shown = [index.setdefault(name, len(index)) for name in trial.names]
                found[trial.form].append([person, *(shown[column] for column in order)])
    if not found:
        raise ValueError("The pre_train data has no rank or odd-one-out trials of other people.")
    kinds: dict[str, list[Observations]] = defaultdict(list)
    for (kind, config), rows in found.items():
        table = np.array(rows)
        cls: Any = RankObservations if kind == "rank" else OddOneOutObservations
        kinds[kind].append(cls(table[:, 1:], *config[1:], agent_id=table[:, 0]))
    return [psiz.trials.stack(parts) for parts in kinds.values()], index
