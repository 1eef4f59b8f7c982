"""What one person's answers so far say about their attention and sensitivity.

The belief is a set of weighted draws, at first from the population's prior. Each answer
multiplies the weights by its probability. Before few draws carry all the weight, new ones are
drawn around them and weighed against every answer so far (adaptive importance sampling).
"""

from collections import defaultdict
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
import scipy
from keras import ops

from psiz.keras import backend
from psiz.keras.backend import Tensor
from psiz.keras.layers.base import Context
from psiz.keras.layers.variational import NormalTable, all_rows, drawing
from psiz.models import PsychologicalEmbedding

N_DRAW = 512
TRIALS_PER_CALL = 64
MIN_SPREAD = 0.02  # a dimension this much thinner than the widest is not worth attending to
WIDENING = 1.1  # importance sampling needs a proposal a little wider than its target
ENOUGH_DRAWS = N_DRAW / 5
MAX_REDRAWS = 5

Form = tuple[str, tuple[int, ...]]  # a kind of trial, and its configuration as in a Block


class FittedPopulation:
    """A fitted map and the spread of people around it. Copies of a model share one."""

    def __init__(self, model: PsychologicalEmbedding) -> None:
        self.model = model
        self.z = model.stimuli.moments()[0]
        spread = self.z.std(axis=0)
        self.dimensions = np.flatnonzero(spread >= MIN_SPREAD * spread.max())
        self.n_trait = len(self.dimensions) + 1
        self._is_euclidean = model.kernel.is_euclidean
        self._responses = {each.observations.kind: model.response(each) for each in model.behaviors}
        # Compiled for this model alone: taking its weights as arguments would triple each call.
        self._log_probs: dict[Any, Any] = {}

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return FittedPopulation, (self.model,)

    def noise(self, draws: np.ndarray) -> Tensor:
        """(n_draw, n_dim + 1) standardised attention and then sensitivity."""
        noise = np.zeros((len(draws), self.z.shape[1] + 1), np.float32)
        noise[:, [*self.dimensions, -1]] = draws
        return ops.convert_to_tensor(noise)

    def traits(self, noise: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Each draw's attention on the dimensions that matter, and its sensitivity."""
        with self._as_newcomers(noise):
            attention = self.model.kernel.attention_for(Context.of(person=range(len(noise))))
            sensitivity = all_rows(self.model.sensitivity)
        return np.asarray(attention)[:, self.dimensions], np.asarray(sensitivity)[:, 0]

    def log_prob(self, form: Form, rows: np.ndarray, noise: Tensor, *, alike: bool) -> np.ndarray:
        """(n_row, n_draw) for rows of stimuli as observations store them.

        `alike` says that they are one trial's possible answers, which share their pairs.
        """
        kind: Any = self._responses[form[0]].behavior.observations
        pairs = np.sort(rows.T[_pair_columns(kind, rows.shape[1])], 0)
        # Each pair, and the place of one like it among those that are computed.
        if alike:
            codes = pairs[0] * len(self.z) + pairs[1]
            place = (codes[:, :, None] == codes[:, 0]).argmax(axis=2)
        else:
            place = np.arange(pairs[0].size).reshape(pairs[0].shape)
        key = (form, rows.shape, alike)
        if key not in self._log_probs:
            function = partial(self._log_prob_from_layers, form, alike)
            self._log_probs[key] = backend.compile_function(function, xla=True)
        table = ops.convert_to_tensor(np.concatenate([pairs, place[None]], dtype=np.int32))
        return np.asarray(self._log_probs[key](table, noise))

    def _as_newcomers(self, noise: Tensor) -> AbstractContextManager[None]:
        """Make the model's participants these draws from row 0, which holds their prior."""

        def draw(layer: NormalTable) -> Tensor:
            loc, scale = layer.moments()
            if layer not in self.model.person_effects:
                return loc
            own = noise[:, -1:] if layer is self.model.sensitivity else noise[:, :-1]
            return loc[0] + scale[0] * own

        return drawing(draw)

    def _log_prob_from_layers(
        self, form: Form, alike: bool, table: Tensor, noise: Tensor
    ) -> Tensor:
        pairs = table[:2, :, :1] if alike else ops.reshape(table[:2], (2, -1, 1))
        points = backend.gather(ops.convert_to_tensor(self.z), pairs)
        context = Context.of(person=range(noise.shape[0]))
        with self._as_newcomers(noise):
            log_s = self.model.kernel.log_similarity_between(
                points[0], points[1], context, self._is_euclidean
            )
            by_row, batch = backend.gather(log_s, table[2]), {"person": context.person}
            return self._responses[form[0]].outcome_log_probs(by_row, form[1], batch)


class Belief:
    """The posterior over one person's traits."""

    def __init__(self, population: FittedPopulation, seed: int) -> None:
        self.population = population
        self.even_draws = _even_normal_draws(population.n_trait, seed)
        self.answers: dict[Form, list[np.ndarray]] = defaultdict(list)
        self._last: tuple[Any, np.ndarray] | None = None
        self._place(self.even_draws, np.zeros(N_DRAW))

    def probabilities(self, form: Form, rows: np.ndarray) -> np.ndarray:
        """The predictive probability of each of a trial's possible answers."""
        return np.exp(self._log_prob(form, rows)) @ self.weights

    def observe(self, form: Form, rows: np.ndarray, given: int) -> None:
        """Learn that the answer was ``rows[given]``."""
        self.answers[form].append(rows[given])
        self._weigh(self.log_weights + self._log_prob(form, rows)[given])
        if _n_effective(self.weights) < self._redraw_below:
            # Someone far from the population, such as a random clicker, takes several steps.
            for _ in range(MAX_REDRAWS):
                self._redraw()
                if _n_effective(self.weights) >= ENOUGH_DRAWS:
                    break

    def mean_traits(self) -> tuple[np.ndarray, float]:
        """Attention on each dimension that matters, and sensitivity; about 1 is typical."""
        attention, sensitivity = self.population.traits(self.noise)
        return self.weights @ attention, float(self.weights @ sensitivity)

    def _log_prob(self, form: Form, rows: np.ndarray) -> np.ndarray:
        # Kept because a trial is adapted to right after it is predicted.
        if self._last is None or self._last[0] != (form, rows.tobytes()):
            log_prob = self.population.log_prob(form, rows, self.noise, alike=True)
            self._last = ((form, rows.tobytes()), log_prob)
        return self._last[1]

    def _redraw(self) -> None:
        # Flattening the weights keeps one surprising answer from collapsing the new spread.
        weights, power = self.weights, 1.0
        while _n_effective(weights) < ENOUGH_DRAWS:
            power *= 0.7
            weights = scipy.special.softmax(power * self.log_weights)
        mean = weights @ self.draws
        gaps = self.draws - mean
        spread = np.linalg.cholesky((gaps.T * weights) @ gaps)
        draws = mean + WIDENING * self.even_draws @ spread.T
        log_weights = ((self.even_draws**2).sum(axis=1) - (draws**2).sum(axis=1)) / 2
        noise = self.population.noise(draws)
        for form, answers in self.answers.items():
            for start in range(0, len(answers), TRIALS_PER_CALL):
                rows = np.array(answers[start : start + TRIALS_PER_CALL])
                padded = np.resize(rows, (TRIALS_PER_CALL, rows.shape[1]))
                log_prob = self.population.log_prob(form, padded, noise, alike=False)
                log_weights += log_prob[: len(rows)].sum(axis=0)
        self._place(draws, log_weights)

    def _place(self, draws: np.ndarray, log_weights: np.ndarray) -> None:
        self.draws, self.noise = draws, self.population.noise(draws)
        self._last = None
        self._weigh(log_weights)
        self._redraw_below = _n_effective(self.weights) / 2

    def _weigh(self, log_weights: np.ndarray) -> None:
        self.log_weights = log_weights - log_weights.max()
        weights = np.exp(self.log_weights)
        self.weights = weights / weights.sum()


@lru_cache
def _pair_columns(observations: Any, n_column: int) -> np.ndarray:
    return np.stack(observations.pair_columns(n_column))


def _n_effective(weights: np.ndarray) -> float:
    return float(1 / (weights @ weights))


def _even_normal_draws(n_trait: int, seed: int) -> np.ndarray:
    """Sobol points cover the prior more evenly than random ones, so fewer are needed."""
    return scipy.stats.qmc.MultivariateNormalQMC(np.zeros(n_trait), seed=seed).random(N_DRAW)
