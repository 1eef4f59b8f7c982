"""A fit as tables: stimuli, dimensions, participants and attention."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.special
from keras import ops

from psiz.fitting.axes import reliability

if TYPE_CHECKING:
    from psiz.fitting.proxy import Proxy


def dimension_names(n_dim: int, prefix: str = "dim") -> list[str]:
    return [f"{prefix}_{k + 1}" for k in range(n_dim)]


def stimuli(emb: "Proxy") -> pd.DataFrame:
    columns: dict[str, Any] = {"label": emb.labels}
    columns |= zip(dimension_names(emb.n_dim), emb.z.T, strict=True)
    if (deviation := emb.z_sd) is not None:
        columns |= zip(dimension_names(emb.n_dim, "sd"), deviation.T, strict=True)
    if emb.component.any():
        columns["component"] = emb.component
    return pd.DataFrame(columns)


def dimensions(emb: "Proxy") -> pd.DataFrame:
    is_placed = emb.component >= 0
    z = emb.z[is_placed]
    variance = z.var(axis=0)
    table = {"spread": np.sqrt(variance), "weight": variance / (variance.sum() or 1)}
    if (deviation := emb.z_sd) is not None:
        table["reliability"] = reliability(z, deviation[is_placed])
    return pd.DataFrame(table, pd.Index(dimension_names(emb.n_dim), name="dimension"))


def participants(emb: "Proxy", level: float) -> pd.DataFrame:
    people = list(emb.roster.people)
    counts = emb.record.trials_per_person if emb.record else {}
    table = pd.DataFrame({"participant": people, "n_trial": [counts.get(p, 0) for p in people]})
    raters = [b.offset for b in emb.model.behaviors if getattr(b, "offset", None) is not None]
    effects = {"sensitivity": emb.model.sensitivity, "offset": next(iter(raters), None)}
    for name, layer in effects.items():
        if layer is not None:
            for suffix, values in zip(["", "_low", "_high"], _interval(layer, level), strict=True):
                table[name + suffix] = pd.Series(values[1:, 0])
    return table


def attention(emb: "Proxy", level: float) -> pd.DataFrame:
    kernel, frames = emb.model.kernel, []
    if getattr(kernel, "attention", None) is not None and kernel.attention.n_group > 1:
        names = emb.roster.group_names(kernel.attention.n_group)
        frames.append(_long("group", names, _interval(kernel.attention, level)))
    if emb.is_individual:
        people = emb.roster.people[: kernel.personal.n_person]
        bounds = [values[1 : len(people) + 1] for values in _interval(kernel.personal, level)]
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


def _interval(layer: Any, level: float) -> list[np.ndarray]:
    """The median and the two ends of a central interval, which are NaN for a point estimate."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1; got {level}.")
    middle = np.array(ops.convert_to_numpy(layer.table()))
    if not getattr(layer, "variational", False):
        return [middle, middle * np.nan, middle * np.nan]
    loc, scale = layer.moments()
    reach = float(scipy.special.ndtri((1 + level) / 2))
    ends = [layer.link(loc + sign * reach * scale) for sign in (-1, 1)]
    return [middle, *map(ops.convert_to_numpy, ends)]
