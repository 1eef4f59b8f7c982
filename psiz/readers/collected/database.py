"""Read a study's database, also while its server writes to it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from psiz.readers.errors import ReadError

DATABASE_FILE = "answers.sqlite"
SETTINGS_FILE = "study.toml"
STIMULI_FOLDER = "stimuli"
APPLICATION_ID = int.from_bytes(b"psiz")
FORMAT_VERSION = 1  # of the database, and of the table of answers
BUSY_SECONDS = 30.0

_ANSWERS = f"""
    SELECT {FORMAT_VERSION} AS psiz_format, participant, condition, number AS trial, phase,
        selection, (SELECT task FROM study) AS task, stimuli, response, rt_ms, choice_ms, total_ms,
        answered
    FROM trials JOIN sessions ON sessions.id = session
    WHERE response IS NOT NULL ORDER BY session, number
"""
_PARTICIPANTS = """
    SELECT participant, condition, n_answered, n_trial, n_answered = n_trial AS is_finished,
        started, last_seen, link
    FROM sessions ORDER BY id
"""


class Snapshot(NamedTuple):
    """A study at one moment. Cells that hold lists or dicts are JSON."""

    participants: pd.DataFrame
    answers: pd.DataFrame


def is_study(source: Any) -> bool:
    """Whether this is the folder of a study, or its database."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source).expanduser()
    names = (DATABASE_FILE, SETTINGS_FILE)
    return path.suffix == ".sqlite" or (path.is_dir() and any((path / n).exists() for n in names))


def database_file(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    return path / DATABASE_FILE if path.is_dir() else path


def check_format(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise ReadError(f"{path} is not the database of a psiz study.")
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise ReadError(
            f"{path} has format version {version}, but this psiz reads up to version "
            f"{FORMAT_VERSION}. Upgrade psiz to open it."
        )


@contextmanager
def blame_database(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        problem = error.__cause__ or error  # pandas quotes the whole query
        raise ReadError(f"{path} is damaged, or cannot be opened: {problem}.") from error


@contextmanager
def reading(source: str | os.PathLike[str]) -> Iterator[sqlite3.Connection]:
    """A connection that sees one moment of the study, and never holds up its server."""
    if not (path := database_file(source)).is_file():
        is_new = path.with_name(SETTINGS_FILE).exists()
        problem = "has no answers yet: it has never been served" if is_new else "holds no study"
        raise FileNotFoundError(f"{source} {problem}.")
    uri = f"{path.resolve().as_uri()}?mode=ro"
    with blame_database(path), closing(sqlite3.connect(uri, BUSY_SECONDS, uri=True)) as db:
        db.execute("PRAGMA trusted_schema = OFF")
        db.execute("BEGIN")
        check_format(db, path)
        yield db


def stimulus_labels(db: sqlite3.Connection) -> dict[int, str]:
    return dict(db.execute("SELECT id, label FROM stimuli ORDER BY id"))


def participants(db: sqlite3.Connection) -> pd.DataFrame:
    return pd.read_sql_query(_PARTICIPANTS, db).astype({"is_finished": bool})


def snapshot(source: str | os.PathLike[str]) -> Snapshot:
    with reading(source) as db:
        labels = stimulus_labels(db)
        people, answers = participants(db), pd.read_sql_query(_ANSWERS, db)
    quoted = {str(number): json.dumps(text, ensure_ascii=False) for number, text in labels.items()}
    try:
        answers["stimuli"] = [
            f"[{','.join([quoted[number] for number in cell[1:-1].split(',')])}]"
            for cell in answers.stimuli.tolist()
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise ReadError(f"{source} is damaged: a trial shows an unknown stimulus.") from error
    return Snapshot(people, answers)
