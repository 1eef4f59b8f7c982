"""What ratings and choices share: a table in which an object may have many rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from psiz.preference import columns, context
from psiz.readers.tabular import Table


@dataclass
class SingleTable:
    """A table, its features, and what is known so far of its columns."""

    table: Table
    roles: dict[str, str]  # the column of the "id", the "participant" and so on
    features: pd.DataFrame
    left_out: dict[str, str]

    @property
    def usable(self) -> pd.DataFrame:
        return self.features.drop(columns=list(self.left_out))

    @property
    def people(self) -> np.ndarray | None:
        return columns.participants(self.table, self.roles.get("participant"))

    def leave_out_context(self, group: Any, what: str) -> None:
        """Leave out the columns that describe a group of rows, or a row's place in it."""
        self.left_out |= context.constant_within(self.usable, group, what)
        self.left_out |= context.positions(self.usable, group, what)

    def name_objects(self) -> None:
        """Take the ids from a column that fixes the features, if there is one."""
        if self.table.has_header and (name := context.naming_column(self.usable)):
            self.roles["id"], self.left_out[name] = name, "it names the objects"
            self.features.index = pd.Index(self.table.text(name), object)
