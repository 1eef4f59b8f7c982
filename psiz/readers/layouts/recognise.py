"""Decide what a source holds, and lay it out as a sheet."""

import numpy as np
import pandas as pd

from psiz._internal.checks import listing
from psiz.readers.cells import is_number, key
from psiz.readers.errors import AmbiguityError, ReadError
from psiz.readers.labels import LabelList
from psiz.readers.layouts import matching, matrix
from psiz.readers.layouts.json_exports import document_sheet
from psiz.readers.layouts.kinds import implied_kind, readers
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.unnamed import shape_of
from psiz.readers.layouts.wide_sorts import wide_sort_sheet
from psiz.readers.options import Options
from psiz.readers.tabular import Table, read_table
from psiz.readers.tabular.files import open_file
from psiz.readers.tabular.loading import Source, from_json, from_raw


def open_sheet(source: Source, options: Options, labels: LabelList | None) -> Sheet:
    named = {key(name) for names in options.roles.values() for name in names}

    def is_known(name: str) -> bool:
        return (key(name) in named and not is_number(name)) or matching.is_known(name)

    def reread(header: bool) -> Table:
        other = table if table.raw is None else from_raw(table.raw, header, is_known)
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

    kind = implied_kind(options)
    if not len(table):
        if found := matching.find_layout(table, options):  # one of several files may be empty
            return Sheet(table, *found, options)
        raise ReadError(f"{table.name} has no trials, only the columns {listing(table.columns)}.")
    if matrix.is_numbered_matrix(table) or (kind == "sort" and not table.has_header and not named):
        table = reread(True)
    if kind in (None, "rate") and not named and matrix.is_labelled_matrix(table):
        return matrix.matrix_sheet(table, options, labels)
    if named and all(map(str.isdecimal, named)) and not all(map(table.find, named)):
        table = reread(False)
    if options.agents_in in ("rows", "columns"):
        return wide_sort_sheet(table, options)
    if found := matching.find_layout(table, options):
        return Sheet(table, *found, options)
    if named:
        raise matching.unknown_columns(table, options)
    if kind == "sort" and len(table.columns) > 1:
        return wide_sort_sheet(table, options)
    if kind == "rate" and len(table) == len(table.columns):
        return matrix.matrix_sheet(table, options, labels)
    if table.has_header and _header_is_a_trial(table):
        table = reread(False)
    if kind == "rate" and not table.has_header and len(table.columns) != 3:
        return matrix.matrix_sheet(table, options, labels)
    if not table.has_header or options.odd_column or options.responses:
        return _unnamed_sheet(table, options)
    error = matching.unknown_columns(table, options)
    if kind is None and _may_be_sorts(table):
        question = f"{error.problem} Are its cells the piles of a sort?"
        raise AmbiguityError(question, "kind", ["sort"], error.answers)
    raise error


def _unnamed_sheet(table: Table, options: Options) -> Sheet:
    if len(table.columns) < 3:
        raise ReadError(f"{shape_of(table)}; a judgment needs at least 3.")
    if (kind := implied_kind(options)) is None:
        may_be_rated = len(table.columns) in (3, len(table))
        raise AmbiguityError(
            f"{shape_of(table)}. Are they rank trials (query, closer, farther), odd-one-out trials"
            f"{' or ratings' if may_be_rated else ''}?",
            "kind",
            ["rank", "oddoneout", *["rate"] * may_be_rated],
        )
    if (lay_out := readers()[kind].unnamed) is None:
        raise matching.unknown_columns(table, options)
    return Sheet(table, *lay_out(table, options), options)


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
