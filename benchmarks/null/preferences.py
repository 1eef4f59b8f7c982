"""Teas that people like to different degrees, for no reason that the features show.

A learner that meets a test tea in training scores about 0.9; an honest split scores 0.5.
"""

import numpy as np
import pandas as pd

from psiz import preference
from psiz.preference import Preferences
from psiz.readers.errors import AmbiguityError

N_OBJECT, N_RATER = 30, 12
FEATURES = ["x1", "x2", "x3"]


def tasting(rng, levels=None):
    """A row for each rating, in an order of each rater's own. `levels` makes features coarse."""
    features = rng.normal(size=(N_OBJECT, 3)).round(2)
    if levels:
        features = rng.integers(levels, size=(N_OBJECT, 3))
    tea = np.concatenate([rng.permutation(N_OBJECT) for _ in range(N_RATER)])
    rater, place = np.divmod(np.arange(len(tea)), N_OBJECT)
    liking = rng.normal(size=N_OBJECT)[tea] + rng.normal(0, 0.3, N_RATER)[rater]
    return pd.DataFrame(
        {
            "participant": [f"p{number}" for number in rater],
            "age": rng.integers(18, 70, N_RATER)[rater],
            "place": place + 1,
            "tea": [f"tea {number}" for number in tea],
            **dict(zip(FEATURES, features[tea].T, strict=True)),
            "seconds": rng.gamma(9, 0.3, len(tea)).round(3),
            "rating": (5 + 1.5 * liking + rng.normal(0, 0.4, len(tea))).round(1),
        }
    )


def read(*tables, **truth):
    """Read as a user would, who gives an option from `truth` only when asked for it."""
    given = {}
    while True:
        try:
            return preference.read(*tables, **given)
        except AmbiguityError as asked:
            assert asked.option not in given and truth[asked.option] in asked.values, asked
            given[asked.option] = truth[asked.option]


def ratings(*columns, levels=None, names=None, **truth):
    def make(rng):
        table = tasting(rng, levels)[[*columns, *FEATURES, "rating"]]
        return read(table.rename(columns=names or {}), **truth)

    return make


def ten_ids(rng):
    table = tasting(rng)[[*FEATURES, "rating"]][: 10 * N_OBJECT]
    return read(table.assign(id=[f"sample {number}" for number in table.index]))


def mostly_varying(rng):
    table = tasting(rng)
    moods = {name: rng.normal(size=len(table)) for name in ("calm", "alert", "hungry")}
    table = table[["participant", "seconds"]].assign(**moods).join(table[[*FEATURES, "rating"]])
    return read(table, keep_varying=True)


def recomputed(rng):
    table = tasting(rng)[["participant", *FEATURES, "rating"]]
    table[FEATURES] += rng.normal(0, 1e-12, (len(table), 3))
    return read(table)


def sorted_by_rating(rng):
    table = pd.DataFrame(rng.normal(size=(60, 4)), columns=[*FEATURES, "rating"])
    table = table.sort_values("rating").assign(name=[f"tea {n}" for n in rng.permutation(60)])
    return read(table.assign(entry=np.arange(1, 61)).reset_index(drop=True))


def choices(*columns):
    def make(rng):
        table = pd.concat([tasting(np.random.default_rng(rng.integers(2**32)))] * 3)
        table = table.sample(frac=1, random_state=rng).sort_values("participant", kind="stable")
        task, position = np.divmod(np.arange(len(table)), 3)
        best = table["rating"].to_numpy().reshape(-1, 3).argmax(axis=1)
        table = table.assign(task=task % N_OBJECT, slot=position + 1, choice=best[task] == position)
        table["seconds"] = rng.gamma(9, 0.3, len(table)).round(3)
        return read(
            table[["participant", "task", *columns, *FEATURES, "choice"]].reset_index(drop=True)
        )

    return make


def _pairs_of_rows(table, rng):
    pairs = np.array([rng.choice(len(table), 2, replace=False) for _ in range(1500)])
    is_reversed = np.diff(table["rating"].to_numpy()[pairs])[:, 0] > 0
    pairs[is_reversed] = pairs[is_reversed, ::-1]
    return pairs


def pair_files(rng):
    table = tasting(rng)
    pairs = pd.DataFrame(_pairs_of_rows(table, rng), columns=["winner", "loser"])
    return read(table[FEATURES].reset_index(names="id"), pairs)


def arrays(*columns, rated=False):
    def make(rng):
        table = tasting(rng)
        features = table[[*columns, *FEATURES]].to_numpy()
        if rated:
            return Preferences.from_ratings(features, table["rating"].to_numpy())
        return Preferences.from_pairs(features, _pairs_of_rows(table, rng))

    return make


LAYOUTS = {
    "ratings: rater, age, item": ratings("participant", "age", "tea"),
    "ratings: rater, age, order, no item": ratings("participant", "age", "place"),
    "ratings: no rater, no item": ratings(),
    "ratings: a rater column of unknown name": ratings(
        "participant", "age", names={"participant": "Proband"}, participant="Proband"
    ),
    "ratings: a time in each row": ratings("participant", "seconds", keep_varying=False),
    "ratings: that time kept as a feature": ratings("participant", "seconds", keep_varying=True),
    "ratings: the same, features of 5 levels": ratings(
        "participant", "seconds", levels=5, keep_varying=True
    ),
    "ratings: most columns vary by row": mostly_varying,
    "ratings: features differ by rounding error": recomputed,
    "ratings: each object under ten ids": ten_ids,
    "ratings: sorted, with row numbers": sorted_by_rating,
    "choices: item, age, position": choices("age", "slot", "tea"),
    "choices: no item, a time in each row": choices("slot", "seconds"),
    "pairs: each object under twelve ids": pair_files,
    "arrays: pairs of repeated rows": arrays(),
    "arrays: the same, with age and time": arrays("age", "seconds"),
    "arrays: ratings of repeated rows": arrays(rated=True),
}


def run(layout, seed, n_permutation=19):
    """The test accuracy, the permutation test's p, and the verdict without that test."""
    data = LAYOUTS[layout](np.random.default_rng(seed))
    result = preference.experiment(
        data, n_permutation=n_permutation, seed=seed, n_jobs=1, verbose=0
    )
    p_value, result.null_accuracies = result.p_value, np.empty(0)
    return {
        "accuracy": result.test_accuracy,
        "p": p_value,
        "claimed_without_the_test": result.beats_baseline,
    }
