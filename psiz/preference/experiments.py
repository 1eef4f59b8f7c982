"""Run an experiment: preprocess, select and learn within each fold, and test outside it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from psiz._internal import checks
from psiz._internal.parallel import run_jobs
from psiz.preference import splits
from psiz.preference.data import Preferences
from psiz.preference.findings import Evaluation, Fold
from psiz.preference.learner import Learner, named_columns
from psiz.preference.networks import Autoencoder, Backpropagation, RankNet
from psiz.preference.pipeline import Pipeline, Selection, accuracy_of, importance_of
from psiz.preference.preprocess import NORMALIZATIONS, Normalize
from psiz.preference.result import Result
from psiz.preference.svm import KERNELS, RankSVM

LEARNERS = (*KERNELS, "backpropagation", "ranknet")
SELECTION_LANDMARKS = 150


def make_learner(name: str, **settings: Any) -> Learner:
    """The learner called "linear", "rbf" or "poly" (RankSVMs), "backpropagation" or "ranknet"."""
    checks.option("learner", name, LEARNERS)
    networks = {"backpropagation": Backpropagation, "ranknet": RankNet}
    learner = networks[name]() if name in networks else RankSVM(name)
    if unknown := [setting for setting in settings if setting not in learner.get_params()]:
        raise ValueError(f"The learner {name!r} has no setting {checks.listing(unknown)}.")
    return learner.set_params(**settings)


def experiment(
    features: Any,
    pairs: ArrayLike | None = None,
    *,
    participant: Any = None,
    learner: Learner | str = "rbf",
    include: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    normalize: Normalize = "zscore",
    autoencoder: Autoencoder | int | None = None,
    select_features: bool = False,
    selection_learner: Learner | str | None = None,
    selection_evaluation: str = "kfold",
    selection_n_fold: int = 3,
    selection_test_fraction: float = 0.3,
    evaluation: str = "kfold",
    split: str = "object",
    n_fold: int = 5,
    test_fraction: float = 0.3,
    folds: ArrayLike | None = None,
    shuffle: bool = True,
    n_permutation: int = 0,
    seed: int | None = 0,
    n_jobs: int | None = None,
    verbose: int | None = None,
) -> Result:
    """Learn a utility from preferences, and find out how well it orders pairs it has not seen.

    Parameters
    ----------
    features : Preferences, DataFrame, array or fitted embedding
    pairs, participant
        As for `Preferences.from_pairs`, unless `features` is a `Preferences`.
    learner : estimator, or a name that `make_learner` knows
    include, exclude : list of str
        Features by name. The columns of an array are F0, F1 and so on.
    normalize : {"zscore", "minmax", "none"}, or a dict of them by feature
        Features that a dict omits are z-scored. Nominal ones become 0/1 columns, unscaled.
    autoencoder : Autoencoder or int, optional
        Replace the features by a code (of this size).
    select_features : bool
        Use sequential forward selection, on each fold's training part.
    selection_learner : estimator or name, optional
        Selection takes hundreds of fits, so by default it is `learner` with at most 150
        landmarks, and an RBF RankSVM stands in for a network.
    selection_evaluation, selection_n_fold, selection_test_fraction
        How selection scores a set of features. With "none", by training accuracy.
    evaluation : {"kfold", "holdout", "none"}
    split : {"object", "pair", "participant"}
        What the test part holds that training does not. Only "object" speaks of new objects.
    n_fold, test_fraction
        For "kfold" and for "holdout".
    folds : array of int, optional
        A fold number for each object, or for each pair; -1 is always in training. Replaces
        `evaluation`.
    shuffle : bool
        If false, folds are runs of rows and the holdout is the last rows.
    n_permutation : int
        Repeat everything this often with the features dealt to the objects at random, which
        measures the baseline and gives a p value. With 0 the baseline is chance, 0.5.
    seed, n_jobs, verbose
        An estimator that you pass keeps its own seed.

    Examples
    --------
    >>> from psiz.preference import simulate
    >>> result = experiment(simulate(), learner="rbf")
    >>> result.test_accuracy > result.baseline + 0.2
    True
    """
    data = _data(features, pairs, participant)
    checks.option("split", split, splits.SPLITS)
    checks.count("n_permutation", n_permutation, 0, 100_000)
    for prefix, kind, count, share in (
        ("", evaluation, n_fold, test_fraction),
        ("selection_", selection_evaluation, selection_n_fold, selection_test_fraction),
    ):
        checks.option(f"{prefix}evaluation", kind, splits.EVALUATIONS)
        checks.count(f"{prefix}n_fold", count, 2)
        checks.number(f"{prefix}test_fraction", share, 0, 1, strict=True)
    included = _included(data, include, exclude)
    data = data.using(included)
    if folds is None:
        sizes: dict[str, Any] = {"n_fold": n_fold, "test_fraction": test_fraction}
        sides = splits.made_folds(data, split, evaluation, shuffle=shuffle, seed=seed, **sizes)
    else:
        evaluation, (sides, split) = "given", splits.given_folds(data, folds, split)
    usable = [(n, *two) for n, two in enumerate(sides, 1) if two[0].n_pair and two[1].n_pair]
    if sides and not usable:
        raise ValueError(
            f"No fold has pairs both to train and to test on when split by {split}. Use fewer, "
            "larger folds or, if you make no claim about new objects, split by pair or participant."
        )

    learner = _learner("learner", learner, seed)
    selection = None
    if select_features:
        usual = clone(learner) if isinstance(learner, RankSVM) else RankSVM(seed=seed)
        usual.n_landmark = min(usual.n_landmark, SELECTION_LANDMARKS)
        selector = _learner("selection_learner", selection_learner or usual, seed)
        selection = Selection(
            selector, selection_evaluation, selection_n_fold, selection_test_fraction
        )
    if autoencoder is not None and not isinstance(autoencoder, Autoencoder):
        autoencoder = Autoencoder(checks.count("autoencoder", autoencoder), seed=seed)
    _check_normalize(normalize, data, autoencoder)
    pipeline = Pipeline(included, normalize, autoencoder, selection, learner, split, seed)

    running: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    jobs = [*usable, (0, data, None)]
    *tested, final = run_jobs(partial(_run, pipeline), jobs, description="Learning", **running)
    null = []
    if usable and n_permutation:
        streams = np.random.default_rng(seed).spawn(n_permutation)
        job = partial(_run_unrelated, pipeline, data, usable)
        null = run_jobs(job, streams, description="Measuring the baseline", **running)
    claim = splits.describe([(train, test) for _, train, test in usable], split, included)
    how = Evaluation(evaluation, len(sides), test_fraction, shuffle, claim)
    return Result(data, pipeline, how, tested, final, np.array(null))


def _run(pipeline: Pipeline, job: tuple[int, Preferences, Preferences | None]) -> Fold:
    number, train, test = job
    start = datetime.now(UTC)
    model = pipeline.fit(train)
    return Fold(
        number=number,
        model=model,
        n_train_pair=train.n_pair,
        n_test_pair=test.n_pair if test else 0,
        n_test_object=len(np.unique(test.identity[test.objects])) if test else 0,
        train_accuracy=accuracy_of(model, train),
        test_accuracy=accuracy_of(model, test) if test else np.nan,
        importance=importance_of(model, test or train, pipeline.seed),
        start=start,
        end=datetime.now(UTC),
    )


def _run_unrelated(
    pipeline: Pipeline,
    data: Preferences,
    folds: list[tuple[int, Preferences, Preferences]],
    rng: np.random.Generator,
) -> float:
    """The test accuracy once every object has been given another's features."""
    order, sizes = np.argsort(data.identity, kind="stable"), np.bincount(data.identity)
    starts, donor = sizes.cumsum() - sizes, rng.permutation(len(sizes))[data.identity]
    place = np.argsort(order) - starts[data.identity]  # an object's rows may differ, as in price
    dealt = data.features.iloc[order[starts[donor] + place % sizes[donor]]]
    scores = [
        accuracy_of(pipeline.fit(replace(train, features=dealt)), replace(test, features=dealt))
        for _, train, test in folds
    ]
    return float(np.mean(scores))


def _data(features: Any, pairs: ArrayLike | None, participant: Any) -> Preferences:
    if isinstance(features, Preferences):
        if pairs is not None or participant is not None:
            raise ValueError("features already holds preferences, so give no pairs or participant.")
        return features
    if pairs is None:
        raise ValueError("Give pairs, or else what psiz.preference.read returns as features.")
    return Preferences.from_pairs(features, pairs, participant=participant)


def _learner(name: str, learner: Learner | str, seed: int | None) -> Learner:
    if isinstance(learner, Learner):
        return learner
    checks.option(name, learner, LEARNERS)
    return make_learner(learner, seed=seed)


def _included(
    data: Preferences, include: Sequence[str] | None, exclude: Sequence[str]
) -> list[str]:
    wanted = data.used if include is None else list(checks.labels("include", include))
    unwanted = list(checks.labels("exclude", exclude))
    named_columns(data.features, wanted + unwanted)
    if not (included := [name for name in wanted if name not in unwanted]):
        reasons = [f" Left out {name!r}: {why}." for name, why in data.left_out.items()]
        raise ValueError(
            "No feature is left to learn from; include at least one." + "".join(reasons[:5])
        )
    return included


def _check_normalize(
    normalize: Normalize, data: Preferences, autoencoder: Autoencoder | None
) -> None:
    is_by_feature = isinstance(normalize, Mapping)
    for method in normalize.values() if isinstance(normalize, Mapping) else [normalize]:
        checks.option("normalize", method, NORMALIZATIONS)
    if is_by_feature and autoencoder is not None:
        raise ValueError("An autoencoder replaces the features, so normalize must be one method.")
    if is_by_feature:
        named_columns(data.features, list(normalize))
