"""What the calibration suite measures on one study."""

import warnings
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import MDS

import psiz
from psiz.analysis.groups import GroupTest
from psiz.trials import Observations


def fit(obs: Observations, **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=psiz.FitWarning):
        return psiz.fit(obs, verbose=0, **options)


def recovery(z: np.ndarray, estimate: np.ndarray) -> float:
    """The correlation of true and fitted distances; 0 for a single point."""
    return float(np.corrcoef(pdist(z), pdist(estimate))[0, 1]) if np.ptp(estimate) else 0.0


def classical(z: np.ndarray, dissimilarity: np.ndarray) -> float:
    """The `recovery` of scikit-learn's MDS, metric or not as suits it best, told the dimensions."""
    table = squareform(np.maximum(dissimilarity, 1e-9))
    options = {"metric": "precomputed", "init": "classical_mds", "n_init": 1}
    methods = [MDS(z.shape[1], metric_mds=is_metric, **options) for is_metric in (True, False)]
    return max(recovery(z, method.fit_transform(table)) for method in methods)


def relative_distances(emb: Any, n_draw: int = 200) -> np.ndarray:
    """(n_draw, n_pair), each over its draw's mean, since a map's size means nothing."""
    draws = np.array([pdist(draw) for draw in emb.sample_z(n_draw, seed=0)])
    return draws / draws.mean(axis=1, keepdims=True)


def coverage(z: np.ndarray, emb: Any) -> float:
    """The share of true distances inside their 90% intervals."""
    low, high = np.quantile(relative_distances(emb), [0.05, 0.95], axis=0)
    truth = pdist(z) / pdist(z).mean()
    return float(np.mean((low <= truth) & (truth <= high)))


def halves(obs: Observations, seed: int) -> float:
    """The share of distances on which two halves of the people differ by under 1.645 deviations."""
    is_first = deal(obs, seed).group_id == 0
    fits = [fit(obs.subset(rows), n_stimuli=obs.n_stimuli) for rows in (is_first, ~is_first)]
    is_placed = pdist(np.hstack([emb.z for emb in fits])) >= 0
    first, second = (pdist(emb.z)[is_placed] for emb in fits)
    variance = sum(relative_distances(emb, 100).var(axis=0)[is_placed] for emb in fits)
    gap = first / first.mean() - second / second.mean()
    return float(np.mean(abs(gap) < 1.645 * np.sqrt(variance)))


def deal(obs: Observations, seed: int) -> Observations:
    """The participants, in two groups at random."""
    names, person = obs.agents()
    group = np.random.default_rng(seed).permutation(len(names)) % 2
    return obs.replace(group_id=group[person], group_labels=["first", "second"])


def differing_dimensions(emb: Any) -> np.ndarray:
    """For each dimension, whether two groups' 90% intervals fail to overlap."""
    table = emb.attention()
    groups = table[table.of == "group"].groupby("dimension")
    return (groups.low.max() > groups.high.min()).to_numpy()


def random_groups(obs: Observations, n_deal: int, n_fit: int) -> dict[str, float]:
    """How often groups dealt at random seem to differ, by their weights and by the test."""
    differ = [differing_dimensions(fit(deal(obs, seed))) for seed in range(n_fit)]
    # The test's fit is blind to the groups, so one serves every deal.
    test, rng = GroupTest([deal(obs, 0)]), np.random.default_rng(0)
    p_values = []
    for _ in range(n_deal):
        test.cells.group = rng.permutation(test.cells.group)
        p_values.append(test.p_value(test.cells.deals(99, rng)))
    return {
        "weights": np.concatenate(differ).mean(),
        "test": np.mean(np.less_equal(p_values, 0.05)),
    }
