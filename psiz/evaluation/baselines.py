"""Models that any other should beat."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

from psiz.evaluation.items import Item, parse_response, respell, to_text
from psiz.evaluation.model import Model, Record
from psiz.evaluation.records import count_votes
from psiz.evaluation.task_forms import TaskKey, task_keys

PSEUDO_COUNT = 0.5  # Jeffreys' prior
ENOUGH_ANSWERS = 5  # to a task as it is worded, for them to count in place of those to its form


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

    Premises that relate objects, as in syllogistic and spatial reasoning, count as one task when
    they differ only in the objects' names. For a task that nobody has answered it goes by the
    answers to all tasks. Ties are drawn at random.
    """

    def __init__(self, name: str = "Most frequent") -> None:
        super().__init__(name)
        self._own: dict[Hashable, dict[str, int]] = {}

    def pre_train(self, dataset: list[list[Record]]) -> None:
        self._counts = count_votes(dataset, _votes)

    def predict(self, item: Item, /, **kwargs: Any) -> Any:
        for key in task_keys(item):
            others, own = self._counts(key.task), self._own.get(key.task, {})
            if own or sum(others.values()) >= ENOUGH_ANSWERS:
                break
        if not others and not own:
            anywhere = (item.domain, item.response_type)
            others = Counter(self._counts(anywhere)) + Counter(self._own.get(anywhere))
        if not (codes := key.codes):
            return self._commonest(item, key, others, own)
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

    def _commonest(
        self, item: Item, key: TaskKey, others: dict[str, int], own: dict[str, int]
    ) -> Any:
        answers = list({**others, **own})
        if item.response_type == "multiple-choice":
            offered = {"", *map(respell, item.options)}
            answers = [a for a in answers if offered.issuperset(key.answer(a).split("|"))]
        if not answers:
            return _first_term(item) if item.response_type == "free" else super().predict(item)
        random.shuffle(answers)
        best = max(answers, key=lambda answer: (own.get(answer, 0), others.get(answer, 0)))
        return parse_response(key.answer(best), item.response_type)


def _first_term(item: Item) -> Any:
    """With nothing seen, all there is to go by is the description of the range."""
    return item.choices[0][0][0]


def _free_votes(record: Record) -> Iterator[tuple[Hashable, str]]:
    if record["item"].response_type == "free":
        yield record["item"].domain, to_text(record["response"])


def _votes(record: Record) -> list[tuple[Hashable, str]]:
    item, text = record["item"], to_text(record["response"])
    votes = [(key.task, key.code(text, item.response_type)) for key in task_keys(item)]
    return [*votes, ((item.domain, item.response_type), votes[-1][1])]
