import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from psiz import preference
from psiz.cli import main


@pytest.fixture
def prefer(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for table, name in zip(preference.simulate().to_frames(), ["objects", "pairs"], strict=True):
        table.to_csv(f"{name}.csv", index=False)

    def run(arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["prefer", *arguments.split()])
        return stopped.value.code, "".join(capsys.readouterr())

    return run


def test_the_command_gives_the_librarys_numbers_and_its_model_scores_objects(prefer):
    code, output = prefer(
        "objects.csv pairs.csv --out run --split participant --set gamma=0.5 --exclude length "
        "--normalize minmax --normalize rewards=zscore --selection-learner linear "
        "--set selection.C=2 --seed 3"
    )
    expected = preference.experiment(
        preference.simulate(),
        learner=preference.RankSVM(gamma=0.5, seed=3),
        split="participant",
        exclude=["length"],
        normalize={"difficulty": "minmax", "brightness": "minmax"},
        select_features=True,
        selection_learner=preference.RankSVM("linear", C=2),
        seed=3,
    )
    assert code == 0 and expected.summary() in output
    assert prefer("objects.csv --model run --out run --overwrite")[0] == 1  # it would be removed
    assert prefer("objects.csv --model run --out scored")[0] == 0
    scored = pd.read_csv("scored/utilities.csv")
    np.testing.assert_allclose(scored["utility"], expected.utilities()["utility"])


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("objects.csv pairs.csv --set gama=1", 1, "no setting 'gama'"),
        ("objects.csv pairs.csv --set gamma", 2, "NAME=VALUE"),
        ("objects.csv pairs.csv --set autoencoder.epochs=1", 2, "needs --autoencoder"),
        ("objects.csv pairs.csv --margin 1", 1, "only to a single file of ratings"),
        ("objects.csv missing.csv", 1, "missing.csv"),
        ("bare.csv", 1, "Add --ids or --no-ids"),
        ("ranks.csv", 1, "Add --higher-means"),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(prefer, tmp_path, arguments, code, message):
    (tmp_path / "bare.csv").write_text("17,0.5,1\n4,1.5,5\n90,2.5,3\n")
    (tmp_path / "ranks.csv").write_text("name,w,rank\na,0.5,1\nb,1.5,3\nc,2.5,2\n")
    found, output = prefer(f"{arguments} --out run")
    assert found == code and message in output and not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interrupt_stops_the_run_and_leaves_nothing(prefer, tmp_path):
    script = (
        "import signal; from psiz.cli import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); main()"
    )
    arguments = ["prefer", "objects.csv", "pairs.csv", "--n-permutation", "9999", "--out", "run"]
    with subprocess.Popen([sys.executable, "-c", script, *arguments], stdout=-1) as process:
        assert b"120 objects" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["objects.csv", "pairs.csv"]
