"""Scores of one prediction against one response."""

from numbers import Real
from typing import Any

import numpy as np

from psiz.evaluation.items import to_text


class Equality:
    """1 for the same text. For multiple choice, the share of options on which both agree."""

    def get_name(self) -> str:
        return "Accuracy"

    def compare(self, prediction: Any, target: Any, response_type: str, choices: Any) -> float:
        if response_type != "multiple-choice":
            return int(to_text(prediction) == to_text(target))
        predicted, chosen = _picks(prediction), _picks(target)
        options = [to_text(option) for option in choices]
        return sum((option in predicted) == (option in chosen) for option in options) / len(options)


class NoValidConclusion:
    """1 if both or neither say NVC."""

    refuses_multiple_choice = True

    def get_name(self) -> str:
        return "NVC Accuracy"

    def compare(self, prediction: Any, target: Any, response_type: str, choices: Any) -> float:
        return int((to_text(prediction) == "NVC") == (to_text(target) == "NVC"))


class AbsoluteDifference:
    """The size of a numeric error."""

    higher_is_better = False
    refuses_multiple_choice = True

    def get_name(self) -> str:
        return "Absolute Difference"

    def compare(self, prediction: Any, target: Any, response_type: str, choices: Any) -> float:
        return abs(_number("prediction", prediction) - _number("response", target))


class SquaredDifference(AbsoluteDifference):
    """The square of a numeric error."""

    def get_name(self) -> str:
        return "Squared Difference"

    def compare(self, prediction: Any, target: Any, response_type: str, choices: Any) -> float:
        return super().compare(prediction, target, response_type, choices) ** 2


COMPARATORS = {
    "equality": Equality,
    "nvc": NoValidConclusion,
    "absdiff": AbsoluteDifference,
    "squareddiff": SquaredDifference,
}


def _picks(answer: Any) -> set[str]:
    if isinstance(answer, list | tuple):
        return {to_text(option) for option in answer}
    return set(to_text(answer).split("|"))


def _number(what: str, value: Any) -> Any:
    inner = value
    while isinstance(inner, list | tuple) and len(inner) == 1:
        inner = inner[0]
    try:
        return inner if isinstance(inner, Real) else float(np.asarray(inner).item())
    except (TypeError, ValueError):
        raise ValueError(f"The {what} {to_text(value)!r} is not a number.") from None
