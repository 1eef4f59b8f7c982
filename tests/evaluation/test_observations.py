import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psiz import trials
from psiz.evaluation import Model, MostFrequent, evaluate, from_observations

CELLS = ["task", "choices", "response"]


@pytest.mark.parametrize(
    ("obs", "cells"),
    [
        (trials.RankObservations([[0, 3, 1]], agent_id=0), ["0", "1|3", "3"]),
        (
            trials.RankObservations([[0, 3, 1]], agent_id=0, position=[[-1, 0, 1]]),
            ["0", "3|1", "3"],
        ),
        (
            trials.RankObservations([[0, 3, 1, 2]], 2, agent_id=0),
            ["0", "1/2|1/3|2/1|2/3|3/1|3/2", "3/1"],
        ),
        (
            trials.RankObservations([[0, 3, 1, 2]], 2, False, agent_id=0),
            ["0", "1;2|1;3|2;3", "1;3"],
        ),
        (trials.OddOneOutObservations([[2, 0, 1]], agent_id=0), ["0;1;2", "0|1|2", "1"]),
        (trials.RateObservations([[1, 0]], [4], agent_id=0, scale=(1, 5)), ["0;1", "1;5", 4]),
        (
            trials.SortObservations([[2, 1, 0]], [[0, 1, 0]], agent_id=0),
            ["0;1;2", "0;1;2", "0;2/1"],
        ),
    ],
)
def test_each_kind(obs, cells):
    assert from_observations(obs)[CELLS].values.tolist() == [cells]
    assert evaluate(MostFrequent(), obs, type="coverage").frame.score_response.tolist() == [1]


def test_the_order_of_the_options_does_not_give_the_answer_away():
    class First(Model):
        def predict(self, item, **known):
            return item.choices[0]

    shown = np.random.default_rng(0).random((600, 9)).argsort(axis=1)[:, :3]
    obs = trials.RankObservations(shown, agent_id=np.arange(600) % 3, rt_ms=np.arange(600))
    results = evaluate(First(), obs)
    assert results.ranking().score.item() == pytest.approx(0.5, abs=0.06)
    assert results.withheld == ["rt_ms"]


AWKWARD = [
    "1",
    "01",
    "1.0",
    "1.00",
    "1,5",
    "True",
    "TRUE",
    "NA",
    "nan",
    "a/b",
    "a%2Fb",
    "",
    " a",
    "a",
]
AWKWARD += ["'=a", "=a", "A", "a;b|c"]


@given(st.lists(st.sampled_from(AWKWARD), min_size=4, max_size=4, unique=True))
def test_any_labels_survive(labels):
    shown = [[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 0, 2]]
    obs = trials.RankObservations(shown, agent_id=0, stimulus_labels=labels)
    frame = evaluate(MostFrequent(), obs, type="coverage").frame
    assert frame.truth.nunique() == 4 and frame.score_response.all()


def test_catch_trials_go_and_people_must_be_known():
    shown = [[0, 0, 1], [0, 1, 2]]
    assert len(from_observations(trials.RankObservations(shown, agent_id=0))) == 1
    with pytest.raises(ValueError, match="agent_id"):
        from_observations(trials.RankObservations(shown))
    with pytest.raises(ValueError, match="weight"):
        from_observations(trials.RankObservations(shown, agent_id=0, weight=3))
