"""Read a table with a rating in each row, asking wherever a column's role is in doubt."""

from dataclasses import replace

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.preference import columns, context, headings, identity
from psiz.preference.data import Preferences
from psiz.preference.features import is_nominal
from psiz.preference.single_table import SingleTable
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError, Answer, ReadError
from psiz.readers.tabular import Table

DIRECTIONS = ("better", "worse")
MIN_RANKED = 5  # fewer ratings may well run 1, 2, 3 by chance
MIN_RATERS = 5


def rating_column(table: Table, participant: str | None) -> tuple[str, bool]:
    """The column of ratings, and whether that is settled.

    It is the one that is named like a rating. Failing that it is the last, as in the Preference
    Learning Toolbox, provided that `read_ratings` then finds no other that could be.
    """
    if found := table.find("rating") or (not table.has_header and table.columns[-1]):
        return table.require(found), True
    others = [name for name in table.columns if name != participant]
    numeric = [name for name in others if columns.has_numbers(table, name)]
    possible = [name for name in numeric if not headings.names_trial(name)]
    named = [name for name in possible if headings.names_rating(name)]
    if not numeric or (others[-1] not in numeric and headings.names_rating(others[-1])):
        return table.columns[-1], True  # reading it names the cell that is not a number
    if named and named == possible[-1:]:
        return named[0], True
    if named or others[-1] not in possible or headings.names_measure(others[-1]):
        raise _which_rating(table, named + numeric[::-1])
    return others[-1], False


def read_ratings(
    source: SingleTable,
    *,
    is_settled: bool,
    finds_ids: bool,
    finds_participant: bool,
    higher_means: str | None,
    keep_varying: bool | None,
    margin: float,
    memory: int | None,
) -> Preferences:
    """`is_settled` is from `rating_column`. The ``finds`` say what the user has left open."""
    table, roles, people = source.table, source.roles, source.people
    ratings = table.numbers(roles["rating"], missing=np.nan)
    rated = ~np.isnan(ratings)
    if _is_total(source.features.index[-1], ratings):
        raise ReadError(f"{table.where(len(table) - 1)} sums up the other rows; remove it.")
    if not rated.any():
        raise ReadError(f"{table.name} has no rating in column {roles['rating']!r}.")
    person = np.zeros(len(table), int) if people is None else pd.factorize(people)[0]
    position = pd.Series(person).groupby(person).cumcount().to_numpy()
    ids = source.features.index
    is_numbered = all(map(str.isdecimal, ids))
    if people is None and memory is not None and "id" in roles and is_numbered and ids.is_unique:
        position = table.numbers(roles["id"])
    if person.any():
        source.leave_out_context(person, "participant")
    if is_settled:
        source.left_out |= context.restated_ratings(source.usable, ratings, person)

    # One row for each name is a table of objects. Otherwise, objects may recur.
    varying = []
    if not ids.is_unique or is_numbered or people is not None:
        if finds_ids and ids.is_unique:
            source.name_objects()
        varying = _varying(source, person)
        if finds_participant and people is None and table.has_header:
            _ask_for_participant(source, varying, finds_ids)
    if not is_settled:
        _ask_for_rating(source, ratings[rated], person[rated], varying)
    if higher_means is None and table.has_header:
        _ask_for_direction(source, ratings[rated], person[rated])
    if varying and keep_varying is None:
        raise _whether_to_keep(table, varying)
    if not keep_varying:
        source.left_out |= dict.fromkeys(varying, "it differs between the rows of one object")

    is_reversed = higher_means == "worse"
    data = Preferences.from_ratings(
        source.features[rated],
        -ratings[rated] if is_reversed else ratings[rated],
        margin=margin,
        memory=memory,
        participant=None if people is None else people[rated],
        position=position[rated],
    )
    data.notes.append(f"A {'lower' if is_reversed else 'higher'} {roles['rating']!r} is better.")
    if not rated.all():
        first = table.where(int(np.argmin(rated)))
        data.notes.append(f"Left out {(~rated).sum():,} rows with no rating, the first at {first}.")
    has_ids = "id" in roles and (people is None or not source.features.index.is_unique)
    return replace(data, has_ids=has_ids, left_out=data.left_out | source.left_out)


def _varying(source: SingleTable, person: np.ndarray) -> list[str]:
    """The features that differ between the rows of one object."""
    codes, ids = identity.column_codes(source.usable), source.features.index
    if not ids.is_unique:
        objects = pd.factorize(ids)[0]
        return [name for name in codes if not identity.is_constant(codes[name], objects)]
    repeated = identity.repeated_columns(codes, person if person.any() else None)
    return [name for name in codes if repeated and name not in repeated]


def _ask_for_participant(source: SingleTable, varying: list[str], finds_ids: bool) -> None:
    """Ask about labels that are crossed with the objects, as raters are."""
    features, n_row = source.usable, len(source.table)
    codes, numbers = identity.column_codes(features), context.whole_numbers(features)
    labels = [name for name in codes if is_nominal(features[name]) or name in numbers]
    labels = [name for name in labels if 2 <= codes[name].max() + 1 <= n_row / 2]

    def repeats_the_rest(name: str) -> bool:
        own = codes[name]
        comes_in_runs = np.count_nonzero(np.diff(own)) == own.max()
        if own.max() + 1 < MIN_RATERS or (name in numbers and not comes_in_runs):
            return False
        rest = [other for other in codes.values() if not identity.is_constant(other, own)]
        objects = identity.combined(rest, n_row)
        is_crossed = identity.combined([own, objects], n_row).max() + 1 == n_row
        return is_crossed and 2 * (objects.max() + 1) <= n_row

    if varying or not features.index.is_unique:
        possible = [name for name in labels if name in varying]
    else:
        possible = list(filter(repeats_the_rest, labels))
    possible.sort(key=lambda name: -codes[name].max())
    is_doubtful = finds_ids and "id" in source.roles and not features.index.is_unique
    if is_doubtful and (possible or 2 * len(varying) > len(codes)):
        possible.insert(0 if 2 * len(varying) > len(codes) else len(possible), source.roles["id"])
    if possible:
        question = f"{source.table.name} rates objects several times. Which column, if any, says "
        nobody = Answer("None of them", {"participant": False})
        raise AmbiguityError(question + "who judged?", "participant", possible[:10], [nobody])


def _ask_for_rating(
    source: SingleTable, ratings: np.ndarray, person: np.ndarray, varying: list[str]
) -> None:
    """Ask unless the last column is the only one that behaves like a rating."""
    features = source.usable
    numeric = [name for name in features if not is_nominal(features[name])]
    if varying or not features.index.is_unique:
        rivals = [name for name in numeric if name in varying]
    else:
        top = 10 if ratings.max() <= 100 else 100
        rivals = [
            name
            for name, values in context.whole_numbers(features).items()
            if values.min() >= 0 and values.max() <= top and len(np.unique(values)) > 2
        ]
    if rivals or identity.is_constant(ratings, person):
        raise _which_rating(source.table, [*rivals[::-1], source.roles["rating"], *numeric[::-1]])


def _ask_for_direction(source: SingleTable, ratings: np.ndarray, person: np.ndarray) -> None:
    """Ask if the ratings are called ranks, or run from 1 to n as ranks do."""
    name = source.roles["rating"]
    places = pd.Series(ratings).groupby(person).rank(method="first")
    is_ranking = places.max() >= MIN_RANKED and (places == ratings).all()
    says_direction = headings.names_rating(name) and not headings.words(name).startswith("pref")
    if headings.names_ranking(name) or (is_ranking and not says_direction):
        question = f"In {source.table.name}, is an object with a higher {name!r} better or worse?"
        raise AmbiguityError(question, "higher_means", DIRECTIONS)


def _which_rating(table: Table, possible: list[str]) -> AmbiguityError:
    question = f"Which column of {table.name} holds the ratings?"
    return AmbiguityError(question, "rating", list(dict.fromkeys(possible))[:20])


def _whether_to_keep(table: Table, varying: list[str]) -> AmbiguityError:
    question = (
        f"In {table.name}, the rows of one object differ in {checks.listing(varying)}. "
        "What does that describe?"
    )
    answers = [
        Answer("The person, the trial or the answer: leave it out", {"keep_varying": False}),
        Answer("What was shown, as a price does: keep it", {"keep_varying": True}),
    ]
    return AmbiguityError(question, "keep_varying", [], answers)


def _is_total(name: str, ratings: np.ndarray) -> bool:
    total = np.nansum(ratings[:-1])
    is_summary = np.isclose(ratings[-1], [total, total / max(1, len(ratings) - 1)], rtol=0.01)
    return cells.key(name) in cells.SUMMARIES and bool(is_summary.any())
