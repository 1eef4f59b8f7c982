"""Columns without names, as cblearn, SPoSE and PsiZ write them. Only the user knows their roles."""

from psiz.readers.layouts.layout import Layout
from psiz.readers.tabular import Table


def shape_of(table: Table) -> str:
    return f"{table.name} has {len(table.columns)} columns without names"


def unnamed_layout(table: Table, kind: str) -> Layout:
    name = "three-columns" if len(table.columns) == 3 else "bare-columns"
    return Layout(name, kind, has_ids=True, answers="label")
