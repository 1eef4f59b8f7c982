"""The one loss that every optimiser minimises: mean surprise per judgment, plus the priors."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from psiz.fitting.compiled import padded_size
from psiz.fitting.evidence import Evidence
from psiz.fitting.parameters import Parameters
from psiz.fitting.roster import Matched
from psiz.keras import backend
from psiz.keras.backend import Tensor
from psiz.models import PsychologicalEmbedding, blocks
from psiz.models.training import Prior
from psiz.trials import Block
from psiz.trials.base import first_seen_codes

MAX_FULL_BATCH_PAIRS = 300_000
MIN_BATCH_PAIRS = 64_000
STEPS_PER_PASS = 48


class Loss:
    """The loss as a function of tensors alone, so that a compiled copy holds no trials."""

    def __init__(self, model: PsychologicalEmbedding, plan: blocks.Plan) -> None:
        self.model, self.plan, self.parameters = model, plan, Parameters(model)

    def __call__(
        self,
        x: Tensor,
        batches: Sequence[Mapping[str, Tensor]],
        constants: Mapping[str, Any],
        noise: Tensor = None,
    ) -> Tensor:
        weights = self.parameters.weights
        values = self.parameters.from_free(x) | dict(constants["fixed"])
        with keras.StatelessScope([(weights[name], value) for name, value in values.items()]):
            given, draw = (self.model, self.plan, batches), blocks.draw_from(noise)
            log_s = blocks.log_similarities(*given, draw)
            log_probs = blocks.log_probs(*given, blocks.perceived(*given, log_s, draw))
            terms = [
                ops.sum(log_prob * batch["minus_weight"])
                for log_prob, batch in zip(log_probs, batches, strict=True)
            ]
            terms.append(Prior(**constants["prior"]).cost(self.model))
        terms += [
            weights[name].regularizer(values[name])
            for name in self.parameters.trained
            if weights[name].regularizer
        ]
        if self.parameters.n_loose:
            stray = (x[: self.parameters.n_loose] - constants["anchor"]) * constants["tether"]
            terms.append(ops.sum(stray * stray))
        return sum(terms[1:], terms[0])


class Problem(NamedTuple):
    """A loss and its arguments, on the device."""

    loss: Loss
    batches: list[dict[str, Tensor]]
    constants: dict[str, Any]
    pairs_per_step: int

    @property
    def n_batch(self) -> int:
        return self.batches[0]["minus_weight"].shape[0]


class TrainingSet:
    """The trials to fit, in blocks, with identical ones merged."""

    def __init__(self, matched: Sequence[Matched], model: PsychologicalEmbedding) -> None:
        self.matched = matched
        self.weight = sum(float(part.obs.weight.sum()) for part in matched)
        self.blocks = [(part, block) for part in matched for block in part.obs.blocks()]
        self.evidence = Evidence([(part.obs, b) for part, b in self.blocks], model.n_stimuli)

    def batches(
        self, model: PsychologicalEmbedding, rng: np.random.Generator
    ) -> tuple[blocks.Plan, list[dict[str, Tensor]], int]:
        """The plan, each block's arrays with minibatches on a first axis, and pairs per step."""
        merged = [(part, *_merge(model, part, block)) for part, block in self.blocks]
        sized = [(part.part, block) for part, block, _ in merged]
        n_pair = blocks.count_pairs(model, sized)
        n_batch = 1
        if n_pair > MAX_FULL_BATCH_PAIRS:
            n_batch = min(n_pair // MIN_BATCH_PAIRS, STEPS_PER_PASS)
            n_batch = min(n_batch, max(len(block.rows) for _, block in sized))
        # Accelerators multiply matrices in reduced precision, which would spoil short distances.
        plan = blocks.make_plan(model, sized, n_batch=n_batch, may_round=backend.on_cpu())
        batches = []
        for part, block, weight in merged:
            n_trial = len(block.rows)
            size = padded_size(-(-n_trial // n_batch), 16)
            order = np.arange(size * n_batch).reshape(size, n_batch).T  # padding is shared out
            is_trial = order < n_trial
            order = (rng.permutation(n_trial) if n_batch > 1 else np.arange(n_trial))[
                order % n_trial
            ]
            pieces = [block.take(rows) for rows in order]
            arrays = [blocks.encode(model, plan, part.obs, b, part.group[b.rows]) for b in pieces]
            del pieces
            batch = {name: np.stack([each.pop(name) for each in arrays]) for name in [*arrays[0]]}
            minus_weight = weight[order] * is_trial * (-n_batch / self.weight)
            batches.append(backend.to_tensors(batch | {"minus_weight": minus_weight.astype("f4")}))
        return plan, batches, n_pair // n_batch


def _merge(model: PsychologicalEmbedding, part: Matched, block: Block) -> tuple[Block, np.ndarray]:
    """Small studies repeat trials a lot. Return each once, with its total weight."""
    weight = part.obs.weight[block.rows]
    if model.n_stimuli ** block.config[0] > 200 * len(weight):
        return block, weight
    levels = [*model.n_groups, *[3] * (model.n_person is not None)]
    columns = [*block.stimuli, *part.group[block.rows][:, levels].T]
    for response in block.response.values():
        columns += [np.unique(row, return_inverse=True)[1] for row in np.atleast_2d(response)]
    codes, first = first_seen_codes(columns)
    return block.take(first), np.bincount(codes, weight)
