"""The model that `psiz.fit` builds for a study, at any number of dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import numpy as np

from psiz._internal import checks
from psiz.fitting.prepare.feature_prior import FeaturePrior
from psiz.keras import layers
from psiz.keras.layers.behavior import behavior_class
from psiz.models import PsychologicalEmbedding
from psiz.models.kinds import model_for
from psiz.models.labels import Labels
from psiz.trials import Observations

MAX_GROUPS = 1000

SIMILARITIES = {
    "exponential": layers.ExponentialSimilarity,
    "heavy_tailed": layers.HeavyTailedSimilarity,
    "students_t": layers.StudentsTSimilarity,
    "inverse": layers.InverseSimilarity,
}


class SimilaritySpec(NamedTuple):
    """A user's similarity layer, in a form that can be copied and sent to a worker."""

    cls: type[keras.layers.Layer]
    config: dict[str, Any]
    weights: list[np.ndarray]
    trainable: bool

    @classmethod
    def of(cls, layer: keras.layers.Layer) -> "SimilaritySpec":
        if isinstance(layer, keras.layers.Lambda):
            raise TypeError(
                "similarity cannot be a Lambda; write a subclass of keras.layers.Layer."
            )
        config = {k: v for k, v in layer.get_config().items() if k not in ("name", "dtype")}
        weights = [np.array(weight) for weight in layer.get_weights()]
        return cls(type(layer), config, weights, config.pop("trainable", True))

    def make(self) -> keras.layers.Layer:
        layer = self.cls.from_config(self.config)
        layer(keras.ops.ones((1,), "float32"))
        if self.weights:
            layer.set_weights(self.weights)
        if not self.trainable:
            layer.trainable = False
        return layer

    def __str__(self) -> str:
        return self.cls.__name__


def check_similarity(similarity: Any) -> Any:
    """A name from `SIMILARITIES`, however it is spelt, or the specification of a layer."""
    if isinstance(similarity, type) and issubclass(similarity, keras.layers.Layer):
        similarity = similarity()
    if isinstance(similarity, keras.layers.Layer | SimilaritySpec):
        return (
            similarity if isinstance(similarity, SimilaritySpec) else SimilaritySpec.of(similarity)
        )
    spelt = {name.replace("_", ""): name for name in SIMILARITIES} | {"studentt": "students_t"}
    letters = "".join(filter(str.isalpha, str(similarity).lower()))
    checks.option("similarity", spelt.get(letters, similarity), SIMILARITIES)
    return spelt[letters]


@dataclass(frozen=True)
class DefaultModel:
    parts: Sequence[Observations]
    labels: Labels
    similarity: Any
    individual: bool | None  # None until the trials have settled it
    features: FeaturePrior | None = None

    @property
    def n_group(self) -> int:
        """The rows of group attention: 1 unless the trials tell groups apart."""
        return checks.count("The number of groups", len(self.labels.groups or [0]), 1, MAX_GROUPS)

    def build(self, n_dim: int, *, variational: bool) -> PsychologicalEmbedding:
        n_person = len(self.labels.people) if len(self.labels.people) > 1 else 0
        behaviors: list[layers.Behavior] = []
        # The first has no gain, so it sets the map's unit.
        for obs in sorted(self.parts, key=lambda obs: obs.has_arbitrary_unit):
            kind = behavior_class(obs.family)
            if not any(type(known) is kind and known.mismatch(obs) == 0 for known in behaviors):
                behaviors.append(
                    kind.for_trials(
                        obs, fit_gain=bool(behaviors), n_person=n_person, variational=variational
                    )
                )
        has_sensitivity = n_person and any(obs.has_sensitivity for obs in self.parts)
        can_lapse = any(obs.is_choice for obs in self.parts)
        model = model_for(
            behaviors,
            stimuli=self._stimuli(n_dim, variational),
            kernel=self._kernel(n_dim, n_person, variational),
            sensitivity=layers.SignedSensitivity(n_person)
            if has_sensitivity and variational
            else None,
            lapse=layers.Lapse() if can_lapse and variational else None,
        )
        model.labels = self.labels
        return model

    def _stimuli(self, n_dim: int, variational: bool) -> layers.Stimuli:
        if self.features is not None:
            return self.features.stimuli(n_dim)
        return layers.Stimuli.blank(self.labels.catalog.n_stimuli, n_dim, variational=variational)

    def _kernel(self, n_dim: int, n_person: int, variational: bool) -> layers.Kernel:
        similarity, n_group = self._similarity(variational), self.n_group
        if n_group == 1 and not self.individual:
            return layers.Kernel(similarity=similarity)
        return layers.AttentionKernel(
            n_dim,
            layers.GroupAttentionVariational(n_group, n_dim, variational) if n_group > 1 else None,
            similarity=similarity,
            personal=layers.PersonAttention(n_person, n_dim, variational)
            if self.individual
            else None,
        )

    def _similarity(self, variational: bool) -> keras.layers.Layer:
        if self.similarity == "exponential":
            # A posterior may learn the kernel's shape. A point estimate would only overfit it.
            return layers.ExponentialSimilarity(
                fit_beta=True, beta_initializer=1.0, trainable=variational
            )
        if isinstance(self.similarity, str):
            return SIMILARITIES[self.similarity]()
        return self.similarity.make()
