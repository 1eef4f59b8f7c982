"""The file of a saved fit."""

import json
from collections.abc import Mapping
from typing import Any

from psiz._internal import storage
from psiz.catalog import Catalog
from psiz.fitting.record import FitRecord
from psiz.fitting.roster import Roster
from psiz.models import PsychologicalEmbedding, serialization

FORMAT_VERSION = 1


def write(
    path: storage.PathLike,
    model: PsychologicalEmbedding,
    roster: Roster,
    record: FitRecord | None,
    *,
    overwrite: bool,
) -> None:
    arrays = {
        "model": serialization.describe(model),
        "roster": json.dumps({"people": roster.people, "groups": roster.groups}),
        "record": record and json.dumps(record.to_dict()),
        **{f"weights/{name}": value for name, value in serialization.get_values(model).items()},
        **{f"catalog/{name}": value for name, value in roster.catalog.to_arrays().items()},
    }
    storage.save_arrays(path, "fit", FORMAT_VERSION, arrays, overwrite=overwrite)


def read(
    path: storage.PathLike, custom_objects: Mapping[str, Any] | None
) -> tuple[PsychologicalEmbedding, Roster, FitRecord | None]:
    path = storage.model_file(path)
    arrays = storage.load_arrays(path, "fit", FORMAT_VERSION, marker="model")

    def folder(prefix: str) -> dict[str, Any]:
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    with storage.blame_file(path):
        model = serialization.rebuild(arrays["model"], folder("weights/"), custom_objects or {})
        catalog, names = Catalog.from_arrays(folder("catalog/")), json.loads(arrays["roster"])
        groups = names["groups"] and tuple(names["groups"])
        record = None
        if "record" in arrays:
            record = FitRecord.from_dict(json.loads(arrays["record"]), catalog.labels)
        return model, Roster(catalog, tuple(names["people"]), groups), record
