"""Sparse dimensions from odd-one-out trials that are simulated from THINGS's published ones."""

import time

import numpy as np
import pandas as pd

import psiz
from benchmarks.studies import DATA
from benchmarks.table import print_table
from psiz.keras.layers import InnerProductKernel
from psiz.utils.sparse_dimensions import column_correlations, matched_dimensions

N_TEST = 100_000


def compare_geometries(z, n_trial):
    truth = psiz.agents.ground_truth(z, "oddoneout", kernel=InnerProductKernel())
    generator, agent = psiz.generators.for_design("odd-one-out", len(z)), psiz.agents.Agent(truth)
    train, test = (
        agent.simulate(generator.generate(n, seed=seed), seed=seed)
        for seed, n in enumerate([n_trial, N_TEST])
    )
    size = {"stimuli": len(z), "trials": f"{n_trial:,}"}
    rows = [size | {"model": "truth", "n_dim": z.shape[1], "loss": truth.evaluate(test)["loss"]}]
    for geometry in ["distance", "sparse"]:
        start = time.process_time()
        emb = psiz.fit(train, geometry=geometry, verbose=0)
        row = {"model": geometry, "seconds": time.process_time() - start, "n_dim": emb.n_dim}
        matched = column_correlations(z, matched_dimensions(z, emb.z)) > 0.8
        rows.append(size | row | {"matched": np.sum(matched), "loss": emb.evaluate(test)["loss"]})
    return rows


if __name__ == "__main__":
    things = pd.read_csv(DATA / "things/spose49.csv.gz").select_dtypes("number").to_numpy()
    rows = compare_geometries(things[::10], 146_000) + compare_geometries(things, 1_460_000)
    print_table(rows, ["stimuli", "trials", "model", "n_dim", "matched", "loss", "seconds"])
