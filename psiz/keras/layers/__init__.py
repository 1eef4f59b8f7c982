"""Layers from which a psychological embedding is built: stimuli, kernel and behaviour."""

from psiz.keras.layers.arrange import ArrangeBehavior
from psiz.keras.layers.attention import GroupAttention, GroupAttentionVariational, PersonAttention
from psiz.keras.layers.behavior import Behavior
from psiz.keras.layers.distance import WeightedMinkowski
from psiz.keras.layers.features import FeatureStimuli
from psiz.keras.layers.kernel import AttentionKernel, Kernel
from psiz.keras.layers.odd_one_out import OddOneOutBehavior
from psiz.keras.layers.people import Lapse, PersonEffect, ScaleUse, Sensitivity, SignedSensitivity
from psiz.keras.layers.quadruplet import QuadrupletBehavior
from psiz.keras.layers.rank import RankBehavior
from psiz.keras.layers.rate import RateBehavior
from psiz.keras.layers.similarity import (
    ExponentialSimilarity,
    HeavyTailedSimilarity,
    InverseSimilarity,
    Similarity,
    StudentsTSimilarity,
)
from psiz.keras.layers.sort import SortBehavior
from psiz.keras.layers.sparse import InnerProductKernel, SparseStimuli
from psiz.keras.layers.stimuli import Stimuli
from psiz.keras.layers.variational import (
    EmbeddingNormalDiag,
    EmbeddingShared,
    EmbeddingVariational,
)

__all__ = [
    "ArrangeBehavior",
    "AttentionKernel",
    "Behavior",
    "EmbeddingNormalDiag",
    "EmbeddingShared",
    "EmbeddingVariational",
    "ExponentialSimilarity",
    "FeatureStimuli",
    "GroupAttention",
    "GroupAttentionVariational",
    "HeavyTailedSimilarity",
    "InnerProductKernel",
    "InverseSimilarity",
    "Kernel",
    "Lapse",
    "OddOneOutBehavior",
    "PersonAttention",
    "PersonEffect",
    "QuadrupletBehavior",
    "RankBehavior",
    "RateBehavior",
    "ScaleUse",
    "Sensitivity",
    "SignedSensitivity",
    "Similarity",
    "SortBehavior",
    "SparseStimuli",
    "Stimuli",
    "StudentsTSimilarity",
    "WeightedMinkowski",
]
