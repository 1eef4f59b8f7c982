import csv
import json

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from psiz.evaluation import Model, MostFrequent, Target, Uniform, evaluate, statistics
from psiz.utils.p_values import holm


class Says(Model):
    def predict(self, item):
        return self.name

    def end_participant(self, identifier, model_log):
        model_log[("odd", "key")] = np.array([1.5, np.nan])


@pytest.fixture
def leaning(make_trials):
    """People who differ much more than their trials do."""
    trials, rng = make_trials(range(60), 20), np.random.default_rng(0)
    says_red = rng.random(len(trials)) < rng.beta(1.2, 0.8, 60)[trials.id]
    return trials.assign(response=np.where(says_red, "red", "blue"))


def test_intervals_and_tests_are_over_people(leaning):
    results = evaluate([Says("blue"), Says("red")], leaning)
    red = (leaning.response == "red").groupby(leaning.id).mean().to_numpy()
    np.testing.assert_allclose(results.by_participant()["red"], red)
    assert results.ranking().index.tolist() == ["red", "blue"]
    oracle = scipy.stats.bootstrap([red], np.mean, method="percentile").confidence_interval
    np.testing.assert_allclose(results.ranking().loc["red"], [red.mean(), *oracle], atol=0.01)
    pair = results.compare().loc["red", "blue"]
    expected = 2 * np.array([red.mean(), *oracle]) - 1
    np.testing.assert_allclose(pair[["difference", "low", "high"]], expected, atol=0.02)
    assert pair.p == pytest.approx(scipy.stats.ttest_1samp(red, 0.5).pvalue, abs=0.015)
    assert (pair.better_for, pair.worse_for) == ((red > 0.5).sum(), (red < 0.5).sum())
    by_task = (leaning.response == "red").groupby(leaning.task).mean()
    np.testing.assert_allclose(results.by_task()["red"], by_task)


def test_twins_do_not_differ_and_one_person_gives_no_interval(leaning):
    pair = evaluate([Says("red"), Says("red")], leaning).compare().iloc[0]
    assert pair[["difference", "low", "high", "p"]].tolist() == [0, 0, 0, 1]
    alone = evaluate(Says("red"), leaning[leaning.id == 0])
    assert alone.ranking().low.isna().all() and alone.compare().empty


def test_errors_rank_lowest_first(make_trials):
    trials = make_trials().assign(response_type="free", response=3)
    ranking = evaluate([Says("9"), Says("2")], trials, comparator="squareddiff").ranking()
    assert ranking.score.tolist() == [1, 36]


def test_holm():
    adjusted = holm(np.array([0.01, 0.04, 0.03, 0.005]))
    np.testing.assert_allclose(adjusted, [0.03, 0.06, 0.06, 0.02])


def test_files_keep_text_as_text(make_trials, tmp_path):
    hostile = "=<script>$\\frac$"
    trials = make_trials([hostile, "b"]).assign(task=hostile)
    results = evaluate([Says(hostile), Uniform(), MostFrequent()], trials)
    results.write_csv(tmp_path / "r.csv")
    first = next(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert first["model"] == first["id"] == first["prediction"] == f"'{hostile}"
    results.save_logs(tmp_path / "logs.json")
    logs = json.loads((tmp_path / "logs.json").read_text())
    assert logs[hostile]["b"] == {"('odd', 'key')": [1.5, "nan"]}
    results.save_report(tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<script" not in html and "http" not in html.replace("http-equiv", "").split("data:")[0]
    for part in ["Ranking", "Spread over people", "By task", "Person anon-2", "Model logs"]:
        assert part in html
    assert f"{results.ranking().score['Uniform']:.3f}" in html


@pytest.mark.parametrize("name", ["Trials", "Model", "Person", "id", "task", "answer", "count"])
def test_a_report_for_one_trial_and_any_name(make_trials, tmp_path, name):
    evaluate(Says(name), make_trials([1], 1)).save_report(tmp_path / "r.html")
    assert "Person anon-1" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_results_print_as_a_ranking(leaning):
    results = evaluate([Says("blue"), Says("red")], leaning)
    assert "1,200 trials of 60 people" in repr(results)
    assert isinstance(results.frame, pd.DataFrame) and "log_loss" not in results.frame


def test_missing_auxiliary_values_are_not_scored(make_trials, write, tmp_path):
    class Timed(Says):
        def predict_rt(self, item):
            return 500

    trials = make_trials().assign(rt=["NA"] * 13 + [""] + ["520"] * 22)
    rt = Target("rt", "predict_rt", comparator="absdiff")
    results = evaluate(Timed("red"), write("t.csv", trials), aux_evaluations=[rt])
    assert results.by_participant("rt")["red"].to_dict() == {2: 20, 10: 20}
    results.save_report(tmp_path / "r.html")
    assert "Absolute Difference of rt" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_intervals_from_five_people_hold_the_truth_as_often_as_they_claim():
    studies = np.random.default_rng(0).normal(size=(5, 2000))
    low, high = statistics.interval(statistics.bootstrap_means(studies, np.ones(5), 0), 0.95, 5)
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.02)
