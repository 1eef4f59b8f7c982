"""Keras callbacks that start afresh with each restart."""

from pathlib import Path
from typing import Any

import keras

from psiz._internal import extras


def reset(callback: keras.callbacks.Callback, restart: int) -> None:
    """Make a callback forget the previous restart."""
    if hasattr(callback, "reset"):
        callback.reset(restart)
    elif isinstance(callback, keras.callbacks.EarlyStopping | keras.callbacks.ReduceLROnPlateau):
        callback.best = None  # the one thing that Keras carries from fit to fit


class EarlyStoppingRe(keras.callbacks.EarlyStopping):
    """``keras.callbacks.EarlyStopping`` with a `reset`."""

    def reset(self, restart: int | None = None) -> None:
        self.best = None


class TensorBoardRe(keras.callbacks.TensorBoard):
    """``keras.callbacks.TensorBoard`` with a subfolder for each restart."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        extras.require("tensorboard", "TensorBoardRe")
        super().__init__(*args, **kwargs)
        self._root = Path(self.log_dir)

    def reset(self, restart: int | None = None) -> None:
        self.log_dir: str = str(self._root if restart is None else self._root / str(restart))
