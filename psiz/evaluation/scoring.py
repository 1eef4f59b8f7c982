"""Score and label one prediction."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from psiz._internal import checks
from psiz.evaluation.comparators import Equality
from psiz.evaluation.items import TRUE_OR_FALSE, Item, answer_key, parse_response, to_text
from psiz.evaluation.records import Trial

MIN_PROBABILITY = 1e-15  # so that one impossible answer costs 34.5 nats rather than infinity
SUM_TOLERANCE = 1e-3


@dataclass
class Target:
    """A column to predict, such as a response time, and how to score it.

    Parameters
    ----------
    data_column : str
    prediction_fn_name, adapt_fn_name : str
        The model's methods for this column, called as `predict` and `adapt` are.
    comparator : "equality", "nvc", "absdiff", "squareddiff" or an object
        The object has ``compare(prediction, target, response_type, choices)``, ``get_name()``
        and, if low scores are good, ``higher_is_better = False``.
    task_encoders, response_encoders : dict
        From a domain to an object with ``encode_task(task)``, or with
        ``encode_response(response, task)``.
    """

    data_column: str
    prediction_fn_name: str
    adapt_fn_name: str | None = None
    comparator: Any = "equality"
    task_encoders: Mapping[str, Any] = field(default_factory=dict)
    response_encoders: Mapping[str, Any] = field(default_factory=dict)


class ScoredPrediction(NamedTuple):
    prediction: str
    score: float
    code: Any
    log_loss: float  # NaN without probabilities


def score(target: Target, trial: Trial, prediction: Any) -> ScoredPrediction:
    """Judge what a model returned for a trial."""
    item, true_text = trial.item(), trial.text(target.data_column)
    log_loss = math.nan
    if isinstance(prediction, Mapping):
        is_response = target.data_column == "response"
        kind = item.response_type if is_response else "free"
        prediction, log_loss = _use_probabilities(prediction, true_text, item, kind)
    text, code = to_text(prediction), encode_response(target, item, prediction)
    if (cell := trial.cells[target.data_column]) != cell:  # an auxiliary value is missing
        return ScoredPrediction(text, math.nan, code, math.nan)
    if type(target.comparator) is Equality and item.response_type != "multiple-choice":
        value = int(text == true_text)  # spares parsing the choices
    else:
        truth = trial.answer(target.data_column)
        value = target.comparator.compare(prediction, truth, item.response_type, item.choices)
    if not math.isfinite(value):
        raise ValueError(f"The prediction {text!r} scores {value} against {true_text!r}.")
    return ScoredPrediction(text, value + 0, code, log_loss)  # adding 0 makes a number of a bool


def encode_task(target: Target, item: Item) -> Any:
    """The task's label, or None where there is no encoder or it cannot read the task."""
    if (encoder := target.task_encoders.get(item.domain)) is None:
        return None
    try:
        return to_text(encoder.encode_task(item.task))
    except Exception:  # a label must not cost a result
        return None


def encode_response(target: Target, item: Item, response: Any) -> Any:
    """The response's label, or None as for `encode_task`."""
    if (encoder := target.response_encoders.get(item.domain)) is None:
        return None
    try:
        if item.response_type in TRUE_OR_FALSE:
            return f"{encoder.encode_response(item.choices[0], item.task)};{to_text(response)}"
        if item.response_type == "multiple-choice":
            return "|".join(sorted(encoder.encode_response(pick, item.task) for pick in response))
        return to_text(encoder.encode_response(response, item.task))
    except Exception:
        return None


def _use_probabilities(
    given: Mapping[Any, float], true_text: str, item: Item, kind: str
) -> tuple[Any, float]:
    """The likeliest answer, with ties drawn at random, and the log loss of the true one."""
    total = math.fsum(given.values())
    if not abs(total - 1) <= SUM_TOLERANCE or min(given.values()) < 0:
        raise ValueError(f"Probabilities must not be negative and must sum to 1; got {given}.")
    has_options = kind not in ("free", "multiple-choice")
    if has_options and true_text in given and given.keys() <= set(item.options):
        chance = given[true_text]
    else:
        keys = [answer_key(answer, kind) for answer in given]
        if has_options and (unknown := set(keys) - {answer_key(o, kind) for o in item.options}):
            raise ValueError(
                f"Probabilities were given for {checks.listing(sorted(unknown))}, but the "
                f"options are {checks.listing(item.options)}."
            )
        true_key = answer_key(true_text, kind)
        chance = sum(p for key, p in zip(keys, given.values(), strict=True) if key == true_key)
    highest = max(given.values())
    likeliest = [answer for answer, p in given.items() if p == highest]
    best = likeliest[0] if len(likeliest) == 1 else random.choice(likeliest)
    return parse_response(to_text(best), kind), -math.log(max(chance / total, MIN_PROBABILITY))
