"""The first trials of a set, by label, for a notebook."""

from typing import Any

import numpy as np
import pandas as pd

from psiz._internal.display import Displayed, Overview

N_ROW = 5
N_ITEM = 9


class Preview(Displayed):
    def __init__(self, trials: Any) -> None:
        self.trials = trials

    def _overview(self) -> Overview:
        rows = [self._row(trial) for trial in range(min(self.trials.n_trial, N_ROW))]
        return [repr(self.trials), pd.DataFrame(rows)]

    def _row(self, trial: int) -> dict[str, Any]:
        trials, row = self.trials, {}
        for name, role in [("participant", "agent"), ("group", "group")]:
            if (labels := getattr(trials, f"{role}_labels", None)) is not None:
                row[name] = labels[getattr(trials, f"{role}_id")[trial]]
        shown = trials.stimulus_set[trial, : trials.n_present[trial]]
        names = shown if trials.stimulus_labels is None else trials.stimulus_labels[shown]
        return row | {name: _cell(value) for name, value in trials._spell(trial, names).items()}


def _cell(value: Any) -> str:
    """A number, a label, an array of labels, or a list of such arrays."""
    if not isinstance(value, list | np.ndarray):
        return f"{value:g}" if isinstance(value, float) else str(value)
    separator = " | " if isinstance(value, list) else ", "
    return separator.join([*map(_cell, value[:N_ITEM]), *["..."] * (len(value) > N_ITEM)])
