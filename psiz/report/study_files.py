"""The model and tables that an analysis saves."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from psiz._internal.storage import ANONYMOUS_MODEL_FILE, MODEL_FILE
from psiz.analysis.findings import Findings
from psiz.report import wording
from psiz.report.reported import Files
from psiz.trials import Observations

MAX_MATRIX_STIMULI = 2_000  # 4 million cells, which a spreadsheet still opens
N_NEIGHBOR = 10


def files(analysis: Findings) -> Files:
    models: Files = {MODEL_FILE: analysis.emb.save}
    if codes := wording.participant_codes(analysis):
        models[ANONYMOUS_MODEL_FILE] = partial(analysis.emb.save, anonymous=codes)
    return models | {f"{name}.csv": table for name, table in _tables(analysis).items()}


def _tables(analysis: Findings) -> dict[str, pd.DataFrame]:
    emb = analysis.emb
    tables = {"embedding": emb.to_frame()}
    if emb.n_stimuli <= MAX_MATRIX_STIMULI:
        matrix = emb.similarity_table()
        tables["similarity"] = matrix.reset_index(names="label", allow_duplicates=True)
    for name, obs in analysis.tabulated.items():
        raw = obs.raw_table().reset_index(names="label", allow_duplicates=True)
        tables[f"raw-{name.replace(' ', '-')}"] = raw
    people = analysis.participants
    people = people.assign(code=people.participant.map(wording.participant_codes(analysis)))
    neighbors = emb.neighbors(k=N_NEIGHBOR)  # in a map of one point, their order is arbitrary
    tables |= {
        "neighbors": neighbors if emb.has_structure else neighbors[:0],
        "participants": people,
    }
    optional = {
        "scores": analysis.scores,
        "unjudged-scores": analysis.unjudged,
        "attention": emb.attention() if has_attention(emb) else pd.DataFrame(),
        "left_out": left_out(analysis.obs),
    }
    return tables | {name: table for name, table in optional.items() if len(table)}


def left_out(parts: list[Observations]) -> pd.DataFrame:
    """The rows of the files that are not fitted."""
    frames = [obs.reading.left_out for obs in parts if obs.reading and len(obs.reading.left_out)]
    if not frames:
        return pd.DataFrame()
    table = pd.concat(frames, ignore_index=True).dropna(axis="columns", how="all")
    names = {file: Path(file).name for file in table.file.unique()}
    return (
        table.assign(file=table.file.map(names))
        if len(set(names.values())) == len(names)
        else table
    )


def has_attention(emb: Any) -> bool:
    return bool(emb.model.kernel.attention_layers)
