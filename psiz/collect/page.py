"""The files of the participant's page, which the server and the jsPsych export share."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

_STATIC = Path(__file__).parent / "static"
_TASK_SCRIPTS = ["screens.js", "stimuli.js", "choices.js", "boards.js", "trial.js"]


def page_files(own: Sequence[str], others: Sequence[str] = ()) -> dict[str, bytes]:
    """By name: index.html, the tasks, and the `own` scripts that run them.

    The page first loads `others`, which the caller supplies.
    """
    scripts = [*_TASK_SCRIPTS, *own]
    template = jinja2.Template((_STATIC / "index.html").read_text("utf-8"), trim_blocks=True)
    files = {"index.html": template.render(scripts=[*others, *scripts]).encode()}
    return files | {name: (_STATIC / name).read_bytes() for name in ["task.css", *scripts]}
