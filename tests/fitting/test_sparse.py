"""Sparse dimensions: the formulas, recovery, and everything else that takes such a fit."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from PIL import Image

import psiz
from psiz import analysis, visualize
from psiz.cli import main
from psiz.fitting.optimize import sparse_dimensions
from psiz.fitting.optimize.checkpoint import Checkpoint
from psiz.keras import layers
from psiz.utils.sparse_dimensions import column_correlations, matched_dimensions
from psiz.visualize.style import new_axes
from tests import oracle
from tests.building import through_keras

Z = oracle.sparse_points(32, 4)
LABELS = [f"thing {n}" for n in range(len(Z))]


def fit(obs, *args, **options):
    return psiz.fit(obs, *args, geometry="sparse", verbose=0, **options)


def recovery(z, found):
    """Each true dimension's correlation with the best of those found."""
    return np.corrcoef(z.T, found.T)[: z.shape[1], z.shape[1] :].max(axis=1)


@pytest.fixture(scope="module")
def obs():
    person = np.arange(6000) % 12
    groups = {"group_id": person % 2, "group_labels": ["young", "old"]}
    return oracle.sparse_choices(Z, 6000, stimulus_labels=LABELS, agent_id=person, **groups)


@pytest.fixture(scope="module")
def emb(obs):
    return fit(obs, n_restart=2)


@pytest.mark.parametrize("n_stimuli", [8, 200])  # by the table of pairs, and by gathering
def test_probabilities_are_the_oracles(n_stimuli):
    z = oracle.sparse_points(n_stimuli, 3)
    truth = psiz.agents.ground_truth(z, "oddoneout", kernel=layers.InnerProductKernel())
    obs, s = oracle.sparse_choices(z, 100), np.exp(z @ z.T)
    route = truth.model.likelihood.route([(0, next(obs.blocks()))])
    assert (route.tabulate is not None) == (n_stimuli == 8)
    expected = np.log([oracle.odd_one_out_probability(s, row) for row in obs.stimulus_set])
    np.testing.assert_allclose(truth.log_prob(obs), expected, atol=1e-5)
    np.testing.assert_allclose(through_keras(truth, obs), expected, atol=1e-5)
    np.testing.assert_allclose(truth.similarity_matrix(), s, rtol=1e-5)


def test_an_overridden_call_is_not_skipped_by_the_table():
    class Doubled(layers.InnerProductKernel):
        def call(self, inputs):
            return super().call(inputs) ** 2

    z = oracle.sparse_points(8, 3)
    truth, obs = (
        psiz.agents.ground_truth(z, "oddoneout", kernel=Doubled()),
        oracle.sparse_choices(z, 100),
    )
    s = np.exp(2 * z @ z.T)
    expected = [oracle.odd_one_out_probability(s, row) for row in obs.stimulus_set]
    np.testing.assert_allclose(np.exp(truth.log_prob(obs)), expected, rtol=1e-4)


def test_the_prior_costs_the_divergence_from_the_best_spike_and_slab():
    rng = np.random.default_rng(0)
    loc, deviation = rng.normal(-0.3, 1, (2000, 1)), 0.3
    stimuli = layers.SparseStimuli.blank(2000, 1, variational=True)
    for weight, value in stimuli.start(loc, deviation):
        weight.assign(value)
    u = rng.normal(loc, deviation, (2000, 500))
    log_q = scipy.stats.norm.logpdf(u, loc, deviation).mean()
    slab, spike = u[u > 0], -u[u <= 0]
    log_p = np.r_[
        np.log(slab.size / u.size) + scipy.stats.expon.logpdf(slab, scale=slab.mean()),
        np.log(spike.size / u.size)
        + scipy.stats.halfnorm.logpdf(spike, 0, np.mean(spike**2) ** 0.5),
    ].mean()
    cost = float(stimuli.prior_cost(1.0, None, None, None))
    assert cost / 2000 == pytest.approx(log_q - log_p, abs=0.005)
    median, sd = stimuli.moments()
    np.testing.assert_allclose(median, np.maximum(loc, 0), atol=1e-6)
    assert np.mean(abs(sd[:, 0] - np.maximum(u, 0).std(axis=1))) < 0.01


def test_it_finds_the_dimensions_their_number_and_their_zeros(emb):
    assert (emb.geometry, emb.n_dim) == ("sparse", 4)
    assert emb.z.min() == 0 and (np.diff(emb.z.sum(axis=0)) <= 0).all()
    assert recovery(Z, emb.z).min() > 0.95
    assert np.mean(matched_dimensions(Z, emb.z)[Z == 0] == 0) > 0.6
    assert emb.sample_z(20, seed=0).min() == 0
    assert emb.dimensions().r_restarts.min() > 0.95 and emb.record.agreement > 0.95
    test = oracle.sparse_choices(Z, 4000, seed=1, stimulus_labels=LABELS)
    truth = psiz.agents.ground_truth(Z, "oddoneout", kernel=layers.InnerProductKernel())
    best = truth.evaluate(oracle.sparse_choices(Z, 4000, seed=1))["loss"]
    assert emb.evaluate(test)["loss"] < best + 0.02
    summary = str(emb.summary())
    assert "inner product" in summary and "groups were pooled" in summary


@pytest.mark.parametrize("kind", ["rank", "quadruplet"])
def test_other_choices(kind):
    found = fit(oracle.sparse_choices(Z, 10_000, kind))
    assert found.n_dim == 4 and recovery(Z, found.z).min() > 0.9


def test_it_widens_when_every_dimension_is_used(monkeypatch):
    monkeypatch.setattr(sparse_dimensions, "MIN_START", 2)
    monkeypatch.setattr(sparse_dimensions, "MAX_START", 2)
    assert recovery(Z, fit(oracle.sparse_choices(Z, 6000)).z).min() > 0.9


def test_a_given_number_of_dimensions_and_an_unplaced_stimulus():
    with pytest.warns(psiz.FitWarning, match="in no trial"):
        found = fit(oracle.sparse_choices(Z, 6000), n_stimuli=33, n_dim=6)
    assert found.z.shape == (33, 6) and np.isnan(found.z[32]).all()
    assert recovery(Z, found.z[:32, :4]).min() > 0.95 and not found.z[:32, 4:].any()
    assert analysis.read_dimensions(found).table.n_stimuli.tolist()[4:] == [0, 0]
    assert np.isfinite(found.evaluate(psiz.trials.OddOneOutObservations([[0, 1, 32]]))["loss"])


@pytest.mark.parametrize(("n_stimuli", "n_trial"), [(3, 1), (8, 40), (32, 6000)])
def test_guesses_have_no_dimensions(n_stimuli, n_trial):
    guesses = oracle.sparse_choices(np.zeros((n_stimuli, 1)), n_trial)
    with pytest.warns(psiz.FitWarning, match="no sparse dimension"):
        found = fit(guesses)
    assert not found.has_structure and not found.z.any()
    assert found.evaluate(guesses)["loss"] == pytest.approx(np.log(3), abs=1e-4)
    with pytest.raises(ValueError, match="none to read"):
        analysis.read_dimensions(found)


def test_a_tiny_study_is_called_doubtful():
    z = oracle.sparse_points(12, 3, seed=2)
    with pytest.warns(psiz.FitWarning, match="best guess"):
        found = fit(oracle.sparse_choices(z, 100, seed=2))
    assert found.evaluate(oracle.sparse_choices(z, 2000))["loss"] < np.log(3) - 0.1


def test_an_interrupted_fit_resumes_to_the_same_result(tmp_path, monkeypatch):
    obs, save = oracle.sparse_choices(Z, 6000), Checkpoint.save

    def interrupt(self, *args, **kwargs):
        save(self, *args, **kwargs)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", interrupt)
        fit(obs, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="other trials, settings"):
        psiz.fit(obs, checkpoint=tmp_path)
    np.testing.assert_array_equal(fit(obs, checkpoint=tmp_path).z, fit(obs).z)


def test_it_saves_and_loads(emb, obs, tmp_path):
    emb.save(tmp_path / "fit.hdf5")
    loaded = psiz.load(tmp_path / "fit.hdf5")
    np.testing.assert_array_equal(loaded.z, emb.z)
    np.testing.assert_allclose(loaded.log_prob(obs), emb.log_prob(obs), atol=1e-6)
    assert str(loaded.summary()) == str(emb.summary())


def test_dimensions_are_matched_one_to_one():
    other = np.c_[Z[:, [2, 0]], np.zeros(len(Z))]
    other[0] = np.nan
    again = column_correlations(Z, matched_dimensions(Z, other))
    np.testing.assert_allclose(again, [1, 0, 1, 0], atol=1e-9)


def test_top_stimuli_and_halves(emb, obs):
    found = analysis.read_dimensions(emb, obs, n_top=3)
    for column, (_, top) in enumerate(found.top.groupby("dimension")):
        assert top.label.tolist() == [LABELS[row] for row in np.argsort(-emb.z[:, column])[:3]]
    assert found.table.r_halves.min() > 0.8
    assert "halves of the participants" in found.methods and "4 came back" in str(found)
    guesses = oracle.sparse_choices(0 * Z, 6000, stimulus_labels=LABELS)
    assert not analysis.read_dimensions(emb, guesses).table.r_halves.any()


def test_top_stimuli_are_drawn_as_pictures_or_labels(emb, tmp_path):
    ax = visualize.plot_top_stimuli(emb, 3, dims=[1], ax=new_axes())
    assert [each.get_text() for each in ax.texts] == emb.dimensions().top["dim_2"].split(", ")[:3]
    files = [tmp_path / f"{n}.png" for n in range(len(Z))]
    for shade, file in enumerate(files):
        Image.new("L", (6, 4), shade).save(file)
    ax = visualize.plot_top_stimuli(emb, 3, dims=[1], images=files, ax=new_axes())
    assert [each.get_array()[0, 0, 0] for each in ax.images] == [*np.argsort(-emb.z[:, 1])[:3]]


def test_what_takes_a_fit_goes_by_inner_products(emb):
    products = emb.z @ emb.z.T
    np.testing.assert_allclose(emb.similarity_matrix("old"), np.exp(products), rtol=1e-5)
    nearest = emb.neighbors(0, k=3)
    assert nearest.neighbor.tolist() == [LABELS[n + 1] for n in np.argsort(-products[0, 1:])[:3]]
    assert "distance" not in nearest
    assert (
        analysis.compare(
            emb, {"own": products.max() - products - np.diag(products.max() - products.diagonal())}
        ).table.correlation["own"]
        > 0.999
    )
    assert analysis.explain(emb, pd.DataFrame({"a": Z[:, 0]}, LABELS)).table.r2["a"] > 0.9
    clusters = analysis.cluster(emb, 4)
    assert pd.crosstab(clusters.members.cluster, Z.argmax(axis=1)).max().sum() >= 28
    assert "log similarities" in clusters.methods
    docket = psiz.trials.OddOneOutDocket(oracle.shown(32, 3000, 3, np.random.default_rng(0)))
    simulated = psiz.agents.Agent(emb).simulate(docket, seed=0)
    truth = psiz.agents.ground_truth(Z, "oddoneout", kernel=layers.InnerProductKernel())
    assert truth.evaluate(simulated.replace(stimulus_labels=None))["loss"] < 0.85
    for plot in (visualize.plot_map, visualize.plot_similarity, visualize.plot_dimensions):
        assert plot(emb, ax=new_axes()).has_data()


@pytest.mark.parametrize(
    "job",
    [
        lambda emb, obs: emb.distance_table(),
        lambda emb, obs: emb.clone().fit(obs),
        lambda emb, obs: psiz.fit(obs, init=emb),
        lambda emb, obs: visualize.plot_kernel(emb),
        lambda emb, obs: visualize.plot_alignment(Z, emb),
        lambda emb, obs: visualize.plot_map(emb, ellipses=True),
        lambda emb, obs: analysis.scale(emb),
        lambda emb, obs: analysis.stress(emb, oracle.rate(Z, 100)),
        lambda emb, obs: analysis.compare_groups(obs, emb=emb),
        lambda emb, obs: psiz.planning.plan(pilot=emb),
        lambda emb, obs: psiz.generators.for_design("odd-one-out", 32, active=True).generate(
            5, emb
        ),
        lambda emb, obs: fit(obs, method="map"),
        lambda emb, obs: fit(obs, individual=True),
        lambda emb, obs: fit(obs, features=pd.DataFrame(Z, LABELS)),
        lambda emb, obs: fit(obs, similarity="inverse"),
        lambda emb, obs: fit(oracle.rate(Z, 100)),
        lambda emb, obs: fit(oracle.sort(Z, 5)),
        lambda emb, obs: psiz.report.analyze(oracle.rate(Z, 100), geometry="sparse"),
        lambda emb, obs: psiz.fit(obs, geometry="spares"),
        lambda emb, obs: analysis.read_dimensions(psiz.agents.ground_truth(Z)),
    ],
)
def test_what_needs_distances_says_so(emb, obs, job):
    with pytest.raises(ValueError, match="sparse"):
        job(emb, obs)


def test_the_methods_describe_a_sparse_fit(obs):
    found = psiz.report.analyze(obs.subset(np.arange(1500)), geometry="sparse", n_dim=4)
    for phrase in ["spike-and-slab", "Hebart, M. N.", "groups were pooled", "two random halves"]:
        assert phrase in found.methods
    assert "distance" not in found.methods and not found.skipped


@pytest.mark.slow
def test_the_command_reports_the_dimensions(obs, tmp_path):
    obs.subset(np.arange(3000)).save(tmp_path / "trials.hdf5")
    out = tmp_path / "results"
    with pytest.raises(SystemExit) as stopped:
        main(["fit", str(tmp_path / "trials.hdf5"), "--geometry", "sparse", "--out", str(out)])
    assert stopped.value.code == 0
    assert pd.read_csv(out / "dimensions.csv").r_halves.median() > 0.7
    assert set(pd.read_csv(out / "top_stimuli.csv").label) <= set(LABELS)
    assert (out / "figures/top-stimuli-1.pdf").exists()
    page = (out / "report.html").read_text("utf-8")
    assert "spike-and-slab" in page and "Hebart, M. N." in page
    assert "Euclidean" not in page and "falls with" not in page
