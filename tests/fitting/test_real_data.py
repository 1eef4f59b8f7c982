"""Accuracy on public data, by the benchmark's splits. The bounds are the peers' results."""

import pandas as pd
import pytest

import psiz
from benchmarks import accuracy, studies
from psiz.fitting.prepare.default_model import SIMILARITIES
from psiz.models import compiled

pytestmark = pytest.mark.usefixtures("data_dir")


def scores(study, **options):
    return psiz.fit(study.train, **options).evaluate(study.test)


def test_birds():
    point, default = (scores(studies.birds(), **o) for o in [{"method": "map", "n_dim": 4}, {}])
    assert point["loss"] <= 1.719 + 0.02
    assert point["accuracy"] >= 0.808
    assert default["loss"] <= 1.706 - 0.005
    assert default["accuracy"] >= 0.820 - 0.005


@pytest.mark.parametrize("name", list(SIMILARITIES)[1:])
@pytest.mark.parametrize("method", ["map", pytest.param("bayes", marks=pytest.mark.slow)])
def test_every_similarity_fits_birds(name, method):
    result = scores(studies.birds(), similarity=name, method=method, n_dim=4)
    assert result["loss"] < 1.76
    assert result["accuracy"] > 0.805


@pytest.mark.slow
def test_one_seed_gives_one_result_however_often_it_is_traced():
    train, maps = studies.birds().train, set()
    for _ in range(8):
        compiled._functions.clear()
        maps.add(psiz.fit(train).z.tobytes())
    assert len(maps) == 1


@pytest.mark.parametrize(
    ("name", "peer_loss"), [("material", 0.449), ("faces-cfd36", 0.5665), ("alien-eggs", 0.4279)]
)
def test_triplet_sets(name, peer_loss):
    assert scores(studies.STUDIES[name]())["loss"] <= peer_loss


def test_individual_faces():
    assert scores(studies.faces(own_split=True), individual=True)["accuracy"] >= 0.765


def test_social_videos():
    assert scores(studies.social_videos())["accuracy"] >= 0.679


def test_lee_documents():
    assert scores(studies.lee_documents())["rmse"] <= 0.72


def test_kinship_from_ten_sorters():
    auc = pd.DataFrame(map(accuracy.kinship_auc, range(20))).mean()
    assert auc.wide >= auc.counts
    assert auc.default >= auc.classical
