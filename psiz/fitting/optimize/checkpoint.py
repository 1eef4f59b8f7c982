"""Let a long fit go on after it was killed."""

import time
import warnings
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from psiz._internal import storage
from psiz.fitting.optimize.adam import AdamState
from psiz.fitting.result.diagnostics import FitWarning

FORMAT_VERSION = 2
SECONDS_BETWEEN_SAVES = 5.0


class Checkpoint:
    """A folder with the optimiser's state for each stage of one fit.

    A fit is determined by its `fingerprint`, so a rerun takes the same stages, and finds the
    finished ones done.
    """

    def __init__(self, folder: storage.PathLike, fingerprint: str) -> None:
        self.folder, self.fingerprint = Path(folder).expanduser(), fingerprint
        self._saved_at = -np.inf
        self.folder.mkdir(parents=True, exist_ok=True)
        if any(_read(path)["fingerprint"] != fingerprint for path in self._stages()):
            raise ValueError(
                f"The checkpoint in {folder} belongs to a fit with other trials, settings or "
                "seed. Repeat that fit to resume it, or give another folder."
            )
        if [read_state(path) for path in self.folder.glob("stage-*.hdf5")]:
            message = (
                f"The stage-*.hdf5 files in {folder} are of format version 1, which does not "
                "record all that their fit depends on. They are kept, but not resumed."
            )
            warnings.warn(message, FitWarning, stacklevel=3)

    def load(self, stage: str) -> AdamState | None:
        return read_state(path) if (path := self._path(stage)).exists() else None

    def save(self, stage: str, state: AdamState, *, is_last: bool) -> None:
        if is_last or time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            arrays = vars(state) | {"fingerprint": self.fingerprint}
            storage.save_arrays(self._path(stage), "checkpoint", FORMAT_VERSION, arrays)
            self._saved_at = time.monotonic()

    def remove(self) -> None:
        """Delete the stages, and the folder if nothing else is in it."""
        for path in [*self._stages(), *self.folder.glob(".psiz-*.hdf5")]:
            path.unlink()
        if not any(self.folder.iterdir()):
            self.folder.rmdir()

    def _path(self, stage: str) -> Path:
        return self.folder / f"adam-{stage}.hdf5"

    def _stages(self) -> list[Path]:
        return list(self.folder.glob(self._path("*").name))


def read_state(path: Path) -> AdamState:
    """One stage, of any format version."""
    arrays = _read(path)
    with storage.blame_file(path):
        saved = {field.name: arrays[field.name] for field in fields(AdamState)}
    return AdamState(**{k: v if v.ndim and k != "trace" else v.tolist() for k, v in saved.items()})


def _read(path: Path) -> dict[str, Any]:
    return storage.load_arrays(path, "checkpoint", FORMAT_VERSION, marker="fingerprint")
