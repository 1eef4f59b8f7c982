"""Add simulated random clickers to the public sets, and count whom the checks flag.

The clickers copy real participants' trials and response times, take no catch trials and favour no
position, so only their agreement with the others can give them away.
"""

import os
import time

import numpy as np
import pandas as pd

import psiz
from benchmarks.studies import DATA

SETS = ["birds-16", "faces-cfd36", "alien-eggs", "social-videos", "lee-documents"]
N_TRIAL = 60  # the fewest that the target covers, and so the hardest


def with_clickers(obs, share=0.1, n_trial=N_TRIAL, seed=0):
    """`obs` and simulated participants, "clicker 0" and on, who answer its trials at random."""
    rng = np.random.default_rng(seed)
    n_clicker = int(np.ceil(share * len(obs.agents()[0])))
    copied = obs.subset(rng.choice(np.flatnonzero(~obs.is_catch), n_clicker * n_trial))
    changes = {
        "agent_id": np.arange(len(copied)) // n_trial,
        "agent_labels": [f"clicker {number}" for number in range(n_clicker)],
        "position": None,
    }
    if obs.kind == "rate":
        changes["rating"] = rng.choice(obs.rating_scale.values, len(copied))
    else:
        keys = np.where(copied.is_present(), rng.random(copied.stimulus_set.shape), 2)
        if obs.kind == "rank":
            keys[:, 0] = -1
        changes["stimulus_set"] = np.take_along_axis(copied.stimulus_set, keys.argsort(axis=1), 1)
    return psiz.trials.stack([obs, copied.replace(**changes)])


def measure(obs, seed=0):
    table = psiz.preprocess.check_participants(with_clickers(obs, seed=seed), psiz.fit, seed=seed)
    is_clicker = table.participant.str.startswith("clicker")
    return table[is_clicker], table[~is_clicker]


def main():
    os.environ.setdefault("PSIZ_DATA", str(DATA))
    rules = list(psiz.preprocess.participants.RULES)
    header = ["set", "clickers flagged", "real participants flagged", *rules, "seconds"]
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    psiz.fit  # noqa: B018  (imports TensorFlow, which is not timed)
    for name in SETS:
        obs, _ = psiz.datasets.load(name)
        started = time.perf_counter()
        clickers, real = measure(obs)
        seconds = time.perf_counter() - started
        counts = [f"{t.flagged.sum()} of {len(t)}" for t in (clickers, real)]
        by_rule = pd.Series([real.reasons.str.contains(rule).sum() for rule in rules]).astype(str)
        print("| " + " | ".join([name, *counts, *by_rule, f"{seconds:.1f}"]) + " |", flush=True)


if __name__ == "__main__":
    main()
