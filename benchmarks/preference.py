"""Preference learning and gaze: RankSVM beside an SVM on the full pair kernel, and scaling.

Each case runs in a fresh process, so that times are of first calls and memory is its own.
"""

import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from benchmarks.studies import DATA
from psiz import gaze, preference
from psiz._internal.framework import import_quietly
from psiz.gaze import predict as predict_from_gaze
from psiz.preference import RankSVM, experiment

N_FEATURE = 10


def simulated(n_object, n_pair, seed):
    """Features, a curved utility, and pairs judged with noise."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(n_object, N_FEATURE))
    utility = features[:, 0] + np.sin(2 * features[:, 1]) + features[:, 2] * features[:, 3] / 2
    first = rng.integers(n_object, size=n_pair)
    pairs = np.column_stack([first, (first + rng.integers(1, n_object, n_pair)) % n_object])
    swap = np.diff(utility[pairs])[:, 0] > rng.normal(0, 0.5, n_pair)
    pairs[swap] = pairs[swap, ::-1]
    return features, utility, pairs


def full_pair_kernel(features, pairs):
    """The Preference Learning Toolbox's method. Every other pair is reversed, for two classes."""
    sign = np.resize([1, -1], len(pairs))
    first, second = np.where(sign[:, None] > 0, pairs, pairs[:, ::-1]).T
    kernel = rbf_kernel(features)
    rows = kernel[first] - kernel[second]
    svc = SVC(kernel="precomputed").fit(rows.take(first, 1) - rows.take(second, 1), sign)
    weights = np.zeros(len(features))
    np.add.at(weights, first[svc.support_], svc.dual_coef_[0])
    np.add.at(weights, second[svc.support_], -svc.dual_coef_[0])
    return lambda new: rbf_kernel(new, features) @ weights


def fit_once(name, seed):
    features, _, pairs = simulated(500, 5000, seed)
    new, _, new_pairs = simulated(500, 20_000, seed + 100)
    if name == "ranknet":
        import_quietly("keras")
    learner = None if name == "peer" else preference.make_learner(name)
    start = time.perf_counter()
    predict = learner.fit(features, pairs).predict if learner else full_pair_kernel(features, pairs)
    seconds = time.perf_counter() - start
    return seconds, float((np.diff(predict(new)[new_pairs]) < 0).mean())


def many_pairs(n_object, n_pair):
    features, _, pairs = simulated(n_object, n_pair, 0)
    return lambda: experiment(features, pairs, evaluation="holdout").test_accuracy


def many_ratings(n_object):
    features, utility, _ = simulated(n_object, 1, 0)
    data = preference.Preferences.from_ratings(features, utility)
    return lambda: experiment(data, evaluation="holdout").test_accuracy


def public(path, split):
    settings = {"learner": RankSVM("linear"), "split": split}
    return lambda: experiment(preference.read(DATA / path), **settings).test_accuracy


def webqamgaze():
    names = ("fixations.csv.gz", "word_boxes.csv.gz", "trials.csv")

    def run():
        bag = gaze.read(*(DATA / "webqamgaze" / name for name in names))
        return predict_from_gaze(bag, "correct", n_permutation=19).accuracy

    return run


def measure(prepare, *arguments):
    run = prepare(*arguments)
    start = time.perf_counter()
    accuracy = run()
    return time.perf_counter() - start, accuracy, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def fresh(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    print("| 500 objects, 5,000 pairs | seconds | speed-up | accuracy on new objects |")
    print("|---|---|---|---|")
    titles = {"peer": "SVC on the full pair kernel", "rbf": "RBF RankSVM", "ranknet": "RankNet"}
    medians = {}
    for name, title in titles.items():
        runs = [fresh(fit_once, name, seed) for seed in range(1 if name == "ranknet" else 3)]
        seconds, accuracy = zip(*runs, strict=True)
        medians[name] = statistics.median(seconds)
        ratio = medians["peer"] / medians[name]
        print(f"| {title} | {medians[name]:.3f} | {ratio:.1f}x | {np.mean(accuracy):.3f} |")

    cases = {
        "RBF, holdout: 1,000 objects, 100,000 pairs": (many_pairs, 1000, 100_000),
        "RBF, holdout: 10,000 objects, 1,000,000 pairs": (many_pairs, 10_000, 1_000_000),
        "RBF, holdout: 1,000 rated objects": (many_ratings, 1000),
        "RBF, holdout: 10,000 rated objects": (many_ratings, 10_000),
    }
    if DATA.is_dir():
        cases |= {
            "cars: linear, 5 folds by participant": (public, "cars/cars_us.csv", "participant"),
            "candy: linear, 5 folds by object": (public, "candy/candy-data.csv", "object"),
            "webqamgaze: SVM, 183 folds, 19 shuffles": (webqamgaze,),
        }
    print("\n| whole experiment | seconds | peak MiB | test accuracy |\n|---|---|---|---|")
    for title, case in cases.items():
        seconds, accuracy, kibibytes = fresh(measure, *case)
        print(f"| {title} | {seconds:.2f} | {kibibytes / 1024:,.0f} | {accuracy:.3f} |")


if __name__ == "__main__":
    main()
