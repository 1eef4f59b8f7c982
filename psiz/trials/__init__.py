"""Trials to show (dockets) and trials that were judged (observations).

Stimuli count from 0, and -1 pads a row on the right.
"""

from psiz.trials.arrange import ArrangeDocket, ArrangeObservations
from psiz.trials.base import Docket, Trials, stack
from psiz.trials.files import load
from psiz.trials.kinds import KINDS
from psiz.trials.observations import Block, Observations
from psiz.trials.odd_one_out import OddOneOutDocket, OddOneOutObservations
from psiz.trials.quadruplet import QuadrupletDocket, QuadrupletObservations
from psiz.trials.rank import RankDocket, RankObservations
from psiz.trials.rate import RateDocket, RateObservations, RatingScale
from psiz.trials.sort import SortDocket, SortObservations

load_trials = load

__all__ = [
    "KINDS",
    "ArrangeDocket",
    "ArrangeObservations",
    "Block",
    "Docket",
    "Observations",
    "OddOneOutDocket",
    "OddOneOutObservations",
    "QuadrupletDocket",
    "QuadrupletObservations",
    "RankDocket",
    "RankObservations",
    "RateDocket",
    "RateObservations",
    "RatingScale",
    "SortDocket",
    "SortObservations",
    "Trials",
    "load",
    "load_trials",
    "stack",
]
