"""One model for each kind of trial, and one for several at once."""

from collections.abc import Sequence
from typing import Any

from psiz.keras.backend import register
from psiz.keras.layers import (
    ArrangeBehavior,
    Behavior,
    Kernel,
    Lapse,
    OddOneOutBehavior,
    QuadrupletBehavior,
    RankBehavior,
    RateBehavior,
    Sensitivity,
    SortBehavior,
)
from psiz.models.base import PsychologicalEmbedding


@register
class Rank(PsychologicalEmbedding):
    """A model of rank trials. See `PsychologicalEmbedding`."""

    default_behavior = RankBehavior


@register
class OddOneOut(PsychologicalEmbedding):
    """A model of odd-one-out trials. See `PsychologicalEmbedding`."""

    default_behavior = OddOneOutBehavior


@register
class Rate(PsychologicalEmbedding):
    """A model of ratings. See `PsychologicalEmbedding`."""

    default_behavior = RateBehavior


@register
class Sort(PsychologicalEmbedding):
    """A model of free sorts. See `PsychologicalEmbedding`."""

    default_behavior = SortBehavior


@register
class Arrange(PsychologicalEmbedding):
    """A model of arrangements. See `PsychologicalEmbedding`."""

    default_behavior = ArrangeBehavior


@register
class Quadruplet(PsychologicalEmbedding):
    """A model of choices between two pairs. See `PsychologicalEmbedding`."""

    default_behavior = QuadrupletBehavior


@register
class Joint(PsychologicalEmbedding):
    """One map and kernel under several behaviours. Fit and score it through a `Proxy`."""

    def __init__(
        self,
        stimuli: Any,
        kernel: Kernel | None = None,
        behaviors: Sequence[Behavior] = (),
        n_sample: int = 1,
        sensitivity: Sensitivity | None = None,
        lapse: Lapse | None = None,
        **kwargs: Any,
    ) -> None:
        if not behaviors:
            raise ValueError("behaviors must list a behaviour layer for each kind of trial.")
        super().__init__(stimuli, kernel, behaviors[0], n_sample, sensitivity, lapse, **kwargs)
        self.behaviors.extend(behaviors[1:])

    def call(self, inputs: Any, training: bool = False) -> Any:
        if len(self.behaviors) == 1:
            return super().call(inputs)
        raise NotImplementedError(
            "A joint model has no Keras inputs, so it takes no optimizer or callbacks. "
            "Use psiz.models.Proxy(model).fit([...]) and .log_prob(obs)."
        )


def model_for(behaviors: Sequence[Behavior], **layers: Any) -> PsychologicalEmbedding:
    """The most specific model class around these layers."""
    for cls in (Rank, OddOneOut, Rate, Sort, Arrange, Quadruplet):
        if [type(behavior) for behavior in behaviors] == [cls.default_behavior]:
            return cls(behavior=behaviors[0], **layers)
    if len(behaviors) == 1:
        return PsychologicalEmbedding(behavior=behaviors[0], **layers)
    return Joint(behaviors=behaviors, **layers)
