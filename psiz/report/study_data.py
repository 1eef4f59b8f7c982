"""The part of a study's report that says what was read and left out, and names nobody."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

from psiz.readers.options import Options
from psiz.report import wording
from psiz.report.codes import HIDDEN, redact
from psiz.report.page import Section
from psiz.report.study_files import left_out
from psiz.trials import Observations

MAX_COLUMNS_LISTED, MAX_ROWS_LISTED = 12, 200


def hidden_names(parts: list[Observations], codes: dict[str, str]) -> dict[str, str]:
    """The `codes`, and what stands for files' names and folders and for dropped people."""
    readings = [obs.reading for obs in parts if obs.reading]
    hidden: dict[str, str] = {}
    for reading in readings:
        dropped = Options(drop=reading.options.get("drop")).dropped_values
        for column in reading.columns.get("participant", []) + reading.columns.get("agent", []):
            hidden |= dict.fromkeys(dropped.get(column, []), HIDDEN)
        for role, columns in reading.columns.items():
            # One for each person, who may have no answers.
            if not codes.keys().isdisjoint(columns) or (role == "x" and len(columns) > 1):
                hidden |= dict.fromkeys(columns, HIDDEN)
    files = list(dict.fromkeys(file for reading in readings for file in reading.files))
    for number, file in enumerate(files, 1):  # each may be named after its participant
        name = Path(file).name
        shown = f"file {number}" if len(files) > 1 else redact(name, codes)
        hidden |= dict.fromkeys([file, name], shown)
    return hidden | codes


def describe(section: Section, parts: list[Observations], hidden: Mapping[str, str]) -> None:
    neutral = cache(partial(redact, codes=hidden))
    for obs in parts:
        found = wording.size(obs.kind, len(obs), obs.n_stimuli)
        found += f", {n:,} of them catch trials" if (n := obs.is_catch.sum()) else ""
        if (reading := obs.reading) is None:
            section.paragraph(f"The data hold {found}.")
            continue
        section.paragraph(f"Read {neutral(reading.source)} as {reading.layout}: {found}.")
        roles = [
            f"{role}: {', '.join(hidden.get(name, name) for name in names[:MAX_COLUMNS_LISTED])}"
            for role, names in reading.columns.items()
        ]
        given = {k: v for k, v in reading.options.items() if k not in ("labels", "columns")}
        roles += [f"option {name}: {value}" for name, value in given.items()]
        if roles:
            section.details("Columns and options").bullets(map(neutral, roles))
        for note in reading.notes:
            section.note(neutral(note))
    if (rows := left_out(parts)).empty:
        section.paragraph("No row was left out in reading.")
        return
    rows = rows.drop(columns="detail", errors="ignore")  # it quotes the file's cells
    for column in rows.filter(["file", "column", "reason"]):
        rows[column] = rows[column].map(neutral, na_action="ignore")
    counts = rows.groupby("reason", sort=False).size().reset_index(name="rows")
    section.table(counts.rename(columns={"reason": "left out of the fit"}))
    caption = "left_out.csv has the details."
    section.details("Each row left out").table(rows, caption, max_rows=MAX_ROWS_LISTED)
