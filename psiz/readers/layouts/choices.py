"""What the kinds that choose among the stimuli of a row share."""

from itertools import combinations

import numpy as np

from psiz.readers.errors import ReadError
from psiz.readers.labels import LabelList
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import Shown


def shown_in(sheet: Sheet, columns: list[str], most: int, labels: LabelList | None) -> Shown:
    if len(columns) > most:
        raise ReadError(
            f"{sheet.table.name} has {len(columns):,} stimuli in a trial; the limit is {most} "
            f"(a query and {most - 1} references)."
        )
    return Shown(sheet, columns, 3, labels)


def in_order(stimuli: np.ndarray, priority: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n_trial, n_column) stimuli by rising priority, and the column that each came from."""
    place = np.arange(len(stimuli), dtype=np.int16)[:, None]
    keys = priority * 128 + place  # the column rides in the low bits
    if len(keys) > 5:
        keys.sort(axis=0)
    else:  # NumPy's sort is slow on rows this short
        for first, second in combinations(keys, 2):
            first[:], second[:] = np.minimum(first, second), np.maximum(first, second)
    column = keys & 127
    return np.take_along_axis(stimuli, column, axis=0).T, column.T
