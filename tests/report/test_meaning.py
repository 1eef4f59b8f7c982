"""`explain`, `compare` and `cluster` as commands, and within a study's report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.colors import to_rgb

import psiz
from psiz.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meaning")
    labels = psiz.datasets.load("simulated-colors")[1].labels
    rgb = pd.DataFrame(map(to_rgb, labels), labels, ["red", "<b>$green$", "=blue"])
    rgb.to_csv(folder / "rgb.csv")
    rgb.red.to_csv(folder / "red.csv")
    options = "--n-dim 3 --attributes rgb.csv --model rgb.csv --model R=red.csv --n-cluster 4"
    assert run(folder, f"fit simulated-colors --out r {options}") == 0
    return folder


def run(folder, line):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stopped:
        patch.chdir(folder)
        main(line.split())
    return stopped.value.code


def test_the_report_has_a_section_for_each_input(folder):
    html = (folder / "r/report.html").read_text()
    page = BeautifulSoup(html, "html.parser")
    assert {"Attributes", "Comparison with models", "Clusters"} <= {h.text for h in page("h2")}
    assert "<b>$green$" in page.text and not page("b") and "sim07" not in html
    assert pd.read_csv(folder / "r/attributes.csv").r2.min() > 0.5
    accuracy = pd.read_csv(folder / "r/comparison.csv", index_col="model").accuracy
    assert accuracy["rgb"] > accuracy["R"] > 0.5
    assert len(pd.read_csv(folder / "r/clusters.csv")) == 4


def test_every_figure_also_comes_as_pdf_and_svg_with_text(folder):
    stems = [{path.stem for path in folder.glob(f"r/figures/*.{s}")} for s in ("png", "pdf", "svg")]
    assert stems[0] == stems[1] == stems[2] > {"map", "attributes", "dendrogram"}
    assert ">&lt;b&gt;$green$</text>" in (folder / "r/figures/attributes.svg").read_text()
    pdf = (folder / "r/figures/map.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_the_commands_agree_with_the_report(folder, capsys):
    assert run(folder, "explain r rgb.csv --out e") == 0
    assert (folder / "e/attributes.csv").read_text() == (folder / "r/attributes.csv").read_text()
    assert run(folder, "cluster r --n-cluster 4") == 0 and "4 clusters" in capsys.readouterr().out
    assert run(folder, "compare r --model rgb.csv") == 0
    assert "the embedding's distances" in capsys.readouterr().out
    assert run(folder, "compare simulated-colors --model map=r --n-bootstrap 20") == 0
    assert "flattered" in capsys.readouterr().out
    assert (
        run(folder, "cluster r --out r --overwrite") == 1 and Path(folder, "r/model.hdf5").exists()
    )


def test_a_table_that_matches_nothing_is_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr(psiz, "fit", None, raising=False)
    obs, catalog = psiz.datasets.load("simulated-colors")
    table = pd.DataFrame({"x": range(6)}, [*"abcdef"])
    for options in [{"attributes": table}, {"models": {"m": table}}]:
        with pytest.raises(ValueError, match="names none of the stimuli"):
            psiz.report.analyze(obs, catalog, **options)


def test_a_fit_is_kept_where_its_map_cannot_be_clustered():
    obs = psiz.trials.RateObservations(np.transpose(np.triu_indices(4, 1)), [1, 2, 3, 4, 5, 6])
    analysis = psiz.report.analyze(obs, n_dim=1, method="map", clusters=True)
    assert analysis.clusters is None and "The report has no clusters." in analysis.summary()
