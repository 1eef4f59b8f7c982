from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, squareform
from scipy.stats import ortho_group

import psiz
from psiz import utils
from tests import oracle

OBS = oracle.rank(
    oracle.points(12, 2), 200, 2, 1, agent_id=np.arange(200) % 20, rt_ms=np.arange(200)
)


@pytest.mark.parametrize("by_participant", [False, True])
def test_splits_share_out_every_trial_once(by_participant):
    three = utils.standard_split(OBS, seed=1, by_participant=by_participant)
    two = utils.split(OBS, 0.25, by_participant=by_participant)
    tests = [test for _, test in utils.folds(OBS, 4, by_participant=by_participant)]
    for parts, sizes in [(three, [160, 20, 20]), (two, [150, 50]), (tests, [50] * 4)]:
        assert [part.n_trial for part in parts] == sizes
        assert sorted(np.concatenate([part.rt_ms for part in parts])) == list(range(200))
        assert (sum(len(set(part.agent_id)) for part in parts) == 20) == by_participant


def test_too_few_participants_to_split():
    with pytest.raises(ValueError, match="only 20 participants"):
        utils.folds(OBS, 21, by_participant=True)


@given(st.integers(2, 7), st.integers(0, 2), st.integers(0, 100))
def test_procrustes_undoes_any_similarity_transform(n_dim, n_extra, seed):
    x = np.random.default_rng(seed).normal(size=(20, n_dim))
    y = 3 * np.pad(x, [(0, 0), (0, n_extra)]) @ ortho_group.rvs(n_dim + n_extra, random_state=seed)
    r, t = utils.procrustes(x, y - 2)
    np.testing.assert_allclose((y - 2) @ r + t, x, atol=1e-9)
    r, _ = utils.procrustes(x, y, scale=False)
    np.testing.assert_allclose(y @ r, 3 * x, atol=1e-9)


def test_affine_mvn_matches_transformed_draws():
    cov, r = np.array([[2, 0.5], [0.5, 1]]), 2 * utils.rotation_matrix(0.4)
    draws = np.random.default_rng(0).multivariate_normal([1, 2], cov, 100_000) @ r + [3, 4]
    loc, moved = utils.affine_mvn([1, 2], cov, r, [3, 4])
    np.testing.assert_allclose(loc, draws.mean(axis=0), atol=0.05)
    np.testing.assert_allclose(moved, np.cov(draws.T), atol=0.1)


def test_pairwise_matrix_in_chunks():
    z = oracle.points(1500, 5)
    matrix = utils.pairwise_matrix(lambda a, b: np.abs(a - b).sum(axis=1), z)
    np.testing.assert_allclose(matrix, cdist(z, z, "cityblock"))


def test_matrix_comparison_reads_the_triangle_asked_for():
    a = np.arange(16.0).reshape(4, 4)
    b = np.triu(-a, 1) + np.tril(a + 2, -1) + np.diag([9, 0, 9, 0])
    assert utils.matrix_comparison(a, b, "pearson") == pytest.approx(-1)
    assert utils.matrix_comparison(a, b) == pytest.approx(1)
    assert utils.matrix_comparison(a, b, "mse", "lower") == pytest.approx(4)
    with pytest.raises(ValueError, match="'r2', 'pearson', 'spearman', 'mse'"):
        utils.matrix_comparison(a, b, "kendall")


def test_labelled_tables_are_compared_by_label():
    rng, labels = np.random.default_rng(0), [434, 445, 465, 472, 490, 504]
    table = pd.DataFrame(squareform(rng.random(15)), labels, [*map(str, labels)])
    shuffled = table.iloc[rng.permutation(6), rng.permutation(6)]
    compare = partial(psiz.utils.matrix_comparison, return_count=True)
    assert compare(table, shuffled, "mse") == (0, 15)
    assert compare(table, np.exp(9 * shuffled), "spearman") == pytest.approx((1, 15))
    assert compare(shuffled, table.where(np.tri(6) > 0), "mse") == (0, 15)
    assert compare(table.to_numpy(), table, "mse") == (0, 15)
    with pytest.warns(UserWarning, match="'434'"):
        assert compare(shuffled, table.iloc[1:, 1:], "mse") == (0, 10)
    with pytest.raises(ValueError, match="pass arrays"):
        compare(table, pd.DataFrame(table.to_numpy(), [*"abcdef"], [*"abcdef"]))
