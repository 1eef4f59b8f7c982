"""Models that any other should beat."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any

from psiz.evaluation import syllogistic
from psiz.evaluation.items import Item, answer_key, parse_response, respell, to_text
from psiz.evaluation.model import Model, Record
from psiz.evaluation.records import count_votes

PSEUDO_COUNT = 0.5  # Jeffreys' prior


class Uniform(Model):
    """Guesses: every option is equally likely.

    In multiple choice it ticks each option on a coin's toss. A free response has no options,
    so it draws one of the distinct responses that it has seen.
    """

    def __init__(self, name: str = "Uniform") -> None:
        super().__init__(name)
        self._counts = count_votes([], _free_votes)
        self._free: dict[str, dict[str, None]] = {}

    def pre_train(self, dataset: list[list[Record]]) -> None:
        self._counts = count_votes(dataset, _free_votes)

    def predict(self, item: Item, /, **kwargs: Any) -> Any:
        if item.response_type == "multiple-choice":
            return [choice for choice in item.choices if random.random() < 0.5]
        if item.response_type == "free":
            seen = {**self._counts(item.domain), **self._free.get(item.domain, {})}
            return parse_response(random.choice(list(seen)), "free") if seen else _first_term(item)
        options = dict.fromkeys(item.options)
        return dict.fromkeys(options, 1 / len(options))

    def adapt(self, item: Item, target: Any, /, **kwargs: Any) -> None:
        if item.response_type == "free":
            self._free.setdefault(item.domain, {})[to_text(target)] = None


class MostFrequent(Uniform):
    """Predicts the commonest answer to the task: this person's if known, else other people's.

    Syllogisms count as one task when they have one code, whatever their terms. For a task that
    nobody has answered it goes by the answers to all tasks. Ties are drawn at random.
    """

    def __init__(self, name: str = "Most frequent") -> None:
        super().__init__(name)
        self._own: dict[Hashable, dict[str, int]] = {}

    def pre_train(self, dataset: list[list[Record]]) -> None:
        self._counts = count_votes(dataset, _votes)

    def predict(self, item: Item, /, **kwargs: Any) -> Any:
        task, codes = _task(item)
        others, own = self._counts(task), self._own.get(task, {})
        if not others and not own:
            anywhere = (item.domain, item.response_type)
            others = Counter(self._counts(anywhere)) + Counter(self._own.get(anywhere))
        if not codes:
            return self._commonest(item, others, own)
        weights = [others.get(code, 0) + PSEUDO_COUNT for code in codes.values()]
        # Everyone else together weighs as much as one answer of the person's own.
        scale = 1 / sum(weights)
        if own:
            mine = [own.get(code, 0) for code in codes.values()]
            weights = [weight * scale + n for weight, n in zip(weights, mine, strict=True)]
            scale = 1 / sum(weights)
        return {option: weight * scale for option, weight in zip(codes, weights, strict=True)}

    def adapt(self, item: Item, target: Any, /, **kwargs: Any) -> None:
        for task, answer in _votes({"item": item, "response": target}):
            counts = self._own.setdefault(task, {})
            counts[answer] = counts.get(answer, 0) + 1

    def _commonest(self, item: Item, others: dict[str, int], own: dict[str, int]) -> Any:
        answers = list({**others, **own})
        if item.response_type == "multiple-choice":
            offered = {"", *map(respell, item.options)}
            answers = [answer for answer in answers if offered.issuperset(answer.split("|"))]
        if not answers:
            return _first_term(item) if item.response_type == "free" else super().predict(item)
        random.shuffle(answers)
        best = max(answers, key=lambda answer: (own.get(answer, 0), others.get(answer, 0)))
        return parse_response(best, item.response_type)


def _first_term(item: Item) -> Any:
    """With nothing seen, all there is to go by is the description of the range."""
    return item.choices[0][0][0]


def _free_votes(record: Record) -> Iterator[tuple[Hashable, str]]:
    if record["item"].response_type == "free":
        yield record["item"].domain, to_text(record["response"])


def _votes(record: Record) -> list[tuple[Hashable, str]]:
    item = record["item"]
    task, codes = _task(item)
    text = to_text(record["response"])
    answer = codes.get(text) or answer_key(text, item.response_type)
    return [(task, answer), ((item.domain, item.response_type), answer)]


def _task(item: Item) -> tuple[Hashable, dict[str, str]]:
    return _identify(item.domain, item.response_type, item.task_str, item.choices_str)


@lru_cache(maxsize=2**15)
def _identify(domain: str, kind: str, task: str, choices: str) -> tuple[Hashable, dict[str, str]]:
    """What makes trials the same task, and the name under which each option is counted."""
    item = Item(None, domain, task, kind, choices, 0)
    if domain == "syllogistic" and kind == "single-choice":
        try:
            premises = item.task
            codes = {o: syllogistic.encode_response(o, premises) for o in item.options}
            return syllogistic.encode_task(premises), codes
        except (ValueError, IndexError):
            pass
    is_open = kind in ("free", "multiple-choice")
    codes = {} if is_open else {option: respell(option) for option in item.options}
    return (domain, kind, task, frozenset(choices.split("|"))), codes
