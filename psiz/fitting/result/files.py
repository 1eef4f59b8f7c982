"""The file of a saved fit."""

import json
from collections.abc import Mapping
from typing import Any

from psiz._internal import storage
from psiz.catalog import Catalog
from psiz.fitting.result.diagnostics import FitRecord
from psiz.models import PsychologicalEmbedding, serialization
from psiz.models.labels import Labels

FORMAT_VERSION = 1


def write(
    path: storage.PathLike,
    model: PsychologicalEmbedding,
    record: FitRecord | None,
    *,
    overwrite: bool,
) -> None:
    labels = model.labels
    arrays = {
        "model": serialization.describe(model),
        "roster": json.dumps({"people": labels.people, "groups": labels.groups}),
        "component": labels.component,
        "record": record and json.dumps(record.to_dict()),
        **{f"weights/{name}": value for name, value in serialization.get_values(model).items()},
        **{f"catalog/{name}": value for name, value in labels.catalog.to_arrays().items()},
    }
    storage.save_arrays(path, "fit", FORMAT_VERSION, arrays, overwrite=overwrite)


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
        if "record" not in arrays:
            return model, None
        record = FitRecord.from_dict(json.loads(arrays["record"]), model.labels)
        model.labels = record.names
        return model, record
