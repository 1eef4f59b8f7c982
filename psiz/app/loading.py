"""One attempt to read the files, with what the page needs to put a problem right."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from psiz.app.calls import Upload
from psiz.app.fields import Values
from psiz.app.job import Job, Loaded
from psiz.app.views import PREVIEW_ROWS
from psiz.readers.errors import Answer, ReadError, UnknownColumnsError
from psiz.readers.tabular import read_table

MAX_COLUMNS = 2_000


@dataclass(frozen=True, eq=False)
class Attempt:
    """The data that these `values` gave, or the `error` and its `answers`.

    `top` holds the first rows of the first file, and is empty if that is no table.
    """

    values: Values
    loaded: Loaded | None = None
    error: Exception | None = None
    answers: tuple[Answer, ...] = ()
    top: pd.DataFrame = field(default_factory=pd.DataFrame)


def read_files(job: Job, values: Values) -> Attempt:
    top = _first_rows(job, values)
    try:
        return Attempt(values, job.load(job.read_call(dict(values))), top=top)
    except (ValueError, OSError, ImportError) as error:
        if isinstance(error, UnknownColumnsError):  # they may be another file's
            top = top.reindex(columns=error.columns[:MAX_COLUMNS], fill_value="")
        answers = job.answers(error, values) if isinstance(error, ReadError) else ()
        return Attempt(values, None, error, answers, top)


def read_example(job: Job) -> Attempt:
    return Attempt({}, job.load(job.example))


def first_file(job: Job, values: Values) -> Upload | None:
    held = values.get(job.data_files[0].name)
    return held[0] if isinstance(held, tuple) else held


def _first_rows(job: Job, values: Values) -> pd.DataFrame:
    if not (file := first_file(job, values)):
        return pd.DataFrame()
    options: Values = {name: values.get(name) for name in ("header", "sheet", "encoding")}
    try:
        table = read_table(file, strict=False, **options)
        top = table.take(np.arange(min(len(table), PREVIEW_ROWS)))
        return pd.DataFrame({name: top.text(name) for name in top.columns[:MAX_COLUMNS]})
    except (ValueError, OSError, ImportError):
        return pd.DataFrame()
