import json

import pytest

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
