"""`psiz.read`: from the files that people have to observations and a catalog."""

import inspect
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from psiz import trials
from psiz._internal import storage
from psiz.catalog import Catalog
from psiz.readers.collected.answers import study_labels
from psiz.readers.collected.database import is_study
from psiz.readers.copies import drop_copies
from psiz.readers.errors import Answer, MixedKindsError, ReadError
from psiz.readers.labels import LabelList, load_labels, make_catalog, natural_order
from psiz.readers.layouts.matching import check_roles
from psiz.readers.layouts.part import Part
from psiz.readers.layouts.sense import check_sense
from psiz.readers.log import CHECK_TRIAL, Reading, ReadWarning, join_left_out
from psiz.readers.meaning import meaning
from psiz.readers.options import Options, shows_options
from psiz.readers.people import name_people
from psiz.readers.sources import expand, read_parts
from psiz.readers.tabular.loading import Source


@shows_options
def read(
    source: Source | Iterable[Source], *, verbose: bool = True, **given: Any
) -> tuple[Any, Catalog]:
    """Read similarity judgments as they were exported or typed.

    Most files need no option. Where one is needed, an `AmbiguityError` names it.

    Parameters
    ----------
    source : path, DataFrame, array, or a list of them
        Delimited text, xlsx, JSON, npy, HDF5, MATLAB, R, Parquet or SPSS; compressed too. A path
        may hold a wildcard, or be the folder of a `psiz.collect` study. Several sources are joined
        by label.
    {options}
    verbose : bool
        Whether to say what was left out, in one `ReadWarning`.

    Returns
    -------
    obs : psiz.trials.Observations
        `obs.reading` is a `Reading`: what the trials were taken to mean, and what was left out.
    catalog : psiz.catalog.Catalog

    >>> import pandas as pd
    >>> frame = pd.DataFrame([{"query": "oak", "left": "cod", "right": "elm", "choice": "elm"}])
    >>> obs, catalog = read(frame)
    >>> [catalog.labels[index] for index in obs.stimulus_set[0]]
    ['oak', 'elm', 'cod']
    """
    inspect.signature(read).bind(source, **given)  # refuses an unknown keyword
    options = Options(**given)
    check_roles(options)
    sources = expand(source)
    label_list = _label_list(sources, options)
    parts = [p for one in sources for p in read_parts(one, options, label_list, len(sources) > 1)]
    _check_kinds(parts, options)
    _refuse_unused(parts, options)
    drop_copies(_with_trials(parts), options)
    check_sense(filled := _with_trials(parts), options)
    people = name_people(filled, options)
    obs = _stack(filled, label_list)
    if label_list is not None:
        catalog = label_list.catalog
    elif obs.stimulus_labels is None:
        catalog = Catalog(np.arange(obs.n_stimuli))
    else:
        catalog = make_catalog(obs.stimulus_labels)
        if any(catalog.filepath()) and isinstance(sources[0], str | os.PathLike):
            catalog.common_path = _folder_with(sources[0], max(catalog.filepath()))
    obs.reading = _merge([part.reading for part in parts], meaning(obs, people))
    # Catch trials stay in obs, so they alone are nothing to act on.
    if verbose and (obs.reading.notes or (obs.reading.left_out["reason"] != CHECK_TRIAL).any()):
        message = f"{obs.reading.source}: {obs.reading.summary()} See obs.reading."
        warnings.warn(message, ReadWarning, stacklevel=2)
    return obs, catalog


def _label_list(sources: list[Source], options: Options) -> LabelList | None:
    if options.labels is not None:
        return load_labels(options.labels, options)
    if len(sources) == 1 and isinstance(path := sources[0], str | os.PathLike):
        if is_study(path):
            return study_labels(path)
        beside = Path(path).expanduser().parent / "catalog.hdf5"  # as PsiZ keeps a data set
        if Path(path).name == "obs.hdf5" and beside.is_file():
            return load_labels(beside)
    return None


def _folder_with(table_path: storage.PathLike, stimulus_path: str) -> storage.PathLike:
    """The table's folder if the stimulus files lie under it."""
    folder = Path(table_path).expanduser().resolve().parent
    return folder if os.path.isfile(folder / stimulus_path) else ""  # noqa: PTH113 (never raises)


def _with_trials(parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.obs is not None]


def _check_kinds(parts: list[Part], options: Options) -> None:
    kinds: dict[str, list[Part]] = {part.obs.kind: [] for part in _with_trials(parts)}
    if not kinds:
        raise ReadError(f"The {len(parts)} files have no trials. {parts[0].reading.notes[-1]}")
    if len(kinds) == 1:
        return
    _refuse_unused(parts, options)
    for part in sorted(parts, key=lambda part: part.obs is None):
        kinds[next(iter(kinds)) if part.obs is None else part.obs.kind].append(part)
    raise MixedKindsError(
        {kind: [str(x.path or x.reading.source) for x in group] for kind, group in kinds.items()},
        {kind: _used_by(group, options) for kind, group in kinds.items()},
    )


def _used_by(parts: list[Part], options: Options) -> dict[str, Any]:
    used = set().union(*(part.used for part in parts))
    return {name: value for name, value in options.given().items() if name in used}


def _refuse_unused(parts: list[Part], options: Options) -> None:
    if unused := [name for name in options.given() if name not in _used_by(parts, options)]:
        reading = parts[0].reading
        raise ReadError(
            f"{reading.source} was read as {reading.layout}, to which the option {unused[0]} does "
            "not apply.",
            [Answer("Read it without that option", {unused[0]: None})],
        )


def _stack(parts: list[Part], labels: LabelList | None) -> Any:
    if len(parts) == 1:
        return parts[0].obs
    obs = trials.stack(part.obs for part in parts)
    if labels is None and obs.stimulus_labels is not None:
        obs = obs.align(obs.stimulus_labels[natural_order(obs.stimulus_labels)])
    return obs


def _merge(readings: list[Reading], said: str) -> Reading:
    left_out = [reading.left_out for reading in readings]
    return Reading(
        list(dict.fromkeys(reading.source for reading in readings)),
        ", ".join(dict.fromkeys(reading.layout for reading in readings)),
        {name: value for reading in readings for name, value in reading.options.items()},
        readings[0].columns,
        join_left_out(left_out) if len(readings) > 1 else left_out[0],
        list(dict.fromkeys(note for reading in readings for note in reading.notes)),
        said,
    )
