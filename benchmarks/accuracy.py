"""Learning curves, and the tasks that no peer fits."""

import time
import warnings

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import ClassicalMDS
from sklearn.metrics import roc_auc_score

import psiz
from benchmarks import studies
from benchmarks.peers import RANK_STUDIES, TRIPLET_STUDIES
from benchmarks.table import print_table
from psiz.keras.layers import ExponentialSimilarity

SHARES = [0.25, 0.5, 0.75, 1.0]
N_KINSHIP_DRAWS = 20


def learning_curves() -> None:
    rows = []
    for name in RANK_STUDIES + TRIPLET_STUDIES:
        study, row = studies.STUDIES[name](), {"study": name}
        order = np.random.default_rng(0).permutation(study.train.n_trial)
        for share in SHARES:
            part = study.train.subset(order[: int(share * len(order))])
            emb = psiz.fit(part, n_stimuli=study.n_stimuli)
            row[f"{share:.0%} of the trials"] = emb.evaluate(study.test)["loss"]
        rows.append(row)
    print_table(rows)


def together(sorts: psiz.trials.SortObservations) -> np.ndarray:
    """(n_sort, n_pair) whether each pair shares a pile, for decks in catalog order."""
    first, second = np.triu_indices(sorts.max_n_present, 1)
    return sorts.pile[:, first] == sorts.pile[:, second]


def kinship_auc(seed: int) -> dict[str, float]:
    """How well 10 sorters predict the other 75's pairs, through maps and by their raw counts."""
    study = studies.kinship(seed)
    emb, counts = psiz.fit(study.train), together(study.train).sum(axis=0)
    gaussian = ExponentialSimilarity(
        tau_initializer=2.0, beta_initializer=1.0, gamma_initializer=1e-4, trainable=False
    )
    wide = psiz.fit(study.train, method="map", n_dim=10, similarity=gaussian)
    distance = squareform(np.sqrt(study.train.n_trial - counts))
    scaled = ClassicalMDS(emb.n_dim, metric="precomputed").fit_transform(distance)
    guesses = {
        "default": squareform(emb.similarity_matrix(), checks=False),
        "wide": squareform(wide.similarity_matrix(), checks=False),
        "classical": -pdist(scaled),
        "counts": counts,
    }
    truth = together(study.test)
    return {k: roc_auc_score(truth.ravel(), np.tile(v, len(truth))) for k, v in guesses.items()}


def other_tasks() -> None:
    faces, lee = studies.faces(own_split=True), studies.lee_documents()
    individual, pooled = (
        psiz.fit(faces.train, individual=flag).evaluate(faces.test)["accuracy"]
        for flag in (True, False)
    )
    started = time.perf_counter()
    emb = psiz.fit(lee.train)
    seconds = time.perf_counter() - started
    train, test = (np.sort(obs.stimulus_set) @ [lee.n_stimuli, 1] for obs in (lee.train, lee.test))
    pair_mean = np.bincount(train, lee.train.rating)[test] / np.bincount(train)[test]
    auc = pd.DataFrame(map(kinship_auc, range(N_KINSHIP_DRAWS))).mean()
    rows = [
        ("faces-cfd36, `individual=True`", "accuracy", individual, pooled, "one map for all"),
        (
            f"lee-documents ({seconds:.1f} s)",
            "RMSE",
            emb.evaluate(lee.test)["rmse"],
            np.sqrt(np.mean((pair_mean - lee.test.rating) ** 2)),
            "each pair's mean",
        ),
        ("kinship", "AUC", auc.default, auc.classical, "classical scaling in as many dimensions"),
        ("kinship, 10 dimensions", "AUC", auc.wide, auc.counts, "co-occurrence counts"),
    ]
    columns = ["study", "score", "psiz", "baseline", "which is"]
    print_table([dict(zip(columns, row, strict=True)) for row in rows], columns)


def main() -> None:
    warnings.simplefilter("ignore", psiz.FitWarning)
    learning_curves()
    other_tasks()


if __name__ == "__main__":
    main()
