"""Add stimuli to a finished fit, from their features."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from psiz.catalog import Catalog
from psiz.features.tables import read_new
from psiz.keras.weights import name_of
from psiz.models import PsychologicalEmbedding, serialization
from psiz.models.uncertainty import LazyUncertainty


def place(model: PsychologicalEmbedding, table: Any) -> PsychologicalEmbedding:
    """A copy of the model that also has the table's new stimuli, after its own."""
    labels, stimuli = model.labels, model.stimuli
    if labels.features is None:
        raise ValueError(
            "Only a fit that was made with features can place new stimuli. Fit again with "
            "psiz.fit(obs, catalog, features=table)."
        )
    new = read_new(table, labels.catalog, labels.features.columns)
    n_old, n_new, components = model.n_stimuli, len(new), labels.features.components(new)
    description, values, classes = serialization.take_apart(model)
    parsed, blank = json.loads(description), np.zeros((n_new, model.n_dim))
    parsed["model"]["config"]["stimuli"]["config"]["n_stimuli"] += n_new
    for weight, rows in [
        (stimuli.loc, blank),
        (stimuli.raw_scale, blank),
        (stimuli.is_judged, blank[:, :1]),
        (stimuli.basis, components.basis),
        (stimuli.novelty, components.novelty),
    ]:
        name = name_of(model, weight)
        values[name] = np.vstack([values[name], rows], dtype=np.float32)
    wider = serialization.rebuild(json.dumps(parsed), values, classes)
    wider.stimuli.reset_to_prior(np.arange(n_old + n_new) >= n_old)
    component = np.append(np.where(model.is_judged, model.component, -1), np.full(n_new, -1))
    wider.labels = replace(
        labels, catalog=_extended(labels.catalog, new.index), component=component
    )
    if model.uncertainty is not None:
        errors = model.uncertainty.of(model).extended(wider.stimuli.moments()[1][n_old:])
        wider.uncertainty = LazyUncertainty(errors)
    return wider


def _extended(catalog: Catalog, new: Any) -> Catalog:
    old, labels = catalog.stimuli, [*catalog.labels, *new]
    is_numbered = not catalog.has_labels and labels == [*map(str, range(len(labels)))]
    no_class = -1 if catalog.class_label or old.class_id.any() else 0
    wider = Catalog(
        None,
        [*old.filepath, *[""] * len(new)],
        [*old.class_id, *[no_class] * len(new)],
        catalog.class_label,
        labels=None if is_numbered else labels,
    )
    wider.common_path = catalog.common_path
    return wider
