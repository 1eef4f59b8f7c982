import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import psiz
from psiz.analysis import fitter
from psiz.report import analyze, study_files
from psiz.trials import RankObservations, RateObservations, SortObservations
from tests import oracle
from tests.preprocess.simulated import KINDS, simulate, true_map

AWKWARD = [
    "=1+1",
    "$x$",
    "<b>",
    "$\\frac{$",
    "_hidden",
    "雀",
    "שלום",
    "label",
    "007",
    "7",
    "NA",
    "-a",
]
QUICK = {"method": "map", "n_dim": 2}


@pytest.fixture
def fits(monkeypatch):
    """The trials and options of every call of psiz.fit."""
    calls, real = [], psiz.fit

    def spy(parts, catalog, **options):
        calls.append((parts, options))
        return real(parts, catalog, **options)

    monkeypatch.setattr(psiz, "fit", spy)
    return calls


def text_of(analysis):
    return BeautifulSoup(analysis.page().render(), "html.parser").get_text(" ")


def test_scores_are_those_of_fresh_fits_without_the_held_out_people(fits):
    obs = simulate("rank", guessers=[3])
    analysis = analyze(obs, **QUICK)
    assert len(fits) <= 10 and not any("init" in options for _, options in fits)
    log_prob = []
    for (train,), _ in fits[:5]:
        test = obs.subset(~np.isin(obs.agent_id, train.agent_id))
        log_prob.extend(psiz.fit([train], None, **QUICK).log_prob(test))
    scores = analysis.scores.iloc[0]
    assert scores.n_trial == len(log_prob) == len(obs)
    assert scores.loss == pytest.approx(-np.mean(log_prob), rel=1e-4)
    assert scores.chance_loss == pytest.approx(np.log(3))
    assert analysis.emb.record.n_trial == {"rank": 800}
    assert "'p3'. Nobody was excluded" in str(analysis)


def test_excluding_is_explicit_and_recorded():
    obs, catalog = simulate("rank", guessers=[3]), psiz.catalog.Catalog(labels=AWKWARD)
    analysis = analyze(obs, catalog, exclude="p0", exclude_flagged=True, **QUICK)
    table = analysis.participants
    assert table.participant[table.excluded].tolist() == ["p0", "p3"]
    assert analysis.emb.record.n_trial == {"rank": 640} and analysis.scores.n_trial[0] == 640
    assert "1 was flagged, of whom 1 was excluded" in analysis.methods
    assert "1 participant on other grounds. That left 640 rank trials from 8" in analysis.methods


def test_the_folder_keeps_labels_as_text(tmp_path):
    people = [*AWKWARD[:9], "<script>"]
    obs = simulate("rank", stimulus_labels=AWKWARD, agent_labels=people, guessers=[9])
    analysis = analyze(obs, title="<i>", seed=5, **QUICK)
    analysis.save(tmp_path)
    for name, column in [("embedding", AWKWARD), ("similarity", AWKWARD), ("participants", people)]:
        cells = pd.read_csv(tmp_path / f"{name}.csv", dtype=str, keep_default_na=False).iloc[:, 0]
        assert cells[0] == "'=1+1" and list(map(psiz.export.unguard, cells)) == column
    matrix = pd.read_csv(tmp_path / "similarity.csv").iloc[:, 1:]
    assert np.allclose(matrix, psiz.load(tmp_path / "model.hdf5").similarity_matrix(), atol=1e-5)
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.find(["b", "i", "script"])
    assert all(image["src"].startswith("data:") for image in page("img"))
    assert len(page("img")) == len(list(tmp_path.glob("figures/*.png"))) == 7
    assert all(words in page.text for words in ["<i>", psiz.__version__, "seed=5", "chance"])
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite"):
        analysis.save(tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_killed_analysis_resumes(tmp_path, monkeypatch, fits):
    monkeypatch.setattr(fitter, "LONG_FIT", 100)
    obs, folder = simulate("rank"), tmp_path / "progress"

    def stop(description, done, total):
        if description == "Held-out fits" and done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), psiz.progress.listen(stop):
        analyze(obs, checkpoint=folder, **QUICK)
    resumed = analyze(obs, checkpoint=folder, **QUICK)
    assert len(fits) == 10 and not folder.exists()
    pd.testing.assert_frame_equal(resumed.scores, analyze(obs, **QUICK).scores)


@pytest.mark.slow
def test_all_kinds_together_with_groups_and_individuals(tmp_path):
    parts = [simulate(kind, guessers=[1]) for kind in KINDS]
    parts = [obs.replace(group_id=obs.agent_id % 2 * 3) for obs in parts]
    analysis = analyze(parts, n_dim=2, individual=True)
    assert analysis.scores.kind.tolist() == KINDS
    assert (analysis.scores.loss < analysis.scores.chance_loss).all()
    assert analysis.participants.flagged.tolist() == [n == 1 for n in range(10)]
    names = {path.name for path in analysis.save(tmp_path)}
    assert {"group-attention.png", "participant-attention.png", "attention.csv"} <= names


@pytest.mark.slow
def test_unplaced_and_disconnected_stimuli_on_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(study_files, "MAX_MATRIX_STIMULI", 20)
    obs = simulate("rank", true_map(n_dim=1), agent_id=None, agent_labels=None)
    obs = obs.replace(stimulus_set=obs.stimulus_set + 13 * (np.arange(800) % 2)[:, None])
    analysis = analyze(obs, method="map", n_dim=1)
    names = {path.name for path in analysis.save(tmp_path)}
    assert {"map.png", "map-2.png", "neighbors.csv"} <= names and "similarity.csv" not in names
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    for words in ["disconnected", "not placed", "5 folds of trials", "name no participants"]:
        assert words in report


@pytest.mark.slow
@pytest.mark.parametrize(
    "obs",
    [
        RankObservations([[0, 1, 2]]),
        RankObservations([[0, 1, 2], [1, 2, 3], [3, 0, 1]], agent_id=[0, 1, 2]),
        RateObservations([[0, 1], [1, 2]], [1, 5], agent_id=[0, 0]),
        SortObservations([[0, 1, 2, 3]], [[0, 0, 1, 1]], agent_id=[0]),
        simulate("rank", n_each=20, guessers=range(10)),
    ],
    ids=["one trial", "three people", "two ratings", "one sort", "noise"],
)
def test_next_to_no_information_gives_an_honest_report(obs, tmp_path):
    analysis = analyze(obs)
    analysis.save(tmp_path)
    assert not analysis.participants.flagged.any()
    assert analysis.more_trials.answer != "little"
    assert "nan" not in str(analysis).split() + text_of(analysis).split()


def test_arrangements_and_quadruplets_are_fitted_together_and_checked():
    truth, parts = psiz.agents.ground_truth(oracle.points(12, 2)), []
    for design, n_trial in [("8-arrange", 4), ("quadruplets", 40)]:
        dockets = [psiz.generators.for_design(design, 12).generate(n_trial, n) for n in range(10)]
        people = [psiz.agents.Agent(truth, agent_id=n, sensitivity=n > 0) for n in range(10)]
        answers = (each.simulate(dockets[n], seed=n) for n, each in enumerate(people))
        parts.append(psiz.trials.stack(answers))
    analysis = analyze(parts, exclude_flagged=True, **QUICK)
    assert analysis.participants.query("excluded").participant.tolist() == ["0"]
    assert psiz.planning.recovery(analysis.emb, truth) > 0.8
    kept = parts[0].subset(parts[0].agent_id > 0)
    assert str(psiz.analysis.stress(analysis.emb, kept)) in text_of(analysis)
    raw = study_files.files(analysis)["raw-arrange.csv"]
    np.testing.assert_allclose(raw.iloc[:, 1:], kept.raw_table())


def test_a_napping_tables_columns_do_not_name_people_in_the_report():
    names = [f"{name}{axis}" for name in ("Annabel", "Bodhi", "Cyrus") for axis in "XY"]
    table = pd.DataFrame(np.tile(oracle.points(8, 2), 3), columns=names).assign(AnnabelNote="dry")
    table.iloc[0, :2] = np.nan
    obs = psiz.read(table.assign(product=[*"abcdefgh"]), verbose=False)[0]
    assert "Annabel" not in analyze(obs, **QUICK).page().render()
