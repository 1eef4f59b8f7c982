"""From similarities to an answer: the participant's sensitivity, the behaviour, then lapses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, gather, gather_numbers
from psiz.keras.layers import Behavior, Lapse, Sensitivity
from psiz.keras.layers.base import NEVER, Context, overrides
from psiz.keras.layers.behavior import Batch, Config, pair_numbers, with_noise
from psiz.keras.layers.variational import all_rows
from psiz.trials import Block, Docket, Observations


@dataclass(frozen=True, eq=False)
class Response:
    """How a model's participants answer one kind of trial.

    Log similarities have shape (n_pair, n_trial). A batch holds arrays by name: the `person` who
    answered, and whatever of the answer the order of the columns does not say.
    """

    behavior: Behavior
    sensitivity: Sensitivity | None = None
    lapse: Lapse | None = None

    def encode(self, obs: Observations, block: Block, context: Context) -> dict[str, np.ndarray]:
        """The batch for a block of trials."""
        batch = dict(block.response)
        if self.sensitivity is not None or self.behavior.person_effects:
            batch["person"] = context.person
        if self.lapse is not None and type(self.behavior).__module__.startswith("psiz."):
            # A block's trials all have the same outcomes, so a guess need not be computed.
            batch["chance"] = obs.subset(block.rows[:1]).chance_log_prob().astype(np.float32)
        return batch

    def log_prob(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        """(n_trial,) for trials of one configuration."""
        attentive = self.behavior.log_prob(self.perceive(log_s, batch), config, batch)
        if self.lapse is None:
            return attentive
        if (chance := batch.get("chance")) is None:
            chance = self.behavior.log_prob(ops.zeros_like(log_s), config, batch)
        return self.lapse.call(attentive, chance)

    def padded_log_prob(self, log_s: Tensor, is_present: Tensor, inputs: Batch) -> Tensor:
        """`log_prob` for the mixed, padded trials that Keras feeds a model."""

        def log_prob(log_s: Tensor) -> Tensor:
            return self.behavior.padded_log_prob(ops.where(is_present, log_s, NEVER), inputs)

        attentive = log_prob(self.perceive(log_s, inputs))
        if self.lapse is None:
            return attentive
        return self.lapse.call(attentive, log_prob(ops.zeros_like(log_s)))

    def expected_answer(self, log_s: Tensor, config: Config, batch: Batch) -> Tensor:
        """(n_trial,) mean answer, or None where answers are not numbers."""
        return self.behavior.expected_answer(self.perceive(log_s, batch), config, batch)

    def perceive(self, log_s: Tensor, batch: Batch) -> Tensor:
        """What the behaviour acts on. A batch's own `sensitivity` multiplies the person's."""
        sensitivity, person = batch.get("sensitivity"), batch.get("person")
        if self.sensitivity is not None:
            own = gather_numbers(ops.reshape(all_rows(self.sensitivity), (-1,)), person)
            sensitivity = own if sensitivity is None else own * sensitivity
        return self.behavior.perceive(log_s, sensitivity, person)

    def pairs_by_outcome(self, orders: np.ndarray) -> np.ndarray:
        """(n_pair, n_outcome): the pair that each order of the columns puts in each place."""
        kind, n_column = self.behavior.observations, orders.shape[1]
        first, second = kind.pair_columns(n_column)
        return pair_numbers(kind, n_column)[orders.T[first], orders.T[second]]

    def outcome_log_probs(self, by_outcome: Tensor, config: Config, batch: Batch) -> Tensor:
        """(n_outcome, n_trial) from (n_pair, n_outcome, n_trial) similarities."""
        n_pair, n_outcome, n_trial = by_outcome.shape
        batch = {
            name: values if values.shape[0] == 1 else ops.tile(values, (n_outcome,))
            for name, values in batch.items()
        }
        log_prob = self.log_prob(ops.reshape(by_outcome, (n_pair, -1)), config, batch)
        return ops.reshape(log_prob, (n_outcome, n_trial))

    def sample(
        self,
        log_s: Tensor,
        docket: Docket,
        batch: Batch,
        rng: np.random.Generator,
        lapse_rate: float = 0.0,
        **options: Any,
    ) -> dict[str, Any]:
        """Draw answers to trials of one width, as the arguments of the observations they set.

        `lapse_rate` adds guesses to those of the model's own.
        """
        has_shortcut = self.behavior.can_sample and not overrides(self.lapse, "call", since="share")
        by_outcomes = not has_shortcut and docket.abridged(1).outcome_orders() is not None
        own_rate = 0.0 if self.lapse is None or by_outcomes else self.lapse.share
        attends = rng.random(docket.n_trial) < (1 - lapse_rate) * (1 - own_rate)
        batch = {**batch, "sensitivity": batch["sensitivity"] * attends}
        if by_outcomes:
            return self._sample_outcomes(log_s, docket, batch, rng)
        return self.behavior.sample(self.perceive(log_s, batch), docket, rng, **options)

    def _sample_outcomes(
        self, log_s: Tensor, docket: Docket, batch: Batch, rng: np.random.Generator
    ) -> dict[str, Any]:
        columns, config_idx = np.empty(docket.stimulus_set.shape, int), docket.config_idx
        for number, orders in enumerate(docket.outcome_orders() or []):
            rows = np.flatnonzero(config_idx == number)
            config = next(docket.subset(rows[:1]).answered_every_way()[0].blocks()).config
            own = {name: x if len(x) == 1 else x[rows] for name, x in batch.items()}
            by_outcome = gather(ops.take(log_s, rows, axis=1), self.pairs_by_outcome(orders))
            log_prob = self.outcome_log_probs(by_outcome, config, own)
            columns[rows] = orders[with_noise(log_prob, rng).argmax(axis=0)]
        return docket.answer(columns)
