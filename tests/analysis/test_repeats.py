import numpy as np
import pytest

from psiz.analysis.cross_validation import advise
from psiz.analysis.repeats import others_answers
from psiz.trials import RankObservations, SortObservations
from tests.preprocess.simulated import simulate, true_map


def other_people(obs, row, key):
    return [
        other
        for other in range(len(obs))
        if obs.agent_id[other] != obs.agent_id[row] and key(other) == key(row)
    ]


def test_odd_one_out_agrees_with_a_plain_vote():
    obs = simulate("oddoneout", true_map(7), n_person=4, n_each=20)
    hits = []
    for row, shown in enumerate(obs.stimulus_set):
        if others := other_people(obs, row, lambda r: set(obs.stimulus_set[r])):
            votes = np.array([np.sum(obs.stimulus_set[others, 2] == each) for each in shown])
            hits.append((votes[2] == votes.max()) / np.sum(votes == votes.max()))
    found = others_answers(obs)
    assert found.is_repeated.sum() == len(hits)
    assert found.score == pytest.approx(np.mean(hits))


def test_ratings_agree_with_the_others_mean():
    obs = simulate("rate", true_map(7), n_person=4, n_each=15)
    errors = [
        obs.rating[row] - obs.rating[others].mean()
        for row in range(len(obs))
        if (others := other_people(obs, row, lambda r: set(obs.stimulus_set[r])))
    ]
    assert others_answers(obs).score == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_a_trial_repeats_only_with_its_query_and_another_person():
    assert others_answers(RankObservations([[0, 1, 2], [1, 0, 2]], agent_id=[0, 1])) is None
    assert others_answers(RankObservations([[0, 1, 2], [0, 1, 2]], agent_id=[0, 0])) is None
    votes = RankObservations([[0, 1, 2]] * 3 + [[0, 2, 1]])
    assert others_answers(votes)[1:] == (3, "accuracy", 0.75)


def test_like_sorts_agree_whatever_their_order():
    obs = SortObservations([[0, 1, 2, 3], [3, 0, 2, 1]], [[0, 0, 1, 1], [5, 2, 5, 2]])
    assert others_answers(obs).score == 1


@pytest.mark.parametrize(
    ("whole", "half", "noise", "answer"),
    [
        (0.5, 0.7, 0.1, "yes"),
        (0.5, 0.505, 0.01, "little"),
        (0.5, 0.52, 1, "unclear"),
        (1, 1, 0, "unclear"),
    ],
)
def test_advice(whole, half, noise, answer):
    wobble = noise * np.tile([-1, 1], 200)
    assert advise(np.ones(400), half + wobble, np.full(400, whole)).answer == answer
