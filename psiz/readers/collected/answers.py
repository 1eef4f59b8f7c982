"""The table of answers, with a row for each trial, that a database or a jsPsych export holds."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal.storage import PathLike
from psiz.export import guard
from psiz.readers.collected import database
from psiz.readers.collected.tasks import Task
from psiz.readers.errors import ReadError
from psiz.readers.labels import LabelList, make_catalog, renumber
from psiz.readers.layouts.layout import Layout
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.options import Options
from psiz.readers.tabular import Table, read_table

MARK = "psiz_format"
_FIXED_ROLES = {"stimuli": "stimuli", "selected": "response", "phase": "phase", "rt_ms": "rt_ms"}
_FREE_ROLES = {"agent": "participant", "group": "condition", "session": None}


def study_labels(study: PathLike) -> LabelList:
    """All of a study's stimuli, whether or not they have been shown yet."""
    with database.reading(study) as db:
        catalog = make_catalog(database.stimulus_labels(db).values())
    catalog.common_path = database.database_file(study).resolve().with_name(database.STIMULI_FOLDER)
    return LabelList(str(study), catalog)


def study_sheet(study: PathLike, options: Options) -> Sheet:
    people, answers = database.snapshot(study)
    if answers.empty:
        raise ReadError(f"{study} has no answers yet.")
    for column in ("participant", "condition"):  # a table takes its cells for a spreadsheet's
        answers[column] = answers[column].map({x: guard(x) for x in answers[column].unique()})
    table = read_table(answers.drop(columns=["choice_ms", "total_ms", "answered"]))
    lines = table.lines + 2  # those of the researcher's download
    sheet = answers_sheet(replace(table, name=str(study), lines=lines, unit="line"), options)
    if n_unfinished := int((~people.is_finished & (people.n_answered > 0)).sum()):
        sheet.notes.append(f"Unfinished participants are kept: {n_unfinished:,} so far.")
    return sheet


def answers_sheet(table: Table, options: Options) -> Sheet:
    """Lay out a table that has the column `MARK`. jsPsych's other rows leave it blank."""
    table = table.take(~table.is_missing(MARK))
    if not len(table):
        raise ReadError(f"{table.name} has no trials.")
    is_known = table.integers(MARK) <= database.FORMAT_VERSION
    table.check(MARK, is_known, "is a later format than this psiz reads; upgrade psiz")
    for role, names in options.roles.items():
        if role not in _FREE_ROLES and names and names != [_FIXED_ROLES.get(role)]:
            raise ReadError(
                f"{table.name} was written by psiz, so {role} cannot be another column."
            )
    options = replace(options, columns=_FREE_ROLES | options.roles | _FIXED_ROLES)
    roles = {role: [*map(table.require, names)] for role, names in options.roles.items() if names}
    layout = Layout("psiz-collect", _task(table).kind, build=_observations)
    return Sheet(table, layout, roles, options)


def _task(table: Table) -> Task:
    codes, texts = table.codes("task")
    tasks = []
    for code, text in enumerate(texts):
        try:
            tasks.append(Task.from_json(text))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            table.check("task", codes != code, "is not a task that psiz knows")
    is_same = np.array([task == tasks[0] for task in tasks])[codes]
    table.check("task", is_same, "is not the first row's task; keep each study in its own file")
    return tasks[0]


def _observations(sheet: Sheet, labels: LabelList | None) -> Any:
    table, task = sheet.table, _task(sheet.table)
    response_codes, responses = _parsed(table, "response")
    is_response = np.array([task.accepts(response) for response in responses])
    sheet.reject(~is_response[response_codes], "response", f"is no answer to a {task.kind} trial")
    shown, names = _shown(sheet, task, labels)
    rows = sheet.settle()
    shown = shown[rows]
    if labels is None:
        shown, names = renumber(shown, names)
    obs = task.observations(
        shown,
        np.array([responses[code] for code in response_codes[rows]]),
        stimulus_labels=names,
        is_active=table.text("selection")[rows] == "active",
        **sheet.details(rows),
    )
    sheet.list_catch_trials(rows)
    return obs


def _shown(sheet: Sheet, task: Task, labels: LabelList | None) -> tuple[np.ndarray, np.ndarray]:
    """(n_row, n_shown) indices into the labels, and the labels."""
    codes, lists = _parsed(sheet.table, "stimuli")
    is_valid = np.array([task.can_show(each) for each in lists])
    sheet.reject(~is_valid[codes], "stimuli", f"is not a list of {task.n_shown} labels")
    flat = [label for each, ok in zip(lists, is_valid, strict=True) if ok for label in each]
    texts = np.array(flat, object)
    names = pd.unique(texts) if labels is None else np.array(labels.catalog.labels, object)
    shown = np.zeros((len(lists), task.n_shown), np.int32)
    found = pd.Index(names, object).get_indexer(pd.Index(texts, object))
    shown[is_valid] = found.reshape(-1, task.n_shown)
    if labels is not None:
        is_unknown = shown.min(axis=1) < 0
        sheet.reject(is_unknown[codes], "stimuli", f"has a label that is not in {labels.name}")
    return shown[codes], names


def _parsed(table: Table, column: str) -> tuple[np.ndarray, list[Any]]:
    """As `Table.codes`, with each text read as JSON; None where it is not."""

    def parse(text: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return None

    codes, texts = table.codes(column)
    return codes, [*map(parse, texts)]
