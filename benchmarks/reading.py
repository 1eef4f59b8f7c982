"""Time psiz.read beside pandas.read_csv, and write_csv beside DataFrame.to_csv."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.studies import DATA
from psiz import read
from psiz.export import write_csv

N_STIMULI = 2_000
LABELS = np.array([f"images/item_{index}.jpg" for index in range(N_STIMULI)], object)


def distinct_ids(rng: np.random.Generator, n_row: int, n_column: int) -> np.ndarray:
    steps = rng.integers(1, N_STIMULI // n_column, (n_row, n_column))
    return (rng.integers(N_STIMULI, size=(n_row, 1)) + steps.cumsum(axis=1)) % N_STIMULI


def sheet(rng: np.random.Generator, n_row: int, names: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(LABELS[distinct_ids(rng, n_row, len(names))], columns=names, dtype=object)
    frame.insert(0, "participant", [f"p{row // 200}" for row in range(n_row)])
    return frame


def triplets(rng: np.random.Generator, n_row: int) -> pd.DataFrame:
    frame = sheet(rng, n_row, ["query", "left", "right"])
    return frame.assign(choice=np.where(rng.random(n_row) < 0.5, frame.left, frame.right))


def eight_rank_two(rng: np.random.Generator, n_row: int) -> pd.DataFrame:
    frame = sheet(rng, n_row, ["query", *(f"reference_{n}" for n in range(1, 9))])
    rt_ms = rng.integers(500, 20_000, n_row)
    return frame.assign(choice_1=frame.reference_3, choice_2=frame.reference_6, rt_ms=rt_ms)


def ratings(rng: np.random.Generator, n_row: int) -> pd.DataFrame:
    frame = sheet(rng, n_row, ["stimulus_1", "stimulus_2"])
    return frame.assign(similarity=rng.uniform(0, 100, n_row).round(2))


def sorts(rng: np.random.Generator, n_row: int) -> pd.DataFrame:
    cards = LABELS[distinct_ids(rng, n_row // 50, 50)].ravel()
    piles = rng.integers(8, size=n_row)
    return pd.DataFrame({"participant": np.arange(n_row) // 50, "stimulus": cards, "pile": piles})


def seconds(job: Callable[[], object], n_run: int) -> float:
    """The least CPU time of a few runs."""
    times = []
    for _ in range(n_run):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def compare(name: str, ours: Callable[[], object], peer: Callable[[], object], n_run: int) -> None:
    own, other = seconds(ours, n_run), seconds(peer, n_run)
    print(f"| {name} | {own:.3f} | {other:.3f} | {own / other:.1f} |", flush=True)


def compare_reading(name: str, path: Path, options: dict, **dialect: object) -> None:
    peer = partial(pd.read_csv, path, dtype=str, keep_default_na=False, **dialect)
    n_run = 3 if path.stat().st_size < 100e6 else 1
    compare(name, partial(read, path, verbose=False, **options), peer, n_run)


def main() -> None:
    rng = np.random.default_rng(0)
    print("| file | psiz, s | pandas, s | psiz / pandas |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trials.csv")
        for name, make, n_row in [
            ("triplets", triplets, 1_000),
            ("triplets", triplets, 100_000),
            ("triplets", triplets, 1_000_000),
            ("8-rank-2 with response times", eight_rank_two, 1_000_000),
            ("sorts", sorts, 1_000_000),
        ]:
            write_csv(make(rng, n_row), path)
            compare_reading(f"{name}, {n_row:,} rows", path, {})
        ratings(rng, 1_000_000).to_csv(path, index=False, sep=";", decimal=",")
        compare_reading("ratings with decimal commas, 1,000,000 rows", path, {}, sep=";")
        pd.DataFrame(distinct_ids(rng, 1_000_000, 3)).to_csv(
            path, index=False, header=False, sep=" "
        )
        options = {"kind": "oddoneout", "odd_column": 3}
        compare_reading("bare ids, 1,000,000 rows", path, options, sep=" ", header=None)
        for name in [
            "social-videos/all_triplets.csv",
            "faces-cfd36/cfd36_triplets_individual.csv.gz",
        ]:
            if (DATA / name).is_file():
                compare_reading(name.split("/")[0], DATA / name, {})
        matrix = pd.DataFrame(
            rng.random((1_000, 1_000), np.float32), LABELS[:1_000], LABELS[:1_000]
        )
        compare(
            "writing a 1,000 x 1,000 matrix",
            partial(write_csv, matrix, path),
            partial(matrix.to_csv, path),
            1,
        )
        compare_reading("reading that matrix", path, {"higher_means": "similar"})


if __name__ == "__main__":
    main()
