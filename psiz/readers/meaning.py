"""Say in plain words what a reading took the trials to mean."""

from typing import Any

from psiz._internal.checks import listing
from psiz.readers.layouts.kinds import readers
from psiz.readers.layouts.part import Part


def meaning(obs: Any, first: Part, people: str) -> str:
    """The first trial, the direction of a scale, and where the participants came from."""
    trial = int(first.obs.is_catch.argmin()) if first.obs.is_catch[0] else 0
    shown = obs.stimulus_set[trial, : obs.n_present[trial]]
    names = (shown if obs.stimulus_labels is None else obs.stimulus_labels[shown]).tolist()
    reader = readers().get(obs.kind)
    said = reader.describe(obs, trial, names) if reader else f"{listing(names)} were shown."
    sentences = [f"In the first trial, {said}"]
    if people:
        n_agent = len(obs.agents()[0])
        sentences.append(f"{n_agent:,} participant{'s' * (n_agent > 1)}, {people}.")
    else:
        sentences.append("No participant is named, so all trials count as one person's.")
    return " ".join(sentences)
