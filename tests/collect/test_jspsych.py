"""The export, run by the real jsPsych. JATOS and Pavlovia are stand-ins for their scripts."""

import functools
import http.server
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import psiz
from psiz.cli import main
from tests.collect.screens import begin, choose, press, rows, seen
from tests.collect.studies import make_study, pictures

MODULES = Path(__file__).parents[2] / "node_modules"

JATOS = """window.jatos = {
    urlQueryParameters: { workerId: "=w1", group: "shape" },
    onLoad: (run) => setTimeout(run),
    appendResultData: async (text) => (window.appended = (window.appended ?? "") + text),
    submitResultData: async (text) => (window.submitted = text),
    endStudyAjax: async () => (window.isEnded = true),
};"""
PAVLOVIA = """var jsPsychPavlovia = class {
    static info = { name: "pavlovia", version: "1", parameters: {}, data: {} };
    constructor(jsPsych) { this.jsPsych = jsPsych; }
    trial(display, trial) {
        if (trial.command === "finish") window.submitted = this.jsPsych.data.get().csv();
        trial.completedCallback?.();
        setTimeout(() => this.jsPsych.finishTrial());
    }
};"""


def library(version):
    if not (package := MODULES / f"jspsych{version}").is_dir():
        pytest.skip("jsPsych is not installed; run `make node_modules`")
    return package


@contextmanager
def hosting(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize("version", [7, 8])
def test_on_jatos(open_page, tmp_path, version):
    conditions = '[conditions.hue]\n[conditions.shape]\nquestion = "By <shape>"'
    settings = {"n_trial": 1, "n_practice": 1, "n_catch": 1, "condition_parameter": "group"}
    folder = make_study(tmp_path, "4-rank-2", pictures(tmp_path / "pics"), conditions, **settings)
    psiz.collect.export(folder, out := tmp_path / "out", jspsych=library(version))
    (out / "jatos.js").write_text(JATOS)
    with hosting(out) as url:
        page = open_page(url)
        begin(page)
        choose(page, "Practice 1 of 1", 0, 1)
        press(page, "Start")
        page.get_by_text("By <shape>").wait_for()
        shown = [choose(page, f"{n} of 2", 3, 1) for n in (1, 2)]
        page.locator(".psiz-code").wait_for()
    assert page.evaluate("isEnded && appended === submitted")
    (file := tmp_path / "jatos_results.txt").write_text(page.evaluate("submitted"), "utf-8")
    obs = psiz.read(file, verbose=False)[0]
    assert [row[:3] for row in rows(obs)] == [[each[0], each[4], each[2]] for each in shown]
    assert (*obs.agent_labels, *obs.group_labels, *obs.is_catch) == ("=w1", "shape", False, True)


@pytest.mark.slow
def test_on_pavlovia(open_page, tmp_path):
    folder, out = make_study(tmp_path, "rate", n_trial=2, scale=[0, 9]), tmp_path / "out"
    psiz.collect.export(folder, out, platform="pavlovia", jspsych=library(7))
    (out / "lib").mkdir()
    (out / "lib" / "jspsych-7-pavlovia-2022.1.1.js").write_text(PAVLOVIA)
    with hosting(out) as url:
        page = open_page(url + "?participant=007")
        begin(page)
        shown = [choose(page, "1 of 2", 0), choose(page, "2 of 2", 6)]
        page.locator(".psiz-code").wait_for()
    (file := tmp_path / "data.csv").write_text(page.evaluate("submitted"), "utf-8", newline="")
    obs = psiz.read(file, verbose=False)[0]
    assert (rows(obs), obs.rating.tolist(), obs.scale) == (shown, [0, 6], (0, 9, 1))
    assert list(obs.agent_labels) == ["007"]


@pytest.mark.slow
def test_from_a_folder_the_answers_are_a_download(open_page, tmp_path):
    folder, out = make_study(tmp_path, "3-sort", n_trial=1), tmp_path / "out"
    psiz.collect.export(folder, out, jspsych=library(8))
    page = open_page((out / "index.html").as_uri())
    begin(page)
    shown = seen(page, "1 of 1")
    page.locator(".psiz-card").first.focus()
    for key in ["n", "n", "1", "Enter"]:
        page.keyboard.press(key)
    with page.expect_download() as download:
        press(page, "Download my answers")
    download.value.save_as(tmp_path / "answers.json")
    obs = psiz.read(tmp_path / "answers.json")[0]
    assert rows(obs) == [shown] and obs.pile.tolist() == [[0, 1, 0]]


def test_the_export_hides_file_names_and_says_what_it_lacks(tmp_path, capsys):
    folder = make_study(tmp_path, stimuli=pictures(tmp_path / "pictures"), selection="active")
    with pytest.raises(SystemExit, match="0"), pytest.warns(match="trials are random"):
        main(["collect", "export", str(folder)])
    assert "needs jsPsych" in capsys.readouterr().out
    names = [file.name for file in (folder / "jspsych" / "stimuli").iterdir()]
    assert len(names) == 12 and not any("hue" in name for name in names)
    with pytest.raises(ValueError, match="folder of its own"):
        psiz.collect.export(folder, folder, overwrite=True)
    with pytest.raises(ValueError, match="jspsych must be"):
        psiz.collect.export(folder, tmp_path / "out", jspsych=folder / "study.toml")
