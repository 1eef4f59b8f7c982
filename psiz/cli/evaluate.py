"""``psiz evaluate``: score models on a benchmark, person by person."""

from pathlib import Path
from typing import Annotated

import typer

from psiz.cli import common


def command(
    benchmark: Annotated[Path, typer.Argument(help="A benchmark's JSON file, as for CCOBRA.")],
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every prediction here.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML report here.")
    ] = None,
    logs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the models' logs here, as JSON.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "-m",
            metavar="PATH[:CLASS]",
            help="Add a model: a file, a folder, or uniform, most-frequent or embedding. "
            "May be repeated.",
        ),
    ] = None,
    seed: common.Seed = 0,
    n_jobs: common.NJobs = None,
    scheduler: common.Scheduler = None,
    overwrite: common.Overwrite = False,
) -> None:
    """Score models on how well they predict each person's answers.

    This runs the Python files that the benchmark names. If a model fails, the others' results
    are still written, and the exit code is 1.
    """
    outputs = [path for path in (csv, report, logs) if path is not None]
    for path in outputs:
        common.check_output_file(path, overwrite)

    from psiz.evaluation import evaluate
    from psiz.evaluation.benchmark_file import find_model, read_benchmark

    added = [find_model(_model_entry(text), Path.cwd()) for text in model or []]
    arguments = read_benchmark(benchmark, added)
    lists = [value for value in arguments.values() if isinstance(value, list)]
    _check_distinct(outputs, [benchmark, *(p for ps in lists for p in ps if isinstance(p, Path))])
    with common.cluster(scheduler):
        results = evaluate(**arguments, seed=seed, n_jobs=n_jobs)
    if csv is not None:
        results.to_csv(csv)
    if logs is not None:
        results.save_logs(logs)
    if report is not None:
        results.save_report(report, title=f"Model evaluation: {benchmark.stem}")
    typer.echo(results)
    for path in outputs:
        typer.echo(f"Wrote {path}")
    if results.failures:
        raise typer.Exit(1)


def _model_entry(text: str) -> dict[str, str]:
    filename, _, classname = text.rpartition(":")
    if filename and classname.isidentifier():
        return {"filename": filename, "classname": classname}
    return {"filename": text}


def _check_distinct(outputs: list[Path], inputs: list[Path]) -> None:
    taken = {path.expanduser().resolve() for path in inputs}
    for path in outputs:
        if (target := path.expanduser().resolve()) in taken:
            raise ValueError(f"{path} is already an input or an output; choose another name.")
        taken.add(target)
