"""A kind of trial of a user's own, written as the manual of version 0.1 taught."""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import numpy as np

import psiz
from psiz.keras import layers

# isort: split
from keras import ops


@contextmanager
def scratch_registry():
    """Kinds that are defined within are forgotten afterwards."""
    with mock.patch.dict(psiz.trials.KINDS), mock.patch.dict("psiz.trials.base.CLASSES"):
        yield


def define(name):
    class QuadrupletDocket(psiz.trials.Docket):
        kind = name
        min_present = max_present = 4

    class QuadrupletObservations(psiz.trials.Observations):
        kind = name
        min_present = max_present = 4
        is_choice = True

        @staticmethod
        def pair_columns(n_column):
            return np.array([0, 2]), np.array([1, 3])

        def pair_evidence(self, block):
            return np.tile([[0.5], [-0.5]], len(block.rows))

        def count_hits(self, block, log_s):
            return np.heaviside(log_s[0] - log_s[1], 0.5), 1

        def chance_log_prob(self):
            return np.full(self.n_trial, np.log(0.5))

    class QuadrupletBehavior(layers.Behavior):
        observations = QuadrupletObservations

        def log_prob(self, log_s, config, batch):
            return ops.log_sigmoid(log_s[0] - log_s[1])

        def sample(self, log_s, docket, rng):
            is_first = rng.random(len(docket)) < np.exp(self.log_prob(log_s, (4,), {}))
            shown, swapped = docket.stimulus_set, docket.stimulus_set[:, [2, 3, 0, 1]]
            return {"stimulus_set": np.where(is_first[:, None], shown, swapped)}

    return SimpleNamespace(
        docket=QuadrupletDocket, observations=QuadrupletObservations, behavior=QuadrupletBehavior
    )
