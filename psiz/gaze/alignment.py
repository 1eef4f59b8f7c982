"""Check that fixations and boxes are in the same coordinates."""

import numpy as np
import pandas as pd

from psiz.readers.errors import AmbiguityError, Answer, ReadError

MIN_FIXATIONS = 10  # fewer may huddle, or miss, by chance
# The least extent of everyone's fixations, and of one person's, as a share of the text's.
MIN_EXTENT, MIN_OWN_EXTENT = 0.2, 0.02
MIN_HITS = 1 / 3
_ADVICE = (
    "Same units and origin? Both must count from the top left, with y growing downward; multiply "
    "coordinates from 0 to 1 by the screen's width and height."
)


def check_alignment(
    points: np.ndarray,
    is_hit: np.ndarray,
    participant: pd.Categorical,
    edges: np.ndarray,
    names: tuple[str, str],
    is_trusted: bool,
) -> None:
    """Refuse fixations that mostly miss the boxes, or that huddle in a corner of them.

    `names` are those of the fixations' table and the boxes'.
    """
    is_seen = ~np.isnan(points).any(axis=1)
    if not is_seen.any():
        raise ReadError(f"No fixation of {names[0]} has coordinates.")
    corners, points = edges.reshape(-1, 2), points[is_seen]
    if not is_hit.any():
        ranges = f"They span {_span(points)}, and the boxes {_span(corners)}."
        raise ReadError(f"No fixation of {names[0]} is in a box of {names[1]}. {ranges} {_ADVICE}")
    if is_trusted or len(points) < MIN_FIXATIONS:
        return

    by_person = pd.DataFrame(points).groupby(participant[is_seen], observed=True)
    own_extent = np.hypot(*(by_person.max() - by_person.min()).to_numpy().T)
    is_huddled = (own_extent > 0) & (own_extent < MIN_OWN_EXTENT * _extent(corners))
    huddled = by_person.size().index[is_huddled & (by_person.size() >= MIN_FIXATIONS)]
    if _extent(np.quantile(points, [0.01, 0.99], axis=0)) < MIN_EXTENT * _extent(corners):
        problem = f"The fixations of {names[0]} cover only a corner of the boxes of {names[1]}."
    elif len(huddled):
        points = points[participant[is_seen] == huddled[0]]
        problem = f"The fixations of {huddled[0]!r} in {names[0]} all fall on one spot."
    elif (share := is_hit.sum() / len(points)) < MIN_HITS:
        problem = f"Only {share:.0%} of the fixations of {names[0]} are in a box of {names[1]}."
    else:
        return
    ranges = f"They span {_span(points)}, and the boxes {_span(corners)}."
    trust = Answer("The coordinates are right", {"trust_coordinates": True})
    raise AmbiguityError(f"{problem} {ranges} {_ADVICE}", "trust_coordinates", [], [trust])


def _extent(points: np.ndarray) -> float:
    return float(np.hypot(*np.ptp(points, axis=0)))


def _span(points: np.ndarray) -> str:
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    return f"x {left:.4g} to {right:.4g} and y {top:.4g} to {bottom:.4g}"
