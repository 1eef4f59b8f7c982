"""One digest of all that a fit depends on, so that only the very same fit finds its progress."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np

import psiz
from psiz.catalog import Catalog
from psiz.fitting.prepare.default_model import SimilaritySpec, check_similarity
from psiz.trials import Observations

_PROBES = np.geomspace(1e-3, 1e2, 16, dtype=np.float32)


def fingerprint(
    parts: Sequence[Observations], catalog: Catalog | None, settings: Mapping[str, Any]
) -> str:
    """`settings` are arguments of `psiz.fit`, or any nesting of arrays and plain values."""
    settings = dict(settings)
    if (similarity := settings.get("similarity")) is not None:
        spec = settings["similarity"] = check_similarity(similarity)
        if isinstance(spec, SimilaritySpec):  # its values stand in for its code
            values = np.asarray(spec.make()(_PROBES))
            settings["similarity"] = [str(spec), *spec[1:], values]
    trials = [[obs.kind, obs.self_contained().fields()] for obs in parts]
    digest = hashlib.sha256()
    whole = [psiz.__version__, trials, catalog and catalog.labels, settings]
    for path, value in keras.tree.flatten_with_path(whole):
        array = np.asarray(value)
        digest.update(repr((path, array.shape)).encode())
        is_numeric = array.dtype.kind in "biuf"
        digest.update(array.tobytes() if is_numeric else repr(array.tolist()).encode())
    return digest.hexdigest()
