"""What jsPsych 6 to 8 saves: a row for each screen, of which some are trials."""

from collections import Counter

import numpy as np

from psiz.readers.cells import is_number, plain_number
from psiz.readers.errors import AmbiguityError
from psiz.readers.layouts import matching, unpack
from psiz.readers.layouts.kinds import implied_kind
from psiz.readers.layouts.layout import ANSWER_ROLES, STIMULUS_ROLES, Layout, Roles
from psiz.readers.layouts.names import is_prose, usual_roles
from psiz.readers.layouts.screens import (
    are_forms,
    ask_for_odd,
    has_fixed_buttons,
    pairs_among_prose,
    without_instructions,
    without_question,
)
from psiz.readers.layouts.sheet import RUN, Sheet
from psiz.readers.log import NOT_A_TRIAL
from psiz.readers.options import Options
from psiz.readers.tabular import Table, nested

_ANSWER = ("button_pressed", "response", "responses", "key_press")
_OWN_FIELDS = ("trial_index", "time_elapsed", "plugin_version", "internal_node_id", "stimulus")


class _Screens:
    """An export, with its column of answers."""

    def __init__(self, table: Table, answer: str, options: Options) -> None:
        self.table, self.answer, self.options = table, answer, options
        self.kind = implied_kind(options)

    def lists(self, column: str) -> list[list[str]]:
        """The entries of each distinct text of a column."""
        texts = self.table.codes(column)[1]
        lists = [nested.listed(text) or [] for text in texts]
        marked = (n for n, text in enumerate(texts) if "<" in text or "\\u003" in text)
        for place in marked:
            lists[place] = [*map(nested.without_markup, lists[place])]
        return lists

    def is_pressed(self, rows: np.ndarray) -> bool:
        """Whether these rows were answered by buttons, which jsPsych counts from 0."""
        if (column := self.table.find("trial_type")) is None or "button" in self.answer:
            return True
        return all("button" in plugin for plugin in set(self.table.text(column)[rows]))

    def sheet(self, kind: str, roles: Roles, answers: str | None = None) -> Sheet:
        table, given = self.table, matching.given_roles(self.table, self.options)
        role = {"rank": "selected", "oddoneout": "odd", "rate": "rating"}[kind]
        given = {name: columns for name, columns in given.items() if name not in ANSWER_ROLES}
        takes = {"rt_ms": "rt", "n_select": "nselect", "is_ranked": "isranked"}
        roles = usual_roles(table, given | roles | {role: [self.answer]}, takes)
        table, roles = unpack.one_trial_a_row(table, roles)
        if "agent" not in roles and "agent" not in given and (runs := _runs(table)).any():
            table.add(RUN, runs, map(str, range(1, runs.max() + 2)))
            roles["agent"] = [RUN]
        sheet = Sheet(table, Layout("jspsych", kind, answers=answers), roles, self.options)
        if category := table.find("trial_category"):
            sheet.drop(table.is_missing(category), NOT_A_TRIAL)
        return sheet


def jspsych_sheet(table: Table, options: Options) -> Sheet | None:
    """The trials among the screens. None if the columns are better read as any other table's."""
    given = [name for role in ANSWER_ROLES for name in options.roles.get(role, [])]
    answer = table.find(*given) if given else _answer_column(table)
    has_choices = bool(table.find("stimulus") and table.find("choices"))
    is_export = has_choices or (table.find("trial_type") and table.find(*_OWN_FIELDS))
    if not (answer and is_export) or given[1:] or options.roles.keys() & STIMULUS_ROLES:
        return None
    if column := table.find("timeline_variables"):
        unpack.open_objects(table, column)
    screens = _Screens(table, answer, options)
    if sheet := _from_timeline(screens):
        return sheet
    if has_choices:
        return _from_choices(screens)
    return None if matching.find_layout(table, options) else _from_stimulus(screens)


def _answer_column(table: Table) -> str | None:
    """jsPsych 6 has a column for each way of answering, and the trials fill the fullest."""
    found = [column for name in _ANSWER if (column := table.find(name))]
    return min(found, key=lambda c: table.is_missing(c).sum()) if found[1:] else [*found, None][0]


def _from_timeline(screens: _Screens) -> Sheet | None:
    """Trials that saved the variables which `psiz trials` writes."""
    table = screens.table
    query = table.find("query")
    column = table.find("references") if query else table.find("stimuli")
    if column is None or not (width := max(map(len, lists := screens.lists(column)), default=0)):
        return None
    is_trial = np.array([*map(bool, lists)])[table.codes(column)[0]]
    answers = "from0" if screens.is_pressed(is_trial) else None
    shown = table.spread(column, lists)
    if query:
        return screens.sheet("rank", {"query": [query], "references": shown}, answers)
    if width == 2:
        return _ratings(screens, shown, is_trial)
    if screens.kind is None and not table.find("is_catch"):
        raise matching.is_it_odd(table, [column])
    return screens.sheet("oddoneout", {"stimuli": shown}, answers)


def _from_stimulus(screens: _Screens) -> Sheet | None:
    """Trials whose one `stimulus` shows all of their stimuli."""
    table = screens.table
    if (column := table.find("stimulus")) is None:
        return None
    codes, texts = table.codes(column)
    is_answered = np.zeros(len(texts), bool)
    is_answered[codes[~table.is_missing(screens.answer)]] = True
    asked = list(np.where(is_answered, texts, ""))
    entries = nested.stimuli_in(asked, is_sure=screens.kind is not None)
    if entries and any(map(is_prose, {part for parts in entries for part in parts})):
        entries = pairs_among_prose(asked) or entries
    if entries is None:
        return None
    width = Counter(len(parts) for parts in entries if parts[1:]).most_common(1)[0][0]
    entries = without_instructions([parts if len(parts) == width else [] for parts in entries])
    shown, is_trial = table.spread(column, entries), np.array([*map(bool, entries)])[codes]
    if width == 2:
        return _ratings(screens, shown, is_trial)
    answers = "from0" if screens.is_pressed(is_trial) else None
    if screens.kind == "rank":
        return screens.sheet("rank", {"query": shown[:1], "references": shown[1:]}, answers)
    if screens.kind is None:
        question = (
            f"Each screen of {table.name} shows {width} stimuli. Is the first one the query of a "
            "rank trial, or is the answer the odd one out?"
        )
        raise AmbiguityError(question, "kind", ["rank", "oddoneout"])
    return screens.sheet("oddoneout", {"stimuli": shown}, answers)


def _ratings(screens: _Screens, pair: list[str], is_trial: np.ndarray) -> Sheet:
    """A button that shows a number stands for it."""
    table = screens.table
    if (column := table.find("choices")) and screens.is_pressed(is_trial):
        lists = [x if all(map(is_number, x)) else [] for x in screens.lists(column)]
        numbers = [{str(place): text for place, text in enumerate(x)} for x in lists]
        pressed = zip(table.codes(column)[0], table.text(screens.answer), strict=True)
        ratings = [numbers[scale].get(plain_number(place), place) for scale, place in pressed]
        table.add(screens.answer, np.arange(len(table)), ratings)
    return screens.sheet("rate", {"stimuli": pair})


def _from_choices(screens: _Screens) -> Sheet | None:
    """Trials whose buttons are the stimuli to choose from, or else the points of a scale."""
    table = screens.table
    query, column = table.require("stimulus"), table.require("choices")
    (codes, texts), lists = table.codes(column), screens.lists(column)
    stated = lists
    has_list = np.array([len(entries) > 1 for entries in lists], bool)[codes]
    if has_fixed_buttons(codes[has_list], lists, is_rated=screens.kind == "rate"):
        if found := matching.find_layout(table, screens.options):
            is_rated = found[0].kind == "rate"
            return _ratings(screens, found[1]["stimuli"], has_list) if is_rated else None
        if sheet := _from_stimulus(screens):
            return sheet
    if not has_list.any() and len(table) and matching.find_layout(table, screens.options):
        return None
    query_codes, queries = table.codes(query)
    queries = np.array([*map(nested.without_markup, queries)], object)
    is_trial = has_list & ~are_forms(lists, codes, queries, query_codes, has_list)
    lists = [
        x if used else [] for x, used in zip(lists, _used(codes[is_trial], lists), strict=True)
    ]
    shown = table.spread(column, [entries or ["", ""] for entries in lists] or [["", ""]])
    asked = set(queries[query_codes[is_trial]])
    may_be_odd = len(shown) > 2 and screens.kind is None and bool(asked)
    if may_be_odd and asked == {""}:
        raise matching.is_it_odd(table, [column])
    if screens.kind == "oddoneout" or (may_be_odd and ask_for_odd(asked)):
        sheet = screens.sheet("oddoneout", {"stimuli": shown}, "from0")
    else:
        offered = set().union(*lists)
        table.add(query, query_codes, without_question(queries, asked, offered))
        sheet = screens.sheet("rank", {"query": [query], "references": shown}, "from0")
    is_damaged = np.array(
        [not x and t.startswith("[") and t != "[]" for t, x in zip(texts, stated, strict=True)],
        bool,
    )
    sheet.reject(is_damaged[codes], column, "is not a JSON list of stimuli")
    sheet.drop(~is_trial, NOT_A_TRIAL)
    return sheet


def _used(codes: np.ndarray, lists: list[list[str]]) -> np.ndarray:
    return np.bincount(codes, minlength=len(lists)) > 0


def _runs(table: Table) -> np.ndarray:
    """Which of the exports that were joined end to end each row is from."""
    if table.unit == "at":
        return np.array([path[0] if len(path) > 1 else 0 for path in table.lines], int)
    return np.searchsorted(table.header_lines, table.lines)
