"""Sets of (preferred, other) pairs: listed one by one, or implied by ratings."""

import numpy as np

MAX_LISTED_PAIRS = 60_000_000
CHUNK = 1_000_000


class ListedPairs:
    """Pairs held as an (n_pair, 2) array of object rows, the preferred first."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, most: int, seed: int | None = 0) -> np.ndarray:
        """All pairs, or a random `most` of them."""
        return self.rows if len(self) <= most else self.rows[_sample(len(self), most, seed)]

    def accuracy(self, utility: np.ndarray) -> float:
        """Share of pairs that `utility` orders correctly. A tie is a coin toss: half right."""
        net = sum(
            np.sign(utility[chunk[:, 0]] - utility[chunk[:, 1]]).sum()
            for chunk in np.split(self.rows, range(CHUNK, len(self), CHUNK))
        )
        return float(0.5 + net / (2 * len(self)))


class RatedPairs:
    """Every pair of `objects` that one participant rated more than `margin` apart, never listed.

    Sorted by participant and rating, each object beats one run of objects, from `start` to `stop`.
    """

    def __init__(
        self, objects: np.ndarray, rating: np.ndarray, participant: np.ndarray, margin: float
    ) -> None:
        self.objects = objects[np.lexsort((rating[objects], participant[objects]))]
        rating, participant = rating[self.objects], participant[self.objects].astype(np.int64)
        levels = np.unique(rating)
        offset = participant * (len(levels) + 1)
        key = offset + np.searchsorted(levels, rating)
        self.start = np.searchsorted(key, offset)
        self.stop = np.searchsorted(key, offset + np.searchsorted(levels, _bar(rating, margin)))

    def __len__(self) -> int:
        return int((self.stop - self.start).sum())

    def take(self, most: int, seed: int | None = 0) -> np.ndarray:
        """All pairs, or a random `most` of them."""
        number = np.arange(len(self)) if len(self) <= most else _sample(len(self), most, seed)
        ends = np.cumsum(self.stop - self.start)
        winner = np.searchsorted(ends, number, side="right")
        return self.objects[np.column_stack([winner, self.stop[winner] + number - ends[winner]])]

    def accuracy(self, utility: np.ndarray) -> float:
        """Share of all the pairs that `utility` orders correctly, in n log^2 n time."""
        rank = np.unique(utility[self.objects], return_inverse=True)[1]
        n = len(rank)
        halves = 0
        # A prefix is one block of each size whose bit is set in its length, as in a Fenwick tree.
        for bit in range(n.bit_length()):
            keys = np.sort((np.arange(n) >> bit) * n + rank)
            for length, sign in ((self.stop, 1), (self.start, -1)):
                has_block = (length >> bit) % 2 == 1
                block = (length[has_block] >> bit) - 1
                wanted = np.sort(block * n + rank[has_block])
                found = np.searchsorted(keys, wanted) + np.searchsorted(keys, wanted, "right")
                halves += sign * int(found.sum() - 2 * (block << bit).sum())
        return halves / (2 * len(self))


Pairs = ListedPairs | RatedPairs


def nearby_pairs(
    objects: np.ndarray,
    rating: np.ndarray,
    participant: np.ndarray,
    margin: float,
    position: np.ndarray,
    memory: int,
) -> ListedPairs:
    """The pairs of `RatedPairs` whose positions differ by at most `memory`."""
    objects = objects[np.lexsort((position[objects], participant[objects]))].astype(np.int32)
    rating, participant, position = rating[objects], participant[objects], position[objects]
    bar = _bar(rating, margin)
    found, n_pair = [np.empty((0, 2), np.int32)], 0
    for gap in range(1, len(objects)):
        near = (position[gap:] - position[:-gap] <= memory) & (
            participant[gap:] == participant[:-gap]
        )
        if not near.any():
            break
        for winner, loser in ((np.s_[gap:], np.s_[:-gap]), (np.s_[:-gap], np.s_[gap:])):
            wins = near & (rating[loser] < bar[winner])
            found.append(np.column_stack([objects[winner][wins], objects[loser][wins]]))
            n_pair += len(found[-1])
        if n_pair > MAX_LISTED_PAIRS:
            raise ValueError(
                f"memory={memory} gives more than the limit of {MAX_LISTED_PAIRS:,} pairs. "
                "Lower it, or leave it out to compare all objects."
            )
    return ListedPairs(np.concatenate(found))


def compact(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The objects that `pairs` mention, and the pairs as rows of that shorter list."""
    is_used = np.bincount(pairs.ravel()) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[pairs]


def _bar(rating: np.ndarray, margin: float) -> np.ndarray:
    """What another rating must lie below. The slack keeps 0.4 - 0.3 from exceeding 0.1."""
    return rating - margin - (1e-12 * (np.abs(rating) + margin) if margin else 0)


def _sample(n: int, size: int, seed: int | None) -> np.ndarray:
    """Sorted distinct numbers below `n`, in memory that does not grow with `n`."""
    rng = np.random.default_rng(seed)
    if n <= 4 * size:
        return np.sort(rng.choice(n, size, replace=False))
    drawn = np.empty(0, np.int64)
    while len(drawn) < size:
        drawn = np.sort(np.concatenate([drawn, rng.integers(n, size=size - len(drawn))]))
        drawn = drawn[np.diff(drawn, prepend=-1) > 0]
    return drawn
