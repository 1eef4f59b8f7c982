"""The notebooks run in a real kernel, with no noise, and show what they promise."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"
LOG_LINE = re.compile(r"warning|absl|tensorflow|^[IWEF]\d{4} |%\|", re.IGNORECASE | re.MULTILINE)

# What each notebook's text claims, checked in its kernel afterwards.
CLAIMS = {
    "first_embedding": """
assert list(people.participant[people.flagged]) == ["sim07", "sim22"]
assert analysis.scores.loss.item() < 0.7 * analysis.scores.chance_loss.item()
""",
    "experts_and_novices": """
assert compared.p_value <= 0.001
np.testing.assert_allclose(weights["expert / novice"], weights["true ratio"], rtol=0.2)
points = [np.vstack([each.get_offsets() for each in ax.collections]) for ax in axes]
novices, experts = np.ptp(points, axis=1)
assert novices[0] > 2 * experts[0] and experts[1] > 2 * novices[1]
""",
    "from_map_to_paper": """
assert explained.table.r2["random"] < 0.02 and explained.table.accuracy["family"] > 0.9
assert compared.table.accuracy_low["map"] > compared.table.accuracy_high.drop("map").max()
assert clusters.table.stability.min() > 0.85
assert (pd.crosstab(birds.family, clusters.labels) > 0).sum(axis=1).max() > 1
""",
    "fewer_judgments": """
assert losses["with features"][1000] < losses["judgments alone"][1500], losses
assert accuracy > 0.65 and more.is_judged.sum() == 80
""",
    "planning_a_study": """
assert plan.needed().hours_high.max() < 10
assert curves.active.iloc[-1] > 0.85
assert psiz.generators.read_docket("planned-round-1.csv").n_trial == 600
""",
}


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", nbformat.NO_CONVERT)


def test_notebooks_are_kept_without_outputs():
    assert {path.stem for path in FOLDER.glob("*.ipynb")} == set(CLAIMS)
    for name in CLAIMS:
        nbformat.validate(notebook := read(name))
        assert not any(
            cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", CLAIMS)
def test_a_notebook(name, tmp_path, monkeypatch, request):
    if name == "from_map_to_paper":  # which would download its data
        monkeypatch.setenv("PSIZ_DATA", str(request.getfixturevalue("data_dir")))
    # A user's kernel has none of these. With the last, what C++ logs would not reach the cells.
    for setting in ("MPLBACKEND", "TF_CPP_MIN_LOG_LEVEL", "PYTEST_CURRENT_TEST"):
        monkeypatch.delenv(setting, raising=False)
    monkeypatch.chdir(tmp_path)
    notebook = read(name)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[name]))
    NotebookClient(notebook, timeout=600).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    shown = [output.get("data") or {"text/plain": output.text} for output in outputs]
    texts = [data.get("text/plain", "") for data in shown if "image/png" not in data]
    assert not [text for text in texts if LOG_LINE.search(text) or text.startswith("<")]
    assert sum("image/png" in data for data in shown) >= 2
