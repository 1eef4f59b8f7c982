"""Ties between widgets, outputs and background tasks."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shiny import Inputs, Outputs, reactive, render

from psiz.app.calls import Upload
from psiz.app.fields import Field
from psiz.app.worker import Task

POLL_SECONDS = 0.15


def on(event: Callable[[], Any], action: Callable[[], object]) -> None:
    @reactive.effect
    @reactive.event(event)
    def _() -> None:
        action()


def show(output: Outputs, name: str, content: Callable[[], Any]) -> None:
    # The style sheet reveals steps, which Shiny would not notice.
    @output(id=name, suspend_when_hidden=False)
    @render.ui
    def _() -> Any:
        return content()


def poll(task: Task) -> bool:
    """Whether `task` is done. If not, the calling effect runs again shortly."""
    if not (is_done := task.is_done):
        reactive.invalidate_later(POLL_SECONDS)
    return is_done


def entry(input: Inputs, field: Field) -> Any:
    """What a field's widget holds."""
    held = input[field.name]()
    if not (field.is_file and held):
        return held
    uploads = [Upload(str(file["name"]), file["datapath"]) for file in held]
    for upload in uploads:
        # The browser can set any input, so this could otherwise name any file on the computer.
        folder = Path(upload).resolve().parent.parent
        if (
            not folder.match("fileupload-*")
            or folder.parent != Path(tempfile.gettempdir()).resolve()
        ):
            raise ValueError(f"{upload} was not uploaded.")
    return uploads if field.kind == "files" else uploads[0]
