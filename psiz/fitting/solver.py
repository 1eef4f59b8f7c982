"""Fit one model once, from one start, on the fast path."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from psiz.fitting import adam, axes, lbfgs
from psiz.fitting.checkpoint import Checkpoint
from psiz.fitting.objective import Loss, Problem
from psiz.fitting.start import Starter
from psiz.keras import backend
from psiz.models import PsychologicalEmbedding
from psiz.models.serialization import Values


class Run(NamedTuple):
    """The outcome of one start. The model gives the structure; its own weights are untouched."""

    model: PsychologicalEmbedding
    values: Values
    scores: dict[str, float]  # "loss", and whatever else can choose between restarts
    trace: list[float]
    n_step: int
    converged: bool


class Solver:
    """Holds what all the starts of one model on one training set share."""

    def __init__(self, starter: Starter, seed: int) -> None:
        self.starter, self.model, training = starter, starter.model, starter.training
        plan, batches, pairs_per_step = training.batches(self.model, np.random.default_rng(seed))
        loss = Loss(self.model, plan)
        self.parameters = parameters = loss.parameters
        # A constrained weight is moved by its logarithm or the like; any other, by its own size.
        self._size = {
            name: 1.0 if weight.constraint else np.maximum(abs(starter.initial[name]) / 3, 1)
            for name, weight in parameters.weights.items()
            if name in parameters.loose
        }
        constants = {
            "fixed": {name: starter.initial[name] for name in parameters.fixed},
            "prior": {k: v for k, v in vars(starter.prior()).items() if v is not None},
            "anchor": parameters.to_free(starter.initial)[: parameters.n_loose],
            "tether": self._tether(),
        }
        self.problem = Problem(loss, batches, backend.to_tensors(constants), pairs_per_step)

    def solve(
        self,
        start: Values,
        seed: int,
        advance: Callable[[float], None],
        *,
        prune: bool = False,
        held: Collection[str] = (),
        checkpoint: Checkpoint | None = None,
    ) -> Run:
        """Fit from `start`, passing `advance` shares of the work that add up to at most 1.

        `held` names weights that a posterior fit leaves as they start.
        """
        x = self.parameters.to_free(start)
        # A penalty such as L1 has corners, at which L-BFGS would stall short of the minimum.
        is_penalised = any(weight.regularizer for weight in self.model.trainable_weights)
        if self.model.n_noise or self.problem.n_batch > 1 or is_penalised:
            state = adam.AdamState.at(x, self._adam_scale(held))
            state = self._adam(state, seed, advance, prune, checkpoint)
            x, trace, n_step, converged = state.x, state.trace, state.n_step, state.converged
        else:
            x, trace, n_step, converged = lbfgs.minimize(
                self.problem, x, self._lbfgs_scale(), advance
            )
        values = start | self.parameters.to_values(x)
        return Run(self.model, values, {"loss": trace[-1]}, trace, n_step, converged)

    def _adam(
        self,
        state: adam.AdamState,
        seed: int,
        advance: Callable[[float], None],
        prune: bool,
        checkpoint: Checkpoint | None,
    ) -> adam.AdamState:
        stage = f"{seed}-{self.model.n_dim}-{self.model.n_noise}"
        state = (checkpoint and checkpoint.load(stage)) or state
        rows = self.model.stimuli.rows()[self.starter.training.evidence.is_placed]
        done = 0.0
        for share in adam.rounds(self.problem, state, seed):
            if share < 1:
                axes.tidy(self.model, self.parameters, state, rows, prune=prune)
            if checkpoint:
                checkpoint.save(stage, state, is_last=share >= 1)
            advance(share - done)
            done = share
        return state

    def _tether(self) -> np.ndarray:
        """Loose parameters get a wide normal prior around their first values."""
        precision = {name: 1 / size**2 for name, size in self._size.items()}
        stimuli = self.model.stimuli
        if stimuli.posterior is None and stimuli.embeddings.trainable:
            # Points have no uncertainty to pay with, so each coordinate pulls the kernel steeper.
            n_coordinate = self.starter.training.evidence.is_placed.sum() * stimuli.n_dim
            for weight in self.model.kernel.similarity.trainable_weights:
                precision[self.parameters.name_of(weight)] *= 1 + 4 * n_coordinate
        flat = self._flat(precision, 0.0)[: self.parameters.n_loose]
        return np.sqrt(flat / (2 * self.starter.training.weight))

    def _lbfgs_scale(self) -> np.ndarray:
        """About one over the root of the loss's curvature."""
        weight = self.starter.training.weight
        points = self.starter.per_row(np.sqrt(self.starter.variance * weight)[:, None])
        scale = self._flat(self._size | {self.starter.points: points}, 0.1 * np.sqrt(weight))
        loose = scale[: self.parameters.n_loose]
        loose[:] = 1 / np.sqrt(0.25 / loose**2 + 2 * self._tether() ** 2)
        return scale

    def _adam_scale(self, held: Collection[str]) -> np.ndarray:
        steps = {name: 0.3 * size for name, size in self._size.items()}
        for layer in self.model.posteriors:
            steps[self.parameters.name_of(layer.posterior.untransformed_scale)] = 1.0
        steps[self.starter.points] = self.starter.unit
        return self._flat(steps | dict.fromkeys(held, 0.0), 0.3)

    def _flat(self, values: dict[str, np.ndarray | float], default: float) -> np.ndarray:
        return self.parameters.flatten(dict.fromkeys(self.parameters.trained, default) | values)
