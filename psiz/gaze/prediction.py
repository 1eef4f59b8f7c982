"""Leave one participant out, and compare the outcome with guessing and with shuffled labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from psiz import utils
from psiz._internal import checks
from psiz._internal.parallel import run_jobs
from psiz.gaze.bag import WEIGHTINGS, Bag
from psiz.gaze.findings import Permutation
from psiz.gaze.learners import LEARNERS, Fold, Predictor, guess_without_gaze
from psiz.gaze.permutations import log_arrangements, matched_blocks, shuffled_labels
from psiz.gaze.result import Result
from psiz.readers.tabular import read_table

MAX_SVM_TRIALS = 10_000
QUICK_TRIALS = 60  # up to here an SVM's permutation test can afford to leave each participant out
COARSE_FOLDS = 5


def predict(
    bag: Bag,
    target: Any,
    *,
    kind: str | None = None,
    learner: str = "svm",
    weighting: str = "count",
    controls: Sequence[str] | None = None,
    n_permutation: int | None = None,
    permutation_n_fold: int | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    verbose: int | None = None,
) -> Result:
    """Predict each participant's trials from a model trained on all the other participants.

    Parameters
    ----------
    target : str or (n_trial,) array
        A column of the trials, or the values. Trials where it is missing are left out.
    kind : {"class", "rating"}, optional
        By default, numbers with more than two values are an ordered rating.
    learner : {"svm", "rbf", "forest"}
        A support vector machine, linear or with an RBF kernel, or a random forest.
    weighting : {"count", "dwell", "tfidf"}
    controls : list of str, optional
        Columns of the trials that may predict the target without gaze. Each gets a baseline, and
        labels are shuffled only within them. By default "condition", if there is such a column.
        The text is always treated so.
    n_permutation : int, optional
        Shuffles of the labels: by default 199 for an SVM and 99 for the forest. With 0 there
        is no test.
    permutation_n_fold : int, optional
        The test scores real and shuffled labels alike over this many groups of participants. By
        default each participant is a group for an SVM on up to 60 trials, and else there are 5.
    seed, n_jobs, verbose

    Examples
    --------
    >>> from psiz import gaze
    >>> result = gaze.predict(gaze.read(*gaze.simulate(20)), "knowledge", n_permutation=19)
    >>> result.error < result.baseline_error, result.p_value
    (True, 0.05)
    """
    checks.option("kind", kind, [None, "class", "rating"])
    checks.option("learner", learner, LEARNERS)
    checks.option("weighting", weighting, WEIGHTINGS)
    if n_permutation is None:
        n_permutation = 99 if learner == "forest" else 199
    checks.count("n_permutation", n_permutation, 0, 100_000)
    name = bag.table.require(target) if isinstance(target, str) else "target"
    is_known, labels, classes = _labels(bag, target, name, kind)
    bag = bag.subset(is_known)
    person, people = pd.factorize(bag.participant)
    if len(people) < 3:
        raise ValueError(f"Prediction needs at least 3 participants; there are {len(people)}.")
    if classes is not None and len(np.unique(np.c_[labels, person], axis=0)) == len(classes):
        raise ValueError(f"{name!r} is different for each participant, so it cannot be learnt.")
    if learner != "forest" and len(bag) > MAX_SVM_TRIALS:
        raise ValueError(f"The SVM takes up to {MAX_SVM_TRIALS:,} trials; use learner='forest'.")
    if permutation_n_fold is None:
        is_quick = learner != "forest" and len(bag) <= QUICK_TRIALS
        permutation_n_fold = len(people) if is_quick else COARSE_FOLDS
    checks.count("permutation_n_fold", permutation_n_fold, 2)
    groups = _controls(bag, controls, name)

    is_rating = classes is None
    matrix = bag.matrix("count" if weighting == "tfidf" else weighting)
    predictor = Predictor(matrix, weighting == "tfidf", learner, is_rating, seed)
    running: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose, "start_seconds": 3.0}
    folds = utils.fold_indices(len(bag), len(people), groups=person, seed=seed)
    job: Callable = partial(predictor, labels[None])
    guesses = {"gaze": _gather(run_jobs(job, folds, description="Predicting", **running), folds)[0]}
    text = pd.factorize(bag.text)[0]
    baselines = {"median" if is_rating else "majority": np.zeros(len(bag), int)}
    baselines |= {f"{column} alone": codes for column, codes in groups.items()}
    baselines |= {"text alone": text} if text.any() else {}
    for title, group in baselines.items():
        guess = partial(guess_without_gaze, labels, group, is_rating)
        guesses[title] = _gather([*map(guess, folds)], folds)

    test = None
    if n_permutation:
        cells = np.column_stack([text, *groups.values()])
        blocks = matched_blocks(labels, person, np.unique(cells, axis=0, return_inverse=True)[1])
        sizes = n_permutation, permutation_n_fold
        test = _permutation_test(predictor, labels, person, blocks, *sizes, running)
    n_missing = int((~is_known).sum())
    return Result(
        bag, name, learner, weighting, labels, classes, guesses, test, list(groups), n_missing
    )


def _permutation_test(
    predictor: Predictor,
    labels: np.ndarray,
    person: np.ndarray,
    blocks: list[np.ndarray],
    n_permutation: int,
    n_fold: int,
    running: dict[str, Any],
) -> Permutation:
    """Score the real labels and each shuffle alike, on the trials that are in `blocks`."""
    rng = np.random.default_rng(predictor.seed)
    used = np.sort(np.concatenate(blocks, axis=None))
    versions = np.vstack([labels, shuffled_labels(labels, blocks, n_permutation, rng)])[:, used]
    n_fold = min(n_fold, person.max() + 1)
    folds = utils.fold_indices(len(used), n_fold, groups=person[used], seed=predictor.seed)
    # Several batches of shuffles per fold keep the bar moving and the workers busy.
    batches = np.array_split(versions, min(len(versions), 1 + 20 // n_fold))
    jobs = [(batch, fold) for fold in folds for batch in batches]
    job = partial(_apply, replace(predictor, matrix=predictor.matrix[used]))
    parts = run_jobs(job, jobs, description="Shuffling labels", **running)
    by_fold = [np.vstack(parts[i : i + len(batches)]) for i in range(0, len(jobs), len(batches))]
    found = _gather(by_fold, folds)
    scores = (np.abs(found - versions) if predictor.is_rating else found == versions).mean(axis=1)
    lowest_p = np.exp(-sum(log_arrangements(labels, block) for block in blocks))
    return Permutation(float(scores[0]), scores[1:], int(n_fold), len(used), float(lowest_p))


def _apply(predictor: Predictor, job: tuple[np.ndarray, Fold]) -> np.ndarray:
    return predictor(*job)


def _gather(parts: list[np.ndarray], folds: list[Fold]) -> np.ndarray:
    """Put each fold's predictions back in the order of the trials."""
    order = np.argsort(np.concatenate([test for _, test in folds]))
    return np.concatenate(parts, axis=-1)[..., order]


def _labels(
    bag: Bag, target: Any, name: str, kind: str | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Which trials have a label; their ratings or class numbers; and the classes, if any."""
    table = bag.table
    if not isinstance(target, str):
        if np.shape(target) != (len(bag),):
            raise ValueError(f"target must have shape ({len(bag)},); got {np.shape(target)}.")
        table = read_table(pd.DataFrame({"row": range(len(bag)), name: np.asarray(target)}))
    numbers, texts = table.to_numbers(name), table.text(name)
    is_numeric = 2 * np.isfinite(numbers).sum() > (~table.is_missing(name)).sum()
    # Among classes that are words, "none" is a class like any other.
    is_known = ~table.is_missing(name) | (~is_numeric & (np.char.lower([*texts]) == "none"))
    if len(set(texts[is_known])) < 2:
        raise ValueError(f"{name!r} must have at least two different values to be predicted.")
    if kind == "rating" or (kind is None and is_numeric):
        numbers = table.numbers(name, missing=np.nan)
        is_known = ~np.isnan(numbers)
        if kind == "rating" or len(np.unique(numbers[is_known])) > 2:
            return is_known, numbers[is_known], None
        texts = np.array([f"{number:g}" for number in numbers], object)
    classes, codes = np.unique(texts[is_known], return_inverse=True)
    return is_known, codes.astype(float), classes


def _controls(bag: Bag, controls: Sequence[str] | None, target: str) -> dict[str, np.ndarray]:
    if controls is None:
        controls = [name for name in [bag.table.find("condition")] if name and name != target]
    names = [bag.table.require(name) for name in checks.labels("controls", controls)]
    if target in names:
        raise ValueError(f"controls must not hold the target, {target!r}.")
    return {name: bag.table.codes(name)[0] for name in names}
