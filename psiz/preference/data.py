"""Objects, their features, and who prefers which."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psiz._internal import checks
from psiz.preference import context
from psiz.preference.features import (
    coordinates,
    describe_rows,
    feature_table,
    is_embedding,
    is_nominal,
    rows_of,
)
from psiz.preference.identity import column_codes, combined, is_constant, object_codes
from psiz.preference.learner import as_pairs
from psiz.preference.pairs import ListedPairs, Pairs, RatedPairs, compact, nearby_pairs

MAX_DESCRIBED_FEATURES = 30


@dataclass(eq=False, repr=False)
class Preferences:
    """Objects with features, and preferences among them. Made by `read` or a ``from_`` method.

    Attributes
    ----------
    features : DataFrame
        Indexed by id. Columns hold floats or, if nominal, categories. An object has a row for
        each time that it was rated or offered, and else one.
    left_out : dict
        Columns that an experiment uses only if told to include them, each with the reason.
    notes : list of str
        How the files were understood, and which rows gave no preference.
    """

    features: pd.DataFrame
    has_ids: bool  # whether the index names objects, and not merely rows
    objects: np.ndarray  # the rows in use
    listed: np.ndarray | None = None
    ratings: np.ndarray | None = None
    participant: np.ndarray | None = None  # a code for each listed pair, or else for each rating
    choice_set: np.ndarray | None = None  # a code for each listed pair
    margin: float = 0.0
    memory: int | None = None
    position: np.ndarray | None = None
    sources: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    unread: tuple[str, ...] = ()  # columns that `read` was told to exclude
    notes: list[str] = field(default_factory=list)
    _identity: np.ndarray | None = None

    @classmethod
    def from_pairs(cls, features: Any, pairs: ArrayLike, *, participant: Any = None) -> Self:
        """From a DataFrame, array or fitted embedding, and (n_pair, 2) pairs, the preferred first.

        Pairs hold row numbers, or ids as text. `participant` says who judged each pair.
        """
        given = np.asarray(pairs)
        has_ids = bool(given.size) and isinstance(given.flat[0], str)
        is_joined = has_ids and is_embedding(features)
        table = feature_table(coordinates(features).dropna() if is_joined else features)
        if has_ids:
            given = rows_of(given, table.index, "pairs")
        elif _has_other_numbers_as_ids(table.index):
            raise ValueError(
                "pairs holds numbers, which may be row numbers or the features' ids. Give ids as "
                "text (pairs.astype(str)), or drop the ids from the features to mean rows."
            )
        listed = as_pairs(given, len(table))
        codes = _codes("participant", participant, len(listed))
        return cls(
            table,
            True,
            compact(listed)[0],
            listed,
            participant=codes,
            left_out=context.row_labels(table),
        )

    @classmethod
    def from_ratings(
        cls,
        features: Any,
        ratings: ArrayLike,
        *,
        margin: float = 0.0,
        memory: int | None = None,
        participant: Any = None,
        position: ArrayLike | None = None,
    ) -> Self:
        """From a rating per row; higher is better. A Series joins an embedding by label.

        One object beats another if rated more than `margin` above it by one `participant` and,
        with `memory`, at most that far away in `position` (by default, their order of rows).
        """
        is_joined = is_embedding(features) and isinstance(ratings, pd.Series)
        table = feature_table(coordinates(features).dropna() if is_joined else features)
        if isinstance(ratings, pd.Series) and not isinstance(features, np.ndarray | list):
            labels = checks.labels("ratings", ratings.index, unique=False)
            if not np.array_equal(labels, table.index):
                table = table.iloc[rows_of(labels, table.index, "ratings")]
        values = _one_each("ratings", checks.numbers("ratings", ratings), len(table))
        codes = _codes("participant", participant, len(table))
        rows = np.arange(len(table))
        if position is None:
            position = rows if codes is None else pd.Series(rows).groupby(codes).cumcount()
        is_labelled = is_embedding(features) or not all(map(str.isdecimal, table.index))
        has_ids = not table.index.is_unique or (is_labelled and codes is None)
        data = cls(
            table,
            has_ids,
            rows,
            ratings=values.astype(float),
            participant=codes,
            margin=checks.number("margin", margin),
            memory=None if memory is None else checks.count("memory", memory),
            position=_one_each("position", checks.numbers("position", position), len(table)),
            left_out=context.row_labels(table),
        )
        if codes is not None and codes.any():
            data.left_out |= context.constant_within(table, codes, "participant")
        if not data.n_pair:
            raise ValueError(
                f"The ratings give no pairs: none differ by more than the margin of {margin}"
                + ("" if memory is None else f" within a memory of {memory}")
                + ("." if codes is None else " for one participant.")
            )
        return data

    @classmethod
    def from_choices(
        cls, features: Any, choice_set: Any, chosen: ArrayLike, *, participant: Any = None
    ) -> Self:
        """From a row per alternative shown. The chosen one beats each other one in its set.

        Sets may be numbered afresh for each `participant`. Rows with equal features are one object.
        """
        table = feature_table(features)
        is_chosen = _one_each("chosen", checks.booleans("chosen", chosen), len(table))
        people = _codes("participant", participant, len(table))
        keys = [_codes("choice_set", choice_set, len(table)), people]
        sets = combined([codes for codes in keys if codes is not None], len(table))
        n_chosen = np.bincount(sets, is_chosen)
        if n_chosen.max() > 1:
            name = np.asarray(choice_set)[np.argmax(n_chosen[sets] > 1)]
            raise ValueError(
                f"Choice set {str(name)!r} has several chosen rows. If each participant's sets are "
                "numbered afresh, give participant as well."
            )
        winner = np.full(len(n_chosen), -1)
        winner[sets[is_chosen]] = np.flatnonzero(is_chosen)
        losers = np.flatnonzero(~is_chosen & (winner[sets] >= 0))
        if not len(losers):
            raise ValueError("No choice set has both a chosen row and another row.")
        listed = np.column_stack([winner[sets[losers]], losers])
        left_out = context.constant_within(table, sets, "choice set")
        if len(left_out) == table.shape[1]:
            raise ValueError("No feature differs between the rows of a choice set.")
        n_empty = int((winner < 0).sum())
        return cls(
            table,
            not table.index.is_unique,
            compact(listed)[0],
            listed,
            participant=None if people is None else people[losers],
            choice_set=sets[losers],
            left_out=left_out,
            notes=[f"Left out {n_empty:,} choice sets with nothing chosen."] if n_empty else [],
        )

    @cached_property
    def pair_set(self) -> Pairs:
        if self.listed is not None:
            return ListedPairs(self.listed)
        assert self.ratings is not None and self.position is not None
        participant = np.zeros(self.n_row, int) if self.participant is None else self.participant
        rated = self.objects, self.ratings, participant, self.margin
        if self.memory is None or self.memory >= np.ptp(self.position):
            return RatedPairs(*rated)
        return nearby_pairs(*rated, self.position, self.memory)

    @property
    def used(self) -> list[str]:
        """The features that are not left out."""
        return [name for name in self.features if name not in self.left_out]

    @property
    def identity(self) -> np.ndarray:
        """A code for each row. Rows with one code stay on one side of a split by object."""
        if self._identity is None:
            self._identity = self._object_codes(self.used)
        return self._identity

    @property
    def object_of_row(self) -> np.ndarray:
        """Each row's place among the `object_names`."""
        return pd.factorize(self.features.index)[0] if self.has_ids else self.identity

    @property
    def n_row(self) -> int:
        return len(self.features)

    @property
    def n_object(self) -> int:
        """How many different objects there are: by id or, without ids, by their features."""
        return int(self.object_of_row.max()) + 1

    @property
    def n_pair(self) -> int:
        return len(self.pair_set)

    @property
    def n_participant(self) -> int:
        """How many people judged; 0 if the data do not say."""
        return 0 if self.participant is None else len(pd.unique(self.participant))

    def pairs(self, most: int = 1_000_000, *, seed: int | None = 0) -> np.ndarray:
        """(n_pair, 2) rows of `features`, the preferred first. Past `most`, a random sample."""
        return self.pair_set.take(most, seed)

    def object_names(self) -> np.ndarray:
        """Each object's id. Without ids, choices and objects that recur go by their features."""
        codes = self.object_of_row
        first = self.features.iloc[np.unique(codes, return_index=True)[1]]
        if self.has_ids or (len(first) == self.n_row and self.choice_set is None):
            return first.index.to_numpy()
        columns = column_codes(self.features[self.used])
        own = first[[name for name in columns if is_constant(columns[name], codes)]]
        if names := context.free_text(own):
            return own[next(iter(names))].to_numpy(object)
        if not 0 < own.shape[1] <= MAX_DESCRIBED_FEATURES:
            return first.index.to_numpy()
        return np.array(describe_rows(own), object)

    def columns(self) -> pd.DataFrame:
        """A preview: each feature's kind and values, and why it is left out, if it is."""
        rows = [
            (name, "nominal", checks.listing(column.cat.categories, 5))
            if is_nominal(column)
            else (name, "number", f"{column.min():g} to {column.max():g}")
            for name, column in self.features.items()
        ]
        preview = pd.DataFrame(rows, columns=["feature", "kind", "values"])
        return preview.assign(left_out=[self.left_out.get(name, "") for name in self.features])

    def summary(self) -> str:
        """What was read and what was left out, in a few lines."""
        origin = f"{self.n_row:,} ratings" if self.listed is None else "comparisons"
        if self.choice_set is not None:
            origin = f"{len(pd.unique(self.choice_set)):,} choices"
        people = f" by {self.n_participant:,} people" if self.n_participant else ""
        head = (
            f"{self.n_object:,} objects, {len(self.used):,} features, "
            f"{self.n_pair:,} pairs from {origin}{people}."
        )
        reasons = [f"Left out {name!r}: {reason}." for name, reason in self.left_out.items()]
        reasons += [f"Not read: {checks.listing(self.unread, 30)}."] * bool(self.unread)
        return "\n".join([head, *self.notes, *self.pairing_rules(), *reasons])

    def pairing_rules(self) -> list[str]:
        """The margin and the memory in words, if they were set."""
        margin = f"A pair needs ratings that differ by more than a margin of {self.margin:g}."
        memory = f"A pair needs ratings within a memory of {self.memory} places."
        return [margin] * bool(self.margin) + [memory] * (self.memory is not None)

    def __repr__(self) -> str:
        return self.summary()

    def to_frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The objects and the `pairs` (by id), as tables that `read` takes."""
        ids = self.features.index.to_numpy()
        pairs = self.pairs(self.n_pair) if self.listed is not None else self.pairs()
        table = pd.DataFrame(ids[pairs], columns=["preferred", "other"])
        if self.participant is not None:
            table["participant"] = (
                self.participant if self.listed is not None else self.participant[pairs[:, 0]]
            )
        return self.features.reset_index(), table

    def using(self, included: list[str]) -> Self:
        """The data as a learner of these features sees it."""
        left_out = {
            name: self.left_out.get(name, "the experiment excluded it")
            for name in self.features
            if name not in included
        }
        # A column of the person or the trial makes no new objects, even if it is included.
        own = [name for name in self.used if name in included]
        identity = self.identity if own == self.used else self._object_codes(own or included)
        return replace(self, left_out=left_out, _identity=identity)

    def among(self, objects: np.ndarray) -> Self:
        """Only the preferences among these rows."""
        if self.listed is None:
            return replace(self, objects=objects)
        is_kept = np.bincount(objects, minlength=self.n_row) > 0
        return self.only(is_kept[self.listed[:, 0]] & is_kept[self.listed[:, 1]])

    def only(self, pairs: np.ndarray) -> Self:
        """Only these of the listed pairs."""
        assert self.listed is not None
        listed = self.listed[pairs]
        participant, sets = (
            None if x is None else x[pairs] for x in (self.participant, self.choice_set)
        )
        objects = compact(listed)[0]
        return replace(
            self, objects=objects, listed=listed, participant=participant, choice_set=sets
        )

    def _object_codes(self, used: list[str]) -> np.ndarray:
        ids = pd.factorize(self.features.index)[0] if self.has_ids else None
        names = list(dict.fromkeys([*self.used, *used])) if self.has_ids else used
        rater = self.participant if self.listed is None else None
        return object_codes(self.features[names], used, ids, rater)


def _one_each(name: str, values: np.ndarray, n: int) -> np.ndarray:
    if values.shape != (n,):
        raise ValueError(f"{name} must have shape ({n},); got {values.shape}.")
    return values


def _codes(name: str, values: Any, n: int) -> np.ndarray | None:
    if values is None:
        return None
    array = _one_each(name, np.asarray(values), n)
    codes = pd.factorize(array)[0]
    checks.require(name, array, codes >= 0, "have no missing entry")
    return codes


def _has_other_numbers_as_ids(ids: pd.Index) -> bool:
    return all(map(str.isdecimal, ids)) and any(name != str(row) for row, name in enumerate(ids))
