"""Model evaluation beside CCOBRA 1.5.0, and embeddings that adapt to a person."""

import argparse
import gzip
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.studies import DATA
from psiz import evaluation, trials

# CCOBRA's time for a person is the same for everyone, so by default a share of them is timed.
CCOBRA_SHARE = 10

MODELS = """
import ccobra

class AlwaysNVC(ccobra.CCobraModel):
    def __init__(self):
        super().__init__("NVC", ["syllogistic"], ["single-choice"])

    def predict(self, item, **kwargs):
        return ccobra.syllogistic.Syllogism(item).decode_response("NVC")

class Commonest(AlwaysNVC):
    # Counts as CCOBRA's stock most-frequent-answer model does: one Syllogism for each record.
    def pre_train(self, dataset):
        self.counts = {}
        for person in dataset:
            for record in person:
                task = ccobra.syllogistic.Syllogism(record["item"])
                counts = self.counts.setdefault(task.encoded_task, {})
                answer = task.encode_response(record["response"])
                counts[answer] = counts.get(answer, 0) + 1

    def predict(self, item, **kwargs):
        task = ccobra.syllogistic.Syllogism(item)
        counts = self.counts[task.encoded_task]
        return task.decode_response(max(counts, key=counts.get))
"""


def timed(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def write_benchmark(folder: Path, model: str, data: str = "Ragni2016.csv") -> Path:
    entry = model if model.islower() else {"filename": "models.py", "classname": model}
    content = {"data.test": data, "data.pre_train": data, "corresponding_data": True}
    path = folder / "benchmark.json"
    path.write_text(json.dumps(content | {"models": [entry]}))
    return path


def time_psiz(path: Path) -> float:
    return timed(lambda: evaluation.evaluate_file(path, verbose=0))


def time_ccobra(path: Path, share: int = 1) -> float:
    from ccobra.benchmark.benchmark import Benchmark
    from ccobra.benchmark.evaluator import Evaluator

    started = time.perf_counter()
    evaluator = Evaluator(Benchmark(str(path), argmodel=(None, None)), is_silent=True)
    reading = time.perf_counter() - started
    everyone = evaluator.dict_test
    evaluator.dict_test = dict(list(everyone.items())[::share])
    return reading + timed(evaluator.evaluate) * len(everyone) / len(evaluator.dict_test)


def against_ccobra(folder: Path, whole: bool) -> None:
    packed = DATA / "ccobra/syllogistic/data/Ragni2016.csv.gz"
    (folder / "Ragni2016.csv").write_bytes(gzip.decompress(packed.read_bytes()))
    (folder / "models.py").write_text(MODELS)
    table = pd.read_csv(packed)
    table[table.id.isin(table.id.unique()[:30])].to_csv(folder / "thirty.csv", index=False)
    copies = [table.assign(id=table.id + 1000 * copy) for copy in range(10)]
    pd.concat(copies).to_csv(folder / "tenfold.csv", index=False)
    evaluation.evaluate_file  # noqa: B018  (imports are not timed, for either side)

    ours = time_psiz(write_benchmark(folder, "most-frequent"))
    theirs = time_ccobra(write_benchmark(folder, "Commonest"), 1 if whole else CCOBRA_SHARE)
    how = "" if whole else f" (CCOBRA scaled from 1 person in {CCOBRA_SHARE})"
    rows = [(f"most frequent answer{how}", ours, theirs)]
    for what, model, data in [
        ("the same model file: always NVC", "AlwaysNVC", "Ragni2016.csv"),
        ("the same model file: most frequent answer, 30 people", "Commonest", "thirty.csv"),
    ]:
        path = write_benchmark(folder, model, data)
        rows.append((what, time_psiz(path), time_ccobra(path)))
    print("| Ragni2016, leaving one person out | psiz, s | CCOBRA, s | ratio |\n|---|---|---|---|")
    for what, ours, theirs in rows:
        print(f"| {what} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.1f}x |")
    tenfold = time_psiz(write_benchmark(folder, "most-frequent", "tenfold.csv"))
    print(f"| most frequent answer, 10 times the people | {tenfold:.2f} | | |")


def adaptation(whole: bool) -> None:
    everyone = evaluation.from_observations(faces_in_order())
    is_test = np.ones(len(everyone), bool) if whole else everyone.id % 3 == 0
    models = [
        evaluation.EmbeddingModel(),
        evaluation.EmbeddingModel(adapts=False),
        evaluation.MostFrequent(),
    ]
    started = time.perf_counter()
    results = evaluation.evaluate(
        models,
        everyone[is_test],
        pre_train=everyone if whole else everyone[~is_test],
        corresponding_data=whole,
        verbose=0,
    )
    seconds = time.perf_counter() - started
    how = "leaving one person out" if whole else "a third of the people, trained on the rest"
    print(f"\n| faces-cfd36, {how} ({seconds:.0f} s) | accuracy | log loss | adapting gains |")
    print("|---|---|---|---|")
    gains = results.compare()
    for name, row in results.ranking().iterrows():
        gain = ""
        if (pair := (models[0].name, name)) in gains.index:
            gain = "{difference:.3f} ({low:.3f} to {high:.3f})".format(**gains.loc[pair])
        print(f"| {name} | {row.score:.3f} | {row.log_loss:.3f} | {gain} |")


def faces_in_order() -> trials.RankObservations:
    table = pd.read_csv(DATA / "faces-cfd36/cfd36_triplets_individual.csv.gz")
    table = table[table.sampleAlg != "check"]
    return trials.RankObservations(table[["head", "winner", "loser"]], agent_id=table.worker_id)


def main(whole: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        against_ccobra(Path(folder), whole)
    adaptation(whole)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true", help="test everyone; takes minutes")
    main(parser.parse_args().whole)
