"""Load trials from the HDF5 files of psiz, and of the original PsiZ up to 0.8."""

from typing import Any

import numpy as np

from psiz._internal import checks, storage
from psiz.trials.base import CLASSES, FORMAT_VERSION

# The original PsiZ wrote these tags too, the misspelt one included.
_PSIZ_TAGS = {
    "Docket": "RankDocket",
    "Observations": "RankObservations",
    "RateObservatiosn": "RateObservations",
}


def load(filepath: storage.PathLike, verbose: int = 0) -> Any:
    """Read the docket or observations in an HDF5 file written by psiz or the original PsiZ."""
    arrays = storage.load_arrays(filepath, "trials", FORMAT_VERSION, marker="stimulus_set")
    with storage.blame_file(filepath):
        tag = str(arrays.get("class_name") or arrays["trial_type"])
        tag = _PSIZ_TAGS.get(tag, tag)
        checks.option("trial_type", tag, CLASSES)
        cls = CLASSES[tag]
        known = cls.row_fields + cls.set_fields
        if arrays.get("mask_zero") and "mask_zero" not in known:  # 0 pads, and ids count from 1
            arrays["stimulus_set"] = checks.integers("stimulus_set", arrays["stimulus_set"]) - 1
        if "groups" in arrays and "groups" not in known:
            arrays |= _one_group_each(arrays["groups"])
        trials = cls(**{name: arrays[name] for name in known if name in arrays})
    if verbose:
        print(trials)
    return trials


def _one_group_each(groups: np.ndarray) -> dict[str, Any]:
    """PsiZ 0.5 gave a trial a row of group ids. Where several vary, each combination is a group."""
    columns = np.atleast_2d(checks.integers("groups", groups).T)
    varied = columns[(columns != columns[:, :1]).any(axis=1)]
    if len(varied) < 2:
        return {"group_id": varied[0] if len(varied) else columns[-1]}
    combinations, group_id = np.unique(varied.T, axis=0, return_inverse=True)
    labels = ["/".join(map(str, ids)) for ids in combinations]
    return {"group_id": group_id.ravel(), "group_labels": labels}
