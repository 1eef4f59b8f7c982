import subprocess
import sys
import tracemalloc
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from psiz import generators
from psiz.catalog import Catalog
from psiz.generators import RandomOddOneOut, RandomRank, RandomRate, RandomSort


def repeats(docket):
    return np.array([len(set(row)) < len(row) for row in docket.stimulus_set.tolist()])


@pytest.mark.parametrize(
    "generator",
    [RandomRank(6), RandomRank(5, 3, 2), RandomOddOneOut(7), RandomRate(8), RandomSort(4)],
)
def test_every_ordered_trial_is_equally_likely(generator):
    rows, counts = np.unique(
        generator.generate(30_000, seed=0).stimulus_set, axis=0, return_counts=True
    )
    assert [*map(tuple, rows)] == [*permutations(range(generator.n_stimuli), generator.width)]
    assert stats.chisquare(counts).pvalue > 0.001


@given(st.integers(3, 25), st.integers(3, 25), st.integers(0, 120), st.integers(0, 99))
def test_balanced_trials_show_and_query_all_stimuli_equally(a, b, n_trial, seed):
    width, n = sorted([a, b])
    docket = RandomRank(n, width - 1, balanced=True).generate(n_trial, seed)
    assert docket.n_trial == n_trial and not repeats(docket).any()
    for shown in (docket.stimulus_set, docket.stimulus_set[:, 0]):
        assert np.ptp(np.bincount(shown.ravel(), minlength=n)) <= 1


def test_balance_favours_no_pair_and_survives_chunking(monkeypatch):
    monkeypatch.setattr("psiz.generators.rows.CELLS_PER_CHUNK", 500)
    shown = RandomRank(11, 3, balanced=True).generate(11_000, seed=0).stimulus_set
    assert set(np.bincount(shown.ravel())) == {4000}
    for a, b in [(0, 1), (2, 3)]:
        counts = np.unique(shown[:, [a, b]], axis=0, return_counts=True)[1]
        assert len(counts) == 110 and stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("cls", [RandomRank, RandomOddOneOut, RandomRate])
def test_catch_trials_are_counted_and_scattered(cls):
    docket = cls(20, catch_rate=0.1).generate(2000, seed=0)
    assert docket.n_trial == 2000 and docket.is_catch.sum() == 200
    assert np.array_equal(docket.is_catch, repeats(docket))
    assert 70 < docket.is_catch[:1000].sum() < 130
    assert cls(20, catch_rate=0.01).generate(10, seed=0).is_catch.sum() == 1


def test_the_copy_of_a_query_is_anywhere_on_the_screen():
    shown = RandomRank(20, 4, catch_rate=1).generate(2000, seed=0).stimulus_set
    assert stats.chisquare((shown[:, 1:] == shown[:, :1]).sum(axis=0)).pvalue > 0.001


def test_a_seed_repeats_a_docket_and_none_does_not():
    make = RandomRank(30, 8, 2).generate
    assert np.array_equal(make(9, seed=1).stimulus_set, make(9, seed=1).stimulus_set)
    assert not np.array_equal(make(9).stimulus_set, make(9).stimulus_set)


def test_dockets_carry_labels():
    for stimuli in (list("abcd"), Catalog(labels=list("abcd"))):
        assert list(RandomRate(stimuli).generate(1).stimulus_labels) == list("abcd")
    assert RandomRate(Catalog(np.arange(4))).generate(1).stimulus_labels is None


@pytest.mark.parametrize("balanced", [False, True])
def test_memory_follows_the_output(balanced):
    tracemalloc.start()
    docket = RandomRank(50_000, 8, 2, balanced=balanced).generate(400_000, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * docket.stimulus_set.nbytes


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RandomRank(8, 8), "9 different stimuli, but n_stimuli is 8"),
        (lambda: RandomRank(8, 2, 2), "n_select"),
        (lambda: RandomRank(8.5), "n_stimuli"),
        (lambda: RandomRank(["a", "b", "a"]), "repeated: 'a'"),
        (lambda: RandomRate(8, catch_rate=5), "catch_rate"),
        (lambda: RandomSort(8, 9), "n_card"),
        (lambda: RandomRank(8).generate(-1), "n_trial"),
        (lambda: RandomRank(8).generate(10**9), "n_trial must be at most"),
        (lambda: generators.for_design("pairs of pairs", 9), "design must be"),
        (lambda: generators.for_design("sort", 9, catch_rate=0.1), "catch_rate"),
        (lambda: generators.for_design("rate", 9, active=True), "not for rate"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_trials_without_a_fit_do_not_load_tensorflow(tmp_path):
    script = """
import atexit, sys, psiz.cli
atexit.register(lambda: print({"keras", "tensorflow"} & set(sys.modules)))
psiz.generators.ActiveRank(9).generate(5)
psiz.cli.main("trials 9 -n 5 -o a.csv".split())
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0 and run.stdout.decode().split()[-1] == "set()"
