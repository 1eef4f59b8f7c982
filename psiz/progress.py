"""Progress bars, and a hook through which a caller can follow or cancel long work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

Listener = Callable[[str, float, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_bar_is_open: ContextVar[bool] = ContextVar("bar_is_open", default=False)


class _CellLine:
    """A stream that keeps only its last line, in a notebook cell. Stdout would save them all."""

    encoding = "utf-8"
    _shown: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = {"text/plain": text.strip()} if text.strip() else {"text/html": ""}
        if self._shown is None:
            self._shown = display(line, raw=True, display_id=True)
        else:
            self._shown.update(line, raw=True)


@contextmanager
def listen(listener: Listener) -> Iterator[None]:
    """Call ``listener(description, done, total)`` as work advances. It may raise to cancel."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def track(
    description: str, total: float, verbose: int | None = None
) -> Iterator[Callable[[float], None]]:
    """Yield ``advance(amount)`` for a job of size `total`.

    With `verbose` None the bar shows in terminals and notebooks, unless an outer job has one.
    """
    in_notebook = "ipykernel" in sys.modules
    stream = _CellLine() if in_notebook else sys.stderr
    if stream is None:  # a program without a console
        verbose = False
    elif verbose is None:
        verbose = not _bar_is_open.get() and (in_notebook or sys.stderr.isatty())
    listener = _listener.get()
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar = (
        tqdm(desc=description, total=total, file=stream, leave=False, bar_format=layout)
        if verbose
        else None
    )
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done = min(done + amount, total)
        if bar is not None:
            bar.update(done - bar.n)
        if listener is not None:
            listener(description, done, total)

    token = _bar_is_open.set(True)
    try:
        advance(0)
        yield advance
    finally:
        _bar_is_open.reset(token)
        if bar is not None:
            bar.close()
