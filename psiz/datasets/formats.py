"""How each data set's files become observations and a catalog."""

import json
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from psiz.catalog import Catalog
from psiz.readers import ReadError, read
from psiz.readers.tabular import read_table

_IMAGES_PER_SPECIES, _SPECIES_PER_FAMILY = 13, 4
# In the order of birds-16; birds-12 is the last three families. The sources name only one cardinal.
_BIRDS = {
    "Cardinalidae": ["Blue Grosbeak", "Cardinalidae B", "Cardinalidae C", "Cardinalidae D"],
    "Icteridae": ["Bobolink", "Hooded Oriole", "Scott Oriole", "Yellow-headed Blackbird"],
    "Parulidae": ["Hooded Warbler", "Kentucky Warbler", "Magnolia Warbler", "Wilson Warbler"],
    "Passeridae": ["Chipping Sparrow", "Fox Sparrow", "Harris Sparrow", "Tree Sparrow"],
}


def read_export(paths: list[Path], only: int | None = None, **options: Any) -> tuple[Any, Catalog]:
    return read(paths if only is None else paths[only], verbose=False, **options)


def read_displays(paths: list[Path]) -> tuple[Any, Catalog]:
    """PsiZ's 2018 observations, with each trial's sitting and response time beside them."""
    saved, catalog = read(paths[0], verbose=False)
    info = read_table(paths[1], expect=["assignment_id", "response_time_s"])
    if len(info) != len(saved):
        raise ReadError(f"{paths[1]} has {len(info):,} rows, but {paths[0]} has {len(saved):,}.")
    assignment = info.integers("assignment_id")
    sittings, agent_id = np.unique(assignment, return_inverse=True)
    seconds = info.numbers("response_time_s", missing=-1)
    rt_ms = np.where(seconds < 0, -1, 1000 * seconds)
    return _changed(
        saved, agent_id=agent_id, agent_labels=sittings, session_id=assignment, rt_ms=rt_ms
    ), catalog


def read_birds(paths: list[Path]) -> tuple[Any, Catalog]:
    """Both sets give an image the same label, so that a fit of one can score the other."""
    obs, _ = read_displays(paths)
    families, filepaths = list(_BIRDS), None
    if len(paths) > 2:
        album = read_table(paths[2])
        families, filepaths = (
            families[1:],
            album.text("filename")[album.integers("min_id").argsort()],
        )
    labels = [
        f"{species} {image + 1}"
        for family in families
        for species in _BIRDS[family]
        for image in range(_IMAGES_PER_SPECIES)
    ]
    class_id = np.arange(len(labels)) // (_IMAGES_PER_SPECIES * _SPECIES_PER_FAMILY)
    catalog = Catalog(None, filepaths, class_id, dict(enumerate(families)), labels=labels)
    return _changed(obs, stimulus_labels=labels), catalog


def read_sequences(paths: list[Path], folder: str = "*_seqs") -> tuple[Any, Catalog]:
    """An archive of stimuli.txt and one JSON file for each sitting, read as one document."""
    with zipfile.ZipFile(paths[0]) as archive, tempfile.TemporaryDirectory() as scratch:

        def members(pattern: str) -> list[str]:
            names = sorted(n for n in archive.namelist() if PurePosixPath(n).match(pattern))
            if not (names := [name for name in names if not name.startswith("__MACOSX")]):
                raise ReadError(f"{paths[0]} holds no {pattern}.")
            return names

        labels, document = Path(scratch, "stimuli.txt"), Path(scratch, f"{paths[0].stem}.json")
        labels.write_bytes(archive.read(members("stimuli.txt")[0]))
        files = (json.loads(archive.read(name)) for name in members(f"{folder}/*.json"))
        document.write_text(json.dumps({"data": [one for file in files for one in file["data"]]}))
        obs, catalog = read(document, labels=labels, verbose=False)
    left_out = obs.reading.left_out.assign(file=str(paths[0]))
    obs.reading = replace(obs.reading, files=[str(paths[0])], left_out=left_out)
    return obs, catalog


def _changed(obs: Any, **changes: Any) -> Any:
    changed = obs.replace(**changes)
    changed.reading = obs.reading
    return changed
