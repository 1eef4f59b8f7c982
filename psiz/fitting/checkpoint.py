"""Let a long fit go on after it was killed."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from psiz._internal import storage
from psiz.fitting.adam import AdamState
from psiz.fitting.roster import Matched

FORMAT_VERSION = 1
SECONDS_BETWEEN_SAVES = 5.0


class Checkpoint:
    """A folder with the optimiser's state for each stage of one fit.

    A fit is determined by its trials, settings and seed, so a rerun takes the same stages, and
    finds the finished ones done.
    """

    def __init__(self, folder: storage.PathLike, matched: Sequence[Matched], settings: Any) -> None:
        self.folder = Path(folder).expanduser()
        digest = hashlib.sha256(repr(settings).encode())
        for part in matched:
            for array in [part.group, part.obs.weight, *part.obs.as_inputs().values()]:
                digest.update(np.ascontiguousarray(array).data)
        self.fingerprint = digest.hexdigest()
        self._saved_at = -np.inf
        self.folder.mkdir(parents=True, exist_ok=True)
        for path in self.folder.glob("stage-*.hdf5"):
            if self._read(path)["fingerprint"] != self.fingerprint:
                raise ValueError(
                    f"The checkpoint in {folder} belongs to a fit with other trials, settings or "
                    "seed. Repeat that fit to resume it, or give another folder."
                )

    def load(self, stage: str) -> AdamState | None:
        if not (path := self._path(stage)).exists():
            return None
        arrays = self._read(path)
        with storage.blame_file(path):
            saved = {field.name: arrays[field.name] for field in fields(AdamState)}
        return AdamState(
            **{k: v if v.ndim and k != "trace" else v.tolist() for k, v in saved.items()}
        )

    def save(self, stage: str, state: AdamState, *, is_last: bool) -> None:
        if is_last or time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            arrays = vars(state) | {"fingerprint": self.fingerprint}
            storage.save_arrays(self._path(stage), "checkpoint", FORMAT_VERSION, arrays)
            self._saved_at = time.monotonic()

    def remove(self) -> None:
        """Delete the stages, and the folder if nothing else is in it."""
        for path in [*self.folder.glob("stage-*.hdf5"), *self.folder.glob(".psiz-*.hdf5")]:
            path.unlink()
        if not any(self.folder.iterdir()):
            self.folder.rmdir()

    def _path(self, stage: str) -> Path:
        return self.folder / f"stage-{stage}.hdf5"

    def _read(self, path: Path) -> dict[str, Any]:
        return storage.load_arrays(path, "checkpoint", FORMAT_VERSION, marker="fingerprint")
