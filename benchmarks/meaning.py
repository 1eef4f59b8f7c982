"""`compare` beside rsatoolbox on mur92, its intervals' coverage, and how the analyses scale."""

import time
from functools import partial

import numpy as np
import pandas as pd
import rsatoolbox
from scipy.spatial.distance import pdist

import psiz
from benchmarks.studies import DATA
from benchmarks.table import print_table
from psiz.analysis import cluster, compare, explain
from psiz.keras import layers

N_PEER_RESAMPLE, N_STUDY = 200, 300


def timed(function):
    start = time.process_time()
    return function(), time.process_time() - start


def beside_rsatoolbox():
    """16 people against 8 models, by Spearman, with the same number of resamples."""
    data, models = (
        rsatoolbox.rdm.RDMs(pd.read_csv(DATA / f"mur92/{name}_rdms.csv.gz").to_numpy()[:, 2:].T)
        for name in ["arrangement", "model"]
    )
    fixed = [rsatoolbox.model.ModelFixed(str(n), models[n]) for n in range(models.n_rdm)]
    ours, seconds = timed(lambda: compare(data, models, n_bootstrap=N_PEER_RESAMPLE))
    options = {"method": "spearman", "N": N_PEER_RESAMPLE, "verbose": -1}
    peers = {
        "eval_bootstrap, ceiling not resampled": partial(
            rsatoolbox.inference.eval_bootstrap, boot_noise_ceil=False
        ),
        "eval_dual_bootstrap": rsatoolbox.inference.eval_dual_bootstrap,
    }
    error = (ours.table.high - ours.table.low).to_numpy() / (2 * 2.131)  # t, 15 degrees of freedom
    rows = [{"analysis": "psiz", "seconds": seconds, "mean_standard_error": error.mean()}]
    for name, peer in peers.items():
        result, theirs = timed(partial(peer, fixed, data, **options))
        row = {"analysis": name, "seconds": theirs, "mean_standard_error": result.get_sem().mean()}
        rows.append(row | {"speed": f"{theirs / seconds:.0f}x"})
    print_table(rows, ["analysis", "seconds", "mean_standard_error", "speed"])


def calibration(n_stimuli, n_person):
    """Simulated people weigh two models differently, and on average alike. A third is unrelated."""
    rng, found = np.random.default_rng(0), []
    for _ in range(N_STUDY):
        a, b, c = (pdist(each) for each in rng.normal(size=(3, n_stimuli, 2)))
        weight = rng.uniform(size=(n_person, 1)) if n_person > 1 else np.full((1, 1), 0.5)
        people = weight * a + (1 - weight) * b + 0.5 * rng.normal(size=(n_person, len(a)))
        found.append(compare(people, {"a": a, "b": b, "c": c}, level=0.9, n_bootstrap=200))
    table = pd.concat(each.table for each in found)
    real, pairs = table.drop("c"), pd.concat(each.differences for each in found)
    truth = real.correlation.mean()
    return {
        "stimuli": n_stimuli,
        "people": n_person,
        "90%_intervals_cover": np.mean((real.low < truth) & (truth < real.high)),
        "equal_models_differ": np.mean(pairs.query("first != 'c' != second").p_value <= 0.05),
        "unrelated_model_passes": np.mean(table.p_value["c"] <= 0.05),
    }


def scale(n_stimuli):
    """A simulated posterior in 8 dimensions, against 10 attributes."""
    rng = np.random.default_rng(0)
    stimuli = layers.Stimuli.blank(n_stimuli, 8, variational=True)
    for weight, value in stimuli.start(rng.normal(size=(n_stimuli, 8)), 0.1):
        weight.assign(value)
    emb = psiz.models.Proxy(psiz.models.Rank(stimuli=stimuli, kernel=layers.Kernel()))
    table = emb.z @ rng.normal(size=(8, 10)) + rng.normal(size=(n_stimuli, 10))
    jobs = {
        "explain": partial(explain, emb, table),
        "compare": partial(compare, emb, {"attributes": table}),
        "cluster": partial(cluster, emb),
    }
    return {"stimuli": n_stimuli} | {name: f"{timed(job)[1]:.1f} s" for name, job in jobs.items()}


if __name__ == "__main__":
    beside_rsatoolbox()
    print_table([calibration(*size) for size in [(10, 4), (20, 1), (20, 8), (60, 20)]])
    print_table([scale(n) for n in (200, 2000)])
