"""Arrangements: one row for each stimulus that was placed, with its x and y."""

from typing import Any

import numpy as np

from psiz.readers.errors import AmbiguityError, Role
from psiz.readers.labels import LabelList
from psiz.readers.layouts import names, placings
from psiz.readers.layouts.layout import Evidence, KindReader, Layout
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import Shown
from psiz.readers.log import NO_RESPONSE
from psiz.trials import ArrangeObservations

STIMULUS = f"{placings.STIMULUS}, product, sample"
_PLACE = "(pos|position|coord|coordinate|loc|location)"
_AXIS = f"{_PLACE}?(final|end){_PLACE}?%{_PLACE}?, %(final|end), %, %({_PLACE}|px|cm|mm), {_PLACE}%"
_ARRANGE = {"stimulus": STIMULUS} | {axis: _AXIS.replace("%", axis) for axis in "xy"}
_TRIAL = {"trial": "trial(id|number|nr|index)?, arrangement(id)?"}
_WORDS = placings.Wording(
    "arrangement",
    "already has a place in this arrangement",
    "fewer than 3 placed",
    "an arrangement of {n:,} stimuli",
)


def arrange_trials(sheet: Sheet, labels: LabelList | None) -> ArrangeObservations:
    table, axes = sheet.table, [sheet.roles[axis][0] for axis in "xy"]
    _ask_about_piles(sheet)
    shown = Shown(sheet, sheet.roles["stimulus"], 1, labels)
    places = np.column_stack([*map(table.to_numbers, axes)])
    if np.isnan(places).any():
        sheet.drop(np.all([*map(table.is_missing, axes)], axis=0), NO_RESPONSE)
        for column, values in zip(axes, places.T, strict=True):
            sheet.reject(np.isnan(values), column, "is not a number")
    found = placings.gather(sheet, shown, ArrangeObservations, _WORDS)
    xy = np.zeros((*found.stimulus_set.shape, 2))
    xy[found.trial, found.place] = places[found.rows]
    return ArrangeObservations(found.stimulus_set, xy, **found.details)


def _ask_about_piles(sheet: Sheet) -> None:
    """A column such as `category` may describe the stimuli, or be the piles of a sort."""
    options, table = sheet.options, sheet.table
    if sheet.layout.name != "arrange-long" or options.kind or "x" in options.roles:
        return
    trial = placings.number_by(sheet, "agent", "session")
    for column in names.find(placings.PILE, table, {}):
        pairs = np.unique(trial * len(table) + table.codes(column)[0])
        if len(pairs) > trial.max() + 1:
            question = (
                f"{table.name} has coordinates, and the column {column!r}, which may name piles. "
                "Were the stimuli arranged, or sorted?"
            )
            raise AmbiguityError(question, "kind", ["arrange", "sort"])


def _describe(obs: ArrangeObservations, trial: int, names: list[Any]) -> str:
    nearest = np.nanargmin(obs.subset(trial).distances())
    a, b = (names[columns[nearest]] for columns in obs.pair_columns(len(names)))
    return f"{len(names):,} stimuli were arranged, with {a!r} and {b!r} the closest."


READER = KindReader(
    "arrange",
    roles=(Role("stimulus", "Stimulus"), Role("x", "x", 1, None), Role("y", "y", 1, None)),
    layouts=(
        Layout(
            "arrange-long",
            "arrange",
            _ARRANGE,
            _TRIAL,
            unless="pile(id|number|nr|label|name)?",
            evidence=Evidence.COMMON,
            is_general=True,
        ),
    ),
    build=arrange_trials,
    describe=_describe,
    is_implied=lambda options: "x" in options.roles,
)
