"""Read a table of pairs, in which one of two objects was preferred."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.preference import columns, headings
from psiz.preference.data import Preferences
from psiz.readers import cells
from psiz.readers.errors import AmbiguityError, ReadError
from psiz.readers.tabular import Table, read_table

N_SAMPLE = 200


def read_pairs(
    features: pd.DataFrame,
    has_ids: bool,
    source: Any,
    participant: str | bool | None,
    preferred: str | None,
    options: dict[str, Any],
) -> Preferences:
    ids = features.index
    table = _open(source, ids, options)
    who = columns.participant_column(table, participant)
    problem = "is not the id of an object" + ("" if has_ids else " (which count from 0)")
    shown, answer = _pair_columns(table, ids, who, preferred)
    first, second = (columns.rows_named(table, name, ids, problem) for name in shown)
    if answer in shown:
        named = first if answer == shown[0] else second
    elif (sides := _sides_named(table, answer, shown)) is not None:
        named = np.where(sides == 0, first, second)
    else:
        advice = f"is not the id under {shown[0]!r} or {shown[1]!r}, so it was not shown"
        named = columns.find_rows(table, answer, ids)
        table.check(answer, (named == first) | (named == second), advice)
    table.check(shown[0], first != second, "is paired with itself")
    names_loser = preferred is None and headings.side(answer) < 0
    rows = np.column_stack([named, first + second - named])[:, :: -1 if names_loser else 1]
    data = Preferences.from_pairs(
        features.reset_index(drop=True), rows, participant=columns.participants(table, who)
    )
    note = f"{table.name}: the {'less ' * names_loser}preferred object from column {answer!r}"
    return replace(
        data,
        features=data.features.set_axis(ids.astype(object).rename("id")),
        sources=(table.name,),
        notes=[note + (f"; participant from column {who!r}." if who else ".")],
    )


def _open(source: Any, ids: pd.Index, options: dict[str, Any]) -> Table:
    try:
        table = read_table(source, header=None, **options)
    except AmbiguityError as error:
        if error.option != "sheet":
            raise
        question = f"{error.question.partition('. Which')[0]}. Which one holds the pairs?"
        raise AmbiguityError(question, "pairs_sheet", error.values) from None
    if table.has_header and table.raw and any(name in ids for name in table.columns[-2:]):
        bare = columns.without_header(table)
        # Names such as "a" and "b" may be ids, unless what stands above a rank id is a word.
        is_word = len(bare.columns) > 2 and not cells.is_number(bare.text("1")[0])
        table = table if is_word and any(map(cells.is_number, bare.text("1")[:2])) else bare
    if not len(table):
        raise ReadError(f"{table.name} has no pairs.")
    return table


def _pair_columns(
    table: Table, ids: pd.Index, participant: str | None, preferred: str | None
) -> tuple[list[str], str]:
    """The two columns of the objects shown, and the one that names the winner or the loser."""
    names = [name for name in table.columns if name != participant]
    if not table.has_header:
        has_rank_id = len(names) == 3 and len(table.codes(names[0])[1]) == len(table) > 1
        if len(shown := names[has_rank_id:]) != 2:
            raise _unknown_layout(table)
        return shown, table.require(preferred or shown[0])

    names = [name for name in names if not headings.names_trial(name)]
    head = table.take(np.arange(min(len(table), N_SAMPLE)))
    rows = {name: columns.find_rows(head, name, ids) for name in names}
    with_ids = [name for name in names if np.mean(rows[name] >= 0) > 0.5]
    with_ids = with_ids if len(with_ids) >= 2 else names
    winners, losers = ([n for n in with_ids if headings.side(n) == side] for side in (1, -1))
    if preferred is not None:
        winners = [table.require(preferred)]
    if len(winners) == len(losers) == 1 and winners != losers:
        return winners + losers, winners[0]

    answers = [name for name in names if headings.side(name)] if preferred is None else winners
    if len(answers) > 1:  # as in choice_a, choice_b, chosen: the answer repeats one of the others
        answers = [name for name in answers if _repeats_another(name, rows)]
    answer = answers[0] if len(answers) == 1 else None
    others = [name for name in with_ids if name != answer]
    if len(with_ids) > 2 and table.columns[0] in others and _numbers_pairs(table, rows):
        others = others[1:]
    if answer is not None and len(others) in (1, 2):
        return [answer, *others][-2:], answer
    if answer is not None or len(others) not in (2, 3):
        raise _unknown_layout(table)
    possible = [name for name in others if len(others) == 2 or _repeats_another(name, rows)]
    if len(others) == 2:
        spare = [name for name in names if name not in others]
        possible = [n for n in spare if _sides_named(table, n, others) is not None] or possible
    if not possible:
        raise _unknown_layout(table)
    raise AmbiguityError(
        f"The header of {table.name} does not say which object was preferred. Does one column "
        "hold it in every row? If not, add a column 'winner' with its id.",
        "preferred",
        possible,
    )


def _repeats_another(name: str, rows: dict[str, np.ndarray]) -> bool:
    """Whether nearly every id in this column is also elsewhere in its row."""
    same = [(rows[name] == other) & (other >= 0) for each, other in rows.items() if each != name]
    return bool(np.any(same, axis=0).mean() > 0.9)


def _numbers_pairs(table: Table, rows: dict[str, np.ndarray]) -> bool:
    """Whether the first column is a rank id, whose serial numbers only pass for objects' ids."""
    first = table.columns[0]
    rest = {name: values for name, values in rows.items() if name != first}
    is_needed = any(_repeats_another(n, rows) and not _repeats_another(n, rest) for n in rest)
    return set(np.diff(table.to_numbers(first))) == {1} and not is_needed


def _sides_named(table: Table, column: str, shown: list[str]) -> np.ndarray | None:
    """0 or 1 for each row, if the cells name the `shown` columns, as "left" and "right" may."""
    codes, texts = table.codes(column)
    names = [{cells.key(name), *headings.words(name).split()} for name in shown]
    found = np.array([[cells.key(text) in each for each in names] for text in texts[:5]])
    is_clear = len(found) == len(texts) and (found.sum(axis=1) == 1).all()
    return found.argmax(axis=1)[codes] if is_clear else None


def _unknown_layout(table: Table) -> ReadError:
    return ReadError(
        f"{table.name} must have two object ids in each row, the preferred first, and at most "
        f"a rank id before them; its columns are {checks.listing(table.columns)}. Otherwise "
        "name the columns 'preferred', 'other' and 'participant'."
    )
