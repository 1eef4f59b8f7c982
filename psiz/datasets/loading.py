"""Find or download a data set's files, and load them."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.catalog import Catalog
from psiz.datasets import registry
from psiz.datasets.registry import Dataset, Download

_TIMEOUT_S = 30


def available() -> pd.DataFrame:
    """One row for each data set that `load` knows.

    The columns are name, kind, n_stimuli, n_trial (missing where not counted), download_bytes (0
    for a set that ships with psiz), description, credit and licence.
    """
    rows = [
        vars(dataset) | {"download_bytes": sum(file.n_byte for file in dataset.downloads)}
        for dataset in registry.DATASETS
    ]
    sizes = ["n_stimuli", "n_trial", "download_bytes"]
    frame = pd.DataFrame(rows, columns=["name", "kind", *sizes, "description", "credit", "licence"])
    return frame.astype(dict.fromkeys(sizes, "Int64"))


def load(
    dataset_name: str,
    cache_subdir: str = "datasets",
    cache_dir: PathLike | None = None,
    verbose: int = 0,
    *,
    part: str | None = None,
) -> tuple[Any, Catalog]:
    """Load a data set's observations and catalog, downloading it the first time.

    Parameters
    ----------
    dataset_name : str
        One of ``available().name``. Only "simulated-colors" needs no download.
    cache_subdir, cache_dir : optional
        Where downloads are kept; by default in your user's cache folder. A folder named by the
        environment variable PSIZ_DATA is looked in first.
    verbose : int
        1 prints the credit and licence, and shows a download's progress.
    part : "train" or "test", optional
        One side of the authors' own split, for the sets that have one.

    >>> obs, catalog = load("simulated-colors")
    >>> catalog
    Catalog(40 stimuli: 'beige', 'black', 'blue', 'chocolate' and 36 more)
    """
    dataset = _find(dataset_name)
    if part is not None and not dataset.parts:
        raise ValueError(f"{dataset.name} has no parts of its own; split it with psiz.utils.split.")
    checks.option("part", part, [None, *dataset.parts])
    paths = files(dataset_name, cache_subdir, cache_dir, verbose)
    obs, catalog = dataset.reader(paths, **dataset.options, **dataset.parts[part] if part else {})
    if verbose:
        print(f"{dataset.name}: {obs}\nCredit: {dataset.credit}.\nLicence: {dataset.licence}.")
    return obs, catalog


def files(
    dataset_name: str,
    cache_subdir: str = "datasets",
    cache_dir: PathLike | None = None,
    verbose: int = 0,
) -> list[Path]:
    """The paths of a data set's files, downloaded if need be. The arguments are those of `load`."""
    if not (downloads := _find(dataset_name).downloads):
        return [registry.SIMULATED_COLORS]
    return [_local_copy(one) or _fetch(one, cache_subdir, cache_dir, verbose) for one in downloads]


def _find(name: str) -> Dataset:
    for dataset in registry.DATASETS:
        if str(name).lower() in map(str.lower, [dataset.name, *dataset.aliases]):
            return dataset
    names = checks.listing((dataset.name for dataset in registry.DATASETS), 30)
    raise ValueError(f"There is no data set {name!r}. The data sets are {names}.")


def _local_copy(file: Download) -> Path | None:
    if not (folder := os.environ.get("PSIZ_DATA")):
        return None
    paths = [Path(folder, name).expanduser() for name in [file.path, file.unpacked_path] if name]
    return next((path for path in paths if path.is_file()), None)


def _fetch(file: Download, cache_subdir: str, cache_dir: PathLike | None, verbose: int) -> Path:
    import pooch

    target = Path(cache_dir or pooch.os_cache("psiz"), cache_subdir, file.path).expanduser()
    downloader = pooch.HTTPDownloader(progressbar=bool(verbose), timeout=_TIMEOUT_S)
    try:
        pooch.retrieve(file.url, file.sha256, target.name, target.parent, downloader=downloader)
    except OSError as error:  # first, since a bad proxy address raises one that is a ValueError too
        raise OSError(
            f"Could not download {file.url} ({type(error).__name__}). Fetch it another way and "
            f"save it as {target}, or as {file.path} in a folder that PSIZ_DATA names. The data "
            "set 'simulated-colors' needs no download."
        ) from error
    except ValueError as error:
        raise OSError(
            f"The download of {file.url} does not have the SHA256 checksum {file.sha256}, so it "
            "was discarded. Try again; if it persists, the file at that address has changed."
        ) from error
    return target
