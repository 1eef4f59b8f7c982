"""Find the columns in each role by the names that they go by.

A role lists alternatives, best first. An alternative is patterns for `cells.key` of a name,
one for each column and separated by spaces; # stands for any number, and @ for a number or letter.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from psiz.readers.cells import key
from psiz.readers.errors import Role
from psiz.readers.layouts.layout import Roles
from psiz.readers.tabular import Table

ITEM = "(stimulus|stim|item|image|img|object|word|sound|video|document|concept)"
STIMULI = f"{ITEM}@(path|name|label|id|file)?"
SIDES = f"{ITEM}?left{ITEM}? {ITEM}?right{ITEM}?"
ANSWER = (
    "choice, chosen, selected, selection, winner, answer, response, primary, buttonpressed, "
    ".*clickedname"
)

# The optional roles of every kind.
USUAL_ROLES = (
    Role("agent", "Participant", 0),
    Role("group", "Group or condition", 0),
    Role("session", "Session", 0),
    Role("trial", "Trial", 0),
    Role("weight", "How many judgments a row counts for", 0),
    Role("rt", "Response time", 0),
    Role("rt_ms", "Response time in milliseconds", 0),
    Role("rt_s", "Response time in seconds", 0),
    Role("phase", "Phase, such as practice", 0, None),
    Role("is_catch", "Whether it is a catch trial", 0),
    Role("is_practice", "Whether it is practice", 0),
)
_USUAL = {
    "agent": "participant(u?id|code|number|nr|no|(public|private)id)?, agent(id)?, "
    "(subject|subj|sub)(id|number|nr|no)?, (worker|user|rater|respondent|observer|anonymous)(id)?, "
    "prolificp?id, pu?id, ppt?(id)?, participation, assignment(id)?, "
    "(judge|assessor|annotator|listener|panelist|sorter)(id)?",
    "group": "condition(id)?, group(id)?, cond",
    "session": "session(id|nr|number)?, sequenceid",
    "weight": "weight",
    "rt_ms": "(submit)?(rt|responsetime|reactiontime)(ms|msec|milliseconds)",
    "rt_s": "(rt|responsetime|reactiontime)(s|sec|secs|seconds)",
    "rt": "rt, responsetime, reactiontime",
    "is_catch": "(is)?(catch|attentioncheck)(trial)?(flag)?",
    "is_practice": "(is)?practi[cs]e(trial)?",
}
_PHASE = re.compile(".*(phase|stage)|block(type|name)?|(exp)?trial(type|category)|samplealg")
_ONE_SITTING = re.compile("participation|assignment(id)?")


def usual_roles(table: Table, roles: Roles, more: Mapping[str, str] | None = None) -> Roles:
    """Add the participant, the response time and the like, where the table has them."""
    roles = dict(roles)
    for role, alternatives in [*(more or {}).items(), *_USUAL.items()]:
        is_timed = role.startswith("rt") and any(name.startswith("rt") for name in roles)
        if role not in roles and not is_timed and (found := find(alternatives, table, roles)):
            roles[role] = found
    roles.setdefault(
        "phase", [name for name in unused(table, roles) if _PHASE.fullmatch(key(name))]
    )
    return {role: columns for role, columns in roles.items() if columns}


def is_person(column: str) -> bool:
    """Whether a column has one of the usual names for a participant."""
    is_usual = re.fullmatch(_USUAL["agent"].replace(", ", "|"), key(column))
    return bool(is_usual) and not _ONE_SITTING.fullmatch(key(column))


def is_prose(text: str) -> bool:
    """Whether a text reads as a question or an instruction, and not as a label."""
    n_word = len(text.split())
    return n_word > 3 or (n_word > 1 and text.endswith(("?", ":")))


def unused(table: Table, roles: Roles) -> list[str]:
    used = {column for columns in roles.values() for column in columns}
    return [column for column in table.columns if column not in used]


def find(alternatives: str, table: Table, roles: Roles, least: int = 1) -> list[str]:
    keys = {column: key(column) for column in unused(table, roles)}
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


def any_name(described: Iterable[Mapping[str, str]]) -> re.Pattern[str]:
    """Matches the key of each name of these roles, and of the usual ones."""
    texts = (text for roles in [_USUAL, *described] for text in roles.values())
    patterns = {pattern for text in texts for pattern in re.split(",? ", text)}
    patterns = {pattern for pattern in patterns if len(pattern) > 1}  # a letter may be a label
    return re.compile("|".join(patterns).replace("#", r"\d+").replace("@", r"(\d+|[a-h])"))
