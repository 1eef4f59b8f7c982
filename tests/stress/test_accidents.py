"""Whatever happens to a save, the earlier file survives. A file that cannot load is named."""

import errno
import re
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

from tests.stress.saved import LOADERS, SAVERS, contents, disk_with_room_for

ROOT = Path(__file__).parents[2]
SLOW_TO_IMPORT = ("fit", "checkpoint", "report", "folder")


@pytest.fixture
def path(kind, tmp_path):
    """Where a save has succeeded."""
    SAVERS[kind]()(tmp_path / "earlier")
    return tmp_path / "earlier"


def hdf5_file(path):
    return path / "adam-0.hdf5" if path.is_dir() else path


def half_of_the_largest(files):
    return max(map(len, files.values())) // 2


@pytest.mark.parametrize("kind", SAVERS)
def test_a_full_disk(kind, path):
    before, save = contents(path.parent), SAVERS[kind]()
    with pytest.raises(OSError) as caught, disk_with_room_for(half_of_the_largest(before)):
        save(path)
    assert caught.value.errno == errno.EFBIG
    assert re.search("nothing was saved.*earlier", str(caught.value))
    assert ".psiz-" not in str(caught.value)
    assert contents(path.parent) == before


@pytest.mark.parametrize(
    "kind", [pytest.param(k, marks=[pytest.mark.slow] * (k in SLOW_TO_IMPORT)) for k in SAVERS]
)
def test_a_process_killed_while_it_writes(kind, path):
    before = contents(path.parent)
    arguments = kind, str(path), half_of_the_largest(before)
    script = f"from tests.stress.saved import die_while_saving; die_while_saving{arguments}"
    done = subprocess.run([sys.executable, "-B", "-c", script], cwd=ROOT, capture_output=True)
    assert (done.stdout, done.returncode) == (b"saving\n", -signal.SIGXFSZ), done.stderr
    after = contents(path.parent)
    assert {file: after[file] for file in before} == before
    assert (debris := after.keys() - before.keys())
    assert all(".psiz-" in str(file) for file in debris)
    SAVERS[kind]()(path)


@pytest.mark.parametrize("kind", LOADERS)
def test_a_truncated_file(kind, path):
    whole = (file := hdf5_file(path)).read_bytes()
    for size in [7, 8, *range(0, len(whole), len(whole) // 20), len(whole) - 1]:
        file.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=f"{file.name} is (empty|truncated)"):
            LOADERS[kind](path)


@pytest.mark.parametrize("kind", LOADERS)
def test_a_file_of_a_newer_version(kind, path):
    with h5py.File(hdf5_file(path), "a") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(ValueError, match=r"earlier.* has format version \d.*Upgrade psiz"):
        LOADERS[kind](path)


@pytest.mark.parametrize("kind", [kind for kind in LOADERS if kind != "checkpoint"])
def test_a_file_of_another_kind(kind, path):
    for other in LOADERS.keys() - {kind, "checkpoint"}:
        with pytest.raises(ValueError, match=f"is a psiz {kind} file, not a {other} file"):
            LOADERS[other](path)


@pytest.mark.parametrize("kind", LOADERS)
def test_a_file_that_lacks_a_part_loads_or_is_named(kind, path):
    whole, names, n_refused = (file := hdf5_file(path)).read_bytes(), [], 0
    with h5py.File(file) as opened:
        opened.visit(names.append)
    for name in names:
        file.write_bytes(whole)
        with h5py.File(file, "a") as opened:
            del opened[name]
        try:
            LOADERS[kind](path)
        except ValueError as error:
            assert file.name in str(error)
            n_refused += 1
    assert n_refused > 1
