"""Short labels for tasks and responses. They never alter a score."""

from collections.abc import Sequence
from typing import Any

from psiz.evaluation import syllogistic

_CONNECTIVES = {"and": "&", "or": "|", "if": "->", "iff": "<=>"}


class Syllogistic:
    """Codes such as IA4 and Iac."""

    encode_task = staticmethod(syllogistic.encode_task)
    encode_response = staticmethod(syllogistic.encode_response)


class Propositional:
    """Infix formulas.

    >>> Propositional().encode_task([["if", "A", "not", "B"], ["A"]])
    '(A -> ~B) ; A'
    """

    def encode_task(self, task: Sequence[Sequence[str]]) -> str:
        return " ; ".join(map(_infix, task))

    def encode_response(self, response: Any, task: Any) -> str:
        return _infix(response[0])


PRESETS = {"syllogistic": Syllogistic(), "propositional": Propositional()}


def _infix(prefix: Sequence[Any]) -> str:
    formulas: list[str] = []
    for term in map(str, reversed(prefix)):
        if term.lower() == "not":
            formulas[-1] = f"~{formulas[-1]}"
        elif symbol := _CONNECTIVES.get(term.lower()):
            formulas[-2:] = [f"({formulas[-1]} {symbol} {formulas[-2]})"]
        else:
            formulas.append(term)
    if len(formulas) != 1:
        raise ValueError(f"{prefix} is not one formula in prefix notation.")
    return formulas[0]
