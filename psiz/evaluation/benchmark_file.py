"""CCOBRA's benchmark files."""

import dataclasses
import importlib.util
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.evaluation.baselines import MostFrequent, Uniform
from psiz.evaluation.comparators import COMPARATORS
from psiz.evaluation.embedding import EmbeddingModel
from psiz.evaluation.plugins import Plugin
from psiz.evaluation.results import Results
from psiz.evaluation.runner import evaluate
from psiz.evaluation.scoring import Target

BUILT_IN = {"uniform": Uniform, "most-frequent": MostFrequent, "embedding": EmbeddingModel}

_DATA = ("test", "pre_train", "pre_train_person", "pre_person_background")
_SCORING_KEYS = {"comparator": str, "task_encoders": dict, "response_encoders": dict}
_KEYS: dict[str, Any] = {
    **{f"data.{name}": str | list for name in _DATA},
    **{"type": str, "corresponding_data": bool, "models": list, "aux_evaluations": list},
    **{"known_before_response": list, **_SCORING_KEYS},
    **{"domains": object, "response_types": object},  # never read, but in published files
}
_MODEL_KEYS = {"filename": str, "classname": str, "override_name": str, "args": dict}
_TARGET_KEYS = {"data_column": str, "prediction_fn_name": str, "adapt_fn_name": str} | _SCORING_KEYS
_KINDS = {str: "text", list: "a list", dict: "an object", bool: "true or false"}


def evaluate_file(
    path: PathLike,
    *,
    extra_models: Sequence[Any] = (),
    seed: int | None = 0,
    n_jobs: int | None = None,
    verbose: int | None = None,
) -> Results:
    """Run a benchmark's JSON file, as `evaluate` does, with `extra_models` after its own.

    This runs the Python files that the benchmark names, so trust it as you would a script.
    """
    return evaluate(**read_benchmark(path, extra_models), seed=seed, n_jobs=n_jobs, verbose=verbose)


def read_benchmark(path: PathLike, extra_models: Sequence[Any] = ()) -> dict[str, Any]:
    """The arguments of `evaluate` that a benchmark file stands for."""
    file = Path(path).expanduser()
    try:
        content = json.loads(file.read_bytes(), object_pairs_hook=_without_repeats)
        return _arguments(content, file.absolute().parent, extra_models)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"{path}, {place}: not valid JSON ({error.msg}).") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def find_model(entry: Any, base: Path) -> Any:
    """The model that an entry of ``models`` names: a file, a folder, or a built-in one."""
    entry = {"filename": entry} if isinstance(entry, str) else entry
    entry = _checked("model", entry, _MODEL_KEYS, required=["filename"])
    filename, args, name = entry["filename"], entry.get("args", {}), entry.get("override_name")
    path = _resolve(filename, base)
    if path.exists() or Path(filename).suffix or Path(filename).name != filename:
        return Plugin(path, "predict", entry.get("classname"), args, name)
    checks.option("a model that is no file", filename, BUILT_IN)
    try:
        return BUILT_IN[filename](**args | ({"name": name} if name else {}))
    except TypeError as error:
        raise ValueError(f"the args of {filename!r} are wrong: {error}") from error


def _arguments(content: Any, base: Path, extra_models: Sequence[Any]) -> dict[str, Any]:
    required = ["data.test"] if extra_models else ["data.test", "models"]
    content = _checked("benchmark", content, _KEYS, required)
    plain = ("type", "corresponding_data", "known_before_response")
    arguments = {key: content[key] for key in plain if key in content}
    read: dict[tuple[Path, ...], list[Path]] = {}  # one list for one set of files, read once
    for name in _DATA:
        if given := content.get(f"data.{name}"):
            paths = [
                _resolve(part, base) for part in ([given] if isinstance(given, str) else given)
            ]
            arguments[name] = read.setdefault(tuple(paths), paths)
    if "test" not in arguments:
        raise ValueError("'data.test' names no file.")
    arguments["models"] = [*(find_model(e, base) for e in content.get("models", [])), *extra_models]
    arguments["aux_evaluations"] = [_target(e, base) for e in content.get("aux_evaluations", [])]
    return arguments | _scoring(content, base)


def _target(entry: Any, base: Path) -> Target:
    entry = _checked("aux_evaluations", entry, _TARGET_KEYS, ["data_column", "prediction_fn_name"])
    return dataclasses.replace(Target(**entry), **_scoring(entry, base))


def _scoring(entry: dict[str, Any], base: Path) -> dict[str, Any]:
    comparator = entry.get("comparator", "equality")
    if comparator not in COMPARATORS:
        if not comparator.endswith(".py") and not _resolve(comparator, base).exists():
            checks.option("comparator", comparator, COMPARATORS)
        comparator = _build(comparator, "compare", base)
    methods = {"task_encoders": "encode_task", "response_encoders": "encode_response"}
    return {"comparator": comparator} | {
        key: {domain: _build(file, method, base) for domain, file in entry.get(key, {}).items()}
        for key, method in methods.items()
    }


def _build(filename: Any, method: str, base: Path) -> Any:
    plugin = Plugin(_resolve(filename, base), method)
    try:
        return plugin.build()
    except Exception as error:
        raise ValueError(f"cannot load {filename}: {type(error).__name__}: {error}") from error


def _resolve(filename: Any, base: Path) -> Path:
    if not isinstance(filename, str):
        raise ValueError(f"a path must be text; got {filename!r}.")
    if "%ccobra%" in filename:
        package = importlib.util.find_spec("ccobra")
        if package is None or package.origin is None:
            raise ValueError(f"{filename} is part of ccobra. Install it: pip install ccobra")
        filename = filename.replace("%ccobra%", str(Path(package.origin).parent))
    return base / Path(filename).expanduser()


def _checked(what: str, entry: Any, keys: dict[str, Any], required: list[str]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise ValueError(f"each {what} entry must be an object in braces; got {entry!r:.80}.")
    for key, value in entry.items():
        checks.option(f"each {what} key", key, keys)
        if value is not None and not isinstance(value, keys[key]):
            kind = _KINDS.get(keys[key], "a path or a list of paths")
            raise ValueError(f"{key!r} must be {kind}; got {value!r:.80}.")
    entry = {key: value for key, value in entry.items() if value is not None}
    if missing := [key for key in required if key not in entry]:
        raise ValueError(f"the {what} key {missing[0]!r} is missing.")
    return entry


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entry = dict(pairs)
    for key, value in pairs:
        if entry[key] != value:
            raise ValueError(f"the key {key!r} is given twice, with different values.")
    return entry
