"""What every result does: it prints, shows in a notebook, and saves itself with a report."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from psiz import export
from psiz.progress import track
from psiz.report.folder import REPORT_FILE, output_folder
from psiz.storage import PathLike

if TYPE_CHECKING:
    from psiz.report.page import Page

Overview = list[str | pd.DataFrame]  # lines of text, and tables whose index is not shown
Files = dict[str, pd.DataFrame | bytes | Callable[[Path], object]]


class Reported(ABC):
    """The base of the results of `analyze`, `plan`, `evaluate`, `experiment` and `predict`."""

    _decimals: ClassVar[int] = 3  # shown
    _digits: ClassVar[int | None] = None  # saved

    @abstractmethod
    def page(self) -> "Page":
        """The report. Its ``render()`` gives the HTML."""

    def summary(self) -> str:
        """The outcome in a few lines."""
        return "\n".join(
            part if isinstance(part, str) else part.to_string(**self._table_style)
            for part in self._overview()
        )

    def save(self, folder: PathLike, *, overwrite: bool = False) -> list[Path]:
        """Write report.html, its figures, the tables and any model, and return their paths.

        They appear together or not at all. A folder that holds anything needs `overwrite`, which
        replaces earlier results and keeps every file that psiz did not write or that was changed.
        """
        with output_folder(Path(folder), overwrite) as stage:
            page = self.page()
            files = self._files() | {REPORT_FILE: page.save}
            files |= {f"figures/{name}.png": png for name, png in page.figures.items()}
            with track("Writing", len(files)) as advance:
                for name, content in files.items():
                    self._write(content, stage / name)
                    advance(1)
        return [Path(folder).expanduser() / name for name in files]

    def save_report(
        self, path: PathLike, *, title: str | None = None, overwrite: bool = False
    ) -> None:
        """Write the report alone: one HTML file that needs no network."""
        page = self.page()
        page.title = title or page.title
        page.save(path, overwrite=overwrite)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        parts = [
            f"<p>{escape(part)}</p>" if isinstance(part, str) else part.to_html(**self._table_style)
            for part in self._overview()
            if len(part)
        ]
        # The classes stop a notebook from typesetting labels that hold dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    @abstractmethod
    def _overview(self) -> Overview:
        """What `summary` says."""

    @abstractmethod
    def _files(self) -> Files:
        """What `save` writes beside the report: tables, bytes, or functions of a path."""

    @property
    def _table_style(self) -> dict[str, Any]:
        return {"index": False, "na_rep": "", "float_format": f"{{:.{self._decimals}f}}".format}

    def _write(self, content: Any, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, pd.DataFrame):
            export.write_csv(content, path, index=False, digits=self._digits)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            content(path)
