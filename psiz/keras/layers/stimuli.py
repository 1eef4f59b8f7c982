"""The points that stand for the stimuli."""

from typing import Any

import keras
import numpy as np
from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, gather, register
from psiz.keras.initializers import inverse_softplus
from psiz.keras.layers.base import Context, Layer, overrides
from psiz.keras.layers.variational import (
    EmbeddingNormalDiag,
    EmbeddingVariational,
    NormalTable,
    all_rows,
    drawing,
    learned_prior_cost,
    posterior_draw,
)

N_MOMENT_DRAWS = 200


@register
class Stimuli(Layer):
    """Coordinates by stimulus index, from 0. Nothing else reads the embedding inside.

    It gives the points, starts itself, costs its prior and turns its axes.

    Parameters
    ----------
    embedding : keras.layers.Embedding, EmbeddingVariational or EmbeddingNormalDiag
        One row per stimulus, after a spare row 0 if it has ``mask_zero=True``.
    n_group : int
        The number of separate maps. The embedding has one block of rows for each.
    group_level : 0, 1 or 2
        What picks the map: nothing, `group_id` or `agent_id`. By default `group_id`, if there
        are several maps.
    """

    has_features = False  # whether it can place a stimulus that is in no trial
    relative_step = 1.0  # of Adam on the points

    def __init__(
        self, embedding: Any, n_group: int = 1, group_level: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if isinstance(embedding, EmbeddingNormalDiag):
            embedding = EmbeddingVariational(embedding)
        if not isinstance(embedding, keras.layers.Embedding | EmbeddingVariational):
            raise TypeError(
                f"stimuli must be a Keras Embedding or an EmbeddingVariational; got {embedding!r}."
            )
        if not embedding.built:
            embedding.build(None)
        self.embedding = embedding
        self.n_group = checks.count("n_group", n_group)
        self.group_level = int(n_group > 1) if group_level is None else group_level
        checks.option("group_level", self.group_level, [0, 1, 2])
        if embedding.input_dim % n_group:
            raise ValueError(
                f"The embedding's {embedding.input_dim} rows do not split into n_group={n_group}."
            )
        self.n_stimuli = embedding.input_dim // n_group - int(embedding.mask_zero)
        self.n_dim = embedding.output_dim
        if not self.trainable:
            self.trainable = False

    @classmethod
    def blank(cls, n_stimuli: int, n_dim: int, *, variational: bool) -> "Stimuli":
        """Every stimulus at the origin."""
        if variational:
            return cls(EmbeddingNormalDiag(n_stimuli, n_dim, loc_initializer="zeros"))
        return cls(
            keras.layers.Embedding(n_stimuli, n_dim, "zeros", name="points", dtype="float32")
        )

    @property
    def has_posterior(self) -> bool:
        return isinstance(self.embedding, EmbeddingVariational)

    @property
    def posteriors(self) -> list[EmbeddingVariational]:
        return [self.embedding] if self.has_posterior else []

    @property
    def random_tables(self) -> list[NormalTable]:
        """The tables that one posterior draw takes noise for."""
        return [*self.posteriors]

    @property
    def loc(self) -> keras.Variable:
        """The weight that holds the points, or their posterior means, mask rows included."""
        return self.embedding.loc if self.has_posterior else self.embedding.embeddings

    embeddings = loc  # as in Keras's layer

    @property
    def raw_scale(self) -> keras.Variable | None:
        """The weight whose softplus is the posterior's deviations."""
        return self.embedding.raw_scale if self.has_posterior else None

    @property
    def dimension_weights(self) -> list[keras.Variable]:
        """The weights that have a column for each dimension."""
        return [self.loc, self.raw_scale] if self.has_posterior else [self.loc]

    @property
    def is_plain(self) -> bool:
        """Whether the points are the rows of `loc`, which no subclass has changed."""
        if overrides(self, "call", since="table") or overrides(self, "table", since="moments"):
            return False
        if not self.has_posterior:
            return type(self.embedding).call is keras.layers.Embedding.call
        tables = self.embedding, self.embedding.posterior
        return not any(overrides(each, "call", "table", since="moments") for each in tables)

    @property
    def can_move(self) -> bool:
        """Whether shifting and turning the points leaves their prior as it is, or suits it."""
        is_free = self.loc.trainable and not self.loc.constraint and not self.loc.regularizer
        has_own_prior = self.has_posterior and self.embedding.prior is not None
        return is_free and self.is_plain and self.n_group == 1 and not has_own_prior

    def call(self, index: Tensor) -> Tensor:
        return gather(self.table(), ops.cast(index, "int32"))

    def table(self) -> Tensor:
        """(n_group * n_stimuli, n_dim): one map after another, without mask rows."""
        if self.has_posterior:
            rows = all_rows(self.embedding)
        elif type(self.embedding).call is keras.layers.Embedding.call:
            rows = ops.convert_to_tensor(self.loc)
        else:
            rows = self.embedding(ops.arange(self.embedding.input_dim, dtype="int32"))
        rows = ops.cast(rows, "float32")
        return gather(rows, self._weight_rows()) if self.embedding.mask_zero else rows

    def points(self) -> Tensor:
        """The `table` as a call gives it."""
        return all_rows(self)

    def row(self, index: Tensor, context: Context) -> Tensor:
        """The rows of `points` for (..., n_trial) stimuli, on each trial's own map."""
        if self.n_group == 1:
            return index
        return index + context.at_level(self.group_level) * self.n_stimuli

    def moments(self, map_id: int = 0) -> tuple[np.ndarray, np.ndarray | None]:
        """One map's (n_stimuli, n_dim) points and, for a posterior, their deviations."""
        rows = map_id * self.n_stimuli + np.arange(self.n_stimuli)
        loc = ops.convert_to_numpy(self.points())[rows]
        if not self.has_posterior:
            return loc, None
        if self.is_plain:
            return loc, ops.convert_to_numpy(self.embedding.moments()[1])[self._weight_rows()[rows]]
        rng, draws = np.random.default_rng(0), []
        for _ in range(N_MOMENT_DRAWS):
            with drawing(posterior_draw(lambda shape: rng.standard_normal(shape, np.float32))):
                draws.append(ops.convert_to_numpy(self.points())[rows])
        return loc, np.std(draws, axis=0)

    def prior_deviations(self, is_judged: np.ndarray) -> np.ndarray:
        """(n_dim,) of the learned prior on each point, given all that the points share."""
        loc, scale = self.moments()
        squares = loc.astype(float) ** 2 + (0 if scale is None else scale**2)
        return np.sqrt(squares[is_judged].mean(axis=0))

    def weight_rows(self, is_placed: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The rows of `loc` that hold these stimuli on the first map."""
        return self._weight_rows()[: self.n_stimuli][is_placed]

    def as_weight(self, per_stimulus: np.ndarray) -> np.ndarray:
        """Spread one row for each stimulus over the rows of `loc`, on every map."""
        table = np.zeros((self.embedding.input_dim, per_stimulus.shape[1]), np.float32)
        table[self._weight_rows()] = np.tile(per_stimulus, (self.n_group, 1))
        return table

    def start(self, z: np.ndarray, deviation: Any) -> list[tuple[keras.Variable, np.ndarray]]:
        """Values for the trainable weights that put the stimuli at `z`, give or take."""
        table = self.as_weight(z)
        if constraint := self.loc.constraint:
            # Shifting keeps all distances, so try that before the constraint cuts anything off.
            shifted = [table, table - table.min(axis=0), table - table.max(axis=0)]
            allowed = [ops.convert_to_numpy(constraint(ops.convert_to_tensor(x))) for x in shifted]
            table = allowed[np.abs(np.subtract(allowed, shifted)).sum(axis=(1, 2)).argmin()]
        values = table, np.full_like(table, inverse_softplus(deviation))
        pairs = zip(self.dimension_weights, values, strict=False)
        return [(weight, value) for weight, value in pairs if weight.trainable]

    def prior_cost(
        self, n_trial: Tensor, is_used: Tensor, point_variance: Tensor, precision: Tensor
    ) -> Tensor:
        """In nats, over the rows of `loc` where `is_used` is 1; None where there is no prior."""
        if precision is not None:
            return 0.5 * ops.sum(ops.square(ops.convert_to_tensor(self.loc)) * precision)
        if self.has_posterior:
            return self.embedding.prior_cost(n_trial, is_used)
        if point_variance is None:
            return None
        n_row = ops.sum(is_used)
        squares = ops.square(ops.cast(self.loc, "float32")) * (is_used / (point_variance * n_row))
        return learned_prior_cost(ops.sum(squares, axis=0) + 1.0, n_row)

    def turn(self, matrix: np.ndarray, is_placed: np.ndarray) -> None:
        """Centre the placed stimuli, and multiply their coordinates by an orthogonal matrix."""
        rows, table = self.weight_rows(is_placed), np.zeros(self.loc.shape)
        z = self.loc.numpy()[rows].astype(float)
        table[rows] = (z - z.mean(axis=0)) @ matrix
        self.loc.assign(table)
        if self.raw_scale is not None:
            variance = np.logaddexp(0, self.raw_scale.numpy()) ** 2
            self.raw_scale.assign(inverse_softplus(np.sqrt(variance @ matrix**2)))

    def reset_to_prior(self, is_unplaced: np.ndarray) -> None:
        """Give the stimuli that no trial showed the prior as their posterior."""
        if self.has_posterior and self.loc.trainable and is_unplaced.any():
            self.embedding.reset_to_prior(self.as_weight(is_unplaced[:, None])[:, 0] > 0)

    def _weight_rows(self) -> np.ndarray:
        rows = np.arange(self.embedding.input_dim, dtype=np.int32).reshape(self.n_group, -1)
        return rows[:, int(self.embedding.mask_zero) :].ravel()
