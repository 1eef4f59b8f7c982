"""Penalties on weights, added to the mean loss per trial."""

from typing import Any

import keras
from keras import ops

from psiz.keras.backend import Tensor, register


class _Regularizer(keras.regularizers.Regularizer):
    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))


@register
class StimulusNormedL1(_Regularizer):
    """`l1` times the mean L1 norm of a row."""

    def __init__(self, l1: float = 0.0) -> None:
        self.l1 = l1

    def __call__(self, z: Tensor) -> Tensor:
        return self.l1 * ops.sum(ops.abs(z)) / z.shape[0]


@register
class Squeeze(_Regularizer):
    """`rate` times the sum of each dimension's largest magnitude, which empties spare ones."""

    def __init__(self, rate: float = 0.0) -> None:
        self.rate = rate

    def __call__(self, z: Tensor) -> Tensor:
        return self.rate * ops.sum(ops.max(ops.abs(z), axis=0))


@register
class AttentionEntropy(_Regularizer):
    """`rate` times the mean entropy of the rows, which favours attending to few dimensions."""

    def __init__(self, rate: float = 0.0) -> None:
        self.rate = rate

    def __call__(self, w: Tensor) -> Tensor:
        share = w / ops.sum(w, axis=-1, keepdims=True)
        return -self.rate * ops.mean(ops.sum(share * ops.log(share + 1e-12), axis=-1))
