import numpy as np
import pytest
from numpy.testing import assert_array_equal

from psiz import preprocess
from psiz.trials import OddOneOutObservations, RankObservations, RateObservations

RANKED = RankObservations(
    [[0, 0, 1, 2], [0, 1, 0, 2], [0, 1, 2, 0], [0, 1, 2, 3], [3, 1, 2, -1]],
    n_select=[2, 2, 2, 2, 1],
    agent_id=[5, 7, 7, 7, 9],
    is_catch=[0, 0, 0, 1, 0],
)


@pytest.mark.parametrize(("mode", "second"), [("lenient", 1), ("partial", 0.5), ("strict", 0)])
def test_rank_grades(mode, second):
    mean, grades, is_catch = preprocess.grade_catch_trials(RANKED, mode)
    assert_array_equal(grades, [1, second, 0, np.nan])
    assert mean == pytest.approx((1 + second) / 3)
    assert_array_equal(is_catch, preprocess.identify_catch_trials(RANKED))


def test_order_does_not_count_in_an_unranked_trial():
    obs = RankObservations([[0, 1, 0, 2]], n_select=2, is_ranked=False)
    assert preprocess.grade_catch_trials(obs, "strict")[0] == 1


def test_the_odd_one_must_not_be_a_twin():
    obs = OddOneOutObservations([[1, 1, 2, -1], [1, 2, 1, -1], [1, 1, 1, -1], [3, 1, 3, 2]])
    assert_array_equal(preprocess.grade_catch_trials(obs)[1], [1, 0, np.nan, 1])


@pytest.mark.parametrize(
    ("higher_means", "grades"), [("similar", [1, 0.5, 0, 0]), ("dissimilar", [0, 0, 0, 1])]
)
def test_a_stimulus_is_most_like_itself(higher_means, grades):
    obs = RateObservations([[0, 0]] * 4 + [[0, 1]], [5, 4, 3, 1, 2], higher_means=higher_means)
    assert_array_equal(preprocess.grade_catch_trials(obs, "partial")[1], grades)


def test_without_catch_trials_there_is_no_grade():
    mean, grades, _ = preprocess.grade_catch_trials(preprocess.remove_catch_trials(RANKED))
    assert np.isnan(mean) and not len(grades)


def test_quality_control_keeps_those_who_were_not_tested():
    kept, table = preprocess.quality_control(RANKED)
    assert table.agent_id.tolist() == [5, 7, 9]
    assert table.is_retained.tolist() == [True, False, True]
    assert kept.agent_id.tolist() == [5, 9]
    assert len(preprocess.quality_control(RANKED, grade_thresh=0.5)[0]) == 5


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="grade_mode"):
        preprocess.grade_catch_trials(RANKED, "kind")
    with pytest.raises(ValueError, match="grade_thresh"):
        preprocess.quality_control(RANKED, 80)
