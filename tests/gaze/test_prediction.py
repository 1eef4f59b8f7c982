from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import SVC

from psiz import gaze, progress
from psiz.gaze import learners
from psiz.gaze.permutations import shuffled_labels

QUICK = {"n_permutation": 19, "permutation_n_fold": 3}


@pytest.fixture(scope="module")
def bag():
    return gaze.read(*gaze.simulate(24, effect=2))


@pytest.mark.parametrize("weighting", ["count", "dwell", "tfidf"])
def test_a_planted_rating_is_found(bag, weighting):
    result = gaze.predict(bag, "knowledge", weighting=weighting, **QUICK)
    assert result.is_rating and result.error < 1 and result.p_value == 0.05
    truth = bag.trials["knowledge"].astype(float)
    medians = [np.median(np.delete(truth, row)) for row in range(24)]
    assert result.baseline_error == pytest.approx(np.abs(medians - truth).mean())
    assert result.verdict.startswith("Gaze predicts")


@pytest.mark.parametrize("kind", ["class", "rating"])
def test_the_forest_finds_it_too(bag, kind, monkeypatch):
    monkeypatch.setattr(learners, "N_TREE", 25)
    bag = bag.subset(~bag.trials["knowledge"].isin(["2", "3"]))
    knows = bag.trials["knowledge"].astype(int) > 2
    result = gaze.predict(bag, knows.astype(int), learner="forest", kind=kind, **QUICK)
    assert result.accuracy > 0.8 and result.p_value == 0.05


def test_shuffled_labels_are_not_found(bag):
    rng = np.random.default_rng(0)
    labels = [rng.permutation(bag.trials["knowledge"]) for _ in range(20)]
    p_values = np.array([gaze.predict(bag, each, **QUICK).p_value for each in labels])
    assert (p_values <= 0.05).sum() <= 3 and 0.35 < p_values.mean() < 0.7


def test_predictions_match_scikit_learn_with_people_held_out_and_idf_inside_the_fold(bag):
    paired = replace(bag, participant=(np.arange(24) // 2).astype(str))
    labels = np.array(["low", "none", "high"])[bag.trials["knowledge"].astype(int) // 2]
    result = gaze.predict(paired, labels, weighting="tfidf", n_permutation=1)
    for person in range(12):
        test = np.arange(24) // 2 == person
        counts = bag.counts.toarray()
        weights = TfidfTransformer().fit(counts[~test]).transform(counts).toarray()
        weights *= (learners.KERNEL_VARIANCE / weights[~test].var(axis=0).sum()) ** 0.5
        expected = SVC(kernel="linear").fit(weights[~test], labels[~test]).predict(weights[test])
        assert list(result.predictions["gaze"][test]) == list(expected)


def test_leaving_one_out_pushes_the_baseline_of_balanced_classes_below_chance(bag):
    result = gaze.predict(bag, "knowledge", kind="class", n_permutation=1)
    assert result.baseline_accuracy == 0 and np.isnan(result.error)


def test_gaze_that_only_reveals_the_condition_is_no_evidence():
    fixations, boxes, trials = gaze.simulate(72, effect=3)
    condition = trials["knowledge"] > 2
    trials = trials.assign(condition=condition, correct=condition ^ (trials.index % 9 == 0))
    bag = gaze.read(fixations, boxes, trials).subset(~trials["knowledge"].isin([2, 3]))
    assert gaze.predict(bag, "correct", controls=[], **QUICK).p_value == 0.05
    result = gaze.predict(bag, "correct", **QUICK)
    assert result.p_value > 0.05 and result.verdict.startswith("No evidence")
    agreement = (bag.trials["condition"] == bag.trials["correct"]).mean()
    assert result.scores["accuracy"]["condition alone"] == pytest.approx(agreement)


def test_shuffles_keep_what_is_not_gaze():
    rng, none = np.random.default_rng(0), np.zeros(24, int)
    order = rng.permutation(24)
    person, text = order // 4, order % 4
    draws, _ = shuffled_labels(10.0 * person + text, person, text, none, 9, rng)
    assert (draws % 10 == text).all() and (draws // 10 != person).any()
    assert (pd.DataFrame(draws.T // 10).groupby(person).nunique() == 1).all(axis=None)

    draws, _ = shuffled_labels(1.0 * person, person, order, none, 9, rng)  # no text is shared
    assert (pd.DataFrame(draws.T).groupby(person).nunique() == 1).all(axis=None)
    assert (draws != person).any()

    text = rng.integers(9, size=24)
    draws, scheme = shuffled_labels(10.0 * order + text, person, text, none, 9, rng)
    assert "between trials" in scheme and (draws % 10 == text).all()


def test_missing_labels_are_left_out_and_bad_ones_named(bag):
    labels = bag.trials["knowledge"].astype(float).to_numpy(copy=True)
    labels[:3] = np.nan
    assert "3 trials without it left out" in str(gaze.predict(bag, labels, n_permutation=1))
    for target, message in [
        ("age", "no column 'age'"),
        (np.ones(24), "two different values"),
        ([1, 2], r"shape \(24,\)"),
        ([*labels[3:], "4o", 1, 1], "'4o' is not a number"),
        ("participant", "is different for each participant"),
    ]:
        with pytest.raises(ValueError, match=message):
            gaze.predict(bag, target)


def test_a_listener_can_cancel(bag):
    def cancel(description, done, total):
        if description == "Shuffling labels" and done:
            raise KeyboardInterrupt

    with progress.listen(cancel), pytest.raises(KeyboardInterrupt):
        gaze.predict(bag, "knowledge")


@pytest.mark.slow
def test_webqamgaze_shows_no_signal_beyond_text_and_condition_unless_one_is_planted(data_dir):
    folder = data_dir / "webqamgaze"
    bag = gaze.read(*(folder / n for n in ("fixations.csv.gz", "word_boxes.csv.gz", "trials.csv")))
    result = gaze.predict(bag, "correct", n_permutation=19)
    assert result.accuracy < result.baseline_accuracy and result.p_value > 0.05
    assert list(result.by_control("condition")["correct=1"].round(2)) == [0.73, 0.5]

    one = bag.of_text("meco_para_11")
    label = np.random.default_rng(0).integers(2, size=len(one))
    counts = one.counts.toarray()
    counts[:, 20:30] += 4 * label[:, None]
    planted = gaze.predict(replace(one, counts=type(one.counts)(counts)), label)
    assert planted.accuracy > 0.8 and planted.p_value < 0.01


@pytest.mark.parametrize("is_rating", [False, True])
def test_the_sparse_svm_agrees_with_the_exact_one(monkeypatch, is_rating):
    rng = np.random.default_rng(0)
    knows, text = rng.integers(4, size=900), rng.integers(30, size=900)
    counts = np.zeros((900, 30, 12))
    counts[np.arange(900), text] = rng.poisson(0.5 + np.outer(knows, np.arange(12) < 4))
    matrix = sparse.csr_array(counts.reshape(900, -1))
    predict = learners.Predictor(matrix, False, "svm", is_rating, 0)
    labels, fold = 1.0 * (knows if is_rating else knows > 1), np.split(np.arange(900), [700])
    quick = predict(labels[None], fold)
    monkeypatch.setattr(learners, "MANY_TRIALS", 10_000)
    exact = predict(labels[None], fold)
    assert np.abs(quick - exact).mean() < 0.05 < exact.std()
    assert not is_rating or (quick != exact).any()
