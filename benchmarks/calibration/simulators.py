"""Simulated studies in plain NumPy. Only the choices come from the model that psiz fits."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from psiz import trials


def points(n_stimuli: int, n_dim: int, rng: np.random.Generator) -> np.ndarray:
    """Normal coordinates with axes of one length, and a mean distance of 1."""
    z = rng.normal(size=(n_stimuli, n_dim))
    z = np.linalg.qr(z - z.mean(axis=0))[0]
    return z / pdist(z).mean()


def matrix(
    z: np.ndarray, noise: float, rng: np.random.Generator, *, curved: bool = False
) -> trials.RateObservations:
    """Each pair once: its distance plus normal noise, as it is or through an exponential."""
    felt = pdist(z) + noise * rng.normal(size=len(pdist(z)))
    pairs = np.transpose(np.triu_indices(len(z), 1))
    if curved:
        return trials.RateObservations(pairs, np.exp(-1.5 * felt))
    return trials.RateObservations(pairs, felt, higher_means="dissimilar")


class People(NamedTuple):
    """Participants who each stretch the axes and move the points, around the population's map."""

    maps: np.ndarray  # (n_person, n_stimuli, n_dim)

    @classmethod
    def around(
        cls, z: np.ndarray, n_person: int, difference: float, rng: np.random.Generator
    ) -> "People":
        stretch = np.exp(difference * rng.normal(size=(n_person, 1, z.shape[1])))
        moved = z + difference * z.std() * rng.normal(size=(n_person, *z.shape)) / 2
        return cls(moved * stretch)

    def shown(self, n_each: int, width: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Random trials: who answers, their stimuli, and those stimuli's points for that person."""
        n_person, n_stimuli, _ = self.maps.shape
        person = np.arange(n_person).repeat(n_each)
        rows = np.argsort(rng.random((len(person), n_stimuli)), axis=1)[:, :width]
        return person, rows, self.maps[person[:, None], rows]

    def triplets(self, n_each: int, rng: np.random.Generator) -> trials.Observations:
        return self.ranks(n_each, rng, 2, 1)

    def ranks(
        self, n_each: int, rng: np.random.Generator, n_reference: int = 8, n_select: int = 2
    ) -> trials.Observations:
        person, rows, z = self.shown(n_each, n_reference + 1, rng)
        distance = np.linalg.norm(z[:, 1:] - z[:, :1], axis=-1)
        order = np.argsort(4 * distance - rng.gumbel(size=distance.shape), axis=1)
        rows[:, 1:] = np.take_along_axis(rows[:, 1:], order, axis=1)
        return trials.RankObservations(rows, n_select=n_select, agent_id=person)

    def odd_ones(self, n_each: int, rng: np.random.Generator) -> trials.Observations:
        person, rows, z = self.shown(n_each, 3, rng)
        staying = np.linalg.norm(z[:, [1, 0, 0]] - z[:, [2, 2, 1]], axis=-1)
        order = np.argsort(rng.gumbel(size=staying.shape) - 4 * staying, axis=1)
        return trials.OddOneOutObservations(np.take_along_axis(rows, order, 1), agent_id=person)

    def ratings(self, n_each: int, rng: np.random.Generator) -> trials.Observations:
        """Seven points, with normal noise, and each rater's own centre and range."""
        person, rows, z = self.shown(n_each, 2, rng)
        felt = np.linalg.norm(z[:, 0] - z[:, 1], axis=-1) + 0.25 * rng.normal(size=len(rows))
        centre, width = rng.normal(size=(2, len(self.maps)))[:, person]
        rating = np.rint(4 + 0.4 * centre - 3 * np.exp(0.2 * width) * (felt - 1)).clip(1, 7)
        return trials.RateObservations(rows, rating, agent_id=person)

    def sorts(
        self, n_each: int, rng: np.random.Generator, noise: float = 0.2, most_cards: int = 30
    ) -> trials.Observations:
        """Sorters see the points with noise, and cluster them into three to six piles."""
        person, rows, z = self.shown(n_each, min(self.maps.shape[1], most_cards), rng)
        seen = z + noise * rng.normal(size=z.shape)
        piles = [fcluster(linkage(cards, "ward"), rng.integers(3, 7), "maxclust") for cards in seen]
        return trials.SortObservations(rows, piles, agent_id=person)

    def arrangements(
        self, n_each: int, rng: np.random.Generator, noise: float = 0.3, most_shown: int = 20
    ) -> trials.Observations:
        """Each screen shows the points from a random direction, placed with noise."""
        person, rows, z = self.shown(n_each, min(self.maps.shape[1], most_shown), rng)
        view = np.linalg.qr(rng.normal(size=(len(z), z.shape[2], 2)))[0]
        xy = z @ view + noise * rng.normal(size=(*rows.shape, 2))
        return trials.ArrangeObservations(rows, xy, agent_id=person)

    def quadruplets(self, n_each: int, rng: np.random.Generator) -> trials.Observations:
        person, rows, z = self.shown(n_each, 4, rng)
        first, second = np.linalg.norm(z[:, ::2] - z[:, 1::2], axis=-1).T
        is_first = 4 * (second - first) > rng.logistic(size=len(rows))
        rows = np.where(is_first[:, None], rows, rows[:, [2, 3, 0, 1]])
        return trials.QuadrupletObservations(rows, agent_id=person)
