"""Figures as files that a journal takes."""

import io
import threading
import warnings
from pathlib import Path
from typing import Any

import matplotlib

from psiz._internal import checks
from psiz._internal.storage import PathLike, atomic_path
from psiz.visualize.style import PRINT_DPI

# matplotlib reads these only from its global settings. The salt makes an SVG reproducible.
_EDITABLE_TEXT: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "psiz"}
_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": None}
_one_at_a_time = threading.Lock()


def save_figure(plot: Any, path: PathLike, *, overwrite: bool = True) -> None:
    """Write a plot's figure as PDF or SVG, with text that stays editable, or as PNG at 300 dpi."""
    checks.option(
        "The suffix of path", suffix := Path(path).suffix.lower(), [".pdf", ".svg", ".png"]
    )
    content = render(plot.figure, suffix[1:])
    with atomic_path(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)


def render(figure: Any, form: str, dpi: int = PRINT_DPI) -> bytes:
    image = io.BytesIO()
    with _one_at_a_time, matplotlib.rc_context(_EDITABLE_TEXT), warnings.catch_warnings():
        # A label in a script that the font lacks still shows in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, format=form, dpi=dpi, facecolor="white", metadata=_UNDATED[form])
    return image.getvalue()
