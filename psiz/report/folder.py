"""A folder of results, which appears whole or not at all and never costs the user a file."""

import errno
import hashlib
import itertools
import json
import os
import secrets
import shutil
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

REPORT_FILE = "report.html"
MANIFEST, MANIFEST_VERSION = ".psiz-results.json", 1


def check_folder(path: Path, overwrite: bool, flag: str = "pass overwrite=True") -> None:
    """Refuse a folder that cannot be written or, without `overwrite`, that holds anything."""
    target = path.expanduser().resolve()
    if not (home := _nearest_existing(target)).is_dir():
        raise NotADirectoryError(f"{home} is a file; give the name of a folder.")
    if not overwrite and any(not entry.name.startswith(".") for entry in target.glob("*")):
        raise FileExistsError(f"{path} is not empty. Choose another folder, or {flag}.")
    if not os.access(home, os.W_OK | os.X_OK):
        raise PermissionError(f"Cannot write to {path}: {home} is read-only.")


@contextmanager
def output_folder(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder whose files move to `path` only if the block succeeds.

    Even with `overwrite`, only files that psiz wrote, and nobody changed since, are removed.
    Another file in the way is kept under a new name.
    """
    check_folder(path, overwrite)
    target = path.expanduser().resolve()
    # On the target's file system, where a move is atomic.
    stage = _nearest_existing(target) / f".psiz-{secrets.token_hex(6)}"
    try:
        stage.mkdir()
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
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        reason = f"{os.strerror(error.errno)}, so nothing was saved"
        raise OSError(error.errno, reason, str(path)) from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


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
    warnings.warn(f"{file} is not as psiz wrote it, so it is kept as {kept.name}.", stacklevel=1)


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
            signal.signal(number, handler or signal.SIG_DFL)
        if held:
            signal.raise_signal(held[0])
