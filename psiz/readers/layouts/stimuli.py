"""From the cells that name stimuli to indices and labels."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError, ReadError
from psiz.readers.labels import LabelList, renumber
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.log import NOT_A_TRIAL
from psiz.readers.tabular.nested import without_markup

_PADDING = cells.MISSING | {"-1"}
_ASSET_ID = re.compile(r"PZ\w{3}(\w{7})")  # psiz-datasets: a prefix, then the list's local_id


class _Finder:
    """Finds texts in a list, however their accents are stored."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._place = {cells.composed(text): place for place, text in enumerate(texts)}

    def merge_markup(self) -> None:
        """Let ``<img src="oak.png">`` find oak.png, where the list has both."""
        for text in [text for text in self._place if "<" in text]:
            self._place[text] = self._place.get(without_markup(text), self._place[text])

    def find(self, texts: Iterable[str]) -> np.ndarray:
        """Each text's place in the list, or -1."""
        return np.array([self._place.get(cells.composed(text), -1) for text in texts], np.int32)


class Shown:
    """The stimuli of each row of a sheet.

    `codes` is (n_column, n_row): an index into `texts`, or -1 for an empty place. The first
    `n_required` columns are filled in every trial.
    """

    def __init__(
        self, sheet: Sheet, columns: list[str], n_required: int, labels: LabelList | None
    ) -> None:
        self.sheet, self.columns, self.labels = sheet, columns, labels
        self._has_ids = sheet.layout.has_ids or sheet.options.index_base is not None
        self._is_whole = all(map(str.isdecimal, filter(None, sheet.table.codes(columns[0])[1])))
        spelt = [self.spell(column) for column in columns]
        texts = pd.unique(np.concatenate([texts for _, texts in spelt]))
        spellings = {cells.composed(text): text for text in texts if text}
        spellings |= {text: text for text in texts if text in spellings}
        self.texts, finder = np.array([*spellings.values()], object), _Finder(spellings)
        finder.merge_markup()
        self.lookup = finder.find
        self.codes = np.array([self.lookup(texts).take(codes) for codes, texts in spelt])
        self._clear_padding(n_required)
        sheet.drop((self.codes < 0).all(axis=0), NOT_A_TRIAL)

    def spell(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """As `Table.codes`, but an id that was saved as a float is a whole number again."""
        codes, texts = self.sheet.table.codes(column)
        if self._has_ids:
            return codes, np.array([cells.plain_number(text) for text in texts], object)
        # pandas saves a column of ids with blanks in it as 3.0, beside columns that say 3.
        if self._is_whole and "" in texts and all(re.fullmatch(r"(\d+\.0)?", t) for t in texts):
            return codes, np.array([text.removesuffix(".0") for text in texts], object)
        return codes, texts

    def require(self, places: slice) -> None:
        for column, codes in zip(self.columns[places], self.codes[places], strict=True):
            self.sheet.reject(codes < 0, column, "is not a stimulus, and the trial needs one here")

    def identify(self) -> None:
        """Find each stimulus in the list of labels; a row with an unknown one is impossible."""
        is_used = self.is_used()[:-1]
        if is_used.sum() > checks.MAX_STIMULI:
            raise ReadError(
                f"{self.sheet.table.name} names {is_used.sum():,} different stimuli; the limit is "
                f"{checks.MAX_STIMULI:,}."
            )
        if self.labels is not None:
            self._index, problem = self._index_into(self.labels, is_used)
            self._reject(self._index < 0, problem)
        elif self._has_ids and self._are_numbers(is_used):
            low, ids = self._stated_base() or 0, self._ids()
            high = low + checks.MAX_STIMULI - 1
            is_id = (ids >= low) & (ids <= high)
            self._reject(~is_id, f"is not a stimulus id from {low} to the limit of {high:,}")

    def is_used(self) -> np.ndarray:
        """Which codes the rows still in play show. The last entry, for -1, is False."""
        is_used = np.zeros(len(self.texts) + 1, bool)
        is_live = self.sheet.is_live
        is_used[pd.unique((self.codes if is_live.all() else self.codes[:, is_live]).ravel())] = True
        is_used[-1] = False
        return is_used

    def settle(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """After `identify`: the rows that remain, their (n_column, n_trial) indices, the labels."""
        rows = self.sheet.settle()
        codes = self.codes if len(rows) == self.codes.shape[1] else self.codes[:, rows]
        if self.labels is None:
            return rows, *renumber(codes, self.texts)
        return rows, np.append(self._index, -1)[codes], np.array(self.labels.catalog.labels, object)

    def _clear_padding(self, n_required: int) -> None:
        """Treat -1 and NA as empty places, unless the sheet uses them as labels."""
        for code in np.flatnonzero([text.lower() in _PADDING for text in self.texts]):
            is_word = self.codes == code
            if self._has_ids and self._are_numbers(slice(None)):
                self.codes[n_required:][is_word[n_required:]] = -1
            elif self._only_pads(is_word, n_required):
                self.codes[is_word] = -1

    def _only_pads(self, is_word: np.ndarray, n_required: int) -> bool:
        """Whether a word stands where no stimulus would: always last, and in place of blanks."""
        is_blank = self.codes < 0
        is_inside = is_word[:-1] & ~(is_word | is_blank)[1:]
        if is_word[:n_required].any() or is_inside.any() or is_blank[-1, ~is_blank[0]].any():
            return False
        is_doubled = (is_word[:-1] & is_word[1:]).any()
        return bool(is_doubled or is_word.sum() >= 3 or is_word.shape[1] >= 5 * len(self.texts))

    def _index_into(self, labels: LabelList, is_used: np.ndarray) -> tuple[np.ndarray, str]:
        """Each text's place in a list of labels, by label or by id, and why -1 is wrong."""
        problem = f"is not in {labels.name}"
        if labels.ids is not None:
            keys = [match[1] if (match := _ASSET_ID.fullmatch(t)) else t for t in self.texts]
            if ((index := pd.Index(labels.ids).get_indexer(keys)) >= 0)[is_used].any():
                return index, problem
        index = _Finder(labels.catalog.labels).find(self.texts)
        base, n_label = self._stated_base(), labels.catalog.n_stimuli
        if not self._are_numbers(is_used) or (base is None and (index >= 0)[is_used].mean() > 0.5):
            return index, problem
        ids = self._ids()
        if base is None:
            base = self.sheet.settled["index_base"] = self._infer_base(ids[is_used], labels)
        is_listed = (ids >= base) & (ids < base + n_label)
        return (
            np.where(is_listed, ids - base, -1).astype(np.int32),
            f"has no label in {labels.name}, whose {n_label:,} labels are the ids {base} to "
            f"{base + n_label - 1}",
        )

    def _infer_base(self, ids: np.ndarray, labels: LabelList) -> int:
        has_first, has_last = 0 in ids, labels.catalog.n_stimuli in ids
        if has_first != has_last:
            return int(has_last)
        raise AmbiguityError(
            f"The ids in {self.sheet.table.name} do not show whether the first label of "
            f"{labels.name} is id 0 or id 1. Where do the ids start?",
            "index_base",
            [0, 1],
        )

    def _stated_base(self) -> int | None:
        given = self.sheet.options.index_base
        return self.sheet.layout.index_base if given is None else given

    def _ids(self) -> np.ndarray:
        return np.array(
            [float(t) if t.isdecimal() else np.nan for t in map(cells.plain_number, self.texts)]
        )

    def _are_numbers(self, among: np.ndarray | slice) -> bool:
        texts = self.texts[among]
        return 2 * sum(map(cells.is_number, texts)) > len(texts)

    def _reject(self, is_bad_text: np.ndarray, problem: str) -> None:
        if is_bad_text.any():
            for column, codes in zip(self.columns, self.codes, strict=True):
                self.sheet.reject(np.append(is_bad_text, False)[codes], column, problem)


def repeats(codes: np.ndarray) -> np.ndarray:
    """Which entries of (n_column, n_row) codes are the same as one in an earlier column."""
    return np.array([(codes[:n] == row).any(axis=0) & (row >= 0) for n, row in enumerate(codes)])
