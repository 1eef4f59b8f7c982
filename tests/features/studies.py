"""Simulated studies whose map follows from features."""

import numpy as np
import pandas as pd

import psiz


def described(n_stimuli=60, n_feature=6, share=0.9, seed=0):
    """A plane of which the features predict `share` of the variance, and their table."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_stimuli, n_feature))
    z = x @ np.linalg.qr(rng.normal(size=(n_feature, 2)))[0]
    z = 1.7 * (np.sqrt(share) * z + np.sqrt(1 - share) * rng.normal(size=z.shape))
    labels = pd.Index([f"s{n}" for n in range(n_stimuli)], name="label")
    return z, pd.DataFrame(x, labels, [f"x{n}" for n in range(n_feature)])


def judge(z, n_trial, design="triplets", seed=0):
    """Answers on the stimuli "s0" and on, from 12 participants who are alike."""
    labels = [f"s{n}" for n in range(len(z))]
    docket = psiz.generators.for_design(design, labels).generate(n_trial, seed)
    truth = psiz.agents.ground_truth(z, docket.family, labels=labels)
    obs = psiz.agents.Agent(truth).simulate(docket, seed=seed)
    return obs.replace(agent_id=np.arange(n_trial) % 12)
