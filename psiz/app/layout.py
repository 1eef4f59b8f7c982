"""The page before it has any state. Both modes show the same steps: in a column, or as tabs."""

from collections.abc import Sequence

from shiny import module, ui

from psiz.app import views
from psiz.app.fields import Field
from psiz.app.job import DOWNLOADS, Job, Step

tags = ui.tags


def page(jobs: Sequence[Job], max_upload_mb: int) -> ui.Tag:
    head = ui.head_content(
        tags.link(rel="icon", href="data:,"),
        tags.link(rel="stylesheet", href="static/app.css"),
        tags.script(src="static/app.js", defer=True),
        tags.script(src="static/map.js", defer=True),
    )
    modes = {"beginner": "Beginner", "advanced": "Advanced"}
    header = tags.header(
        ui.h1("psiz"),
        ui.input_radio_buttons("job", "Job", {job.name: job.caption for job in jobs}),
        ui.input_radio_buttons("mode", "Mode", modes),
    )
    panels = [
        ui.panel_conditional(f"input.job === '{job.name}'", _job(job.name, job, max_upload_mb))
        for job in jobs
    ]
    quiet = ui.busy_indicators.use(spinners=False, pulse=False, fade=False)
    return ui.page_fluid(head, quiet, header, tags.main(panels), title="psiz", lang="en")


def form(fields: Sequence[Field]) -> ui.Tag:
    """The fields' controls. The workspace fills them, and shows those that apply."""
    cells = [
        ui.div(
            _control(field),
            ui.div(class_="problem", role="status"),
            class_="field" + " advanced" * field.advanced + " wide" * (field.kind == "switch"),
            data_field=field.name,
            hidden=True,
        )
        for field in fields
    ]
    return ui.div(cells, class_="fields")


def download_id(file: str) -> str:
    return f"download_{list(DOWNLOADS).index(file)}"


def _control(field: Field) -> ui.Tag | ui.TagList:
    if field.is_file:
        remove = views.button(
            "Remove", "unset", field.name, class_="link remove", aria_label=f"Remove {field.label}"
        )
        chooser = ui.input_file(field.name, field.label, multiple=field.kind == "files")
        return ui.TagList(chooser, remove if field.of_data else None)
    if field.kind == "switch":
        return tags.label(tags.input(type="checkbox"), " ", field.label)
    if field.is_choice:
        options = [tags.option(caption, value=caption) for caption in field.kind]
        return tags.label(field.label, tags.select(options, class_="form-select"))
    box = tags.input(type="text", class_="form-control", placeholder=field.hint, autocomplete="off")
    return tags.label(field.label, box)


def _part(name: str, **attributes: str) -> ui.Tag:
    return ui.div(data_part=name, **attributes)


@module.ui
def _job(job: Job, max_upload_mb: int) -> ui.Tag:
    bodies = [_load(job, max_upload_mb), *map(_locked, job.later_steps)]
    panels = []
    for number, (step, body) in enumerate(
        zip([job.load_step, *job.later_steps], bodies, strict=True), 1
    ):
        title = f"{number} {step.title}"
        panels.append(ui.nav_panel(title, ui.h2(title), views.advice(step.advice), body))
    return ui.div(ui.navset_tab(*panels), _run_controls(), _result(), id=job.name, class_="job")


def _load(job: Job, max_upload_mb: int) -> ui.TagList:
    return ui.TagList(
        form(job.load_step.fields),
        ui.div(
            views.button(job.example_caption, "use_example"),
            views.button("Clear", "clear"),
            class_="buttons",
        ),
        views.advice(
            f"Up to {max_upload_mb:,} MB a file. Files stay on this computer, and the app's copies "
            "are removed when you close this tab."
        ),
        _part("cleared", role="status"),
        _part("preview", aria_live="polite", tabindex="-1"),
        _part("refusal"),
        _part("in_force"),
        tags.details(tags.summary("File options"), form(job.file_options), class_="file-options"),
    )


def _locked(step: Step) -> ui.TagList:
    data_fields = _part("data_fields") if step.has_data_fields else None
    return ui.TagList(
        ui.p("Locked until data has loaded.", class_="lock"),
        tags.fieldset(form(step.fields), data_fields, disabled=True),
    )


def _run_controls() -> ui.Tag:
    """Outside the tabs, so that no tab can hide a run or its failure."""
    return ui.div(
        ui.div(
            views.button("Run", "run", class_="btn btn-primary run", disabled=True),
            views.button("Cancel", "cancel", class_="btn btn-default cancel", disabled=True),
            ui.span(class_="stage", role="status"),
            class_="buttons",
        ),
        _part("failure"),
        tags.progress(value="0", aria_label="Progress of this stage", hidden=True),
        tags.pre(class_="log", role="log", aria_label="Log", aria_live="off", hidden=True),
        class_="running",
    )


def _result() -> ui.Tag:
    buttons = [
        ui.download_button(download_id(file), caption, data_file=file)
        for file, caption in DOWNLOADS.items()
    ]
    return tags.section(
        ui.h2("Result", tabindex="-1"),
        _part("old"),
        _part("view"),
        ui.h3("Download"),
        ui.div(buttons, class_="buttons"),
        ui.h3("The same run in Python"),
        views.advice("Run it in the folder that holds your files."),
        tags.pre(data_part="script", class_="script", tabindex="0"),
        class_="result",
        hidden=True,
    )
