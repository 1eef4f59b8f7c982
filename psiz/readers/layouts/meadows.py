"""The multiple-arrangement tasks of Meadows' JSON trees, as a record for each placed stimulus."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Place = tuple[Any, ...]

_NICKNAME = re.compile(r"_v_v?\d+_([a-z]+-[a-z]+)_")  # of the participant, in a file's name


def arranging_tasks(document: Any, at: Place = ()) -> dict[Place, dict[str, Any]]:
    """By their path, in a tree of one task, of one participant, or of participants by name."""
    if not isinstance(document, dict):
        return {}
    if isinstance(task := document.get("task"), dict):
        return {at: document} if task.get("task_type") == "multiarrange" else {}
    if isinstance(tasks := document.get("tasks"), list):
        children = {(*at, "tasks", number): each for number, each in enumerate(tasks)}
    else:
        children = {} if at else {(name,): each for name, each in document.items()}
    found = (arranging_tasks(child, place).items() for place, child in children.items())
    return dict(item for items in found for item in items)


def placed_stimuli(
    file_name: str, tasks: dict[Place, dict[str, Any]]
) -> Iterator[tuple[Place, dict[str, Any]]]:
    nickname = _NICKNAME.search(Path(file_name).name)
    has_several = len({task["task"].get("name") for task in tasks.values()}) > 1
    for at, task in tasks.items():
        names = {stimulus["id"]: stimulus["name"] for stimulus in task["stimuli"]}
        person = at[0] if len(at) % 2 else nickname and nickname[1]
        shared = {"participant": person} if person else {}
        shared |= {"task": task["task"]["name"]} if has_several else {}
        for number, trial in enumerate(task["trials"]):
            time = trial["end"] - trial["start"] if trial.get("end") else None
            record = shared | {"trial": "/".join(map(str, (*at, number))), "rt_ms": time}
            for index, spot in enumerate(trial["positions"]):
                place = {"stimulus": names[spot["id"]], "x": spot["x"], "y": spot["y"]}
                yield (*at, "trials", number, "positions", index), record | place
