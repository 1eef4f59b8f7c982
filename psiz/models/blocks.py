"""Run a model on unpadded blocks of trials: the path of every fit and score through a Proxy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from keras import ops

from psiz.keras.backend import Tensor, gather, gather_numbers
from psiz.keras.layers import PersonEffect
from psiz.keras.layers.base import Draw
from psiz.models.base import PsychologicalEmbedding
from psiz.trials import Block, Observations

MAX_TABLE_ENTRIES = 2**24


class Plan(NamedTuple):
    """All that a compiled function fixes about its trials, besides their number."""

    blocks: tuple[tuple[int, tuple[int, ...]], ...]  # each block's behaviour and configuration
    tabulate: str | None  # "distance" or "similarity" of all pairs; None gathers the points
    is_euclidean: bool
    by_product: bool  # whether the table comes from a matrix product


def count_pairs(model: PsychologicalEmbedding, blocks: Sequence[tuple[int, Block]]) -> int:
    """How many similarities these blocks, each with the index of its behaviour, need."""
    return sum(
        len(model.behaviors[part].observations.pair_columns(block.config[0])[0]) * len(block.rows)
        for part, block in blocks
    )


def make_plan(
    model: PsychologicalEmbedding,
    blocks: Sequence[tuple[int, Block]],
    *,
    n_batch: int = 1,
    may_round: bool = False,
) -> Plan:
    """Choose the cheapest way to the similarities of one batch.

    `may_round` allows distances from inner products, which lose precision near zero.
    """
    n_pair = count_pairs(model, blocks)
    n_entry = model.kernel.n_weighting * model.stimuli.embedding.input_dim**2
    is_euclidean = model.kernel.distance.is_euclidean
    by_product = is_euclidean and may_round
    reach = n_pair / n_batch * (max(1, model.n_dim / 2) if by_product else 1)
    tabulate = None
    if n_entry <= min(reach, MAX_TABLE_ENTRIES / (1 if by_product else model.n_dim / 4)):
        tabulate = "similarity" if n_entry <= n_pair / n_batch else "distance"
    configs = tuple((part, block.config) for part, block in blocks)
    return Plan(configs, tabulate, is_euclidean, by_product and tabulate is not None)


def encode(
    model: PsychologicalEmbedding, plan: Plan, obs: Observations, block: Block, group: np.ndarray
) -> dict[str, np.ndarray]:
    """The arrays that `log_similarities` and the behaviour read. `group` is the block's own."""
    rows = np.maximum(block.stimuli, 0)
    rows += model.stimuli.row(0, group[:, model.stimuli.group_level])
    first, second = obs.pair_columns(len(rows))
    a, b = rows[first if first.any() else [0]], rows[second]  # a shared query is gathered once
    weighting = model.kernel.weighting(group)
    batch = dict(block.response)
    if plan.tabulate:
        n_row = model.stimuli.embedding.input_dim
        batch["pair"] = (weighting * n_row + a) * n_row + b
    else:
        batch |= {"first": a, "second": b}
        if hasattr(model.kernel, "attention"):
            batch["weighting"] = weighting
    if model.lapse is not None and obs.is_choice:  # a block's trials all have the same outcomes
        batch["chance"] = obs.subset(block.rows[:1]).chance_log_prob().astype(np.float32)
    if model.n_person is not None:
        batch["person"] = PersonEffect.row(group)
    return batch


def log_similarities(
    model: PsychologicalEmbedding, plan: Plan, batches: Sequence[Mapping[str, Tensor]], draw: Draw
) -> list[Tensor]:
    """(n_pair, n_trial) for each block."""
    kernel, distance = model.kernel, model.kernel.distance
    z, w = model.stimuli.table(draw), kernel.attention_table(draw)

    def powered(x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        return distance.powered(x, y, weights, is_euclidean=plan.is_euclidean)

    def finish(values: Tensor) -> Tensor:
        return kernel.log_similarity(distance.root(values, is_euclidean=plan.is_euclidean))

    if plan.tabulate is None:
        return [
            finish(
                powered(
                    gather(z, batch["first"]),
                    gather(z, batch["second"]),
                    None if w is None else gather(w, batch["weighting"]),
                )
            )
            for batch in batches
        ]
    if plan.by_product:
        table = distance.squared_table(z, w)
    else:
        table = powered(ops.expand_dims(z, 1), z, None if w is None else w[:, None, None])
    table = ops.reshape(table, (-1,))
    if plan.tabulate == "distance":
        return [finish(gather_numbers(table, batch["pair"])) for batch in batches]
    table = finish(table)
    return [gather_numbers(table, batch["pair"]) for batch in batches]


def perceived(
    model: PsychologicalEmbedding,
    plan: Plan,
    batches: Sequence[Mapping[str, Tensor]],
    log_s: Sequence[Tensor],
    draw: Draw,
) -> list[Tensor]:
    """Log similarities as each trial's participant acts on them."""
    sensitivity = model.sensitivities(draw)
    return [
        model.behaviors[part].perceive(
            values,
            None if sensitivity is None else gather_numbers(sensitivity, batch["person"]),
            batch.get("person"),
            draw,
        )
        for (part, _), batch, values in zip(plan.blocks, batches, log_s, strict=True)
    ]


def log_probs(
    model: PsychologicalEmbedding,
    plan: Plan,
    batches: Sequence[Mapping[str, Tensor]],
    perceived_log_s: Sequence[Tensor],
) -> list[Tensor]:
    """(n_trial,) for each block."""
    results = []
    for (part, config), batch, log_s in zip(plan.blocks, batches, perceived_log_s, strict=True):
        log_prob, lapse = (
            model.behaviors[part].log_prob(log_s, config, batch),
            model.lapse_for(part),
        )
        results.append(log_prob if lapse is None else lapse.call(log_prob, batch["chance"]))
    return results


def draw_from(noise: Tensor) -> Draw:
    """Hand out consecutive pieces of a flat vector of standard normal values."""
    if noise is None:
        return None
    used = 0

    def draw(shape: tuple[int, ...]) -> Tensor:
        nonlocal used
        start, used = used, used + int(np.prod(shape))
        return ops.reshape(noise[start:used], shape)

    return draw
