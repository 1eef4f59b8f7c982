"""How a fit came about: dimensions, attention, participants, restarts and the amount of data."""

from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from psiz._internal import checks
from psiz.visualize import style, text
from psiz.visualize.points import has_structure

MAX_NAMED = 40
BLUE, RED = style.PALETTE[0], style.PALETTE[3]
LOW = (6.4, 3.4)


def plot_dimensions(emb: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each dimension's share of the variance and, for a posterior, its reliability."""
    ax = style.get_axes(ax, LOW)
    if not has_structure(emb):
        return text.say(ax, text.NO_STRUCTURE)
    table = emb.dimensions()
    number = np.arange(1, len(table) + 1)
    total = "sum of coordinates" if emb.geometry == "sparse" else "variance"
    shown: dict[str, Any] = {f"share of the {total}": ax.bar(number, table.weight, 0.6, color=BLUE)}
    if "reliability" in table:
        shown["reliability"] = ax.scatter(number, table.reliability, color=style.PALETTE[1])
    _count_dimensions(ax, len(table))
    ax.set_ylim(0, 1.05)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    text.add_legend(ax, list(shown.values()), list(shown))
    return ax


def attention_size(emb: Any, of: str) -> style.Size:
    """The inches that a plot of attention needs for its names."""
    table = emb.attention()
    n_name = table.name[table.of == of].nunique()
    return LOW if n_name <= 7 else (6.4, 2 + 0.12 * min(n_name, MAX_NAMED))


def plot_attention(
    emb: Any,
    *,
    ax: Axes | None = None,
    of: str | None = None,
    level: float = 0.9,
    rename: Mapping[str, str] | None = None,
) -> Axes:
    """Draw the weight that each group, or each participant, gives to each dimension.

    `of` is "group" or "participant"; by default groups, if the fit has them. Up to 7 are drawn
    with credible intervals of probability `level`, and more as a heatmap. `rename` gives other
    names to show, such as a result's `participant_codes`.
    """
    table = emb.attention(level)
    of = table.of.iloc[0] if of is None else of
    checks.option("of", of, table.of.unique())
    table = table[table.of == of]
    names = [(rename or {}).get(name, name) for name in table.name.unique()]
    weight, low, high = table[["weight", "low", "high"]].to_numpy().T.reshape(3, len(names), -1)
    ax = style.get_axes(ax, attention_size(emb, of))
    if not has_structure(emb):
        return text.say(ax, text.NO_STRUCTURE)
    number = np.arange(1, emb.n_dim + 1)
    _count_dimensions(ax, emb.n_dim)
    if len(names) > 7:
        reach = max(abs(np.log(np.maximum(weight, 0.05))).max(), 0.1)
        norm = matplotlib.colors.TwoSlopeNorm(1, np.exp(-reach), np.exp(reach))
        extent = (0.5, emb.n_dim + 0.5, len(names) - 0.5, -0.5)
        image = ax.imshow(weight, style.DIVERGING, norm, aspect="auto", extent=extent)
        ax.figure.colorbar(image, ax=ax, label="Attention weight")
        ax.set(ylabel=of.capitalize(), yticks=[])
        if len(names) <= MAX_NAMED:
            text.name_ticks(ax.yaxis, names, size=8)
        return ax
    handles = []
    for row, (color, marker) in enumerate(
        zip(style.PALETTE, "os^DvPX"[: len(names)], strict=False)
    ):
        x = number + 0.5 * (row - (len(names) - 1) / 2) / len(names)
        ax.vlines(x, low[row], high[row], colors=color)
        handles.append(ax.scatter(x, weight[row], color=color, marker=marker))
    ax.axhline(1, color=style.MUTED, linestyle=":", linewidth=1)
    ax.set(ylabel="Attention weight", ylim=(0, None))
    text.add_legend(ax, handles, names)
    text.add_notes(ax, [f"{level:.0%} credible intervals"] if np.isfinite(low).all() else [])
    return ax


def plot_participants(source: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the participants from least to most reliable.

    `source` is the table of `psiz.preprocess.check_participants`, for their agreement with the
    others and their flags, or a Bayesian fit, for their sensitivities with 90% intervals.
    """
    table = source if isinstance(source, pd.DataFrame) else source.participants()
    column = next((c for c in ("agreement", "sensitivity") if table.get(c, _NONE).count()), None)
    if column is None:
        raise ValueError(
            "There is no reliability to draw. Pass check_participants(obs, psiz.fit), or a "
            "Bayesian fit, of trials with several participants."
        )
    table = table.dropna(subset=column).sort_values(column, kind="stable")
    ax = style.get_axes(ax)
    place, value = np.arange(len(table)), table[column].to_numpy()
    is_flagged = np.asarray(table.get("flagged", np.zeros(len(table))), bool)
    if f"{column}_low" in table:
        ax.vlines(place, table[f"{column}_low"], table[f"{column}_high"], colors=BLUE, alpha=0.4)
    size = float(np.clip(1500 / len(table), 8, 32))
    ax.scatter(place[~is_flagged], value[~is_flagged], size, BLUE, label="not flagged")
    if is_flagged.any():
        ax.scatter(
            place[is_flagged], value[is_flagged], 1.5 * size, RED, marker="X", label="flagged"
        )
    guessing = ax.axhline(0, color=style.MUTED, linestyle="--", linewidth=1, label="guessing")
    handles = None if is_flagged.any() else [guessing]
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    ax.set_ylabel("Agreement with the others" if column == "agreement" else "Sensitivity")
    if len(table) <= MAX_NAMED:
        text.name_ticks(ax.xaxis, list(table.participant), rotation=90, size=8)
    else:
        ax.set_xlabel("Participants, in order")
    return ax


def plot_restarts(emb: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how the objective fell in each restart. Good restarts end at one height."""
    record = getattr(emb, "record", None)
    if not hasattr(record, "traces"):
        raise ValueError("emb has not been fitted, so it has no restarts to draw.")
    ax = style.get_axes(ax, LOW)
    lines = {}
    for trace, is_best in zip(emb.record.traces, emb.record.restarts.is_best, strict=True):
        look: Any = {"color": BLUE, "zorder": 3} if is_best else {"color": "0.65", "linewidth": 1}
        progress = np.arange(1, len(trace) + 1) / len(trace)
        (lines["kept" if is_best else "others"],) = ax.plot(progress, trace, ".-", ms=3, **look)
    ax.set(xlabel="Progress of the fit", ylabel="Objective (nats per judgment)")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    if len(lines) > 1:
        text.add_legend(ax, list(lines.values()), list(lines))
        text.add_notes(ax, [f"The restarts' distances agree at r = {emb.record.agreement:.3f}"])
    return ax


def plot_learning_curve(curve: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw held-out loss against the trials fitted, from an analysis's `learning_curve`."""
    ax = style.get_axes(ax, LOW)
    ax.plot(curve.n_trial, curve.loss, "o-", color=BLUE, label="held-out loss")
    ax.axhline(curve.chance_loss.iloc[0], color=style.MUTED, linestyle="--", label="guessing")
    ax.set(xlabel="Trials fitted", ylabel="Loss (nats per trial)", xlim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.margins(y=0.15)
    text.add_legend(ax, *ax.get_legend_handles_labels())
    return ax


_NONE = pd.Series(dtype=float)


def _count_dimensions(ax: Axes, n_dim: int) -> None:
    ax.set(xlabel="Dimension", xlim=(0.4, n_dim + 0.6))
    ax.xaxis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1))
