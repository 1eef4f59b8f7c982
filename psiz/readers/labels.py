"""Lists of stimulus labels, and the catalog that labels make."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import pandas as pd

from psiz._internal import checks, storage
from psiz.catalog import Catalog, load_catalog
from psiz.readers.cells import as_text, key
from psiz.readers.tabular import Table, read_table
from psiz.readers.tabular.files import open_file

_LABEL = ("label", "filepath", "filename", "name", "stimulus")
_ID = ("local_id", "id", "stimulus_id", "index")
_CLASS = ("class", "category", "taxonomic_family")
_DIGITS = re.compile(r"\d+")
_IS_MEDIA = re.compile(r".*\.(png|jpe?g|gif|bmp|tiff?|webp|svg|wav|mp[34]|ogg|webm)", re.IGNORECASE)


class LabelList(NamedTuple):
    name: str  # for messages
    catalog: Catalog
    ids: list[str] | None = None  # what the trials call each stimulus, where the list says


def load_labels(source: Any, encoding: str | None) -> LabelList:
    """Take a file with one label on each line, a table, a list, a dict by id or a catalog."""
    if isinstance(source, Catalog):
        return LabelList("the catalog", source)
    if isinstance(source, pd.DataFrame):
        return _from_table(read_table(source))
    if isinstance(source, Mapping):
        return LabelList("labels", make_catalog(source.values()), [*map(as_text, source)])
    if not isinstance(source, str | os.PathLike):
        return LabelList("labels", make_catalog(source))
    if h5py.is_hdf5(Path(source).expanduser()):
        return LabelList(str(source), load_catalog(source))
    file = open_file(source)
    if file.format == "json":
        return load_labels(file.json(encoding), encoding)._replace(name=file.name)
    if file.format == "text":
        lines = [line for line in re.split(r"[\r\n]+", file.text(encoding)[0]) if line.strip()]
        names = [key(name) for name in re.split("[,;|\t]", "".join(lines[:1]))]
        if len(names) == 1 or not set(names) & set(_LABEL):
            labels = [_unquote(line.strip()) for line in lines[names == ["label"] :]]
            with storage.blame_file(file.name):
                return LabelList(file.name, make_catalog(map(as_text, labels)))
    return _from_table(read_table(file, expect=_LABEL + _ID, encoding=encoding))


def make_catalog(labels: Iterable[Any], classes: np.ndarray | None = None) -> Catalog:
    """A catalog in which labels that name an image or a sound are its file paths too."""
    names = checks.labels("labels", labels)
    paths = [name if _IS_MEDIA.fullmatch(name) else "" for name in names]
    if classes is None:
        return Catalog(None, paths, labels=names)
    class_id, class_names = pd.factorize(classes)
    return Catalog(None, paths, class_id, dict(enumerate(class_names)), labels=names)


def natural_order(texts: np.ndarray) -> np.ndarray:
    """The indices that sort texts, with "s2" before "s10"."""
    keys = [
        (text.zfill(20) if text.isdecimal() else _DIGITS.sub(lambda run: run[0].zfill(20), text))
        + f"\0{text}"
        for text in texts
    ]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def renumber(codes: np.ndarray, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep only the texts in use, in natural order. A code of -1 stays."""
    used = pd.unique(codes.ravel())
    used = used[used >= 0]
    used = used[natural_order(texts[used])]
    lookup = np.full(len(texts) + 1, -1, np.int32)
    lookup[used] = np.arange(len(used))
    return lookup.take(codes), texts[used]


def _unquote(line: str) -> str:
    """A spreadsheet saves a label with a comma in quotation marks."""
    is_quoted = re.fullmatch(r'"([^"]|"")*"', line)
    return line[1:-1].replace('""', '"') if is_quoted else line


def _from_table(table: Table) -> LabelList:
    labels = table.text(table.require(*_LABEL), allow_blank=False)
    id_column, class_column = table.find(*_ID), table.find(*_CLASS)
    classes = table.text(class_column) if class_column else None
    with storage.blame_file(table.name):
        ids = list(checks.labels(id_column, table.text(id_column))) if id_column else None
        return LabelList(table.name, make_catalog(labels, classes), ids)
