"""Whether trials make sense, whatever layout they were read from.

Each check asks only on evidence that an honest file does not give, and `accept` overrules it.
"""

import re
from typing import Any

import numpy as np

from psiz._internal.checks import listing
from psiz.readers.cells import IS_MEDIA, TRUTH, as_text, as_texts, is_number, is_summary
from psiz.readers.errors import Answer, doubt
from psiz.readers.layouts.names import is_prose
from psiz.readers.layouts.part import Part
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.layouts.suggestions import suggestions
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.trials import RankObservations, SortObservations
from psiz.trials.off_scale import off_scale

_MOST_CODES = 5
_N_SAMPLE = 2_000
_RATED = re.compile("similar|^rat(ing|ed)|distance", re.IGNORECASE)


def check_sense(parts: list[Part], options: Options) -> None:
    """Raise the first question that the trials of one kind give rise to."""
    # A layout with its own `build` states its task, so there is nothing to ask.
    inferred = [part for part in parts if part.sheet and not part.sheet.layout.build]
    for obs, sheet in [(part.obs, part.sheet) for part in inferred if part.sheet]:
        if isinstance(obs, RankObservations):
            _query_is_a_prompt(obs, sheet)
            _references_are_scale_points(obs, sheet)
        elif isinstance(obs, SortObservations):
            if sheet.melted is None:
                check_piles(sheet.table, sheet.roles["pile"], options)
            _cards_are_piles(obs, sheet)
        elif obs.kind == "rate":
            _rater_is_a_mean(sheet)
    if parts[0].obs.kind == "rate" and options.scale is None:
        _ratings_are_off_scale(inferred, options)


def _query_is_a_prompt(obs: RankObservations, sheet: Sheet) -> None:
    """One query for nearly every trial, which is text unlike the references."""
    shown = obs.stimulus_set[:: len(obs) // _N_SAMPLE + 1]
    query, labels = np.bincount(shown[:, 0]).argmax(), np.asarray(obs.stimulus_labels)
    if len(obs) < 2 or (shown[:, 0] == query).mean() < 0.8 or query in shown[:, 1:]:
        return
    text, others = labels[query], [labels[index] for index in shown[0, 1:] if index >= 0]
    is_question = is_prose(text) and (text.endswith("?") or not all(map(is_prose, others)))
    is_apart = sheet.layout.name == "jspsych" or all(map(IS_MEDIA.fullmatch, others))
    if not is_question and not (is_apart and len(others) > 2 and not IS_MEDIA.fullmatch(text)):
        return
    odd: dict[str, Any] = dict.fromkeys(["query", "references", "selected"])
    odd |= {"stimuli": sheet.roles["references"], "odd": sheet.roles["selected"][0]}
    options = {"kind": "oddoneout"} if sheet.layout.name == "jspsych" else {"columns": odd}
    answers = [Answer("No, the answer is the odd one out", options)] * (len(others) > 2)
    question = f"The trials of {sheet.table.name} have the query {text!r}. Is that a stimulus?"
    doubt(sheet.options, "prompt", question, *answers)


def _references_are_scale_points(obs: RankObservations, sheet: Sheet) -> None:
    """The same numbers on offer every time, or a column of small numbers beside ids."""
    shown, labels = obs.stimulus_set[:: max(len(obs) // _N_SAMPLE, 1)], obs.stimulus_labels
    offered = np.unique(shown[:, 1:][shown[:, 1:] >= 0])
    assert labels is not None
    is_fixed = len(obs) > 2 and len(offered) == obs.max_n_reference > 2
    if is_fixed and _count_from_start(labels[offered]) and not np.isin(shown[:, 0], offered).any():
        question = (
            f"Every trial of {sheet.table.name} offers {listing(labels[offered])}, which look like "
            "the points of a scale. Are they stimuli?"
        )
        rated = {"columns": {"stimuli": [..., ...], "rating": sheet.roles["selected"][0]}}
        doubt(sheet.options, "scale-points", question, Answer("No, pairs were rated", rated))
    if sheet.layout.name != "three-columns" or len(obs) < 50:
        return
    table = sheet.table
    last, other = (table.codes(column)[1] for column in table.columns[:0:-1])
    if len(last) <= min(11, len(other) / 2) and _count_from_start(last):
        question = (
            f"The last column of {table.name} holds only {listing(sorted(last), 11)}, which look "
            "like the points of a scale. Are they stimuli?"
        )
        doubt(sheet.options, "scale-points", question, Answer("No, ratings", {"kind": "rate"}))


def _count_from_start(texts: np.ndarray) -> bool:
    """Whether texts are neighbouring whole numbers from 1 or below."""
    if not all(re.fullmatch(r"-?\d{1,3}", text) for text in texts):
        return False
    numbers = np.sort(texts.astype(int))
    return bool(numbers[0] <= 1 and (np.diff(numbers) == 1).all())


def check_piles(table: Table, columns: list[str], options: Options) -> None:
    """Ask if columns that are to be read as piles hold ratings. A wide table is asked first."""
    for column in columns[:20]:
        texts = as_texts(table.data[column][:50].tolist())
        n_fraction = sum(is_number(x) and bool(re.search(r"[.,]\d*[1-9]", x)) for x in set(texts))
        is_named = len(columns) > 1 and _RATED.search(column) and suggestions(table, "rate")
        if is_named or n_fraction > max(2, len(texts) / 2):
            undone: dict[str, Any] = {"kind": "rate"}
            undone |= {"agents_in": None} if options.agents_in else {}
            answers = [Answer(x.caption, undone | x.options) for x in suggestions(table, "rate")]
            question = (
                f"{table.name}, column {column!r}: {listing(texts[:3])} look like ratings. Are "
                "they the piles of a sort?"
            )
            doubt(options, "piles", question, *answers or [Answer("No, ratings", undone)])


def _cards_are_piles(obs: SortObservations, sheet: Sheet) -> None:
    """A column for each pile, read as cards or as participants, leaves the cards alone."""
    is_alone = obs.pile.max(axis=1) + 1 == obs.n_present
    problem = "nearly every card is alone in its pile" if is_alone.mean() > 0.8 else ""
    if sheet.melted and sheet.options.agents_in == "columns" and len(sheet.melted.columns) > 1:
        table, columns = sheet.melted.table, sheet.melted.columns
        marks = ([as_text(table.data[x][row]) for x in columns] for row in range(len(table)))
        marks = ([text for text in row if TRUTH.get(text.lower(), text)] for row in marks)
        if all(len(row) == 1 and row[0].lower() in {*TRUTH, "x"} for row in marks):
            problem = "each card is marked in just one column"
    if problem and not sheet.options.piles_in and (sheet.melted or obs.n_present.sum() > 9):
        by_pile = {"piles_in": "columns", "agents_in": None}
        answers = [Answer("No, each pile has a column", by_pile)] * bool(sheet.melted)
        question = f"As {sheet.table.name} was read, {problem}. Is that how people sorted?"
        doubt(sheet.options, "lone-cards", question, *answers)


def _rater_is_a_mean(sheet: Sheet) -> None:
    if sheet.melted is None or len(sheet.options.roles.get("rating", [])) < 3:
        return
    table, columns = sheet.melted.table, sheet.melted.columns
    body = np.ma.masked_invalid([table.to_numbers(column)[:200] for column in columns])
    errors = abs(body - body.mean(axis=0)).max(axis=1) / (body.std(axis=0).mean() or np.nan)
    for column, error in zip(columns, errors, strict=True):
        if is_summary(column) or (error < 0.02 and len(table) > 9):
            rest = {"columns": {"rating": [name for name in columns if name != column]}}
            question = f"{table.name}: {column!r} seems to sum up the others. Is it a participant?"
            doubt(sheet.options, "mean-column", question, Answer("No, leave it out", rest))


def _ratings_are_off_scale(parts: list[Part], options: Options) -> None:
    if not parts:
        return
    rating = np.concatenate([part.obs.rating for part in parts])
    if not (found := off_scale(rating)).is_off.any():
        return
    trial = int(np.argmax(found.is_off))
    for part in parts:
        if trial < len(part.obs):
            break
        trial -= len(part.obs)
    sheet, values = part.sheet, np.unique(rating[found.is_off])
    assert sheet is not None
    scale = f"{found.low:g} to {found.high:g}"
    problem = f"is far from the other ratings, which run from {scale}"
    cell = sheet.message(sheet.trial_rows[trial], sheet.roles["rating"][0], problem)
    n_more = int(found.is_off.sum()) - 1
    more = f" So {'is' if n_more == 1 else 'are'} {n_more:,} more." if n_more else ""
    if len(values) <= _MOST_CODES:
        answer = Answer("It means no answer", {"codes": dict.fromkeys(map(as_text, values))})
    else:
        limits = {"scale": (found.low, found.high), "errors": "skip"}
        answer = Answer(f"Leave out whatever is not from {scale}", limits)
    doubt(options, "off-scale", f"{cell}{more} Is it a rating?", answer)
