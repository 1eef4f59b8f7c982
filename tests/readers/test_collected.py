"""The table of answers that `psiz collect` and its jsPsych export save."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import psiz
from psiz.cli import main

SAMPLE = Path(__file__).parents[1] / "formats" / "study-1"
RATE = {"kind": "rate", "n_shown": 2, "low": 0, "high": 10}


def answers(task, /, *trials, **changes):
    shared = {"psiz_format": 1, "participant": "p", "condition": "", "phase": "main", "rt_ms": 50}
    shared |= {"selection": "random", "task": task}
    rows = [shared | {"stimuli": list(shown), "response": said} for shown, said in trials]
    return pd.DataFrame([*rows[:-1], rows[-1] | changes])


@pytest.mark.parametrize(
    ("task", "response", "order", "position"),
    [
        ({"kind": "rank", "n_select": 2, "is_ranked": False}, [2, 0], "adbc", [-1, 2, 0, 1]),
        ({"kind": "oddoneout"}, [1], "acdb", [0, 2, 3, 1]),
        ({"kind": "quadruplet"}, [0], "abcd", [0, 1, 2, 3]),
        ({"kind": "quadruplet"}, [1], "cdab", [2, 3, 0, 1]),
    ],
)
def test_a_choice_orders_the_stimuli_and_keeps_their_places(task, response, order, position):
    obs, catalog = psiz.read(answers(task | {"n_shown": 4}, ("abcd", response)))
    assert [catalog.labels[index] for index in obs.stimulus_set[0]] == list(order)
    assert (obs.position[0].tolist(), obs.rt_ms[0], obs.has_groups) == (position, 50, False)


def test_a_lone_extreme_rating_is_on_the_stated_scale():
    low = [([str(n), str(n + 1)], [n % 2]) for n in range(200)]
    obs = psiz.read(answers(RATE, *low, ("ab", [10])))[0]
    assert obs.rating[-1] == 10 and obs.scale == (0, 10, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"response": [11]}, "row 1, column 'response'.* is no answer to a rate trial"),
        ({"response": "[3"}, "row 1, column 'response'"),
        ({"stimuli": ["a"]}, "row 1, column 'stimuli'.* list of 2 labels"),
        ({"task": RATE | {"high": 7}}, "row 1, column 'task'.* own file"),
        ({"task": RATE | {"n_shown": 10**9}}, "not a task that psiz knows"),
        ({"psiz_format": 2}, "upgrade psiz"),
    ],
)
def test_a_bad_cell_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        psiz.read(answers(RATE, ("ab", [3]), ("ac", [4]), **changes))


def test_options_apply_or_are_refused():
    table = answers(RATE, ("ab", [3]), ("ac", [4]), response=[99]).assign(lab=["x", "y"])
    options = {"errors": "skip", "labels": list("dcba"), "columns": {"group": "lab"}}
    obs = psiz.read(table, verbose=False, **options)[0]
    assert obs.stimulus_set.tolist() == [[3, 2]] and list(obs.group_labels) == ["x"]
    assert len(psiz.read(table[:1], columns=obs.reading.columns)[0]) == 1
    with pytest.raises(ValueError, match="rt_ms cannot be another column"):
        psiz.read(table[:1], columns={"rt_ms": "lab"})
    with pytest.raises(ValueError, match="higher_means does not apply"):
        psiz.read(table[:1], higher_means="dissimilar")


def test_files_of_several_participants_are_joined(tmp_path):
    for name, pair in [("p", "ab"), ("q", "cb")]:
        rows = answers(RATE, (pair, [3]), participant=name).to_dict("records")
        (tmp_path / f"{name}.json").write_text(json.dumps([{"trial_type": "consent"}, *rows]))
    obs = psiz.read(tmp_path / "*.json")[0]
    assert obs.stimulus_set.tolist() == [[0, 1], [2, 1]] and list(obs.agent_labels) == ["p", "q"]


def test_a_study_named_like_a_data_set_is_still_the_study(tmp_path, monkeypatch, capsys):
    shutil.copytree(SAMPLE, tmp_path / "simulated-colors")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(["check", "simulated-colors", "--no-agreement"])
    assert "of 2 participants" in capsys.readouterr().out


def test_a_later_foreign_or_damaged_database_is_named(tmp_path):
    file = shutil.copytree(SAMPLE, tmp_path / "study") / "answers.sqlite"
    whole = file.read_bytes()
    for pragma, message in [("user_version", "Upgrade psiz"), ("application_id", "not the data")]:
        with closing(sqlite3.connect(file)) as db:
            db.execute(f"PRAGMA {pragma} = 2")
        with pytest.raises(ValueError, match=message):
            psiz.read(file)
    file.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ValueError, match=r"answers\.sqlite is damaged"):
        psiz.read(file.parent)
