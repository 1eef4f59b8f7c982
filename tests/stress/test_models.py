"""Every kind of model predicts the same after saving. For trials, see tests/trials."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import psiz
from psiz import preference
from psiz.fitting.prepare.default_model import SIMILARITIES
from tests import oracle
from tests.building import known

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=6)
SEEDS = st.integers(0, 999)
Z = oracle.points(10, 2)
SIMULATE = {
    "rank": oracle.rank,
    "oddoneout": oracle.odd_one_out,
    "rate": oracle.rate,
    "sort": oracle.sort,
}

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")


def reloaded(model, load, folder):
    model.save(folder / "model", overwrite=True)
    return load(folder / "model")


@given(st.lists(TEXT, min_size=1, max_size=8, unique=True), st.data())
def test_a_catalog(tmp_path_factory, labels, data):
    def one_each(values):
        return data.draw(st.none() | st.lists(values, min_size=len(labels), max_size=len(labels)))

    classes = data.draw(st.dictionaries(st.integers(0, 3), TEXT))
    ids = data.draw(st.permutations(range(len(labels))))
    catalog = psiz.catalog.Catalog(
        ids, one_each(TEXT), one_each(st.integers(-1, 3)), classes, labels=labels
    )
    copy = reloaded(catalog, psiz.catalog.load, tmp_path_factory.getbasetemp())
    pd.testing.assert_frame_equal(copy.stimuli, catalog.stimuli)
    assert copy.class_label == classes


@pytest.mark.parametrize("kind", ["rank", "oddoneout", "sort"])
@settings(max_examples=5)
@given(st.sampled_from(list(SIMILARITIES)), st.sampled_from([1.0, 2.0]), SEEDS, st.data())
def test_a_model_built_by_hand(tmp_path_factory, kind, similarity, rho, seed, data):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(10, rng.integers(1, 4)))
    attention = data.draw(st.sampled_from([None, rng.uniform(0.5, 2, (2, z.shape[1]))]))
    emb = known(z, kind, similarity, {}, rho, attention, mask_zero=data.draw(st.booleans()))
    obs = SIMULATE[kind](z, 6, group_id=np.arange(6) % 2)
    copy = reloaded(emb, psiz.load, tmp_path_factory.getbasetemp())
    np.testing.assert_array_equal(copy.log_prob(obs), emb.log_prob(obs))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["bayes", "map"])
@pytest.mark.parametrize("kind", [*SIMULATE, "joint"])
def test_a_fit(tmp_path, kind, method):
    people = {"agent_id": np.arange(120) % 4, "agent_labels": ["007", "7", "雀", ""]}
    groups = {"group_id": np.arange(120) % 2, "group_labels": ["=1+1", "NA"]}
    fields = people | groups | {"stimulus_labels": [f"é/{n}" for n in range(10)]}
    parts = [SIMULATE[name](Z, 120, **fields) for name in (SIMULATE if kind == "joint" else [kind])]
    emb = psiz.fit(parts, n_dim=2, method=method, individual=kind in ("rank", "joint"))
    copy = reloaded(reloaded(emb, psiz.load, tmp_path), psiz.load, tmp_path)
    for obs in parts:
        np.testing.assert_array_equal(copy.log_prob(obs), emb.log_prob(obs))
    pd.testing.assert_frame_equal(copy.to_frame(), emb.to_frame())
    assert repr(copy.summary()) == repr(emb.summary())


@pytest.mark.parametrize(
    "learner",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in ("ranknet", "backpropagation")))
        for name in preference.LEARNERS
    ],
)
@settings(max_examples=4)
@given(
    st.lists(TEXT.filter(str.strip), min_size=3, max_size=3, unique=True),
    st.sampled_from(["zscore", "minmax", "none"]),
    SEEDS,
)
def test_a_preference_model(tmp_path_factory, learner, names, normalize, seed):
    rng = np.random.default_rng(seed)
    columns = [rng.normal(size=15), rng.normal(size=15), pd.Categorical(np.resize(names, 15))]
    features = pd.DataFrame(dict(zip(names, columns, strict=True)))
    pairs = oracle.shown(15, 40, 2, rng)
    options = {"learner": learner, "normalize": normalize, "evaluation": "none"}
    model = preference.experiment(features, pairs, **options).model
    copy = reloaded(model, preference.load, tmp_path_factory.getbasetemp())
    np.testing.assert_array_equal(copy.predict(features), model.predict(features))
