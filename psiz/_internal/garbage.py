"""Tuning of Python's garbage collector, for the command and the app. The library never does it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# TensorFlow's import and tracing make millions of lasting objects, which Python would otherwise
# search again after every 700.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def collect_rarely() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """`collect_rarely` until the block ends."""
    before = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        gc.set_threshold(*before)
