import errno
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import psiz
from psiz.analysis import fitter
from psiz.cli import main, saving
from psiz.report.page import Page
from psiz.report.reported import Reported


class Result(Reported):
    def __init__(self, value):
        self.value = value

    def page(self):
        return Page(self.value)

    def _overview(self):
        return [self.value]

    def _files(self):
        return {"table.csv": pd.DataFrame({"value": [self.value]})}


def value_in(folder):
    return pd.read_csv(folder / "table.csv").value[0]


def fail(*_, **__):
    raise ZeroDivisionError


def test_the_slower_of_two_commands_keeps_both_results(tmp_path, capsys):
    saving.save(Result("quick"), tmp_path / "r", False)
    capsys.readouterr()
    with pytest.raises(OSError, match=r"r is unchanged.*r-2"):
        saving.save(Result("slow"), tmp_path / "r", False)
    assert (value_in(tmp_path / "r"), value_in(tmp_path / "r-2")) == ("quick", "slow")
    assert capsys.readouterr().out == "slow\n"


def test_a_users_file_that_appears_meanwhile_does_not_cost_the_run(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    saving.save(Result("done"), tmp_path, False)
    assert value_in(tmp_path) == "done" and (tmp_path / "notes.txt").read_text() == "mine"


def test_everything_is_saved_before_anything_is_printed(tmp_path, monkeypatch):
    monkeypatch.setattr(Result, "summary", fail)
    with pytest.raises(ZeroDivisionError):
        saving.save(Result("done"), tmp_path / "r", False, {tmp_path / "f": Path.touch})
    assert value_in(tmp_path / "r") == "done" and (tmp_path / "f").exists()


def test_a_report_that_cannot_be_drawn_does_not_cost_the_tables(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Result, "page", fail)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(ZeroDivisionError):
        saving.save(Result("done"), tmp_path / "r", False)
    (rescued,) = tmp_path.iterdir()
    assert value_in(rescued) == "done" and str(rescued) in capsys.readouterr().err


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def save_both(folder, text, overwrite):
    writers = {folder / name: lambda path: path.write_text(text) for name in ("t.csv", "t.json")}
    saving.save_files(writers, overwrite)


def test_files_that_were_taken_meanwhile_stay(tmp_path):
    (tmp_path / "t.json").write_text("quick")
    with pytest.raises(
        OSError, match=r"t\.json was saved there meanwhile.*t-2\.csv and .*t-2\.json"
    ):
        save_both(tmp_path, "slow", False)
    assert texts(tmp_path) == {"t.json": "quick", "t-2.csv": "slow", "t-2.json": "slow"}


def test_files_are_replaced_together_or_not_at_all(tmp_path, monkeypatch):
    save_both(tmp_path, "older", False)
    save_both(tmp_path, "old", True)
    replace = os.replace

    def as_on_windows(source, destination):
        if Path(source).name == "t.json":
            raise PermissionError(errno.EACCES, "In use", str(source))
        replace(source, destination)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(OSError, match="open in another program"):
        save_both(tmp_path, "new", True)
    assert texts(tmp_path) == {"t.csv": "old", "t.json": "old", "t-2.csv": "new", "t-2.json": "new"}


def test_a_name_that_the_terminal_cannot_show(tmp_path):
    rows = "participant,query,left,right,choice\nŁucja,a,b,c,b\n"
    (tmp_path / "a.csv").write_text(rows, encoding="utf-8")
    command = [sys.executable, "-m", "psiz", "check", "a.csv", "--no-agreement", "--csv", "t.csv"]
    env = os.environ | {
        "PYTHONIOENCODING": "cp1252",
        "PYTHONPATH": str(Path(psiz.__path__[0]).parent),
    }
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True)
    assert done.returncode == 0 and rb"\u0141ucja" in done.stdout
    assert pd.read_csv(tmp_path / "t.csv").participant[0] == "Łucja"


@pytest.mark.slow
def test_a_long_fit_that_is_stopped_while_saving_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(fitter, "LONG_FIT", 100)
    line = ["fit", "simulated-colors", "--method", "map", "--n-dim", "2", "-o", str(tmp_path / "r")]

    def stop(description, *_):
        if description == "Drawing":
            raise KeyboardInterrupt

    with pytest.raises(SystemExit, match="130"), psiz.progress.listen(stop):
        main(line)
    monkeypatch.setattr(psiz, "fit", fail)
    with pytest.raises(SystemExit, match="0"):
        main(line)
    assert [path.name for path in tmp_path.iterdir()] == ["r"]
    assert re.search("Wrote .*report.html", capsys.readouterr().out)
