"""What the similarity and preference jobs have in common."""

import io
import tempfile
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from shiny import ui

from psiz._internal.storage import MODEL_FILE
from psiz.app.calls import Call
from psiz.app.fields import Field, Values
from psiz.report.folder import REPORT_FILE

DOWNLOAD_NAMES = {
    "report": REPORT_FILE,
    "model": MODEL_FILE,
    "tables": "tables.zip",
    "script": "analysis.py",
}


class Step(NamedTuple):
    title: str
    advice: str
    fields: list[Field]
    has_data_fields: bool = False


@dataclass(frozen=True, eq=False)
class Loaded:
    """Data, by the names that the script gives them, and the call that read them."""

    call: Call
    variables: dict[str, Any]
    preview: ui.TagList


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished run. Its files are held in memory, so that none outlives the tab."""

    loaded: Loaded
    call: Call
    result: Any
    view: ui.HTML
    script: str
    downloads: dict[str, bytes]


class Job(ABC):
    """The steps of one kind of analysis, the calls they stand for, and how results look."""

    name: ClassVar[str]
    caption: ClassVar[str]
    load_step: ClassVar[Step]
    file_options: ClassVar[list[Field]]
    later_steps: ClassVar[list[Step]]
    example: ClassVar[Call]
    example_caption: ClassVar[str]
    data_names: ClassVar[tuple[str, ...]]
    missing_file: ClassVar[str]

    @abstractmethod
    def read_call(self, values: Values) -> Call | None:
        """The call that reads the files; None while one is missing."""

    @abstractmethod
    def preview(self, *data: Any) -> ui.TagList:
        """What was read, and what was left out."""

    @abstractmethod
    def run_call(self, values: Values, loaded: Loaded) -> Call:
        """The analysis that the later steps' `values` ask for."""

    @abstractmethod
    def view(self, result: Any, refit_id: str) -> ui.TagList:
        """The result. A refit, if the job offers one, goes to the input `refit_id`."""

    def refit_call(self, outcome: Outcome, ticked: list[int]) -> Call:
        """The run again, after the user ticked these rows of its view."""
        return outcome.call

    def data_fields(self, loaded: Loaded) -> list[Field]:
        """Settings that depend on the data."""
        return []

    def load(self, call: Call) -> Loaded:
        data = call.run({})
        parts = data if isinstance(data, tuple) else (data,)
        return Loaded(call, dict(zip(self.data_names, parts, strict=True)), self.preview(*parts))

    def run(self, loaded: Loaded, call: Call, refit_id: str = "refit") -> Outcome:
        result = call.run(loaded.variables)
        lines = [
            "import psiz\n",
            loaded.call.line(", ".join(self.data_names)),
            call.line("result"),
            "print(result)",
            "result.save('results', overwrite=True)\n",
        ]
        script = "\n".join(lines)
        with tempfile.TemporaryDirectory(prefix="psiz-app-") as folder:
            paths: list[Path] = result.save(folder)
            files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        contents = [files.pop(REPORT_FILE), files.pop(MODEL_FILE), _zip(files)]
        downloads = dict(zip(DOWNLOAD_NAMES, [*contents, script.encode()], strict=True))
        view = ui.HTML(str(self.view(result, refit_id)))  # long tables would stall the page later
        return Outcome(loaded, call, result, view, script, downloads)


def _zip(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
