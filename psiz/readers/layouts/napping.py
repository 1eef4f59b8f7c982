"""Wide arrangements, as in napping: a row for each stimulus, and an x and a y for each person."""

import re

import numpy as np

from psiz.readers.cells import SUMMARIES, is_number, key
from psiz.readers.errors import ReadError
from psiz.readers.layouts import names
from psiz.readers.layouts.kinds.arrange import STIMULUS
from psiz.readers.layouts.layout import Layout
from psiz.readers.layouts.matching import given_roles
from psiz.readers.layouts.sheet import CELL, COLUMN, Sheet
from psiz.readers.layouts.wide import melt
from psiz.readers.log import NOT_A_TRIAL
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.readers.tabular.loading import check_row_lengths

_Y = "(y)"
_LAYOUT = Layout("arrange-wide", "arrange")


def is_asked_for(options: Options) -> bool:
    return max(len(options.roles.get(axis, [])) for axis in "xy") > 1


def napping_sheet(table: Table, options: Options) -> Sheet | None:
    """The table melted, if its columns are X1, Y1, X2, Y2 or the like."""
    given = given_roles(table, options)
    people = _given_people(given) if is_asked_for(options) else _named_people(table)
    if not people:
        return None
    check_row_lengths(table)
    xs, ys = ([*columns] for columns in zip(*people.values(), strict=True))
    stimulus = given.get("stimulus") or [_label_column(table, xs + ys)]
    for column in xs + ys:  # once melted, a wrong y would be blamed on its x
        table.numbers(column, missing=np.nan)
    places, rows = np.indices((len(people), len(table))).reshape(2, -1)
    x, y = (np.concatenate([*map(table.to_numbers, columns)]) for columns in (xs, ys))
    for a, b, is_lone in zip(
        xs, ys, (np.isnan(x) != np.isnan(y)).reshape(len(xs), -1), strict=True
    ):
        table.check(a, ~is_lone, f"needs both an x and, in {b!r}, a y")
    long, melted = melt(table, xs, rows, places, [*stimulus, *options.dropped_values], x)
    long.data[_Y] = y
    roles = {"stimulus": stimulus, "x": [CELL], "y": [_Y], "agent": [COLUMN]}
    long.add(COLUMN, places, people)
    sheet = Sheet(long, _LAYOUT, roles, options, melted)
    if key(table.text(stimulus[0])[-1]) in SUMMARIES:
        sheet.drop(rows == len(table) - 1, NOT_A_TRIAL)
    if unread := set(table.own_columns) - {*xs, *ys, *stimulus}:  # their names may be people's
        sheet.notes.append(f"Columns that hold no coordinates were not read: {len(unread):,}.")
    return sheet


def _label_column(table: Table, coordinates: list[str]) -> str:
    """By its name, or else the first other column, unless that only numbers the rows."""
    if not (others := [name for name in table.columns if name not in coordinates]):
        raise ReadError(f"{table.name} has coordinates, but no column that names the stimuli.")
    texts = {name: table.codes(name)[1] for name in others[:2]}
    worded = [name for name, x in texts.items() if len(x) == len(table) and not is_number(x[0])]
    return (names.find(STIMULUS, table, {}) or worded or others)[0]


def _named_people(table: Table) -> dict[str, tuple[str, str]]:
    """Each person's two columns, whose names differ by an x for a y at their start or end."""
    for pattern in [r"[xX][\W_]*(.+)", r"(.+?)[\W_]*[xX]"]:
        x, y = (
            {m[1]: m[0] for name in table.columns if (m := re.fullmatch(each, name))}
            for each in (pattern, pattern.replace("xX", "yY"))
        )
        people = {person: (column, y[person]) for person, column in x.items() if person in y}
        # Two that are not numbered may well be the start and the end of one arrangement.
        if len(people) > 2 or (people and all(person[-1].isdecimal() for person in people)):
            if lone := [(x | y)[person] for person in x.keys() ^ y.keys() if person.isdecimal()]:
                raise ReadError(f"{table.name} has {min(lone)!r} without its other coordinate.")
            return people
    return {}


def _given_people(given: dict[str, list[str]]) -> dict[str, tuple[str, str]]:
    xs, ys = given.get("x", []), given.get("y", [])
    if len(xs) != len(ys):
        raise ValueError(
            f"columns must list an x and a y for each participant; got {len(xs)} and {len(ys)}."
        )
    return {x: (x, y) for x, y in zip(xs, ys, strict=True)}
