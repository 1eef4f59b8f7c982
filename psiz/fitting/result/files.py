"""The file of a saved fit."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from psiz._internal import checks, storage
from psiz.catalog import Catalog
from psiz.features.coding import FeatureCoding
from psiz.fitting.result.diagnostics import FitRecord
from psiz.models import PsychologicalEmbedding, serialization
from psiz.models.labels import Labels
from psiz.models.uncertainty import LazyUncertainty, Uncertainty

FORMAT_VERSION = 2


def write(
    path: storage.PathLike,
    model: PsychologicalEmbedding,
    record: FitRecord | None,
    *,
    overwrite: bool,
    anonymous: bool | Mapping[str, str],
) -> None:
    labels = model.labels
    if anonymous or isinstance(anonymous, Mapping):
        codes = _codes(labels.people, anonymous)
        labels = replace(labels, people=tuple(codes.values()))
        if record:  # a hash of a trial would confirm a guess at who answered it
            counts = {codes[name]: n for name, n in record.trials_per_person.items()}
            record = replace(record, trials_per_person=counts, fingerprints=[])
    arrays = {
        "model": serialization.describe(model),
        "roster": json.dumps({"people": labels.people, "groups": labels.groups}),
        "component": labels.component,
        "record": record and json.dumps(record.to_dict()),
        **{f"weights/{name}": value for name, value in serialization.get_values(model).items()},
        **{f"catalog/{name}": value for name, value in labels.catalog.to_arrays().items()},
    }
    if labels.features is not None:
        arrays |= {f"features/{k}": v for k, v in labels.features.to_arrays().items()}
    if model.uncertainty is not None:
        arrays |= {f"uncertainty/{k}": v for k, v in model.uncertainty.of(model)._asdict().items()}
    storage.save_arrays(path, "fit", FORMAT_VERSION, arrays, overwrite=overwrite)


def _codes(people: tuple[str, ...], given: bool | Mapping[str, str]) -> dict[str, str]:
    if not isinstance(given, Mapping):
        checks.option("anonymous", given, [True, False])
        return {name: f"person-{number}" for number, name in enumerate(people, 1)}
    if missing := [name for name in people if name not in given]:
        raise ValueError(f"anonymous has no code for {checks.listing(missing)}.")
    codes = checks.labels("The codes in anonymous", [given[name] for name in people])
    return dict(zip(people, codes, strict=True))


def read(
    path: storage.PathLike, custom_objects: Mapping[str, Any] | None
) -> tuple[PsychologicalEmbedding, FitRecord | None]:
    path = storage.model_file(path)
    arrays = storage.load_arrays(path, "fit", FORMAT_VERSION, marker="model")

    def folder(prefix: str) -> dict[str, Any]:
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    with storage.blame_file(path):
        model = serialization.rebuild(arrays["model"], folder("weights/"), custom_objects or {})
        catalog, names = Catalog.from_arrays(folder("catalog/")), json.loads(arrays["roster"])
        groups = names["groups"] and tuple(names["groups"])
        model.labels = Labels(catalog, tuple(names["people"]), groups, arrays.get("component"))
        if stored := folder("features/"):
            model.labels = replace(model.labels, features=FeatureCoding.from_arrays(stored))
        if stored := folder("uncertainty/"):
            model.uncertainty = LazyUncertainty(Uncertainty(**stored))
        if "record" not in arrays:
            return model, None
        record = FitRecord.from_dict(json.loads(arrays["record"]), model.labels)
        model.labels = record.names
        return model, record
