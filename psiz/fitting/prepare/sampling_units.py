"""The independent units of a study: its participants or, where it names none, its trials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from psiz.trials import Observations
from psiz.trials.parts import people_of, person_index

N_POOL = 48  # of trials, or of people where there are too many to keep apart


class SamplingUnits(NamedTuple):
    """Lists hold an (n_trial,) array for each set of trials."""

    owner: list[np.ndarray]  # each trial's unit
    weight: list[np.ndarray]  # what each trial's gradient is multiplied by
    share: np.ndarray  # (n_unit,) of all the judgments
    are_people: bool

    @classmethod
    def of(cls, parts: Sequence[Observations], most: int | None = None) -> "SamplingUnits":
        people, owner, weight = people_of(parts), [], []
        n_person = len(people) if len(people) > 1 else 0
        for obs in parts:
            if n_person and obs.has_agents:
                owner.append(person_index(obs, people) % (most or n_person))
                weight.append(obs.weight)
            else:  # the repeats that a weight counts are independent too
                owner.append(n_person + np.arange(obs.n_trial) % N_POOL)
                weight.append(np.sqrt(obs.weight))
        number = np.unique(np.concatenate(owner), return_inverse=True)[1]
        share = np.bincount(number, np.concatenate([obs.weight for obs in parts]))
        owner = np.split(number, np.cumsum([obs.n_trial for obs in parts])[:-1])
        return cls(owner, weight, share / share.sum(), bool(n_person))

    @property
    def n_free(self) -> float:
        """Degrees of freedom: the units less one, or fewer where they are unequal."""
        return float(1 / np.sum(self.share**2) - 1)

    def scatter(self, gradients: np.ndarray) -> np.ndarray:
        """Rows whose outer products add up to the sampling covariance of the whole gradient."""
        spread = gradients - self.share[:, None] * gradients.sum(axis=0)
        return spread / np.sqrt(max(1 - np.sum(self.share**2), 1e-9))


def design_effect(scatter: np.ndarray, strength: np.ndarray) -> float:
    """How many times more the units' gradients vary than independent judgments' would.

    Both are along the curvature's eigenvectors and in units of the prior: `strength` holds the
    eigenvalues, and `scatter` has a row for each unit.
    """
    return float(np.sum(scatter**2 / (1 + strength)) / (np.sum(strength / (1 + strength)) or 1))
