"""Ratings: a pair of stimuli, and how alike they are."""

import re
from functools import partial

import numpy as np

from psiz.readers.cells import key
from psiz.readers.errors import AmbiguityError, Role
from psiz.readers.labels import LabelList
from psiz.readers.layouts.layout import Evidence, KindReader, Layout, Roles
from psiz.readers.layouts.names import SIDES, STIMULI
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import Shown
from psiz.readers.layouts.unnamed import unnamed_layout
from psiz.readers.log import NO_RESPONSE
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.trials import RateObservations

_RATING = "(dis)?similarity(rating|score)?, distance, difference, rating, sim, response, score"
_RATE = {"stimuli": f"{STIMULI}, {SIDES}", "rating": f"{_RATING}, value"}


def rate_trials(sheet: Sheet, labels: LabelList | None) -> RateObservations:
    column, scale = sheet.roles["rating"][0], sheet.options.scale
    higher_means = sheet.options.higher_means or _direction(sheet, column)
    shown = Shown(sheet, sheet.roles["stimuli"], 2, labels)
    rating = sheet.table.to_numbers(column)
    if np.isnan(rating).any():
        sheet.drop(sheet.table.is_missing(column), NO_RESPONSE)
        sheet.reject(np.isnan(rating), column, "is not a number")
    shown.require(slice(2))
    sheet.drop(shown.codes[0] == shown.codes[1], "self pair")
    if scale is not None:
        is_outside = (rating < scale[0]) | (rating > scale[1])
        sheet.reject(is_outside, column, f"is off the scale from {scale[0]:g} to {scale[1]:g}")
    shown.identify()
    rows, stimuli, names = shown.settle()
    is_matrix = sheet.origins is not None
    sheet.list_catch_trials(rows)
    return RateObservations(
        stimuli.T,
        rating[rows],
        higher_means=higher_means,
        scale=scale,
        stimulus_labels=names,
        position=None if is_matrix else np.broadcast_to([0, 1], (len(rows), 2)),
        **sheet.details(rows),
    )


def _direction(sheet: Sheet, column: str) -> str:
    """What the column's name says of the scale."""
    name = key(column)
    if re.search("dissim|distance|differen", name):
        direction = "dissimilar"
    elif re.search("similar|^sim$", name):
        direction = "similar"
    else:
        raise AmbiguityError(
            f"{sheet.table.name} holds ratings. Does a higher one mean more similar, or more "
            "dissimilar?",
            "higher_means",
            ["similar", "dissimilar"],
        )
    sheet.settled["higher_means"] = direction
    return direction


def _unnamed(table: Table, options: Options) -> tuple[Layout, Roles]:
    columns = table.columns
    return unnamed_layout(table, "rate"), {"stimuli": columns[:2], "rating": columns[2:]}


_layout = partial(Layout, "rate-long", "rate", _RATE, evidence=Evidence.SHAPE, is_general=True)

READER = KindReader(
    "rate",
    roles=(Role("stimuli", "The two stimuli", 2, 2), Role("rating", "Rating")),
    layouts=(_layout({"rt": "time"}, marks="document1"), _layout()),
    build=rate_trials,
    is_implied=lambda options: options.higher_means or options.triangle,
    unnamed=_unnamed,
)
