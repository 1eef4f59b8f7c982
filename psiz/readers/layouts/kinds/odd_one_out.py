"""Odd-one-out trials: some stimuli, and the one that is least like the others."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from psiz._internal import checks
from psiz.readers.errors import AmbiguityError, Role
from psiz.readers.labels import LabelList
from psiz.readers.layouts.answers import find_places
from psiz.readers.layouts.choices import in_order, shown_in
from psiz.readers.layouts.layout import Evidence, KindReader, Layout, Roles
from psiz.readers.layouts.names import ANSWER, STIMULI
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.stimuli import repeats
from psiz.readers.layouts.unnamed import shape_of, unnamed_layout
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.trials import OddOneOutObservations

_THINGS = {"stimuli": "image1 image2 image3", "odd": "choice"}
_ODD = {"stimuli": f"{STIMULI}, option@, left (middle|cent(er|re)) right", "odd": "odd(one)?(out)?"}


def odd_one_out_trials(sheet: Sheet, labels: LabelList | None) -> OddOneOutObservations:
    columns, odd = sheet.roles["stimuli"], sheet.roles["odd"]
    shown = shown_in(sheet, columns, OddOneOutObservations.max_present, labels)
    place = find_places(shown, odd, 0)[0]
    shown.identify()
    rows, stimuli, names = shown.settle()
    priority = np.where(stimuli >= 0, np.int16(0), np.int16(2))
    priority[place[rows], np.arange(len(rows))] = 1
    stimulus_set, origin = in_order(stimuli, priority)
    sheet.list_catch_trials(rows, repeats(stimuli).any(axis=0))
    return OddOneOutObservations(
        stimulus_set,
        stimulus_labels=names,
        position=None if odd[0] in columns else origin,
        **sheet.details(rows),
    )


def _describe(obs: OddOneOutObservations, trial: int, names: list[Any]) -> str:
    return f"{names[-1]!r} was the odd one out beside {checks.listing(names[:-1], 4)}."


def _unnamed(table: Table, options: Options) -> tuple[Layout, Roles]:
    columns = table.columns
    if options.odd_column is None:
        places = range(1, len(columns) + 1)
        raise AmbiguityError(f"{shape_of(table)}. Which holds the odd one?", "odd_column", places)
    odd = checks.count("odd_column", options.odd_column, high=len(columns))
    layout = replace(unnamed_layout(table, "oddoneout"), options=("odd_column",))
    return layout, {"stimuli": columns, "odd": [columns[odd - 1]]}


_layout = partial(Layout, kind="oddoneout", evidence=Evidence.SHAPE)

READER = KindReader(
    "oddoneout",
    roles=(Role("stimuli", "Stimuli", 3, None), Role("odd", "The odd one", 1, None)),
    layouts=(
        _layout("odd-sheet", needs=_ODD, evidence=Evidence.ANSWER, is_general=True),
        _layout(
            "things-table",
            needs=_THINGS,
            marks="noiseceiling, hitnr, subjectid",
            has_ids=True,
            index_base=1,
            answers="from1",
        ),
        _layout(
            "odd-sheet", needs={"stimuli": "stim#name", "odd": "choice"}, marks="participation"
        ),
        _layout("odd-sheet", needs=_ODD | {"odd": ANSWER}, evidence=Evidence.NONE, is_general=True),
    ),
    build=odd_one_out_trials,
    describe=_describe,
    options=("answers",),
    is_implied=lambda options: options.odd_column,
    unnamed=_unnamed,
)
