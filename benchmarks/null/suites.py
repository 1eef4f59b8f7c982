"""The suites, and their outcomes over many seeds."""

import pandas as pd

from benchmarks.null import evaluation, gaze, preferences

SUITES = {"preferences": preferences, "gaze": gaze, "evaluation": evaluation}


def outcomes(name, n_run):
    """A row for each run of each layout. No two runs share a seed."""
    suite = SUITES[name]
    runs = [layout for layout in suite.LAYOUTS for _ in range(n_run)]
    return pd.DataFrame({"layout": run} | suite.run(run, seed) for seed, run in enumerate(runs))


def summary(runs):
    """The mean of each outcome, with the share of runs in which p was at most 0.05."""
    means = runs.assign(p=runs["p"] <= 0.05).drop(columns="layout").mean()
    return means.rename({"p": "p ≤ 0.05"}).to_dict()
