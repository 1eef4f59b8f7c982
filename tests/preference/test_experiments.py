import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import psiz
from psiz import preference, progress
from psiz.preference import Preferences, RankSVM, experiment, splits


def folds_of(data, split, evaluation="kfold", shuffle=True):
    sizes = {"n_fold": 4, "test_fraction": 0.3}
    return splits.made_folds(data, split, evaluation, shuffle=shuffle, seed=0, **sizes)


def test_selection_finds_the_features_that_matter():
    result = experiment(preference.simulate(), select_features=True)
    assert result.test_accuracy > 0.85 and result.beats_baseline
    assert list(result.importance["feature"][:3].sort_values()) == [
        "difficulty",
        "rewards",
        "theme",
    ]
    assert set(result.selected_features[:2]) == {"difficulty", "rewards"}
    assert result.test_sd == pytest.approx(np.std(result.folds["test_accuracy"], ddof=1))


@pytest.mark.parametrize("binary", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_unrelated_features_score_chance_with_selection_on(binary, judge):
    results = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        features = rng.normal(size=(80, 6))
        pairs = judge(rng.normal(size=80), 600, seed=seed)
        features = features > 0 if binary else features
        settings = {"learner": "linear", "select_features": True, "n_fold": 3}
        results.append(experiment(features, pairs, **settings))
    assert np.mean([each.test_accuracy for each in results]) == pytest.approx(0.5, abs=0.035)
    assert sum(each.beats_baseline for each in results) <= 2


def test_a_split_by_pair_rewards_memory_and_says_so(judge):
    rng = np.random.default_rng(0)
    features, pairs = rng.normal(size=(60, 20)), judge(rng.normal(size=60), 1500)
    by_pair, by_object = experiment(features, pairs, split="pair"), experiment(features, pairs)
    assert by_pair.test_accuracy > 0.85 > 0.62 > by_object.test_accuracy
    assert "may have been seen" in str(by_pair) and "no test object was seen" in str(by_object)


def test_no_fitted_step_sees_a_test_object():
    data = preference.simulate(40, 400)
    folds = np.where(np.arange(40) < 12, 0, -1)
    changed = data.features.copy()
    changed.iloc[:12, [0, 1, 3]] *= 100
    settings = {"folds": folds, "autoencoder": 3, "select_features": True, "learner": "linear"}
    first, second = (
        experiment(each, **settings).fold_models[1]
        for each in (data, replace(data, features=changed))
    )
    assert first.selected == second.selected and first.selected[0].startswith("ExtractedFeature")
    np.testing.assert_array_equal(first.predict(data), second.predict(data))


def test_each_split_keeps_its_unit_on_one_side():
    data = preference.simulate()
    for train, test in folds_of(data, "object"):
        assert not set(train.listed.ravel()) & set(test.listed.ravel())
    for train, test in folds_of(data, "participant"):
        assert not set(train.participant) & set(test.participant)
    assert sum(test.n_pair for _, test in folds_of(data, "pair")) == data.n_pair


def test_separate_choice_sets_are_all_tested_and_stay_whole():
    features = np.random.default_rng(0).normal(size=(300, 2))
    data = Preferences.from_choices(features, np.arange(300) // 3, np.arange(300) % 3 == 0)
    for split in ("object", "pair"):
        folds = folds_of(data, split)
        assert sum(test.n_pair for _, test in folds) == 200
        assert not any(set(train.choice_set) & set(test.choice_set) for train, test in folds)


def test_an_object_that_recurs_in_several_rows_stays_on_one_side():
    rng = np.random.default_rng(0)
    item = rng.integers(30, size=600)
    features, row = rng.normal(size=(30, 3))[item], np.arange(600)
    for data in (
        Preferences.from_choices(features, row // 3, row % 3 == 0),
        Preferences.from_ratings(features, rng.random(600), participant=row // 20),
    ):
        for train, test in folds_of(data, "object"):
            assert not set(item[train.objects]) & set(item[test.objects])


def test_without_shuffling_the_last_rows_are_held_out_and_with_it_memory_means_time():
    data = Preferences.from_ratings(np.eye(20), np.arange(20) * 7 % 20, memory=1)
    [(_, test)] = folds_of(data, "object", "holdout", shuffle=False)
    assert test.objects.tolist() == list(range(14, 20))
    assert folds_of(data, "object", shuffle=False)[0][1].objects.tolist() == list(range(5))
    for train, _ in folds_of(data, "object"):
        assert set(np.abs(np.diff(train.pairs())).ravel()) == {1}


def test_given_folds_are_labelled_by_what_they_hold_out():
    data = preference.simulate()
    for folds, unit in [
        (np.arange(120), "object"),
        (np.arange(1500), "pair"),
        (data.participant, "participant"),
    ]:
        result = experiment(data, folds=folds % 3 - 1, learner="linear")
        assert len(result.folds) == 2 and result.split.startswith(f"split by {unit}")


def test_without_an_evaluation_there_is_no_test_accuracy():
    result = experiment(preference.simulate(), evaluation="none")
    assert np.isnan(result.test_accuracy) and "not tested" in str(result)
    assert result.to_frame()[["Fold", "Test Accuracy"]].values.tolist() == [["N/A", "N/A"]]


def test_the_baseline_can_be_measured():
    result = experiment(preference.simulate(), learner="linear", n_permutation=19)
    assert result.baseline == pytest.approx(0.5, abs=0.04) and result.baseline != 0.5
    assert result.p_value == 0.05


def test_include_exclude_and_normalisation_by_feature():
    data = preference.simulate()
    result = experiment(
        data,
        include=["rewards", "length", "theme", "difficulty"],
        exclude=["theme"],
        normalize={"rewards": "minmax", "length": "none"},
    )
    inputs = result.model.inputs().set_index("input")
    difficulty = data.features["difficulty"]
    expected = [[0, 20], [0, 1], [difficulty.mean(), difficulty.std(ddof=0)]]
    np.testing.assert_allclose(inputs.loc[["rewards", "length", "difficulty"]], expected)


def test_an_embedding_is_joined_by_label(embedding, judge):
    pairs = judge(embedding.z[:, 1], 400)
    ratings = pd.Series(embedding.z[:, 1], embedding.labels).sample(30, random_state=0)
    for data in (
        Preferences.from_pairs(embedding, embedding.labels[pairs]),
        Preferences.from_ratings(embedding, ratings),
    ):
        result = experiment(data, learner="linear")
        assert result.test_accuracy > 0.95
        assert list(result.importance["feature"]) == ["dim_2", "dim_1"]
        assert np.corrcoef(result.model.predict(embedding), embedding.z[:, 1])[0, 1] > 0.99
    with pytest.raises(ValueError, match="unknown ids: 'dodo'"):
        experiment(embedding, [["bird 1", "dodo"]])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::psiz.FitWarning")
def test_a_fitted_embedding_gives_the_features():
    rng = np.random.default_rng(0)
    place, shown = rng.normal(size=20), np.argsort(rng.random((1500, 20)))[:, :3]
    is_far = np.abs(place[shown[:, 1]] - place[shown[:, 0]]) > np.abs(
        place[shown[:, 2]] - place[shown[:, 0]]
    )
    shown[is_far] = shown[is_far][:, [0, 2, 1]]
    emb = psiz.fit(psiz.trials.RankObservations(shown), n_stimuli=21, n_dim=2, method="map")
    ratings = pd.Series(place, emb.labels[:20])[::-1]  # the last stimulus was in no trial
    assert experiment(Preferences.from_ratings(emb, ratings), learner="linear").test_accuracy > 0.9


def test_numbers_that_could_be_rows_or_ids_are_refused():
    frame = pd.DataFrame({"size": [1.0, 2, 3]}, index=[1, 2, 0])
    with pytest.raises(ValueError, match="row numbers or the features' ids"):
        experiment(frame, [[1, 2]])
    assert Preferences.from_pairs(frame, [["1", "2"]]).pairs().tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"include": ["colour"]}, "no feature 'colour'"),
        ({"include": ["theme"], "exclude": ["theme"]}, "No feature is left"),
        ({"normalize": "rank"}, "normalize must be one of"),
        ({"learner": "tree"}, "learner must be one of"),
        ({"n_fold": 500}, "needs 500 objects"),
        ({"n_fold": 120}, "No fold has pairs"),
        ({"test_fraction": 1}, "test_fraction must be a number between"),
        ({"folds": [0, 1]}, "folds must have a number for each of the 120 objects"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        experiment(preference.simulate(), **settings)


def test_a_listener_can_cancel_within_a_fold():
    def cancel(description, done, total):
        if description.startswith("Selecting") and done == 2:
            raise KeyboardInterrupt

    with progress.listen(cancel), pytest.raises(KeyboardInterrupt):
        experiment(preference.simulate(), select_features=True)


def test_cars_by_participant(data_dir):
    data = preference.read(data_dir / "cars" / "cars_us.csv")
    assert (data.n_pair, data.n_participant, list(data.left_out)) == (11_520, 384, ["weights"])
    result = experiment(data, learner=RankSVM("linear"), split="participant")
    assert result.test_accuracy >= 0.77
    assert result.importance["feature"][0] == "price"
    assert result.model.inputs().set_index("input")["weight"]["price"] < 0


def test_candy(data_dir):
    result = experiment(preference.read(data_dir / "candy" / "candy-data.csv"), learner="linear")
    assert result.test_accuracy > 0.7 and result.importance["feature"][0] == "chocolate"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize(
    "data", ["p.Preferences.from_ratings(x, x[:, 0] * x[:, 1])", "p.simulate(10_000, 1_000_000)"]
)
def test_large_studies_fit_in_two_gibibytes(data):
    script = (
        "import numpy as np; from psiz import preference as p;"
        "x = np.random.default_rng(0).normal(size=(10_000, 5));"
        f"assert p.experiment({data}, evaluation='holdout').test_accuracy > 0.85;"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 2 * 2**20
