"""A model as plain data: a JSON description and named arrays."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import keras
import numpy as np

from psiz.keras.weights import (
    Values,
    get_values,
    named_layers,
    named_weights,
    set_values,
    structural,
)

# What a description may name besides registered classes. None of these runs or reads anything.
_KERAS_MODULES = {"keras.initializers", "keras.regularizers", "keras.constraints"}
_KERAS_CLASSES = {"Embedding", "Dense", "Activation", "DTypePolicy"}
_PLAIN_DATA = {"__tuple__", "__numpy__", "__tensor__"}


def describe(model: keras.Model) -> str:
    """The model's structure as JSON, without its weights."""
    description = keras.saving.serialize_keras_object(model)
    description.pop("compile_config", None)
    frozen = [name for name, weight in named_weights(model).items() if not weight.trainable]
    known = {**keras.saving.get_custom_objects(), **own_classes(model)}
    if strange := [entry for entry in _entries(description) if not _is_allowed(entry, known)]:
        raise ValueError(
            f"A model with {_name(strange[0])!r} in it cannot be saved or copied without storing "
            "code. Write that part as a subclass of keras.layers.Layer."
        )
    return json.dumps({"model": description, "frozen": frozen})


def own_classes(model: keras.Model) -> dict[str, Any]:
    """The user's own layers, constraints, regularizers and initializers in a model, by name."""
    parts: list[Any] = list(named_layers(model).values())
    for weight in model.weights:
        parts += [weight.constraint, weight.regularizer]
    parts += [
        value
        for layer in named_layers(model).values()
        for value in vars(layer).values()
        if isinstance(value, keras.initializers.Initializer)
    ]
    classes = [part if hasattr(part, "__name__") else type(part) for part in parts if part]
    return {
        cls.__name__: cls
        for cls in classes
        if cls.__module__.split(".")[0] not in ("psiz", "keras")
    }


def take_apart(model: keras.Model) -> tuple[str, Values, dict[str, Any]]:
    """The arguments of `rebuild` that copy a model."""
    return describe(model), get_values(model), own_classes(model)


def rebuild(
    description: str, values: Mapping[str, np.ndarray], custom_objects: Mapping[str, Any]
) -> Any:
    """Invert `take_apart`. It imports nothing, and makes only classes that are known already."""
    parsed = json.loads(description)
    known = {**keras.saving.get_custom_objects(), **custom_objects}
    for entry in _entries(parsed["model"]):
        if not _is_allowed(entry, known):
            name = _name(entry)
            raise ValueError(
                f"The model uses {name!r}, which is not part of psiz, and loading runs no code "
                f"from the file. If it is yours, pass custom_objects={{{name!r}: {name}}}."
            )
        if _is_registered(entry, known):
            entry["module"] = None  # so that Keras has nothing to import
    with keras.saving.custom_object_scope(dict(custom_objects)):
        model = keras.saving.deserialize_keras_object(parsed["model"], safe_mode=True)
    set_values(model, values)
    for name, weight in named_weights(model).items():
        weight.trainable = name not in parsed["frozen"]
    return model


@structural
def signature(model: keras.Model) -> Any:
    """Equal for two models that compute the same function of their weights."""
    layers = named_layers(model)
    structure: list[Any] = [
        (path, type(each), _plain_settings(each)) for path, each in layers.items()
    ]
    is_known = all(
        type(each).__module__.startswith("psiz.") or type(each) is keras.layers.Embedding
        for each in layers.values()
    )
    if not is_known or own_classes(model):
        structure.append(id(model))  # a user's layer may hold more than its attributes show
    return tuple(structure), tuple(
        (name, tuple(w.shape), w.trainable, _settings(w.constraint), _settings(w.regularizer))
        for name, w in named_weights(model).items()
    )


def _plain_settings(layer: keras.layers.Layer) -> str:
    settings = {
        name: value
        for name, value in vars(layer).items()
        if isinstance(value, int | float | str | np.ndarray)
        and not (name.startswith("_") or name.endswith("_initializer") or name in ("name", "built"))
    }
    return repr(settings)  # a rating scale comes with the trials


def _settings(part: Any) -> Any:
    return part and (type(part), repr(vars(part)))


def _entries(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict) and "class_name" in node:
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _entries(child)


def _name(entry: dict[str, Any]) -> str:
    return str(entry["config" if entry["class_name"] == "function" else "class_name"])


def _is_registered(entry: dict[str, Any], known: Mapping[str, Any]) -> bool:
    return entry.get("registered_name") in known or _name(entry) in known


def _is_allowed(entry: dict[str, Any], known: Mapping[str, Any]) -> bool:
    name, module = _name(entry), entry.get("module")
    is_stock = module in _KERAS_MODULES or (
        module in ("keras", "keras.layers") and name in _KERAS_CLASSES
    )
    return is_stock or name in _PLAIN_DATA or _is_registered(entry, known)
