"""Match trials to a model's rows: stimuli, participants and groups go by name."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

from psiz.fitting.result.diagnostics import FitWarning
from psiz.keras.layers.base import Context
from psiz.models import PsychologicalEmbedding
from psiz.trials import Observations
from psiz.trials.parts import judged


class Matched(NamedTuple):
    """Observations in a model's own numbering."""

    obs: Observations
    part: int  # which of the model's responses scores them
    context: Context


def match(model: PsychologicalEmbedding, obs: Observations) -> Matched:
    """Restate trials in the model's numbering, or say why it cannot score them."""
    labels, part = model.labels, _find_behavior(model, obs)
    obs = model.behaviors[part].conform(labels.align(obs))
    context = Context.of(
        labels.group_rows(obs) if 1 in model.n_groups else obs.group_id,
        labels.agent_rows(obs) if 2 in model.n_groups else obs.agent_id,
        labels.person_rows(obs, model.n_person) if model.n_person else 0,
    )
    model.check_ids(obs.stimulus_set, context)
    return Matched(obs, part, context)


def usable(parts: Sequence[Observations]) -> tuple[list[Observations], int]:
    """The trials that a fit learns from, and the number of catch trials left out."""
    kept, n_catch = [], 0
    for obs in parts:
        trials, strays = judged(obs).without_strays()
        if strays:
            warnings.warn(strays, FitWarning, stacklevel=3)
        kept.append(trials)
        if not kept[-1].n_trial:
            why = "has only catch trials and trials of weight 0" if obs.n_trial else "is empty"
            raise ValueError(f"There are no trials to fit: the {type(obs).__name__} {why}.")
        kept[-1].check_informative()
        n_catch += 0 if kept[-1] is obs else int(obs.is_catch.sum())
    return kept, n_catch


def _find_behavior(model: PsychologicalEmbedding, obs: Observations) -> int:
    kinds = [behavior.observations.kind for behavior in model.behaviors]
    candidates = [part for part, kind in enumerate(kinds) if kind == obs.kind]
    if not candidates:
        raise ValueError(f"This model is for {' and '.join(kinds)} trials; got {obs.kind} trials.")
    # A user's own kind may have a built-in one's name.
    own = [part for part in candidates if model.behaviors[part].observations.family is obs.family]
    return min(own or candidates, key=lambda part: model.behaviors[part].mismatch(obs))
