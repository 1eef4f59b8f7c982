"""Put finished files in their places: all of them or none, and never over another's work."""

import itertools
import os
import secrets
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

Move = tuple[Path, Path]


class SavedElsewhereError(OSError):
    """The place asked for was taken or locked. It is unchanged, and the message says where to."""


def check_file(path: Path, overwrite: bool, flag: str = "pass overwrite=True") -> Path:
    """Refuse a file that could not or should not be written, and return its full path."""
    target = path.expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if target.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another name, or {flag}.")
    if target.exists() and not os.access(target, os.W_OK):  # a rename would not ask
        raise PermissionError(f"Cannot write {path}: the file is read-only.")
    return target


def hidden_in(folder: Path, suffix: str = "") -> Path:
    """A new name for unfinished work."""
    return folder / f".psiz-{secrets.token_hex(6)}{suffix}"


def move_new(source: Path, destination: Path) -> None:
    """Rename a file or folder. Of several processes that want one name, only the first gets it."""
    if source.is_dir():
        if os.path.lexists(destination):
            raise FileExistsError(f"{destination} exists.")
        source.rename(destination)  # fails if a folder that holds anything has appeared
        return
    destination.touch(exist_ok=False)
    try:
        source.replace(destination)
    except BaseException:
        destination.unlink()
        raise


def move_together(moves: Sequence[Move]) -> None:
    """Make every move in turn, or undo those made when one fails."""
    done: list[Move] = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            move_new(source, destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            move_new(destination, source)
        raise


def move_beside(source: Path, taken: Path) -> Path:
    """Give `source` the first free name after `taken`, such as results-2, and return it."""
    stem, suffix = (taken.name, "") if source.is_dir() else (taken.stem, taken.suffix)
    for number in itertools.count(2):
        spare = taken.with_name(f"{stem}-{number}{suffix}")
        try:
            move_new(source, spare)
        except OSError:
            if not os.path.lexists(spare):
                raise
        else:
            break
    return spare


def obstacle(error: OSError) -> str:
    """Why a move failed, as a clause."""
    name = Path(error.filename).name if error.filename else "a file"
    if isinstance(error, FileExistsError) and error.filename:
        return f"another {name} was saved there meanwhile"
    if isinstance(error, PermissionError):
        return f"{name} is read-only or open in another program"
    return f"of {name}: {error.strerror}" if error.strerror else str(error)


@contextmanager
def uninterrupted() -> Iterator[None]:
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
