"""Designs by name, as commands and plans take them."""

import re
from typing import Any

from psiz.generators.active import ActiveGenerator
from psiz.generators.uniform import (
    RandomGenerator,
    RandomOddOneOut,
    RandomRank,
    RandomRate,
    RandomSort,
    Stimuli,
)


def for_design(
    design: str,
    n_stimuli: Stimuli,
    *,
    active: bool = False,
    balanced: bool = False,
    catch_rate: float = 0.0,
) -> Any:
    """The random or active generator of a named design.

    The names are "triplets", "8-rank-2", "8-choose-2" (unranked), "odd-one-out", "4-odd-one-out",
    "rate", "sort" and "20-sort", with any numbers.

    >>> for_design("4-choose-2", 10).generate(5, seed=0)
    RankDocket(5 trials, 10 stimuli, 4-choose-2)
    """
    random = _random(design, n_stimuli, balanced=balanced or active, catch_rate=catch_rate)
    return ActiveGenerator(random) if active else random


def _random(design: str, n_stimuli: Stimuli, **options: Any) -> RandomGenerator:
    name = re.sub(r"[\s_-]", "", str(design).lower())
    if name in ("triplet", "triplets", "rank"):
        return RandomRank(n_stimuli, **options)
    if match := re.fullmatch(r"(\d+)(rank|choose)(\d+)", name):
        is_ranked = match[2] == "rank"
        return RandomRank(n_stimuli, int(match[1]), int(match[3]), is_ranked=is_ranked, **options)
    if match := re.fullmatch(r"(\d*)oddoneout", name):
        return RandomOddOneOut(n_stimuli, int(match[1] or 3), **options)
    if name in ("rate", "rating", "ratings"):
        return RandomRate(n_stimuli, **options)
    if match := re.fullmatch(r"(\d*)sort", name):
        if options.pop("catch_rate", 0):
            raise ValueError("catch_rate must be 0 for a sort, which shows each card once.")
        return RandomSort(n_stimuli, int(match[1]) if match[1] else None, **options)
    raise ValueError(
        "design must be triplets, 8-rank-2, 8-choose-2, odd-one-out, 4-odd-one-out, rate, sort or "
        f"20-sort, with any numbers; got {design!r}."
    )
