"""What counts as one object, and what a result then says of its objects and its split."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.null import preferences as null
from psiz import preference
from psiz.preference import Preferences, experiment, identity


@pytest.fixture
def teas():
    return null.tasting(np.random.default_rng(0)).drop(columns="seconds")


@pytest.mark.parametrize("layout", [name for name in null.LAYOUTS if "sorted" not in name])
def test_every_layout_has_the_objects_that_were_simulated(layout):
    data = null.LAYOUTS[layout](np.random.default_rng(1))
    true = data.features.filter(regex=r"^x\d") if "x1" in data.features else data.features
    true = true.iloc[:, -3:].round(6).add(0.0).astype(str).agg(" ".join, axis=1)
    np.testing.assert_array_equal(data.identity, pd.factorize(true)[0])


def test_a_column_that_the_experiment_excludes_makes_no_new_objects():
    rng = np.random.default_rng(0)
    features = np.c_[np.tile(rng.normal(size=30), 10), rng.normal(size=(300, 2))]
    data = Preferences.from_ratings(features, rng.normal(size=300))
    assert data.n_object == 300 and experiment(data, include=["F0"]).data.n_object == 30


@pytest.mark.parametrize("n_level", [2, 3, 5, 20])
@pytest.mark.parametrize("n_row", [20, 100, 2000])
def test_independent_columns_hide_no_objects(n_level, n_row):
    for seed in range(10):
        table = pd.DataFrame(np.random.default_rng(seed).integers(n_level, size=(n_row, 5)))
        found = identity.repeated_columns(identity.column_codes(table))
        assert not found
        assert not identity.repeated_columns(identity.column_codes(table), np.arange(n_row) % 5)


def test_coarse_features_beside_a_varying_column_are_known_by_their_raters():
    for seed in range(100, 140):
        data = null.LAYOUTS["ratings: the same, features of 5 levels"](np.random.default_rng(seed))
        assert data.n_object == len(data.features[null.FEATURES].drop_duplicates())


def test_a_brand_and_its_rank_are_not_the_object_where_people_rate_several_of_a_brand():
    rng = np.random.default_rng(0)
    brands = rng.normal(size=(12, 2))[rng.integers(12, size=360)]
    features = np.c_[brands, rng.normal(size=(360, 3))]
    data = Preferences.from_ratings(features, rng.random(360), participant=np.arange(360) % 12)
    assert data.n_object == 360


def test_row_numbers_in_memory_are_left_out_if_they_are_named_so():
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=20), "dose": range(20)})
    table = table.assign(No=range(1, 21))
    assert Preferences.from_ratings(table, np.arange(20)).used == ["x", "dose"]
    assert Preferences.from_pairs(table, [[0, 1]]).used == ["x", "dose"]


def test_objects_with_ids_may_share_a_few_coarse_features_and_the_result_says_so():
    result = experiment(preference.simulate(), include=["theme"], learner="linear")
    assert sum(fold.n_test_object for fold in result.tested) > 110
    assert "some look like" in result.split and "no test object" not in str(result)


@pytest.mark.parametrize("columns", [["tea"], []])
def test_each_object_is_named_once(teas, columns):
    result = experiment(preference.read(teas[["participant", *columns, *null.FEATURES, "rating"]]))
    names = result.utilities()["id"]
    assert str(result.data).startswith("30 objects") and names.is_unique and len(names) == 30
    first = teas.iloc[0]
    assert names[0] == (first.tea if columns else f"x1={first.x1}, x2={first.x2}, x3={first.x3}")
    assert result.utilities()["utility"][0] == pytest.approx(result.model.predict(teas[:1])[0])


def test_given_folds_are_not_called_new_objects_unless_they_are(teas):
    data = preference.read(teas)
    assert "may have been seen" in experiment(data, folds=np.arange(360) % 3).split
    assert "test people are new" in experiment(data, folds=data.participant % 3).split
    table = pd.DataFrame({"id": data.object_names(), "fold": np.arange(30) % 3})[::-1]
    folds = preference.read_folds(table, data)
    assert list(folds) == list(np.arange(30) % 3)
    assert "no test object was seen" in experiment(data, folds=folds).split


def test_the_report_says_what_was_left_out_and_how_pairs_were_made(teas):
    data = preference.read(teas, margin=1.5, exclude=["x3"])
    result = experiment(data, exclude=["x2"], include=["x1", "x2", "age"])
    for text in (str(result), result.page().render().replace("&#39;", "'")):
        assert "Not used as features: 'place', 'tea', 'x2', 'x3'" in text
        assert "margin of 1.5" in text and "Left out 'age'" not in text
    assert set(result.to_frame()["Minimum Distance Margin"]) == {1.5}


@pytest.mark.parametrize("learner", ["rbf", "poly"])
def test_the_direction_of_each_feature_is_named(learner, judge):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.uniform(-2, 2, (300, 5)), columns=["up", "down", "peak", "dip", "idle"]
    )
    utility = (table.up - table.down - table.peak**2 + table.dip**2).to_numpy()
    svm = preference.RankSVM(learner, degree=2)
    result = experiment(table.assign(up=table.up + 9), judge(utility, 4000, 0.3), learner=svm)
    found = result.importance.set_index("feature")["direction"]
    assert found["peak"].startswith("in between") and found["dip"].startswith("either extreme")
    if learner == "rbf":
        assert list(found[["up", "down", "idle"]]) == ["higher", "lower", "unclear"]


def test_naming_the_default_scaling_changes_nothing():
    data = preference.simulate()
    plain, named = experiment(data), experiment(data, normalize=dict.fromkeys(data.used, "zscore"))
    assert named.test_accuracy == plain.test_accuracy
    assert "theme ('forest' most" in str(plain)
