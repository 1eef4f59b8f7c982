"""Pieces of the page. Users' text enters only as a tag's child or attribute, which are escaped."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from shiny import ui

from psiz._internal.checks import ArgumentError
from psiz.readers import ReadError
from psiz.report.page import as_cell

tags = ui.tags
MAX_ROWS = 200
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 30
_BUTTON = "btn btn-outline-primary"


def table(frame: pd.DataFrame, caption: str, legend: str = "", max_rows: int = MAX_ROWS) -> ui.Tag:
    """A table under its `caption`, and over the `legend` that explains its numbers."""
    if len(frame) > max_rows:
        caption += f" (the first {max_rows:,} of {len(frame):,})"
    rows = grid(frame.columns, frame.head(max_rows).itertuples(index=False), caption)
    return tags.figure(tags.figcaption(caption), rows, advice(legend) if legend else None)


def grid(headings: Iterable[Any], rows: Iterable[Sequence[Any]], name: str) -> ui.Tag:
    head = tags.tr([tags.th(str(heading), scope="col") for heading in headings])
    body = [tags.tr([tags.td(_cell(value)) for value in row]) for row in rows]
    cells = tags.table(tags.thead(head), tags.tbody(body), class_="table table-sm")
    # Focusable, so that the keyboard can scroll it.
    return ui.div(cells, class_="scroll", tabindex="0", role="region", aria_label=name)


def _cell(value: Any) -> Any:
    if isinstance(value, ui.Tag):
        return value
    return as_cell(value, 0 if isinstance(value, float) and abs(value) >= 100 else 3)


def paragraphs(text: str) -> ui.TagList:
    return ui.TagList([ui.p(line) for line in text.splitlines() if line])


def advice(text: str) -> ui.Tag:
    return ui.p(text, class_="advice")


def key_figures(figures: Iterable[tuple[str, str, str]]) -> ui.Tag:
    """A card for each name, value and meaning."""
    cards = [
        ui.div(tags.dt(name), tags.dd(value), tags.dd(meaning, class_="advice"))
        for name, value, meaning in figures
    ]
    return tags.dl(cards, class_="key-figures")


def alert(tone: str, *content: Any) -> ui.Tag:
    return ui.div(*content, class_=f"alert alert-{tone}", role="alert")


def button(caption: str, action: str, *arguments: Any, **attributes: Any) -> ui.Tag:
    """A button for one of the workspace's actions."""
    does = {"data_action": action, "data_arguments": json.dumps(arguments)}
    return tags.button(caption, type="button", **{"class_": _BUTTON} | does | attributes)


def submit(caption: str) -> ui.Tag:
    """The button of a form, whose controls' values are the last argument of its action."""
    return tags.button(caption, class_=_BUTTON)


def opener(caption: str, name: str) -> ui.Tag:
    """A button that leads to the picker or to a field."""
    return tags.button(caption, type="button", class_=_BUTTON, data_leads_to=name)


def worded(error: Exception, labels: Mapping[str, str]) -> str:
    """An error without its advice for Python, and with a field's label for an argument's name."""
    if isinstance(error, ReadError):
        return error.problem
    if isinstance(error, ArgumentError) and error.name in labels:
        return f"{labels[error.name]} {error.rule}"
    is_ours = isinstance(error, ValueError | OSError | ImportError)
    return str(error) if is_ours else f"{type(error).__name__}: {error}"
