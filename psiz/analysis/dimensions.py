"""What the dimensions of a sparse fit hold, and how well they come back in other fits."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import psiz
from psiz._internal import checks
from psiz.analysis.fitted_map import check_fit
from psiz.preprocess import fit_folds
from psiz.utils.sparse_dimensions import column_correlations, matched_dimensions, top_rows


@dataclass(frozen=True, eq=False, repr=False)
class DimensionFindings:
    emb: Any
    table: pd.DataFrame
    top: pd.DataFrame
    n_top: int
    halves_of: str | None  # "participants" or "trials"


def find_dimensions(
    emb: Any, obs: Any, n_top: int, seed: int, n_jobs: int | None
) -> dict[str, Any]:
    """The fields of `DimensionFindings`."""
    check_fit(emb)
    if emb.geometry != "sparse":
        raise ValueError(
            "The axes of a map of distances cannot be read off their top stimuli. Fit with "
            'geometry="sparse", or see psiz.analysis.explain.'
        )
    if not emb.has_structure:
        raise ValueError("The judgments support no sparse dimension, so there is none to read.")
    z, table, labels, halves_of = emb.z, emb.dimensions(), emb.labels, None
    rows = top_rows(z, checks.count("n_top", n_top, 1, 50))
    top = [
        (name, rank, labels[row], z[row, column])
        for column, name in enumerate(table.index)
        for rank, row in enumerate(rows[column], 1)
    ]
    if obs is not None:
        fit = partial(psiz.fit, catalog=emb.catalog, geometry="sparse", seed=seed, verbose=0)
        halves = fit_folds(obs, fit, n_fold=2, seed=seed, n_jobs=n_jobs)
        # The halves are set against each other: the whole fit has seen the trials of both.
        matches = [matched_dimensions(z, half.z) for half in halves.fits.values()]
        again = column_correlations(*matches) if len(matches) == 2 else np.nan
        table.insert(table.columns.get_loc("top"), "r_halves", again)
        halves_of = "participants" if halves.by_participant else "trials"
    listed = pd.DataFrame(top, columns=["dimension", "rank", "label", "value"])
    return {"emb": emb, "table": table, "top": listed, "n_top": n_top, "halves_of": halves_of}
