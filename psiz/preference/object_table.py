"""The features in a table of objects, joined to any embedding."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from psiz.preference import columns
from psiz.preference.features import (
    coordinates,
    feature_table,
)
from psiz.readers.errors import ReadError
from psiz.readers.tabular import Table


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


def read_features(
    table: Table,
    roles: dict[str, str],
    nominal: Sequence[str],
    exclude: Sequence[str],
    embedding: Any,
    may_repeat: bool,
) -> pd.DataFrame:
    names = columns.feature_names(table, roles.values())
    as_text = columns.find_features("nominal", nominal, names, table)
    unwanted = columns.find_features("exclude", exclude, names, table)
    frame = _coordinates(table, roles, embedding, may_repeat)
    values = {
        name: columns.feature_values(table, column, name in as_text, name)
        for name, column in names.items()
        if name not in unwanted
    }
    frame = pd.concat([frame, pd.DataFrame(values, frame.index)], axis=1)
    if frame.empty:
        raise ReadError(f"{table.name} has no column of features. Is a file of pairs missing?")
    return frame
