"""No report names a participant, in its text, its figures or the files inside it."""

import base64
import io
import zipfile

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from matplotlib.text import Text

import psiz
from psiz.evaluation import Model, Uniform, evaluate
from psiz.report.codes import redact
from tests.preprocess.simulated import simulate

NAMES = [f"Secret{letter}" for letter in "ABCDEFGHIJKLMN"]
QUICK = {"method": "map", "n_dim": 2}


@pytest.fixture
def shown(tmp_path, monkeypatch):
    """Save a result, and return everything that a reader of its report can see."""
    drawn, savefig = [], Figure.savefig

    def spy(figure, *args, **options):
        savefig(figure, *args, **options)
        drawn.extend(text.get_text() for text in figure.findobj(Text))

    monkeypatch.setattr(Figure, "savefig", spy)

    def save(result):
        result.save(tmp_path / "r")
        page = BeautifulSoup((tmp_path / "r/report.html").read_bytes(), "html.parser")
        packed = [base64.b64decode(link["href"].split(",")[1]) for link in page("a", download=True)]
        archives = [zipfile.ZipFile(io.BytesIO(content)) for content in packed]
        files = [each.read(name).decode() for each in archives for name in each.namelist()]
        return " ".join([page.get_text(" "), *drawn, *files])

    return save


def key_in(folder):
    return pd.read_csv(folder / "r/participants.csv", dtype=str).set_index("participant").code


def test_a_study_read_from_a_file_for_each_person(tmp_path, shown):
    sheet = psiz.generators.to_sheet(simulate("rank", guessers=[3]))
    for name, (_, rows) in zip(NAMES, sheet.groupby("participant"), strict=False):
        rows = rows.assign(participant=name)
        rows.iloc[0, rows.columns.get_loc("query")] = None
        rows.to_csv(tmp_path / f"{name}_day1.csv", index=False)
    obs, catalog = psiz.read(
        tmp_path / "*.csv", drop={"participant": "SecretJ"}, errors="skip", verbose=False
    )
    analysis = psiz.report.analyze(obs, catalog, individual=True, title="SecretA_day1.csv", **QUICK)
    text = shown(analysis)
    assert "Secret" not in text and str(tmp_path) not in text
    assert f"flagged 1 of 9 participants: {key_in(tmp_path)['SecretD']!r}" in text
    assert (tmp_path / "r/figures/participant-attention.png").exists()
    assert "'SecretD'" in analysis.summary()


def test_everyone_excluded_is_listed(tmp_path, shown):
    obs = simulate("rank")
    obs = obs.replace(agent_id=[*range(14), *[13] * (len(obs) - 14)], agent_labels=NAMES)
    analysis = psiz.report.analyze(obs, exclude=NAMES[:12], **QUICK)
    text, codes = shown(analysis), key_in(tmp_path)[NAMES[:12]]
    assert f"Excluded: {', '.join(map(repr, codes))}." in text


class Logs(Uniform):
    def end_participant(self, identifier, model_log):
        model_log["about"] = f"done with {identifier}"


class Fails(Model):
    def predict(self, item, **kwargs):
        raise KeyError(item.identifier)


def test_an_evaluation(tmp_path, shown):
    trial = {"domain": "d", "task": "t", "choices": "a|b", "response": "a", "sequence": 0}
    trials = pd.DataFrame({"id": NAMES, "response_type": "single-choice"} | trial)
    models = [Logs(), Fails("fails", ["d"], ["single-choice"])]
    with pytest.warns(match="fail"):
        text = shown(evaluate(models, trials))
    assert "Secret" not in text
    assert f"done with {key_in(tmp_path)['SecretC']}" in text and "KeyError" in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("line 12: '12' and Anna, not Ann", "line 12: 'x' and Anna, not y"),
        ("5f8a0c2e9b1d4e6f7a8b9c0d_1.csv", "[id]_1.csv"),
        ("A2X9K3LMNOP4QR, ANTIDISESTABLISH, a.b@example.org", "[id], ANTIDISESTABLISH, [id]"),
    ],
)
def test_only_names_are_replaced(text, expected):
    assert redact(text, {"12": "x", "Ann": "y", "": "z"}) == expected
