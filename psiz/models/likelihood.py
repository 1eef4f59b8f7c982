"""The one path from points to probabilities: stimuli, then the kernel, then the response."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, gather, gather_numbers
from psiz.keras.layers import Kernel, Stimuli
from psiz.keras.layers.base import Context
from psiz.keras.layers.behavior import Batch, Config
from psiz.keras.layers.variational import Draw, posterior_draw
from psiz.models.response import Response
from psiz.trials import Block, Observations

MAX_TABLE_ENTRIES = 2**24


class Route(NamedTuple):
    """All that a compiled function fixes about its trials, besides their number."""

    blocks: tuple[tuple[int, Config], ...] = ()  # each block's response and configuration
    tabulate: str | None = None  # "distance" or "similarity" of all pairs; None gathers the points
    is_euclidean: bool = False
    by_product: bool = False  # whether the table comes from a matrix product


class Likelihood(NamedTuple):
    """A model's three parts, run on blocks of trials. `drawing` sets which draw they use."""

    stimuli: Stimuli
    kernel: Kernel
    responses: Sequence[Response]

    def count_pairs(self, blocks: Sequence[tuple[int, Block]]) -> int:
        """How many similarities these blocks, each with the index of its response, need."""
        kinds = [response.behavior.observations for response in self.responses]
        return sum(
            len(kinds[part].pair_columns(block.config[0])[0]) * len(block.rows)
            for part, block in blocks
        )

    def route(
        self, blocks: Sequence[tuple[int, Block]], *, n_batch: int = 1, may_round: bool = False
    ) -> Route:
        """Choose the cheapest way to the similarities of one batch.

        `may_round` allows distances from inner products, which lose precision near zero.
        """
        n_pair, n_dim = self.count_pairs(blocks) / n_batch, self.stimuli.n_dim
        n_entry = self.kernel.n_weighting * self._n_row**2
        is_euclidean = self.kernel.is_euclidean
        by_product = self.kernel.has_product_table or (is_euclidean and may_round)
        reach = n_pair * (max(1, n_dim / 2) if by_product else 1)
        most = min(reach, MAX_TABLE_ENTRIES / (1 if by_product else n_dim / 4))
        tabulate = None
        if self.kernel.has_table and n_entry <= most:
            tabulate = "similarity" if n_entry <= n_pair else "distance"
        configs = tuple((part, block.config) for part, block in blocks)
        return Route(configs, tabulate, is_euclidean, by_product and tabulate is not None)

    def encode(
        self, route: Route, part: int, obs: Observations, block: Block, context: Context
    ) -> dict[str, np.ndarray]:
        """The batch of arrays for a block of trials. `context` is that of all of `obs`."""
        context = context.take(block.rows)
        rows = self.stimuli.row(np.maximum(block.stimuli, 0), context)
        first, second = obs.pair_columns(len(rows))
        a, b = rows[first if first.any() else [0]], rows[second]  # a shared query is gathered once
        batch = self.responses[part].encode(obs, block, context)
        if route.tabulate:
            pair = (self.kernel.weighting(context) * self._n_row + a) * self._n_row + b
            return batch | {"pair": pair}
        batch |= {"first": a, "second": b}
        return batch | context._asdict() if self.kernel.reads_context else batch

    def log_similarities(self, route: Route, batches: Sequence[Batch]) -> list[Tensor]:
        """(n_pair, n_trial) for each block."""
        kernel, z = self.kernel, self.stimuli.points()
        if route.tabulate is None:
            return [
                kernel.log_similarity_between(
                    gather(z, batch["first"]),
                    gather(z, batch["second"]),
                    Context(*map(batch.get, Context._fields)),
                    route.is_euclidean,
                )
                for batch in batches
            ]
        table = kernel.pair_table(z, route.is_euclidean, route.by_product)
        if route.tabulate == "similarity":
            table = kernel.log_similarity_of_entries(table, route.is_euclidean)
            return [gather_numbers(table, batch["pair"]) for batch in batches]
        entries = (gather_numbers(table, batch["pair"]) for batch in batches)
        return [kernel.log_similarity_of_entries(each, route.is_euclidean) for each in entries]

    def log_probs(self, route: Route, batches: Sequence[Batch]) -> list[Tensor]:
        """(n_trial,) for each block. A batch's `blur` is added to its log similarities."""
        each = zip(route.blocks, self.log_similarities(route, batches), batches, strict=True)
        return [
            self.responses[part].log_prob(
                log_s + batch["blur"] if "blur" in batch else log_s, config, batch
            )
            for (part, config), log_s, batch in each
        ]

    def padded_log_prob(self, inputs: Batch) -> Tensor:
        """(n_trial,) for the mixed, padded trials of ``obs.as_dataset()``."""
        shown = ops.transpose(ops.cast(inputs["stimulus_set"], "int32"))
        context, response = Context.from_columns(inputs["group"]), self.responses[0]
        rows = self.stimuli.row(ops.maximum(shown, 0), context)
        first, second = response.behavior.observations.pair_columns(shown.shape[0])
        pairs = {"first": gather(rows, first), "second": gather(rows, second)}
        (log_s,) = self.log_similarities(Route(), [pairs | context._asdict()])
        is_present = ops.minimum(gather(shown, first), gather(shown, second)) >= 0
        return response.padded_log_prob(log_s, is_present, {**inputs, "person": context.person})

    @property
    def _n_row(self) -> int:
        return self.stimuli.n_group * self.stimuli.n_stimuli


def draw_from(noise: Tensor) -> Draw | None:
    """The draw that takes consecutive pieces of a flat vector of standard normal values."""
    used = 0

    def piece(shape: tuple[int, int]) -> Tensor:
        nonlocal used
        start, used = used, used + shape[0] * shape[1]
        return ops.reshape(noise[start:used], shape)

    return None if noise is None else posterior_draw(piece)
