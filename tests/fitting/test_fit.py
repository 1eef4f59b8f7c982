"""What `psiz.fit` does with awkward data and arguments."""

import subprocess
import sys

import numpy as np
import pytest

import psiz
from psiz import trials
from psiz.fitting.optimize import checkpoint
from tests import oracle

Z = oracle.points(20, 2)
LABELS = [f"<{i}>" for i in range(20)]
OBS = oracle.rank(Z, 1500, stimulus_labels=LABELS, agent_id=np.arange(1500) % 5)
TEST = oracle.rank(Z, 300, seed=1, stimulus_labels=LABELS)


@pytest.fixture(scope="module")
def emb():
    return psiz.fit(OBS)


def test_one_seed_gives_one_result(emb):
    np.testing.assert_array_equal(psiz.fit(OBS).z, emb.z)
    assert not np.array_equal(psiz.fit(OBS, seed=1).z, emb.z)


def test_log_prob_is_the_posterior_predictive():
    emb = psiz.fit(oracle.rank(Z, 200), n_dim=2)
    theta = {name: value for name, value in emb.theta.items() if name != "rho"}
    test, lapse = TEST.subset(slice(20)), float(emb.model.lapse.rate.numpy())

    def probability(z):
        s = oracle.SIMILARITY["exponential"](oracle.distances(z), **theta)
        attentive = np.array([oracle.rank_probability(s, row, 2) for row in test.stimulus_set])
        return (1 - lapse) * attentive + lapse / 56

    loc, scale = emb.model.stimuli.moments()
    draws = np.random.default_rng(0).normal(loc, scale, (1500, *loc.shape))
    expected = np.log(np.mean([probability(z) for z in draws], axis=0))
    error, plug_in = (
        np.abs(x - expected).mean() for x in [emb.log_prob(test), np.log(probability(emb.z))]
    )
    assert error < min(0.03, plug_in / 2)
    assert emb.log_prob(test.subset([7])) == pytest.approx(emb.log_prob(test)[7], abs=1e-4)


def test_the_posterior_and_the_people_are_saved(emb, tmp_path):
    emb.save(tmp_path / "fit")
    loaded = psiz.load(tmp_path / "fit")
    np.testing.assert_array_equal(loaded.sample_z(3, seed=0), emb.sample_z(3, seed=0))
    np.testing.assert_array_equal(loaded.log_prob(OBS), emb.log_prob(OBS))
    assert loaded.participants().equals(emb.participants())
    assert repr(loaded.summary(TEST)) == repr(emb.summary(TEST))


def test_a_summary_never_calls_training_trials_held_out(emb):
    def names(*given):
        return emb.summary(*given).tables["Scores (loss in nats per trial)"].trials.tolist()

    assert names() == ["training"]
    assert "flatter" in repr(emb.summary())
    assert names([TEST, OBS.subset(slice(50))]) == ["training", "held out", "seen in training"]
    assert "&lt;" in emb.summary()._repr_html_()


def test_init_continues_by_label(emb):
    more = trials.stack([OBS, TEST]).align(LABELS[::-1])
    again = psiz.fit(more, psiz.catalog.Catalog(labels=LABELS[::-1]), init=emb)
    assert again.record.traces[0][0] < emb.record.traces[0][0] - 0.02
    assert oracle.recovery(Z[::-1], again.z) > 0.99
    assert psiz.fit(more, init=emb, method="map", n_dim=2).labels == LABELS
    with pytest.raises(ValueError, match="unknown stimuli: 'emu'"):
        psiz.fit(OBS.replace(stimulus_labels=["emu", *LABELS[1:]]), init=emb)


def test_a_point_estimate_can_choose_its_dimensions():
    emb = psiz.fit(OBS, method="map")
    assert (emb.n_dim, emb.z_sd, emb.record.method) == (2, None, "map")
    with pytest.raises(ValueError, match="no posterior"):
        emb.sample_z(1)


@pytest.mark.parametrize("method", ["map", "bayes"])
def test_unplaced_and_disconnected_stimuli_are_named(method):
    first, second = oracle.rank(Z[:10], 500, 3, 1), oracle.rank(Z[10:18], 500, 3, 1)
    second = second.replace(stimulus_set=second.stimulus_set + 11)
    catalog = psiz.catalog.Catalog(labels=LABELS)
    with pytest.warns(psiz.FitWarning) as caught:
        emb = psiz.fit(trials.stack([first, second]), catalog, method=method, n_dim=2)
    assert "not placed: '<10>', '<19>'" in str(caught[0].message)
    assert "2 disconnected sets" in str(caught[1].message)
    assert emb.record.components == [LABELS[:10], LABELS[11:19]]
    assert np.flatnonzero(np.isnan(emb.z).any(axis=1)).tolist() == [10, 19]
    assert np.isfinite(emb.similarity_matrix()).sum() == 10**2 + 8**2
    assert np.isfinite(emb.log_prob(TEST)).all()
    assert set(emb.neighbors(11, k=20).neighbor) == set(LABELS[12:19])


def test_catch_trials_and_zero_weights_are_left_out(capsys):
    catch = trials.RankObservations([[3, 7, 3]] * 40, agent_id=0, stimulus_labels=LABELS)
    options = {"method": "map", "n_dim": 2}
    emb = psiz.fit(trials.stack([OBS, catch, TEST.replace(weight=0)]), **options)
    assert capsys.readouterr().out == "40 catch trials were left out of the fit.\n"
    assert "40 catch trials" in str(emb.summary())
    np.testing.assert_array_equal(emb.z, psiz.fit(OBS, **options).z)


def test_a_weight_counts_as_repeats():
    options = {"method": "map", "n_dim": 2}
    twice, weighted = (
        psiz.fit(trials.stack([TEST] * 2), **options),
        psiz.fit(TEST.replace(weight=2), **options),
    )
    np.testing.assert_allclose(twice.z, weighted.z, atol=0.02)


@pytest.mark.parametrize(
    ("obs", "options", "message"),
    [
        (OBS.subset([]), {}, "is empty"),
        ([], {}, "empty list"),
        (OBS.replace(weight=0), {}, "weight 0"),
        (trials.RateObservations([[0, 1], [1, 2]], 3), {}, "Every rating is 3"),
        (trials.SortObservations([[0, 1, 2]], [[0, 0, 0]]), {}, "one pile"),
        (trials.RankDocket([[0, 1, 2]]), {}, "judged trials"),
        (OBS, {"n_dim": 0}, "n_dim must be at least 1"),
        (OBS, {"n_dim": 2.5}, "n_dim must be a whole number"),
        (OBS, {"n_stimuli": 10}, "trials have 20"),
        (OBS, {"n_stimuli": 10**9}, "at most 1,000,000"),
        (OBS, {"catalog": 20}, "n_stimuli="),
        (OBS, {"method": "mle"}, "'bayes', 'map'"),
        (OBS, {"similarity": "cosine"}, "'exponential', 'heavy_tailed'"),
        (TEST, {"individual": True}, "agent_id"),
    ],
)
def test_bad_arguments_name_the_cause(obs, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        psiz.fit(obs, **options)


def test_progress_is_shown_and_can_cancel(capsys):
    psiz.fit(OBS, method="map", n_dim=2, verbose=1)
    assert "Fitting" in capsys.readouterr().err
    shares = []
    with psiz.progress.listen(lambda _, done, total: shares.append(done / total)):
        psiz.fit(OBS)
    assert len(set(shares)) > 5
    assert (shares[0], shares[-1], sorted(shares)) == (0, 1, shares)


def test_an_interrupted_fit_resumes_to_the_same_result(emb, tmp_path, monkeypatch):
    def interrupt(_, done, total):
        if done > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    folder, shares = tmp_path / "progress", []
    with pytest.raises(KeyboardInterrupt), psiz.progress.listen(interrupt):
        psiz.fit(OBS, checkpoint=folder)
    with pytest.raises(ValueError, match="other trials, settings or seed"):
        psiz.fit(TEST, checkpoint=folder)
    with psiz.progress.listen(lambda _, done, total: shares.append(done)):
        resumed = psiz.fit(OBS, checkpoint=folder)
    assert shares[1] > 0.5
    np.testing.assert_array_equal(resumed.z, emb.z)
    assert not folder.exists()


@pytest.mark.slow
def test_a_killed_fit_keeps_its_checkpoint_and_the_earlier_result(emb, tmp_path):
    OBS.save(tmp_path / "obs")
    emb.save(tmp_path / "fit")
    script = """if True:
        import os, psiz
        with psiz.progress.listen(lambda _, done, total: done > 0.3 and os.kill(os.getpid(), 9)):
            psiz.fit(psiz.trials.load("obs"), checkpoint="progress").save("fit", overwrite=True)
    """
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert list((tmp_path / "progress").iterdir())
    np.testing.assert_array_equal(psiz.load(tmp_path / "fit").z, emb.z)
    np.testing.assert_allclose(psiz.fit(OBS, checkpoint=tmp_path / "progress").z, emb.z, atol=1e-3)


def test_a_summary_tells_overlap_from_repeated_pairs():
    ratings = oracle.rate(Z, 1500, agent_id=np.arange(1500) % 10)
    train, test = psiz.utils.split(ratings, by_participant=True)
    table = psiz.fit(train).summary([test, ratings]).tables["Scores (loss in nats per trial)"]
    assert table.trials.tolist() == ["training", "held out", "partly seen in training"]


def test_groups_go_by_their_ids_and_are_never_assumed():
    group = np.arange(1500) % 2
    w = np.array([[2, 0.2], [0.2, 2]])
    obs = oracle.rank(Z, 1500, w=w[group], group_id=101 + 101 * group)
    emb = psiz.fit(obs, method="map", n_dim=2)
    assert emb.attention().name.unique().tolist() == ["101", "202"]
    assert oracle.agreement(Z * np.sqrt(w[1]), emb.similarity_matrix(202)) > 0.93
    np.testing.assert_allclose(emb.log_prob(obs.subset(group == 1)), emb.log_prob(obs)[1::2], 1e-4)
    with pytest.raises(ValueError, match="no group_id"):
        emb.log_prob(TEST.replace(stimulus_labels=None))
    with pytest.raises(ValueError, match="unknown groups: '0'"):
        emb.log_prob(obs.replace(group_id=0))


def test_ratings_keep_their_own_scale():
    five, seven = oracle.rate(Z, 500), oracle.rate(Z, 500, seed=1, n_level=7)
    emb = psiz.fit([five, seven], method="map", n_dim=2)
    low = seven.rating < 4
    np.testing.assert_allclose(emb.log_prob(seven.subset(low)), emb.log_prob(seven)[low], 1e-4)
    emb = psiz.fit(five, method="map", n_dim=2)
    for scale in [(1, 7), (0, 1)]:
        with pytest.raises(ValueError, match="the model's run from 1 to 5"):
            emb.log_prob(trials.RateObservations([[0, 1]], 1, scale=scale))


def test_a_chain_of_refits_gains_dimensions_as_a_fresh_fit_does():
    z = oracle.points(40, 4) * [1.5, 1, 0.5, 0.4]
    obs, test, emb = oracle.rank(z, 2400), oracle.rank(z, 2000, seed=1), None
    for n_trial in [150, 300, 600, 1200, 2400]:
        emb = psiz.fit(obs.subset(slice(n_trial)), init=emb)
    assert emb.n_dim == 4
    assert emb.evaluate(test)["loss"] < psiz.fit(obs).evaluate(test)["loss"] + 0.005


def test_a_group_that_the_fit_never_saw_is_refused(emb):
    with pytest.raises(ValueError, match="group_id has unknown labels"):
        emb.similarity_matrix("expert")


def test_a_folder_of_results_loads(emb, tmp_path):
    emb.save(tmp_path / "model.hdf5")
    np.testing.assert_array_equal(psiz.load(tmp_path).z, emb.z)
