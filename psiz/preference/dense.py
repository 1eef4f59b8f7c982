"""Train a small dense network with Keras, and apply its weights without Keras."""

import functools
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special

from psiz import progress
from psiz._internal import checks
from psiz._internal.framework import import_quietly

ACTIVATIONS = {"linear": lambda x: x, "relu": lambda x: np.maximum(x, 0), "sigmoid": special.expit}
FEWEST_UPDATES, MOST_UPDATES = 3_000, 30_000
UPDATES_PER_ROUND = 128
MAX_UNITS = 4096

Layers = list[tuple[int, str]]  # units and activation


def layers_of(name: str, units: Sequence[int], activation: str | Sequence[str]) -> Layers:
    """Check layer sizes, with one activation for all or one for each."""
    sizes = [checks.count(name, size, high=MAX_UNITS) for size in np.atleast_1d(units).tolist()]
    names = [activation] * len(sizes) if isinstance(activation, str) else list(activation)
    if len(names) != len(sizes):
        raise ValueError(f"{name} has {len(sizes)} layers, but there are {len(names)} activations.")
    for each in names:
        checks.option("activation", each, ACTIVATIONS)
    return list(zip(sizes, names, strict=True))


def forward(inputs: np.ndarray, weights: Sequence[np.ndarray], names: Sequence[str]) -> np.ndarray:
    """Apply the layers with these activations. `weights` alternates kernels and biases."""
    outputs = []
    for values in np.split(inputs, range(10_000, len(inputs), 10_000)):
        for layer, name in enumerate(names):
            values = ACTIVATIONS[name](values @ weights[2 * layer] + weights[2 * layer + 1])
        outputs.append(values)
    return np.concatenate(outputs)


def train(
    features: np.ndarray,
    examples: np.ndarray,
    layers: Layers,
    loss: str,
    *,
    usual_epochs: int,
    settings: Any,
) -> list[np.ndarray]:
    """Run Adam over `examples`: pairs of rows of `features`, or single rows to reconstruct.

    `settings` is the estimator, with its epochs, batch_size, learning_rate, error_threshold
    and seed.
    """
    batch_size = checks.count("batch_size", settings.batch_size, high=4096)
    rate = checks.number("learning_rate", settings.learning_rate, strict=True)
    threshold = checks.number("error_threshold", settings.error_threshold)
    per_epoch = math.ceil(len(examples) / batch_size)
    if settings.epochs is None:
        n_update = min(max(usual_epochs * per_epoch, FEWEST_UPDATES), MOST_UPDATES)
    else:
        n_update = checks.count("epochs", settings.epochs) * per_epoch

    # Inputs of zero change nothing, so padding lets feature selection reuse one compiled program.
    n_feature = features.shape[1]
    padding = 0 if loss == "squared" else -n_feature % 16
    inputs = np.pad(features.astype(np.float32), ((0, 0), (0, padding)))
    rng = np.random.default_rng(settings.seed)
    weights = _glorot([n_feature, *(units for units, _ in layers)], rng)
    weights[0] = np.pad(weights[0], ((0, padding), (0, 0)))
    weights[-2] *= 0.1  # a nearly flat start leaves no random utility to unlearn
    trainer, adam = _trainer(inputs.shape[1], tuple(layers), loss)
    state = [[array, np.zeros_like(array), np.zeros_like(array)] for array in weights]

    queue = np.empty(0, int)
    round_size = UPDATES_PER_ROUND * batch_size
    with progress.track("Training the network", n_update, verbose=0) as advance:
        for done in range(0, n_update, UPDATES_PER_ROUND):
            if len(queue) < round_size:
                epochs = np.tile(np.arange(len(examples)), (round_size // len(examples) + 1, 1))
                queue = np.concatenate([queue, rng.permuted(epochs, axis=1).ravel()])
            batches = inputs[examples[queue[:round_size]]]
            queue = queue[round_size:]
            count = min(UPDATES_PER_ROUND, n_update - done)
            shaped = batches.reshape(UPDATES_PER_ROUND, -1, inputs.shape[1])
            steps = np.arange(done + 1, done + UPDATES_PER_ROUND + 1)
            rates = (rate * adam.bias_correction(steps)).astype(np.float32)
            state, error = trainer.predict_on_batch([state, shaped, rates, np.array(count, "i4")])
            advance(count)
            if not np.isfinite(error):
                raise ValueError(
                    "Training diverged. Normalise the features, or lower learning_rate."
                )
            if error <= threshold:
                break
    first, *rest = (array.astype(float) for array, _, _ in state)
    return [first[:n_feature], *rest]


def _glorot(widths: list[int], rng: np.random.Generator) -> list[np.ndarray]:
    weights = []
    for fan_in, fan_out in pairwise(widths):
        limit = math.sqrt(6 / (fan_in + fan_out))
        weights += [rng.uniform(-limit, limit, (fan_in, fan_out)), np.zeros(fan_out)]
    return [array.astype(np.float32) for array in weights]


@functools.lru_cache(maxsize=16)
def _trainer(n_input: int, layers: tuple[tuple[int, str], ...], loss: str) -> Any:
    """A compiled round of updates, which folds and threads share as it holds no state."""
    keras = import_quietly("keras")
    from psiz.keras.adam import Adam

    ops, adam = keras.ops, Adam()
    network = keras.Sequential(
        [keras.Input((n_input,), dtype="float32")]
        + [keras.layers.Dense(*layer, dtype="float32") for layer in layers]
    )

    network.dtype_policy = "float32"

    def error(weights: Any, batch: Any) -> Any:
        outputs, _ = network.stateless_call(weights, [], batch)
        if loss == "squared":
            return ops.mean(ops.square(outputs - batch))
        lead = ops.reshape(outputs, (-1, 2)) @ np.array([[1], [-1]], "float32")
        return ops.mean(ops.relu(1 - lead) if loss == "hinge" else ops.softplus(-lead))

    class Trainer(keras.Model):  # type: ignore[name-defined]
        def call(self, inputs: Any) -> Any:
            start, batches, rates, count = inputs

            def update(step: Any, carried: Any) -> Any:
                state, total = carried
                weights, batch = [each[0] for each in state], batches[step]
                changes = zip(state, ops.grad(error)(weights, batch), strict=True)
                state = [adam.update(each, gradient, rates[step]) for each, gradient in changes]
                return [state, total + error(weights, batch)]

            state, total = ops.fori_loop(0, count, update, [start, ops.zeros((), "float32")])
            return state, total / ops.cast(count, "float32")

    trainer = Trainer(dtype="float32")
    trainer.built = True
    trainer.compile(optimizer=None, jit_compile=True)
    return trainer, adam
