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

from psiz._internal.storage import ANONYMOUS_MODEL_FILE, MODEL_FILE
from psiz.app.calls import Call
from psiz.app.fields import Field, Values, take
from psiz.readers.errors import Answer, ReadError, Role
from psiz.report.folder import REPORT_FILE

FIGURES_FILE, TABLES_FILE, SCRIPT_FILE = "figures.zip", "tables.zip", "analysis.py"
DOWNLOADS = {
    REPORT_FILE: "Report",
    FIGURES_FILE: "Figures (PDF, SVG, PNG)",
    TABLES_FILE: "Tables",
    MODEL_FILE: "Model",
    ANONYMOUS_MODEL_FILE: "Model without names",
    SCRIPT_FILE: "Python script",
}

Picked = dict[str, list[str]]  # the columns in each role


class Step(NamedTuple):
    title: str
    advice: str
    fields: list[Field]
    has_data_fields: bool = False


class RoleGroup(NamedTuple):
    """Roles that go together. Those of a `kind` of data exclude those of any other."""

    caption: str
    kind: str | None
    roles: tuple[Role, ...]


@dataclass(frozen=True, eq=False)
class Loaded:
    """Data, by the names that the script gives them, and the call that read them."""

    call: Call
    variables: dict[str, Any]
    preview: ui.TagList
    data_fields: list[Field]


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished run. Its files are held in memory, so that none outlives the tab."""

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

    @property
    def data_files(self) -> list[Field]:
        """The fields of the data themselves. The first holds the table whose columns are picked."""
        return [field for field in self.load_step.fields if field.is_file]

    @property
    def reading_fields(self) -> list[Field]:
        return [*self.load_step.fields, *self.file_options]

    @property
    def running_fields(self) -> list[Field]:
        return [field for step in self.later_steps for field in step.fields]

    @abstractmethod
    def read_call(self, values: Values) -> Call:
        """The call that reads the files. While one is missing, a `ReadError`."""

    @abstractmethod
    def preview(self, *data: Any) -> ui.TagList:
        """What was read, and what was left out."""

    @abstractmethod
    def role_groups(self, values: Values) -> list[RoleGroup]:
        """What a column can be."""

    @abstractmethod
    def roles(self, values: Values, loaded: Loaded | None) -> tuple[str | None, Picked, Picked]:
        """The kind of data if it is known, the roles that were set, and those that psiz found."""

    @abstractmethod
    def role_options(self, values: Values, kind: str | None, picked: Picked) -> Values:
        """The options that give columns these roles, and no others."""

    @abstractmethod
    def run_call(self, values: Values, loaded: Loaded) -> Call:
        """The analysis that the later steps' `values` ask for."""

    @abstractmethod
    def view(self, result: Any) -> ui.TagList:
        """The result."""

    def answers(self, error: ReadError, values: Values) -> tuple[Answer, ...]:
        """The ways forward from a reading problem."""
        return error.answers

    def data_fields(self, *data: Any) -> list[Field]:
        """Settings that depend on the data."""
        return []

    def load(self, call: Call) -> Loaded:
        data = call.run({})
        parts = data if isinstance(data, tuple) else (data,)
        variables = dict(zip(self.data_names, parts, strict=True))
        return Loaded(call, variables, self.preview(*parts), self.data_fields(*parts))

    def run(self, loaded: Loaded, call: Call) -> Outcome:
        result = call.run(loaded.variables)
        lines = [
            "import psiz\n",
            loaded.call.line(", ".join(self.data_names)),
            call.line("result"),
            "print(result)",
            f"result.save('{self.name}-results', overwrite=True)\n",
        ]
        script = "\n".join(lines)
        with tempfile.TemporaryDirectory(prefix="psiz-app-") as folder:
            paths: list[Path] = result.save(folder)
            files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        downloads = {name: files.pop(name) for name in DOWNLOADS if name in files}
        if figures := take(files, "figures/"):
            downloads[FIGURES_FILE] = _zip(figures)
        downloads |= {TABLES_FILE: _zip(files), SCRIPT_FILE: script.encode()}
        view = ui.HTML(str(self.view(result)))  # long tables would stall the page later
        return Outcome(result, view, script, downloads)


def _zip(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
