from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import SVC, SVR

from benchmarks.null import gaze as null
from psiz import gaze, progress
from psiz.gaze import learners
from psiz.gaze.permutations import matched_blocks, shuffled_labels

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


@given(st.integers(0, 10_000))
def test_readers_swap_labels_as_wholes_and_text_for_text(seed):
    rng = np.random.default_rng(seed)
    person = pd.factorize(rng.integers(rng.integers(1, 12), size=40))[0]
    text = rng.integers(rng.integers(1, 15), size=40)  # a text may be read twice
    labels = 100.0 * person + text
    blocks = matched_blocks(labels, person, text)
    used = np.concatenate(blocks, axis=None)
    assert len(set(used)) == len(used) and set(person[used]) == set(person)
    assert sum(map(len, blocks)) == person.max() + 1
    draws = shuffled_labels(labels, blocks, 9, rng)
    assert (draws % 100 == text).all() and (np.sort(draws) == np.sort(labels)).all()
    donors = pd.DataFrame(draws.T[used] // 100).groupby(person[used])
    assert (donors.nunique() == 1).all(axis=None)


def test_readers_of_the_same_texts_all_swap_and_lose_no_trial():
    order = np.random.default_rng(0).permutation(48)
    [block] = matched_blocks(1.0 * order, order // 4, order % 4)
    assert block.shape == (12, 4)


def test_a_trait_is_found_though_no_two_readers_had_the_same_texts():
    tables = null.study("12 read 12 of 16; label from reader", np.random.default_rng(0), effect=2)
    result = gaze.predict(gaze.read(*tables), "label", n_permutation=99)
    assert result.p_value < 0.05 and result.verdict.startswith("Gaze predicts")
    assert f"{result.permutation.n_trial} of 144 trials" in result.describe_test()


def test_a_label_that_the_choice_of_texts_gives_away_cannot_be_tested():
    bag = gaze.read(*null.study(null.LAYOUTS[0], np.random.default_rng(0)))
    is_expert = bag.participant.astype(int) < 6
    is_dealt = is_expert == (bag.text.astype(int) < 3)
    result = gaze.predict(bag.subset(is_dealt), is_expert[is_dealt], **QUICK)
    assert result.accuracy > 0.9 and result.p_value == 1 and "cannot show" in result.verdict


@pytest.mark.parametrize("machine", [SVC, SVR])
def test_the_rbf_machine_matches_scikit_learn(bag, machine):
    counts, labels = bag.counts.toarray(), bag.trials["knowledge"].to_numpy(float)
    labels = labels if machine is SVR else labels // 3
    result = gaze.predict(bag, labels, learner="rbf", n_permutation=0)
    for row in range(24):
        known, truth = np.delete(counts, row, 0), np.delete(labels, row)
        spread = truth.std() if machine is SVR else 1
        fitted = machine(gamma=1 / known.var(axis=0).sum()).fit(known, truth / spread)
        expected = fitted.predict(counts[[row]])[0] * spread
        assert result.guesses["gaze"][row] == pytest.approx(expected.clip(0, 5), abs=0.01)


def test_without_shuffles_nothing_is_claimed(bag, tmp_path):
    result = gaze.predict(bag, "knowledge", n_permutation=0)
    assert np.isnan(result.p_value) and "may be chance" in result.verdict
    result.save(tmp_path / "run")
    assert "may be chance" in (tmp_path / "run" / "report.html").read_text()
    assert "Too few shuffles" in gaze.predict(bag, "knowledge", n_permutation=5).verdict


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
