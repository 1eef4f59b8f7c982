"""Files of every released format version, written by that version, must go on opening.

Never rewrite a file here. A new format version adds files of its own.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import psiz

FOLDER = Path(__file__).parent / "version-1"


@pytest.mark.parametrize("name", ["joint-fit", "hand-built-fit"])
def test_a_saved_fit_predicts_what_it_did(name):
    emb = psiz.load(FOLDER / f"{name}.hdf5")
    for kind, log_prob in json.loads((FOLDER / "log-prob.json").read_text())[name].items():
        obs = psiz.trials.load(FOLDER / f"{kind}.hdf5")
        np.testing.assert_allclose(emb.log_prob(obs), log_prob, rtol=1e-3)
    assert emb.labels == psiz.catalog.load(FOLDER / "catalog.hdf5").labels
    assert "training" in repr(emb.summary())
