"""What Keras does not abstract: compiling, gradients and devices, for TensorFlow and JAX."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import keras

from psiz._internal.framework import hold_logs

Tensor = Any

register = keras.saving.register_keras_serializable("psiz")

if keras.backend.backend() == "tensorflow":
    import tensorflow as tf

    _tracing_without_xla = ContextVar("tracing_without_xla", default=False)

    with hold_logs():
        tf.config.list_physical_devices()  # probing for a GPU logs an error where there is none

    def gather(table: Tensor, index: Tensor) -> Tensor:
        """Rows of `table`. ``keras.ops.take`` would spend three more passes on negative indices."""
        return tf.gather(table, index)

    def gather_numbers(vector: Tensor, index: Tensor) -> Tensor:
        """`gather` from a vector, at the heart of a fit."""
        if not _tracing_without_xla.get():
            return tf.gather(vector, index)
        numbers = tf.stop_gradient(tf.gather_nd(vector, tf.expand_dims(index, -1)))  # quicker
        # tf.custom_gradient would do, but it keeps every graph that it is used in for good.
        tf.__internal__.record_gradient("PsizGather", [vector, index], (), [numbers])
        return numbers

    @tf.RegisterGradient("PsizGather")
    def _count_into_bins(op: Any, upstream: Tensor) -> list[Tensor]:
        """Outside XLA this is three times quicker than the stock gradient of a gather."""
        vector, index = op.inputs
        # As one row, which one thread adds up, and so always in the same order.
        bins, weights = tf.reshape(index, [1, -1]), tf.reshape(upstream, [1, -1])
        sums = tf.raw_ops.DenseBincount(input=bins, size=vector.shape[0], weights=weights)
        return [tf.reshape(sums, [-1]), None]

    def split(x: Tensor, sizes: list[int]) -> list[Tensor]:
        """Along the first axis. ``keras.ops.split`` would trace twenty steps to find the sizes."""
        return tf.split(x, sizes)

    def inner_products(x: Tensor, y: Tensor) -> Tensor:
        """Of each row of `x` with each row of `y`. A transposed copy would cost more than this."""
        return tf.matmul(x, y, transpose_b=True)

    def value_and_gradient(
        function: Callable[[Tensor], Tensor], x: Tensor
    ) -> tuple[Tensor, Tensor]:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(x)
            value = function(x)
        gradient = tape.gradient(value, x)
        if _tracing_without_xla.get():
            # AddN starts from whichever term's buffer is free, so its rounding varies from run to
            # run. Holding on to the terms fixes the order, and with it the result for a seed.
            sums = [op for op in gradient.graph.get_operations() if op.type == "AddN"]
            terms = [term for op in sums if len(op.inputs) > 2 for term in op.inputs]
            gradient = tf.identity_n([gradient, *terms])[0]
        return value, gradient

    def device() -> str:
        """Where new tensors go, such as "CPU:0". It follows ``tf.device``."""
        return tf.identity(0.0).device.split("device:")[-1]

    def compile_function(function: Callable[..., Any], *, xla: bool) -> Callable[..., Any]:
        """Trace `function` on its first call. Later calls must have the same shapes."""
        traced = layout = None

        def on_flat(*flat: Tensor) -> Any:
            # Flat arguments spare each call TensorFlow's slow matching of nested ones.
            return function(*keras.tree.pack_sequence_as(layout, flat))

        def trace(args: Any) -> Any:
            specs = [tf.TensorSpec(arg.shape, arg.dtype) for arg in keras.tree.flatten(args)]
            if xla:
                wrapped = tf.function(on_flat, autograph=False, jit_compile=True)
                return wrapped.get_concrete_function(*specs)
            token = _tracing_without_xla.set(True)
            try:  # Unlike tf.function, this spends no time looking for side effects to order.
                return tf.compat.v1.wrap_function(on_flat, specs)
            finally:
                _tracing_without_xla.reset(token)

        def call(*args: Any) -> Any:
            nonlocal traced, layout
            # These graphs are many short steps; handing each to a thread costs more than the step.
            executor = None if xla else "SINGLE_THREADED_EXECUTOR"
            with tf.experimental.function_executor_type(executor):
                if traced is not None:
                    return traced(*keras.tree.flatten(args))
                with hold_logs() if xla else nullcontext():
                    layout = keras.tree.map_structure(lambda _: 0, args)
                    traced = trace(args)
                    return traced(*keras.tree.flatten(args))

        return call

    def _rewrite_graphs(enabled: bool) -> bool:
        options = tf.config.optimizer.get_experimental_options()
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": not enabled})
        return not options.get("disable_meta_optimizer", False)

elif keras.backend.backend() == "jax":
    import jax

    def gather(table: Tensor, index: Tensor) -> Tensor:
        return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)

    def gather_numbers(vector: Tensor, index: Tensor) -> Tensor:
        return gather(vector, index)

    def split(x: Tensor, sizes: list[int]) -> list[Tensor]:
        return list(jax.lax.split(x, sizes))

    def inner_products(x: Tensor, y: Tensor) -> Tensor:
        return x @ y.mT

    def value_and_gradient(
        function: Callable[[Tensor], Tensor], x: Tensor
    ) -> tuple[Tensor, Tensor]:
        return jax.value_and_grad(function)(x)

    def device() -> str:
        chosen = jax.device_put(0.0).device
        return f"{chosen.platform.upper()}:{chosen.id}"

    def compile_function(function: Callable[..., Any], *, xla: bool) -> Callable[..., Any]:
        return jax.jit(function)

    def _rewrite_graphs(enabled: bool) -> bool:
        return False

else:
    raise ImportError(
        f"psiz runs on Keras's tensorflow or jax back end, not {keras.backend.backend()}. "
        "Set the environment variable KERAS_BACKEND to one of them."
    )


def on_cpu() -> bool:
    return device().startswith("CPU")


def to_tensors(arrays: Any) -> Any:
    """Put a nested structure of NumPy arrays on the device."""
    return keras.tree.map_structure(keras.ops.convert_to_tensor, arrays)


@contextmanager
def without_overhead() -> Iterator[None]:
    """Pause graph rewriting and garbage collection, either of which can outlast a small fit."""
    was_collecting, was_rewriting = gc.isenabled(), _rewrite_graphs(False)
    gc.disable()
    try:
        yield
    finally:
        if was_rewriting:
            _rewrite_graphs(True)
        if was_collecting:
            gc.enable()
