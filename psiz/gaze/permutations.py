"""Shuffle labels so that only their tie to gaze is broken.

A reader's trials resemble each other, in gaze and in label, and a text or condition may set the
label whatever the gaze. So readers swap labels only as wholes, text for text, within blocks of
readers who had the same texts and conditions. If gaze says nothing of the label, the gaze of a
block's readers is exchangeable, and the test is exact however the labels cluster.
"""

import heapq
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

ENOUGH_ARRANGEMENTS = 200  # of the labels, for p to be able to fall well below 0.05


def matched_blocks(labels: np.ndarray, person: np.ndarray, stratum: np.ndarray) -> list[np.ndarray]:
    """For each block, the (n_reader, n_shared) trials in which a column has one `stratum`.

    Readers with different texts are joined on those that they share, and their other trials are
    in no block. A reader who is left alone keeps all their trials.
    """
    repeat = pd.Series(stratum).groupby([person, stratum]).cumcount().to_numpy()
    cell = pd.factorize(stratum * (repeat.max() + 1) + repeat)[0]
    order = np.lexsort((cell, person))
    by_design: dict[bytes, list[np.ndarray]] = {}
    for own in np.split(order, np.flatnonzero(np.diff(person[order])) + 1):
        by_design.setdefault(cell[own].tobytes(), []).append(own)
    matching = _Matching([np.array(rows) for rows in by_design.values()], cell, labels)
    matching.join(at_a_loss=False)
    matching.join(at_a_loss=True)
    return [block for block in matching.blocks if block.size]


def shuffled_labels(
    labels: np.ndarray, blocks: list[np.ndarray], n: int, rng: np.random.Generator
) -> np.ndarray:
    """(n, n_trial) labels, with the readers of each block in a random order."""
    draws = np.tile(labels, (n, 1))
    for block in blocks:
        donors = rng.permuted(np.tile(np.arange(len(block)), (n, 1)), axis=1)
        draws[:, block] = labels[block][donors]
    return draws


def log_arrangements(labels: np.ndarray, block: np.ndarray) -> float:
    """The log of the number of different ways to give a block's labels to its readers."""
    alike = np.array([*Counter(row.tobytes() for row in labels[block]).values()])
    return float(special.gammaln(len(block) + 1) - special.gammaln(alike + 1).sum())


@dataclass
class _Matching:
    """Blocks while they are being joined. One that has joined another is empty."""

    blocks: list[np.ndarray]
    cell: np.ndarray  # each trial's stratum, with a second reading told from the first
    labels: np.ndarray

    def __post_init__(self) -> None:
        self.n_reader, self.n_shared = np.array([block.shape for block in self.blocks]).T
        cells = np.concatenate([self.cell[block[0]] for block in self.blocks])
        owners = np.repeat(np.arange(len(self.blocks)), self.n_shared)
        self.has_cell = sparse.csr_array((np.ones(len(cells), int), (cells, owners)))

    def join(self, at_a_loss: bool) -> None:
        """Give each block, the smallest first, the partner that leaves the most to compare.

        A block of m readers and k texts allows (m - 1) k comparisons. Fewer are accepted
        `at_a_loss`, but only until the labels have enough arrangements.
        """
        freedom = np.array([log_arrangements(self.labels, block) for block in self.blocks])
        waiting = sorted((size, own) for own, size in enumerate(self.n_reader) if size)
        while waiting and not (at_a_loss and freedom.sum() >= np.log(ENOUGH_ARRANGEMENTS)):
            size, own = heapq.heappop(waiting)
            if size != self.n_reader[own]:
                continue
            overlap = self.has_cell[self.cell[self.blocks[own][0]]].sum(axis=0)
            overlap[own] = 0
            before = (self.n_reader - 1) * self.n_shared
            gain = np.where(
                overlap, (size + self.n_reader - 1) * overlap - before - before[own], -np.inf
            )
            if gain[other := int(gain.argmax())] > (-np.inf if at_a_loss else 0):
                self._merge(own, other)
                freedom[[own, other]] = log_arrangements(self.labels, self.blocks[own]), 0
                heapq.heappush(waiting, (self.n_reader[own], own))

    def _merge(self, own: int, other: int) -> None:
        pair = self.blocks[own], self.blocks[other]
        cells = [self.cell[block[0]] for block in pair]
        shared = np.intersect1d(*cells)
        joined = np.vstack([b[:, np.isin(c, shared)] for b, c in zip(pair, cells, strict=True)])
        self.blocks[own], self.blocks[other] = joined, joined[:0]
        self.n_reader[[own, other]], self.n_shared[own] = (len(joined), 0), len(shared)
        self.has_cell[np.setdiff1d(cells[0], shared), own] = 0
        self.has_cell[cells[1], other] = 0
