"""No report names a participant, in its text, its figures or the files inside it."""

import base64
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from matplotlib.text import Text

import psiz
from psiz._internal import storage
from psiz.evaluation import Model, Uniform, evaluate
from psiz.fitting.result.files import FORMAT_VERSION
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


def test_a_person_whose_column_is_empty_is_not_named(shown):
    first, second = np.triu_indices(6, 1)
    table = pd.DataFrame({"a": first, "b": second, "SecretA": second - first, "SecretB": np.nan})
    columns = {"stimuli": ["a", "b"], "rating": NAMES[:3]}
    table = table.assign(SecretC=table.SecretA + 1)
    obs, catalog = psiz.read(table, columns=columns, higher_means="dissimilar", verbose=False)
    text = shown(psiz.report.analyze(obs, catalog, **QUICK))
    assert "Secret" not in text and "rating: anon-1, [id], anon-2" in text


def test_everyone_excluded_is_listed(tmp_path, shown):
    obs = simulate("rank")
    obs = obs.replace(agent_id=[*range(14), *[13] * (len(obs) - 14)], agent_labels=NAMES)
    analysis = psiz.report.analyze(obs, exclude=NAMES[:12], **QUICK)
    text, codes = shown(analysis), key_in(tmp_path)[NAMES[:12]]
    assert f"Excluded: {', '.join(map(repr, codes))}." in text


def test_a_model_is_saved_without_names(tmp_path):
    obs = simulate("rank")
    obs = obs.replace(agent_labels=NAMES[: len(obs.agent_labels)])
    analysis = psiz.report.analyze(obs, exclude=["SecretB"], **QUICK)
    analysis.save(tmp_path / "r")
    emb, numbered = analysis.emb, tmp_path / "numbered.hdf5"
    emb.save(numbered, anonymous=True)
    people = emb.participants()
    assert people.participant[0] == "SecretA"
    assert "SecretA" in text_in(tmp_path / "r/model.hdf5")
    for path, codes in [
        (tmp_path / "r/model-anonymous.hdf5", key_in(tmp_path)[people.participant].tolist()),
        (numbered, [f"person-{n + 1}" for n in range(len(people))]),
    ]:
        shared = psiz.load(path)
        assert "Secret" not in text_in(path) and not shared.record.fingerprints
        expected = people.assign(participant=codes)
        pd.testing.assert_frame_equal(shared.participants(), expected, check_dtype=False)
        kept = psiz.preprocess.exclude_participants(obs, ["SecretB"])
        renamed = dict(zip(people.participant, codes, strict=True))
        coded = kept.replace(agent_labels=[renamed.get(name, name) for name in kept.agent_labels])
        assert shared.log_prob(coded) == pytest.approx(emb.log_prob(kept))
    for codes, problem in [({}, "no code for"), (dict.fromkeys(NAMES, "x"), "must all differ")]:
        with pytest.raises(ValueError, match=problem):
            emb.save(tmp_path / "other.hdf5", anonymous=codes)


def text_in(model_file):
    return str(storage.load_arrays(model_file, "fit", FORMAT_VERSION, marker="model"))


def test_a_preference_report_shows_no_values_of_columns_about_people(tmp_path, shown):
    rng = np.random.default_rng(0)
    rows = [(name, f"{name}@mail", f"tea {n}", n % 7, n // 3) for name in NAMES for n in range(20)]
    table = pd.DataFrame(rows, columns=["participant", "contact", "item", "sweet", "strong"])
    data = psiz.preference.read(table.assign(rating=rng.integers(1, 8, len(table))))
    text = shown(psiz.preference.experiment(data, learner="linear", n_fold=2))
    assert "contact" in text and "Secret" not in text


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
