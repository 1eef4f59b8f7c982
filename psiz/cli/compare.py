"""``psiz compare``: judgments, or a saved map, against other matrices."""

from pathlib import Path
from typing import Annotated, Any

import typer

import psiz
from psiz.cli import common, saving
from psiz.cli.reading import Source, reads_judgments

Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="[NAME=]FILE",
        help="A matrix, table of pairs, table of features or saved fit to compare with. With a "
        "NAME, a file's matrices are averaged. Repeatable.",
    ),
]


@reads_judgments
def command(
    source: Source,
    model: Models,
    out: common.Out = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="spearman or pearson.")] = "spearman",
    metric: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="For features: euclidean, correlation, cosine, cityblock."
        ),
    ] = "euclidean",
    similarity: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A model in which higher means more alike. Repeatable."),
    ] = None,
    level: Annotated[float, typer.Option(metavar="SHARE", help="Of the intervals.")] = 0.95,
    n_bootstrap: Annotated[
        int | None, typer.Option(metavar="N", help="Resamples; by default up to 1,000.")
    ] = None,
    seed: common.Seed = 0,
    overwrite: common.Overwrite = False,
) -> None:
    """Set each participant's judgments against brain regions, networks or theories.

    FILE may also be a saved fit, or the folder that psiz fit wrote, to compare its map.
    """
    common.check_output_folder(out, overwrite, *map(Path, [*source.files, *_paths(model or [])]))
    models = load_models(model or [])
    data: Any
    if len(source.files) == 1 and _is_fit(source.files[0]):
        if source.options:
            raise ValueError(f"{source.files[0]} is a fit, so it takes no reading options.")
        data, catalog = psiz.load(source.files[0]), None
    else:
        data, catalog, *_ = source.read()
    result = psiz.analysis.compare(
        data,
        models,
        catalog,
        method=method,
        metric=metric,
        similarities=similarity or (),
        level=level,
        n_bootstrap=n_bootstrap,
        seed=seed,
    )
    saving.save(result, out, overwrite)


def load_models(entries: list[str]) -> list[Any]:
    """The values of ``--model``, as `psiz.analysis.compare` takes them."""
    models: list[Any] = []
    for entry, path in zip(entries, _paths(entries), strict=True):
        name = entry.removesuffix(path).removesuffix("=")
        if _is_fit(path):
            models.append({name or Path(path).resolve().stem: psiz.load(path)})
        else:
            models.append({name: path} if name else path)
    return models


def _paths(entries: list[str]) -> list[str]:
    return [entry if Path(entry).exists() else entry.split("=", 1)[-1] for entry in entries]


def _is_fit(path: str) -> bool:
    from psiz._internal import storage  # needs NumPy, which --help must not load

    return storage.holds(storage.model_file(path), "fit")
