"""Find the columns that describe the person, the trial or the file, and not the object.

Each function gives the columns that it finds with the reason, as `Preferences.left_out` does.
"""

import numpy as np
import pandas as pd

from psiz.preference import headings
from psiz.preference.features import is_nominal
from psiz.preference.identity import MIN_OBJECTS, column_codes, is_constant


def free_text(features: pd.DataFrame) -> dict[str, str]:
    """Text that differs in every row names objects, and cannot describe a new one."""
    return {
        name: "its text differs in every row"
        for name, column in features.items()
        if is_nominal(column) and column.is_unique
    }


def row_numbers(features: pd.DataFrame) -> dict[str, str]:
    """Numbers that count the rows, now or before they were sorted or a few were removed.

    In a file that was sorted by rating, they would give the rating away.
    """

    def counts_rows(values: np.ndarray) -> bool:
        steps = np.diff(values)
        is_in_order = (steps > 0).all() or (steps < 0).all()
        if is_in_order and np.median(np.abs(steps)) == 1:
            return True
        return values.min() in (0, 1) and np.array_equal(np.diff(np.sort(values)), steps * 0 + 1)

    return {
        name: "it numbers the rows"
        for name, values in whole_numbers(features).items()
        if len(values) >= MIN_OBJECTS and counts_rows(values)
    }


def row_labels(features: pd.DataFrame) -> dict[str, str]:
    """The `row_numbers` that are named so. Features given in memory are otherwise meant."""
    return row_numbers(features[[name for name in features if headings.names_trial(name)]])


def trial_records(features: pd.DataFrame) -> dict[str, str]:
    """Numbers with a name such as ``trial`` or ``rt``."""
    return {
        name: "it describes the trial"
        for name, column in features.items()
        if not is_nominal(column) and headings.names_trial(name)
    }


def constant_within(features: pd.DataFrame, group: np.ndarray, what: str) -> dict[str, str]:
    """Columns that cannot explain a preference, since they never vary within a comparison."""
    return {
        name: f"it does not vary within a {what}"
        for name, column in features.items()
        if is_constant((column.cat.codes if is_nominal(column) else column).to_numpy(), group)
    }


def positions(features: pd.DataFrame, group: np.ndarray, what: str) -> dict[str, str]:
    """Columns that count the rows of each group, whichever objects those show."""
    place = pd.Series(group).groupby(group).cumcount().to_numpy()
    counters = [
        name
        for name, values in whole_numbers(features).items()
        if any(np.array_equal(values, place + first) for first in (0, 1))
    ]
    if not counters:
        return {}
    others = column_codes(features.drop(columns=counters)).values()
    if 2 * sum(is_constant(codes, place) for codes in others) >= len(others):
        return {}  # all groups list the same objects in one order, so it may be a feature
    return dict.fromkeys(counters, f"it numbers the rows of each {what}")


def restated_ratings(
    features: pd.DataFrame, ratings: np.ndarray, person: np.ndarray
) -> dict[str, str]:
    """Columns named like a rating or a rank that put each person's rows in the ratings' order."""
    ranks = pd.Series(ratings).groupby(person).rank()

    def follows(column: pd.Series) -> bool:
        own = pd.Series(column.to_numpy()).groupby(person).rank()
        return own.nunique() > 1 and ranks.nunique() > 1 and abs(own.corr(ranks)) > 0.95

    return {
        name: "it restates the rating"
        for name, column in features.items()
        if headings.names_rating(name) or headings.names_ranking(name)
        if not is_nominal(column) and len(column) >= MIN_OBJECTS and follows(column)
    }


def naming_column(features: pd.DataFrame) -> str | None:
    """A column of names or serial numbers that recur, each with the same features, if any."""
    codes, numbers = column_codes(features), whole_numbers(features)
    for name in sorted(codes, key=lambda name: -codes[name].max()):
        n_value = codes[name].max() + 1
        is_label = is_nominal(features[name]) or (name in numbers and headings.names_id(name))
        if is_label and MIN_OBJECTS <= n_value < len(features):
            n_fixed = sum(is_constant(other, codes[name]) for other in codes.values())
            if n_fixed > max(1, len(codes) / 2):
                return name
    return None


def whole_numbers(features: pd.DataFrame) -> dict[str, np.ndarray]:
    numbers = {name: c.to_numpy() for name, c in features.items() if not is_nominal(c)}
    return {name: values for name, values in numbers.items() if (values == values.round()).all()}
