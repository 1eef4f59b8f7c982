import pandas as pd
import pytest

from psiz import gaze
from psiz.cli import main

TABLES = gaze.simulate(12)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = ["fixations.csv", "boxes.csv", "trials.csv"]
    for table, name in zip(TABLES, names, strict=True):
        table.rename(columns={"knowledge": "<b>knows"}).to_csv(name, index=False)

    def call(options):
        with pytest.raises(SystemExit) as stopped:
            main(["gaze", *names, *options.split()])
        return stopped.value.code, "".join(capsys.readouterr())

    return call


def test_the_command_gives_the_librarys_numbers(run, tmp_path):
    code, output = run("--target <b>knows --weighting tfidf --n-permutation 9 --out run")
    expected = gaze.predict(gaze.read(*TABLES), "knowledge", weighting="tfidf", n_permutation=9)
    assert code == 0 and expected.describe_test() in output
    scores = pd.read_csv("run/scores.csv", index_col=0)
    assert list(scores.loc["gaze", ["error", "p_value"]]) == pytest.approx(
        [expected.error, expected.p_value]
    )
    html = (tmp_path / "run" / "report.html").read_text()
    assert "<b>" not in html and html.count("<img") == 2


def test_without_a_target_it_writes_the_bag(run):
    assert run("--out run")[0] == 0
    assert pd.read_csv("run/bag.csv")["weight"].sum() == len(TABLES[0])


def test_an_unknown_target_lists_the_columns(run):
    code, output = run("--target age")
    assert code == 1 and "no column 'age'" in output and "'participant'" in output
