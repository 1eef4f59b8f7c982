"""The axes of a map: turning them to the principal ones, and dropping those without support."""

import numpy as np
import scipy.optimize

from psiz.fitting.optimize.adam import AdamState
from psiz.fitting.optimize.parameters import Parameters
from psiz.keras.initializers import inverse_softplus
from psiz.models import PsychologicalEmbedding

# A dimension's reliability is the share of its variance that the data account for.
MIN_RELIABILITY = 0.1
DOUBTFUL_RELIABILITY = 0.9
SLIGHT_RELIABILITY, SLIGHT_SHARE = 0.55, 0.005  # a dimension below both changes no prediction
NO_SPREAD = -9.0  # an untransformed scale


def reliability(loc: np.ndarray, scale: np.ndarray, again: np.ndarray | None = None) -> np.ndarray:
    """For each dimension, from 0 (all prior) to 1 (known exactly).

    With `again`, the means at another step, the optimiser's own jitter is not taken for signal.
    """
    return np.sum(loc * (loc if again is None else again), axis=0) / np.sum(
        loc**2 + scale**2 + 1e-30, axis=0
    )


def can_move(model: PsychologicalEmbedding) -> bool:
    """Whether shifting and reordering the axes leaves the loss as it is, or lowers it."""
    return model.stimuli.can_move and model.kernel.allows_shift


def can_rotate(model: PsychologicalEmbedding) -> bool:
    return model.stimuli.can_move and model.kernel.allows_rotation


def tidy(
    model: PsychologicalEmbedding,
    parameters: Parameters,
    state: AdamState,
    rows: np.ndarray,
    *,
    prune: bool,
) -> None:
    """Between rounds, make the two moves that gradient steps make only slowly.

    The prior is best when the axes are the principal ones, and a dimension without support only
    adds noise. `rows` are the embedding's rows that the trials show.
    """
    stimuli = model.stimuli
    if stimuli.raw_scale is None or not stimuli.raw_scale.trainable or not can_move(model):
        return
    if len(state.trace) < 2:
        return
    weights = stimuli.loc, stimuli.raw_scale
    loc, raw = (parameters.view(state.x, weight) for weight in weights)
    alive = np.flatnonzero(parameters.view(state.scale, stimuli.loc).any(axis=0))
    if not alive.size:
        return
    part = np.ix_(rows, alive)
    z, scale = loc[part] - loc[part].mean(axis=0), np.logaddexp(0, raw[part])
    before = parameters.view(state.previous_x, stimuli.loc)[part]
    if can_rotate(model):
        turn = _nearest_principal_axes(z)
        z, before, scale = z @ turn, before @ turn, np.sqrt(scale**2 @ turn**2)
        momentum = parameters.view(state.momentum, stimuli.loc)
        momentum[part] = momentum[part] @ turn
    loc[part], raw[part] = z, inverse_softplus(scale)
    support, variance = reliability(z, scale, before), np.sum(z**2, axis=0)
    is_dead = support < MIN_RELIABILITY
    if state.cooling_from:  # it has had its chance to grow
        is_dead |= (support < SLIGHT_RELIABILITY) & (variance < SLIGHT_SHARE * variance.sum())
    dead = alive[is_dead]
    if prune and dead.size:
        loc[:, dead], raw[:, dead] = 0, NO_SPREAD
        for weight in weights:
            parameters.view(state.scale, weight)[:, dead] = 0
        state.keep_exploring = True


def orient(model: PsychologicalEmbedding, is_placed: np.ndarray) -> None:
    """Centre the map and put its longest axes first, each pointing to its longer tail."""
    if not can_move(model):
        return
    z = model.stimuli.moments()[0][is_placed].astype(float)
    z -= z.mean(axis=0)
    turn = np.linalg.eigh(z.T @ z)[1] if can_rotate(model) else np.eye(model.n_dim)
    turn = turn[:, np.argsort(-np.sum((z @ turn) ** 2, axis=0), kind="stable")]
    turn *= np.where(np.sum((z @ turn) ** 3, axis=0) < 0, -1, 1)
    model.stimuli.turn(turn, is_placed)
    for weight in model.kernel.dimension_weights:
        weight.assign(weight.numpy() @ turn**2)


def _nearest_principal_axes(z: np.ndarray) -> np.ndarray:
    """In the order and direction closest to the present axes, which Adam's averages describe."""
    axes = np.linalg.eigh(z.T @ z)[1]
    axes = axes[:, scipy.optimize.linear_sum_assignment(-(axes**2))[1]]
    return axes * np.where(np.diag(axes) < 0, -1, 1)
