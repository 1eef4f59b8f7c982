"""Read objects with ratings, objects with pairs, or choice sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from psiz._internal import checks
from psiz.preference import columns, context
from psiz.preference.choice_table import CHOICE_NAMES, choice_roles, read_choices
from psiz.preference.data import Preferences
from psiz.preference.features import coordinates, feature_table, is_embedding
from psiz.preference.object_table import read_features
from psiz.preference.pair_table import read_pairs
from psiz.preference.rating_table import DIRECTIONS, rating_column, read_ratings
from psiz.preference.single_table import SingleTable
from psiz.readers.tabular import Table, read_table


def read(
    objects: Any,
    pairs: Any = None,
    *,
    ids: bool | str | None = None,
    rating: str | None = None,
    higher_means: str | None = None,
    preferred: str | None = None,
    choice: str | None = None,
    choice_set: str | None = None,
    participant: str | bool | None = None,
    nominal: Sequence[str] = (),
    exclude: Sequence[str] = (),
    keep_varying: bool | None = None,
    margin: float = 0.0,
    memory: int | None = None,
    embedding: Any = None,
    header: bool | None = None,
    sheet: str | None = None,
    pairs_sheet: str | None = None,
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
        Two object ids per row. Without a header the preferred is first, perhaps after a rank id.
    ids : bool or str, optional
        The column that names the objects; True means the first. Without one, rows count from 0.
    rating : str, optional
        The column of ratings. By default the one that is named like a rating or, if no other
        could be, the last.
    higher_means : {"better", "worse"}, optional
        What a higher rating means. It is "better", unless the ratings may be ranks.
    preferred : str, optional
        The column of `pairs` that holds the preferred object, if its name does not say so.
    choice, choice_set : str, optional
        The column that is 1 for the chosen row, and the one that groups rows into sets.
    participant : str or False, optional
        The column that says who judged. Ratings are compared only within a participant.
    nominal : list of str
        Features whose numbers are categories. Columns of text are nominal anyway.
    exclude : list of str
        Features not to read at all.
    keep_varying : bool, optional
        Whether columns that differ between the ratings of one object are features.
    margin, memory
        A pair needs ratings more than `margin` apart, and whole-number ids (or else rows) at
        most `memory` apart.
    embedding : fitted embedding, optional
        Its coordinates become features, joined to the objects' ids by label.
    header : bool, optional
        Whether the first row of `objects` names the columns.
    sheet, pairs_sheet, encoding, decimal : str, optional
        Needed only where the file does not settle them.

    Raises
    ------
    AmbiguityError
        If a file has several readings; its ``option`` and ``values`` settle the matter.
    """
    checks.option("higher_means", higher_means, [None, *DIRECTIONS])
    text_options = {"encoding": encoding, "decimal": decimal}
    if is_embedding(objects):
        if pairs is None:
            raise ValueError("An embedding needs pairs; for ratings, pass it as embedding=.")
        points = feature_table(coordinates(objects).dropna()).reset_index()
        table = replace(read_table(points), name="the embedding")
    else:
        table = columns.open_objects(objects, header, sheet=sheet, **text_options)
    roles: dict[str, str] = {}
    is_settled = True
    if pairs is None:
        roles, is_settled = _roles(table, rating, choice, choice_set, participant)
    if "rating" not in roles and (margin or memory is not None or rating or higher_means):
        raise ValueError(
            "rating, higher_means, margin and memory apply only to a single file of ratings."
        )
    if pairs is None and (preferred or pairs_sheet):
        raise ValueError("preferred and pairs_sheet apply only to a file of pairs.")
    finds_ids = ids is None and embedding is None
    if "choice" in roles and finds_ids:
        ids = False  # a column such as "item" may be a feature like any other
    if name := columns.id_column(table, ids, roles.values()):
        roles["id"] = name
    features = read_features(table, roles, nominal, exclude, embedding, pairs is None)
    left_out = context.free_text(features) | context.row_numbers(features)

    if pairs is not None:
        options = {"sheet": pairs_sheet, **text_options}
        data = read_pairs(features, "id" in roles, pairs, participant, preferred, options)
        data.left_out |= left_out
    else:
        source = SingleTable(table, roles, features, context.trial_records(features) | left_out)
        if "choice" in roles:
            data = read_choices(source, finds_ids)
        else:
            data = read_ratings(
                source,
                is_settled=is_settled,
                finds_ids=finds_ids,
                finds_participant=participant is None,
                higher_means=higher_means,
                keep_varying=keep_varying,
                margin=margin,
                memory=memory,
            )
    parts = [f"{role.replace('_', ' ')} from column {column!r}" for role, column in roles.items()]
    parts += [] if table.has_header else ["no header"]
    if "id" not in roles:
        parts.append("no ids, so rows " + ("count from 0" if data.has_ids else "go by features"))
    data.unread = tuple(exclude)
    data.notes.insert(0, f"{table.name}: {'; '.join(parts)}.")
    data.sources = (table.name, *data.sources)
    return data


def _roles(
    table: Table,
    rating: str | None,
    choice: str | None,
    choice_set: str | None,
    participant: str | bool | None,
) -> tuple[dict[str, str], bool]:
    """The columns of a single file that are not features, and whether the rating's is settled."""
    has_choices = table.find(*CHOICE_NAMES) and not rating and not table.find("rating")
    is_choice = bool(choice or choice_set or has_choices)
    who = columns.participant_column(table, participant, *["id"] * is_choice)
    # A column that differs in each row names rows or objects, not people.
    if who and not participant and len(table.codes(who)[1]) == len(table):
        who = None
    if is_choice:
        roles, is_settled = choice_roles(table, choice, choice_set), True
    else:
        name, is_settled = (table.require(rating), True) if rating else rating_column(table, who)
        roles = {"rating": name}
    if who and who not in roles.values():
        roles["participant"] = who
    return roles, is_settled
