"""Pieces of the page. Users' text enters only as a tag's child or attribute, which are escaped."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd
from shiny import ui

from psiz.app.calls import Call, Upload
from psiz.readers import ReadError
from psiz.readers.tabular import read_table
from psiz.report.page import as_cell

tags = ui.tags
MAX_ROWS = 200
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 30


def table(frame: pd.DataFrame, caption: str, max_rows: int = MAX_ROWS) -> ui.Tag:
    if len(frame) > max_rows:
        caption += f" (the first {max_rows:,} of {len(frame):,})"
    head = tags.tr([tags.th(str(name), scope="col") for name in frame.columns])
    rows = frame.head(max_rows).itertuples(index=False)
    body = [tags.tr([tags.td(_cell(value)) for value in row]) for row in rows]
    grid = tags.table(tags.thead(head), tags.tbody(body), class_="table table-sm")
    # Focusable, so that the keyboard can scroll it.
    scroll = ui.div(grid, class_="scroll", tabindex="0", role="region", aria_label=caption)
    return tags.figure(tags.figcaption(caption), scroll)


def _cell(value: Any) -> Any:
    if isinstance(value, ui.Tag):
        return value
    return as_cell(value, 0 if isinstance(value, float) and abs(value) >= 100 else 3)


def paragraphs(text: str) -> ui.TagList:
    return ui.TagList([ui.p(line) for line in text.splitlines() if line])


def key_figures(figures: Mapping[str, str]) -> ui.Tag:
    cards = [ui.div(tags.dt(name), tags.dd(value)) for name, value in figures.items()]
    return tags.dl(cards, class_="key-figures")


def button(caption: str, input_id: str, value: Any = None) -> ui.Tag:
    """A button that sends `value` or, without one, the boxes ticked beside it."""
    sent = None if value is None else json.dumps(value)
    return tags.button(
        caption, type="button", class_="btn btn-outline-primary", data_to=input_id, data_value=sent
    )


def problem(error: Exception) -> ui.Tag:
    is_ours = isinstance(error, ValueError | OSError)
    text = str(error) if is_ours else f"{type(error).__name__}: {error}"
    text = error.problem if isinstance(error, ReadError) else text
    return ui.div(text, class_="alert alert-danger", role="alert")


def question(error: ReadError, input_id: str) -> ui.Tag:
    answers = [
        button(answer.caption, input_id, index)
        for index, answer in enumerate(error.answers)
        if answer.is_complete
    ]
    buttons = ui.div(answers, class_="buttons")
    return ui.div(ui.p(error.problem), buttons, class_="alert alert-info", role="alert")


def first_rows(call: Call) -> ui.Tag | None:
    """The top of the first file as it stands, to answer a question by; None if it is no table."""
    file = call.args[0][0] if isinstance(call.args[0], list) else call.args[0]
    if not isinstance(file, Upload):
        return None
    options = {name: call.options.get(name) for name in ("sheet", "encoding")}
    try:
        raw = read_table(file, header=None, strict=False, **options)  # type: ignore[arg-type]
        top = {name: raw.text(name)[:PREVIEW_ROWS] for name in raw.columns[:PREVIEW_COLUMNS]}
    except (ValueError, OSError):
        return None
    return table(pd.DataFrame(top), f"The first rows of {file}")
