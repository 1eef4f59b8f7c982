"""A folder of results, which is replaced whole or not at all and never costs anyone a file."""

import errno
import hashlib
import itertools
import json
import os
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from psiz._internal import moves

REPORT_FILE = "report.html"
MANIFEST, MANIFEST_VERSION = ".psiz-results.json", 1
LOCK = ".psiz-lock"
LOCK_SECONDS = 10.0  # moving files takes moments, so an older lock is a killed process's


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
def output_folder(path: Path, overwrite: bool, *, is_checked: bool = False) -> Iterator[Path]:
    """Yield an empty folder whose files move to `path` only if the block succeeds.

    Even with `overwrite`, only files that psiz wrote, and nobody changed since, are removed.
    Another file in the way is kept under a new name. If a file is locked, or other results have
    arrived since the check, `path` stays as it is and a `SavedElsewhereError` names a new folder.
    """
    if not is_checked:
        check_folder(path, overwrite)
    target = path.expanduser().resolve()
    stage = moves.hidden_in(_nearest_existing(target))  # a move is atomic within a file system
    try:
        stage.mkdir()
        yield stage
        files = _digests(stage)
        manifest = {"format_version": MANIFEST_VERSION, "files": files}
        (stage / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        with moves.uninterrupted():
            try:
                _publish(stage, target, list(files), overwrite)
            except OSError as error:
                raise _kept_elsewhere(stage, path, error) from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        reason = f"{os.strerror(error.errno)}, so nothing was saved"
        raise OSError(error.errno, reason, str(path)) from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def _publish(stage: Path, target: Path, names: list[str], overwrite: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # the folder exists
        return moves.move_new(stage, target)
    with _locked(target):
        listed = _listed(target)
        if listed and not overwrite:
            raise FileExistsError("other results were saved there meanwhile")
        _replace(stage, target, names, {file for file in listed if _digest(file) == listed[file]})


def _replace(stage: Path, target: Path, names: list[str], ours: set[Path]) -> None:
    """The old files all leave before a new one comes, so that not even a kill mixes the two."""
    in_the_way = [file for name in names if os.path.lexists(file := target / name)]
    kept = {file: _kept_name(file) for file in in_the_way if file not in ours}
    retired = moves.hidden_in(target)
    old = [*sorted(ours, key=_is_report, reverse=True), *target.glob(MANIFEST)]
    new = [stage / MANIFEST, *sorted((stage / name for name in names), key=_is_report)]
    try:
        moves.move_together(
            [
                *((file, retired / str(number)) for number, file in enumerate(old)),
                *kept.items(),
                *((file, target / file.relative_to(stage)) for file in new),
            ]
        )
    except OSError:
        with suppress(OSError):  # it stays if it holds a file that could not go back
            retired.rmdir()
        raise
    shutil.rmtree(retired, ignore_errors=True)
    for file, name in kept.items():
        warnings.warn(
            f"{file} is not as psiz wrote it, so it is kept as {name.name}.", stacklevel=1
        )


def _is_report(file: Path) -> bool:
    """A folder is whole if it has its report, which leaves first and comes last."""
    return file.name == REPORT_FILE


def _kept_name(file: Path) -> Path:
    names = (file.with_stem(f"{file.stem}.kept-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _kept_elsewhere(stage: Path, path: Path, error: OSError) -> moves.SavedElsewhereError:
    target = path.expanduser().resolve()
    try:
        spare = moves.move_beside(stage, target)
    except OSError:  # the folder above is read-only, or on another disk
        spare = moves.move_beside(stage, stage.with_name("results"))
    return moves.SavedElsewhereError(
        f"{path} is unchanged, because {moves.obstacle(error)}. The new results are in {spare}."
    )


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Take turns with other processes, also those of other computers that share the folder."""
    lock, deadline = folder / LOCK, time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        with suppress(FileExistsError):
            lock.mkdir()
            break
        time.sleep(0.02)
    try:
        yield
    finally:
        with suppress(OSError):
            lock.rmdir()


def _listed(folder: Path) -> dict[Path, str]:
    """The files that the folder's manifest lists and that are inside it, with their digests."""
    try:
        listed = dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {
        file: digest
        for name, digest in listed.items()
        if (file := folder / name).resolve().is_relative_to(folder) and file.is_file()
    }


def _digests(folder: Path) -> dict[str, str]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): _digest(file) for file in files}


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
