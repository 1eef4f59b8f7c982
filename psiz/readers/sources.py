"""From what `psiz.read` is given to the trials of each file or sheet."""

import glob
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from psiz import trials
from psiz._internal import storage
from psiz.readers.collected.answers import study_sheet
from psiz.readers.collected.database import is_study
from psiz.readers.errors import ReadError
from psiz.readers.labels import LabelList
from psiz.readers.layouts.kinds import readers
from psiz.readers.layouts.part import Part
from psiz.readers.layouts.participants import find_participants
from psiz.readers.layouts.recognise import open_sheets
from psiz.readers.layouts.sheet import NoTrialsError, Sheet
from psiz.readers.log import CHECK_TRIAL, Reading, left_out_frame
from psiz.readers.options import Options
from psiz.readers.tabular.loading import Source

_FOR_ANY_FILE = {"kind", "labels", "label_column", "errors", "duplicates", "accept", "groups_in"}
_FOR_ANY_TABLE = {"columns", "drop", "codes", "index_base", "decimal"}
_SAVED_FIELDS = {"rate": {"higher_means", "scale"}, "rank": {"is_ranked"}}


def expand(source: Any) -> list[Source]:
    """A list of tables and paths, with wildcards filled in."""
    is_one = isinstance(source, str | bytes | pd.DataFrame | np.ndarray | Mapping)
    sources: list[Source] = []
    for one in [source] if is_one or not isinstance(source, Iterable) else source:
        if isinstance(one, pd.DataFrame | np.ndarray):
            sources.append(one)
        elif isinstance(one, str | os.PathLike):
            path = Path(one).expanduser()
            matches = [] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
            sources.extend(matches or [one])
        else:
            raise ValueError(
                "source must be a path, a DataFrame, an array or a list of them; got "
                f"{type(one).__name__}."
            )
    if not sources:
        raise ValueError("source is an empty list; give at least one file.")
    paths = pd.Index([Path(s).resolve() for s in sources if isinstance(s, str | os.PathLike)])
    if paths.has_duplicates:
        raise ValueError(f"source lists {paths[paths.duplicated()][0]} twice.")
    return sources


def read_parts(
    source: Source, options: Options, labels: LabelList | None, may_be_empty: bool
) -> list[Part]:
    """The trials of a file, or of each of its sheets."""
    if _is_hdf5(source):
        parts = [_read_hdf5(source, options, labels)]
    else:
        sheets = _open(source, options, labels)
        may_be_empty |= len(sheets) > 1
        parts = [_read_sheet(*each, options, labels, may_be_empty) for each in sheets.items()]
    for part in parts:
        if part.obs is not None and options.kind not in (None, part.obs.kind):
            name = part.reading.source
            raise ReadError(f"{name} holds {part.obs.kind} trials, not {options.kind} trials.")
        part.path = source if isinstance(source, str | os.PathLike) else None
        part.used |= _FOR_ANY_FILE
        if options.agents_in in ("files", "sheets"):
            part.used.add("agents_in")
        if isinstance(options.labels, str | os.PathLike):
            part.used.add("encoding")
    return parts


def _open(source: Any, options: Options, labels: LabelList | None) -> dict[str, Sheet]:
    if is_study(source):
        return {"": study_sheet(source, options)}
    return open_sheets(source, options, labels)


def _is_hdf5(source: Source) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source).expanduser()
    return path.suffix.lower() in (".h5", ".hdf5") or (
        path.suffix != ".mat" and path.is_file() and h5py.is_hdf5(path)
    )


def _read_sheet(
    title: str, sheet: Sheet, options: Options, labels: LabelList | None, may_be_empty: bool
) -> Part:
    reader = sheet.layout if sheet.layout.build else readers()[sheet.layout.kind]
    assert reader.build is not None
    find_participants(sheet)
    try:
        obs = reader.build(sheet, labels)
    except NoTrialsError as error:
        if not may_be_empty:
            raise
        obs = None
        sheet.notes.append(str(error))
    table = sheet.table
    encoding = table.raw.encoding if table.raw else None
    if encoding and not encoding.startswith("utf") and not options.encoding:
        sheet.settled["encoding"] = encoding
        sheet.notes.append(
            f"The text was read as {encoding}; if labels look wrong, name their encoding."
        )
    settings = {"kind": sheet.layout.kind} | sheet.settled | options.given()
    reading = Reading(
        [table.name], sheet.layout.name, settings, sheet.own_roles(), sheet.left_out(), sheet.notes
    )
    return Part(obs, reading, _FOR_ANY_TABLE | sheet.uses | set(reader.options), sheet, title=title)


def _read_hdf5(source: Any, options: Options, labels: LabelList | None) -> Part:
    path, obs = str(source), trials.load(source)
    if not isinstance(obs, trials.Observations):
        raise ReadError(f"{path} is a docket: its trials have not been judged.")
    if not len(obs):
        raise ReadError(f"{path} has no trials.")
    if options.columns or options.drop:
        raise ReadError(f"{path} has no columns, so none can be named.")
    changes = _SAVED_FIELDS.get(obs.kind, set())
    with storage.blame_file(path):
        if labels is not None and obs.stimulus_labels is None:
            obs = obs.replace(stimulus_labels=labels.catalog.labels)
        elif labels is not None:
            obs = obs.align(labels.catalog.labels)
        obs = obs.replace(**{k: v for k, v in options.given().items() if k in changes})
    places = np.fromiter((("stimulus_set", int(n)) for n in np.flatnonzero(obs.is_catch)), object)
    left_out = left_out_frame(len(places), file=path, at=places, reason=CHECK_TRIAL)
    settings = {"kind": obs.kind} | options.given()
    return Part(obs, Reading([path], "hdf5", settings, {}, left_out, []), set(changes))
