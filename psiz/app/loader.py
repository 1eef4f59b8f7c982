"""Loading a job's data in one browser tab."""

from functools import partial
from typing import Any

from shiny import Inputs, Outputs, Session, reactive, ui

from psiz.app import views
from psiz.app.calls import Call
from psiz.app.fields import Field, collect
from psiz.app.job import Job, Loaded
from psiz.app.wiring import entry, on, poll, show
from psiz.app.worker import Task
from psiz.readers import Answer, ReadError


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
        self.question: ReadError | None = None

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
            self.answers.set(asked.answers[self.input.answer()].added_to(self.answers()))

    def _call(self) -> Call | None:
        if self.is_example():
            return self.job.example
        uploads = self.uploads()
        values = collect(
            self.fields, lambda f: uploads.get(f.name) if f.is_file else self.input[f.name](), True
        )
        return self.job.read_call(Answer("", values).added_to(self.answers()))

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
            if isinstance(error, ReadError) and any(a.is_complete for a in error.answers):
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
