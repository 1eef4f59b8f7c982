"""Read a table of pairs, in which one of two objects was preferred."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.preference import columns
from psiz.preference.data import Preferences
from psiz.readers import cells
from psiz.readers.errors import ReadError
from psiz.readers.tabular import Table, read_table

WINNER_NAMES = ("preferred", "winner", "better", "chosen", "choice", "preferred id", "winner id")
LOSER_NAMES = ("other", "loser", "worse", "non preferred", "not preferred", "rejected", "loser id")
SIDE_NAMES = (("left", "right"), ("a", "b"), ("first", "second"), ("item 1", "item 2"))


def read_pairs(
    features: pd.DataFrame,
    has_ids: bool,
    source: Any,
    participant: str | bool | None,
    options: dict[str, Any],
) -> Preferences:
    table, ids = read_table(source, header=None, **options), features.index
    if table.has_header and table.raw and any(name in ids for name in table.columns[-2:]):
        bare = columns.without_header(table)
        # Names such as "a" and "b" may be ids, unless what stands above a rank id is a word.
        is_word = len(bare.columns) > 2 and not cells.is_number(bare.text("1")[0])
        table = table if is_word and any(map(cells.is_number, bare.text("1")[:2])) else bare
    if not len(table):
        raise ReadError(f"{table.name} has no pairs.")
    who = columns.participant_column(table, participant)
    problem = "is not the id of an object" + ("" if has_ids else " (which count from 0)")
    names = _pair_columns(table, who)
    winner, *shown = (columns.rows_named(table, name, ids, problem) for name in names)
    if len(shown) == 2:
        table.check(names[0], (winner == shown[0]) | (winner == shown[1]), "was not shown")
    loser = shown[0] if len(shown) == 1 else shown[0] + shown[1] - winner
    table.check(names[0], winner != loser, "is paired with itself")
    rows = np.column_stack([winner, loser])
    data = Preferences.from_pairs(
        features.reset_index(drop=True), rows, participant=columns.participants(table, who)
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
