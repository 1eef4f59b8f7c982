"""A reading problem as buttons and a picker of columns' roles, and what those send back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from shiny import ui

from psiz.app import views
from psiz.app.job import Job, Picked, RoleGroup
from psiz.app.loading import Attempt
from psiz.readers.errors import Answer, Role, UnknownColumnsError

tags = ui.tags
UNUSED = "unused"
MANY_COLUMNS, N_EXAMPLE, EXAMPLE_CHARACTERS = 8, 3, 24
_UNKNOWN_COLUMNS = "The names of the columns do not say what they hold."


def question(attempt: Attempt, labels: Mapping[str, str]) -> ui.Tag:
    """The problem, with a control for each answer. `labels` are the fields' own."""
    assert attempt.error is not None
    is_unknown = isinstance(attempt.error, UnknownColumnsError)
    answers = [
        _control(index, answer)
        for index, answer in enumerate(attempt.answers)
        if not (is_unknown and _needs_picker(answer))  # the picker is open already
    ]
    problem = ui.p(views.worded(attempt.error, labels))
    if is_unknown and not attempt.top.columns.empty:
        advice = "Choose one of these readings, or give" if answers else "Give"
        plain = f"{_UNKNOWN_COLUMNS} {advice} each column its role below."
        problem = ui.div(plain, tags.details(tags.summary("Details"), problem))
    elif not answers:
        advice = "Correct the file and choose it again, or change an option below."
        return views.alert("danger", problem, ui.p(advice))
    return views.alert("info", problem, ui.div(answers, class_="buttons") if answers else None)


def completed(answer: Answer, filled: Iterable[str]) -> Answer:
    """The answer with the texts in its open places. A blank one, or "None", is None."""
    texts = iter(filled)

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: fill(part) for name, part in value.items()}
        if isinstance(value, list):
            return [*map(fill, value)]
        if value is not ...:
            return value
        return None if (text := next(texts).strip()) in ("", "None") else text

    # Only an option's parts can be filled in: an open option may be one that takes a file.
    options = {name: fill(value) for name, value in answer.options.items() if value is not ...}
    return Answer(answer.caption, options)


def picker(job: Job, attempt: Attempt) -> ui.Tag | None:
    """A menu of roles for each column of the first file."""
    if attempt.top.columns.empty or not (groups := job.role_groups(attempt.values)):
        return None
    kind, given, found = job.roles(attempt.values, attempt.loaded)
    roles = _roles(groups)
    # Where the kind is not known, a role that two kinds share goes to the one that has them all.
    kind = kind or _kind_with(groups, given)
    keys = {role.name: key for key, (of, role) in reversed(roles.items())}
    keys |= {role.name: key for key, (of, role) in roles.items() if of == kind}
    chosen = {c: keys[role] for role, columns in given.items() for c in columns if role in keys}
    taken = {c: roles[keys[role]][1] for role, cs in found.items() for c in cs if role in keys}
    rows = []
    for column, cells in attempt.top.items():
        role = None if column in chosen else taken.get(column)
        first = {"": f"{role.caption} (found by psiz)" if role else "Leave it to psiz"}
        first |= {UNUSED: "Not used"} if role and not role.least else {}
        menu = _menu(first, groups, chosen.get(column), aria_label=f"Role of {column}", name="role")
        examples = ", ".join(text[:EXAMPLE_CHARACTERS] for text in cells[:N_EXAMPLE] if text)
        rows.append([column, menu, examples])
    rest = tags.label(
        "Give every column that has no role yet the role",
        _menu({"": "Choose..."}, groups, None, data_fills="role"),
    )
    return tags.details(
        tags.summary("Say what each column holds"),
        tags.form(
            views.grid(["column", "role", "first values"], rows, "The columns' roles"),
            rest if len(rows) > MANY_COLUMNS else None,
            ui.div(views.submit("Read with these roles"), class_="buttons"),
            data_action="pick_roles",
        ),
        open=isinstance(attempt.error, UnknownColumnsError) or None,
        data_opens="picker",
    )


def picked_options(job: Job, attempt: Attempt, choices: Sequence[str]) -> dict[str, Any]:
    """The options that the picker's menus stand for."""
    groups = job.role_groups(attempt.values)
    roles, (old_kind, given, found) = _roles(groups), job.roles(attempt.values, attempt.loaded)
    by_column = dict(zip(attempt.top.columns, choices, strict=True))
    kinds = {roles[key][0] for key in choices if key in roles} - {None}
    if len(kinds) > 1:
        captions = " and ".join(group.caption.lower() for group in groups if group.kind in kinds)
        raise ValueError(f"The roles belong to {captions}. Choose those of one kind.")
    picked: Picked = {}
    for key, (_, role) in roles.items():
        if columns := [column for column, choice in by_column.items() if choice == key]:
            _check_number(role, columns)
            picked[role.name] = columns
    optional = {role.name for _, role in roles.values() if not role.least}
    for name, columns in found.items():
        if name in optional and any(map(by_column.get, columns)):
            picked.setdefault(name, [])  # its column has another role now, or none
    kind = kinds.pop() if kinds else None
    if kind in (None, old_kind):  # keep the roles that no menu shows, such as one turned off
        picked = {k: v for k, v in given.items() if by_column.keys().isdisjoint(v)} | picked
    return job.role_options(attempt.values, kind, picked)


def _control(index: int, answer: Answer) -> ui.Tag:
    if answer.is_complete:
        return views.button(answer.caption, "answer", index)
    if _needs_picker(answer):
        return views.opener(answer.caption, "picker")
    if whole := [name for name, value in answer.options.items() if value is ...]:
        return views.opener(answer.caption, whole[0])
    boxes = [
        tags.label(place, tags.input(name="filled", class_="form-control", placeholder="None"))
        for place in _open_places(answer.options, "")
    ]
    return tags.form(
        ui.p(ui.strong(answer.caption)),
        ui.div(boxes, class_="fields"),
        views.submit("Read with these"),
        data_action="answer",
        data_arguments=f"[{index}]",
    )


def _needs_picker(answer: Answer) -> bool:
    return not Answer("", {"columns": answer.options.get("columns")}).is_complete


def _open_places(value: Any, name: str) -> Iterator[str]:
    if value is ...:
        yield name
    elif isinstance(value, dict):
        for key, part in value.items():
            yield from _open_places(part, str(key))
    elif isinstance(value, list):
        for part in value:
            yield from _open_places(part, name)


def _key(group: RoleGroup, role: Role) -> str:
    return f"{group.kind or ''}/{role.name}"


def _roles(groups: Iterable[RoleGroup]) -> dict[str, tuple[str | None, Role]]:
    return {_key(group, role): (group.kind, role) for group in groups for role in group.roles}


def _kind_with(groups: Sequence[RoleGroup], given: Picked) -> str | None:
    return max(
        groups, key=lambda g: sum(role.name in given for role in g.roles) * bool(g.kind)
    ).kind


def _menu(
    first: Mapping[str, str], groups: Sequence[RoleGroup], chosen: str | None, **attributes: Any
) -> ui.Tag:
    plain = [tags.option(caption, value=key) for key, caption in first.items()]
    grouped = _options(tuple(groups), chosen)
    return tags.select(plain, grouped, class_="form-select form-select-sm", **attributes)


@cache  # a wide table has hundreds of menus
def _options(groups: tuple[RoleGroup, ...], chosen: str | None) -> ui.HTML:
    def option(key: str, caption: str) -> ui.Tag:
        return tags.option(caption, value=key, selected=key == chosen or None)

    grouped = [
        tags.optgroup([option(_key(g, role), role.caption) for role in g.roles], label=g.caption)
        for g in groups
    ]
    return ui.HTML(str(ui.TagList(grouped)))


def _check_number(role: Role, columns: Sequence[str]) -> None:
    if len(columns) < role.least or len(columns) > (role.most or len(columns)):
        wanted = f"{role.least} or more" if role.most is None else role.most
        unit = "column" if wanted == 1 else "columns"
        raise ValueError(f'The role "{role.caption}" takes {wanted} {unit}, not {len(columns)}.')
