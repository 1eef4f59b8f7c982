"""Ratings that lie far from the others, such as 999 or -1 for no answer."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_N_SAMPLE = 4_000
_MOST_CODES = 4
_MISSING_CODE = re.compile(r"-?(9+[78]?|88+|77+)")


class OffScale(NamedTuple):
    """Which ratings are off the scale, and the ends that the others suggest."""

    is_off: np.ndarray
    low: float
    high: float


def off_scale(rating: ArrayLike) -> OffScale:
    """Find the ratings that cannot be on the same scale as the rest.

    These are a lone negative number, a customary code such as 99 beyond a clear gap, and values
    far beyond a crowded scale. A long tail, as of counts, is no scale and is left alone.

    >>> off_scale([1, 5, 999, 7, 2]).is_off.tolist()
    [False, False, True, False, False]
    >>> off_scale([3, -1, 7, 2])[1:]
    (2.0, 7.0)
    """
    rating = np.asarray(rating, float)
    rest = rating
    for _ in range(_MOST_CODES):  # each code hides the next
        if (code := _outermost_code(rest)) is None:
            break
        rest = rest[rest != code]
    low, high = _ends_without_strays(rest if 4 * len(rest) >= len(rating) else rating)
    return OffScale((rating < low) | (rating > high), float(low), float(high))


def _sample(rating: np.ndarray) -> np.ndarray:
    """Evenly spaced ratings and the two extremes, in order."""
    return np.sort(np.append(rating[:: len(rating) // _N_SAMPLE + 1], [rating.min(), rating.max()]))


def _is_code(value: float) -> bool:
    return value.is_integer() and _MISSING_CODE.fullmatch(f"{value:.0f}") is not None


def _outermost_code(rating: np.ndarray) -> float | None:
    """The lowest or highest value, if it stands for no answer."""
    if len(rating) < 4 or len(values := np.unique(_sample(rating))) < 3:
        return None
    # The more ratings there are, the less a gap can be chance.
    n_length = 0.5 if len(rating) >= 100 else 1 if len(rating) >= 30 else 3
    for ordered in [x for x in [values[::-1], values] if _is_code(float(x[0]))]:
        value, *inward = ordered.tolist()
        while abs(value) > 9 and len(inward) > 2 and _is_code(inward[0]) and abs(inward[0]) > 9:
            inward.pop(0)  # 98 beside 99
        gap, length = abs(value - inward[0]), abs(inward[0] - inward[-1])
        if gap > n_length * max(length, 2):
            # 9 may end a scale whose upper points are seldom used.
            is_tail = value == 9 and gap < 3 * length and (rating == inward[0]).mean() < 0.03
            return None if is_tail else value
    lowest, rest = float(values[0]), values[1:]
    if (
        not (lowest in (-1, -2) or (lowest < 0 and _is_code(lowest)))
        or rest[0] < 0
        or len(rest) < 3
    ):
        return None
    if (rest % 1 != 0).any():
        is_apart = rest[0] - lowest > 5 * np.diff(rest).mean() or (rating == lowest).sum() > 1
        return lowest if is_apart else None
    # On a scale from -3 to 3, a few ratings may well reach only -1.
    return lowest if rest[-1] > -3 * lowest or (rest[0] > 0 and rest[-1] != -lowest) else None


def _ends_without_strays(rating: np.ndarray) -> tuple[float, float]:
    if len(rating) < 30:
        return rating.min(initial=np.inf), rating.max(initial=-np.inf)
    sample = _sample(rating)
    cut = 2 + len(sample) // 100
    bulk = sample[cut:-cut]
    bottom, top, length = bulk[0], bulk[-1], np.ptp(bulk)
    lower, upper = np.quantile(bulk, [0.1, 0.9])
    is_crowded = len(np.unique(bulk)) > 3 and max(lower - bottom, top - upper) < length / 3
    has_points = len(rating) >= 100 and length <= 20 and (bulk % 1 == 0).all()
    reach = length * (1 if has_points else 3)
    if not is_crowded or (bottom - reach <= sample[0] and sample[-1] <= top + reach):
        return sample[0], sample[-1]
    values = np.unique(rating)
    run = np.append(0, np.diff(values) > (1 if has_points else length / 4)).cumsum()
    first, last = run[np.searchsorted(values, [bottom, top])]
    return values[run == first][0], values[run == last][-1]
