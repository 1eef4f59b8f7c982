"""Whether groups of participants have different maps: a permutation test, with no refits.

One map is fitted without the groups. Each participant's gradient there says how they would move
it, and dealing those gradients to other groups shows how far groups differ by chance.
"""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

import psiz
from psiz._internal import checks
from psiz.preprocess.folds import fit_quietly
from psiz.trials import Observations
from psiz.trials.parts import as_parts, judged, people_of, person_index, with_named_groups
from psiz.utils.procrustes import procrustes

MAX_GRADIENT_VALUES = 200_000_000  # participants times coordinates
MAX_PAIRS = 20_000  # past this, a random sample of the pairs is tested
PAIRS_PER_CHUNK = 2_000


@dataclass(frozen=True, eq=False, repr=False)
class GroupFindings:
    p_value: float
    effect_size: float
    sizes: pd.Series
    weights: pd.DataFrame
    pairs: pd.DataFrame
    maps: dict[str, np.ndarray]
    is_within: bool
    n_permutation: int
    level: float
    emb: Any


class _Cells:
    """Each participant's trials in each group. Cells are in order of participant."""

    def __init__(self, parts: list[Observations]) -> None:
        if not all(obs.has_agents and obs.group_labels is not None for obs in parts):
            raise ValueError(
                "Comparing groups takes trials that say who answered and in which of two or more "
                "groups: give them an agent_id and a group_id."
            )
        people = people_of(parts)
        named = [obs.group_labels[obs.group_id] for obs in parts]  # type: ignore[index]
        used = set(np.concatenate([pd.unique(names) for names in named]))
        listed = (name for obs in parts for name in obs.group_labels)  # type: ignore[union-attr]
        self.names = pd.Index([name for name in dict.fromkeys(listed) if name in used], object)
        keys = [
            person_index(obs, people) * len(self.names) + self.names.get_indexer(names)
            for obs, names in zip(parts, named, strict=True)
        ]
        cells, cell = np.unique(np.concatenate(keys), return_inverse=True)
        self.owner = [np.searchsorted(cells, each) for each in keys]
        self.person, self.group = np.divmod(cells, len(self.names))
        size = np.bincount(cell, np.concatenate([obs.weight for obs in parts]))
        self.share = size / size.sum()
        self.is_repeated = np.bincount(self.person)[self.person] > 1
        self.sizes = pd.Series(np.bincount(self.group), self.names, name="participants")
        if len(self.names) < 2 or self.sizes.min() < 2:
            raise ValueError(
                "Comparing groups takes two or more, each with two or more participants; got "
                f"{checks.listing(f'{name} ({n})' for name, n in self.sizes.items())}."
            )

    def deals(self, n_permutation: int, rng: np.random.Generator) -> np.ndarray:
        """(1 + n_permutation, n_cell) groups, the real ones first.

        Someone in several groups swaps them among their own cells, and the rest among each other.
        """
        stratum = np.where(self.is_repeated, self.person, -1)
        order = np.argsort(stratum + rng.random((n_permutation, len(stratum))), axis=1)
        dealt = np.empty_like(order)
        dealt[:, np.argsort(stratum, kind="stable")] = self.group[order]
        return np.vstack([self.group, dealt])

    def centred(self, gradients: np.ndarray) -> np.ndarray:
        """Less each cell's share of the total: of all cells, or of that person's where several."""
        stratum = np.unique(np.where(self.is_repeated, self.person, -1), return_inverse=True)[1]
        total = pd.DataFrame(gradients).groupby(stratum).sum().to_numpy()
        share = self.share / np.bincount(stratum, self.share)[stratum]
        return gradients - share[:, None] * total[stratum]

    def means(self, deals: np.ndarray, values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each group: its (n_deal, 1) share of the trials, and its values' sum over that."""
        members = ((deals == group).astype(values.dtype) for group in range(len(self.names)))
        found = [
            (each @ self.share[:, None].astype(values.dtype), each @ values) for each in members
        ]
        return [(share, total / share) for share, total in found]


class GroupTest:
    """The fit without groups, and each cell's gradient there."""

    def __init__(self, parts: list[Observations], **options: Any) -> None:
        from psiz.fitting.prepare.matching import match
        from psiz.fitting.result.influence import Influence
        from psiz.keras.weights import get_values

        self.cells = cells = _Cells(parts)
        blind = [part.replace(group_id=None, group_labels=None) for part in parts]
        self.pooled = _fit(blind, **options, individual=False)
        if not self.pooled.has_structure:
            raise ValueError("The judgments show no structure, so there are no maps to compare.")
        if (size := len(cells.share) * self.pooled.z.size) > MAX_GRADIENT_VALUES:
            raise ValueError(
                f"Participants times coordinates must be at most {MAX_GRADIENT_VALUES:,} to "
                f"compare groups; got {size:,}. Give a smaller n_dim."
            )
        model, weight = self.pooled.model, [part.weight for part in parts]
        self.influence = Influence(model, get_values(model), [match(model, obs) for obs in blind])
        gradients = self.influence.gradients(weight, cells.owner, len(cells.share))
        self.gradients = cells.centred(gradients)
        self._scores = self._standardized()

    def p_value(self, deals: np.ndarray) -> float:
        """Of the smaller of two tests' p-values: that groups move any point, or stretch the map."""
        spreads = [
            sum(share[:, 0] * np.sum(mean**2, 1) for share, mean in self.cells.means(deals, scores))
            for scores in self._scores
        ]
        smallest = np.min([_share_as_large(each, each) for each in spreads], axis=0)
        return float(np.mean(smallest <= smallest[0]))

    def _standardized(self) -> list[np.ndarray]:
        z, n_dim = self.influence.z, self.pooled.n_dim
        j, k = np.triu_indices(n_dim)
        metrics = np.zeros((len(j), n_dim, n_dim))
        metrics[np.arange(len(j)), j, k] = metrics[np.arange(len(j)), k, j] = 1
        metrics[0] = np.eye(n_dim)  # a change of size alone, which is no difference
        basis = np.linalg.qr(self.influence.standardized(z @ metrics).T)[0]
        scores = self.gradients / np.sqrt(1 + self.influence.strength.ravel())
        scores -= scores @ basis[:, :1] * basis[:, 0]
        return [np.transpose(np.linalg.qr(scores.T, "r")), scores @ basis[:, 1:]][: 1 + (n_dim > 1)]


def find_differences(
    obs: Any, emb: Any, n_permutation: int, level: float, seed: int, **options: Any
) -> dict[str, Any]:
    """The fields of `GroupFindings`. `emb` is a Bayesian fit with the groups, if there is one."""
    checks.has_distances(emb, "Comparing groups")
    checks.count("n_permutation", n_permutation, 19, 100_000)
    checks.number("level", level, 0, 1, strict=True)
    parts = with_named_groups([judged(part).without_strays()[0] for part in as_parts(obs)])
    test, rng = GroupTest(parts, **options, seed=seed), np.random.default_rng(seed)
    cells, pooled, influence = test.cells, test.pooled, test.influence
    deals, moves = cells.deals(n_permutation, rng), influence.moves(test.gradients)
    pairs, effect_size = _pairs(cells, deals, pooled, moves, rng)
    emb = _fit(parts, **options, seed=seed) if emb is None else emb
    weights = emb.attention(level).query("of == 'group'").drop(columns="of")
    turn, shift = procrustes(emb.z, pooled.z)
    maps = np.tile(pooled.z.astype(float), (len(cells.names), 1, 1))
    for z, (_, move) in zip(
        maps, cells.means(deals[:1], moves.reshape(len(moves), -1)), strict=True
    ):
        z[influence.is_placed] += move.reshape(influence.z.shape)
    return {
        "p_value": test.p_value(deals),
        "effect_size": effect_size,
        "sizes": cells.sizes,
        "weights": weights.rename(columns={"name": "group"}).reset_index(drop=True),
        "pairs": pairs,
        "maps": dict(zip(cells.names, maps @ turn + shift, strict=True)),
        "is_within": bool(cells.is_repeated.any()),
        "n_permutation": n_permutation,
        "level": level,
        "emb": emb,
    }


def _fit(parts: list[Observations], **options: Any) -> Any:
    return fit_quietly(partial(psiz.fit, **options, verbose=0), parts)


def _pairs(
    cells: _Cells, deals: np.ndarray, pooled: Any, moves: np.ndarray, rng: np.random.Generator
) -> tuple[pd.DataFrame, float]:
    """Each pair's distance in each group, tested against the largest difference of each deal."""
    placed = np.flatnonzero(pooled.component >= 0)
    z, component = pooled.z[placed], pooled.component[placed]
    if len(z) * (len(z) - 1) // 2 <= MAX_PAIRS:
        ends = np.array(np.triu_indices(len(z), 1))
    else:
        ends = np.unique(np.sort(rng.integers(len(z), size=(2, MAX_PAIRS)), axis=0), axis=1)
    a, b = ends[:, (ends[0] != ends[1]) & (component[ends[0]] == component[ends[1]])]
    distance = np.linalg.norm(z[a] - z[b], axis=1)
    along = (z[a] - z[b]) / (distance[:, None] + 1e-12) / distance.mean()
    largest, squared, statistics, changes = np.zeros(len(deals)), np.zeros(len(deals)), [], []
    for rows in np.array_split(np.arange(len(a)), len(a) // PAIRS_PER_CHUNK + 1):
        change = np.einsum("cpk,pk->cp", moves[:, a[rows]] - moves[:, b[rows]], along[rows])
        groups = cells.means(deals, change.astype(np.float32))
        statistic = sum(share * mean**2 for share, mean in groups) / (np.sum(change**2, 0) + 1e-30)
        gaps = [np.sum((x - y) ** 2, axis=1) for (_, x), (_, y) in combinations(groups, 2)]
        largest = np.maximum(largest, statistic.max(axis=1))
        squared += np.mean(gaps, axis=0) / len(a)
        statistics.append(statistic[0])
        changes.append([mean[0] for _, mean in groups])
    labels, observed = np.array(pooled.labels, object)[placed], np.concatenate(statistics)
    by_group = np.maximum(distance / distance.mean() + np.hstack(changes), 0)
    table = pd.DataFrame(
        {"first": labels[a], "second": labels[b]}
        | {f"distance {name}": row for name, row in zip(cells.names, by_group, strict=True)}
        | {"p_value": _share_as_large(largest, observed)}
    )
    table = table.iloc[np.argsort(-observed, kind="stable")].reset_index(drop=True)
    return table, float(np.sqrt(max(squared[0] - squared[1:].mean(), 0)))


def _share_as_large(values: Any, observed: Any) -> np.ndarray:
    """Ties count, rounding apart: swapping two groups of one size gives the same statistic."""
    return 1 - np.searchsorted(np.sort(values), observed * (1 - 1e-5)) / len(values)
