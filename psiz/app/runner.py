"""Running a job in one browser tab, and showing its result."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from shiny import Inputs, Outputs, Session, reactive, render, ui

from psiz.app import layout, views
from psiz.app.calls import Call
from psiz.app.fields import collect
from psiz.app.job import DOWNLOAD_NAMES, Job, Loaded, Outcome
from psiz.app.loader import Loader
from psiz.app.wiring import entry, on, poll, show
from psiz.app.worker import Task

DOWNLOADS = {"report": "Report", "tables": "Tables", "model": "Model", "script": "Python script"}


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
