"""Random rows of distinct stimuli, in time and memory that follow the size of the result."""

import numpy as np
import scipy

CELLS_PER_CHUNK = 2**20
MAX_COVERED = 2000  # past this many stimuli, pairs seldom meet twice anyway


def uniform_rows(n_stimuli: int, n_row: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """(n_row, width), in which every ordered choice of distinct stimuli is equally likely."""
    rows = np.empty((n_row, width), np.int32)
    for chunk in np.array_split(rows, rows.size // CELLS_PER_CHUNK + 1):
        if 2 * width > n_stimuli:
            everything = np.tile(np.arange(n_stimuli, dtype=np.int32), (len(chunk), 1))
            chunk[:] = rng.permuted(everything, axis=1)[:, :width]
        else:
            chunk[:] = rng.integers(n_stimuli, size=chunk.shape, dtype=np.int32)
            redraw_repeats(chunk, n_stimuli, rng)
    return rows


def redraw_repeats(rows: np.ndarray, n_stimuli: int, rng: np.random.Generator) -> None:
    """Replace, in place, every stimulus that its row has shown before.

    The rule treats all stimuli alike, so uniform rows stay exactly uniform.
    """
    pending = np.flatnonzero(has_repeat(rows))
    while pending.size:
        order = np.argsort(rows[pending], axis=1, kind="stable")
        row, rank = np.nonzero(np.diff(np.take_along_axis(rows[pending], order, 1)) == 0)
        rows[pending[row], order[row, rank + 1]] = rng.integers(n_stimuli, size=len(row))
        pending = pending[has_repeat(rows[pending])]


def has_repeat(rows: np.ndarray) -> np.ndarray:
    return (np.diff(np.sort(rows)) == 0).any(axis=-1)


def balanced_rows(n_stimuli: int, n_row: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Rows in which the counts of any two stimuli differ by at most 1, as do those in column 0."""
    rows = np.empty((n_row, width), np.int32)
    step = max(CELLS_PER_CHUNK // (n_stimuli * width), 1) * n_stimuli
    for start in range(0, n_row, step):
        chunk = rows[start : start + step]
        chunk[:] = _dealt(n_stimuli, len(chunk), width, rng)
        _lead_in_turn(chunk, n_stimuli)
    rng.permuted(rows[:, 1:], axis=1, out=rows[:, 1:])
    return rng.permutation(n_stimuli).astype(np.int32)[rows]  # the matching favours low indices


def covering_rows(n_stimuli: int, n_row: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Rows that show all stimuli equally often, and all pairs about equally often.

    Each seat goes to one of the least shown stimuli: the one that has met its row the least.
    """
    if width == n_stimuli or n_stimuli > MAX_COVERED:
        return balanced_rows(n_stimuli, n_row, width, rng)
    rows = np.empty((n_row, width), np.int32)
    n_met, n_shown = np.zeros((n_stimuli, n_stimuli), np.int32), np.zeros(n_stimuli)
    for row in rows:
        cost = n_shown * (n_row * width) + rng.random(n_stimuli)
        for seat in range(width):
            row[seat] = chosen = cost.argmin()
            cost += n_met[chosen]
            cost[chosen] = np.inf
        n_met[np.ix_(row, row)] += 1
        n_shown[row] += 1
    return rng.permuted(rows, axis=1)


def _dealt(n_stimuli: int, n_row: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Deal shuffled packs into rows. `width` packs make one cycle of `n_stimuli` rows."""
    n_cycle, n_pack = -(-n_row // n_stimuli), min(width, -(-n_row * width // n_stimuli))
    packs = np.empty((n_cycle, n_pack, n_stimuli), np.int32)
    pack = np.tile(np.arange(n_stimuli, dtype=np.int32), (n_cycle, 1))
    for number in range(n_pack):
        # The last pack's tail began a row, so it may not come up again until that row is full.
        n_begun = number * n_stimuli % width
        for part in (pack[:, : n_stimuli - n_begun], pack[:, width - n_begun :]):
            rng.permuted(part, axis=1, out=part)
        packs[:, number] = pack
    return packs.ravel()[: n_row * width].reshape(n_row, width)


def _lead_in_turn(rows: np.ndarray, n_stimuli: int) -> None:
    """Swap stimuli into column 0 so that none is there twice in a cycle (Hall's theorem allows)."""
    n_row, width = rows.shape
    row = np.arange(n_row)
    seat = rows + (row // n_stimuli * n_stimuli)[:, None]
    graph = scipy.sparse.csr_array(
        (np.ones(seat.size, bool), seat.flatten(), np.arange(n_row + 1) * width)
    )
    taken = scipy.sparse.csgraph.maximum_bipartite_matching(graph, perm_type="column")
    column = np.argmax(seat == taken[:, None], axis=1)
    rows[row, column], rows[:, 0] = rows[:, 0].copy(), rows[row, column]
