"""Three classic matrices, by psiz and by scikit-learn's non-metric MDS (SMACOF)."""

import pandas as pd
from sklearn.manifold import MDS

import psiz
from benchmarks.studies import DATA

OPTIONS: dict[str, dict] = {
    "ekman": {"higher_means": "similar"},
    "helm": {"columns": {"stimuli": ["a", "b"]}},
    "morse": {"higher_means": "dissimilar"},
}


def measure(name: str) -> dict[str, float]:
    obs = psiz.read(DATA / f"classic/{name}.csv", **OPTIONS[name])[0]
    table = obs.raw_table() if obs.higher_means == "dissimilar" else 1 - obs.raw_table()
    smacof = MDS(2, metric="precomputed", metric_mds=False, init="classical_mds", n_init=1)
    theirs = psiz.agents.ground_truth(smacof.fit_transform(table.fillna(0)), labels=table.index)
    fits = {"default": psiz.fit(obs), "in two": psiz.fit(obs, n_dim=2), "SMACOF in two": theirs}
    stresses = {key: psiz.analysis.stress(emb, obs).stress for key, emb in fits.items()}
    return {"dimensions": fits["default"].n_dim} | stresses


if __name__ == "__main__":
    print(pd.DataFrame({name: measure(name) for name in OPTIONS}).T.round(3))
