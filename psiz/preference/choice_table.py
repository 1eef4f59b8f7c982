"""Read choice sets: a row for each alternative shown, and a column that marks the chosen one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from psiz.preference.data import Preferences
from psiz.preference.identity import combined
from psiz.preference.single_table import SingleTable
from psiz.readers.errors import AmbiguityError, Answer
from psiz.readers.tabular import Table

CHOICE_NAMES = ("choice", "chosen", "is chosen", "selected", "picked")
SET_NAMES = ("choice set", "set", "set id", "obsnum", "obs id", "chid", "task", "trial", "question")


def choice_roles(table: Table, choice: str | None, choice_set: str | None) -> dict[str, str]:
    """The columns of the choices and of their sets."""
    chosen = table.require(*([choice] if choice else CHOICE_NAMES))
    if not (sets := choice_set or table.find(*SET_NAMES)):
        question = f"{table.name} has choices. Which column groups its rows into sets?"
        others = [column for column in table.columns if column != chosen]
        raise AmbiguityError(question, "choice_set", others[:20])
    return {"choice": chosen, "choice_set": table.require(sets)}


def read_choices(source: SingleTable, finds_ids: bool) -> Preferences:
    table, roles, people = source.table, source.roles, source.people
    names = table.text(roles["choice_set"], allow_blank=False)
    keys = [table.codes(roles[role])[0] for role in ("choice_set", "participant") if role in roles]
    sets, chosen = combined(keys, len(table)), table.booleans(roles["choice"])
    is_first = np.ones(len(table), bool)
    is_first[chosen] = ~pd.Index(sets[chosen]).duplicated()
    if not is_first.all():
        raise table.error(
            int(is_first.argmin()),
            roles["choice"],
            "is a second choice in one set",
            Answer("The column that says who chose", {"participant": ...}),
            Answer("The column that groups rows into sets", {"choice_set": ...}),
        )
    source.leave_out_context(sets, "choice set")
    if finds_ids:
        source.name_objects()
    data = Preferences.from_choices(source.features, names, chosen, participant=people)
    return replace(data, left_out=data.left_out | source.left_out)
