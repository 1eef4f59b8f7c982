"""What every set of trials shares: checks, labels, subsets, stacking and files."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psiz._internal import checks, storage
from psiz.trials.kinds import Kind, family_of

FORMAT_VERSION = 1

# Each id field, and the field that names its values.
LABELLED_FIELDS = {
    "stimulus_set": "stimulus_labels",
    "agent_id": "agent_labels",
    "group_id": "group_labels",
}

CLASSES: dict[str, type["Trials"]] = {}  # by the name that a file gives


class Trials:
    """Rows of stimulus indices, with whatever else is known about each row.

    A subclass lists its constructor's arguments in `row_fields` (one entry per trial) and
    `set_fields` (one for the whole set); `subset`, `stack` and `save` need nothing more.
    """

    kind: ClassVar[str]
    family: ClassVar[Kind]  # the other classes of this kind
    _role: ClassVar[str]  # in the family
    file_prefix: ClassVar[str] = ""  # tells files apart from those of a user's class of one name
    row_fields: ClassVar[tuple[str, ...]] = ("stimulus_set",)
    set_fields: ClassVar[tuple[str, ...]] = ("stimulus_labels",)
    min_present: ClassVar[int] = 3
    max_present: ClassVar[int] = 101

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "kind"):
            CLASSES[cls.__name__] = CLASSES[cls.file_prefix + cls.__name__] = cls
            cls.family = family_of(cls)
            cls.family.register(cls._role, cls)

    def __init__(
        self, stimulus_set: ArrayLike, *, stimulus_labels: Iterable[Any] | None = None
    ) -> None:
        shown = checks.integers("stimulus_set", stimulus_set, -1, checks.MAX_STIMULI - 1)
        if shown.shape == (0,):
            shown = shown.reshape(0, self.min_present)
        if shown.ndim != 2:
            raise ValueError(
                f"stimulus_set must be 2-D, with one row per trial; got shape {shown.shape}."
            )
        is_present = shown >= 0
        has_no_gap = np.all(is_present[:, :-1] >= is_present[:, 1:], axis=1)
        checks.require("stimulus_set", shown, has_no_gap, "be padded with -1 on the right only")
        self.n_present = is_present.sum(axis=1, dtype=np.int32)
        low, high = self.min_present, self.max_present
        checks.require(
            "stimulus_set",
            shown,
            (self.n_present >= low) & (self.n_present <= high),
            f"have {low if low == high else f'{low} to {high:,}'} stimuli in each "
            f"{self.kind} trial{self._row_layout()}",
        )
        width = self.n_present.max(initial=low)
        self.stimulus_set = shown[:, :width] if len(shown) else np.empty((0, width), np.int32)
        self.stimulus_labels = self._labels_for("stimulus_set", stimulus_labels)

    @property
    def n_trial(self) -> int:
        return len(self.stimulus_set)

    @property
    def n_stimuli(self) -> int:
        """The number of labels or, without labels, the largest index plus one."""
        if self.stimulus_labels is not None:
            return len(self.stimulus_labels)
        return int(self.stimulus_set.max(initial=-1)) + 1

    @property
    def max_n_present(self) -> int:
        return self.stimulus_set.shape[1]

    @property
    def is_catch(self) -> np.ndarray:
        """Which trials check attention, by showing one stimulus twice."""
        return self._repeats_stimulus()

    @property
    def config_idx(self) -> np.ndarray:
        """Each trial's row in `config_list`."""
        return first_seen_codes(self._config_columns().values())[0]

    @property
    def config_list(self) -> pd.DataFrame:
        """The distinct trial configurations, in order of appearance."""
        columns = self._config_columns()
        _, first = first_seen_codes(columns.values())
        return pd.DataFrame({name: values[first] for name, values in columns.items()})

    def is_present(self) -> np.ndarray:
        """Which entries of `stimulus_set` are not padding."""
        return self.stimulus_set >= 0

    def fields(self) -> dict[str, Any]:
        """The keyword arguments that rebuild this set."""
        return {name: getattr(self, name) for name in self.row_fields + self.set_fields}

    def replace(self, **changes: Any) -> Self:
        """Copy, with some of the constructor's arguments changed."""
        return type(self)(**self.fields() | changes)

    def subset(self, index: ArrayLike | slice) -> Self:
        """Copy the trials picked by indices, a boolean mask or a slice. Labels are kept."""
        rows: Any = (
            index if isinstance(index, slice) else np.atleast_1d(index) if np.size(index) else []
        )
        fields = self.fields()
        try:
            picked = {
                name: fields[name][rows] for name in self.row_fields if fields[name] is not None
            }
        except IndexError as error:
            raise IndexError(f"index does not fit {self.n_trial} trials: {error}") from error
        return self.replace(**picked)

    def align(self, labels: Iterable[str] | None) -> Self:
        """Renumber the stimuli to index `labels`. Where either side has none, indices stand."""
        if labels is None or self.stimulus_labels is None:
            return self
        labels = checks.labels("labels", labels)
        if np.array_equal(labels, self.stimulus_labels):
            return self
        shown = _recode(self.stimulus_set, self.stimulus_labels, labels)
        unknown = np.unique(self.stimulus_set[(shown < 0) & self.is_present()])
        if unknown.size:
            raise ValueError(
                f"The trials show unknown stimuli: {checks.listing(self.stimulus_labels[unknown])}."
                f" The known ones are {checks.listing(labels, 5)}."
            )
        return self.replace(stimulus_set=shown, stimulus_labels=labels)

    def save(self, filepath: storage.PathLike, *, overwrite: bool | None = None) -> None:
        """Write an HDF5 file that `psiz.trials.load` reads.

        An earlier trials file is replaced; any other file only with ``overwrite=True``.
        """
        arrays = {"trial_type": self.file_prefix + type(self).__name__, **self.fields()}
        storage.save_arrays(filepath, "trials", FORMAT_VERSION, arrays, overwrite=overwrite)

    def as_inputs(self) -> dict[str, np.ndarray]:
        """The padded arrays that a Keras model takes. `group` is [0, group id, agent id]."""
        return {"stimulus_set": self.stimulus_set, "group": np.zeros((self.n_trial, 3), np.int32)}

    def sheet_columns(self, shown: np.ndarray, answered: np.ndarray | None) -> dict[str, Any]:
        """A sheet's columns, from the (n_trial, n_column) labels on screen and as stored.

        A docket has no `answered`. Columns of one entry for each stimulus make a row for each.
        """
        raise ValueError(f"A sheet needs a kind that defines sheet_columns; got {self.kind!r}.")

    def timeline_variables(self, shown: list[list[str]]) -> dict[str, list[Any]]:
        """What an experiment needs to show each trial, given its labels."""
        return {"stimuli": shown}

    @classmethod
    def merge_fields(cls, parts: Sequence[Self]) -> list[dict[str, Any]]:
        """The `fields` of each part, restated with whole-set fields that all parts share."""
        fields = [part.fields() for part in parts]
        for ids, names in LABELLED_FIELDS.items():
            if names in cls.set_fields:
                _join_labels(fields, ids, names)
        return fields

    def __len__(self) -> int:
        return self.n_trial

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self._facts())})"

    def _repr_html_(self) -> str:
        from psiz.trials.preview import Preview

        return Preview(self)._repr_html_()

    def _spell(self, trial: int, names: np.ndarray) -> dict[str, Any]:
        """One trial for a person to read, given the names of the stimuli in its row."""
        return {"stimuli": names}

    def _facts(self) -> list[str]:
        return [f"{self.n_trial:,} trials", f"{self.n_stimuli:,} stimuli"]

    def _row_layout(self) -> str:
        return ""

    def _config_columns(self) -> dict[str, np.ndarray]:
        return {"n_present": self.n_present}

    def _repeats_stimulus(self) -> np.ndarray:
        ordered = np.sort(self.stimulus_set, axis=1)
        return ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)

    def _per_trial(self, name: str, values: np.ndarray) -> np.ndarray:
        if values.ndim == 0:
            return np.full(self.n_trial, values)
        if values.shape not in [(self.n_trial,), (self.n_trial, 1)]:
            raise ValueError(
                f"{name} must be one value, or have the length of stimulus_set "
                f"({self.n_trial} trials); got shape {values.shape}."
            )
        return values.ravel()

    def _per_stimulus(self, name: str, values: ArrayLike) -> np.ndarray:
        array = checks.integers(name, values, -1)
        if self.n_trial == 0 and array.size == 0:
            return self.stimulus_set.copy()
        if array.ndim != 2 or len(array) != self.n_trial or array.shape[1] < self.max_n_present:
            raise ValueError(
                f"{name} must have the shape of stimulus_set, {self.stimulus_set.shape}; "
                f"got {array.shape}."
            )
        return np.where(self.is_present(), array[:, : self.max_n_present], np.int32(-1))

    def _labels_for(self, ids: str, labels: Iterable[Any] | None) -> np.ndarray | None:
        if labels is None:
            return None
        name, values = LABELLED_FIELDS[ids], getattr(self, ids)
        array = checks.labels(name, labels)
        checks.require(ids, values, values < len(array), f"index the {len(array)} {name}")
        return array


class Docket(Trials):
    """Trials that nobody has judged yet."""

    _role = "docket"
    seconds_per_stimulus: ClassVar[float] = 1.6  # as in the odd-one-out trials of social-videos

    def usual_seconds(self) -> np.ndarray:
        """(n_trial,) how long a participant takes, for plans."""
        return self.seconds_per_stimulus * self.n_present

    def outcome_orders(self) -> list[np.ndarray] | None:
        """For each row of `config_list`, the (n_outcome, n_column) orders that an answer can give.

        None where an answer is more than an order of the columns.
        """
        return None

    def answered_every_way(self) -> tuple[Any, np.ndarray, np.ndarray]:
        """Every outcome of every trial as an observation, with its trial and outcome numbers."""
        if (orders := self.outcome_orders()) is None:
            raise ValueError(f"The outcomes of {self.kind} trials cannot be listed.")
        config_idx = self.config_idx
        counts = np.array([len(order) for order in orders], int)[config_idx]
        trial = np.repeat(np.arange(self.n_trial), counts)
        outcome = np.arange(len(trial)) - (np.cumsum(counts) - counts)[trial]
        fields = self.subset(trial).fields()
        shown = fields["stimulus_set"]
        for config, order in enumerate(orders):
            rows = config_idx[trial] == config
            shown[rows, : order.shape[1]] = np.take_along_axis(shown[rows], order[outcome[rows]], 1)
        return self.family.observations(**fields), trial, outcome

    def answer(self, columns: np.ndarray) -> dict[str, np.ndarray]:
        """The arguments of observations whose answers are these orders of the columns."""
        shown = np.take_along_axis(self.stimulus_set, columns, axis=1)
        return {"stimulus_set": shown, "position": columns}

    def abridged(self, max_outcomes: int) -> Self:
        """Trials that teach much the same as these, with fewer outcomes if there are too many."""
        return self

    def as_dataset(self, group: ArrayLike | None = None, *, batch_size: int | None = None) -> Any:
        """A ``tf.data.Dataset`` of model inputs. `group` rows are [0, group id, agent id]."""
        inputs = self.as_inputs()
        if group is not None:
            inputs["group"] = np.broadcast_to(checks.integers("group", group), (self.n_trial, 3))
        return to_dataset(inputs, batch_size)


AnyTrials = TypeVar("AnyTrials", bound=Trials)


def stack(trials_list: Iterable[AnyTrials]) -> AnyTrials:
    """Join sets of one class, padding to the widest and matching labels by their text."""
    parts = list(trials_list)
    if not parts:
        raise ValueError("trials_list is empty; give at least one set of trials.")
    cls = type(parts[0])
    if not issubclass(cls, Trials) or any(type(part) is not cls for part in parts):
        found = sorted({type(part).__name__ for part in parts})
        raise TypeError(f"trials_list must hold trials of one class; got {', '.join(found)}.")
    fields = cls.merge_fields(parts)
    joined = {name: fields[0][name] for name in cls.set_fields}
    width = max(part.max_n_present for part in parts)
    for name in cls.row_fields:
        columns = [part[name] for part in fields]
        given = next((column for column in columns if column is not None), None)
        if given is not None:
            joined[name] = np.concatenate(
                [
                    _widen(column, part.n_trial, width if given.ndim > 1 else None)
                    for column, part in zip(columns, parts, strict=True)
                ]
            )
    return cls(**joined)


def to_dataset(arrays: Any, batch_size: int | None) -> Any:
    """Slice arrays into a ``tf.data.Dataset``, unbatched unless `batch_size` is given."""
    from psiz._internal.framework import import_quietly

    dataset = import_quietly("tensorflow").data.Dataset.from_tensor_slices(arrays)
    return dataset if batch_size is None else dataset.batch(checks.count("batch_size", batch_size))


def numbered(stem: str, cells: np.ndarray) -> dict[str, np.ndarray]:
    """A column for each of `cells`' columns, named from ``stem_1`` on."""
    return {f"{stem}_{number}": column for number, column in enumerate(cells.T, 1)}


def first_seen_codes(columns: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows of integer columns as they appear; also give their first rows."""
    key: Any = np.int64(0)
    for column in columns:
        size = int(column.max(initial=0)) + 2
        if int(key.max(initial=0)) * size >= 2**62:
            key = pd.factorize(key)[0]
        key = key * size + column + 1
    codes, distinct = pd.factorize(key)
    first = np.empty(len(distinct), np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return codes, first


def _recode(ids: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    lookup = pd.Index(new, dtype=object).get_indexer(pd.Index(old, dtype=object))
    return np.append(lookup, -1).astype(np.int32)[ids]


def _join_labels(fields: list[dict[str, Any]], ids: str, names: str) -> None:
    labelled = [part[names] for part in fields if part[names] is not None]
    if not labelled:
        given = [part[ids] for part in fields if part[ids] is not None]
        for part in fields if given and ids == "agent_id" else []:
            if part[ids] is None:  # nobody was named: they must not become someone who was
                unused = max(column.max(initial=-1) for column in given) + 1
                part[ids] = np.full(len(part["weight"]), unused)
        return
    union = pd.unique(np.concatenate(labelled))
    for part in fields:
        if part[names] is not None:
            continue
        if ids == "stimulus_set":
            if any(not np.array_equal(labels, union) for labels in labelled):
                raise ValueError(
                    "Some sets have no stimulus_labels and the others number their stimuli "
                    "differently, so they cannot be matched. Give every set its labels."
                )
            part[names] = union
        elif part[ids] is None:
            part[names], part[ids] = np.array([""], object), np.zeros(len(part["weight"]), int)
        else:
            distinct, part[ids] = np.unique(part[ids], return_inverse=True)
            part[names] = checks.labels(names, distinct)
    union = pd.unique(np.concatenate([union, *(part[names] for part in fields)]))
    for part in fields:
        part[ids], part[names] = _recode(part[ids], part[names], union), union


def _widen(column: np.ndarray | None, n_trial: int, width: int | None) -> np.ndarray:
    if width is None:
        return np.zeros(n_trial, np.int32) if column is None else column
    if column is None:
        return np.full((n_trial, width), -1, np.int32)
    padding = [(0, 0), (0, width - column.shape[1])] + [(0, 0)] * (column.ndim - 2)
    return np.pad(column, padding, constant_values=-1)
