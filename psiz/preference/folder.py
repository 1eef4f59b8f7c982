"""Write several files of results into one folder."""

from collections.abc import Callable, Mapping
from pathlib import Path

from psiz import checks
from psiz.storage import PathLike


def write_files(
    folder: PathLike, writers: Mapping[str, Callable[[Path], None]], overwrite: bool
) -> list[Path]:
    """Call each writer with its file's path. Nothing is written if a file is in the way."""
    paths = [Path(folder).expanduser() / name for name in writers]
    if not overwrite and (taken := [path.name for path in paths if path.exists()]):
        raise FileExistsError(f"{folder} already has {checks.listing(taken)}; pass overwrite=True.")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        writers[path.name](path)
    return paths
