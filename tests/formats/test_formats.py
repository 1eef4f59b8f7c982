"""Files of every released format version, written by that version, must go on opening.

Never rewrite a file here. A new format version adds files of its own.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import psiz
from psiz.fitting.optimize.checkpoint import read_state
from psiz.report.folder import output_folder

FOLDER = Path(__file__).parent / "version-1"


@pytest.mark.parametrize("name", ["joint-fit", "hand-built-fit"])
def test_a_saved_fit_predicts_what_it_did(name):
    emb = psiz.load(FOLDER / f"{name}.hdf5")
    for kind, log_prob in json.loads((FOLDER / "log-prob.json").read_text())[name].items():
        obs = psiz.trials.load(FOLDER / f"{kind}.hdf5")
        np.testing.assert_allclose(emb.log_prob(obs), log_prob, rtol=1e-3)
    assert emb.labels == psiz.catalog.load(FOLDER / "catalog.hdf5").labels
    assert "training" in repr(emb.summary())


@pytest.mark.parametrize("name", ["preference-svm", "preference-network"])
def test_a_saved_preference_model_scores_as_it_did(name):
    scored = psiz.preference.load(FOLDER / f"{name}.hdf5").predict_file(FOLDER / "objects.csv")
    utility = json.loads((FOLDER / "utility.json").read_text())[name]
    np.testing.assert_allclose(scored["utility"], utility, atol=1e-4)


def test_a_saved_docket():
    docket = psiz.trials.load(FOLDER / "docket.hdf5")
    assert (type(docket), docket.n_select.tolist()) == (psiz.trials.RankDocket, [2, 2, 2])
    assert docket.stimulus_set.tolist() == [[3, 2, 5, 4], [4, 5, 1, 2], [3, 2, 0, 5]]


@pytest.mark.parametrize("name", ["version-1/checkpoint/stage-0", "version-2/checkpoint/adam-0"])
def test_a_checkpoint(name):
    state = read_state(FOLDER.parent / f"{name}.hdf5")
    arrays = [state.x, state.scale, state.momentum, state.square, state.previous_x]
    np.testing.assert_array_equal(arrays, np.arange(4) + np.arange(5)[:, None])
    assert (state.trace, state.n_step, state.cooling_from) == ([2.5, 1.5], 48, 24)


def test_a_checkpoint_that_cannot_be_resumed_is_kept_and_the_fit_says_why(tmp_path):
    folder = shutil.copytree(FOLDER / "checkpoint", tmp_path / "progress")
    with pytest.warns(psiz.FitWarning) as caught:
        psiz.fit(psiz.trials.load(FOLDER / "rank.hdf5"), checkpoint=folder)
    assert "format version 1" in str(caught[0].message)
    assert [path.name for path in folder.iterdir()] == ["stage-0.hdf5"]


def test_earlier_results_are_told_from_the_users_files(tmp_path):
    folder = shutil.copytree(FOLDER / "results", tmp_path / "results")
    (folder / "notes.txt").write_text("mine")
    with output_folder(folder, overwrite=True) as stage:
        (stage / "new.csv").touch()
    assert sorted(path.name for path in folder.glob("[!.]*")) == ["new.csv", "notes.txt"]
