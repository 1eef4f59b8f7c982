"""Tell which rows of a table are one object, so that a split can keep them together."""

import numpy as np
import pandas as pd
from scipy import sparse

MIN_OBJECTS = 8  # a column or a pattern with fewer values is a category of objects
REDUNDANCY = 1.3  # how far columns must overlap in what they say, to be a fingerprint
N_START, MAX_SEARCHED = 6, 40
MIN_REPEATS = 40  # that chance would give, for their absence to mean something
ROUNDING = 1e-6  # of a feature's spread: values this close differ only by rounding error


def object_codes(
    features: pd.DataFrame, used: list[str], ids: np.ndarray | None, person: np.ndarray | None
) -> np.ndarray:
    """A code for each row. Rows are one object if they share an id, or the `used` features.

    Different ids are bound to share a few coarse features. There the other features decide, and
    if those too leave hardly any objects, the ids alone. `person` says who rated each row.
    """
    columns = column_codes(features)
    recurs = ids is not None and ids.max() + 1 < len(ids)
    if ids is not None and recurs:
        columns = {name: codes for name, codes in columns.items() if is_constant(codes, ids)}
    seen = {name: columns[name] for name in used if name in columns}
    if not recurs and (repeated := repeated_columns(seen, person)):
        seen = {name: seen[name] for name in repeated}
    twins = combined(list(seen.values()), len(features))
    if ids is None:
        return twins
    if _redundancy(list(seen.values()), twins) > 0:
        return _linked(ids, twins)
    linked = _linked(ids, combined(list(columns.values()), len(features)))
    return linked if linked.max() + 1 >= MIN_OBJECTS + 2 else ids


def repeated_columns(columns: dict[str, np.ndarray], person: np.ndarray | None = None) -> list[str]:
    """The columns that recur together far more than by chance, while the others vary.

    They are the features of objects that are listed several times with no id. They must be at
    least half of the columns, or recur between people but not within one `person`; else the list
    is empty.
    """
    n_row = len(next(iter(columns.values()), ()))
    recurring = [name for name, codes in columns.items() if 2 * (codes.max() + 1) <= n_row]
    if 2 * len(recurring) < len(columns) and person is None:
        return []
    rate = {name: _match_rate(columns[name]) for name in recurring}
    searched = sorted((name for name in rate if rate[name] < 1), key=rate.__getitem__)
    searched = searched[:MAX_SEARCHED]
    best, objects = 0.0, None
    for start in searched[:N_START]:
        # Cohen's kappa among the rows that match on `start`: 0 for a column that varies freely.
        kappa = {
            name: (_match_rate(_crossed(columns[start], columns[name])) / rate[start] - rate[name])
            / (1 - rate[name])
            for name in searched
        }
        codes, information = columns[start], 0.0
        for name in sorted(searched, key=lambda name: -kappa[name]):
            codes = _crossed(codes, columns[name])
            information += _information(columns[name])
            if 2 * (codes.max() + 1) > n_row:
                break
            surplus = information + REDUNDANCY * np.log(_match_rate(codes))
            if surplus > best and codes.max() + 1 >= MIN_OBJECTS:
                best, objects = surplus, codes
    if objects is None:  # coarse features overlap too little, but raters may tell
        if person is None or len(recurring) < max(2, len(columns) / 2):
            return []
        objects = combined([columns[name] for name in recurring], n_row)
        return (
            recurring if objects.max() + 1 >= MIN_OBJECTS and _is_once_each(objects, person) else []
        )
    found = [name for name in recurring if is_constant(columns[name], objects)]
    is_crossed = person is not None and _is_once_each(objects, person)
    return found if is_crossed or 2 * len(found) >= len(columns) else []


def column_codes(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each column as numbers from 0, equal where its values are."""
    return {name: pd.factorize(_rounded(column))[0] for name, column in table.items()}


def combined(columns: list[np.ndarray], n_row: int) -> np.ndarray:
    """A code for each combination of these codes, in order of appearance."""
    codes = np.zeros(n_row, np.int64)
    for column in columns:
        if codes.max() + 1 < n_row:
            codes = _crossed(codes, column)
    return codes


def is_constant(values: np.ndarray, group: np.ndarray) -> bool:
    """Whether the rows of each group have one value."""
    example = np.empty(group.max() + 1, values.dtype)
    example[group] = values
    return bool((example[group] == values).all())


def _rounded(column: pd.Series) -> pd.Series | np.ndarray:
    if column.dtype.kind != "f" or ((values := column.to_numpy()) == values.round()).all():
        return column
    spread = np.ptp(np.quantile(values[:: 1 + len(values) // 1000], [0.25, 0.75]))
    return np.round(values / (ROUNDING * spread)) if spread else column


def _is_once_each(objects: np.ndarray, person: np.ndarray) -> bool:
    """Whether a person has an object twice far more rarely than chance would make it."""
    n_pair = len(objects) * (len(objects) - 1) / 2
    expected = n_pair * _match_rate(objects) * _match_rate(person)
    return (
        expected >= MIN_REPEATS and n_pair * _match_rate(_crossed(objects, person)) < expected / 2
    )


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first.astype(np.int64, copy=False) * (second.max() + 1) + second)[0]


def _match_rate(codes: np.ndarray) -> float:
    """The chance that two different rows have one code. It is never quite 0."""
    counts = np.bincount(codes)
    return max(1, int(counts @ (counts - 1))) / max(1, len(codes) * (len(codes) - 1))


def _information(codes: np.ndarray) -> float:
    """How surprising a match is, in nats. Yes/no columns often code one category, so count half."""
    return -np.log(_match_rate(codes)) / (2 if codes.max() < 2 else 1)


def _redundancy(columns: list[np.ndarray], together: np.ndarray) -> float:
    """Above 0 if rows match on all columns too often for it to be coincidence."""
    return sum(map(_information, columns)) + REDUNDANCY * np.log(_match_rate(together))


def _linked(ids: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """Join the ids that have a twin in common."""
    n_row = len(ids)
    links = sparse.coo_array((np.ones(n_row), (ids, n_row + twins)), (2 * n_row,) * 2)
    return pd.factorize(sparse.csgraph.connected_components(links, directed=False)[1][ids])[0]
