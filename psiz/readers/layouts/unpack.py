"""Give each value that shares a cell with others a column or a row of its own."""

from dataclasses import replace

import numpy as np

from psiz.readers.cells import as_text, as_texts, is_number
from psiz.readers.layouts import names
from psiz.readers.layouts.layout import ANSWER_ROLES, Roles, stimulus_columns
from psiz.readers.options import Options
from psiz.readers.tabular import Table, nested
from psiz.trials.base import first_seen_codes

_PACKED = {
    "references": "references, options, alternatives, candidates",
    "stimuli": f"stimuli, {names.ITEM}?pairs?, {names.ITEM}s, triplet, triad",
}
_N_SAMPLE = 50
_MOST_KEYS = 200


def must_open(table: Table, options: Options) -> bool:
    """Whether `columns=` names something that lies within cells."""
    named = [name for columns in options.roles.values() for name in columns]
    is_packed = any(len(options.roles.get(role, [])) == 1 for role in _PACKED)
    return is_packed or not all(map(table.find, named))


def open_cells(table: Table, options: Options) -> Options:
    """Add columns for the keys of objects and the stimuli of lists, and name them in `columns`."""
    for column in table.columns[:_MOST_KEYS] if table.has_header else []:
        if any(text.startswith("{") for text in sample(table, column)):
            open_objects(table, column)
    roles = dict(options.roles)
    for role, alternatives in _PACKED.items():
        columns = roles.get(role) or names.find(alternatives, table, roles)
        if len(columns) == 1 and (spread := _spread_stimuli(table, table.require(*columns))):
            roles[role] = spread
            break
    return replace(options, columns=roles)


def open_objects(table: Table, column: str) -> None:
    """Add a column for each key. If its name is taken, it is called "column.key"."""
    codes, texts = table.codes(column)
    objects = [value if isinstance(value := nested.literal(t), dict) else {} for t in texts]
    keys = list(dict.fromkeys(key for each in objects for key in each))
    for key in keys[:_MOST_KEYS]:
        name = f"{column}.{key}" if table.find(str(key)) else str(key)
        table.add(name, codes, [as_text(each.get(key)) for each in objects])


def _spread_stimuli(table: Table, column: str) -> list[str]:
    """Add a column for each of the stimuli that a cell names; none if the cells name only one."""
    texts = table.codes(column)[1]
    if (entries := nested.stimuli_in(list(texts))) is None:
        return []
    # A text that cannot be split stays in the first place, so that its row is reported.
    return table.spread(column, [x or [text] for x, text in zip(entries, texts, strict=True)])


def one_trial_a_row(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """Unwrap answers that are lists or objects, and split rows of several trials or cards."""
    role = next(role for role in ANSWER_ROLES if role in roles)
    answers, shown = roles[role], stimulus_columns(roles)
    if role == "pile" and (mark := _mark_between_cards(table, roles)):
        return _row_for_each_entry(table, shown, mark), roles
    if "stimulus" in roles or answers[0] in shown:
        return table, roles
    for mark in nested.LIST_MARKS:
        if _are_parallel(table, [*answers, *shown], mark):
            return _row_for_each_entry(table, [*answers, *shown], mark), roles
    for column in answers:
        if not any(map(nested.literal, sample(table, column))) or _names_labels(
            table, column, shown
        ):
            continue
        codes, texts = table.codes(column)
        entries = [*map(_answers_in, texts)]
        if role == "selected" and len(answers) == 1 and max(map(len, entries)) > 1:
            return table, roles | {role: table.spread(column, entries)}
        lone = (text if e[1:] else "".join(e) for e, text in zip(entries, texts, strict=True))
        table.add(column, codes, lone)
    return table, roles


def sample(table: Table, column: str) -> list[str]:
    """Some of a column's filled cells, from its start and from all along it."""
    values = table.data[column]
    if values.dtype.kind in "iufb":
        return []
    spaced = values[:: max(len(values) // _N_SAMPLE, 1)]
    return [*filter(None, as_texts(values[:_N_SAMPLE].tolist() + spaced.tolist()))]


def _names_labels(table: Table, column: str, shown: list[str]) -> bool:
    """Whether answers in brackets are just what the stimuli are called."""
    labels = {text for name in shown for text in table.codes(name)[1]}
    return any(text in labels for text in sample(table, column))


def _answers_in(text: str) -> list[str]:
    """A cell's answers in order. Clicking one thing twice chooses it once."""
    value = nested.literal(text)
    if value is None:
        return [text]
    answers = [*map(as_text, value.values() if isinstance(value, dict) else value)]
    return answers if isinstance(value, dict) else list(dict.fromkeys(answers))


def _are_parallel(table: Table, columns: list[str], mark: str) -> bool:
    """Whether the cells of a row are mostly lists of one length."""
    if not any(mark in text for text in sample(table, columns[0])):
        return False
    heads = [[*map(as_text, table.data[column][:_N_SAMPLE])] for column in columns]
    rows = [row for row in zip(*heads, strict=True) if row[0]]
    n_number = len(columns) if table.raw and table.raw.separator == "," else 1
    if all(is_number(cell) for row in rows for cell in row[:n_number]):
        return False  # decimal commas
    sizes = [{len(nested.listed(cell, mark) or []) for cell in row} for row in rows]
    is_label = any(row[0] in row[1:] for row in rows)
    return not is_label and 2 * sum(len(n) == 1 and min(n) > 1 for n in sizes) > len(rows)


def _mark_between_cards(table: Table, roles: Roles) -> str | None:
    """What separates the cards, where each row is a whole pile."""
    texts = sample(table, roles["stimulus"][0])
    mark = next(
        (x for x in nested.LIST_MARKS if 2 * sum(x in text for text in texts) >= len(texts)), None
    )
    if mark is None or not texts:
        return None
    piles = [
        table.codes(roles[x][0])[0] for x in ["pile", "agent", "session", "trial"] if x in roles
    ]
    return mark if len(first_seen_codes(piles)[1]) == len(table) else None


def _row_for_each_entry(table: Table, columns: list[str], mark: str) -> Table:
    lists = {
        name: [nested.listed(text, mark) or [] for text in table.text(name)] for name in columns
    }
    counts = np.array([*map(len, lists[columns[0]])])
    for name, entries in lists.items():
        problem = f"does not list as many entries as {columns[0]!r}"
        table.check(name, (np.array([*map(len, entries)]) == counts) | (counts == 0), problem)
    counts = np.maximum(counts, 1)  # a row without answers stays, to be counted
    long = table.take(np.repeat(np.arange(len(table)), counts))
    for name, entries in lists.items():
        flat = [x for parts, n in zip(entries, counts, strict=True) for x in (parts or [""])[:n]]
        long.add(name, np.arange(len(long)), flat)
    return long
