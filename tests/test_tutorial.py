"""The tutorial runs as written: with its simulated participants, and with answers sent online."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

from tests.collect.studies import Participant, request, serving

PAGE = (Path(__file__).parent.parent / "docs/tutorial.md").read_text("utf-8")
DRAW, PLAN, SET_UP, READ, SIMULATE, *ANALYSE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
N_PARTICIPANT, N_TRIAL = 24, 33

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


def run(names, *blocks):
    for block in blocks:
        exec(block, names)
    return names


def check_results(names):
    analysis = names["analysis"]
    assert analysis.emb.n_dim == 2
    assert analysis.scores.accuracy.item() > 0.8
    r2 = analysis.explanation.table.r2
    assert min(r2["hue"], r2["width"]) > 0.9 and r2["tilt"] < 0.1
    assert "hue" in names["ax"].get_xlabel()
    assert Path("figure-1.pdf").read_bytes().startswith(b"%PDF")
    assert f"{N_PARTICIPANT} participants" in Path("methods.txt").read_text("utf-8")


def test_with_simulated_participants():
    names = run({}, DRAW, PLAN, SIMULATE, *ANALYSE)
    assert 1 <= N_PARTICIPANT * N_TRIAL / names["plan"].needed().n_trial.item() <= 3
    assert not names["analysis"].participants.flagged.any()
    check_results(names)


def test_with_participants_online():
    names, rng = run({}, DRAW, SET_UP), np.random.default_rng(0)
    felt = names["attributes"][["hue", "width"]] * [8, 6]
    by_pixels = {Image.open(f"pictures/{label}").tobytes(): z for label, *z in felt.itertuples()}
    seen = {}

    def look(name):
        if name not in seen:
            picture = Image.open(io.BytesIO(request(server, f"/{name}").body))
            seen[name] = by_pixels[picture.tobytes()]
        return seen[name]

    def choose(stimuli):
        query, *references = np.array([*map(look, stimuli)])
        distance = np.linalg.norm(references - query, axis=1)
        return np.argsort(distance - rng.gumbel(size=8) - 99 * (distance == 0))[:2].tolist()

    with serving("study") as server:
        for _ in range(N_PARTICIPANT):
            Participant(server).join().finish(choose)
    check_results(run(names, READ, *ANALYSE))
    assert Path("results/figures/map-images.pdf").exists()
