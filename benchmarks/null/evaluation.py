"""People who each lean to one of two answers, as many one way as the other.

Nothing that other people did predicts a new person, and always answering "a" is as good as always
answering "b". A model that meets a test person in training, or a column that holds the answer,
scores far above 0.5.
"""

import warnings

import numpy as np
import pandas as pd

from psiz.evaluation import Model, MostFrequent, evaluate

N_PERSON, N_TASK = 12, 40


class Always(Model):
    def __init__(self, answer):
        super().__init__(f"Always {answer}")
        self.answer = answer

    def predict(self, item, **kwargs):
        return self.answer


class Peeks(Model):
    """Uses whatever a leak would offer: a column of answers, or its own person's trials."""

    def pre_train(self, dataset):
        records = [record for person in dataset for record in person]
        self.seen = {(r["aux"]["name"], r["item"].task_str): r["response"] for r in records}

    def predict(self, item, **kwargs):
        return kwargs.get("key") or self.seen.get((kwargs["name"], item.task_str), "a")


def answers(rng, n_trial):
    """`n_trial` is for each person. The rows come in no order."""
    who = np.repeat(np.arange(N_PERSON), n_trial)
    task = np.concatenate([rng.permutation(N_TASK)[:n] for n in np.bincount(who)])
    response = np.where(rng.random(len(who)) < rng.beta(2, 2, N_PERSON)[who], "a", "b")
    table = pd.DataFrame({"id": who, "task": [f"task {n}" for n in task], "response": response})
    return table.assign(
        sequence=table.groupby("id").cumcount(),
        name=[f"person {n}" for n in who],
        key=response,
        rt=rng.gamma(9, 90, len(who)),
        choices="a|b",
        response_type="single-choice",
        domain="guessing",
    ).sample(frac=1, random_state=rng)


def _one_file(n_trial=N_TASK, **options):
    def make(rng):
        table = answers(rng, n_trial)
        return table, {"pre_train": table, **options}

    return make


def _copied(rng):
    table = answers(rng, N_TASK)
    return table, {"pre_train": table.assign(id=table["id"] + 100, rt=table["rt"].round())}


def _split_by_person(rng):
    table = answers(rng, N_TASK)
    return table[table["id"] < 8], {"pre_train": table[table["id"] >= 8]}


LAYOUTS = {
    "one file, leaving one person out": _one_file(corresponding_data=True),
    "one file, with no word that the people are the same": _one_file(),
    "a copy under other ids and response times": _copied,
    "from 7 to 40 trials a person": _one_file(np.arange(7, 41, 3), corresponding_data=True),
    "split by person": _split_by_person,
}


def run(layout, seed):
    """Both learners' accuracy, the p of two equal models, and whether an interval missed 0.5."""
    test, training = LAYOUTS[layout](np.random.default_rng(seed))
    models = [Peeks("Peeks"), MostFrequent(), Always("a"), Always("b")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of the people who are in both sets
        results = evaluate(
            models, test, type="prediction", seed=seed, n_jobs=1, verbose=0, **training
        )
    ranking, differences = results.ranking(), results.compare()["p"]
    return {
        "accuracy": ranking["score"]["Most frequent"],
        "accuracy_if_peeking": ranking["score"]["Peeks"],
        "p": differences.get(("Always a", "Always b"), differences.get(("Always b", "Always a"))),
        "interval_missed": not ranking["low"]["Always a"] <= 0.5 <= ranking["high"]["Always a"],
    }
