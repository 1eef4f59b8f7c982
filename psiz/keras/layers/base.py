"""What psiz's layers share."""

import inspect
from typing import Any, NamedTuple, Self

import keras
import numpy as np
from keras import ops

from psiz.keras.backend import Tensor

NEVER = -1e9  # the log similarity of padding; finite, so that gradients stay finite


class Context(NamedTuple):
    """Who answered each trial, as (n_trial,) rows of a model's tables."""

    group: Tensor
    agent: Tensor  # the `agent_id`
    person: Tensor  # the row of every PersonEffect, where 0 is anyone unknown

    @classmethod
    def of(cls, group: Any = 0, agent: Any = 0, person: Any = 0) -> "Context":
        ids = np.broadcast_arrays(np.ravel(group), np.ravel(agent), np.ravel(person))
        return cls(*np.array(ids, np.int32))

    @classmethod
    def from_columns(cls, columns: Tensor) -> "Context":
        """From the Keras input `group`: 0, the group, the agent and, from a Proxy, the person."""
        columns = ops.cast(columns, "int32")
        return cls(columns[:, 1], columns[:, 2], columns[:, 3 if columns.shape[1] > 3 else 0])

    def as_columns(self, library: Any = np) -> Tensor:
        return library.stack([0 * self.group, *self], axis=1)

    def at_level(self, group_level: int) -> Tensor:
        """The ids that a layer of this `group_level` goes by."""
        return self[group_level - 1] if group_level else 0 * self.group

    def take(self, rows: Any) -> "Context":
        return Context(*(ids[rows] for ids in self))


def overrides(layer: Any, *methods: str, since: str) -> bool:
    """Whether a subclass redefined any of `methods` after `since`, a shortcut for them.

    The shortcut would then ignore the change, so it must not be taken.
    """
    for cls in type(layer).__mro__:
        if since in vars(cls):
            return False
        if not vars(cls).keys().isdisjoint(methods):
            return True
    return False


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
        name = name or type(self).__name__
        # Whatever Keras's global precision is, a fit's arrays are float32.
        super().__init__(name=name, **kwargs | {"dtype": "float32"})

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
