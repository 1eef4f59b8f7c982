"""Corrections for the number of tests."""

import numpy as np


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjust for the number of comparisons, by Holm's step-down rule."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]
