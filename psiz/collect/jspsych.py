"""A study as a folder of static files, which jsPsych runs on JATOS, Pavlovia or one computer."""

import json
import shutil
import warnings
from pathlib import Path

import numpy as np

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.collect.page import page_files
from psiz.collect.study import STIMULI_PATH, OnlineStudy
from psiz.readers.collected.database import FORMAT_VERSION, STIMULI_FOLDER
from psiz.report.folder import output_folder

# Each browser also relabels the stimuli at random, unless their order is part of the design.
N_LIST, N_ORDERED_LIST = 20, 300
# Each platform serves these to its studies.
_PLATFORMS = {
    "jatos": ["jatos.js"],
    "pavlovia": ["lib/vendors/jquery-2.2.0.min.js", "lib/jspsych-7-pavlovia-2022.1.1.js"],
}


def export(
    folder: PathLike,
    out: PathLike,
    *,
    platform: str = "jatos",
    jspsych: PathLike | None = None,
    overwrite: bool = False,
) -> None:
    """Write a study for jsPsych, with random trials. `psiz.read` takes the data that it saves.

    Parameters
    ----------
    platform : "jatos" or "pavlovia"
        Where the answers are sent. Opened anywhere else, the study offers them as a download.
    jspsych : path, optional
        Your copy of jsPsych 7 or 8, as the file ``jspsych.js`` or as its npm package. Without it,
        put that file in `out` yourself.
    """
    checks.option("platform", platform, _PLATFORMS)
    library = None if jspsych is None else _library(Path(jspsych).expanduser())
    study, rng = OnlineStudy.open(folder), np.random.default_rng()
    settings, is_ordered = study.settings, study.design.is_ordered
    target, home = Path(out).expanduser().resolve(), study.folder.resolve()
    if home.is_relative_to(target) or target.is_relative_to(home / STIMULI_FOLDER):
        raise ValueError(f"out must be a folder of its own, to be published whole; got {out}.")
    if settings.selection == "active":
        warnings.warn("Active selection needs the server, so the trials are random.", stacklevel=2)
    with output_folder(Path(out), overwrite) as stage:
        description = study.for_page() | {
            "format_version": FORMAT_VERSION,
            "labels": study.stimuli.labels,
            "stimuli": _copy_stimuli(study, stage, rng),
            "lists": [study.deal(rng) for _ in range(N_ORDERED_LIST if is_ordered else N_LIST)],
            "is_ordered": is_ordered,
            "completion": study.completion(),
            "conditions": settings.conditions,
            "condition_parameter": settings.condition_parameter,
            "require_id": settings.require_id,
        }
        text = f"const psizStudy = {json.dumps(description, separators=(',', ':'))};\n"
        (stage / "study.js").write_text(text, encoding="ascii")
        if library is not None:
            shutil.copyfile(library, stage / "jspsych.js")
        others = ["jspsych.js", *_PLATFORMS[platform], "study.js"]
        for name, content in page_files(["plugin.js", "experiment.js"], others).items():
            (stage / name).write_bytes(content)


def _library(path: Path) -> Path:
    file = path / "dist" / "index.browser.js" if path.is_dir() else path
    if not file.is_file() or b"var initJsPsych" not in file.read_bytes():
        raise ValueError(
            f"jspsych must be the file jspsych.js of version 7 or 8, or the folder of its npm "
            f"package; got {path}."
        )
    return file


def _copy_stimuli(study: OnlineStudy, stage: Path, rng: np.random.Generator) -> list[str]:
    """What the page shows for each stimulus: a word, or a file whose name says nothing."""
    stimuli = study.stimuli
    if stimuli.media == "text":
        return stimuli.labels
    (stage / STIMULI_PATH).mkdir()
    files = [stimuli.file(index) for index in range(len(stimuli.labels))]
    names = [f"{STIMULI_PATH}/{rng.bytes(8).hex()}{file.suffix.lower()}" for file in files]
    for file, name in zip(files, names, strict=True):
        shutil.copyfile(file, stage / name)
    return names
