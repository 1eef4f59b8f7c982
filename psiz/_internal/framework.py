"""Keep TensorFlow's log lines away from the user."""

import importlib
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from psiz._internal import extras

_WANTS_LOGS = os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0"
_stderr_lock = threading.RLock()


@contextmanager
def hold_logs() -> Iterator[None]:
    """Hold back what is written to stderr, and show it only if the block fails.

    Some lines come from C++ whatever the log level, so the file descriptor itself is moved.
    """
    if _WANTS_LOGS:
        yield
        return
    with _stderr_lock, tempfile.TemporaryFile() as log:
        sys.stderr.flush()
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield
        except Exception:
            log.seek(0)
            os.write(stderr, log.read())
            raise
        finally:
            sys.stderr.flush()
            os.dup2(stderr, 2)
            os.close(stderr)


def import_quietly(name: str) -> ModuleType:
    """Import TensorFlow or Keras with no start-up lines, and GPU memory that grows on demand."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if os.environ.get("KERAS_BACKEND") == "jax":
        extras.require("jax", "KERAS_BACKEND=jax")
    with hold_logs():
        return importlib.import_module(name)
