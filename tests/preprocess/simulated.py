"""Small simulated studies of every kind, in plain NumPy."""

import numpy as np

from psiz import trials

KINDS = ["rank", "oddoneout", "rate", "sort"]


def true_map(n_stimuli=12, n_dim=2):
    return 2.0 * np.random.default_rng(n_stimuli).normal(size=(n_stimuli, n_dim))


def simulate(kind, z=None, *, n_person=10, n_each=None, guessers=(), seed=0, **details):
    """Participants p0, p1 and on judge by exp(-distance); those numbered in `guessers` guess."""
    z = true_map() if z is None else z
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(n_person), n_each or (2 if kind == "sort" else 80))
    width = {"rank": 4, "oddoneout": 3, "rate": 2, "sort": len(z)}[kind]
    shown = rng.random((len(person), len(z))).argsort(axis=1)[:, :width]
    care = ~np.isin(person, guessers)[:, None]
    details = {"agent_id": person, "agent_labels": [f"p{n}" for n in range(n_person)]} | details

    def distance(a, b):
        return np.linalg.norm(z[shown[:, a]] - z[shown[:, b]], axis=-1)

    if kind == "rate":
        rating = np.clip(np.round(7 - distance([0], [1]) + rng.normal(size=care.shape)), 1, 7)
        rating = np.where(care, rating, rng.integers(1, 8, care.shape))
        return trials.RateObservations(shown, rating, **details)
    if kind == "sort":
        to_seeds = np.stack([distance([seed], slice(None)) for seed in range(3)])
        pile = (care * to_seeds + 0.3 * rng.normal(size=to_seeds.shape)).argmin(axis=0)
        return trials.SortObservations(shown, pile, **details)
    apart = distance([0], [1, 2, 3]) if kind == "rank" else distance([1, 0, 0], [2, 2, 1])
    order = (care * apart - rng.gumbel(size=apart.shape)).argsort(axis=1)
    if kind == "oddoneout":
        order = order[:, ::-1]
        shown = np.take_along_axis(shown, order, axis=1)
        return trials.OddOneOutObservations(shown, **{"position": order} | details)
    shown[:, 1:] = np.take_along_axis(shown[:, 1:], order, axis=1)
    position = np.c_[np.full(len(order), -1), order]
    return trials.RankObservations(shown, **{"position": position} | details)


class KnownMap:
    """Stands in for a fit, with the true points."""

    def __init__(self, z):
        from psiz.catalog import Catalog

        self.z, self.component = z, np.zeros(len(z), int)
        self.catalog = Catalog(np.arange(len(z)))

    def similarity(self, a, b):
        return np.exp(-np.linalg.norm(a - b, axis=-1))
