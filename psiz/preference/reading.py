"""Read objects with ratings, objects with pairs, or choice sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from psiz.preference import columns
from psiz.preference.data import Preferences
from psiz.preference.features import (
    coordinates,
    distinct_rows,
    feature_table,
    is_embedding,
)
from psiz.preference.object_table import read_features, useless_features
from psiz.preference.pair_table import read_pairs
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError, ReadError
from psiz.readers.tabular import Table, read_table

CHOICE_NAMES = ("choice", "chosen", "is chosen", "selected", "picked")
SET_NAMES = ("choice set", "set", "set id", "obsnum", "obs id", "chid", "task", "trial", "question")


def read(
    objects: Any,
    pairs: Any = None,
    *,
    ids: bool | str | None = None,
    rating: str | None = None,
    choice: str | None = None,
    choice_set: str | None = None,
    participant: str | bool | None = None,
    nominal: Sequence[str] = (),
    exclude: Sequence[str] = (),
    margin: float = 0.0,
    memory: int | None = None,
    embedding: Any = None,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Preferences:
    """Read preferences. Print the result to see how the files were understood.

    With `pairs`, `objects` has a row of features per object. Without, it has either a row per
    alternative of a choice set or, failing that, a rating per row.

    Parameters
    ----------
    objects : path, DataFrame or fitted embedding
    pairs : path or DataFrame, optional
        Two object ids per row, the preferred first, optionally after a rank id.
    ids : bool or str, optional
        The column that names the objects; True means the first. Without one, rows count from 0.
    rating : str, optional
        The column of ratings, higher being better. By default "rating", or else the last.
    choice, choice_set : str, optional
        The column that is 1 for the chosen row, and the one that groups rows into sets.
    participant : str or False, optional
        The column that says who judged. Ratings are compared only within a participant.
    nominal : list of str
        Features whose numbers are categories. Columns of text are nominal anyway.
    exclude : list of str
        Features not to read at all.
    margin, memory
        A pair needs ratings more than `margin` apart, and whole-number ids (or else rows) at
        most `memory` apart.
    embedding : fitted embedding, optional
        Its coordinates become features, joined to the objects' ids by label.
    header : bool, optional
        Whether the first row of `objects` names the columns.
    sheet, encoding, decimal : str, optional
        Needed only where the file does not settle them.

    Raises
    ------
    AmbiguityError
        If a file has several readings; it names the option that settles the matter.
    """
    text_options = {"encoding": encoding, "decimal": decimal}
    if is_embedding(objects):
        if pairs is None:
            raise ValueError("An embedding needs pairs; for ratings, pass it as embedding=.")
        points = feature_table(coordinates(objects).dropna()).reset_index()
        table = replace(read_table(points), name="the embedding")
    else:
        table = columns.open_objects(objects, header, sheet=sheet, **text_options)
    roles = {} if pairs is not None else _roles(table, rating, choice, choice_set, participant)
    if "rating" not in roles and (margin or memory is not None or rating is not None):
        raise ValueError("rating, margin and memory apply only to a single file of ratings.")
    if "choice" in roles and ids is None and embedding is None:
        ids = False  # alternatives recur, and their name is a feature like any other
    if name := columns.id_column(table, ids, roles.values()):
        roles["id"] = name
    features = read_features(table, roles, nominal, exclude, embedding, "participant" in roles)
    left_out = useless_features(features)

    if pairs is not None:
        data = read_pairs(features, "id" in roles, pairs, participant, text_options)
    elif "choice" in roles:
        people = columns.participants(table, roles.get("participant"))
        sets = table.text(roles["choice_set"], allow_blank=False)
        chosen = table.booleans(roles["choice"])
        _check_one_choice(table, roles["choice"], chosen, sets, people)
        data = Preferences.from_choices(features, sets, chosen, participant=people)
    else:
        data = _with_ratings(table, roles, features, margin, memory)
    parts = [f"{role.replace('_', ' ')} from column {column!r}" for role, column in roles.items()]
    parts += [] if table.has_header else ["no header"]
    parts += [] if "id" in roles or "choice" in roles else ["no ids, so rows count from 0"]
    data.notes.insert(0, f"{table.name}: {'; '.join(parts)}.")
    data.sources = (table.name, *data.sources)
    data.left_out |= left_out
    return data


def _roles(
    table: Table,
    rating: str | None,
    choice: str | None,
    choice_set: str | None,
    participant: str | bool | None,
) -> dict[str, str]:
    """The columns of a single file that are not features."""
    chosen = table.require(choice) if choice else table.find(*CHOICE_NAMES)
    is_choice = choice or choice_set or (chosen and not rating and not table.find("rating"))
    if is_choice:
        roles = {"choice": table.require(*([chosen] if chosen else CHOICE_NAMES))}
        if not (sets := choice_set or table.find(*SET_NAMES)):
            question = f"{table.name} has choices. Which column groups its rows into sets?"
            others = [column for column in table.columns if column != chosen]
            raise AmbiguityError(question, "choice_set", others[:20])
        roles["choice_set"] = table.require(sets)
    else:
        roles = {"rating": table.require(rating or table.find("rating") or table.columns[-1])}
    who = columns.participant_column(table, participant, *["id"] * bool(is_choice))
    # An "id" that differs in each row names rows, not people.
    if who and who not in roles.values() and (participant or len(table.codes(who)[1]) < len(table)):
        roles["participant"] = who
    return roles


def _with_ratings(
    table: Table, roles: dict[str, str], features: pd.DataFrame, margin: float, memory: int | None
) -> Preferences:
    ratings = table.numbers(roles["rating"], missing=np.nan)
    people = columns.participants(table, roles.get("participant"))
    position = np.arange(len(table))
    if people is not None:
        position = pd.Series(position).groupby(people).cumcount().to_numpy()
    elif memory is not None and "id" in roles and all(map(str.isdecimal, features.index)):
        position = table.numbers(roles["id"])
    if _is_total(features.index[-1], ratings):
        raise ReadError(f"{table.where(len(table) - 1)} sums up the other rows; remove it.")
    rated = ~np.isnan(ratings)
    if not rated.any():
        raise ReadError(f"{table.name} has no rating in column {roles['rating']!r}.")
    data = Preferences.from_ratings(
        features[rated],
        ratings[rated],
        margin=margin,
        memory=memory,
        participant=None if people is None else people[rated],
        position=position[rated],
    )
    if not rated.all():
        first = table.where(int(np.argmin(rated)))
        data.notes.append(f"Left out {(~rated).sum():,} rows with no rating, the first at {first}.")
    return data


def _is_total(name: str, ratings: np.ndarray) -> bool:
    total = np.nansum(ratings[:-1])
    is_summary = np.isclose(ratings[-1], [total, total / max(1, len(ratings) - 1)], rtol=0.01)
    return cells.key(name) in cells.SUMMARIES and bool(is_summary.any())


def _check_one_choice(
    table: Table, column: str, chosen: np.ndarray, sets: np.ndarray, people: np.ndarray | None
) -> None:
    is_first = np.ones(len(table), bool)
    codes = distinct_rows(pd.DataFrame({"set": sets, "participant": people})[chosen])
    is_first[chosen] = ~pd.Index(codes).duplicated()
    table.check(column, is_first, "is a second choice in one set; check choice_set and participant")
