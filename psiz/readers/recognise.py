"""Decide what a source holds, and lay it out as a sheet."""

import numpy as np
import pandas as pd

from psiz._internal.checks import listing
from psiz.readers import layouts, wide
from psiz.readers.bare import bare_sheet
from psiz.readers.cells import is_number, key
from psiz.readers.documents import document_sheet
from psiz.readers.errors import AmbiguityError, ReadError
from psiz.readers.files import open_file
from psiz.readers.labels import LabelList
from psiz.readers.options import Options
from psiz.readers.sheet import Sheet
from psiz.readers.table import Source, Table, from_grid, from_json, read_table
from psiz.readers.wide_sorts import wide_sort_sheet


def open_sheet(source: Source, options: Options, labels: LabelList | None) -> Sheet:
    named = {key(name) for names in options.roles.values() for name in names}

    def is_known(name: str) -> bool:
        return (key(name) in named and not is_number(name)) or layouts.is_known(name)

    def reread(header: bool) -> Table:
        other = table if table.grid is None else from_grid(table.grid, header, is_known)
        other.decimal = options.decimal
        return other

    file = source if isinstance(source, pd.DataFrame | np.ndarray) else open_file(source)
    if not isinstance(file, pd.DataFrame | np.ndarray) and file.format == "json":
        document = file.json(options.encoding)
        if sheet := document_sheet(file.name, document, options):
            return sheet
        table = from_json(file.name, document)
    else:
        settings = {name: getattr(options, name) for name in ["sheet", "encoding", "decimal"]}
        table = read_table(file, header=None, expect=is_known, strict=False, **settings)

    kind = options.implied_kind
    if not len(table):
        if found := layouts.recognise(table, options):  # one of several files may be empty
            return Sheet(table, *found, options)
        raise ReadError(f"{table.name} has no trials, only the columns {listing(table.columns)}.")
    if wide.is_numbered_matrix(table) or (kind == "sort" and not table.has_header and not named):
        table = reread(True)
    if kind in (None, "rate") and not named and wide.is_labelled_matrix(table):
        return wide.matrix_sheet(table, options, labels)
    if named and all(map(str.isdecimal, named)) and not all(map(table.find, named)):
        table = reread(False)
    if options.agents_in in ("rows", "columns"):
        return wide_sort_sheet(table, options)
    if found := layouts.recognise(table, options):
        return Sheet(table, *found, options)
    if named:
        raise ReadError(layouts.describe_unknown(table, options))
    if kind == "sort" and len(table.columns) > 1:
        return wide_sort_sheet(table, options)
    if kind == "rate" and len(table) == len(table.columns):
        return wide.matrix_sheet(table, options, labels)
    if table.has_header and _header_is_a_trial(table):
        table = reread(False)
    if kind == "rate" and not table.has_header and len(table.columns) != 3:
        return wide.matrix_sheet(table, options, labels)
    if not table.has_header or options.odd_column or options.responses:
        return bare_sheet(table, options)
    message = layouts.describe_unknown(table, options)
    if kind is None and _may_be_sorts(table):
        raise AmbiguityError(f"{message} Are its cells the piles of a sort?", "kind", ["sort"])
    raise ReadError(message)


def _header_is_a_trial(table: Table) -> bool:
    """Whether the first row's cells are stimuli that turn up again below."""
    if len(table.columns) > 20:
        return False
    below = {text for column in table.columns for text in table.codes(column)[1]}
    n_seen = sum(column in below or is_number(column) for column in table.columns)
    return n_seen > len(table.columns) / 2


def _may_be_sorts(table: Table) -> bool:
    if len(table.columns) < 4 or len(table) < 4:
        return False
    first, *others = (len(table.codes(column)[1]) for column in table.columns)
    return first == len(table) and bool(np.median(others) <= len(table) / 2)
