"""Read objects with ratings, objects with pairs, or choice sets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from psiz import checks
from psiz.preference import columns
from psiz.preference.data import Preferences
from psiz.preference.features import (
    coordinates,
    distinct_rows,
    feature_table,
    is_embedding,
    is_nominal,
)
from psiz.readers import cells
from psiz.readers.table import AmbiguityError, ReadError, Table, read_table

CHOICE_NAMES = ("choice", "chosen", "is chosen", "selected", "picked")
SET_NAMES = ("choice set", "set", "set id", "obsnum", "obs id", "chid", "task", "trial", "question")
WINNER_NAMES = ("preferred", "winner", "better", "chosen", "choice", "preferred id", "winner id")
LOSER_NAMES = ("other", "loser", "worse", "non preferred", "not preferred", "rejected", "loser id")
SIDE_NAMES = (("left", "right"), ("a", "b"), ("first", "second"), ("item 1", "item 2"))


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
    features = _features(table, roles, nominal, exclude, embedding, "participant" in roles)
    left_out = _useless(features)

    if pairs is not None:
        data = _with_pairs(features, "id" in roles, pairs, participant, text_options)
    elif "choice" in roles:
        people = _people(table, roles.get("participant"))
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


def read_folds(source: Any, data: Preferences, **options: Any) -> np.ndarray:
    """Read a fold number per row, optionally after an id, for `experiment`'s `folds`.

    A row for each object is matched to the objects by id; a row for each pair goes by order.
    """
    table = read_table(source, header=None, **options)
    if table.has_header and table.grid and cells.is_number(table.columns[-1]):
        table = columns.without_header(table)
    if len(table.columns) > 2:
        raise ReadError(f"{table.name} must have a fold, or an id and a fold, in each row.")
    column = table.find("fold") or table.columns[-1]
    folds, ids = table.integers(column, low=-1), data.features.index
    if len(table.columns) == 1 or len(table) != data.n_object or not ids.is_unique:
        return folds
    id_column = next(other for other in table.columns if other != column)
    rows = columns.rows_named(table, id_column, ids, "is not the id of an object")
    table.check(id_column, ~pd.Index(rows).duplicated(), "is listed twice")
    return folds[np.argsort(rows)]


def read_new_objects(
    source: Any,
    wanted: Mapping[str, bool],
    trained_on: Sequence[str],
    *,
    ids: bool | str | None = None,
    header: bool | None = None,
    embedding: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """The `wanted` features (each nominal or not) of objects that a model is to score."""
    table = columns.open_objects(source, header, **options)
    if not table.has_header and ids is None and embedding is None:
        ids = False if len(table.columns) == len(trained_on) else None
    name = columns.id_column(table, ids, [table.find(each) for each in trained_on])
    roles = {"id": name} if name else {}
    names = columns.feature_names(table, roles.values())
    if not table.has_header and embedding is None:
        if len(names) != len(trained_on):
            raise ReadError(f"{table.name} must have {len(trained_on)} features, or a header.")
        names = dict(zip(trained_on, names.values(), strict=True))
    frame = _coordinates(table, roles, embedding, may_repeat=True)
    for feature in [each for each in wanted if each not in frame]:
        column = table.require(names.get(feature, feature))
        frame[feature] = columns.feature_values(table, column, wanted[feature])
    return frame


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
    who = _participant_column(table, participant, *["id"] * bool(is_choice))
    # An "id" that differs in each row names rows, not people.
    if who and who not in roles.values() and (participant or len(table.codes(who)[1]) < len(table)):
        roles["participant"] = who
    return roles


def _participant_column(table: Table, participant: str | bool | None, *more: str) -> str | None:
    if isinstance(participant, str):
        return table.require(participant)
    return None if participant is False else table.find(*columns.PARTICIPANT_NAMES, *more)


def _people(table: Table, column: str | None) -> np.ndarray | None:
    return None if column is None else table.text(column, allow_blank=False)


def _coordinates(
    table: Table, roles: dict[str, str], embedding: Any, may_repeat: bool
) -> pd.DataFrame:
    """A table indexed by id, with the embedding's coordinates if there is one."""
    if "id" not in roles:
        if embedding is not None:
            raise ReadError(f"{table.name} needs ids to be joined to an embedding; set ids.")
        return pd.DataFrame(index=np.arange(len(table)).astype(str))
    index = pd.Index(table.text(roles["id"], allow_blank=False), object)
    if not may_repeat:
        table.check(roles["id"], ~index.duplicated(), "is the id of an earlier object too")
    if embedding is None:
        return pd.DataFrame(index=index)
    points = feature_table(coordinates(embedding).dropna())
    rows = columns.rows_named(table, roles["id"], points.index, "is not in the embedding")
    return points.iloc[rows].set_axis(index)


def _features(
    table: Table,
    roles: dict[str, str],
    nominal: Sequence[str],
    exclude: Sequence[str],
    embedding: Any,
    has_participant: bool,
) -> pd.DataFrame:
    names = columns.feature_names(table, roles.values())
    as_text = columns.find_features("nominal", nominal, names, table)
    unwanted = columns.find_features("exclude", exclude, names, table)
    frame = _coordinates(table, roles, embedding, has_participant or "choice" in roles)
    values = {
        name: columns.feature_values(table, column, name in as_text)
        for name, column in names.items()
        if name not in unwanted
    }
    frame = pd.concat([frame, pd.DataFrame(values, frame.index)], axis=1)
    if frame.empty:
        raise ReadError(f"{table.name} has no column of features. Is a file of pairs missing?")
    return frame


def _useless(features: pd.DataFrame) -> dict[str, str]:
    """Text that differs in every row names objects, and cannot describe a new one."""
    return {
        name: "its text differs in every row"
        for name, column in features.items()
        if is_nominal(column) and column.is_unique
    }


def _with_ratings(
    table: Table, roles: dict[str, str], features: pd.DataFrame, margin: float, memory: int | None
) -> Preferences:
    ratings = table.numbers(roles["rating"], missing=np.nan)
    people = _people(table, roles.get("participant"))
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
    return cells.key(name) in ("total", "sum", "mean", "average") and bool(is_summary.any())


def _check_one_choice(
    table: Table, column: str, chosen: np.ndarray, sets: np.ndarray, people: np.ndarray | None
) -> None:
    is_first = np.ones(len(table), bool)
    codes = distinct_rows(pd.DataFrame({"set": sets, "participant": people})[chosen])
    is_first[chosen] = ~pd.Index(codes).duplicated()
    table.check(column, is_first, "is a second choice in one set; check choice_set and participant")


def _with_pairs(
    features: pd.DataFrame,
    has_ids: bool,
    source: Any,
    participant: str | bool | None,
    options: dict[str, Any],
) -> Preferences:
    table, ids = read_table(source, header=None, **options), features.index
    if table.has_header and table.grid and any(name in ids for name in table.columns[-2:]):
        bare = columns.without_header(table)
        # Names such as "a" and "b" may be ids, unless what stands above a rank id is a word.
        is_word = len(bare.columns) > 2 and not cells.is_number(bare.text("1")[0])
        table = table if is_word and any(map(cells.is_number, bare.text("1")[:2])) else bare
    if not len(table):
        raise ReadError(f"{table.name} has no pairs.")
    who = _participant_column(table, participant)
    problem = "is not the id of an object" + ("" if has_ids else " (which count from 0)")
    names = _pair_columns(table, who)
    winner, *shown = (columns.rows_named(table, name, ids, problem) for name in names)
    if len(shown) == 2:
        table.check(names[0], (winner == shown[0]) | (winner == shown[1]), "was not shown")
    loser = shown[0] if len(shown) == 1 else shown[0] + shown[1] - winner
    table.check(names[0], winner != loser, "is paired with itself")
    rows = np.column_stack([winner, loser])
    data = Preferences.from_pairs(
        features.reset_index(drop=True), rows, participant=_people(table, who)
    )
    note = f"{table.name}: the preferred object from column {names[0]!r}"
    return replace(
        data,
        features=data.features.set_axis(ids.astype(object).rename("id")),
        sources=(table.name,),
        notes=[note + (f"; participant from column {who!r}." if who else ".")],
    )


def _pair_columns(table: Table, participant: str | None) -> list[str]:
    """The column of the preferred object, then that of the other or those of both shown."""
    winner, loser = table.find(*WINNER_NAMES), table.find(*LOSER_NAMES)
    rest = [column for column in table.columns if column not in (participant, winner, loser)]
    if winner and loser:
        return [winner, loser]
    for sides in SIDE_NAMES:
        if winner and all(map(table.find, sides)):
            return [winner, *map(table.require, sides)]
    has_rank_id = bool(rest) and rest[0] == table.columns[0] and len(table) > 1
    has_rank_id &= table.find(*(first for first, _ in SIDE_NAMES)) != table.columns[0]
    n_id_column = len(rest) + bool(winner) + bool(loser)
    if has_rank_id and n_id_column > 2 and len(table.codes(rest[0])[1]) == len(table):
        rest = rest[1:]
    names = [*filter(None, [winner]), *rest, *filter(None, [loser])]
    if len(names) != 2 and not (winner and len(rest) == 2):
        raise ReadError(
            f"{table.name} must have two object ids in each row, the preferred first, and at most "
            f"a rank id before them; its columns are {checks.listing(table.columns)}. Otherwise "
            "name the columns 'preferred', 'other' and 'participant'."
        )
    return names
