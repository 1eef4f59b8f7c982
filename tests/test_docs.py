"""The manual agrees with the code, and builds into a site."""

import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import psiz

ROOT = Path(__file__).parent.parent

LIMITS = {
    "A file of judgments, unpacked": "readers.tabular.files:MAX_FILE_BYTES",
    "Columns in a table": "readers.tabular.parsing:MAX_COLUMNS",
    "Cells in a table": "readers.tabular.parsing:MAX_CELLS",
    "Trials that a column of counts adds up to": "readers.layouts.kinds.rank:MAX_COUNTED_TRIALS",
    "Stimuli": "_internal.checks:MAX_STIMULI",
    "References in a rank trial": "trials:RankObservations.max_present",
    "Unranked choices in a rank trial": "trials.rank:MAX_UNRANKED_SELECT",
    "Outcomes of one trial, when all are listed": "trials.rank:MAX_OUTCOMES",
    "Stimuli in an odd-one-out trial": "trials:OddOneOutObservations.max_present",
    "Cards in a sort": "trials:SortObservations.max_present",
    "Stimuli in an arrangement": "trials:ArrangeObservations.max_present",
    "Stimuli in a raw table": "trials.pair_means:MAX_TABLE_STIMULI",
    "Dimensions": "fitting.optimize.dimension_selection:MAX_DIMENSIONS",
    "Features, counting each category": "features.coding:MAX_COLUMNS",
    "Groups": "fitting.prepare.default_model:MAX_GROUPS",
    "Stimuli in a full similarity matrix": "utils.matrices:MAX_MATRIX_STIMULI",
    "Attributes to explain, counting each category": "analysis.attributes:MAX_COLUMNS",
    "Stimuli in a comparison": "analysis.comparison:MAX_STIMULI",
    "Participants times coordinates, to compare groups": "analysis.groups:MAX_GRADIENT_VALUES",
    "Stimuli to cluster": "analysis.clusters:MAX_STIMULI",
    "Stimuli in a plan": "planning.budget:MAX_STIMULI",
    "Stimuli shown over a whole random docket": "generators.uniform:MAX_CELLS",
    "Trials in an active round": "generators.active:MAX_TRIALS",
    "Stimuli in an active odd-one-out trial": "generators.active:MAX_ODD_PRESENT",
    "Participants in a study": "collect.limits:MAX_PARTICIPANTS",
    "Trials of one participant": "collect.limits:MAX_TRIALS",
    "Stimuli on one screen": "collect.limits:MAX_SHOWN",
    "Bytes in a stimulus's file": "collect.limits:MAX_STIMULUS_BYTES",
    "Bytes in a request's body": "collect.limits:MAX_BODY_BYTES",
    "Seconds to send that body": "collect.limits:MAX_UPLOAD_SECONDS",
    "Characters in a link's parameter": "collect.limits:MAX_PARAMETER_LENGTH",
    "Open connections": "collect.limits:MAX_CONNECTIONS",
    "Requests of one session in a minute": "collect.limits:MAX_REQUESTS_PER_MINUTE",
    "New sessions in a minute": "collect.limits:MAX_NEW_SESSIONS_PER_MINUTE",
    "Possible answers to a rank trial in an evaluation": "evaluation.observations:MAX_OPTIONS",
    "Categories of a nominal feature": "preference.features:MAX_CATEGORIES",
    "Coded feature values in a training set": "preference.preprocess:MAX_CELLS",
    "Pairs that `memory` gives": "preference.pairs:MAX_LISTED_PAIRS",
    "Units in a network's layer": "preference.dense:MAX_UNITS",
    "Trials for the gaze SVM": "gaze.prediction:MAX_SVM_TRIALS",
    "An HDF5 file, unpacked": "_internal.storage:MAX_FILE_BYTES",
}


def pages():
    return {page: page.read_text("utf-8") for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def test_the_limits_page_agrees_with_the_code():
    rows = re.findall(r"^\| (.+) \| ([\d,]+)( GiB)? \|$", pages()[ROOT / "docs/limits.md"], re.M)
    stated = {what: int(n.replace(",", "")) * (2**30 if gib else 1) for what, n, gib in rows}
    stated["References in a rank trial"] += 1  # the query
    assert stated == {what: pkgutil.resolve_name(f"psiz.{name}") for what, name in LIMITS.items()}


def test_links_lead_somewhere():
    notebooks = {path: path.read_text("utf-8") for path in ROOT.glob("notebooks/*.ipynb")}
    for page, text in (pages() | notebooks).items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_name_in_the_manual_exists():
    names = re.findall(r"(?<![\w./-])psiz(?:\.\w+)+", " ".join(pages().values()))
    originals = ("psiz.data.", "psiz.mplot")  # PsiZ 0.13's
    for name in sorted({name for name in names if not name.startswith(originals)}):
        pkgutil.resolve_name(name)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Built from a copy, since the build writes the API pages beside the others."""
    copy = tmp_path_factory.mktemp("manual")
    for folder in ("docs", "examples", "notebooks"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("api"))
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "docs", "site"]
    build = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    assert (build.returncode, build.stderr) == (0, "")
    pages = (copy / "site").rglob("*.html")
    return [BeautifulSoup(page.read_text("utf-8"), "html.parser") for page in pages]


@pytest.mark.slow
def test_the_reference_has_every_public_name(site):
    documented = {tag["id"] for page in site for tag in page.select("dt[id]")}
    modules, missing = [psiz], []
    for module in modules:
        for name in getattr(module, "__all__", []):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if isinstance(value, type(psiz)):
                modules.append(value)
            elif callable(value) and path not in documented:
                missing.append(path)
    assert len(modules) > 20 and not missing


@pytest.mark.slow
def test_the_site_loads_nothing_from_the_network(site):
    loaded = [tag for page in site for tag in page.select("[src], link[rel=stylesheet]")]
    assert loaded and not [tag for tag in loaded if "//" in (tag.get("src") or tag["href"])]
