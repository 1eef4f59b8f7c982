"""A fit on one screen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal.display import Displayed, Overview
from psiz.trials.parts import as_parts

N_LISTED = 5
TRAINING_ONLY = (
    "These scores are on the training trials, so they flatter the fit. To score trials that it "
    "has not seen, set some aside with psiz.utils.split and pass them to summary()."
)


@dataclass(frozen=True, repr=False)
class Summary(Displayed):
    """Prints as text, and shows as tables in a notebook."""

    title: str
    facts: dict[str, str]
    tables: dict[str, pd.DataFrame]
    notes: list[str]

    def _overview(self) -> Overview:
        parts: Overview = [self.title, *(f"{name}: {fact}" for name, fact in self.facts.items())]
        for name, table in self.tables.items():
            parts += ["", name, table]
        return parts + [line for note in self.notes for line in ("", note)]


def summarize(emb: Any, held_out: Any) -> Summary:
    """Of a `Proxy`."""
    record = emb.record
    facts = {"Kernel": _kernel(emb)}
    if emb.model.lapse is not None:
        facts["Lapses"] = f"{emb.model.lapse.share:.1%} of choices look like guesses"
    if emb.is_individual:
        facts["Attention"] = "each participant has their own weights on the dimensions"
    if emb.features:
        share = f"; they predict about {emb.model.stimuli.explained():.0%} of the map's variance"
        facts["Features"] = emb.features + share * emb.has_structure
    notes = record.notes() if record else ["This model has not been fitted."]
    scores = []
    if record:
        trials = " and ".join(f"{n:,} {kind}" for kind, n in record.n_trial.items())
        people = f" from {n:,} participants" if (n := len(emb.model.labels.people)) > 1 else ""
        facts["Fitted to"] = f"{trials} trials{people}, on {record.device}, seed {record.seed}"
        state = "converged" if record.converged else "not converged"
        facts["Convergence"] = f"{state} after {record.best.n_step:,} steps"
        if (n_restart := len(record.restarts)) > 1:
            compared = "distances" if emb.geometry == "distance" else "inner products"
            facts["Restarts"] = (
                f"best of {n_restart}; {compared} agree at r = {record.agreement:.3f}"
            )
        scores += [
            {"trials": "training", "kind": kind} | figures
            for kind, figures in emb.training_scores().items()
        ]
    for obs in [] if held_out is None else as_parts(held_out, "held_out"):
        obs = emb.model.labels.align(obs.subset(~obs.is_catch))
        name = _name_for(record.overlap(obs) if record else 0)
        scores.append({"trials": name, "kind": obs.kind} | emb.evaluate(obs))
    if record and not any(row["trials"] == "held out" for row in scores):
        notes.append(TRAINING_ONLY)
    has_structure = emb.has_structure
    tables = {"Dimensions": emb.dimensions().reset_index()} if has_structure else {}
    if scores:
        tables["Scores (loss in nats per trial)"] = pd.DataFrame(scores)
    if (deviation := emb.z_sd) is not None and has_structure:
        spread = pd.DataFrame({"label": emb.labels, "sd": np.linalg.norm(deviation, axis=1)})
        tables["Least certain stimuli"] = spread.dropna().nlargest(N_LISTED, "sd")
    if emb.model.sensitivity is not None and emb.model.labels.people and has_structure:
        least = emb.participants().nsmallest(N_LISTED, "sensitivity")
        least = least.drop(columns=least.filter(regex="^(?!sensitivity).*_(low|high)$").columns)
        tables[
            "Least sensitive participants (1 is typical, 0 is guessing, below 0 is reversed)"
        ] = least
    estimate = "Point estimate" if deviation is None else "Bayesian embedding"
    shape = (
        f"in {emb.n_dim} dimension{'s' * (emb.n_dim > 1)}" if has_structure else "with no structure"
    )
    return Summary(f"{estimate} of {emb.n_stimuli:,} stimuli {shape}", facts, tables, notes)


def _kernel(emb: Any) -> str:
    if emb.geometry == "sparse":
        return f"inner product; {np.mean(emb.z[emb.component >= 0] == 0):.0%} of coordinates are 0"
    name = type(emb.model.kernel.similarity).__name__.removesuffix("Similarity")
    return f"{name} ({', '.join(f'{k} {_number(v)}' for k, v in emb.theta.items())})"


def _name_for(overlap: float) -> str:
    if np.isnan(overlap):
        return "too few to tell if held out"
    if overlap < 0.15:  # some trials repeat by chance
        return "held out"
    return "seen in training" if overlap > 0.95 else "partly seen in training"


def _number(value: Any) -> str:
    return f"{value:.3g}" if np.ndim(value) == 0 else f"of shape {np.shape(value)}"
