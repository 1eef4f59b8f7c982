"""A fit as tables: stimuli, dimensions, participants and attention."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.special
from keras import ops

from psiz.fitting.optimize.axes import reliability
from psiz.keras.layers import SignedSensitivity
from psiz.keras.layers.variational import Effect, all_rows
from psiz.models import PsychologicalEmbedding
from psiz.utils.sparse_dimensions import top_rows

N_TOP = 4


def dimension_names(n_dim: int, prefix: str = "dim") -> list[str]:
    return [f"{prefix}_{k + 1}" for k in range(n_dim)]


def stimuli(model: PsychologicalEmbedding, z: np.ndarray, sd: np.ndarray | None) -> pd.DataFrame:
    columns: dict[str, Any] = {"label": model.labels.catalog.labels}
    columns |= zip(dimension_names(model.n_dim), z.T, strict=True)
    if sd is not None:
        columns |= zip(dimension_names(model.n_dim, "sd"), sd.T, strict=True)
    if not model.is_judged.all() and model.stimuli.has_features:
        columns["placed_from"] = np.where(model.is_judged, "judgments", "features")
    if model.component.any():
        columns["component"] = model.component
    return pd.DataFrame(columns)


def dimensions(z: np.ndarray, sd: np.ndarray | None, is_placed: np.ndarray) -> pd.DataFrame:
    variance = z[is_placed].var(axis=0)
    table = {"spread": np.sqrt(variance), "weight": variance / (variance.sum() or 1)}
    if sd is not None:
        table["reliability"] = reliability(z[is_placed], sd[is_placed])
    return pd.DataFrame(table, pd.Index(dimension_names(z.shape[1]), name="dimension"))


def sparse_dimensions(z: np.ndarray, labels: list[str], again: list[float]) -> pd.DataFrame:
    """`again` is each dimension's correlation with its match in other restarts, if any."""
    z = np.nan_to_num(z)
    table: dict[str, Any] = {
        "weight": z.sum(axis=0) / (z.sum() or 1),
        "n_stimuli": np.count_nonzero(z, axis=0),
    }
    if again:
        table["r_restarts"] = again
    table["top"] = [", ".join(labels[row] for row in rows) for rows in top_rows(z, N_TOP)]
    return pd.DataFrame(table, pd.Index(dimension_names(z.shape[1]), name="dimension"))


def participants(
    model: PsychologicalEmbedding, n_trial: dict[str, int], level: float
) -> pd.DataFrame:
    people = list(model.labels.people)
    table = pd.DataFrame({"participant": people, "n_trial": [n_trial.get(p, 0) for p in people]})
    effects: dict[str, Any] = {"sensitivity": model.sensitivity} if model.sensitivity else {}
    for behavior in model.behaviors:
        effects |= {k: v for k, v in behavior.person_effects.items() if k not in effects}
    for name, layer in effects.items():
        bounds = np.array(_interval(layer, level))[:, 1:, 0]
        if isinstance(layer, SignedSensitivity):  # a few guessers would make the others look better
            bounds /= max(np.median(bounds[0]), 1)
        for suffix, values in zip(["", "_low", "_high"], bounds, strict=True):
            table[name + suffix] = pd.Series(values)
    return table


def attention(model: PsychologicalEmbedding, level: float) -> pd.DataFrame:
    layers, n_group, frames = model.kernel.attention_layers, model.kernel.n_group, []
    if n_group > 1:
        names = model.labels.group_names(n_group)
        errors = model.errors() if model.uncertainty else None
        deviation = errors.attention if errors and len(errors.attention) else None
        frames.append(_long("group", names, _interval(layers["group"], level, deviation)))
    if "participant" in layers:
        people = model.labels.people[: model.n_person]
        bounds = [values[1 : len(people) + 1] for values in _interval(layers["participant"], level)]
        frames.append(_long("participant", people, bounds))
    if not frames:
        raise ValueError(
            "This fit has no attention weights. Give the trials a group_id, or fit with "
            "individual=True."
        )
    return pd.concat(frames, ignore_index=True)


def _long(of: str, names: Any, bounds: list[np.ndarray]) -> pd.DataFrame:
    row, column = np.indices(bounds[0].shape).reshape(2, -1)
    keys = {
        "of": of,
        "name": np.array(names, object)[row],
        "dimension": np.array(dimension_names(bounds[0].shape[1]))[column],
    }
    values = zip(["weight", "low", "high"], map(np.ravel, bounds), strict=True)
    return pd.DataFrame(keys | dict(values))


def _interval(layer: Any, level: float, deviation: np.ndarray | None = None) -> list[np.ndarray]:
    """The median and the two ends of a central interval, which are NaN for a point estimate."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1; got {level}.")
    middle = np.array(ops.convert_to_numpy(all_rows(layer)))
    if not (isinstance(layer, Effect) and layer.is_random):
        return [middle, middle * np.nan, middle * np.nan]
    loc, scale = layer.moments()
    scale = scale if deviation is None else ops.convert_to_tensor(deviation)
    reach = float(scipy.special.ndtri((1 + level) / 2))
    ends = [layer.link(loc + sign * reach * scale) for sign in (-1, 1)]
    return [middle, *map(ops.convert_to_numpy, ends)]
