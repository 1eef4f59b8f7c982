import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest

from psiz import preference

NEW = preference.simulate(15, 10, seed=1).features


@pytest.fixture(scope="module")
def result():
    return preference.experiment(preference.simulate(), select_features=True, n_fold=3)


@pytest.mark.parametrize(
    "settings",
    [
        {"learner": "linear"},
        {"learner": "poly"},
        pytest.param({"learner": "ranknet", "autoencoder": 3}, marks=pytest.mark.slow),
    ],
)
def test_a_saved_model_scores_new_objects_the_same(settings, tmp_path):
    model = preference.experiment(preference.simulate(40, 200), evaluation="none", **settings).model
    model.save(tmp_path / "model.hdf5")
    loaded = preference.load(tmp_path / "model.hdf5")
    np.testing.assert_array_equal(loaded.predict(NEW[NEW.columns[::-1]]), model.predict(NEW))
    pd.testing.assert_frame_equal(loaded.to_frame(), model.to_frame())
    script = (
        "import sys; from psiz import preference as p; p.load(sys.argv[1]).predict(p.simulate());"
        "assert 'keras' not in sys.modules"
    )
    if "autoencoder" in settings:
        subprocess.run([sys.executable, "-c", script, tmp_path / "model.hdf5"], check=True)


def test_a_model_needs_only_its_features_and_refuses_unknown_categories(result, tmp_path):
    model, few = result.model, NEW[result.model.needs]
    assert len(model.needs) < 5
    np.testing.assert_array_equal(model.predict(few), model.predict(NEW))
    assert model.predict(few[:1]) == pytest.approx(model.predict(few)[:1])
    for options in ({}, {"index": False}, {"header": False}, {"header": False, "index": False}):
        NEW.to_csv(tmp_path / "new.csv", **options)
        found = model.predict_file(tmp_path / "new.csv")
        np.testing.assert_allclose(found["utility"], model.predict(NEW))
    with pytest.raises(ValueError, match="no feature 'rewards'"):
        model.predict(NEW.drop(columns="rewards"))
    with pytest.raises(ValueError, match=r"'theme' has 'moon'.*knows only 'cave'"):
        model.predict(NEW.assign(theme="moon"))


def test_a_model_of_an_array_scores_arrays(judge):
    features = np.random.default_rng(0).normal(size=(50, 3))
    model = preference.experiment(features, judge(features[:, 2], 300), exclude=["F0"]).model
    assert np.corrcoef(model.predict(features), features[:, 2])[0, 1] > 0.9
    with pytest.raises(ValueError, match="the 3 columns of the training data"):
        model.predict(features[:, 1:])


def test_damaged_and_newer_files_are_refused(result, tmp_path):
    result.model.save(path := tmp_path / "model.hdf5")
    with h5py.File(path, "r+") as file:
        del file["learner/coef_"]
    with pytest.raises(ValueError, match="incomplete"):
        preference.load(path)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(ValueError, match="format version 99"):
        preference.load(path)


def test_the_report_has_the_toolbox_columns_in_order(result):
    report = result.to_frame()
    assert [name for name in report if "-Algo-" not in name and "-Eval-" not in name] == [
        *["Objects File Path", "Ranks File Path", "NumSamples", "NumPreferences"],
        *["Original Included Features", "Normalization", "Shuffle", "Shuffle Seed"],
        *["FS Method", "FS Algorithm", "FS Evaluation", "Selected features"],
        *["PL Algorithm", "PL Evaluation", "Fold", "Start Timestamp (UTC)", "End Timestamp (UTC)"],
        *["Duration", "Training Accuracy", "Test Accuracy"],
    ]
    assert list(report["Fold"]) == [1, 2, 3]
    assert report["Test Accuracy"].mean() == pytest.approx(100 * result.test_accuracy)


def test_a_folds_support_vectors_are_its_training_pairs_by_id(result):
    given = {f"({a}, {b})" for a, b, _ in result.data.to_frames()[1].values}
    assert set(result.fold_models[2].to_frame()["Support_Vector"]) < given


def test_writing_keeps_text_as_text_and_replaces_nothing(tmp_path):
    objects, pairs = preference.simulate(30, 200).to_frames()
    objects = objects.rename(columns={"rewards": "=<script>$x^$"})
    result = preference.experiment(preference.read(objects, pairs), learner="linear")
    assert all(path.stat().st_size for path in result.save(tmp_path))
    assert "<script>" not in (html := (tmp_path / "report.html").read_text())
    assert "&lt;script&gt;" in html and f"{result.test_accuracy:.3f}" in html
    assert "'=<script>" in (tmp_path / "features.csv").read_text()
    with pytest.raises(FileExistsError, match="not empty"):
        result.save(tmp_path)


def test_the_page_names_files_without_their_folders(tmp_path):
    paths = [tmp_path / "objects.csv", tmp_path / "pairs.csv"]
    for table, path in zip(preference.simulate(30, 200).to_frames(), paths, strict=True):
        table.to_csv(path, index=False)
    html = preference.experiment(preference.read(*paths), learner="linear").page().render()
    assert "pairs.csv" in html and tmp_path.name not in html
