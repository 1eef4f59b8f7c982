"""Which way each feature acts, for any learner."""

import numpy as np
import pandas as pd

from psiz.preference.data import Preferences
from psiz.preference.model import Model

QUANTILES = np.linspace(0.05, 0.95, 7)
TURN = 0.25  # the share of a curve's range by which it must come back, to count as turning
MAX_LEVELS = 50


def directions(model: Model, data: Preferences, seed: int | None) -> pd.Series:
    """For each feature that the model needs, the values that it prefers, in words.

    They come from partial dependence: the mean utility of a sample of objects when all are given
    one value of the feature.
    """
    steps, rng = model.preprocessor, np.random.default_rng(seed)
    n_sample = min(len(data.objects), int(np.clip(2000 // len(model.needs), 10, 100)))
    sample = steps.encode(data.features.iloc[rng.choice(data.objects, n_sample, replace=False)])
    owners = np.array(steps.read_owners, object)

    def curve(name: str, settings: np.ndarray) -> np.ndarray:
        changed = np.tile(sample, (len(settings), 1))
        changed[:, owners == name] = np.repeat(settings, n_sample, axis=0)
        return model.utility(changed).reshape(len(settings), -1).mean(axis=1)

    found = {}
    for name in model.needs:
        column = data.features[name].iloc[data.objects]
        if levels := steps.categories[name]:
            common = column.value_counts().index[: min(len(levels), MAX_LEVELS)]
            utility = curve(name, np.array(levels, object) == common.to_numpy(object)[:, None])
            found[name] = f"{common[utility.argmax()]!r} most, {common[utility.argmin()]!r} least"
        else:
            values = np.unique(np.quantile(column, QUANTILES, method="nearest"))
            values = values if len(values) > 1 else np.array([column.min(), column.max()])
            found[name] = _shape(values, curve(name, values[:, None]))
    return pd.Series(found, dtype=object)


def _shape(values: np.ndarray, utility: np.ndarray) -> str:
    ends = utility[[0, -1]]
    peak, dip = utility.max() - ends.max(), ends.min() - utility.min()
    if max(peak, dip) <= TURN * np.ptp(utility):
        return "higher" if ends[1] > ends[0] else "lower"
    if peak > dip:
        return f"in between, near {values[utility.argmax()]:.4g}"
    return f"either extreme, away from {values[utility.argmin()]:.4g}"
