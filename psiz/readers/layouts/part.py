"""The trials of one file or sheet, before they are joined with the others."""

from dataclasses import dataclass
from typing import Any

from psiz._internal.storage import PathLike
from psiz.readers.layouts.sheet import Sheet
from psiz.readers.log import Reading


@dataclass
class Part:
    obs: Any  # None where every row was left out
    reading: Reading
    used: set[str]  # the options that applied to it
    sheet: Sheet | None = None  # an HDF5 file has none
    path: PathLike | None = None  # a DataFrame has none
    title: str = ""  # of its worksheet or variable
