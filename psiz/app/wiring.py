"""Carry the browser's actions and uploads to a workspace, and its state back."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from shiny import Inputs, Outputs, Session, module, reactive, render

from psiz.app import layout
from psiz.app.calls import Upload
from psiz.app.display import Display
from psiz.app.job import DOWNLOADS, Job
from psiz.app.workspace import ACTIONS, Workspace

POLL_SECONDS = 0.15


@module.server
def connect(input: Inputs, output: Outputs, session: Session, job: Job) -> None:
    """Each tab has its own workspace for each job, so tabs share nothing."""
    workspace = Workspace(job)
    display = Display(workspace)
    n_done, n_upload = reactive.value(0), reactive.value(0)

    def act() -> None:
        # The browser repeats its actions until they are confirmed, so none is lost or reordered.
        for number, name, *arguments in input.actions():
            if number > n_done() and name in ACTIONS:
                try:
                    workspace.do(name, *arguments)
                except Exception as error:  # Shiny would end the session, and the work with it
                    workspace.failure = error
                n_done.set(number)

    def receive(name: str) -> None:
        try:
            workspace.do("receive", name, uploads(input[name]()))
        except ValueError as error:
            workspace.refusal = error
        n_upload.set(n_upload() + 1)

    @reactive.effect
    async def show() -> None:
        n_upload()
        if workspace.update():
            reactive.invalidate_later(POLL_SECONDS)
        await session.send_custom_message("state", display.message() | {"nDone": n_done()})

    _on(input.actions, act)
    for name, field in workspace.fields.items():
        if field.is_file:
            _on(input[name], partial(receive, name))
    for file in DOWNLOADS:
        _offer(output, workspace, file)
    session.on_ended(workspace.cancel)


def uploads(files: Sequence[Mapping[str, Any]]) -> list[Upload]:
    """Give the uploaded copies their own names back, which can name participants and groups."""
    names = [PureWindowsPath(file["name"]).name for file in files]  # knows both kinds of slash
    if len(set(names)) < len(names):
        raise ValueError("Two of the files have the same name. Rename one, and choose them again.")
    found = []
    for name, file in zip(names, files, strict=True):
        copy = Path(file["datapath"]).resolve()
        # The browser can set any input, so this could otherwise name any file on the computer.
        home = copy.parent.parent
        is_ours = (
            home.match("fileupload-*") and home.parent == Path(tempfile.gettempdir()).resolve()
        )
        if not is_ours or name in ("", ".."):
            raise ValueError(f"{name} was not uploaded.")
        (folder := copy.parent / "named").mkdir(exist_ok=True)
        found.append(Upload(name, str(copy.rename(folder / name))))
    return found


def _on(event: Callable[[], Any], action: Callable[[], object]) -> None:
    @reactive.effect
    @reactive.event(event)
    def _() -> None:
        action()


def _offer(output: Outputs, workspace: Workspace, file: str) -> None:
    @output(id=layout.download_id(file), suspend_when_hidden=False)
    @render.download_button(filename=f"{workspace.job.name}-{file}")
    def _() -> Iterator[bytes]:
        if workspace.outcome:
            yield workspace.outcome.downloads[file]
