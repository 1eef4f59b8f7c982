import json

import pandas as pd
import pytest

from psiz.cli import main

COLUMNS = (
    "model,id,domain,response_type,sequence,task,choices,truth,prediction,score_response,"
    "task_enc,truth_enc_response,prediction_enc_response"
)
MODELS = """
class Tea:
    def predict(self, item): return "tea"
class Broken:
    def predict(self, item): return 1 / 0
"""


@pytest.fixture
def psiz_evaluate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    trials = pd.DataFrame({"id": [1, 2], "sequence": 0, "domain": "d", "task": "morning"})
    trials = trials.assign(choices="tea|milk", response_type="single-choice")
    trials.assign(response=["tea", "milk"]).to_csv("data.csv", index=False)
    (tmp_path / "models.py").write_text(MODELS)
    models = [{"filename": "models.py", "classname": "Tea"}]
    (tmp_path / "b.json").write_text(json.dumps({"data.test": "data.csv", "models": models}))

    def run(arguments):
        with pytest.raises(SystemExit) as stop:
            main(["evaluate", *arguments.split()])
        return stop.value.code, *capsys.readouterr()

    return run


def test_it_writes_ccobras_columns_and_a_report(psiz_evaluate, tmp_path):
    code, out, err = psiz_evaluate("b.json --csv r.csv --report r.html --logs logs.json")
    assert (code, err) == (0, "") and "0.5000" in out
    assert (tmp_path / "r.csv").read_text().splitlines()[:2] == [
        COLUMNS,
        "Tea,1,d,single-choice,0,morning,tea|milk,tea,tea,1,,,",
    ]
    assert "Ranking" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("default")
def test_a_failed_model_sets_the_exit_code_but_loses_nothing(psiz_evaluate):
    code, _, err = psiz_evaluate("b.json -m models.py:Broken -m uniform --csv r.csv")
    assert code == 1 and "'Broken' failed in predict for participant 1, trial 0" in err
    assert set(pd.read_csv("r.csv").model) == {"Tea", "Uniform"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("b.json --csv data.csv", "--overwrite"),
        ("b.json --csv data.csv --overwrite", "already an input"),
        ("b.json --csv r.csv --report r.csv", "already an input or an output"),
        ("b.json --csv nowhere/r.csv", "does not exist"),
        ("absent.json", "absent.json"),
        ("data.csv", "not valid JSON"),
    ],
)
def test_refusals_take_one_line(psiz_evaluate, arguments, message):
    code, _, err = psiz_evaluate(arguments)
    assert code == 1 and message in err and err.count("\n") == 1
    assert len(pd.read_csv("data.csv").columns) == 7


def test_a_request_to_stop_is_not_taken_for_a_models_failure(psiz_evaluate, tmp_path):
    stops = "import signal\nclass M:\n def predict(self, item): signal.raise_signal(signal.SIGTERM)"
    (tmp_path / "stops.py").write_text(stops)
    assert psiz_evaluate("b.json -m stops.py --csv r.csv")[0] == 143
    assert not (tmp_path / "r.csv").exists()


def test_out_writes_a_folder_like_every_other_command(psiz_evaluate, tmp_path):
    assert psiz_evaluate("b.json --out results")[0] == 0
    names = {path.name for path in (tmp_path / "results").iterdir()}
    assert names >= {"report.html", "results.csv", "ranking.csv", "figures"}
    assert psiz_evaluate("b.json --out results")[0] == 1
