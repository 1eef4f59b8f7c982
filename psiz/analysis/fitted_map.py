"""The one way in which an analysis takes in a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from psiz._internal import checks
from psiz.catalog import Catalog
from psiz.utils.matrices import pairwise_matrix

MIN_STIMULI = 5


@dataclass(frozen=True, eq=False)
class FittedMap:
    """One set of stimuli that the trials link. `index` holds their places in the fit's catalog."""

    emb: Any
    index: np.ndarray
    group_id: Any
    component: int
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.index)

    @property
    def catalog(self) -> Catalog:
        return self.emb.catalog

    @property
    def labels(self) -> np.ndarray:
        return np.array(self.emb.labels, object)[self.index]

    @property
    def z(self) -> np.ndarray:
        """The points as `plot_map` draws them: stretched by the attention of a group, if given."""
        z = self._points.astype(float)
        return z if self.group_id is None else z * self._stretch

    @property
    def has_draws(self) -> bool:
        """Whether the fit has a posterior, and it is of this map."""
        stimuli = self.emb.model.stimuli
        return stimuli.has_posterior and (self.group_id is None or stimuli.n_group == 1)

    @property
    def measure(self) -> str:
        """What `dissimilarities` are, in words."""
        return "distances" if self.emb.model.kernel.is_plain else "negative log similarities"

    def dissimilarities(self, draw: np.ndarray | None = None) -> np.ndarray:
        """Of all pairs, in SciPy's condensed order: at the points, or at one of `emb.sample_z`.

        They are distances or, where distance is not all that counts, minus log similarities.
        """
        z = self._points if draw is None else draw[self.index]
        if self.emb.model.kernel.is_plain:
            return scipy.spatial.distance.pdist(
                z * self._stretch, "minkowski", p=self.emb.theta["rho"]
            )
        matrix = pairwise_matrix(lambda a, b: self.emb.similarity(a, b, self.group_id), z)
        values = -np.log((matrix + matrix.T.astype(float))[np.triu_indices(len(z), 1)] + 1e-37)
        return values - values.min()

    @property
    def _points(self) -> np.ndarray:
        return self.emb.group_z(self.group_id)[self.index]

    @property
    def _stretch(self) -> np.ndarray | float:
        from psiz.fitting.result.similarities import stretch

        return stretch(self.emb.model, self.group_id)


def is_fit(value: Any) -> bool:
    return hasattr(value, "group_z")


def check_fit(emb: Any) -> None:
    if not is_fit(emb):
        raise TypeError(
            f"emb must be a fit, as psiz.fit and psiz.load return; got {type(emb).__name__}."
        )


def take_map(
    emb: Any, group_id: Any = None, component: int = 0, *, as_evidence: bool = False
) -> FittedMap:
    """The map to analyse, or the reason why this fit has none.

    With `as_evidence`, the map is to show what the judgments have in common with something else.
    """
    check_fit(emb)
    if emb.features and as_evidence:
        raise ValueError(
            f"This map was built from features of the stimuli ({emb.features}), so it would "
            "resemble them, and whatever goes with them, even if people's judgments did not. Use "
            "a fit that was made without features."
        )
    if not emb.has_structure:
        raise ValueError("The fit found no structure in the judgments, so it has no map to study.")
    sets = np.where(emb.is_judged, emb.component, -1)
    checks.count("component", component, 0, max(sets.max(), 0))
    index, notes = np.flatnonzero(sets == component), []
    if len(index) < MIN_STIMULI:
        raise ValueError(
            f"The analysis needs {MIN_STIMULI} or more linked stimuli; the map has {len(index)}."
        )
    if emb.record is not None and emb.record.is_tentative:
        notes.append("The judgments are too few to tell from guessing, so the map is doubtful.")
    if emb.features:
        notes.append(f"The map rests on features as well as on judgments: {emb.features}.")
    if n_unplaced := np.sum(sets < 0):
        notes.append(f"Stimuli in no trial are left out: {n_unplaced:,}.")
    if sets.max() > 0:
        notes.append(
            f"The stimuli fall into {sets.max() + 1:,} sets that no trial compares. This is "
            f"component {component}, with {len(index):,} of them."
        )
    return FittedMap(emb, index, group_id, component, tuple(notes))
