"""What one person's answers so far say about their attention and sensitivity.

The belief is a set of weighted draws, at first from the population's prior. Each answer
multiplies the weights by its probability. Before few draws carry all the weight, new ones are
drawn around them and weighed against every answer so far (adaptive importance sampling).
"""

from collections import defaultdict
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
import scipy
from keras import ops

from psiz.keras import backend
from psiz.keras.backend import Tensor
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
        self.z = ops.convert_to_numpy(model.stimuli.table(None))[model.stimuli.rows()]
        spread = self.z.std(axis=0)
        self.dimensions = np.flatnonzero(spread >= MIN_SPREAD * spread.max())
        self.n_trait = len(self.dimensions) + 1
        self._is_euclidean = model.kernel.distance.is_euclidean
        self._behaviors: dict[str, Any] = {
            behavior.observations.kind: behavior for behavior in model.behaviors
        }
        # Compiled for this model alone: taking its weights as arguments would triple each call.
        self._traits = backend.compile_function(self._traits_from_layers, xla=False)
        self._log_probs: dict[Any, Any] = {}

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return FittedPopulation, (self.model,)

    def traits(self, draws: np.ndarray) -> Tensor:
        """(n_draw, n_dim + 1) attention and then sensitivity, from standardised draws."""
        noise = np.zeros((len(draws), self.z.shape[1] + 1), np.float32)
        noise[:, [*self.dimensions, -1]] = draws
        return self._traits(ops.convert_to_tensor(noise))

    def log_prob(self, form: Form, rows: np.ndarray, traits: Tensor, *, alike: bool) -> np.ndarray:
        """(n_row, n_draw) for rows of stimuli as observations store them.

        `alike` says that they are one trial's possible answers, which share their pairs.
        """
        pairs = np.sort(
            rows.T[_pair_columns(self._behaviors[form[0]].observations, rows.shape[1])], 0
        )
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
        return np.asarray(self._log_probs[key](table, traits))

    def _traits_from_layers(self, noise: Tensor) -> Tensor:
        kernel = self.model.kernel
        attention = kernel.attention.table(None)[0] * _newcomers(kernel.personal, noise[:, :-1])
        return ops.concatenate([attention, _newcomers(self.model.sensitivity, noise[:, -1:])], 1)

    def _log_prob_from_layers(
        self, form: Form, alike: bool, table: Tensor, traits: Tensor
    ) -> Tensor:
        kernel, behavior = self.model.kernel, self._behaviors[form[0]]
        _, n_pair, n_row = table.shape
        pairs = table[:2, :, :1] if alike else ops.reshape(table[:2], (2, -1, 1))
        points = backend.gather(ops.convert_to_tensor(self.z), pairs)
        distance = kernel.distance.between(
            points[0], points[1], traits[:, :-1], is_euclidean=self._is_euclidean
        )
        log_s = behavior.perceive(kernel.log_similarity(distance), traits[:, -1])
        log_s = ops.reshape(backend.gather(log_s, table[2]), (n_pair, -1))
        log_prob = behavior.log_prob(log_s, form[1], {})
        if self.model.lapse is not None:
            guess = behavior.log_prob(ops.zeros((n_pair, 1)), form[1], {})
            log_prob = self.model.lapse.call(log_prob, guess)
        return ops.reshape(log_prob, (n_row, -1))


class Belief:
    """The posterior over one person's traits."""

    def __init__(self, population: FittedPopulation, seed: int) -> None:
        self.population = population
        self.noise = _even_normal_draws(population.n_trait, seed)
        self.answers: dict[Form, list[np.ndarray]] = defaultdict(list)
        self._last: tuple[Any, np.ndarray] | None = None
        self._place(self.noise, np.zeros(N_DRAW))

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
        means = self.weights @ np.asarray(self.traits)
        return means[self.population.dimensions], float(means[-1])

    def _log_prob(self, form: Form, rows: np.ndarray) -> np.ndarray:
        # Kept because a trial is adapted to right after it is predicted.
        if self._last is None or self._last[0] != (form, rows.tobytes()):
            log_prob = self.population.log_prob(form, rows, self.traits, alike=True)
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
        draws = mean + WIDENING * self.noise @ spread.T
        log_weights = ((self.noise**2).sum(axis=1) - (draws**2).sum(axis=1)) / 2
        traits = self.population.traits(draws)
        for form, answers in self.answers.items():
            for start in range(0, len(answers), TRIALS_PER_CALL):
                rows = np.array(answers[start : start + TRIALS_PER_CALL])
                padded = np.resize(rows, (TRIALS_PER_CALL, rows.shape[1]))
                log_prob = self.population.log_prob(form, padded, traits, alike=False)
                log_weights += log_prob[: len(rows)].sum(axis=0)
        self._place(draws, log_weights)

    def _place(self, draws: np.ndarray, log_weights: np.ndarray) -> None:
        self.draws, self.traits = draws, self.population.traits(draws)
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


def _newcomers(effect: Any, noise: Tensor) -> Tensor:
    """Values of a person effect for people unknown to it: its row 0 holds their prior."""
    loc, scale = effect.moments()
    return effect.link(loc[0] + scale[0] * noise)


def _n_effective(weights: np.ndarray) -> float:
    return float(1 / (weights @ weights))


def _even_normal_draws(n_trait: int, seed: int) -> np.ndarray:
    """Sobol points cover the prior more evenly than random ones, so fewer are needed."""
    return scipy.stats.qmc.MultivariateNormalQMC(np.zeros(n_trait), seed=seed).random(N_DRAW)
