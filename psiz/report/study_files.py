"""An analysis as a folder of files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from psiz import export, storage
from psiz.progress import track
from psiz.report.study_page import build_page, has_attention, left_out

if TYPE_CHECKING:
    from psiz.report.analysis import Analysis

MAX_MATRIX_STIMULI = 2_000  # 4 million cells, which a spreadsheet still opens
N_NEIGHBOR = 10
DIGITS = 6


def write_folder(analysis: "Analysis", folder: Path, overwrite: bool) -> list[Path]:
    """Nothing is written until all is drawn, and known not to replace anything unasked."""
    page, figures = build_page(analysis)
    writers: dict[str, Callable[[Path], object]] = {
        "model.hdf5": partial(analysis.emb.save, overwrite=True)
    }
    for name, table in _tables(analysis).items():
        writers[f"{name}.csv"] = partial(export.write_csv, table, index=False, digits=DIGITS)
    for name, png in figures.items():
        writers[f"figures/{name}.png"] = partial(_write_bytes, png)
    writers["report.html"] = page.save
    paths = [folder / name for name in writers]
    if not overwrite and (taken := next((path for path in paths if path.exists()), None)):
        raise FileExistsError(f"{taken} exists. Choose another folder, or pass overwrite=True.")
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    with track("Writing", len(paths)) as advance:
        for path, write in zip(paths, writers.values(), strict=True):
            write(path)
            advance(1)
    return paths


def _tables(analysis: "Analysis") -> dict[str, pd.DataFrame]:
    emb = analysis.emb
    tables = {"embedding": emb.to_frame()}
    if emb.n_stimuli <= MAX_MATRIX_STIMULI:
        matrix = pd.DataFrame(emb.similarity_matrix(), emb.labels, emb.labels)
        tables["similarity"] = matrix.reset_index(names="label", allow_duplicates=True)
    tables |= {"neighbors": emb.neighbors(k=N_NEIGHBOR), "participants": analysis.participants}
    optional = {
        "scores": analysis.scores,
        "attention": emb.attention() if has_attention(emb) else pd.DataFrame(),
        "left_out": left_out(analysis.obs),
    }
    return tables | {name: table for name, table in optional.items() if len(table)}


def _write_bytes(content: bytes, path: Path) -> None:
    with storage.atomic_path(path) as scratch:
        scratch.write_bytes(content)
