"""A small simulated study, to try things on."""

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.preference.data import Preferences

PAIRS_PER_PARTICIPANT = 50


def simulate(n_object: int = 120, n_pair: int = 1500, *, seed: int | None = 0) -> Preferences:
    """Simulated players' preferences among game levels.

    They like rewards, a middling difficulty and forests. Length and brightness do not matter.

    Examples
    --------
    >>> print(simulate())
    120 objects, 5 features, 1,500 pairs from comparisons by 30 people.
    Simulated: players like rewards, a middling difficulty and forests.
    """
    checks.count("n_object", n_object, 2, 10_000_000)
    checks.count("n_pair", n_pair, 1, 100_000_000)
    rng = np.random.default_rng(seed)
    levels = pd.DataFrame(
        {
            "difficulty": rng.uniform(0, 10, n_object).round(1),
            "rewards": rng.integers(0, 21, n_object),
            "theme": rng.choice(["cave", "desert", "forest"], n_object),
            "length": rng.integers(60, 600, n_object),
            "brightness": rng.random(n_object).round(2),
        },
        index=[f"level-{number}" for number in range(1, n_object + 1)],
    )
    liking = levels.rewards / 5 - (levels.difficulty - 5) ** 2 / 6 + (levels.theme == "forest")
    first = rng.integers(n_object, size=n_pair)
    pairs = np.column_stack([first, (first + rng.integers(1, n_object, n_pair)) % n_object])
    is_reversed = np.diff(liking.to_numpy()[pairs])[:, 0] > rng.logistic(0, 0.5, n_pair)
    pairs[is_reversed] = pairs[is_reversed, ::-1]
    data = Preferences.from_pairs(
        levels, pairs, participant=np.arange(n_pair) // PAIRS_PER_PARTICIPANT
    )
    data.notes.append("Simulated: players like rewards, a middling difficulty and forests.")
    return data
