"""Read the fold of each object or pair."""

from typing import Any

import numpy as np
import pandas as pd

from psiz.preference import columns
from psiz.preference.data import Preferences
from psiz.readers import cells
from psiz.readers.errors import ReadError
from psiz.readers.tabular import read_table


def read_folds(source: Any, data: Preferences, **options: Any) -> np.ndarray:
    """Read a fold number per row, optionally after an id, for `experiment`'s `folds`.

    A row for each object is matched to the objects by id; a row for each pair goes by order.
    """
    table = read_table(source, header=None, **options)
    if table.has_header and table.raw and cells.is_number(table.columns[-1]):
        table = columns.without_header(table)
    if len(table.columns) > 2:
        raise ReadError(f"{table.name} must have a fold, or an id and a fold, in each row.")
    column = table.find("fold") or table.columns[-1]
    folds, ids = table.integers(column, low=-1), pd.Index(data.object_names(), object)
    if len(table.columns) == 1 or len(table) != len(ids):
        return folds
    id_column = next(other for other in table.columns if other != column)
    rows = columns.rows_named(table, id_column, ids, "is not the id of an object")
    table.check(id_column, ~pd.Index(rows).duplicated(), "is listed twice")
    return folds[np.argsort(rows)]
