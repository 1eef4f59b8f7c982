"""The code of the README, of the manual's walk-throughs and of every example runs as written."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.spatial.distance import pdist

import psiz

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


def test_coming_from_psiz():
    (page,) = run_blocks("docs/from-psiz.md")
    # PsiZ 0.13.1 lists outcome 5 of three references as the third, the second, then the first.
    assert page.obs.stimulus_set.tolist() == [[0, 1, 2, 3], [1, 2, 0, 3]]


@pytest.mark.slow
def test_coming_from_cblearn():
    (page,) = run_blocks("docs/from-cblearn.md")
    assert np.corrcoef(pdist(page.emb.z), pdist(page.points))[0, 1] > 0.95


@pytest.mark.slow
@mock.patch.dict("psiz.trials.base._classes")  # other tests must not meet the new kind
@mock.patch.dict(psiz.trials.KINDS)
def test_extending():
    _, similarity, _, _, kind = run_blocks("docs/extending.md")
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
    assert "quadruplet" in analysis.page().render()


@pytest.mark.slow
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example(path, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out or any(tmp_path.iterdir())
