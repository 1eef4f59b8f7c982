"""psiz trials, psiz simulate and psiz plan."""

import json
from pathlib import Path

import pandas as pd
import pytest

import psiz
from psiz import agents
from psiz.cli import main

LABELS = [f"bird {i}.jpg" for i in range(12)]
Z = agents.random_coordinates(12, 2, consistency=0.85, seed=0)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("labels.txt").write_text("\n".join(LABELS[::-1]))
    agents.ground_truth(Z, labels=LABELS).save("truth.hdf5")

    def call(line, code=0):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        output = "".join(capsys.readouterr())
        assert stopped.value.code == code, output
        return output

    return call


@pytest.mark.filterwarnings("ignore:15 catch trials")
def test_the_whole_loop_recovers_the_truth(run):
    run("trials labels.txt --design 4-rank-2 -n 150 --catch-rate 0.1 --seed 0 -o r1.csv")
    run("simulate truth.hdf5 r1.csv -o a1.csv --participant p1")
    Path("fit").mkdir()
    psiz.fit(*psiz.read("a1.csv", verbose=False)).save("fit/model.hdf5")
    assert "150 actively chosen" in run(
        "trials --fit fit --design 4-rank-2 -n 150 --seed 0 -o r2.csv"
    )
    run("simulate truth.hdf5 r2.csv -o a2.csv --participant p2")
    obs, catalog = psiz.read("a?.csv", verbose=False)
    assert (obs.n_trial, obs.is_catch.sum(), list(obs.agent_labels)) == (300, 15, ["p1", "p2"])
    assert psiz.planning.recovery(psiz.fit(obs, catalog), psiz.load("truth.hdf5")) > 0.8
    timeline = json.loads(Path("r2.json").read_text())
    assert [trial["query"] for trial in timeline] == pd.read_csv("a2.csv")["query"].tolist()


def test_rounds_differ_unless_the_printed_seed_is_given(run):
    seed = run("trials 30 -n 20 -o a.csv").split()[-1].strip(").")
    run("trials 30 -n 20 -o b.csv")
    run(f"trials 30 -n 20 -o c.csv --seed {seed}")
    a, b, c = (Path(f"{name}.csv").read_text() for name in "abc")
    assert a == c != b


def test_a_fit_without_labels_reads_numbers_as_its_indices(run):
    agents.ground_truth([[100.0 * i] for i in range(12)]).save("line.hdf5")
    Path("few.csv").write_text("query,reference_1,reference_2\n11,2,10\n3,11,2\n")
    run("simulate line.hdf5 few.csv -o a.csv")
    assert pd.read_csv("a.csv").choice_1.tolist() == [10, 2]


def test_sorts_are_answered_in_piles(run):
    run("trials --fit truth.hdf5 --random --design 9-sort -n 4 -o r.csv")
    run("simulate truth.hdf5 r.csv -o a.csv --n-pile 4")
    assert psiz.read("a.csv")[0].n_pile.tolist() == [4] * 4


def test_no_file_is_replaced_unasked(run):
    Path("r.json").write_text("mine")
    assert "r.json exists" in run("trials 9 -n 5 -o r.csv", 1)
    assert not Path("r.csv").exists() and Path("r.json").read_text() == "mine"
    run("trials labels.txt -n 5 -o r.csv --overwrite")
    assert "r.csv exists" in run("simulate truth.hdf5 r.csv -o r.csv", 1)


def test_mistakes_are_explained(run):
    assert "or --fit" in run("trials -n 5 -o r.csv", 2)
    assert "not for rate" in run("trials --fit truth.hdf5 --design rate -n 5 -o r.csv", 1)
    assert "--pilot" in run("plan --n-stimuli 9", 2)
    run("trials 9 -n 5 -o r.csv")
    assert "unknown stimuli" in run("simulate truth.hdf5 r.csv -o a.csv", 1)


def test_plan_gives_the_librarys_numbers(run):
    output = run("plan --pilot truth.hdf5 --design triplets=6 --selection random --n-seed 2 -o p")
    expected = psiz.planning.plan(
        pilot=psiz.load("truth.hdf5"), designs="triplets", selection="random", n_seed=2
    ).needed()
    needed = pd.read_csv("p/needed.csv")
    assert needed.n_trial[0] == expected.n_trial[0] and f"{needed.n_trial[0]:,}" in output
    assert needed.hours[0] == pytest.approx(needed.n_trial[0] / 600)
    assert Path("p/figures/plan.png").read_bytes().startswith(b"\x89PNG")
