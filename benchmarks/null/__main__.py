"""Run every layout on many seeds: ``python -m benchmarks.null [--runs N] [SUITE ...]``."""

import argparse

from benchmarks.null.suites import SUITES, outcomes, summary
from benchmarks.table import print_table

N_RUN = {"preferences": 20, "gaze": 40, "evaluation": 40}

parser = argparse.ArgumentParser()
parser.add_argument("suites", nargs="*", default=list(SUITES))
parser.add_argument("--runs", type=int, help="of each layout")
arguments = parser.parse_args()
for name in arguments.suites:
    runs = outcomes(name, arguments.runs or N_RUN[name])
    rows = [{name: layout} | summary(own) for layout, own in runs.groupby("layout", sort=False)]
    print_table([*rows, {name: f"all {len(runs):,} runs"} | summary(runs)])
