import errno
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from psiz._internal.moves import SavedElsewhereError
from psiz.report import folder as folders
from psiz.report.folder import MANIFEST, output_folder


def write_results(folder, files, overwrite=False):
    with output_folder(folder, overwrite) as stage:
        for name, text in files.items():
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_earlier_results_need_overwrite(tmp_path):
    write_results(tmp_path / "a" / "b", {"x.csv": "1"})
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_results(tmp_path / "a" / "b", {"x.csv": "2"})
    assert contents(tmp_path) == {"a/b/x.csv": "1"}


def test_overwrite_removes_only_our_unchanged_files(tmp_path):
    write_results(tmp_path, {"x.csv": "1", "plots/old.png": "1", "edited.csv": "1"})
    for name in ("edited.csv", "notes.txt", "y.csv"):
        (tmp_path / name).write_text("mine")
    with pytest.warns(UserWarning, match=r"kept as y\.kept-1\.csv"):
        write_results(tmp_path, {"x.csv": "2", "y.csv": "2"}, overwrite=True)
    mine = dict.fromkeys(["edited.csv", "notes.txt", "y.kept-1.csv"], "mine")
    assert contents(tmp_path) == {"x.csv": "2", "y.csv": "2", **mine}


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    write_results(tmp_path / "out", {"x.csv": "1"})
    (tmp_path / "x.csv").write_text("1")
    manifest = tmp_path / "out" / MANIFEST
    digest = json.loads(manifest.read_text())["files"]["x.csv"]
    manifest.write_text(json.dumps({"files": {"../x.csv": digest}}))
    write_results(tmp_path / "out", {"y.csv": "2"}, overwrite=True)
    assert (tmp_path / "x.csv").exists()


OLD = {"a.csv": "old", "figures/b.png": "old", "gone.csv": "old", "report.html": "old"}
NEW = {"a.csv": "new", "figures/b.png": "new", "mine.csv": "new", "report.html": "new"}


@pytest.mark.parametrize("locked", [*OLD, "mine.csv"])
def test_a_locked_file_leaves_the_folder_as_it_was_and_keeps_the_new_results(
    tmp_path, monkeypatch, locked
):
    write_results(out := tmp_path / "out", OLD)
    (out / "mine.csv").write_text("mine")
    listing, replace = sorted(out.rglob("*")), os.replace

    def as_on_windows(source, destination):
        if out / locked in (Path(source), Path(destination)):
            raise PermissionError(errno.EACCES, "In use", str(source))
        replace(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", as_on_windows)
        with pytest.raises(
            OSError, match=rf"{Path(locked).name} is .* another program.* in .*out-2"
        ):
            write_results(out, NEW, overwrite=True)
    assert contents(out) == OLD | {"mine.csv": "mine"} and sorted(out.rglob("*")) == listing
    assert contents(tmp_path / "out-2") == NEW


@pytest.mark.parametrize("exists", [False, True])
def test_results_that_arrive_meanwhile_are_not_replaced_unasked(tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    with pytest.raises(OSError, match=r"meanwhile.*out-2"), output_folder(out, False) as stage:
        (stage / "a.csv").write_text("slow")
        write_results(out, {"a.csv": "quick"})
    assert contents(tmp_path) == {"out/a.csv": "quick", "out-2/a.csv": "slow"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_racing_saves_never_mix(tmp_path, overwrite):
    out, start = tmp_path / "out", threading.Barrier(6)

    def save(number):
        with suppress(SavedElsewhereError), output_folder(out, overwrite) as stage:
            for name in ["a", "b", "c", "d", f"own-{number}"]:
                (stage / name).write_text(str(number))
            start.wait()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(save, range(6)))
    saved = [contents(folder) for folder in tmp_path.iterdir()]
    assert all(len(files) == 5 and len(set(files.values())) == 1 for files in saved)
    assert len({files["a"] for files in saved}) == (1 if overwrite else 6)


def test_at_no_moment_are_old_and_new_files_together(tmp_path, monkeypatch):
    write_results(tmp_path, OLD)
    seen, replace = [], os.replace

    def watch(source, destination):
        replace(source, destination)
        seen.append({name: text for name, text in contents(tmp_path).items() if name[0] != "."})

    monkeypatch.setattr(os, "replace", watch)
    write_results(tmp_path, NEW, overwrite=True)
    assert len(seen) >= 8 and all(len(set(files.values())) <= 1 for files in seen)
    assert all(files in (OLD, NEW) for files in seen if "report.html" in files)


def test_a_killed_processs_lock_does_not_block_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "LOCK_SECONDS", 0.05)
    write_results(tmp_path, OLD)
    (tmp_path / folders.LOCK).mkdir()
    write_results(tmp_path, NEW, overwrite=True)
    assert contents(tmp_path) == NEW and not (tmp_path / folders.LOCK).exists()
