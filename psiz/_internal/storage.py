"""Atomic writes, and the versioned HDF5 container of every file that psiz saves."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from psiz._internal import moves

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 16 * 2**30  # once unpacked
_SMALLEST_HDF5 = 8  # its signature
MODEL_FILE, ANONYMOUS_MODEL_FILE = "model.hdf5", "model-anonymous.hdf5"  # in a folder of results


def model_file(path: PathLike) -> Path:
    """A saved model, given as itself or as its folder of results."""
    return Path(path, MODEL_FILE) if Path(path).expanduser().is_dir() else Path(path)


@contextmanager
def atomic_path(path: PathLike, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    target = moves.check_file(Path(path), overwrite)
    scratch = moves.hidden_in(target.parent, target.suffix)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        (Path.replace if overwrite else moves.move_new)(scratch, target)
    except OSError as error:
        if error.errno is None or str(error.filename or scratch) != str(scratch):
            raise
        raise OSError(error.errno, f"{error.strerror}, so nothing was saved", str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def save_arrays(
    path: PathLike,
    content: str,
    version: int,
    arrays: Mapping[str, Any],
    *,
    overwrite: bool | None = None,
) -> None:
    """Write named arrays, numbers and text atomically. Entries that are None are left out.

    By default, only an earlier file of the same `content` is replaced.
    """
    if overwrite is None:
        overwrite = _is_earlier_save(Path(path).expanduser(), content, version)
    image = io.BytesIO()  # HDF5 crashes the process if the disk fills under it
    with h5py.File(image, "w", libver=("v110", "v110")) as file:  # checksums the metadata
        file.attrs["psiz_content"] = content
        file.attrs["format_version"] = version
        for name, value in arrays.items():
            if value is None:
                continue
            array = np.asarray(value, dtype=object if isinstance(value, str) else None)
            if array.dtype.kind in "OU":
                file.create_dataset(name, data=array.astype(object), dtype=h5py.string_dtype())
            else:
                file.create_dataset(name, data=array, fletcher32=array.ndim > 0 and array.size > 0)
    with atomic_path(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(image.getbuffer())


def open_hdf5(path: PathLike) -> h5py.File:
    """Open a file to read. One that another program is writing raises a PermissionError."""
    try:
        return h5py.File(Path(path).expanduser(), "r")
    except OSError as error:
        if not re.search("unable to lock file|already open for write", str(error)):
            raise
        raise PermissionError(
            f"{path} is open in another program, or that program stopped while writing it. "
            "Close it there and try again."
        ) from error


def holds(path: PathLike, content: str) -> bool:
    """Whether this is a file in which psiz saved such `content`."""
    if not h5py.is_hdf5(Path(path).expanduser()):
        return False
    with open_hdf5(path) as file:
        return file.attrs.get("psiz_content") == content


def _is_earlier_save(path: Path, content: str, version: int) -> bool:
    try:
        with open_hdf5(path) as file:
            return file.attrs["psiz_content"] == content and file.attrs["format_version"] <= version
    except PermissionError:
        raise
    except (OSError, KeyError):
        return path.is_file() and not path.stat().st_size  # as a temporary file starts out


def load_arrays(path: PathLike, content: str, version: int, *, marker: str) -> dict[str, Any]:
    """Read a whole file of `content`, in format `version` or older.

    `marker` names a dataset that every such file has. It also identifies the original
    PsiZ's files, which carry no attributes.
    """
    source = Path(path).expanduser()
    if not source.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    if (size := source.stat().st_size) < _SMALLEST_HDF5:
        raise ValueError(f"{path} is {'truncated, or not a psiz file' if size else 'empty'}.")
    if not h5py.is_hdf5(source):
        raise ValueError(f"{path} is not an HDF5 file, so it is not a psiz {content} file.")
    try:
        with open_hdf5(path) as file:
            found = file.attrs.get("psiz_content", content)
            if found != content:
                raise ValueError(f"{path} is a psiz {found} file, not a {content} file.")
            if (written := file.attrs.get("format_version", 0)) > version:
                raise ValueError(
                    f"{path} has format version {written}, but this psiz reads up to version "
                    f"{version}. Upgrade psiz to open it."
                )
            if marker not in file:
                raise ValueError(f"{path} is not a psiz {content} file: it has no '{marker}'.")
            return _read_datasets(file, path)
    except PermissionError:
        raise
    except (OSError, KeyError, RuntimeError, TypeError, UnicodeDecodeError) as error:
        raise ValueError(f"{path} is truncated or damaged: {error}") from error


def _read_datasets(file: h5py.File, path: PathLike) -> dict[str, Any]:
    datasets: dict[str, h5py.Dataset] = {}

    def collect(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            datasets[name] = item

    file.visititems(collect)  # follows no link out of the file
    if any(data.external or data.is_virtual for data in datasets.values()):
        raise ValueError(f"{path} points to data in other files, which psiz does not follow.")
    if sum(data.nbytes for data in datasets.values()) > MAX_FILE_BYTES:
        raise ValueError(f"{path} unpacks to more than the limit of {MAX_FILE_BYTES >> 30} GiB.")
    return {
        name: (data.asstr("utf-8") if h5py.check_string_dtype(data.dtype) else data)[()]
        for name, data in datasets.items()
    }


@contextmanager
def blame_file(path: PathLike) -> Iterator[None]:
    """Name `path` in any error raised while its arrays are turned into objects."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} is incomplete: it has no {error}.") from error
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error
