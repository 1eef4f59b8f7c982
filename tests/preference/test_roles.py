"""Which column is the rating, the person, the object or a feature, whatever they are called."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.null.preferences import FEATURES, tasting
from psiz import preference
from psiz.readers.errors import AmbiguityError, ReadError


@pytest.fixture
def teas():
    return tasting(np.random.default_rng(0))


@pytest.fixture
def objects():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40, 3)), columns=FEATURES)
    return table.assign(name=[f"tea {n}" for n in range(40)], rating=rng.integers(1, 8, 40))


def question(table, **options):
    with pytest.raises(AmbiguityError) as asked:
        preference.read(table, **options)
    return asked.value.option, asked.value.values


@pytest.mark.parametrize("name", ["judge", "subj", "worker_id", "WorkerId", "Panelist No"])
def test_raters_are_known_by_many_names(teas, name):
    data = preference.read(teas.drop(columns="seconds").rename(columns={"participant": name}))
    assert (data.n_participant, data.n_object, data.used) == (12, 30, FEATURES)
    assert set(data.left_out) == {"age", "place", "tea"}


@pytest.mark.parametrize("name", ["Proband", "id"])
@pytest.mark.parametrize("columns", [["tea", *FEATURES], FEATURES, ["x1"]])
@pytest.mark.parametrize("is_numbered", [False, True])
def test_a_column_that_may_be_the_rater_is_asked_about(teas, name, columns, is_numbered):
    who = pd.factorize(teas["participant"])[0] + 101 if is_numbered else teas["participant"]
    table = teas[[*columns, "rating"]].assign(**{name: who})
    option, values = question(table)
    assert (option, values[0], values[-1]) == ("participant", name, False)
    data = preference.read(table, participant=name)
    assert (data.n_participant, data.n_object) == (12, teas[columns].value_counts().size)


def test_what_varies_within_an_object_is_kept_only_if_the_user_says_so(teas):
    assert question(teas) == ("keep_varying", (False, True))
    for keep in (False, True):
        data = preference.read(teas, keep_varying=keep)
        assert data.used == FEATURES + ["seconds"] * keep and data.n_object == 30
    assert preference.read(teas.rename(columns={"seconds": "RT (s)"})).used == FEATURES


def test_an_id_that_numbers_the_rows_gives_way_to_the_objects_names(teas):
    table = teas[["tea", *FEATURES, "rating"]].reset_index(names="id")
    assert set(preference.read(table).object_names()) == set(teas["tea"])


def test_prices_may_vary_between_the_offers_of_one_product(teas):
    rng = np.random.default_rng(0)
    offers = teas.assign(task=teas.index // 3, price=rng.integers(1, 9, 360) + rng.random(360))
    offers["choice"] = offers["price"] == offers.groupby("task")["price"].transform("min")
    data = preference.read(offers[["task", "tea", *FEATURES, "price", "choice"]])
    result = preference.experiment(data, learner="linear", n_permutation=19)
    assert data.n_object == 30 and result.test_accuracy > 0.9 and result.p_value == 0.05
    assert result.importance.loc[0, ["feature", "direction"]].tolist() == ["price", "lower"]


@pytest.mark.parametrize("name", ["No", "Unnamed: 0", "Zeile"])
@pytest.mark.parametrize(
    "numbers", [np.arange(40), np.arange(140, 100, -1), np.arange(40) * 9 // 8]
)
def test_row_numbers_are_no_feature(objects, name, numbers):
    table = objects.sort_values("rating").reset_index(drop=True).assign(**{name: numbers})
    assert preference.read(table).used == FEATURES
    pairs = pd.DataFrame({"winner": ["tea 1"], "loser": ["tea 2"]})
    assert preference.read(table.drop(columns="rating"), pairs).used == FEATURES


def test_a_rank_beside_the_rating_is_no_feature(objects):
    table = objects.assign(rank=objects["rating"].rank(method="min", ascending=False))
    assert preference.read(table).left_out == {"rank": "it restates the rating"}


@pytest.mark.parametrize("name", ["rank", "Ranking", "Platz"])
def test_ranks_are_asked_about(objects, name):
    ranks = objects["x1"].rank(ascending=False)
    table = objects.drop(columns="rating").assign(**{name: ranks})
    assert question(table) == ("higher_means", ("better", "worse"))
    data = preference.read(table, higher_means="worse")
    utility = preference.experiment(data, learner="linear").utilities()["utility"]
    assert np.corrcoef(utility, objects["x1"])[0, 1] > 0.95 and f"A lower {name!r}" in str(data)


def test_a_named_rating_is_found_before_a_response_time(objects):
    data = preference.read(objects.rename(columns={"rating": "liking"}).assign(rt=objects.x1 + 9))
    assert data.used == FEATURES and list(data.ratings) == list(objects["rating"])


@pytest.mark.parametrize(
    ("rating", "last"), [("liking", "Dauer"), ("Urteil", "Dauer"), ("Urteil", "price")]
)
def test_a_rating_that_is_not_last_is_asked_about(objects, teas, rating, last):
    rng = np.random.default_rng(0)
    for table in (objects, teas[["participant", "tea", *FEATURES, "rating"]]):
        table = table.rename(columns={"rating": rating})
        option, values = question(table.assign(**{last: rng.gamma(9, 90, len(table)).round()}))
        assert option == "rating" and {rating, last} <= set(values)


def test_the_last_column_is_the_rating_if_no_other_could_be(objects, teas):
    for table in (objects, teas.drop(columns="seconds")):
        data = preference.read(table.rename(columns={"rating": "Urteil"}))
        assert list(data.ratings) == list(table["rating"])


def test_each_answer_to_a_cell_that_is_no_number_gets_past_it(objects):
    table = objects.assign(x2=["?", *objects["x2"][1:].round()])
    with pytest.raises(ReadError, match="row 0, column 'x2'") as asked:
        preference.read(table)
    without, nominal = (preference.read(table, **each.options) for each in asked.value.answers)
    assert without.used == ["x1", "x3"] and "?" in nominal.features["x2"].cat.categories
