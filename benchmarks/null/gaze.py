"""Readers with styles of their own, and labels that depend on the reader and the text alone."""

import numpy as np
import pandas as pd

from psiz import gaze

N_WORD = 12


def _at_random(n_reader, n_read, n_text):
    return lambda rng, trait: [rng.choice(n_text, n_read, replace=False) for _ in range(n_reader)]


def _by_trait(rng, trait):
    """Readers who are high in the trait mostly get the later texts."""
    leanings = np.outer(trait[:16], np.linspace(-2, 2, 12)) + rng.gumbel(size=(16, 12))
    return np.argsort(-leanings, axis=1)[:, :6]


DEALS = {
    "12 read all of 6": lambda rng, trait: [np.arange(6)] * 12,
    "12 read 12 of 16": _at_random(12, 12, 16),
    "30 read 4 of 12": _at_random(30, 4, 12),
    "24 read 1 of 3": _at_random(24, 1, 3),
    "16 read 6 in rotation": lambda rng, trait: (np.arange(16)[:, None] + np.arange(6)) % 16,
    "16 read 6 of 12, by trait": _by_trait,
}
# How much of the label comes from the reader, the text and the trial.
SOURCES = {
    "reader": (1, 0, 0),
    "mostly reader": (1, 0, 0.4),
    "text": (0, 1, 0.6),
    "both": (1, 1, 0.4),
}
LAYOUTS = [f"{deal}; label from {source}" for deal in DEALS for source in SOURCES]


def study(layout, rng, effect=0.0):
    """Fixations, boxes and trials. With an `effect`, a high label draws gaze to the first words."""
    deal, source = layout.split("; label from ")
    trait = rng.normal(size=30)
    read = DEALS[deal](rng, trait)
    reader, text = np.repeat(np.arange(len(read)), len(read[0])), np.concatenate(read)
    parts = [trait[reader], rng.normal(size=16)[text], rng.normal(size=len(text))]
    level = np.dot(SOURCES[source], parts)
    label = level > np.median(level)
    style = rng.normal(0, 0.4, (len(read), 1)) + rng.normal(0, 0.4, (len(read), N_WORD))
    drawn = effect * np.outer(label, np.arange(N_WORD) < 4)
    counts = rng.poisson(2 * np.exp(style[reader] + rng.normal(0, 0.3, (16, N_WORD))[text] + drawn))
    trial, word = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), N_WORD)
    x, y = rng.uniform(1, 49, (2, len(word))) + np.outer([50, 0], word)
    fixations = pd.DataFrame({"participant": reader[trial], "text": text[trial], "x": x, "y": y})
    fixations["duration"] = rng.gamma(9, 25, len(word)).round()
    shown, place = np.divmod(np.arange(16 * N_WORD), N_WORD)
    boxes = pd.DataFrame({"text": shown, "word": place, "x": 50 * place, "y": 0})
    trials = pd.DataFrame({"participant": reader, "text": text, "label": label.astype(int)})
    return fixations, boxes.assign(width=50, height=50), trials


def run(layout, seed, n_permutation=19, effect=0.0):
    """The accuracy of the real labels less that of shuffled ones, and the permutation test's p."""
    bag = gaze.read(*study(layout, np.random.default_rng(seed), effect))
    result = gaze.predict(
        bag,
        "label",
        n_permutation=n_permutation,
        permutation_n_fold=3,
        seed=seed,
        n_jobs=1,
        verbose=0,
    )
    test = result.permutation
    return {"lead_over_shuffles": test.observed - test.shuffled.mean(), "p": result.p_value}
