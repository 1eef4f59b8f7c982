"""Print the calibration tables. Name any of them, such as ``matrices``, to print only those."""

import sys

from benchmarks.calibration import grids

TABLES = {
    "matrices": lambda: grids.summarize_matrices(grids.matrices()),
    "studies": lambda: grids.summarize_studies(grids.studies()),
    "guesses": grids.guesses,
    "groups": grids.simulated_groups,
    "public": grids.public,
}

for name in sys.argv[1:] or TABLES:
    print(f"### {name}\n\n{TABLES[name]().round(3).to_string()}\n", flush=True)
