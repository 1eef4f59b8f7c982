"""A small simulated reading study, to try things on."""

import numpy as np
import pandas as pd

from psiz._internal import checks

TEXT = """\
A leaf takes in light and air and turns them into sugar
Its chloroplasts hold stacks of thylakoids where light splits water
In the stroma around them rubisco binds carbon from the air
Small pores called stomata open by day and close at night"""
TERMS = ("chloroplasts", "thylakoids", "stroma", "rubisco", "stomata")
LETTER_WIDTH, LINE_HEIGHT = 14, 50


def simulate(
    n_participant: int = 36, *, effect: float = 1.0, seed: int | None = 0
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Simulated fixations, boxes and trials, in the order that `read` takes them.

    Each reader has a ``knowledge`` from 0 to 5. Each point below 5 adds `effect` fixations, on
    average, to each technical term; with 0, gaze says nothing of knowledge.
    """
    checks.count("n_participant", n_participant, high=1_000_000)
    checks.number("effect", effect, 0, 100)
    rng = np.random.default_rng(seed)
    words = [(word, n) for n, line in enumerate(TEXT.splitlines()) for word in line.split()]
    boxes = pd.DataFrame(words, columns=["word", "y"])
    boxes["y"] *= LINE_HEIGHT
    boxes["width"], boxes["height"] = LETTER_WIDTH * (boxes["word"].str.len() + 1), LINE_HEIGHT
    boxes.insert(1, "x", boxes.groupby("y")["width"].cumsum() - boxes["width"])
    names = np.array([f"reader-{number}" for number in range(1, n_participant + 1)])
    knowledge = rng.permutation(n_participant) % 6
    usual = boxes["width"].to_numpy() / 80 * rng.lognormal(0, 0.15, (n_participant, 1))
    counts = rng.poisson(usual + effect * np.outer(5 - knowledge, boxes["word"].isin(TERMS)))
    reader, word = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(boxes))
    corner, size = (boxes[pair].to_numpy()[word] for pair in (["x", "y"], ["width", "height"]))
    x, y = (corner + size * rng.uniform(0.05, 0.95, size.shape)).round(1).T
    duration = rng.gamma(9, 25, len(word)).round()
    fixations = pd.DataFrame({"participant": names[reader], "x": x, "y": y, "duration": duration})
    return fixations, boxes, pd.DataFrame({"participant": names, "knowledge": knowledge})
