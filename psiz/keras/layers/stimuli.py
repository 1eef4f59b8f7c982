"""The points that stand for the stimuli."""

from typing import Any

import keras
import numpy as np
from keras import ops

from psiz._internal import checks
from psiz.keras.backend import Tensor, gather, register
from psiz.keras.layers.base import Draw, Layer
from psiz.keras.layers.variational import EmbeddingNormalDiag, EmbeddingVariational


@register
class Stimuli(Layer):
    """Coordinates by stimulus index, from 0. It hides the mask row of its embedding.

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

    @property
    def posterior(self) -> EmbeddingNormalDiag | None:
        return getattr(self.embedding, "posterior", None)

    @property
    def embeddings(self) -> keras.Variable:
        """The weight that holds the points, or their posterior means, mask rows included."""
        return self.embedding.embeddings if self.posterior is None else self.posterior.loc

    def call(self, index: Tensor) -> Tensor:
        return gather(self.table(), self.row(ops.cast(index, "int32"), 0))

    def table(self, draw: Draw = None) -> Tensor:
        """Every row of the embedding."""
        if self.posterior is None:
            return ops.convert_to_tensor(self.embeddings)
        return self.embedding.table(draw)

    def row(self, index: Tensor, map_id: Tensor) -> Tensor:
        """The row of `table` for a stimulus on one of the maps."""
        offset = int(self.embedding.mask_zero)
        return index + (map_id * (self.n_stimuli + offset) + offset)

    def rows(self, map_id: int = 0) -> np.ndarray:
        """The rows of `table` that hold one map."""
        return self.row(np.arange(self.n_stimuli), map_id)
