"""Options and output handling that the commands share."""

import hashlib
import itertools
import json
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

Seed = Annotated[int, typer.Option(min=0, help="Seed of every random step.")]
NJobs = Annotated[
    int | None, typer.Option("--n-jobs", help="Worker processes; -1 uses every core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]

MANIFEST = ".psiz-results.json"
MANIFEST_VERSION = 1
CONNECT_SECONDS = 10


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Send the block's parallel jobs to the Dask scheduler at this address, if there is one."""
    if scheduler is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError(
            '--scheduler needs Dask. Install it from the psiz checkout: pip install ".[dask]"'
        ) from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise OSError(f"--scheduler: no Dask scheduler answers at {scheduler}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield


def check_output_file(path: Path, overwrite: bool) -> None:
    """Refuse, before the work starts, a file that could not or should not be written."""
    target = path.expanduser()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if target.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another name, or add --overwrite.")


@contextmanager
def output_folder(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder whose files move to `path` only if the block succeeds.

    Enter it before the long work, so that a refusal comes at once. A folder that holds anything
    needs `overwrite`. Even then only files that psiz wrote, and nobody changed since, are
    removed; another file in the way is kept under a new name.
    """
    target = path.expanduser().resolve()
    if target.exists() and not target.is_dir():
        raise NotADirectoryError(f"{path} is a file; give the name of a folder.")
    if not overwrite and any(not entry.name.startswith(".") for entry in target.glob("*")):
        raise FileExistsError(f"{path} is not empty. Choose another folder, or add --overwrite.")
    # On the target's file system, where a move is atomic.
    home = next(folder for folder in (target, *target.parents) if folder.exists())
    stage = home / f".psiz-{secrets.token_hex(6)}"
    try:
        stage.mkdir()
    except OSError as error:
        raise OSError(f"Cannot write to {path}: {error.strerror}.") from error
    try:
        yield stage
        files = _digests(stage)
        manifest = {"format_version": MANIFEST_VERSION, "files": files}
        (stage / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        with _uninterrupted():
            if target.exists():
                _merge(stage, target, list(files))
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                stage.rename(target)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _merge(stage: Path, target: Path, names: list[str]) -> None:
    ours = _earlier_results(target)
    for name in names:
        destination = target / name
        destination.parent.mkdir(parents=True, exist_ok=True)
        if destination.exists() and destination not in ours:
            _set_aside(destination)
        (stage / name).replace(destination)
    for stale in ours - {target / name for name in names}:
        stale.unlink()
    (stage / MANIFEST).replace(target / MANIFEST)


def _earlier_results(folder: Path) -> set[Path]:
    """The files that the folder's manifest lists, as long as they are inside it and unchanged."""
    try:
        listed = dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    return {
        file
        for name, digest in listed.items()
        if (file := folder / name).resolve().is_relative_to(folder)
        and file.is_file()
        and _digest(file) == digest
    }


def _set_aside(file: Path) -> None:
    names = (file.with_stem(f"{file.stem}.kept-{number}") for number in itertools.count(1))
    kept = file.rename(next(name for name in names if not name.exists()))
    typer.echo(f"{file} is not as psiz wrote it, so it is kept as {kept.name}.", err=True)


def _digests(folder: Path) -> dict[str, str]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): _digest(file) for file in files}


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and requests to stop until the block ends."""
    if threading.current_thread() is not threading.main_thread():  # signals never land here
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _: held.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def optional_folder(out: Path | None, overwrite: bool) -> Iterator[Path | None]:
    """`output_folder`, for a command that may also just print."""
    if out is None:
        yield None
        return
    with output_folder(out, overwrite) as folder:
        yield folder
    typer.echo(f"Wrote {out}")


@contextmanager
def questions_as_flags() -> Iterator[None]:
    """Answer a reader's question in the command line's terms rather than Python's."""
    from psiz.readers.errors import AmbiguityError

    try:
        yield
    except AmbiguityError as error:
        name = error.option.replace("_", "-")
        flags = [
            f"--{'no-' * (not value)}{name}" if isinstance(value, bool) else f"--{name} {value!r}"
            for value in error.values
        ]
        raise ValueError(f"{error.question} Add {' or '.join(flags)}.") from error
