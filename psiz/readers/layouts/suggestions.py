"""Readings to offer for a table whose column names say too little, going by its cells."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from psiz._internal.checks import listing
from psiz.readers.cells import MISSING, as_text, is_number, is_summary, key
from psiz.readers.errors import Answer
from psiz.readers.labels import natural_order
from psiz.readers.layouts import names
from psiz.readers.tabular import Table
from psiz.readers.tabular.nested import pairs_in, stimuli_in

_N_ROW = 300
_MOST_COLUMNS = 40
_MOST_OFFERED = 4
_VARYING = re.compile(r"\d+|left|right|middle|first|second|[a-cijlrxy]$")
_ANSWER = re.compile("sim|rat(ed|ing)|score|resp|dist|answer|cho[is]|select|pick|odd|key|judg")
_COUNTER = re.compile("(trial|row|item|pair)?(id|ix|index|num(ber)?|nr|no)?|unnamed.*|.*time.*")
_QUESTION = re.compile(r"Q(ID)?\d[\d._#]*")
_PILE = re.compile(r"(pile|group|category|cluster|stack)(\d+|[a-z])")


def suggestions(table: Table, kind: str | None) -> list[Answer]:
    """Complete answers for `kind`, or for any kind, the likeliest first."""
    if not len(table):
        return []
    found = []
    if sum(bool(_PILE.fullmatch(key(name))) for name in table.columns) > 1:
        found.append(("sort", Answer("Each pile has a column", {"piles_in": "columns"})))
    described = {name for each in names.usual_roles(table, {}).values() for name in each}
    cells = {
        name: np.array([*map(as_text, values[:_N_ROW])], object)
        for name, values in table.data.items()
        if name not in described
    }
    shown = _stimulus_columns(dict(list(cells.items())[:_MOST_COLUMNS]))
    stems = [*map(_stem, shown)]  # the columns of a series count in the order of their names
    order = natural_order(np.array([f"{stems.index(_stem(x))} {key(x)}" for x in shown], object))
    shown = [shown[place] for place in order]
    others = {name: texts for name, texts in cells.items() if name not in shown}
    shown = shown or [name for name, texts in others.items() if _are_pairs(texts)][:1]
    if 0 < len(shown) < 3:
        rated = [
            name
            for name, texts in others.items()
            if name not in shown and _are_numbers(texts, r"[^,;|\[\] ]+")
        ]
        for columns in _likely_answers(rated):
            caption = f"Ratings of {listing(shown)}, {_by(columns)}"
            found.append(("rate", _answer(caption, stimuli=shown, rating=columns)))
    elif shown:
        few = [name for name, texts in others.items() if 1 < len(set(texts)) <= len(shown) + 2]
        chosen = [name for name, texts in others.items() if _is_among(texts, shown, cells)]
        for columns in _likely_answers(chosen) or _likely_answers(few):
            n_answer = _n_usual(np.concatenate([cells[name] for name in columns]))
            found += _choices(shown, columns, may_be_odd=n_answer >= len(shown))
    asked = [name for name in others if name in table.captions and _QUESTION.fullmatch(name)]
    if asked and not shown and pairs_in([table.captions[name] for name in asked]):
        found.append(("rate", _answer("Each question names a pair", rating=asked)))
    return [answer for of_kind, answer in found if kind in (None, of_kind)]


def _choices(shown: list[str], columns: list[str], may_be_odd: bool) -> list[tuple[str, Answer]]:
    odd = _answer(f"The odd one of {listing(shown)}, {_by(columns)}", stimuli=shown, odd=columns)
    stems = [_stem(name) for name in shown]
    lone = [name for name, stem in zip(shown, stems, strict=True) if stems.count(stem) == 1]
    ranks = []
    for query in lone if len(lone) == 1 else shown[:3]:
        references = [name for name in shown if name != query]
        caption = f"Which of {listing(references)} is most like {query!r}, {_by(columns)}"
        rank = _answer(caption, query=[query], references=references, selected=columns)
        if len(columns) > 1:
            rank.options["agents_in"] = "columns"
        ranks.append(("rank", rank))
    odds = [("oddoneout", odd)] * may_be_odd
    return ranks + odds if len(lone) == 1 else odds + ranks


def _answer(caption: str, **roles: list[str]) -> Answer:
    columns: dict[str, Any] = {role: x if len(x) > 1 else x[0] for role, x in roles.items()}
    return Answer(caption, {"columns": columns})


def _by(columns: list[str]) -> str:
    return f"in {columns[0]!r}" if len(columns) == 1 else f"by {len(columns):,} participants"


def _stem(name: str) -> str:
    return _VARYING.sub("#", key(name))


def _are_numbers(texts: np.ndarray, part: str = ".+") -> bool:
    parts = [x for text in texts if text.lower() not in MISSING for x in re.findall(part, text)]
    return len(set(parts)) > 1 and sum(map(is_number, parts)) > 0.8 * len(parts)


def _are_pairs(texts: np.ndarray) -> bool:
    found = None if _are_numbers(texts) else stimuli_in(list(texts[:20]), is_sure=False)
    return found is not None and max(map(len, found)) == 2


def _n_usual(texts: np.ndarray) -> int:
    """How many different answers there are, apart from missing and stray ones."""
    counts = Counter(text for text in texts if text.lower() not in MISSING)
    return sum(count > 1 or len(texts) < 12 or len(counts) > 5 for count in counts.values())


def _is_among(texts: np.ndarray, columns: list[str], cells: dict[str, np.ndarray]) -> bool:
    """Whether a column mostly repeats one of the others' cells in its row."""
    return bool(np.any([cells[name] == texts for name in columns], axis=0).mean() > 0.8)


def _stimulus_columns(cells: dict[str, np.ndarray]) -> list[str]:
    """The largest set of columns that draw on the same values, yet differ within a row."""
    is_numeric = {name: _are_numbers(texts) for name, texts in cells.items()}
    values = {name: set(texts) - {""} for name, texts in cells.items()}

    def are_alike(first: str, second: str) -> bool:
        overlap, is_series = bool(values[first] & values[second]), _stem(first) == _stem(second)
        if is_numeric[first] or is_numeric[second]:
            return is_series and overlap
        return is_series or overlap

    groups = []
    columns = [name for name in cells if len(values[name]) > 1 or _stem(name) != key(name)]
    for start, first in enumerate(columns):
        group = [first]
        for name in columns[start + 1 :]:
            differs = all((cells[name] == cells[other]).mean() < 0.15 for other in group)
            is_new = differs and not _is_among(cells[name], group, cells)
            if is_new and any(are_alike(name, other) for other in group):
                group.append(name)
        if len(group) > 1:
            groups.append(group)
    return min(groups, key=lambda group: is_numeric[group[0]], default=[])


def _likely_answers(columns: list[str]) -> list[list[str]]:
    """A numbered series of columns, as one for each participant, and then single columns."""
    series = defaultdict(list)
    for name in columns:
        series[re.sub(r"\d+", "#", key(name))].append(name)
    several = [each for each in series.values() if len(each) > 1]
    single = [each[0] for each in series.values() if len(each) == 1]
    named = [name for name in single if _ANSWER.search(key(name))]
    plain = [name for name in single if not _COUNTER.fullmatch(key(name))]
    people = [name for name in plain if not is_summary(name)]
    if not several and not named and len(people) > 1:
        several = [people]
    first = [[name] for name in named if not is_summary(name)]
    last = [[name] for name in named or plain if [name] not in first]
    return [*first, *several, *last][:_MOST_OFFERED]
