import pickle

import keras
import numpy as np
import pandas as pd
import pytest
import scipy.special

import psiz
from psiz.evaluation import (
    EmbeddingModel,
    EvaluationError,
    MostFrequent,
    evaluate,
    from_observations,
    model_run,
)
from psiz.evaluation.adaptation import Belief, FittedPopulation
from psiz.keras import layers
from psiz.keras.initializers import inverse_softplus
from psiz.trials import OddOneOutObservations, RankObservations

Z = np.random.default_rng(0).normal(0, 1.5, (12, 2))
TRIPLET = ("rank", (3, 1, 1))


def judge(rng, attention, n_trial, n_column=3):
    """Rows of a query and its references, from most to least alike by Luce's rule."""
    shown = rng.random((n_trial, len(Z))).argsort(axis=1)[:, :n_column]
    distance = np.sqrt((Z[shown[:, 1:]] - Z[shown[:, :1]]) ** 2 @ attention)
    order = np.argsort(2 * distance - rng.gumbel(size=distance.shape), axis=1)
    return np.column_stack([shown[:, 0], np.take_along_axis(shown[:, 1:], order, axis=1)])


@pytest.fixture(scope="module")
def study():
    """Simulated people; the even ones attend to the first dimension, the odd to the second."""
    rng = np.random.default_rng(1)
    rows = [judge(rng, np.roll([2, 0.05], person), 150) for person in range(16)]
    return from_observations(RankObservations(np.vstack(rows), agent_id=np.arange(16).repeat(150)))


@pytest.mark.parametrize(
    ("attention", "lapse_rate"),
    [([2, 0.05], 0), ([0, 0], 0), ([2, 0.05], 0.3)],
    ids=["one-sided", "guessing", "lapsing"],
)
def test_the_belief_matches_a_posterior_on_a_grid(attention, lapse_rate):
    personal, sensitivity = layers.PersonAttention(1, 2), layers.Sensitivity(1)
    for effect in (personal, sensitivity):
        scale = effect.posterior.untransformed_scale
        scale.assign(np.full(scale.shape, inverse_softplus(0.7)))
    stimuli = keras.layers.Embedding(len(Z), 2, weights=[Z])
    similarity = layers.ExponentialSimilarity(beta_initializer=2.0)
    kernel = layers.AttentionKernel(2, similarity=similarity, personal=personal)
    lapse = layers.Lapse(lapse_rate) if lapse_rate else None
    model = psiz.models.Rank(stimuli, kernel, sensitivity=sensitivity, lapse=lapse)
    population = FittedPopulation(model)
    belief = Belief(pickle.loads(pickle.dumps(population)), seed=0)

    axis = np.linspace(-4.5, 4.5, 31)
    grid = np.stack(np.meshgrid(axis, axis, axis), axis=-1).reshape(-1, 3)
    log_posterior, values = -(grid**2).sum(axis=1) / 2, np.float32(0.7 * grid)
    traits = np.hstack([personal.link(values[:, :2]), sensitivity.link(values[:, 2:])])
    errors = []
    for row in judge(np.random.default_rng(2), np.array(attention), 200):
        distance = np.sqrt((Z[row[1:]] - Z[row[0]]) ** 2 @ traits[:, :2].T)
        log_s = np.asarray(kernel.log_similarity(distance.astype(np.float32))) * traits[:, 2]
        attentive = scipy.special.expit(np.float64(log_s[0] - log_s[1]))
        log_likelihood = np.log((1 - lapse_rate) * attentive + lapse_rate / 2)
        exact = scipy.special.softmax(log_posterior) @ np.exp(log_likelihood)
        answers = np.array([row, row[[0, 2, 1]]])
        errors.append(belief.probabilities(TRIPLET, answers)[0] - exact)
        belief.observe(TRIPLET, answers, 0)
        log_posterior += log_likelihood
    assert np.abs(errors).max() < 0.03


def test_adapting_finds_each_persons_attention(study):
    test, training = study[study.id < 4], study[study.id >= 4]
    models = [EmbeddingModel(), EmbeddingModel(adapts=False), MostFrequent()]
    results = evaluate(models, test, pre_train=training)
    for metric in ("response", "log_loss"):
        assert results.ranking(metric).index.tolist() == [model.name for model in models]
    favourite = [np.argmax(log["attention"]) for log in results.logs[models[0].name].values()]
    assert favourite[0] == favourite[2] != favourite[1] == favourite[3]


def test_a_persons_answers_reach_neither_the_map_nor_earlier_predictions(study):
    def losses(trials):
        options = {"pre_train": trials, "corresponding_data": True}
        return evaluate(EmbeddingModel(), trials[trials.id == 0], **options).frame.log_loss

    is_late = (study.id == 0) & (study.sequence >= 50)
    altered = study.assign(
        response=study.response.mask(is_late, study.choices.str.split("|").str[0])
    )
    before, after = losses(study), losses(altered)
    assert before[:50].equals(after[:50]) and not before[50:].equals(after[50:])


@pytest.mark.slow
def test_ranked_unranked_and_odd_one_out_trials_together():
    rng, people = np.random.default_rng(3), np.arange(6).repeat(80)
    ranked, chosen, triplets = (judge(rng, np.ones(2), 480, n) for n in (5, 5, 3))
    parts = [
        RankObservations(ranked, 2, agent_id=people),
        RankObservations(chosen, 2, False, agent_id=people),
        OddOneOutObservations(triplets, agent_id=people),
    ]
    trials = pd.concat(map(from_observations, parts), ignore_index=True)
    trials.loc[0, "task"] = "unseen"
    frame = evaluate(
        EmbeddingModel(), trials[trials.id < 2], pre_train=trials[trials.id >= 2]
    ).frame
    n_option = frame.choices.str.count(r"\|") + 1
    loss = frame.log_loss.groupby(n_option).mean()
    assert loss.index.tolist() == [3, 6, 12] and (loss < 0.85 * np.log(loss.index)).all()
    assert frame.log_loss[frame.task == "unseen"].item() == pytest.approx(np.log(12))


def test_it_needs_other_people(study):
    with pytest.raises(EvaluationError, match="give pre_train data"):
        evaluate(EmbeddingModel(), study)


@pytest.mark.slow
def test_adapting_wins_on_real_faces(data_dir):
    table = pd.read_csv(data_dir / "faces-cfd36/cfd36_triplets_individual.csv.gz")
    obs = RankObservations(table[["head", "winner", "loser"]], agent_id=table.worker_id)
    training, test = psiz.utils.split(obs, 0.5, by_participant=True)
    models = [EmbeddingModel(), EmbeddingModel(adapts=False), MostFrequent()]
    results = evaluate(models, test, pre_train=training)
    assert (results.compare().loc["Adapted embedding"].low > 0).tolist() == [True, True]
    assert (results.compare("log_loss").loc["Adapted embedding"].high < 0).tolist() == [True, True]


@pytest.mark.slow
def test_a_worker_gives_the_serial_results(study, monkeypatch):
    test, training = study[study.id < 3], study[study.id >= 3]
    serial = evaluate(EmbeddingModel(n_dim=2), test, pre_train=training)
    monkeypatch.setattr(model_run, "WORKER_START_SECONDS", 0)
    parallel = evaluate(EmbeddingModel(n_dim=2), test, pre_train=training, n_jobs=2)
    np.testing.assert_allclose(parallel.frame.log_loss, serial.frame.log_loss, atol=1e-3)
