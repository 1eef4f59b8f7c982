import subprocess
import sys

import h5py
import numpy as np
import pytest

import psiz
from psiz import trials
from psiz._internal import storage
from psiz.catalog import Catalog

OBS = trials.RankObservations(np.arange(3000).reshape(-1, 3))


@pytest.fixture
def saved(tmp_path):
    OBS.save(tmp_path / "obs.hdf5")
    return tmp_path / "obs.hdf5"


def test_a_flipped_bit_is_noticed(saved):
    data = bytearray(saved.read_bytes())
    data[data.index(np.arange(100, 110, dtype="i4").tobytes())] ^= 1
    saved.write_bytes(data)
    with pytest.raises(ValueError, match="damaged"):
        trials.load(saved)


def test_a_foreign_file_is_named(tmp_path):
    with h5py.File(tmp_path / "other.hdf5", "w") as file:
        file["x"] = 1
    with pytest.raises(ValueError, match="no 'stimulus_set'"):
        trials.load(tmp_path / "other.hdf5")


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


def test_a_save_replaces_only_its_own_kind_unasked(saved, tmp_path):
    (raw := tmp_path / "responses.csv").write_text("the only copy")
    for thing, path in [(OBS, raw), (Catalog(labels=["a"]), saved)]:
        before = path.read_bytes()
        with pytest.raises(FileExistsError, match="overwrite=True"):
            thing.save(path)
        assert path.read_bytes() == before
    OBS.save(raw, overwrite=True)
    OBS.subset(slice(5)).save(raw)
    assert trials.load(raw).n_trial == 5


def test_a_read_only_file_is_not_replaced(saved, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # root may write to any file
    with pytest.raises(PermissionError, match=r"obs\.hdf5: the file is read-only"):
        OBS.save(saved)


def test_a_file_that_appears_during_a_save_is_not_replaced_unasked(tmp_path):
    path = tmp_path / "x.txt"
    with pytest.raises(FileExistsError), storage.atomic_path(path, overwrite=False) as scratch:
        scratch.write_text("slow")
        path.write_text("quick")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["quick"]


@pytest.mark.parametrize("locking", [True, False])
def test_a_file_that_another_program_holds_is_not_called_damaged(saved, locking):
    hold = f"import h5py; f = h5py.File({str(saved)!r}, 'a', 'sec2', 'v110', locking={locking})"
    command = [sys.executable, "-c", f"{hold}; print(flush=True); input(); f.close()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        for use in (trials.load, psiz.read, OBS.save):
            with pytest.raises(PermissionError, match=r"obs\.hdf5 is open in another program"):
                use(saved)
        other.communicate(b"\n")
    assert trials.load(saved).n_trial == 1000
