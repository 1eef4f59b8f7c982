"""Who is who when several files or sheets are joined, and which group they are in."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from psiz._internal.checks import listing
from psiz.readers.cells import MISSING
from psiz.readers.copies import signatures
from psiz.readers.errors import Answer, doubt
from psiz.readers.layouts import participants
from psiz.readers.layouts.part import Part
from psiz.readers.layouts.sheet import COLUMN, ROW, RUN
from psiz.readers.options import Options

_EACH = {COLUMN: "one for each column", ROW: "one for each row", RUN: "one for each export"}
_PACKED = (".gz", ".bz2", ".xz")


def name_people(parts: list[Part], options: Options) -> str:
    """Give the parts their participants and groups, and say where the participants came from."""
    source = _within(parts)
    if options.agents_in in ("files", "sheets"):
        _label(parts, "agent", _names(parts, options.agents_in, "agents_in"))
        source = f"one for each {options.agents_in[:-1]}"
    elif len(parts) > 1 and _are_unnamed(parts):
        source = _tell_files_apart(parts) or source
    if options.groups_in:
        groups = _names(parts, options.groups_in, "groups_in")
        _label(parts, "group", groups)
        if "same-names" not in options.accepted and _shared_names(parts):
            for part, group in zip(parts, groups, strict=True):
                own = [f"{group}/{name}" for name in _agent_labels(part)]
                part.obs = part.obs.replace(agent_labels=own) if own else part.obs
            source += ", taken to be different people in each group"
    elif len(parts) > 1:
        _check_same_names(parts, options)
    return source


def _within(parts: list[Part]) -> str:
    """Where the first part that has participants found them."""
    if (part := next((part for part in parts if part.obs.has_agents), None)) is None:
        return ""
    if part.sheet is None:
        return "as saved"
    column = part.sheet.roles["agent"][0]
    return _EACH.get(column, f"from the column {column!r}")


def _label(parts: list[Part], role: str, labels: list[str]) -> None:
    for part, label in zip(parts, labels, strict=True):
        part.obs = part.obs.replace(**{f"{role}_id": 0, f"{role}_labels": [label]})


def _names(parts: list[Part], where: str, option: str) -> list[str]:
    """The names of the sheets, or of the files without their endings and shared folders."""
    if where == "sheets":
        if not all(part.title for part in parts):
            raise ValueError(f"{option}='sheets' needs a workbook, or a file of variables.")
        return [part.title for part in parts]
    if not all(part.path for part in parts):
        raise ValueError(f"{option}='files' needs files, whose names are taken.")
    paths = [Path(part.path or "").absolute() for part in parts]
    paths = [(x.with_suffix("") if x.suffix in _PACKED else x).with_suffix("") for x in paths]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared).as_posix() for path in paths]


def _agent_labels(part: Part) -> list[str]:
    return [] if part.obs.agent_labels is None else list(part.obs.agent_labels)


def _shared_names(parts: list[Part]) -> list[str]:
    names = pd.Index([name for part in parts for name in _agent_labels(part)], object)
    return list(names[names.duplicated()].unique())


def _are_unnamed(parts: list[Part]) -> bool:
    """Whether the files name nobody, or all of them the same, as a constant worker id does."""
    are_open = all(part.sheet and participants.is_open(part.sheet) for part in parts)
    return are_open and len({name for part in parts for name in _agent_labels(part)}) <= 1


def _tell_files_apart(parts: list[Part]) -> str | None:
    """Make each file a participant if it names one, or if the files cover the same ground."""
    sheets = [part.sheet for part in parts if part.sheet]
    labels = pd.Index(np.concatenate([part.obs.stimulus_labels for part in parts]))
    if not labels.has_duplicates:
        return None
    for column in participants.possible_columns(sheets[0]):
        values = [s.table.codes(column)[1] if s.table.find(column) else np.zeros(0) for s in sheets]
        names = [texts[0] for texts in values if len(texts) == 1 and texts[0]]
        if len(names) == len(parts) and len(set(names)) > 1:
            _label(parts, "agent", names)
            return f"from the column {column!r}"
    is_named = any(name.lower() not in MISSING for part in parts for name in _agent_labels(part))
    if is_named or any(sheet.layout.has_ids for sheet in sheets):  # such files are splits of a set
        return None
    trials = pd.Index(
        np.concatenate([pd.unique(signatures(x.obs, with_answers=False)) for x in parts])
    )
    is_personal = all(sheet.layout.name == "jspsych" for sheet in sheets)
    if not is_personal and trials.duplicated(keep=False).mean() < 0.25:
        return None
    is_one_file = len({str(part.path) for part in parts}) == 1
    if all(part.path for part in parts) and not is_one_file:
        files, what = _names(parts, "files", "agents_in"), "file"
        names = [
            f"{x}/{part.title}" if files.count(x) > 1 else x
            for x, part in zip(files, parts, strict=True)
        ]
    else:
        names, what = [part.title or str(n) for n, part in enumerate(parts, 1)], "table"
    _label(parts, "agent", names)
    parts[0].reading.notes.append(f"Each {what} counts as one participant.")
    return f"one for each {what}"


def _check_same_names(parts: list[Part], options: Options) -> None:
    """Names such as J1 and J2 that head columns, or sort the cards, in several files."""
    sheets = [part.sheet for part in parts if part.sheet]
    if len(sheets) < len(parts) or not (shared := _shared_names(parts)):
        return
    is_wide = all(sheet.melted for sheet in sheets)
    is_told = any(sheet.roles.keys() & {"session", "trial"} for sheet in sheets)
    is_serial = len(shared) > 1 and all(re.fullmatch(r"\D{0,12}\d{1,3}", name) for name in shared)
    if is_told or not is_serial or not (is_wide or parts[0].obs.kind == "sort"):
        return
    if not pd.Index(np.concatenate([part.obs.stimulus_labels for part in parts])).has_duplicates:
        return
    question = (
        f"{parts[0].reading.source} and other files have participants of the same names: "
        f"{listing(shared, 3)}. Are they the same people?"
    )
    doubt(
        options, "same-names", question, Answer("No, each file is a group", {"groups_in": "files"})
    )
