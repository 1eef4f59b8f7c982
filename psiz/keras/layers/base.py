"""What psiz's layers share."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import keras
from keras import ops

from psiz.keras.backend import Tensor

# Gives standard normal noise of a shape. None stands for no noise: the posterior mean.
Draw = Callable[[tuple[int, ...]], Tensor] | None

NEVER = -1e9  # the log similarity of padding; finite, so that gradients stay finite


class Configurable:
    """Saves a layer by its constructor's arguments, which it keeps under the same names."""

    name: str
    trainable: bool

    def get_config(self) -> dict[str, Any]:
        parameters = inspect.signature(type(self).__init__).parameters.values()
        names = [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD][1:]
        if missing := [name for name in names if not hasattr(self, name)]:
            raise NotImplementedError(
                f"To be saved, {type(self).__name__} needs a get_config method, or to keep its "
                f"arguments as attributes of the same name: {', '.join(missing)}."
            )
        config = {name: getattr(self, name) for name in names} | {"trainable": self.trainable}
        return keras.saving.serialize_keras_object(config)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{k: keras.saving.deserialize_keras_object(v) for k, v in config.items()})


class Layer(Configurable, keras.layers.Layer):
    """A layer that makes its weights when it is constructed."""

    def __init__(self, *, name: str | None = None, **kwargs: Any) -> None:
        # Keras would number the layers, and TensorFlow keeps 35 kB for each new name of a weight.
        super().__init__(name=name or type(self).__name__, **kwargs)

    def build(self, input_shape: Any = None) -> None:
        pass

    def add_scalar(
        self, name: str, initializer: Any, default: float, constraint: Any, trainable: bool = True
    ) -> keras.Variable:
        """Add one number. `initializer` may be a Keras initializer, a number, or None."""
        initializer = default if initializer is None else initializer
        if isinstance(initializer, int | float):
            initializer = keras.initializers.Constant(float(initializer))
        return self.add_weight(
            shape=(),
            name=name,
            initializer=initializer,
            constraint=constraint,
            trainable=trainable and self.trainable,
        )


def log_sum_exp(x: Tensor) -> Tensor:
    """Over the first axis, in fewer steps than ``keras.ops.logsumexp``: `x` is always finite."""
    if x.shape[0] == 1:
        return ops.squeeze(x, 0)
    top = ops.stop_gradient(ops.max(x, axis=0))
    return top + ops.log(ops.sum(ops.exp(x - top), axis=0))


def power(base: Tensor, exponent: Tensor) -> Tensor:
    """For a base of zero or more. Quicker than ``**``, and its gradient is finite at zero."""
    return ops.exp(exponent * ops.log(base + 1e-36))
