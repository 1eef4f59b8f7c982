"""Load TensorFlow or JAX quietly, and leave the process's environment and stderr as they were."""

import importlib
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType

from psiz._internal import extras

# Each is read once, as its framework starts.
_START_UP_SETTINGS = {"TF_CPP_MIN_LOG_LEVEL": "3", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
_LOG_ENTRY = re.compile(
    rb"WARNING: All log messages before absl::InitializeLog.*\n"
    rb"|(?:[IWE]\d{4} [\d:.]+ +\d+|\d{4}-\d\d-\d\d [\d:.]+: [IWE]) \S+\.(?:cc|h):\d+\].*\n"
    rb"(?:=== Source Location Trace.*\n(?:\S+:\d+\r?\n)*\r?\n?)?"
)
_STDERR = 2
_PIPE_BYTES = 2**20  # a read empties the pipe, and so never cuts an entry in two
_DRAIN_SECONDS = 1.0  # a process that started meanwhile may keep the pipe open
_lock = threading.RLock()


def import_quietly(name: str) -> ModuleType:
    """Import TensorFlow or Keras with no start-up lines, and GPU memory that grows on demand.

    One that the user has imported already keeps the user's settings.
    """
    if name in sys.modules:
        return importlib.import_module(name)
    uses_jax = os.environ.get("KERAS_BACKEND") == "jax"
    if uses_jax:
        extras.require("jax", "KERAS_BACKEND=jax")
    with _lock, _default_environment(_START_UP_SETTINGS), hold_logs():
        is_ours = "tensorflow" not in sys.modules
        module = importlib.import_module(name)
        if uses_jax:
            importlib.import_module("jax").devices()
        elif is_ours and "tensorflow" in sys.modules:
            _grow_gpu_memory(sys.modules["tensorflow"])
        return module


@contextmanager
def hold_logs() -> Iterator[None]:
    """Hold back the framework's C++ log entries, and show them only if the block fails.

    Some ignore the log level, so stderr passes through a filter. Whatever else is written to it,
    by any thread or child process, goes on at once.
    """
    held: list[bytes] = []
    with _lock, ExitStack() as restore:
        if os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "0":
            with suppress(OSError):  # a program without a console has no stderr
                restore.enter_context(_filtered_stderr(held))
        try:
            yield
        except Exception:
            restore.close()
            if held:
                os.write(_STDERR, b"".join(held))
            raise


@contextmanager
def _filtered_stderr(held: list[bytes]) -> Iterator[None]:
    original = os.dup(_STDERR)
    source, sink = os.pipe()
    forwarder = threading.Thread(target=_forward, args=(source, os.dup(_STDERR), held), daemon=True)
    forwarder.start()
    os.dup2(sink, _STDERR)
    os.close(sink)
    try:
        yield
    finally:
        os.dup2(original, _STDERR)
        os.close(original)
        forwarder.join(_DRAIN_SECONDS)


def _forward(source: int, target: int, held: list[bytes]) -> None:
    with os.fdopen(source, "rb", buffering=0) as pipe, os.fdopen(target, "wb") as stderr:
        while text := pipe.read(_PIPE_BYTES):
            held += _LOG_ENTRY.findall(text)
            stderr.write(_LOG_ENTRY.sub(b"", text))
            stderr.flush()


@contextmanager
def _default_environment(settings: dict[str, str]) -> Iterator[None]:
    added = {name: value for name, value in settings.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def _grow_gpu_memory(tf: ModuleType) -> None:
    """TensorFlow would claim all of it. ``TF_FORCE_GPU_ALLOW_GROWTH`` overrides this setting."""
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)
