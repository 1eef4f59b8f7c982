"""Run a pretrained network over stimuli, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks, extras
from psiz._internal.storage import PathLike
from psiz.progress import track


def load(model: PathLike, preprocessor: str) -> tuple[Any, Any]:
    """The network, and its inputs' preprocessor by the name of its class in transformers."""
    extras.require("features", "Extracting features")
    import transformers

    name = str(Path(model).expanduser()) if Path(model).expanduser().is_dir() else str(model)
    try:
        with _quiet():
            prepare = getattr(transformers, preprocessor).from_pretrained(
                name, trust_remote_code=False
            )
            return transformers.AutoModel.from_pretrained(name, trust_remote_code=False), prepare
    except (OSError, ValueError) as error:
        raise ValueError(
            f"model must be a folder, or a name on the Hugging Face hub, that holds a network for "
            f"these stimuli; got {name!r}. {str(error).splitlines()[0]}"
        ) from error


def activations(
    run: Callable[[Sequence[Any]], Any], items: Sequence[Any], batch_size: int, verbose: int | None
) -> np.ndarray:
    """The rows that `run` gives for each batch of `items`."""
    import torch

    size, rows = checks.count("batch_size", batch_size), []
    with track("Extracting features", len(items), verbose) as advance, torch.inference_mode():
        for start in range(0, len(items), size):
            rows.append(run(items[start : start + size]).float().numpy())
            advance(len(rows[-1]))
    return np.concatenate(rows)


def as_table(values: np.ndarray, labels: Sequence[str] | None, model: PathLike) -> pd.DataFrame:
    """The columns carry the model's name, so that it survives a spreadsheet and reaches the fit."""
    folder = Path(model).expanduser()
    name = folder.resolve().name if folder.is_dir() else str(model)
    index = None if labels is None else pd.Index(labels, name="label")
    return pd.DataFrame(values, index, [f"{name}#{n}" for n in range(values.shape[1])])


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the report on unused weights, such as a classifier's."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
