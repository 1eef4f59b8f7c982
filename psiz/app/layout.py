"""The page. Both modes show the same steps: as one column, or (by the style sheet) as tabs."""

import json
from collections.abc import Iterable, Sequence

from shiny import module, ui

from psiz.app.fields import Field
from psiz.app.job import Job, Step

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


def form(fields: Sequence[Field], others: Iterable[Field] = ()) -> ui.Tag:
    """The fields' widgets, each shown only while it applies."""
    by_name = {field.name: field for field in [*fields, *others]}

    def conditions(field: Field) -> list[str]:
        if field.when is None:
            return []
        owner = by_name[field.when[0]]
        entries = json.dumps(owner.entries_for(field.when[1]))
        return [f"{entries}.includes(input.{owner.name})", *conditions(owner)]

    cells = []
    for field in fields:
        widget = field.widget()
        if field.when:
            widget = ui.panel_conditional(" && ".join(conditions(field)), widget)
        kinds = ["advanced"] * field.advanced + ["wide"] * (field.kind == "switch")
        cells.append(ui.div(widget, class_=" ".join(["field", *kinds])))
    return ui.div(cells, class_="fields")


@module.ui
def _job(job: Job, max_upload_mb: int) -> ui.Tag:
    load = ui.TagList(
        form(job.load_step.fields),
        ui.div(
            ui.input_action_button("example", job.example_caption, data_clears=True),
            ui.input_action_button("clear", "Clear", data_clears=True),
            class_="buttons",
        ),
        ui.p(
            f"Up to {max_upload_mb:,} MB a file. Files stay on this computer, and the app's copies "
            "are removed when you close this tab.",
            class_="advice",
        ),
        tags.details(tags.summary("File options"), form(job.file_options, job.load_step.fields)),
        ui.output_ui("preview", aria_live="polite"),
    )
    bodies = [load, *(_locked(step, step is job.later_steps[-1]) for step in job.later_steps)]
    panels = []
    for number, (step, body) in enumerate(
        zip([job.load_step, *job.later_steps], bodies, strict=True), 1
    ):
        title = f"{number} {step.title}"
        panels.append(ui.nav_panel(title, ui.h2(title), ui.p(step.advice, class_="advice"), body))
    return ui.div(ui.navset_tab(*panels), ui.output_ui("result"), id=job.name, class_="job")


def _locked(step: Step, is_last: bool) -> ui.TagList:
    controls = ui.TagList(
        ui.div(
            ui.input_action_button("run", "Run", class_="btn-primary run"),
            ui.input_action_button("cancel", "Cancel", class_="cancel", disabled=True),
            ui.span(class_="stage", role="status"),
            class_="buttons",
        ),
        tags.progress(value="0", aria_label="Progress of this stage", hidden=True),
        tags.pre(class_="log", role="log", aria_label="Log", aria_live="off", hidden=True),
        ui.output_ui("failure"),
    )
    data_fields = ui.output_ui("data_fields") if step.has_data_fields else None
    return ui.TagList(
        ui.p("Locked until data has loaded.", class_="lock"),
        tags.fieldset(form(step.fields), data_fields, disabled=True),
        controls if is_last else None,
    )
