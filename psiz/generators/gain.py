"""Expected information gain."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from psiz._internal import checks


def expected_information_gain_rank(y_pred: ArrayLike) -> np.ndarray:
    """(n_trial,) nats that each trial's answer is expected to tell about the model.

    `y_pred` holds (n_sample, n_trial, n_outcome) probabilities, under each posterior draw. The
    gain is the entropy of their mean less their mean entropy, so one draw gives 0.

    >>> expected_information_gain_rank([[[1, 0]], [[0, 1]]]).round(3)
    array([0.693])
    """
    p = checks.numbers("y_pred", y_pred).astype(float)
    if p.ndim != 3 or not len(p):
        raise ValueError(f"y_pred must have shape (n_sample, n_trial, n_outcome); got {p.shape}.")
    checks.require("y_pred", p, (p >= 0) & (p <= 1 + 1e-6), "hold probabilities")
    entropy = scipy.special.entr
    return np.maximum((entropy(p.mean(axis=0)) - entropy(p).mean(axis=0)).sum(axis=-1), 0)
