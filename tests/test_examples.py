"""The code of the README, of the manual's walk-throughs and of every example runs as written."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.spatial.distance import pdist

import psiz
from tests.own_kind import scratch_registry

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


def run_blocks(page):
    """Run a page's Python blocks in turn, and yield the names defined after each."""
    names = {"__name__": "__main__"}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(block, names)
        yield SimpleNamespace(**names)


def test_the_readme(capsys):
    assert list(run_blocks("README.md"))
    assert "held out" in capsys.readouterr().out


@pytest.mark.slow
def test_the_first_page():
    (page,) = run_blocks("docs/index.md")
    assert page.emb.n_dim == 3 and pyplot.get_fignums()


@pytest.mark.slow
def test_fitting():
    default, by_hand = run_blocks("docs/fitting.md")
    assert np.corrcoef(pdist(default.emb.z), pdist(by_hand.emb.z))[0, 1] > 0.9


@pytest.mark.slow
def test_understanding_a_fit(capsys):
    *_, page = run_blocks("docs/understanding-a-fit.md")
    assert "held out" in capsys.readouterr().out
    assert page.ratio.shape == (1000,) and page.ratio.max() < 1  # red is nearer pink than navy


@pytest.mark.slow
def test_comparing_groups():
    (page,) = run_blocks("docs/groups.md")
    assert page.result.p_value < 0.01 and pyplot.get_fignums()


def test_coming_from_psiz():
    (page,) = run_blocks("docs/from-psiz.md")
    # PsiZ 0.13.1 lists outcome 5 of three references as the third, the second, then the first.
    assert page.obs.stimulus_set.tolist() == [[0, 1, 2, 3], [1, 2, 0, 3]]


@pytest.mark.slow
def test_coming_from_cblearn():
    (page,) = run_blocks("docs/from-cblearn.md")
    assert np.corrcoef(pdist(page.emb.z), pdist(page.points))[0, 1] > 0.95


@pytest.mark.slow
def test_coming_from_mds():
    (page,) = run_blocks("docs/from-mds.md")
    assert page.emb.n_dim == 2 and page.fit.stress < 0.08 and page.r > 0.95
    assert page.scree.table.stress[0] > 2 * page.scree.table.stress[1]


@pytest.mark.slow
@scratch_registry()
def test_extending():
    _, similarity, layer, _, _, kind = run_blocks("docs/extending.md")
    assert layer.by_angle["loss"] < layer.by_distance["loss"] - 0.02
    assert similarity.emb.theta["radius"] == pytest.approx(3, abs=0.5)
    assert kind.emb.n_dim == 2 and psiz.planning.recovery(kind.emb, kind.truth) > 0.9

    person = np.arange(kind.obs.n_trial) % 10
    kind.obs.replace(agent_id=person, group_id=person % 2).save("trials.hdf5")
    docket = psiz.generators.RandomRank(20).generate(500, seed=1)
    ranks = psiz.agents.RankAgent(kind.truth).simulate(docket, seed=1)
    joint = psiz.fit([psiz.trials.load("trials.hdf5"), ranks], n_restart=2)
    assert joint.w.shape == (2, 2) and psiz.planning.recovery(joint, kind.truth) > 0.9

    analysis = psiz.report.analyze(kind.obs.replace(agent_id=person))
    assert analysis.scores.accuracy.item() > 0.75 and not analysis.participants.flagged.any()
    assert "threepairs" in analysis.page().render()


def _is_the_bundled_file(_):
    bundled = ROOT / "psiz" / "datasets" / "simulated-colors.csv"
    return pd.read_csv("simulated-colors.csv").equals(pd.read_csv(bundled))


# What each example has to have found, from the names that it leaves.
RESULTS = {
    "active_loop": lambda e: psiz.planning.recovery(e.emb, e.truth) > 0.75,
    "choose_dimensions": lambda e: e.result.best == 3 and Path("dimensions.png").exists(),
    "evaluate_models": lambda e: e.results.ranking().index[0] == "LogicOrAtmosphere",
    "four_tasks": lambda e: e.r2 > 0.8 and e.emb.n_dim == 2,
    "hand_built_model": lambda e: psiz.load("my_embedding").evaluate(e.test)["accuracy"] > 0.8,
    "learn_preferences": lambda e: "difficulty" in e.result.selected_features,
    "make_simulated_colors": _is_the_bundled_file,
    "novices_and_experts": lambda e: np.allclose(
        (e.emb.w[0] / e.emb.w[1])[e.fitted_axis], e.weights[0] / e.weights[1], rtol=0.3
    ),
    "plan_a_study": lambda e: e.plan.needed().sort_values("n_trial").design.iloc[0] == "8-rank-2",
    "plot_gallery": lambda e: e.emb.n_dim == 3 and Path("plots.png").exists(),
    "predict_from_gaze": lambda e: e.result.p_value < 0.05,
    "quick_start": lambda e: e.emb.n_dim == 3 and e.scores["accuracy"] > 0.8,
    "read_your_own_file": lambda e: e.obs.n_trial == 3 and len(e.obs.reading.left_out) == 3,
}


@pytest.mark.slow
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example(path, monkeypatch):
    monkeypatch.setattr("sys.argv", [str(path)])
    assert RESULTS[path.stem](SimpleNamespace(**runpy.run_path(str(path), run_name="__main__")))
