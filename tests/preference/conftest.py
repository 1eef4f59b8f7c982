import numpy as np
import pytest


@pytest.fixture
def judge():
    """Draw pairs among objects, ordered by a utility plus noise."""

    def draw(utility, n_pair, noise=0.0, seed=0):
        rng = np.random.default_rng(seed)
        first = rng.integers(len(utility), size=n_pair)
        pairs = np.c_[first, (first + rng.integers(1, len(utility), n_pair)) % len(utility)]
        swap = np.diff(utility[pairs])[:, 0] > noise * rng.normal(size=n_pair)
        pairs[swap] = pairs[swap, ::-1]
        return pairs

    return draw


@pytest.fixture
def embedding():
    """What preference learning needs of a fitted embedding."""
    import pandas as pd

    class Embedding:
        z = np.random.default_rng(0).normal(size=(40, 2))
        labels = np.array([f"bird {number}" for number in range(40)])

        def to_frame(self):
            columns = {"label": self.labels, "dim_1": self.z[:, 0], "dim_2": self.z[:, 1]}
            return pd.DataFrame(columns | {"sd_1": 0.1, "sd_2": 0.2})

    return Embedding()
