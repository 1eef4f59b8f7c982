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
from tests.collect.studies import Participant, serving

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


def test_an_online_study_and_its_jspsych_data():
    folder = FOLDER.with_name("study-1")
    stored, exported = (psiz.read(x, verbose=False)[0] for x in (folder, folder / "jspsych.json"))
    assert stored.stimulus_labels[stored.stimulus_set[0]].tolist() == ["eel", "ash", "elm", "cod"]
    assert stored.group_labels[stored.group_id].tolist() == ["use", "use", "use", "look"]
    assert (stored.rt_ms.tolist(), stored.is_catch.sum()) == ([902, 903, 904, 902], 1)
    first = exported.stimulus_labels[exported.stimulus_set[0]].tolist()
    assert first == ["eel", "elm", "oak", "cod"] and exported.rt_ms.tolist() == [401, 393, 374]


def test_an_online_study_goes_on_being_served(tmp_path):
    with serving(shutil.copytree(FOLDER.with_name("study-1"), tmp_path / "study")) as server:
        Participant(server, group="look").join().finish(lambda stimuli: [0, 1])
    assert len(psiz.read(server.folder, verbose=False)[0]) == 7


def test_earlier_results_are_told_from_the_users_files(tmp_path):
    folder = shutil.copytree(FOLDER / "results", tmp_path / "results")
    (folder / "notes.txt").write_text("mine")
    with output_folder(folder, overwrite=True) as stage:
        (stage / "new.csv").touch()
    assert sorted(path.name for path in folder.glob("[!.]*")) == ["new.csv", "notes.txt"]


def test_a_fit_with_intervals_for_the_population():
    folder = FOLDER.with_name("version-2")
    emb, obs = psiz.load(folder / "rating-fit.hdf5"), psiz.trials.load(folder / "ratings.hdf5")
    found = {"log_prob": emb.log_prob(obs)[:20], "z_sd": emb.z_sd, "low": emb.attention().low}
    for name, expected in json.loads((folder / "rating-fit.json").read_text()).items():
        np.testing.assert_allclose(found[name], expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", ["feature-fit", "sparse-fit"])
def test_a_fit_with_features_or_sparse_dimensions(name):
    folder = FOLDER.with_name("version-2")
    emb, obs = psiz.load(folder / f"{name}.hdf5"), psiz.trials.load(folder / "odd-ones.hdf5")
    expected = json.loads((folder / "other-fits.json").read_text())[name]
    np.testing.assert_allclose(emb.log_prob(obs)[:20], expected["log_prob"], rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(emb.z, expected["z"], atol=1e-4)
