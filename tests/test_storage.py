import resource
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest

from psiz import storage, trials
from psiz.catalog import Catalog

OBS = trials.RankObservations(np.arange(3000).reshape(-1, 3))


@pytest.fixture
def saved(tmp_path):
    OBS.save(tmp_path / "obs.hdf5")
    return tmp_path / "obs.hdf5"


@pytest.mark.parametrize("share", [0, 0.001, 0.1, 0.5, 0.99])
def test_a_truncated_file_is_named(saved, share):
    whole = saved.read_bytes()
    saved.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ValueError, match=r"obs\.hdf5 is (truncated|not an HDF5)"):
        trials.load(saved)


def test_a_flipped_bit_is_noticed(saved):
    data = bytearray(saved.read_bytes())
    data[data.index(np.arange(100, 110, dtype="i4").tobytes())] ^= 1
    saved.write_bytes(data)
    with pytest.raises(ValueError, match="damaged"):
        trials.load(saved)


def test_foreign_and_newer_files_are_named(saved, tmp_path):
    Catalog(labels=["a"]).save(tmp_path / "catalog.hdf5")
    with pytest.raises(ValueError, match="catalog file, not a trials file"):
        trials.load(tmp_path / "catalog.hdf5")
    with h5py.File(tmp_path / "other.hdf5", "w") as file:
        file["x"] = 1
    with pytest.raises(ValueError, match="no 'trial_type'"):
        trials.load(tmp_path / "other.hdf5")
    with h5py.File(saved, "a") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(ValueError, match=r"format version 99.*Upgrade"):
        trials.load(saved)


def test_data_kept_in_another_file_is_not_read(saved, tmp_path):
    (tmp_path / "private").write_bytes(bytes(8000))
    with h5py.File(saved, "a") as file:
        del file["rt_ms"]
        file.create_dataset("rt_ms", (1000,), "f8", external=[(str(tmp_path / "private"), 0, 8000)])
    with pytest.raises(ValueError, match="other files"):
        trials.load(saved)


def test_a_failed_write_keeps_the_earlier_file_and_leaves_nothing(saved):
    with pytest.raises(KeyboardInterrupt), storage.atomic_path(saved) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert trials.load(saved).n_trial == 1000
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("on_limit", ["SIG_IGN", "SIG_DFL"], ids=["disk full", "killed"])
def test_the_earlier_file_survives_a_save_that_cannot_finish(saved, on_limit):
    script = (
        f"import signal, sys, numpy, psiz; signal.signal(signal.SIGXFSZ, signal.{on_limit});"
        "psiz.trials.RankObservations(numpy.arange(90_000).reshape(-1, 3)).save(sys.argv[1])"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, saved],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
        cwd=saved.parent,
    )
    if on_limit == "SIG_IGN":
        assert done.returncode == 1
        assert "File too large" in done.stderr
        assert list(saved.parent.iterdir()) == [saved]
    else:
        assert done.returncode == -signal.SIGXFSZ
    assert trials.load(saved).n_trial == 1000
