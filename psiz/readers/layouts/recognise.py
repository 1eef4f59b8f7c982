"""Decide what a source holds, and lay it out as a sheet."""

from functools import partial

import numpy as np
import pandas as pd

from psiz._internal.checks import listing
from psiz.readers.cells import as_text, is_number, key
from psiz.readers.collected.answers import MARK, answers_sheet
from psiz.readers.errors import AmbiguityError, Answer, ReadError
from psiz.readers.labels import LabelList
from psiz.readers.layouts import matching, matrix, napping, unpack, wide
from psiz.readers.layouts.condensed import condensed_sheet
from psiz.readers.layouts.json_exports import document_sheet
from psiz.readers.layouts.jspsych import jspsych_sheet
from psiz.readers.layouts.kinds import implied_kind, readers
from psiz.readers.layouts.matrix_labels import labelled_matrix, stacked_matrices
from psiz.readers.layouts.pile_columns import pile_columns_sheet
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.suggestions import suggestions
from psiz.readers.layouts.unnamed import shape_of
from psiz.readers.layouts.wide_sorts import wide_sort_sheet
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.readers.tabular.files import File, open_file
from psiz.readers.tabular.loading import Source, from_json, one_sheet, tables_in, with_header

_EACH_SHEET = (
    Answer("All, each as a participant", {"agents_in": "sheets"}),
    Answer("All, each as a group", {"groups_in": "sheets"}),
)


def open_sheets(source: Source, options: Options, labels: LabelList | None) -> dict[str, Sheet]:
    """The source laid out, or each of its worksheets or variables where all are to be read."""
    file = source if isinstance(source, pd.DataFrame | np.ndarray) else open_file(source)
    form = file.format if isinstance(file, File) else None
    if isinstance(file, File) and form == "json":
        document = file.json(options.encoding)
        sheet = document_sheet(file.name, document, options)
        sheets = {"": sheet or _lay_out(from_json(file.name, document), options, labels)}
    else:
        wants_all = "sheets" in (options.agents_in, options.groups_in) and not options.sheet
        pick = _likely_sheets if wants_all else one_sheet(file, options.sheet, *_EACH_SHEET)
        tables = tables_in(file, None, partial(_is_known, options), pick, options.encoding)
        if list(tables) == [""] and not options.named:
            tables = stacked_matrices(tables[""], options) or tables
        sheets = {title: _lay_out(table, options, labels) for title, table in tables.items()}
    for title, sheet in sheets.items():
        sheet.uses |= {"sheet"} if title else set()
        sheet.uses |= {"encoding"} if form in ("json", "text") else set()
        table = sheet.melted.table if sheet.melted else sheet.table
        is_as_asked = table.has_header == options.header or sheet.layout.name == "rate-matrix"
        sheet.uses |= {"header"} if is_as_asked else set()
    return sheets


def _likely_sheets(titles: list[str], likely: list[str]) -> list[str]:
    return likely


def _is_known(options: Options, name: str) -> bool:
    return matching.is_known(name) or (key(name) in options.named and not is_number(name))


def _lay_out(table: Table, options: Options, labels: LabelList | None) -> Sheet:
    def reread(header: bool) -> Table:
        header = header if options.header is None else options.header
        return with_header(table, header, partial(_is_known, options))

    table.decimal = options.decimal
    if table.find(MARK):
        return answers_sheet(table, options)
    if options.header is not None:
        table = reread(options.header)
    kind, named = implied_kind(options), options.named
    if kind is not None and kind not in readers():
        raise ReadError(f"psiz reads {kind} trials only from the HDF5 files that it saved.")
    if not len(table):
        if sheet := _named_sheet(table, options):  # one of several files may be empty
            return sheet
        raise ReadError(f"{table.name} has no trials, only the columns {listing(table.columns)}.")
    may_be_rated = kind in (None, "rate")
    if kind == "sort" and not table.has_header and not named:
        table = reread(True)
    if may_be_rated and not named and (labelled := labelled_matrix(table, options)):
        return matrix.matrix_sheet(labelled, options, labels)
    if named and all(map(str.isdecimal, named)) and not all(map(table.find, named)):
        table = reread(False)
    if options.piles_in:
        return pile_columns_sheet(table, options)
    if kind == "sort" and options.agents_in in ("rows", "columns"):
        found = None if options.kind or named else matching.find_layout(table, options)
        if found is None or found[0].kind == "sort":
            return wide_sort_sheet(table, options)
    if not napping.is_asked_for(options) and (sheet := _named_sheet(table, options)):
        return sheet
    if kind in (None, "arrange") and (sheet := napping.napping_sheet(table, options)):
        return sheet
    if may_be_rated and (sheet := wide.pair_columns_sheet(table, options)):
        return sheet
    if len(options.roles.get("pile", [])) > 1:
        return wide_sort_sheet(table, options)
    if named:
        raise matching.unknown_columns(table, options)
    if may_be_rated and (sheet := condensed_sheet(table, options, labels)):
        return sheet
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
    if kind is None and _may_be_sorts(table) and not suggestions(table, None):
        question = f"{error.problem} Are its cells the piles of a sort?"
        raise AmbiguityError(question, "kind", ["sort"], error.answers)
    raise error


def _named_sheet(table: Table, options: Options) -> Sheet | None:
    """A table whose columns have roles, by their names or by `columns=`."""
    if sheet := jspsych_sheet(table, options):
        return sheet
    found = None if unpack.must_open(table, options) else matching.find_layout(table, options)
    if not found and len(table):
        options = unpack.open_cells(table, options)
        found = matching.find_layout(table, options)
    if not found:
        return None
    layout, (table, roles) = found[0], unpack.one_trial_a_row(table, found[1])
    if wide.has_column_for_each_person(roles, options):
        return wide.person_columns_sheet(table, layout, roles, options)
    return Sheet(table, layout, roles, options)


def _unnamed_sheet(table: Table, options: Options) -> Sheet:
    if len(table.columns) < 3:
        raise ReadError(f"{shape_of(table)}; a judgment needs at least 3.")
    if (kind := implied_kind(options) or ("rate" if _are_rated_words(table) else None)) is None:
        may_be_rated, may_be_pairs = len(table.columns) in (3, len(table)), len(table.columns) == 4
        raise AmbiguityError(
            f"{shape_of(table)}. Are they rank trials (query, closer, farther), odd-one-out trials"
            f"{' or ratings' * may_be_rated}{' or quadruplets' * may_be_pairs}?",
            "kind",
            ["rank", "oddoneout", *["rate"] * may_be_rated, *["quadruplet"] * may_be_pairs],
        )
    if (lay_out := readers()[kind].unnamed) is None:
        raise matching.unknown_columns(table, options)
    return Sheet(table, *lay_out(table, options), options)


def _are_rated_words(table: Table) -> bool:
    """Whether there are two columns of words and one of numbers."""
    if len(table.columns) != 3:
        return False
    heads = (map(as_text, cells[:20]) for cells in table.data.values())
    return [np.mean([*map(is_number, texts)]) > 0.5 for texts in heads] == [False, False, True]


def _header_is_a_trial(table: Table) -> bool:
    """Whether the first row's cells are stimuli that turn up again below."""
    if len(table.columns) > 20:
        return False
    if is_number(table.columns[-1]) and _are_rated_words(table):
        return True
    below = {text for column in table.columns for text in table.codes(column)[1]}
    if sum(matching.is_known(name) and name not in below for name in table.columns) > 1:
        return False
    n_seen = sum(column in below or is_number(column) for column in table.columns)
    return n_seen > len(table.columns) / 2


def _may_be_sorts(table: Table) -> bool:
    if len(table.columns) < 4 or len(table) < 4:
        return False
    first, *others = (len(table.codes(column)[1]) for column in table.columns)
    return first == len(table) and bool(np.median(others) <= len(table) / 2)
