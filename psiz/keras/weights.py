"""A layer's weights by names that last, as files and fits hold them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

import keras
import numpy as np

Values = dict[str, np.ndarray]

# The name under which a file holds the weights of each of these attributes of psiz's own layers.
# Renaming an attribute changes a key here, and no file. Any other goes by the attribute's name.
STORED_NAMES = {
    "attention": "attention",
    "behaviors": "behaviors",
    "distance": "distance",
    "embedding": "embedding",
    "kernel": "kernel",
    "lapse": "lapse",
    "offset": "offset",
    "personal": "personal",
    "posterior": "posterior",
    "prior": "prior",
    "scale_use": "scale_use",
    "sensitivity": "sensitivity",
    "similarity": "similarity",
    "stimuli": "stimuli",
}


_remembered: ContextVar[dict[Any, Any] | None] = ContextVar("remembered", default=None)

Found = TypeVar("Found")


@contextmanager
def fixed_structure() -> Iterator[None]:
    """Within this, no model gains, loses or freezes a weight, so each is walked only once."""
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


def structural(function: Callable[[Any], Found]) -> Callable[[Any], Found]:
    """Mark a function of a model whose result `fixed_structure` may keep."""

    @wraps(function)
    def remembering(model: Any) -> Found:
        if (known := _remembered.get()) is None:
            return function(model)
        if (key := (function, id(model))) not in known:
            known[key] = function(model), model  # held, so that its id is not used again
        return known[key][0]

    return remembering


def named_layers(layer: keras.layers.Layer, path: str = "") -> dict[str, keras.layers.Layer]:
    """Every layer, once, by its path of `STORED_NAMES`. Unlike Keras's names these never change."""
    found = {id(layer): (path, layer)}
    for name in sorted(name for name in vars(layer) if not name.startswith("_")):
        value, name = vars(layer)[name], STORED_NAMES.get(name, name)
        items = value.items() if isinstance(value, dict) else [(None, value)]
        for key, item in enumerate(value) if isinstance(value, list | tuple) else items:
            if isinstance(item, keras.layers.Layer):
                place = f"{path}{name}/" if key is None else f"{path}{name}/{key}/"
                for inner_path, each in named_layers(item, place).items():
                    found.setdefault(id(each), (inner_path, each))
    return dict(found.values())


@structural
def named_weights(model: keras.layers.Layer) -> dict[str, keras.Variable]:
    """Every weight by a lasting name, such as "kernel/similarity/tau"."""
    weights: dict[str, keras.Variable] = {}
    claimed: set[int] = set()
    for path, layer in reversed(named_layers(model).items()):  # inner layers claim theirs first
        for index, weight in enumerate(layer.weights):
            if id(weight) not in claimed:
                is_named = (
                    not weight.name.startswith("variable") and path + weight.name not in weights
                )
                weights[path + (weight.name if is_named else f"weight_{index}")] = weight
                claimed.add(id(weight))
    return dict(sorted(weights.items()))


def name_of(model: keras.layers.Layer, weight: keras.Variable) -> str:
    return next(name for name, other in named_weights(model).items() if other is weight)


def get_values(model: keras.layers.Layer) -> Values:
    return {name: np.array(weight.numpy()) for name, weight in named_weights(model).items()}


def set_values(model: keras.layers.Layer, values: Mapping[str, np.ndarray]) -> None:
    for name, weight in named_weights(model).items():
        weight.assign(values[name])
