import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from psiz.preference import Preferences

rows = st.lists(st.tuples(*[st.integers(0, n) for n in (5, 2, 3)]), min_size=2, max_size=40)


@given(rows, st.sampled_from([0, 0.5, 1, 2]), st.sampled_from([None, 1, 3]), st.booleans())
def test_pairs_and_accuracy_match_a_double_loop(rows, margin, memory, has_participant):
    rating, participant, utility = np.array(rows).T
    participant = participant * has_participant
    place = [(participant[:i] == participant[i]).sum() for i in range(len(rows))]
    expected = [
        (i, j)
        for i in range(len(rows))
        for j in range(len(rows))
        if rating[i] - rating[j] > margin
        and participant[i] == participant[j]
        and abs(place[i] - place[j]) <= (memory or np.inf)
    ]
    assume(expected)
    data = Preferences.from_ratings(
        utility[:, None], rating, margin=margin, memory=memory, participant=participant
    )
    assert sorted(map(tuple, data.pairs().tolist())) == expected
    right = [(utility[i] > utility[j]) + (utility[i] == utility[j]) / 2 for i, j in expected]
    assert data.pair_set.accuracy(utility) == pytest.approx(np.mean(right))


def test_a_difference_equal_to_the_margin_gives_no_pair_despite_rounding():
    data = Preferences.from_ratings(np.eye(3), [0.3, 0.4, 0.5], margin=0.1)
    assert data.pairs().tolist() == [[2, 0]]


def test_billions_of_pairs_are_counted_and_sampled_without_being_listed():
    rating = np.random.default_rng(0).permutation(100_000)
    data = Preferences.from_ratings(rating[:, None], rating)
    assert data.n_pair == 100_000 * 99_999 // 2
    sample = data.pairs(5000)
    assert len(np.unique(sample, axis=0)) == 5000
    assert (rating[sample[:, 0]] > rating[sample[:, 1]]).all()
    assert rating[sample[:, 0]].mean() == pytest.approx(2 / 3 * 100_000, rel=0.02)
    assert data.pair_set.accuracy(-rating) == 0


def test_no_pairs_is_an_error():
    with pytest.raises(ValueError, match=r"no pairs.*margin of 5"):
        Preferences.from_ratings(np.eye(3), [1, 2, 3], margin=5)
    with pytest.raises(ValueError, match="margin must be a number 0 or more"):
        Preferences.from_ratings(np.eye(3), [1, 2, 3], margin=-1)
