import signal
import subprocess
import sys

import pandas as pd
import pytest

import psiz
from psiz.cli import main
from psiz.cli.reading import Source

QUICK = "--method map --n-dim 2"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        return stopped.value.code, "".join(capsys.readouterr())

    return call


def test_fit_writes_the_results_once(run, tmp_path):
    code, output = run(f"fit simulated-colors --out r {QUICK} --exclude-flagged")
    assert code == 0 and "Simulated" in output and "chance" in output
    assert "'sim07', 'sim22'. They were excluded" in output
    assert f"{pd.read_csv('r/scores.csv').accuracy[0]:.3f}" in output
    assert pd.read_csv("r/embedding.csv").columns.tolist() == ["label", "dim_1", "dim_2"]
    assert len(psiz.load("r/model.hdf5").model.labels.people) == 28
    assert (
        str(psiz.datasets.SIMULATED_COLORS.parent) not in (tmp_path / "r/report.html").read_text()
    )
    assert [path.name for path in tmp_path.iterdir()] == ["r"]
    code, output = run("fit simulated-colors --out r")
    assert code == 1 and "--overwrite" in output


def test_check_prints_and_writes_the_table(run):
    code, output = run(f"check {psiz.datasets.SIMULATED_COLORS} --no-agreement --csv t.csv")
    assert code == 0 and "Flagged 2 of 30" in output and "Simulated" in output
    assert pd.read_csv("t.csv").query("flagged").participant.tolist() == ["sim07", "sim22"]


def test_check_never_writes_over_its_input(run, tmp_path):
    (tmp_path / "a.csv").write_text(sheet := "participant,query,left,right,choice\nx,a,b,c,b\n")
    assert run("check a.csv --csv a.csv --overwrite")[0] == 1
    assert (tmp_path / "a.csv").read_text() == sheet


def test_reading_options_and_files_of_two_kinds(run, tmp_path):
    (tmp_path / "a.csv").write_text(
        "who,top,nw,ne,best,part\nx,a,b,c,b,1\ny,a,b,c,c,2\nz,a,b,c,b,1"
    )
    roles = "agent=who query=top references=nw,ne selected=best".replace(" ", " --column ")
    code, output = run(f"check a.csv --column {roles} --drop part=2 --no-agreement")
    assert code == 0 and "0 of 2 participants" in output and "part is 2 (line 3)" in output
    (tmp_path / "b.csv").write_text("participant,query,left,right,choice\nx,a,b,c,b\n")
    (tmp_path / "c.csv").write_text("participant,item1,item2,similarity\nx,a,b,1\ny,a,d,5\n")
    assert [obs.kind for obs in Source(["b.csv", "c.csv"], {}).read().parts] == ["rank", "rate"]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("0,1,2\n1,2,3\n", "--kind"),
        ("query,left,right,choice\na,b,c,b\na,b,c,c\na,b,c,z\n", "--errors skip"),
        ("top,nw,ne,best\na,b,c,b\n", "--column query=... --column references="),
        ("", "a.csv"),
    ],
)
def test_errors_are_one_line_in_the_commands_terms(content, advice, run, tmp_path):
    (tmp_path / "a.csv").write_text(content)
    code, output = run("fit a.csv --out r")
    assert code == 1 and advice in output and output.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.parametrize(
    ("line", "expected_code", "words"),
    [
        ("fit simulated-colors", 2, "--out"),
        ("fit simulated-colors --out r --method best", 1, "'bayes'"),
        ("fit simulated-colors --out r --exclude sim99", 1, "sim99"),
        ("fit simulated-colors --out r --kind rate", 1, "no reading options"),
        ("fit absent.csv --out r", 1, "absent.csv"),
        ("check a.csv --column agent", 2, "--column"),
        ("datasets", 0, "birds-16"),
        ("datasets simulated-colors", 0, "simulated-colors.csv"),
        ("datasets owls", 1, "no data set"),
    ],
)
def test_exit_codes(line, expected_code, words, run):
    code, output = run(line)
    assert code == expected_code and words in output


@pytest.mark.slow
def test_ctrl_c_leaves_nothing_behind(tmp_path):
    script = (
        "import signal, psiz.cli, psiz.progress\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it\n"
        "with psiz.progress.listen(lambda stage, *_: print(stage, flush=True)):\n"
        "    psiz.cli.main(['fit', 'simulated-colors', '--out', 'r'])"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as process:
        next(line for line in process.stdout if "Fitting" in line)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert process.returncode == 130 and "Traceback" not in errors
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_cluster_gives_the_serial_numbers(run):
    distributed = pytest.importorskip("distributed")
    assert run(f"fit simulated-colors --out here {QUICK}")[0] == 0
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        code, output = run(
            f"fit simulated-colors --out there {QUICK} --scheduler {cluster.scheduler_address}"
        )
    assert code == 0, output
    pd.testing.assert_frame_equal(
        pd.read_csv("there/scores.csv"), pd.read_csv("here/scores.csv"), atol=1e-3
    )
