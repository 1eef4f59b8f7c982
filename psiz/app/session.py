"""One job in one browser tab. All of its state lives here, so tabs share nothing."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from psiz.app import layout, views
from psiz.app.calls import Call, Upload
from psiz.app.fields import Field, collect
from psiz.app.job import DOWNLOAD_NAMES, Job, Loaded, Outcome
from psiz.app.worker import Task
from psiz.readers import AmbiguityError

POLL_SECONDS = 0.15
DOWNLOADS = {"report": "Report", "tables": "Tables", "model": "Model", "script": "Python script"}


@module.server
def job_server(
    input: Inputs, output: Outputs, session: Session, job: Job, is_advanced: Callable[[], bool]
) -> None:
    loader = Loader(job, input, output, session)
    Runner(job, input, output, session, loader, is_advanced)


class Loader:
    """Step 1: reads again whenever a file, an option or an answer changes."""

    def __init__(self, job: Job, input: Inputs, output: Outputs, session: Session) -> None:
        self.job, self.input, self.session = job, input, session
        self.fields = [*job.load_step.fields, *job.file_options]
        self.uploads = reactive.value[dict[str, Any]]({})
        self.answers = reactive.value[dict[str, Any]]({})
        self.is_example = reactive.value(False)
        self.task = reactive.value[Task | None](None)
        self.loaded = reactive.value[Loaded | None](None)
        self.preview = reactive.value[Any](None)
        self.question: AmbiguityError | None = None

        for field in self.fields:
            if field.is_file:
                on(input[field.name], partial(self._receive, field))
        on(input.example, partial(self._reset, is_example=True))
        on(input.clear, partial(self._reset, is_example=False))
        on(input.answer, self._answer)
        on(input.ask_again, lambda: self.answers.set({}))
        reactive.effect(self._start)
        reactive.effect(self._finish)
        show(output, "preview", self.preview.get)

    def _receive(self, field: Field) -> None:
        self.uploads.set(self.uploads() | {field.name: entry(self.input, field)})
        self.answers.set({})
        self.is_example.set(False)

    def _reset(self, is_example: bool) -> None:
        self.uploads.set({})
        self.answers.set({})
        self.is_example.set(is_example)

    def _answer(self) -> None:
        if asked := self.question:
            self.answers.set(self.answers() | {asked.option: asked.values[self.input.answer()]})

    def _call(self) -> Call | None:
        if self.is_example():
            return self.job.example
        uploads = self.uploads()
        values = collect(
            self.fields, lambda f: uploads.get(f.name) if f.is_file else self.input[f.name](), True
        )
        return self.job.read_call(self.answers() | values)

    def _start(self) -> None:
        self.question = None
        self.loaded.set(None)
        self.task.set(None)
        try:
            call = self._call()
        except ValueError as error:
            self.preview.set(views.problem(error))
            return
        if call:
            self.preview.set(ui.p("Reading..."))
            self.task.set(Task(partial(self._read, call), takes_turns=False))
        else:
            self.preview.set(ui.p(self.job.missing_file) if self.uploads() else None)

    def _read(self, call: Call) -> Loaded | tuple[Exception, ui.Tag | None]:
        try:
            return self.job.load(call)
        except ValueError as error:
            return error, views.first_rows(call)

    def _finish(self) -> None:
        if not (task := self.task()) or not poll(task):
            return
        if isinstance(task.value, Loaded):
            self.loaded.set(task.value)
            shown = task.value.preview
        else:
            failure: tuple[Any, ui.Tag | None] = task.value or (task.error, None)
            error, rows = failure
            if isinstance(error, AmbiguityError):
                self.question = error
                shown = ui.TagList(views.question(error, self.session.ns("answer")), rows)
            else:
                advice = ui.p("Choose another file, or adjust File options.", class_="advice")
                shown = ui.TagList(views.problem(error), advice, rows)
        with reactive.isolate():
            if self.answers():
                again = views.button("Change my answers", self.session.ns("ask_again"), True)
                shown = ui.TagList(shown, again)
        self.preview.set(shown)


class Runner:
    """Steps 2 to 5, and the result. A result stays until another run succeeds."""

    def __init__(
        self,
        job: Job,
        input: Inputs,
        output: Outputs,
        session: Session,
        loader: Loader,
        is_advanced: Callable[[], bool],
    ) -> None:
        self.job, self.input, self.session = job, input, session
        self.loaded, self.is_advanced = loader.loaded, is_advanced
        self.task = reactive.value[Task | None](None)
        self.outcome = reactive.value[Outcome | None](None)
        self.failure = reactive.value[Exception | None](None)

        on(input.run, self._run)
        on(input.refit, self._refit)
        on(input.cancel, self._cancel)
        session.on_ended(self._cancel)
        reactive.effect(self._finish)
        reactive.effect(self._send_status)
        show(output, "data_fields", self._data_form)
        show(output, "failure", lambda: (error := self.failure()) and views.problem(error))
        show(output, "result", self._result)
        for key, name in DOWNLOAD_NAMES.items():
            self._offer(output, key, name)

    def _offer(self, output: Outputs, key: str, name: str) -> None:
        @output(id=f"download_{key}", suspend_when_hidden=False)
        @render.download_button(filename=name)
        def _() -> Iterator[bytes]:
            if outcome := self.outcome():
                yield outcome.downloads[key]

    def _data_form(self) -> ui.Tag | None:
        loaded = self.loaded()
        return layout.form(self.job.data_fields(loaded)) if loaded else None

    def _run(self) -> None:
        if not (loaded := self.loaded()):
            return
        fields = [field for step in self.job.later_steps for field in step.fields]
        fields += self.job.data_fields(loaded)
        try:
            values = collect(fields, partial(entry, self.input), self.is_advanced())
            self._start(loaded, self.job.run_call(values, loaded))
        except ValueError as error:
            self.failure.set(error)

    def _refit(self) -> None:
        if outcome := self.outcome():
            self._start(outcome.loaded, self.job.refit_call(outcome, list(self.input.refit())))

    def _start(self, loaded: Loaded, call: Call) -> None:
        if not (task := self.task()) or task.is_done:
            self.failure.set(None)
            self.task.set(Task(partial(self.job.run, loaded, call, self.session.ns("refit"))))

    def _cancel(self) -> None:
        with reactive.isolate():
            if task := self.task():
                task.cancel()

    def _finish(self) -> None:
        if (task := self.task()) and poll(task):
            self.failure.set(task.error)
            if task.value:
                self.outcome.set(task.value)

    async def _send_status(self) -> None:
        status: dict[str, Any] = {"job": self.job.name, "isLoaded": bool(self.loaded())}
        if task := self.task():
            is_running = not poll(task)
            status |= {
                "isRunning": is_running,
                "stage": "Cancelling" if is_running and task.is_cancelled else task.stage,
                "fraction": task.fraction,
                "log": "\n".join(task.log),
            }
        await self.session.send_custom_message("status", status)

    def _result(self) -> ui.Tag | None:
        if not (outcome := self.outcome()):
            return None
        buttons = [ui.download_button(f"download_{key}", text) for key, text in DOWNLOADS.items()]
        return ui.tags.section(
            ui.h2("Result"),
            outcome.view,
            ui.h3("Download"),
            ui.div(buttons, class_="buttons"),
            ui.h3("The same run in Python"),
            ui.p("Run it in the folder that holds your files.", class_="advice"),
            ui.tags.pre(outcome.script, class_="script", tabindex="0"),
            class_="result",
        )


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
