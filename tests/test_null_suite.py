"""A slice of ``python -m benchmarks.null``: with no signal, nothing is found."""

import pytest
from scipy import stats

from benchmarks.null.suites import outcomes

pytestmark = pytest.mark.slow


def assert_rare(is_found):
    """No more often than a rate of 5% makes likely."""
    assert is_found.sum() <= stats.binom.ppf(0.99, len(is_found), 0.05)


def assert_at_chance(runs, column):
    assert runs[column].mean() == pytest.approx(0.5, abs=0.04)
    assert runs.groupby("layout")[column].mean().max() < 0.7


def test_preferences():
    runs = outcomes("preferences", 3)
    assert_at_chance(runs, "accuracy")
    assert_rare(runs["p"] <= 0.05)
    assert_rare(runs["claimed_without_the_test"])


def test_gaze():
    runs = outcomes("gaze", 8)
    assert_rare(runs["p"] <= 0.05)
    assert runs["p"].mean() > 0.48 and runs["lead_over_shuffles"].mean() < 0.02


def test_evaluation():
    runs = outcomes("evaluation", 20)
    assert_at_chance(runs, "accuracy")
    assert_at_chance(runs, "accuracy_if_peeking")
    assert_rare(runs["p"] <= 0.05)
    assert_rare(runs["interval_missed"])
