import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psiz.evaluation import Model, MostFrequent, Uniform, evaluate, read_trials


class AlwaysNVC(Model):
    def predict(self, item):
        return [["NVC"]]


def test_the_known_numbers_of_ragni2016(ragni):
    models = [MostFrequent(), AlwaysNVC(), Uniform()]
    results = evaluate(models, ragni, pre_train=ragni, corresponding_data=True)
    correct = results.frame.groupby("model").score_response.sum()
    assert 3929 <= correct["Most frequent"] <= 3967
    assert correct["AlwaysNVC"] == 2468
    assert correct["Uniform"] / 8896 == pytest.approx(1 / 9, abs=0.012)
    assert results.ranking().log_loss["Uniform"] == pytest.approx(np.log(9))
    assert evaluate(MostFrequent(), ragni, type="coverage").frame.score_response.sum() == 8896


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=2, max_size=2), min_size=2, max_size=6))
def test_leaving_one_out_matches_counting_afresh(answers):
    rows = [
        (who, task, f"t{task}", row[task]) for who, row in enumerate(answers) for task in (0, 1)
    ]
    trials = pd.DataFrame(rows, columns=["id", "sequence", "task", "response"])
    trials = trials.assign(choices="a|b|c", response_type="single-choice", domain="d")
    frame = evaluate(MostFrequent(), trials, pre_train=trials, corresponding_data=True).frame
    for row in frame.itertuples():
        others = [given[row.sequence] for who, given in enumerate(answers) if who != row.id]
        assert others.count(row.prediction) == max(map(others.count, "abc"))
        share = (others.count(row.truth) + 0.5) / (len(others) + 1.5)
        assert row.log_loss == pytest.approx(-np.log(share))


@pytest.mark.parametrize(
    ("kind", "response"),
    [("multiple-choice", "blue|red"), ("verify", False), ("accept", True), ("free", 2.5)],
)
def test_every_response_type(make_trials, kind, response):
    trials = make_trials(range(20)).assign(response_type=kind, response=response)
    results = evaluate(
        [MostFrequent(), Uniform()], trials, pre_train=trials, corresponding_data=True
    )
    score = results.ranking().score
    assert score["Most frequent"] == 1
    assert score["Uniform"] == pytest.approx(1 if kind == "free" else 0.5, abs=0.1)
    assert len(evaluate([MostFrequent(), Uniform()], trials, type="prediction").models) == 2


def test_an_unseen_task_goes_by_the_answers_to_all_tasks(make_trials):
    training = make_trials([7, 8]).assign(task="another", response="blue")
    frame = evaluate(MostFrequent(), make_trials(), pre_train=training, type="prediction").frame
    assert set(frame.prediction) == {"blue"}


def left_out_score(trials):
    results = evaluate(MostFrequent(), trials, pre_train=trials, corresponding_data=True)
    return results.frame.score_response.mean()


@pytest.mark.parametrize("name", ["Ragni2018_smalllarge", "Ragni2018_carddir", "3ps", "4ps"])
def test_relational_tasks_are_recognised_as_their_authors_numbered_them(data_dir, name):
    trials = read_trials(data_dir / "ccobra" / "relational" / "data" / f"{name}.csv")
    answer = trials["response"].astype(str).str.split(";").str[0]
    counts = pd.crosstab(trials.filter(regex="Task-?ID").iloc[:, 0], answer)
    in_sample = counts.max(axis=1).sum() / len(trials)
    assert left_out_score(trials) == pytest.approx(in_sample, abs=0.03)


def test_the_name_of_the_domain_alters_no_score(ragni):
    trials = read_trials(ragni).query("id < 30")
    assert left_out_score(trials.assign(domain="logic")) == left_out_score(trials)


def spatial_trials(kind, names_of):
    """Eight people who all put the first object on the left, or else follow its name."""
    rows = []
    for who in range(8):
        for step, (a, b, c) in enumerate(names_of(who)):
            right, wrong = f"Left;{a};{c}", f"Left;{c};{a}"
            answer = wrong if a == "moon" else right
            rows.append((who, step, f"Left;{a};{b}/Left;{b};{c}", f"{wrong}|{right}", answer))
    trials = pd.DataFrame(rows, columns=["id", "sequence", "task", "choices", "response"])
    return trials.assign(response_type=kind, domain="space")


@pytest.mark.parametrize("kind", ["single-choice", "multiple-choice", "free"])
def test_answers_carry_over_to_a_task_of_the_same_form(kind):
    trials = spatial_trials(kind, lambda who: [[f"{name} {who}" for name in ("fig", "inn", "bar")]])
    assert left_out_score(trials) == 1


def test_a_wording_that_many_answered_counts_for_itself():
    names = [("fig", "inn", "bar"), ("moon", "inn", "bar"), ("gym", "inn", "bar")]
    assert left_out_score(spatial_trials("single-choice", lambda who: names)) == 1
