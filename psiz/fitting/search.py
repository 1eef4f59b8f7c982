"""One attempt of `psiz.fit`: start wide, prune, and grow if no dimension was spare."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from psiz.fitting import axes
from psiz.fitting.blueprint import Blueprint
from psiz.fitting.checkpoint import Checkpoint
from psiz.fitting.continuation import Earlier, continued
from psiz.fitting.individuality import participants_differ
from psiz.fitting.objective import TrainingSet
from psiz.fitting.solver import Run, Solver
from psiz.fitting.start import Starter
from psiz.models import PsychologicalEmbedding
from psiz.models.serialization import Values, name_of

START_DIMENSIONS, MAX_DIMENSIONS = 16, 256
DOUBTFUL_RELIABILITY, DOUBTFUL_Z = 0.9, 3.0
SMALL_RADIUS = 4.0  # a wider prior than START_RADIUS gives

LOC, SCALE = "stimuli/embedding/posterior/loc", "stimuli/embedding/posterior/scale"
_PER_DIMENSION = ("stimuli/", "kernel/attention/", "kernel/personal/")


@dataclass
class Search:
    blueprint: Blueprint
    n_dim: int | None
    variational: bool
    seed: int
    earlier: Earlier | None = None
    checkpoint: Checkpoint | None = None
    _models: dict[tuple[int, bool], PsychologicalEmbedding] = field(default_factory=dict)
    _solvers: dict[tuple[int, bool], Solver] = field(default_factory=dict)

    def __post_init__(self) -> None:
        roster = self.blueprint.roster
        self._most = min(max(roster.catalog.n_stimuli - 1, 1), MAX_DIMENSIONS)
        n_earlier = self.earlier.z.shape[1] if self.earlier else 0
        self._first = self.n_dim or min(max(START_DIMENSIONS, n_earlier + 4), self._most)
        model = self._model(self._first, self.variational or self.n_dim is None)
        self.training = TrainingSet([roster.match(model, o) for o in self.blueprint.parts], model)
        may_choose = self.variational and self.blueprint.individual is None
        if model.n_noise and self.training.evidence.is_small:
            self.blueprint, self._models = replace(self.blueprint, is_small=True), {}
        elif may_choose and participants_differ(self.training):
            self.blueprint, self._models = replace(self.blueprint, individual=True), {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_models": {}, "_solvers": {}}

    def __call__(self, restart: int, seed: int, advance: Callable[[float], None]) -> Run:
        earlier = self.earlier if restart == 0 else None
        if self.n_dim is not None:
            return self._solve(self.n_dim, self.variational, earlier, restart, seed, advance)
        n_dim, n_step = self._first, 0
        trace: list[float] = []
        while True:
            run = self._solve(n_dim, True, earlier, restart, seed, advance)
            trace, n_step = trace + run.trace, n_step + run.n_step
            run = self._without_spare_dimensions(run)._replace(trace=trace, n_step=n_step)
            earlier = self._as_earlier(run)
            if run.model.n_dim < n_dim or n_dim == self._most or self.blueprint.is_small:
                break
            n_dim = min(2 * n_dim, self._most)
        if self.variational or not run.values[LOC].any():
            return run
        # Only a posterior can tell how many dimensions a point estimate should have.
        return self._solve(run.model.n_dim, False, None, restart, seed, advance)

    def _model(self, n_dim: int, variational: bool) -> PsychologicalEmbedding:
        if (n_dim, variational) not in self._models:
            self._models[n_dim, variational] = self.blueprint.build(n_dim, variational=variational)
        return self._models[n_dim, variational]

    def _solve(
        self,
        n_dim: int,
        variational: bool,
        earlier: Earlier | None,
        restart: int,
        seed: int,
        advance: Callable[[float], None],
    ) -> Run:
        hold_points = variational and self.blueprint.is_small
        # A small study gets its likeliest map first, and then the spread around it.
        likeliest = self._solve(n_dim, False, None, restart, seed, advance) if hold_points else None
        solver = self._solvers.get((n_dim, variational))
        if solver is None:
            self._solvers = {}  # one copy of the trials on the device is enough
            solver = Solver(self._starter(n_dim, variational), self.seed)
            self._solvers[n_dim, variational] = solver
        start = solver.starter.values(0 if earlier else restart, np.random.default_rng(seed))
        if likeliest:
            start[LOC] = self._as_earlier(likeliest).z
        elif earlier:
            start = continued(start, solver.starter.points, self.blueprint.roster, earlier)
        prune = self.n_dim is None
        held = [LOC] if hold_points else []
        run = solver.solve(start, seed, advance, prune=prune, held=held, checkpoint=self.checkpoint)
        if variational and not hold_points and self._is_doubtful(run):
            # A map fitted to noise can be a local optimum, so a single point gets to compete.
            point = solver.solve(_collapsed(run.values), seed, advance, held=[LOC, SCALE])
            return min(point, run, key=lambda each: each.scores["loss"])
        return run

    def _starter(self, n_dim: int, variational: bool) -> Starter:
        model = self._model(n_dim, variational)
        if not self.blueprint.is_small:
            return Starter(model, self.training)
        firmness = min(obs.prior_firmness for obs in self.blueprint.parts)
        return Starter(model, self.training, SMALL_RADIUS, firmness)

    def _is_doubtful(self, run: Run) -> bool:
        evidence = self.training.evidence
        most = axes.reliability(*self._posterior(run)).max()
        return bool(0 < most < DOUBTFUL_RELIABILITY) and evidence.consistency() < DOUBTFUL_Z

    def _posterior(self, run: Run) -> tuple[np.ndarray, np.ndarray]:
        is_placed = self.training.evidence.is_placed
        return run.values[LOC][is_placed], np.logaddexp(0, run.values[SCALE][is_placed])

    def _without_spare_dimensions(self, run: Run) -> Run:
        kept = np.flatnonzero(axes.is_supported(*self._posterior(run), self.blueprint.is_small))
        values = {
            name: value[:, kept if kept.size else [0]] if name.startswith(_PER_DIMENSION) else value
            for name, value in run.values.items()
        }
        values = values if kept.size else _collapsed(values)
        return run._replace(model=self._model(max(kept.size, 1), True), values=values)

    def _as_earlier(self, run: Run) -> Earlier:
        z = run.values[name_of(run.model, run.model.stimuli.embeddings)]
        return Earlier(run.values, self.blueprint.roster, z)


def _collapsed(values: Values) -> Values:
    """The same weights, with every stimulus surely at one point."""
    return values | {LOC: 0 * values[LOC], SCALE: np.full_like(values[SCALE], axes.NO_SPREAD)}
