"""From the fields' entries to calls, results and scripts, with no browser."""

import ast
import gc
import inspect
import io
import runpy
import threading
import time
import zipfile
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import psiz
from psiz import progress

pytest.importorskip("shiny", reason="the app extra is not installed")
from psiz.app import fields, wiring
from psiz.app.calls import Call, Upload
from psiz.app.preference import PreferenceJob
from psiz.app.similarity import SimilarityJob
from psiz.app.worker import Task

AWKWARD = 'it\'s "<b>" {x}\\'


def filled(form, entries, is_advanced=True):
    def entry(field):
        untouched = next(iter(field.kind)) if isinstance(field.kind, Mapping) else ""
        untouched = None if field.is_file else field.on if field.kind == "switch" else untouched
        return entries.get(field.name, untouched)

    return fields.collect(form, entry, is_advanced)


def load(job, **entries):
    return job.load(job.read_call(filled([*job.load_step.fields, *job.file_options], entries)))


def run_call(job, loaded, is_advanced=True, **entries):
    form = [field for step in job.later_steps for field in step.fields] + job.data_fields(loaded)
    return job.run_call(filled(form, entries, is_advanced), loaded)


@pytest.fixture
def upload(tmp_path, monkeypatch):
    """Save a table in the working folder, and a copy under another name as an upload is."""
    monkeypatch.chdir(tmp_path)

    def save(frame, name):
        copy = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        for path in (name, copy):
            frame.to_csv(path, index=False)
        return Upload(name, str(copy))

    return save


def rerun(outcome, folder):
    (folder / "analysis.py").write_bytes(outcome.downloads["script"])
    return runpy.run_path(folder / "analysis.py")["result"]


def test_the_preference_script_gives_the_same_numbers(upload, tmp_path):
    job = PreferenceJob()
    objects, pairs = psiz.preference.simulate(50, 400).to_frames()
    objects = upload(objects.rename(columns={"rewards": AWKWARD}), "o'clock é.csv")
    loaded = load(job, objects=objects, pairs=upload(pairs, "pairs.csv"))
    call = run_call(
        job,
        loaded,
        feature__1="From 0 to 1",
        feature__3="Leave out",
        learner="RankSVM, polynomial",
        learner__degree="2",
        select_features=True,
        selection_learner="RankSVM, linear",
        selection_learner__C="0.5",
        evaluation="My folds",
        folds=upload(pd.DataFrame({"fold": np.arange(50) % 2}), "folds.csv"),
        seed="3",
    )
    outcome = job.run(loaded, call)
    result = rerun(outcome, tmp_path)
    pd.testing.assert_frame_equal(result.folds, outcome.result.folds)
    assert len(result.folds) == 2
    assert "length" not in result.pipeline.included
    assert result.pipeline.normalize[AWKWARD] == "minmax"
    assert (result.pipeline.learner.degree, result.pipeline.learner.seed) == (2, 3)
    with zipfile.ZipFile(io.BytesIO(outcome.downloads["tables"])) as tables:
        assert tables.read("utilities.csv") == (tmp_path / "results/utilities.csv").read_bytes()
        assert str(tmp_path).encode() not in tables.read("report.csv")
    assert "<b>" not in str(outcome.view) + str(loaded.preview)


@pytest.mark.slow
def test_a_similarity_model_serves_as_features(upload, tmp_path):
    obs, catalog = psiz.datasets.load("simulated-colors")
    emb = psiz.fit(obs.subset(~obs.is_catch), catalog, n_dim=2, method="map")
    emb.save(model := tmp_path / "0.hdf5")
    job = PreferenceJob()
    ratings = upload(pd.DataFrame({"name": emb.labels, "rating": emb.z[:, 0]}), "liking.csv")
    embedding = Upload("model.hdf5", str(model))
    loaded = load(job, layout="Ratings or choices", objects=ratings, embedding=embedding)
    assert job.run(loaded, run_call(job, loaded)).result.test_accuracy > 0.9


@pytest.mark.parametrize(
    ("columns", "cell"),
    [
        ({"stimulus_1": "abc", "stimulus_2": "bca", "similarity": [1, 7, 3]}, "7.000"),
        ({"stimulus_1": "ab", "stimulus_2": "bc", "stimulus_3": "ca", "odd": "ca"}, "<td>c</td>"),
        ({"participant": "xxxyy", "stimulus": "abcab", "pile": "ppqrs"}, "c (pile 1)"),
    ],
)
def test_each_kind_has_a_preview(upload, columns, cell):
    frame = pd.DataFrame({name: list(values) for name, values in columns.items()})
    assert cell in str(load(SimilarityJob(), files=[upload(frame, "study.csv")]).preview)


def test_hidden_settings_have_no_effect():
    job = PreferenceJob()
    loaded = job.load(job.example)
    plain = repr(run_call(job, loaded))
    assert repr(run_call(job, loaded, learner__epochs="x", autoencoder__code_size="4")) == plain
    beginner = run_call(job, loaded, False, learner__gamma="2", feature__0="Leave out")
    assert repr(beginner) == repr(run_call(job, loaded, False))


def test_the_fields_cover_the_functions():
    def parameters(function):
        return set(inspect.signature(function).parameters)

    def names(*forms):
        return {field.name for form in forms for field in form}

    job = SimilarityJob()
    assert parameters(psiz.read) ^ names(job.file_options) == {"source", "verbose"}
    later = names(*(step.fields for step in job.later_steps))
    assert parameters(psiz.report.analyze) ^ later == {"obs", "catalog", "checkpoint", "save"}
    job, preference = PreferenceJob(), psiz.preference
    reading = names(job.load_step.fields, job.file_options)
    assert parameters(preference.read) ^ reading == {"layout", "id_column"}
    later = names(*(step.fields for step in job.later_steps))
    elsewhere = {"features", "pairs", "participant", "include", "exclude", "verbose"}
    assert parameters(preference.experiment) - later == elsewhere
    learners = parameters(preference.RankSVM) | parameters(preference.RankNet)
    for owner, wanted in [
        ("learner", learners),
        ("autoencoder", parameters(preference.Autoencoder)),
    ]:
        assert set(fields.take(dict.fromkeys(later), f"{owner}__")) == wanted - {"kernel", "seed"}


@given(st.text(), st.text())
def test_any_text_stays_a_string_in_the_script(file, name):
    line = Call("read", Upload(file, "elsewhere"), drop={name: [name]}).line("obs")
    (statement,) = ast.parse(line).body
    assert ast.literal_eval(statement.value.args[0]) == file
    assert ast.literal_eval(statement.value.keywords[0].value) == {name: [name]}


def test_entries_are_parsed():
    assert fields.assignments('query = top; references = a, "b, c"; group =') == {
        "query": ["top"],
        "references": ["a", "b, c"],
        "group": [],
    }
    assert fields.layer_sizes("0") == []
    for parse, text in [(fields.whole, "2.5"), (fields.number, "nan"), (fields.assignments, "a")]:
        with pytest.raises(ValueError, match=f"^Size: '{text}'"):
            fields.Field("size", "Size", parse).parse(text)


def test_only_uploaded_files_are_opened(tmp_path):
    named = {"files": lambda: [{"name": "a.csv", "datapath": str(tmp_path / "a.csv")}]}
    with pytest.raises(ValueError, match="was not uploaded"):
        wiring.entry(named, SimilarityJob.load_step.fields[0])


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def test_runs_take_turns_and_can_be_cancelled():
    has_run = threading.Event()

    def slow():
        with progress.track("Outer", 4) as advance:
            advance(1)
            with progress.track("Inner", 1) as inner:
                wait_until(lambda: inner(0))

    first = Task(slow)
    wait_until(lambda: first.fraction == 0.25)
    second, third = Task(has_run.set), Task(lambda: 1 / 0)
    wait_until(lambda: second.stage.startswith("Waiting"))
    assert first.stage == "Outer"
    for task in (second, first):
        task.cancel()
        wait_until(lambda task=task: task.is_done)
        assert (task.stage, task.error) == ("Cancelled", None)
    wait_until(lambda: third.is_done)
    assert isinstance(third.error, ZeroDivisionError)
    assert not has_run.is_set()


def test_a_run_collects_garbage_rarely_and_then_as_before():
    before = gc.get_threshold()
    task = Task(gc.get_threshold)
    wait_until(lambda: task.is_done)
    assert task.value[0] > 10 * before[0] and gc.get_threshold() == before
