"""Columns without names, as cblearn, SPoSE and PsiZ write them. Only the user knows their roles."""

from psiz._internal import checks
from psiz.readers.errors import AmbiguityError, ReadError
from psiz.readers.layouts import Layout
from psiz.readers.options import Options
from psiz.readers.sheet import Sheet
from psiz.readers.table import Table


def bare_sheet(table: Table, options: Options) -> Sheet:
    columns, kind = table.columns, options.implied_kind
    shape = f"{table.name} has {len(columns)} columns without names"
    if len(columns) < 3:
        raise ReadError(f"{shape}; a judgment needs at least 3.")
    if kind is None:
        may_be_rated = len(columns) in (3, len(table))
        raise AmbiguityError(
            f"{shape}. Are they rank trials (query, closer, farther), odd-one-out trials"
            f"{' or ratings' if may_be_rated else ''}?",
            "kind",
            ["rank", "oddoneout", *["rate"] * may_be_rated],
        )
    name, answers = "three-columns" if len(columns) == 3 else "bare-columns", "label"
    if kind == "rate":
        roles = {"stimuli": columns[:2], "rating": columns[2:]}
    elif kind == "oddoneout":
        if options.odd_column is None:
            places = range(1, len(columns) + 1)
            raise AmbiguityError(f"{shape}. Which holds the odd one?", "odd_column", places)
        odd = checks.count("odd_column", options.odd_column, high=len(columns))
        roles = {"stimuli": columns, "odd": [columns[odd - 1]]}
    elif options.responses:
        if len(columns) != 4:
            raise ReadError(f"{shape}, but responses={options.responses!r} needs 4.")
        name, answers = f"cblearn-{options.responses}", options.responses
        roles = {"query": columns[:1], "references": columns[1:3], "selected": columns[3:]}
    else:
        n_select = options.n_select or _n_select(shape, len(columns))
        roles = {
            "query": columns[:1],
            "references": columns[1:],
            "selected": columns[1:][:n_select],
        }
    return Sheet(table, Layout(name, kind, has_ids=True, answers=answers), roles, options)


def _n_select(shape: str, n_column: int) -> int:
    if n_column == 4:
        raise AmbiguityError(
            f"{shape}. Is the last one true or false, or a signed count of votes? (If it is a "
            "third reference, pass n_select.)",
            "responses",
            ["boolean", "count"],
        )
    if n_column > 4:
        question = f"{shape}. How many of the references after the query are choices?"
        raise AmbiguityError(question, "n_select", range(1, min(n_column - 1, 9)))
    return 1
