"""Simulated participants, who answer dockets by a model's own behaviour layer."""

from psiz.agents.simulation import (
    Agent,
    ArrangeAgent,
    OddOneOutAgent,
    QuadrupletAgent,
    RankAgent,
    RateAgent,
    SortAgent,
)
from psiz.agents.truth import ground_truth, random_coordinates

__all__ = [
    "Agent",
    "ArrangeAgent",
    "OddOneOutAgent",
    "QuadrupletAgent",
    "RankAgent",
    "RateAgent",
    "SortAgent",
    "ground_truth",
    "random_coordinates",
]
