"""Sample exports with their right readings, and real exports with their published counts."""

import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import psiz
from tests.readers.plain import counted


def expected_trial(trial):
    agent = trial["agent"]
    if "query" in trial:
        return agent, trial["query"], tuple(trial["selected"]), frozenset(trial["unselected"])
    if "odd" in trial:
        return agent, trial["odd"], frozenset(trial["pair"])
    if "rating" in trial:
        return agent, frozenset(trial["pair"]), trial["rating"]
    return agent, frozenset(map(frozenset, trial["piles"]))


def samples(data_dir, *, bad):
    folder = data_dir / "exports"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        if ("error" in case) == bad:
            options = {k: folder / v if k == "labels" else v for k, v in case["options"].items()}
            yield folder / name, options, case


def test_each_sample_gives_its_reading(data_dir):
    for path, options, case in samples(data_dir, bad=False):
        obs, catalog = psiz.read(path, verbose=False, **options)
        assert (obs.kind, obs.reading.layout) == (case["kind"], case["layout"]), path.name
        assert counted(obs) == Counter(map(expected_trial, case["trials"])), path.name
        assert catalog.labels == list(obs.stimulus_labels)
        dropped = [
            {
                k: list(v) if k == "at" else v
                for k, v in row.items()
                if v is not None and k != "file"
            }
            for row in obs.reading.left_out.to_dict("records")
        ]
        assert dropped == case["dropped"], path.name
        assert obs.is_catch.sum() == sum(row["reason"] == "check trial" for row in dropped)


def test_each_bad_sample_gives_its_error(data_dir):
    for path, options, case in samples(data_dir, bad=True):
        with pytest.raises(psiz.readers.ReadError) as caught:
            psiz.read(path, **options)
        for part in case["error"]:
            assert re.search(rf"\b{re.escape(part)}", str(caught.value), re.IGNORECASE), path.name


@pytest.mark.parametrize(
    ("name", "options", "n_trial", "n_catch", "n_stimuli", "n_agent"),
    [
        ("alien-eggs/next_responses.csv", {}, 20_086, 0, 30, 416),
        ("alien-eggs/salmon_responses.csv", {"errors": "skip"}, 998, 0, 30, 11),
        ("faces-cfd36/cfd36_triplets_individual.csv.gz", {}, 39_468, 2_234, 36, 39),
        ("faces-cfd36/jspsych_icons_demo.csv", {}, 230, 10, 32, 1),
        ("social-videos/all_triplets.csv", {}, 49_484, 2_358, 250, 215),
        ("lee-documents/LeePincombeWelshData.csv", {}, 12_226, 0, 50, 75),
        ("kinship/kinship82.csv", {"kind": "sort", "agents_in": "columns"}, 85, 0, 15, 85),
        ("material/answers_processed_test.json", {}, 11_800, 0, 100, 1),
        ("birds-16/obs.hdf5", {}, 16_292, 0, 208, 1),
        ("birds-16/judged_displays.txt", {"n_select": 2}, 16_292, 0, 208, 1),
    ],
)
def test_real_exports(data_dir, name, options, n_trial, n_catch, n_stimuli, n_agent):
    obs, catalog = psiz.read(data_dir / name, verbose=False, **options)
    assert (len(obs), obs.is_catch.sum()) == (n_trial, n_catch)
    assert (catalog.n_stimuli, len(obs.agents()[0])) == (n_stimuli, n_agent)


def test_salmon_names_its_two_impossible_rows(data_dir):
    path = data_dir / "alien-eggs/salmon_responses.csv"
    with pytest.raises(ValueError, match=r"line 340, column 'winner.*1 more"):
        psiz.read(path)
    with pytest.warns(psiz.readers.ReadWarning, match=r"2 impossible \(lines 340, 715\)"):
        obs, _ = psiz.read(path, errors="skip")
    seconds = pd.read_csv(path).response_time.drop([338, 713])
    np.testing.assert_allclose(obs.rt_ms, np.where(seconds < 0, -1, 1000 * seconds))


def test_bare_birds_equal_their_hdf5(data_dir):
    bare, _ = psiz.read(data_dir / "birds-16/judged_displays.txt", n_select=2)
    saved, _ = psiz.read(data_dir / "birds-16/obs.hdf5")
    np.testing.assert_array_equal(bare.stimulus_set, saved.stimulus_set)
    np.testing.assert_array_equal(bare.n_select, saved.n_select)


def test_psiz_datasets_sequences(data_dir):
    for name, n_trial in [("birds16*", 60), ("skin*", 89), ("ilsvrc*", 130)]:
        obs, _ = psiz.read(data_dir / "psiz-datasets" / name / "*" / "*.json", verbose=False)
        assert len(obs) == n_trial
        assert (obs.n_select == 2).all() and (obs.n_reference == 8).all()


def test_psiz_hdf5_with_its_catalog(data_dir):
    folder = data_dir / "psiz-files"
    obs, catalog = psiz.read(
        folder / "rank_observations.hdf5", labels=folder / "catalog.hdf5", verbose=False
    )
    assert list(obs.stimulus_labels) == catalog.labels
    with pytest.raises(ValueError, match="docket"):
        psiz.read(folder / "rank_docket.hdf5")
