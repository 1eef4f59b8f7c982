"""Codes for syllogisms and their conclusions, as CCOBRA has them.

A task's code is its two quantifiers and its figure. With the middle term b, the figures are
1 ab/bc, 2 ba/cb, 3 ab/cb and 4 ba/bc. A conclusion's code is a quantifier and a direction, or
NVC: no valid conclusion. Generalised quantifiers such as Most have codes too.

>>> task = [["Some", "models", "managers"], ["All", "models", "clerks"]]
>>> encode_task(task), decode_response("Ica", task)
('IA4', [['Some', 'clerks', 'managers']])
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from psiz.evaluation.items import Item
from psiz.evaluation.model import Record

Task = Sequence[Sequence[str]]

QUANTIFIERS = {
    **{"A": "All", "I": "Some", "E": "No", "O": "Some not"},
    **{"T": "Most", "D": "Most not", "K": "Many", "G": "Many not", "B": "Few", "P": "Few not"},
}
SYLLOGISMS = ["".join(code) for code in product("AIEO", "AIEO", "1234")]
RESPONSES = [*("".join(code) for code in product("AIEO", ["ac", "ca"])), "NVC"]

_CODES = {word: code for code, word in QUANTIFIERS.items()}
_FIGURES = {"1": ("ab", "bc"), "2": ("ba", "cb"), "3": ("ab", "cb"), "4": ("ba", "bc")}
# Where the middle term stands in each premise.
_FIGURE_OF_PLACES = {(1, 1): "4", (2, 1): "1", (2, 2): "3", (1, 2): "2"}


def _valid_conclusions() -> dict[str, list[str]]:
    """Try every world: each way to populate the regions of a Venn diagram, with no set empty."""
    worlds = np.array(list(product([False, True], repeat=8)))
    inside = dict(zip("abc", np.array(list(product([False, True], repeat=3))).T, strict=True))
    worlds = worlds[np.all([worlds @ region for region in inside.values()], axis=0)]

    def holds(quantifier: str, terms: str) -> np.ndarray:
        subject, predicate = inside[terms[0]], inside[terms[1]]
        exists = worlds @ (subject & (predicate if quantifier in "IE" else ~predicate))
        return exists if quantifier in "IO" else ~exists

    conclusions = {code: holds(code[0], code[1:]) for code in RESPONSES[:-1]}
    valid = {}
    for code in SYLLOGISMS:
        first, second = _FIGURES[code[2]]
        possible = holds(code[0], first) & holds(code[1], second)
        valid[code] = [name for name, true in conclusions.items() if true[possible].all()] or [
            "NVC"
        ]
    return valid


SYLLOGISTIC_FOL_RESPONSES = _valid_conclusions()
VALID_SYLLOGISMS = sorted(code for code in SYLLOGISMS if SYLLOGISTIC_FOL_RESPONSES[code] != ["NVC"])
INVALID_SYLLOGISMS = sorted(set(SYLLOGISMS) - set(VALID_SYLLOGISMS))


def encode_task(task: Task) -> str:
    """The code of two premises, each a quantifier and two terms."""
    figure = _figure(task)
    return _code(task[0][0]) + _code(task[1][0]) + figure


def encode_response(response: Any, task: Task) -> str:
    """The code of a conclusion, given as a list of terms or nested once more."""
    if isinstance(response, str):
        terms = response.split(";")
    else:
        terms = response if isinstance(response[0], str) else response[0]
    if terms[0] == "NVC":
        return "NVC"
    return _code(terms[0]) + ("ac" if str(terms[1]) in task[0][1:] else "ca")


def decode_response(enc_response: Any, task: Task) -> list[list[str]]:
    """The conclusion that a code stands for in this task."""
    if enc_response in ("NVC", ["NVC"], [["NVC"]]):
        return [["NVC"]]
    if enc_response[:1] not in list(QUANTIFIERS) or enc_response[1:] not in ("ac", "ca"):
        raise ValueError(f"{enc_response!r} is not the code of a conclusion, such as 'Aac'.")
    terms = _terms(task)
    return [[QUANTIFIERS[enc_response[0]], *(terms[end] for end in enc_response[1:])]]


def create_data_string_task(term_A: str, term_B: str, term_C: str, encoded_syllog: str) -> str:
    """The ``task`` cell of a coded syllogism with these terms."""
    terms = {"a": term_A, "b": term_B, "c": term_C}
    premises = zip(encoded_syllog[:2], _FIGURES[encoded_syllog[2]], strict=True)
    return "/".join(
        ";".join([QUANTIFIERS[code], *map(terms.__getitem__, ends)]) for code, ends in premises
    )


def create_data_string_choices(term_A: str, term_C: str) -> str:
    """The ``choices`` cell that offers all nine conclusions."""
    return "|".join(create_data_string_response(term_A, term_C, code) for code in RESPONSES)


def create_data_string_response(term_A: str, term_C: str, response: str) -> str:
    """The ``response`` cell of a coded conclusion."""
    if response.upper() == "NVC":
        return "NVC"
    first, second = (term_A, term_C) if response[1:].lower() == "ac" else (term_C, term_A)
    return f"{QUANTIFIERS[response[0].upper()]};{first};{second}"


def dataset_to_matrix(dataset: Sequence[Sequence[Record]]) -> np.ndarray:
    """(576, n_person) shares of the 9 responses to each of the 64 tasks; NaN for a task unseen."""
    counts = np.zeros((len(SYLLOGISMS), len(RESPONSES), len(dataset)))
    for person, records in enumerate(dataset):
        for record in records:
            task = record["item"].task
            response = RESPONSES.index(encode_response(record["response"], task))
            counts[SYLLOGISMS.index(encode_task(task)), response, person] += 1
    with np.errstate(invalid="ignore"):
        shares = counts / counts.sum(axis=1, keepdims=True)
    return shares.reshape(len(SYLLOGISMS) * len(RESPONSES), len(dataset))


class Syllogism:
    """An item's premises `p1` and `p2`, their terms `A`, `B` and `C`, `figure` and code."""

    def __init__(self, item: Item) -> None:
        self.item = item
        self.task = item.task
        self.encoded_task = encode_task(self.task)
        self.p1, self.p2 = self.task
        self.quantifier_p1, self.quantifier_p2 = self.p1[0], self.p2[0]
        self.figure = int(self.encoded_task[2])
        self.A, self.B, self.C = map(_terms(self.task).get, "abc")

    def encode_response(self, response: Any) -> str:
        return encode_response(response, self.task)

    def decode_response(self, encoded_response: Any) -> list[list[str]]:
        return decode_response(encoded_response, self.task)

    def is_valid_syllogism(self) -> bool:
        return self.logically_valid_conclusions() != ["NVC"]

    def logically_valid_conclusions(self) -> list[str]:
        if self.encoded_task not in SYLLOGISTIC_FOL_RESPONSES:
            raise ValueError(f"First-order logic does not decide {self.encoded_task}.")
        return list(SYLLOGISTIC_FOL_RESPONSES[self.encoded_task])

    def __repr__(self) -> str:
        return f"Syllogism({self.encoded_task}: {self.item.task_str})"


def _code(quantifier: str) -> str:
    if quantifier not in _CODES:
        raise ValueError(f"{quantifier!r} is none of the quantifiers {', '.join(_CODES)}.")
    return _CODES[quantifier]


def _figure(task: Task) -> str:
    if len(task) == 2 and len(task[0]) == len(task[1]) == 3:
        for (first, second), figure in _FIGURE_OF_PLACES.items():
            if task[0][first] == task[1][second]:
                return figure
    raise ValueError(f"{task} is not a syllogism: two premises that share a term.")


def _terms(task: Task) -> dict[str, str]:
    first, second = _FIGURES[_figure(task)]
    return dict(zip(first + second, [*task[0][1:], *task[1][1:]], strict=True))
