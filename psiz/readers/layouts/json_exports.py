"""Nested JSON exports, flattened into sheets whose rows know their path."""

from collections.abc import Iterator
from typing import Any

from psiz.readers.errors import ReadError
from psiz.readers.layouts import meadows
from psiz.readers.layouts.layout import Layout
from psiz.readers.layouts.matching import given_roles
from psiz.readers.layouts.names import usual_roles
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.options import Options
from psiz.readers.tabular import Table
from psiz.readers.tabular.loading import from_records

Records = Iterator[tuple[tuple[Any, ...], dict[str, Any]]]


def document_sheet(name: str, document: Any, options: Options) -> Sheet | None:
    """The sheet of an export that psiz knows, or None."""
    if not isinstance(document, dict):
        return None
    if "participant_responses" in document:
        table = _flatten(name, _next_queries(document))
        has_ids = all(isinstance(cell, int) for cell in table.data.get("center", []))
        layout = Layout(
            "next-json", "rank", has_ids=has_ids, index_base=0 if has_ids else None, answers="label"
        )
        roles = {"query": ["center"], "references": ["left", "right"], "selected": ["winner"]}
    elif "answers" in document and "agreement" in document:
        table = _flatten(name, _votes(document))
        layout = Layout("vote-counts", "rank", has_ids=True, index_base=0, answers="count")
        roles = {"query": ["reference"], "references": ["a", "b"], "selected": ["votes"]}
    elif _has_sequences(document.get("data")):
        table = _flatten(name, _psiz_steps(document))
        layout = Layout("psiz-sequence", "rank", answers="label")
        roles = {
            "query": ["content:query"],
            "references": _numbered(table, "content:reference_{}"),
            "selected": _numbered(table, "behavior:rank_{}"),
        }
    elif tasks := meadows.arranging_tasks(document):
        table = _flatten(name, meadows.placed_stimuli(name, tasks))
        layout = Layout("meadows", "arrange")
        roles = {role: [role] for role in ("stimulus", "x", "y", "trial")}
        roles["group"] = ["task"] * ("task" in table.data)  # their instructions may differ
    else:
        return None
    table.decimal, given = options.decimal, given_roles(table, options)
    return Sheet(table, layout, usual_roles(table, roles | given), options)


def _has_sequences(data: Any) -> bool:
    return isinstance(data, list) and any(isinstance(d, dict) and "sequence" in d for d in data)


def _flatten(name: str, records: Records) -> Table:
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    try:
        for path, record in records:
            rows[path] = record
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        after = f"after {'/'.join(map(str, next(reversed(rows))))}" if rows else "at its start"
        lack = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ReadError(f"{name}: the record {after} is malformed: {lack}.") from None
    if not rows:
        raise ReadError(f"{name} has no trials.")
    return from_records(name, rows)


def _next_queries(document: dict[str, Any]) -> Records:
    for participant, queries in document["participant_responses"].items():
        for index, query in enumerate(queries):
            record: dict[str, Any] = dict.fromkeys(["center", "left", "right"])
            winner = query.get("target_winner", query.get("index_winner"))
            winner = winner.get("target_id") if isinstance(winner, dict) else winner
            record["winner"] = winner
            for target in query["target_indices"]:
                number = target["target_id"] if "target_id" in target else target["index"]
                record[target["label"]] = label = target.get("primary_description", number)
                if number == winner:
                    record["winner"] = label
            record |= {
                "participant": participant,
                "response_time_s": query.get("response_time"),
                "alg_label": query.get("alg_label"),
            }
            yield ("participant_responses", participant, index), record


def _votes(document: dict[str, Any]) -> Records:
    trials = zip(document["answers"], document["agreement"], strict=True)
    for index, ((reference, a, b), (for_a, for_b)) in enumerate(trials):
        for side, votes in enumerate([for_a, -for_b]):
            if votes or not (side or for_b):
                record = {"reference": reference, "a": a, "b": b, "votes": votes}
                yield ("agreement", index, side), record


def _psiz_steps(document: dict[str, Any]) -> Records:
    empty = dict.fromkeys(
        ["content:query", "content:reference_0", "content:reference_1", "behavior:rank_0"]
    )
    for number, sitting in enumerate(document["data"]):
        shared = {name: sitting.get(name) for name in ["anonymous_id", "sequence_id", "protocol"]}
        shared["grade"] = None if sitting.get("grade") is None else float(sitting["grade"]) / 100
        for index, step in enumerate(sitting["sequence"]):
            record = empty | shared
            if step["kind"].startswith("rank"):
                record |= {event["kind"]: event["detail"] for event in step["interactions"]}
                record["response_time_ms"] = step.get("response_time_ms")
                record["is_catch"] = step.get("grade_objective") not in (None, -1, "-1")
            yield ("data", number, "sequence", index), record


def _numbered(table: Table, pattern: str) -> list[str]:
    names = map(pattern.format, range(len(table.data)))
    return [name for name in names if name in table.data]
