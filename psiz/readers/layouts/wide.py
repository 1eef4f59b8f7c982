"""Tables with a judgment in each cell, melted into one row for each."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from psiz._internal import checks
from psiz.readers.cells import MISSING, SUMMARIES, as_texts, key
from psiz.readers.errors import AmbiguityError, Answer
from psiz.readers.layouts.layout import ANSWER_ROLES, Layout, Roles
from psiz.readers.layouts.matching import given_roles
from psiz.readers.layouts.names import usual_roles
from psiz.readers.layouts.sheet import CELL, COLUMN, ROW, Melted, Sheet
from psiz.readers.log import NOT_A_TRIAL
from psiz.readers.options import Options
from psiz.readers.tabular import Table, nested
from psiz.readers.tabular.loading import check_row_lengths

_STARTS_AS_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d")


def melt(
    table: Table,
    columns: list[str],
    rows: np.ndarray,
    places: np.ndarray,
    carried: Iterable[str],
    values: np.ndarray | None = None,
) -> tuple[Table, Melted]:
    """A row for each cell at `rows` and `places` among `columns`, under `CELL` and `COLUMN`.

    The `carried` columns are repeated beside it. `values` replace the cells.
    """
    values = body_of(table, columns)[rows, places] if values is None else values
    long = replace(table, data={CELL: values}, lines=table.lines[rows], n_field=None, surplus=None)
    long.add(COLUMN, places, columns)
    for column in dict.fromkeys(map(table.require, carried)):
        codes, texts = table.codes(column)
        long.add(column, codes[rows], texts)
    return long, Melted(table, columns, places)


def body_of(table: Table, columns: list[str]) -> np.ndarray:
    arrays = [table.data[column] for column in columns]
    is_alike = len({array.dtype.kind for array in arrays}) == 1
    return np.column_stack(arrays if is_alike else [array.astype(object) for array in arrays])


def carried_by(roles: Roles, options: Options) -> list[str]:
    """The columns that describe a row, and so each of its cells."""
    described = (names for role, names in roles.items() if role not in ANSWER_ROLES)
    return [*(name for names in described for name in names), *options.dropped_values]


def has_column_for_each_person(roles: Roles, options: Options) -> bool:
    """Several choices are one person's ranking, unless there are more than can be ranked."""
    if "selected" in roles and options.agents_in != "columns":
        return len(roles["selected"]) > len(roles["references"]) and "selected" in options.roles
    is_named = options.agents_in == "columns" and bool(options.roles.keys() & ANSWER_ROLES)
    return len(roles[_answer_role(roles)]) > 1 or is_named


def person_columns_sheet(table: Table, layout: Layout, roles: Roles, options: Options) -> Sheet:
    """A row shows a trial, and each column of answers is a participant."""
    check_row_lengths(table)
    role = _answer_role(roles)
    columns, person = roles[role], roles.get("agent")
    is_session = bool(options.roles.get("agent")) and options.agents_in != "columns"
    is_session |= options.agents_in in ("files", "sheets")
    if person and not is_session and options.agents_in != "columns":
        question = (
            f"{table.name} has several columns of answers, and the column {person[0]!r} too. "
            "Where are the participants?"
        )
        again = Answer(f"In {person[0]!r}, answering repeatedly", {"columns": {"agent": person[0]}})
        raise AmbiguityError(question, "agents_in", ["columns"], [again])
    places, rows = np.indices((len(columns), len(table))).reshape(2, -1)
    long, melted = melt(table, columns, rows, places, carried_by(roles, options))
    roles = roles | {role: [CELL], "session" if is_session else "agent": [COLUMN]}
    sheet = Sheet(long, replace(layout, name=f"{layout.kind}-wide"), roles, options, melted)
    sheet.uses.add("agents_in")
    return sheet


def pair_columns_sheet(table: Table, options: Options) -> Sheet | None:
    """A row is a participant, and each column's name or question names a pair."""
    given = given_roles(table, options)
    if not table.has_header or given.keys() & {"stimuli", "query", "stimulus"}:
        return None
    columns = given.get("rating") or [c for c in table.columns if _may_be_rated(table, c, options)]
    if not (pairs := _pairs_by_column(table, columns, is_sure="rating" in given)):
        return None
    check_row_lengths(table)
    roles = usual_roles(
        table, given | {"rating": list(pairs)}, {"agent": "participant(id)?, responseid"}
    )
    rows, places = np.indices((len(table), len(pairs))).reshape(2, -1)
    long, melted = melt(table, list(pairs), rows, places, carried_by(roles, options))
    roles |= {"rating": [CELL], "stimuli": long.spread(COLUMN, list(pairs.values()))}
    if "agent" not in roles and "agent" not in given:
        roles = number_rows(long, rows, roles)
    sheet = Sheet(long, Layout("rate-wide", "rate"), roles, options, melted)
    if "agent" in roles:
        codes, people = long.codes(roles["agent"][0])
        sheet.drop(np.array([key(name) in SUMMARIES for name in people], bool)[codes], NOT_A_TRIAL)
    if options.agents_in == "rows":
        sheet.uses.add("agents_in")
    unread = [name for name in columns if name not in pairs and name in table.captions]
    if unread := [name for name in unread if name[:1] == next(iter(pairs))[:1]]:
        sheet.notes.append(f"Questions that name no pair were not read: {checks.listing(unread)}.")
    return sheet


def number_rows(long: Table, rows: np.ndarray, roles: Roles) -> Roles:
    """Make each row of the wide table a participant, numbered from 1."""
    long.add(ROW, rows, map(str, range(1, rows.max(initial=0) + 2)))
    return roles | {"agent": [ROW]}


def _answer_role(roles: Roles) -> str:
    return next(role for role in ANSWER_ROLES if role in roles)


def _may_be_rated(table: Table, column: str, options: Options) -> bool:
    texts = [t for t in as_texts(table.data[column][:10].tolist()) if t.lower() not in MISSING]
    n_rating = sum(bool(_STARTS_AS_NUMBER.match(t)) or t in options.coded for t in texts)
    return 2 * n_rating >= len(texts) or column in table.captions


def _pairs_by_column(table: Table, columns: list[str], is_sure: bool) -> dict[str, list[str]]:
    """The columns that name pairs, by their questions or else by their own names."""
    for captions in [table.captions, {}] if table.captions else [{}]:
        headings = {column: captions.get(column, column) for column in columns}
        for group in [columns] if is_sure else _likely_groups(headings):
            found = nested.pairs_in([headings[column] for column in group]) or []
            pairs = {column: pair for column, pair in zip(group, found, strict=False) if pair}
            if not is_sure:
                pairs = _recurring(pairs)
            if len(pairs) == len(group) if is_sure else _are_crossed(pairs, len(group)):
                return pairs
    return {}


def _likely_groups(headings: dict[str, str]) -> list[list[str]]:
    """Those that begin with the commonest word, and those of several words."""
    words = {column: re.split(r"[\W_]+", heading) for column, heading in headings.items()}
    several = [column for column, parts in words.items() if len(parts) > 1]
    if not several:
        return []
    commonest = Counter(words[column][0] for column in several).most_common(1)[0][0]
    alike = [column for column in several if words[column][0] == commonest]
    return [alike, several] if alike != several else [alike]


def _recurring(pairs: dict[str, list[str]]) -> dict[str, list[str]]:
    """Without headings such as start_date, whose parts are in no other."""
    counts = Counter(name for pair in pairs.values() for name in pair)
    return {column: pair for column, pair in pairs.items() if counts[pair[0]] + counts[pair[1]] > 2}


def _are_crossed(pairs: dict[str, list[str]], n_column: int) -> bool:
    """Whether most columns pair the same stimuli, either way round, as red_circle does not."""
    first, second = ({pair[side] for pair in pairs.values()} for side in (0, 1))
    n_stimuli = len(first | second)
    return len(pairs) >= max(n_stimuli, n_column / 2, 3) and 3 * len(first & second) >= n_stimuli
