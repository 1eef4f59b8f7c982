"""Match a table's columns to the layouts of every kind."""

import re
from functools import cache

from psiz._internal import checks
from psiz.readers.cells import key
from psiz.readers.errors import AmbiguityError, Answer, Role, UnknownColumnsError
from psiz.readers.layouts import names
from psiz.readers.layouts.kinds import implied_kind, readers
from psiz.readers.layouts.layout import Evidence, Layout, Roles
from psiz.readers.layouts.suggestions import suggestions
from psiz.readers.options import Options
from psiz.readers.tabular import Table

_JSPSYCH = {"references": "choices"}
_ACCEPTED = (
    "psiz reads rank sheets (query, reference_1, reference_2, ..., choice_1, ...), odd-one-out "
    "sheets (stimulus_1, stimulus_2, stimulus_3, odd), ratings (stimulus_1, stimulus_2, "
    "similarity; or a matrix), sorts (participant, stimulus, pile; or wide), arrangements "
    "(participant, stimulus, x, y; or wide), quadruplets (stimulus_1 to stimulus_4, "
    "more_alike_pair), columns of ids without a header, and exports of Salmon, NEXT, jsPsych, "
    "tripletTools, psiz-collect, THINGS, Meadows and MLDS."
)


def is_known(name: str) -> bool:
    """Whether any layout has a column of this name."""
    return len(name) < 50 and _any_name().fullmatch(key(name)) is not None


def check_roles(options: Options) -> None:
    """Refuse a role that no kind has, or too many columns in one."""
    roles = {role.name: role for of_kind in roles_by_kind().values() for role in of_kind}
    for name, given in options.roles.items():
        checks.option("Each role in columns", name, roles)
        if len(given) > 1 and roles[name].most == 1:
            raise ValueError(f"columns[{name!r}] must be one column; got {checks.listing(given)}.")
        if len(set(given)) < len(given):
            raise ValueError(f"columns[{name!r}] names a column twice: {checks.listing(given)}.")


def given_roles(table: Table, options: Options) -> Roles:
    """`columns=`, as the table spells them."""
    return {role: [*map(table.require, columns)] for role, columns in options.roles.items()}


def find_layout(table: Table, options: Options) -> tuple[Layout, Roles] | None:
    """The first layout whose columns the table has, and the columns in each role."""
    given = given_roles(table, options)
    for layout in _layouts():
        if options.kind not in (None, layout.kind):
            continue
        if (roles := _match(layout, table, given)) is None:
            continue
        is_asked_for = implied_kind(options) == layout.kind or "odd" in given
        if layout.unless and not is_asked_for and names.find(layout.unless, table, {}):
            continue
        if layout.evidence == Evidence.NONE and not is_asked_for:
            raise is_it_odd(table, roles["stimuli"])
        return layout, roles
    return None


def is_it_odd(table: Table, stimuli: list[str]) -> AmbiguityError:
    """The question for stimuli and an answer, but no query."""
    ranks = {"columns": {"query": ..., "references": [..., ...]}}
    pairs = Answer("No, it is one of two pairs", {"kind": "quadruplet"})
    return AmbiguityError(
        f"{table.name} has the stimuli {checks.listing(stimuli)} and an answer, but does not say "
        "what was asked. Is the answer the odd one out?",
        "kind",
        ["oddoneout"],
        [Answer("No, one of them is a query", ranks), *[pairs] * (len(stimuli) == 4)],
    )


def unknown_columns(table: Table, options: Options) -> UnknownColumnsError:
    """The error for a table in no known layout."""
    roles = roles_by_kind()
    if kind := implied_kind(options):
        roles = {kind: roles[kind]}
    needed = {r.name: ... if r.least == 1 else [...] * r.least for r in roles[kind or "rank"]}
    likely = suggestions(table, kind if kind != "sort" or options.kind else None)
    example = {name: value for name, value in needed.items() if value}
    return UnknownColumnsError(
        f"{table.name} is in no layout that psiz knows{f' for {kind} trials' if kind else ''}. "
        f"Its columns are {checks.listing(table.columns, 30)}. {_ACCEPTED}",
        table.columns,
        roles,
        [*likely, Answer("Give each column its role", {"columns": example})],
    )


def _match(layout: Layout, table: Table, given: Roles) -> Roles | None:
    roles, own = dict(given), {role.name: role for role in readers()[layout.kind].roles}
    if "odd" in own and roles.get("selected"):
        roles["odd"] = roles.pop("selected")
    optional = {role.name for role in [*names.USUAL_ROLES, *own.values()] if not role.least}
    roles = {role: columns for role, columns in roles.items() if columns or role in optional}
    named = set(roles) - optional
    if named and not (layout.is_general and named <= set(layout.needs)):
        return None
    if layout.is_chosen_first and "references" in given:
        return None  # their order would be the answer, which the user has not said
    if layout.marks and not names.find(layout.marks, table, {}):
        return None
    for role, alternatives in layout.needs.items():
        least, most = max(own[role].least, 1), own[role].most
        roles[role] = roles.get(role) or names.find(alternatives, table, roles, min(least, 2))
        if not least <= len(roles[role]) <= (most or len(table.data)):
            return None
    if layout.is_chosen_first:
        roles["selected"] = roles["references"][:1]
    return names.usual_roles(table, roles, layout.takes)


def roles_by_kind() -> dict[str, tuple[Role, ...]]:
    return {kind: reader.roles + names.USUAL_ROLES for kind, reader in readers().items()}


@cache
def _layouts() -> list[Layout]:
    layouts = (layout for reader in readers().values() for layout in reader.layouts)
    return sorted(layouts, key=lambda layout: layout.evidence)


@cache
def _any_name() -> re.Pattern[str]:
    return names.any_name([_JSPSYCH, *(layout.needs for layout in _layouts())])
