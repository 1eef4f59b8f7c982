"""`psiz.read`: from the files that people have to observations and a catalog."""

import glob
import inspect
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import pandas as pd

from psiz import trials
from psiz._internal import storage
from psiz.catalog import Catalog
from psiz.readers.errors import MixedKindsError, ReadError
from psiz.readers.labels import LabelList, load_labels, make_catalog, natural_order
from psiz.readers.layouts.kinds import readers
from psiz.readers.layouts.matching import check_roles
from psiz.readers.layouts.recognise import open_sheet
from psiz.readers.layouts.sheet import NoTrialsError
from psiz.readers.log import CHECK_TRIAL, Reading, ReadWarning, join_left_out, left_out_frame
from psiz.readers.options import Options, shows_options
from psiz.readers.tabular.loading import Source


class _Part(NamedTuple):
    obs: Any  # None where every row was left out
    reading: Reading


@shows_options
def read(
    source: Source | Iterable[Source], *, verbose: bool = True, **given: Any
) -> tuple[Any, Catalog]:
    """Read similarity judgments as they were exported or typed.

    Most files need no option. Where one is needed, an `AmbiguityError` names it.

    Parameters
    ----------
    source : path, DataFrame, array, or a list of them
        CSV, TSV, xlsx, JSON, npy or HDF5; gzipped or zipped too. A path may hold a wildcard.
        Several sources are joined by label.
    {options}
    verbose : bool
        Whether to say what was left out, in one `ReadWarning`.

    Returns
    -------
    obs : psiz.trials.Observations
        `obs.reading` is a `Reading`: the layout, the options and what was left out.
    catalog : psiz.catalog.Catalog

    >>> frame = pd.DataFrame([{"query": "oak", "left": "cod", "right": "elm", "choice": "elm"}])
    >>> obs, catalog = read(frame)
    >>> [catalog.labels[index] for index in obs.stimulus_set[0]]
    ['oak', 'elm', 'cod']
    """
    inspect.signature(read).bind(source, **given)  # refuses an unknown keyword
    options = Options(**given)
    check_roles(options)
    sources = _expand(source)
    label_list = _label_list(sources, options)
    parts = [_read_one(one, options, label_list, len(sources) > 1) for one in sources]
    obs = _stack(parts, label_list)
    if label_list is not None:
        catalog = label_list.catalog
    elif obs.stimulus_labels is None:
        catalog = Catalog(np.arange(obs.n_stimuli))
    else:
        catalog = make_catalog(obs.stimulus_labels)
        if any(catalog.filepath()) and isinstance(sources[0], str | os.PathLike):
            catalog.common_path = _folder_with(sources[0], max(catalog.filepath()))
    obs.reading = _merge([part.reading for part in parts])
    # Catch trials stay in obs, so they alone are nothing to act on.
    if verbose and (obs.reading.notes or (obs.reading.left_out["reason"] != CHECK_TRIAL).any()):
        message = f"{obs.reading.source}: {obs.reading.summary()} See obs.reading."
        warnings.warn(message, ReadWarning, stacklevel=2)
    return obs, catalog


def _expand(source: Any) -> list[Source]:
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


def _is_hdf5(source: Source) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source).expanduser()
    return path.suffix.lower() in (".h5", ".hdf5") or (path.is_file() and h5py.is_hdf5(path))


def _label_list(sources: list[Source], options: Options) -> LabelList | None:
    if options.labels is not None:
        return load_labels(options.labels, options.encoding)
    if len(sources) == 1 and isinstance(path := sources[0], str | os.PathLike):
        beside = Path(path).expanduser().parent / "catalog.hdf5"  # as PsiZ keeps a data set
        if Path(path).name == "obs.hdf5" and beside.is_file():
            return load_labels(beside, None)
    return None


def _folder_with(table_path: storage.PathLike, stimulus_path: str) -> storage.PathLike:
    """The table's folder if the stimulus files lie under it."""
    folder = Path(table_path).expanduser().resolve().parent
    return folder if os.path.isfile(folder / stimulus_path) else ""  # noqa: PTH113 (never raises)


def _read_one(
    source: Source, options: Options, labels: LabelList | None, may_be_empty: bool
) -> _Part:
    if _is_hdf5(source):
        part = _read_hdf5(source, options, labels)
    else:
        part = _read_sheet(source, options, labels, may_be_empty)
    if part.obs is None:
        return part
    name = part.reading.source
    if options.kind not in (None, part.obs.kind):
        raise ReadError(f"{name} holds {part.obs.kind} trials, not {options.kind} trials.")
    if options.agents_in == "files":
        if not isinstance(source, str | os.PathLike):
            raise ValueError("agents_in='files' needs files, whose names become the participants.")
        stem = str(Path(source).with_name(Path(Path(source).name.removesuffix(".gz")).stem))
        return part._replace(obs=part.obs.replace(agent_id=0, agent_labels=[stem]))
    return part


def _read_sheet(
    source: Source, options: Options, labels: LabelList | None, may_be_empty: bool
) -> _Part:
    sheet = open_sheet(source, options, labels)
    sheet.screen()
    try:
        obs = readers()[sheet.layout.kind].build(sheet, labels)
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
    roles = sheet.roles if sheet.origins is None else {}
    reading = Reading(
        [table.name], sheet.layout.name, settings, roles, sheet.left_out(), sheet.notes
    )
    return _Part(obs, reading)


def _read_hdf5(source: Any, options: Options, labels: LabelList | None) -> _Part:
    path, obs = str(source), trials.load(source)
    if not isinstance(obs, trials.Observations):
        raise ReadError(f"{path} is a docket: its trials have not been judged.")
    if not len(obs):
        raise ReadError(f"{path} has no trials.")
    if options.columns or options.drop:
        raise ReadError(f"{path} has no columns, so none can be named.")
    with storage.blame_file(path):
        if labels is not None and obs.stimulus_labels is None:
            obs = obs.replace(stimulus_labels=labels.catalog.labels)
        elif labels is not None:
            obs = obs.align(labels.catalog.labels)
        changes = {"rate": ["higher_means", "scale"], "rank": ["is_ranked"]}.get(obs.kind, [])
        obs = obs.replace(**{k: v for k, v in options.given().items() if k in changes})
    places = np.fromiter((("stimulus_set", int(n)) for n in np.flatnonzero(obs.is_catch)), object)
    left_out = left_out_frame(len(places), file=path, at=places, reason=CHECK_TRIAL)
    settings = {"kind": obs.kind} | options.given()
    return _Part(obs, Reading([path], "hdf5", settings, {}, left_out, []))


def _stack(parts: list[_Part], labels: LabelList | None) -> Any:
    kinds: dict[str, list[str]] = {part.obs.kind: [] for part in parts if part.obs is not None}
    if not kinds:
        raise ReadError(f"The {len(parts)} files have no trials. {parts[0].reading.notes[-1]}")
    if len(kinds) > 1:
        for part in sorted(parts, key=lambda part: part.obs is None):
            kind = next(iter(kinds)) if part.obs is None else part.obs.kind
            kinds[kind].append(part.reading.source)
        raise MixedKindsError(kinds)
    obs = (
        parts[0].obs if len(parts) == 1 else trials.stack(p.obs for p in parts if p.obs is not None)
    )
    if len(parts) > 1 and labels is None and obs.stimulus_labels is not None:
        obs = obs.align(obs.stimulus_labels[natural_order(obs.stimulus_labels)])
    if parts[0].reading.options.get("agents_in") == "files":
        obs = obs.replace(agent_labels=_without_shared_folders(obs.agent_labels))
    return obs


def _without_shared_folders(paths: np.ndarray) -> list[str]:
    full = [Path(path).absolute() for path in paths]
    shared = os.path.commonpath([path.parent for path in full])
    return [path.relative_to(shared).as_posix() for path in full]


def _merge(readings: list[Reading]) -> Reading:
    if len(readings) == 1:
        return readings[0]
    return Reading(
        [reading.source for reading in readings],
        ", ".join(dict.fromkeys(reading.layout for reading in readings)),
        {name: value for reading in readings for name, value in reading.options.items()},
        readings[0].columns,
        join_left_out(reading.left_out for reading in readings),
        list(dict.fromkeys(note for reading in readings for note in reading.notes)),
    )
