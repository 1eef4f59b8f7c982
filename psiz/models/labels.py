"""The names behind a model's rows, and which stimuli a fit has placed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.catalog import Catalog
from psiz.features.coding import FeatureCoding
from psiz.trials import Observations
from psiz.trials.parts import people_of, person_index


@dataclass(frozen=True, eq=False)
class Labels:
    """A model holds the only copy, so they follow it into a Proxy, a file or another process."""

    catalog: Catalog
    people: tuple[str, ...] = ()  # rows 1 and up of every PersonEffect
    groups: tuple[str, ...] | None = None
    # Each stimulus's set of linked stimuli, largest first; -1 if it was in no trial of the fit.
    component: np.ndarray | None = None
    features: FeatureCoding | None = None  # those of a fit's prior

    @classmethod
    def unnamed(cls, n_stimuli: int) -> "Labels":
        return cls(Catalog(np.arange(n_stimuli)))

    def extended(self, parts: Sequence[Observations]) -> "Labels":
        """Add the people and groups of these trials and, if there are none yet, their labels."""
        catalog = self.catalog
        if not catalog.has_labels and (labels := shared_labels(parts, "stimulus_labels")):
            if len(labels) > (n_stimuli := catalog.n_stimuli):
                raise ValueError(
                    f"The trials have {len(labels)} labelled stimuli, but n_stimuli is {n_stimuli}."
                )
            spare = [f"unnamed {index}" for index in range(len(labels), n_stimuli)]
            catalog = Catalog.from_arrays(catalog.to_arrays() | {"labels": [*labels, *spare]})
            catalog.common_path = self.catalog.common_path
        groups = (*(self.groups or ()), *shared_labels(parts, "group_labels"))
        return replace(
            self,
            catalog=catalog,
            people=tuple(dict.fromkeys([*self.people, *people_of(parts)])),
            groups=tuple(dict.fromkeys(groups)) or None,
        )

    def align(self, trials: Any) -> Any:
        """Renumber a set's stimuli to the catalog's order, where both have labels."""
        if trials.stimulus_labels is None or not self.catalog.has_labels:
            return trials
        return trials.align(self.catalog.labels)

    def person_rows(self, obs: Observations, n_person: int) -> np.ndarray:
        """Each trial's row of a PersonEffect that knows the first `n_person` people."""
        return person_index(obs, pd.Index(self.people[:n_person], dtype=object)) + 1

    def agent_rows(self, obs: Observations) -> np.ndarray:
        """Each trial's row of a layer that goes by `agent_id`: by name, where there are names."""
        if obs.agent_labels is None or not self.people:
            return obs.agent_id
        names, index = obs.agents()
        return _index("agent_labels", names, self.people)[index]

    def stimulus_index(self, stimuli: Any) -> np.ndarray:
        """The indices of stimuli given by label or by index."""
        return np.atleast_1d(_index("stimuli", stimuli, self.catalog.labels))

    def group_names(self, n_group: int) -> list[str]:
        named = self.groups or ()
        return [*named[:n_group], *map(str, range(len(named), n_group))]

    def group_index(self, group: Any, n_group: int) -> np.ndarray:
        """The rows of groups given by label, by the number that is their label, or by row."""
        names = self.group_names(n_group)
        as_text = np.asarray(group).astype(str).astype(object)
        return _index("group_id", as_text if set(as_text.flat) <= set(names) else group, names)

    def group_rows(self, obs: Observations) -> np.ndarray:
        """Each trial's row of a layer that goes by `group_id`."""
        if self.groups is None:
            return obs.group_id
        if not obs.has_groups:
            raise ValueError(
                f"The fit has weights for the groups {checks.listing(self.groups)}, but these "
                "trials have no group_id to say whose to use."
            )
        if obs.group_labels is None:
            if not all(name.isdigit() for name in self.groups):
                return obs.group_id
            distinct, index = np.unique(obs.group_id, return_inverse=True)
            obs = obs.replace(group_id=index, group_labels=distinct)
        assert obs.group_labels is not None
        ids = _find(obs.group_labels, self.groups)[obs.group_id]
        if (unknown := obs.group_labels[np.unique(obs.group_id[ids < 0])]).size:
            raise ValueError(
                f"The trials have unknown groups: {checks.listing(unknown)}. "
                f"The fit knows {checks.listing(self.groups)}."
            )
        return ids


def shared_labels(parts: Sequence[Observations], field: str) -> list[str]:
    """The labels of all the sets, each once, in order of appearance."""
    lists = [getattr(obs, field) for obs in parts]
    return list(dict.fromkeys(name for names in lists if names is not None for name in names))


def _find(names: Any, known: Sequence[str]) -> np.ndarray:
    return pd.Index(known, dtype=object).get_indexer(pd.Index(names, dtype=object))


def _index(argument: str, wanted: Any, names: Sequence[str]) -> np.ndarray:
    given = np.asarray(wanted, object)
    if not all(isinstance(item, str) for item in given.flat):
        return checks.integers(argument, wanted, 0, len(names) - 1)
    index = _find(given.ravel(), names).reshape(given.shape)
    if (index < 0).any():
        raise ValueError(
            f"{argument} has unknown labels: {checks.listing(given[index < 0])}. "
            f"The fit knows {checks.listing(names, 5)}."
        )
    return index
