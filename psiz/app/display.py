"""A workspace as the page shows it."""

from collections.abc import Callable
from typing import Any

from shiny import ui

from psiz.app import layout, questions, views
from psiz.app.fields import Field
from psiz.app.job import DOWNLOADS
from psiz.app.loading import Attempt, first_file
from psiz.app.settings import Entry
from psiz.app.views import PREVIEW_COLUMNS
from psiz.app.workspace import Workspace

MAX_NAMED = 8


class Display:
    """Makes the message from which the browser draws a job. A large part goes only when new."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._sources: dict[str, Any] = {}

    def message(self) -> dict[str, Any]:
        work = self.workspace
        attempt, loaded, outcome = work.attempt, work.loaded, work.outcome
        entries, labels = work.entries, self._labels()
        old_because = self._old_because()
        parts = {
            "cleared": _cleared(work.cleared),
            "in_force": self._in_force(entries),
            "refusal": work.refusal and views.alert("danger", str(work.refusal)),
            "failure": work.failure
            and views.alert("danger", ui.strong("No result. "), views.worded(work.failure, labels)),
            "old": old_because and views.alert("warning", old_because),
        }
        large: dict[str, tuple[Any, Callable[[Any], Any]]] = {
            "preview": (attempt, lambda attempt: self._preview(attempt, labels)),
            "data_fields": (loaded, lambda loaded: layout.form(loaded.data_fields)),
            "view": (outcome, lambda outcome: outcome.view),
            "script": (outcome, lambda outcome: outcome.script),
        }
        for name, (source, draw) in large.items():
            if self._sources.get(name) is not source:
                self._sources[name], parts[name] = source, source and draw(source)
        return {
            "job": work.job.name,
            "parts": {name: str(ui.TagList(part or None)) for name, part in parts.items()},
            "fields": {name: self._field(entry) for name, entry in entries.items()},
            "hasData": work.data is not None,
            "isExample": work.is_example,
            "isReading": bool(work.reading),
            "isLoaded": bool(loaded),
            "isOfOtherData": work.is_of_other_data,
            "downloads": [name for name in DOWNLOADS if outcome and name in outcome.downloads],
            **self._progress(bool(old_because)),
        }

    def _labels(self) -> dict[str, str]:
        """By the name of the argument; `learner__C` is the learner's `C`."""
        entries = self.workspace.entries
        ordered = sorted(entries, key=self.workspace.settings.entries.__contains__)  # set ones win
        return {name.rpartition("__")[2]: entries[name].field.label for name in ordered}

    def _field(self, entry: Entry) -> dict[str, Any]:
        is_set = entry is self.workspace.settings.entries.get(entry.field.name)
        items = entry.value if isinstance(entry.value, list) else []
        return {"text": entry.text, "problem": entry.problem, "isSet": is_set, "items": items}

    def _in_force(self, entries: dict[str, Entry]) -> ui.Tag | None:
        """The file options that were set, since their fields may be folded away."""
        chosen = self.workspace.settings.entries
        names = [f.name for f in self.workspace.job.file_options if f.name in entries]
        items = [
            ui.tags.li(
                f"{entry.field.label}: {entry.text} ",
                views.button(
                    "Remove",
                    "unset",
                    entry.field.name,
                    class_="link",
                    aria_label=f"Remove {entry.field.label}",
                ),
            )
            for entry in (chosen[name] for name in names if name in chosen)
        ]
        return ui.div(ui.strong("Options for these data"), ui.tags.ul(items)) if items else None

    def _preview(self, attempt: Attempt, labels: dict[str, str]) -> ui.TagList:
        picker = questions.picker(self.workspace.job, attempt)
        if attempt.loaded:
            return ui.TagList(attempt.loaded.preview, picker)
        top = attempt.top.iloc[:, :PREVIEW_COLUMNS]
        caption = f"The first rows of {first_file(self.workspace.job, attempt.values)}"
        rows = views.table(top, caption) if top.map(bool).any(axis=None) else None
        return ui.TagList(questions.question(attempt, labels), rows, picker)

    def _old_because(self) -> str:
        work = self.workspace
        if not work.outcome:
            return ""
        again = "A new run is under way." if work.running else "Press Run to bring it up to date."
        if work.is_of_other_data:
            return f"This result is of other data than those in step 1. {again * bool(work.data)}"
        if changes := work.changes():
            return f"This result is from before you changed {_named(changes)}. {again}"
        return "This result is from an earlier run." * work.has_newer_run

    def _progress(self, is_old: bool) -> dict[str, Any]:
        work, task = self.workspace, self.workspace.last_task
        stage = task.stage if task else ""
        if work.running:
            stage = "Cancelling" if work.running.is_cancelled else stage
        elif work.reading:
            stage, task = "Reading the data", None
        elif work.attempt and not work.loaded:
            stage, task = "Step 1 needs your attention", None
        elif is_old and not work.has_newer_run:  # "Finished" would speak for the page as it is now
            stage, task = "", None
        return {
            "isRunning": bool(work.running or work.will_run),
            "stage": stage,
            "fraction": task.fraction if task else 0,
            "log": "\n".join(task.log) if task else "",
        }


def _cleared(entries: dict[str, Entry]) -> ui.Tag | None:
    if not entries:
        return None
    names = _named([entry.field for entry in entries.values()])
    text = f"Cleared what you had set for the earlier data: {names}. "
    return ui.p(text, views.button("Use it again", "restore", class_="link"), class_="note")


def _named(fields: list[Field]) -> str:
    more = len(fields) - MAX_NAMED
    return ", ".join(f"“{f.label}”" for f in fields[:MAX_NAMED]) + f" and {more} more" * (more > 0)
