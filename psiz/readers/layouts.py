"""Each layout of a table, described by the names that its columns go by.

A role lists alternatives, best first. An alternative is patterns for `cells.key` of a name,
one for each column and separated by spaces; # stands for any number, and @ for a number or letter.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partial

from psiz._internal import checks
from psiz.readers.cells import key
from psiz.readers.errors import AmbiguityError, ReadError
from psiz.readers.options import Options
from psiz.readers.table import Table

Roles = dict[str, list[str]]


@dataclass(frozen=True)
class Layout:
    name: str
    kind: str
    needs: Mapping[str, str] = field(default_factory=dict)  # role -> comma-separated alternatives
    takes: Mapping[str, str] = field(default_factory=dict)  # optional roles, besides the usual
    marks: str = ""  # other columns that tell this layout from its neighbours
    has_ids: bool = False  # stimuli are numbers that count from `index_base`
    index_base: int | None = None
    answers: str | None = None  # as the option of that name
    must_be_asked_for: bool = False  # the columns do not prove the kind


_USUAL = {
    "agent": "participant(u?id|code|number|nr|no)?, agent(id)?, "
    "(subject|subj|sub)(id|number|nr|no)?, (worker|user|rater|respondent|observer|anonymous)(id)?, "
    "prolificp?id, pu?id, ppt?(id)?, participation, assignment(id)?",
    "group": "condition(id)?, group(id)?, cond",
    "session": "session(id|nr|number)?, sequenceid",
    "weight": "weight",
    "rt_ms": "(submit)?(rt|responsetime|reactiontime)(ms|msec|milliseconds)",
    "rt_s": "(rt|responsetime|reactiontime)(s|sec|secs|seconds)",
    "rt": "rt, responsetime, reactiontime",
    "is_catch": "(is)?(catch|attentioncheck)(trial)?(flag)?",
    "is_practice": "(is)?practi[cs]e(trial)?",
}
_PHASE = re.compile("phase|stage|block(type|name)?|(exp)?trial(type|category)|samplealg")

_ITEM = "(stimulus|stim|item|image|img|object|word|sound|video|document|concept)"
_STIMULI = f"{_ITEM}@(path|name|label|id|file)?"
_SIDES = f"{_ITEM}?left{_ITEM}? {_ITEM}?right{_ITEM}?"
_ROW_OF_THREE = "left (middle|cent(er|re)) right"
_QUERY = "query, head, cent(er|re), target, anchor, probe, standard, reference"
_ANSWER = "choice, chosen, selected, selection, winner, answer, response, primary"
_RATING = "(dis)?similarity(rating|score)?, distance, difference, rating, sim, response, score"

_RANK = {
    "query": _QUERY,
    "references": "(reference|ref)@, (option|opt|alternative|candidate|comparison)@, "
    f"left middle right, {_SIDES}, {_STIMULI}, choice@",
    "selected": "(choice|selected|selection|chosen|rank|answer|response)#, "
    f"firstchoice secondchoice thirdchoice, firstchoice secondchoice, {_ANSWER}",
}
_RANK_DESIGN = {"n_select": "nselect", "is_ranked": "isranked"}
_CHOSEN_FIRST = {
    "query": _QUERY,
    "references": "winner loser, closer (farther|further), near far, positive negative, "
    "primary alternate, chosen (un|not)chosen",
}
_JSPSYCH = {"query": "stimulus", "references": "choices", "selected": "response"}
_COLLECT = {"query": "qidx", "references": "r#idx", "selected": "c#idx", **_RANK_DESIGN}
_THINGS = {"stimuli": "image1 image2 image3", "odd": "choice"}
_ODD = {"stimuli": f"{_STIMULI}, option@, {_ROW_OF_THREE}", "odd": "odd(one)?(out)?"}
_RATE = {"stimuli": f"{_STIMULI}, {_SIDES}", "rating": f"{_RATING}, value"}
_SORT = {
    "stimulus": f"card(label|name)?, {_ITEM}(label|name)?, term, label, (card|{_ITEM})id",
    "pile": "pile(id|number|nr)?, categoryid, (pile|category)(label|name)?, cluster, group(id)?",
}
_SECONDS = {"rt_s": "responsetime"}


def _triplet(form: str, query: str, answer: str = "winner") -> dict[str, str]:
    references = f"{form.format('left')} {form.format('right')}"
    return {"query": form.format(query), "references": references, "selected": form.format(answer)}


_by_label = partial(Layout, answers="label")
_by_id = partial(Layout, answers="label", has_ids=True, index_base=0)

LAYOUTS = (
    _by_label("salmon", "rank", _triplet("{}filename", "head"), _SECONDS),
    _by_id("salmon", "rank", _triplet("{}", "head"), _SECONDS, marks="sampler, algident"),
    _by_label("next-csv", "rank", _triplet("target{}", "center"), _SECONDS),
    _by_id("next-csv", "rank", _triplet("{}id", "center"), _SECONDS),
    Layout("triplettools", "rank", _triplet("{}", "center", "answer"), marks="samplealg"),
    Layout("next-sheet", "rank", _triplet("{}", "center", "answer")),
    Layout("jspsych", "rank", _JSPSYCH, {"rt_ms": "rt"}, answers="from0"),
    _by_id("psiz-collect", "rank", _COLLECT),
    Layout("odd-sheet", "oddoneout", _ODD),
    Layout("rank-sheet", "rank", _RANK, _RANK_DESIGN),
    Layout("winner-loser", "rank", _CHOSEN_FIRST),
    _by_id(
        "things-table",
        "oddoneout",
        _THINGS,
        marks="noiseceiling, hitnr, subjectid",
        index_base=1,
        answers="from1",
    ),
    Layout(
        "odd-sheet", "oddoneout", {"stimuli": "stim#name", "odd": "choice"}, marks="participation"
    ),
    Layout("rate-long", "rate", _RATE, {"rt": "time"}, marks="document1"),
    Layout("rate-long", "rate", _RATE),
    Layout("odd-sheet", "oddoneout", _ODD | {"odd": _ANSWER}, must_be_asked_for=True),
    Layout("sort-long", "sort", _SORT, {"trial": "trial(id|number|nr)?, sort(id)?, deck"}),
)

_GENERAL = ("rank-sheet", "winner-loser", "odd-sheet", "rate-long", "sort-long")
_N_COLUMN = {"rank": range(2, 10**6), "oddoneout": range(3, 10**6), "rate": range(2, 3)}
_ACCEPTED = (
    "psiz reads rank sheets (query, reference_1, reference_2, ..., choice_1, ...), odd-one-out "
    "sheets (stimulus_1, stimulus_2, stimulus_3, odd), ratings (stimulus_1, stimulus_2, "
    "similarity; or a matrix), sorts (participant, stimulus, pile; or wide, with kind='sort'), "
    "bare columns of ids, and exports of Salmon, NEXT, jsPsych, tripletTools, psiz-collect and "
    "THINGS. For other names pass columns=, such as columns={'query': 'top', 'references': "
    "['a', 'b'], 'selected': 'best'}."
)


def is_known(name: str) -> bool:
    """Whether any layout has a column of this name."""
    return len(name) < 50 and _any_name().fullmatch(key(name)) is not None


def recognise(table: Table, options: Options) -> tuple[Layout, Roles] | None:
    """The first layout whose columns the table has, and the columns in each role."""
    given = {role: [*map(table.require, names)] for role, names in options.roles.items()}
    for layout in LAYOUTS:
        if options.kind not in (None, layout.kind):
            continue
        if (roles := _match(layout, table, given)) is None:
            continue
        if layout.must_be_asked_for and options.implied_kind != layout.kind and "odd" not in given:
            raise AmbiguityError(
                f"{table.name} has the stimuli {checks.listing(roles['stimuli'])} and an answer, "
                "but does not say what was asked. Is the answer the odd one out? (For rank trials, "
                "name the query and references with columns=.)",
                "kind",
                [layout.kind],
            )
        return layout, roles
    return None


def usual_roles(table: Table, roles: Roles, more: Mapping[str, str] | None = None) -> Roles:
    """Add the participant, the response time and the like, where the table has them."""
    roles = dict(roles)
    for role, alternatives in [*(more or {}).items(), *_USUAL.items()]:
        is_timed = role.startswith("rt") and any(name.startswith("rt") for name in roles)
        if role not in roles and not is_timed and (found := _find(alternatives, table, roles)):
            roles[role] = found
    roles.setdefault(
        "phase", [name for name in _unused(table, roles) if _PHASE.fullmatch(key(name))]
    )
    return {role: columns for role, columns in roles.items() if columns}


def describe_unknown(table: Table, options: Options) -> str:
    of_kind = f" for kind={options.kind!r}" if options.kind else ""
    found = f"{table.name} is in no layout that psiz knows{of_kind}. Its columns are "
    return f"{found}{checks.listing(table.columns, 30)}. {_ACCEPTED}"


def _match(layout: Layout, table: Table, given: Roles) -> Roles | None:
    roles = dict(given)
    if layout.kind == "oddoneout" and "selected" in roles:
        roles["odd"] = roles.pop("selected")
    named = set(roles) - set(_USUAL) - {"phase", "trial", *_RANK_DESIGN}
    if named and (layout.name not in _GENERAL or not named <= set(layout.needs)):
        return None
    if layout.marks and not _find(layout.marks, table, {}):
        return None
    for role, alternatives in layout.needs.items():
        least = 2 if role in ("references", "stimuli") and layout.name != "jspsych" else 1
        roles[role] = roles.get(role) or _find(alternatives, table, roles, least)
        if not roles[role]:
            return None
    shown = roles.get("references") or roles.get("stimuli")
    if shown and layout.name != "jspsych" and len(shown) not in _N_COLUMN[layout.kind]:
        return None
    if layout.name == "winner-loser":
        if "references" in given:
            raise ReadError(f"{table.name}: name the answer too, with columns={{'selected': ...}}.")
        roles["selected"] = roles["references"][:1]
    return usual_roles(table, roles, layout.takes)


def _unused(table: Table, roles: Roles) -> list[str]:
    used = {column for columns in roles.values() for column in columns}
    return [column for column in table.columns if column not in used]


def _find(alternatives: str, table: Table, roles: Roles, least: int = 1) -> list[str]:
    keys = {column: key(column) for column in _unused(table, roles)}
    for alternative in alternatives.split(", "):
        groups = [_columns_like(pattern, keys) for pattern in alternative.split()]
        found = [column for group in groups for column in group]
        if all(groups) and len(found) >= least:
            return [table.require(column) for column in found]
    return []


def _columns_like(pattern: str, keys: dict[str, str]) -> list[str]:
    matches = {
        column: match for column, name in keys.items() if (match := _regex(pattern).fullmatch(name))
    }
    if "n" not in _regex(pattern).groupindex:
        return list(matches)[:1]
    # A file may have both image1 and image1_id, or image1 and word1: keep to one series.
    series: dict[tuple[str, str], dict[str, str]] = {}
    for column, match in matches.items():
        stem = match.string[: match.start("n")], match.string[match.end("n") :]
        series.setdefault(stem, {}).setdefault(match["n"].zfill(9), column)
    longest = max(series.values(), key=len, default={})
    return [longest[number] for number in sorted(longest)]


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("#", r"(?P<n>\d+)").replace("@", r"(?P<n>\d+|[a-h])"))


@cache
def _any_name() -> re.Pattern[str]:
    described = [_USUAL, *(layout.needs for layout in LAYOUTS)]
    patterns = {p for roles in described for text in roles.values() for p in re.split(",? ", text)}
    return re.compile("|".join(patterns).replace("#", r"\d+").replace("@", r"(\d+|[a-h])"))
