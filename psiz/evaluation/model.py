"""The base class of models of people's responses."""

from collections.abc import Iterable
from typing import Any

from psiz.evaluation.items import RESPONSE_TYPES, Item

Record = dict[str, Any]


class Model:
    """Predicts one person's responses. Only `predict` has to be written.

    Each person gets a deep copy of the model, so nothing needs resetting. The hooks run in the
    order below. A record is a dict of ``item``, ``response``, ``aux`` (the extra columns) and
    ``full`` (those and the scored columns).

    Parameters
    ----------
    name : str, default the class's name
    supported_domains : list of str, default any
    supported_response_types : list of str, default all five

    Examples
    --------
    >>> class FirstOption(Model):
    ...     def predict(self, item, **known):
    ...         return item.choices[0]
    """

    def __init__(
        self,
        name: str | None = None,
        supported_domains: Iterable[str] | None = None,
        supported_response_types: Iterable[str] = RESPONSE_TYPES,
    ) -> None:
        self.name = name or type(self).__name__
        self.supported_domains = supported_domains
        self.supported_response_types = supported_response_types
        self.evaluation_type: str | None = None

    def setup_environment(self, evaluation_type: str) -> None:
        """Learn which kind of evaluation follows."""
        self.evaluation_type = evaluation_type

    def start_participant(self, **kwargs: Any) -> None:
        """Begin a person, whose ``id`` is the only keyword."""

    def pre_train(self, dataset: list[list[Record]]) -> None:
        """Learn from other people. This comes before the copy, if the same ones serve for all."""

    def pre_person_background(self, dataset: list[Record]) -> None:
        """Learn from this person's records in other domains."""

    def pre_train_person(self, dataset: list[Record]) -> None:
        """Learn from this person's records. By default, `adapt` to each."""
        for record in dataset:
            rest = {key: value for key, value in record.items() if key not in ("item", "response")}
            self.adapt(record["item"], record["response"], **rest)

    def predict(self, item: Item, /, **kwargs: Any) -> Any:
        """Return a response, or a dict from each of ``item.options`` to its probability.

        The keywords are the extra columns that are known before the response.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a predict method.")

    def adapt(self, item: Item, target: Any, /, **kwargs: Any) -> None:
        """Learn from the person's response. The keywords are all the extra columns."""

    def end_participant(self, identifier: Any, model_log: dict[str, Any], **kwargs: Any) -> None:
        """Finish a person. Whatever goes into `model_log` is kept with the results."""
