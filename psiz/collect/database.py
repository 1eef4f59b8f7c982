"""Write a study's database: its tables, what it must agree with, and erasing a participant."""

import json
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.collect.study import OnlineStudy
from psiz.readers.collected import database as stored

_TABLES = [
    "study (key TEXT NOT NULL, task TEXT NOT NULL)",
    "stimuli (id INTEGER PRIMARY KEY, label TEXT NOT NULL UNIQUE, key TEXT NOT NULL UNIQUE)",
    """sessions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        participant TEXT NOT NULL UNIQUE,
        token_digest TEXT NOT NULL UNIQUE,
        link TEXT NOT NULL,
        condition TEXT NOT NULL,
        n_practice INTEGER NOT NULL,
        n_trial INTEGER NOT NULL,
        n_given INTEGER NOT NULL DEFAULT 0,
        n_answered INTEGER NOT NULL DEFAULT 0,
        started TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        last_seen TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    )""",
    """trials (
        session INTEGER NOT NULL,
        number INTEGER NOT NULL,
        phase TEXT NOT NULL,
        may_be_chosen INTEGER NOT NULL,
        selection TEXT NOT NULL DEFAULT 'random',
        stimuli TEXT NOT NULL,
        response TEXT,
        rt_ms REAL,
        choice_ms TEXT,
        total_ms REAL,
        answered TEXT,
        PRIMARY KEY (session, number)
    ) WITHOUT ROWID""",
]


def connect(path: Path | str) -> sqlite3.Connection:
    """Every commit reaches the disk, and whatever is deleted is overwritten."""
    db = sqlite3.connect(path, stored.BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    for setting in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
        db.execute(f"PRAGMA {setting}")
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def opened(study: OnlineStudy) -> Iterator[sqlite3.Connection]:
    """The database of a study that is being served."""
    path = study.folder / stored.DATABASE_FILE
    path.touch(0o600)
    with stored.blame_database(path):
        db = connect(path)
    with closing(db):
        with stored.blame_database(path):
            if path.stat().st_size:
                stored.check_format(db, path)
            prepare(db, study)
            db.execute("PRAGMA journal_mode = WAL")  # so that readers never hold up an answer
        try:
            yield db
        finally:
            with suppress(sqlite3.OperationalError):  # someone is reading
                db.execute("PRAGMA journal_mode = DELETE")  # leaves one file, safe to copy


def prepare(db: sqlite3.Connection, study: OnlineStudy) -> None:
    """Make the tables, take in new stimuli, and refuse changes that would spoil the answers."""
    task, labels = json.dumps(study.task.as_dict()), study.stimuli.labels
    with transaction(db):
        for table in _TABLES:
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        db.execute(f"PRAGMA application_id = {stored.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {stored.FORMAT_VERSION}")
        if not db.execute("SELECT 1 FROM sessions").fetchone():
            db.execute("DELETE FROM stimuli")
            if not db.execute("UPDATE study SET task = ?", [task]).rowcount:
                db.execute("INSERT INTO study VALUES (?, ?)", [secrets.token_hex(8), task])
        if (begun := db.execute("SELECT task FROM study").fetchone()[0]) != task:
            raise ValueError(
                f"People have taken part in {study.folder} with the trials {begun}, and its "
                f"settings now ask for {task}. Change them back, or make a new study."
            )
        known = {row["label"] for row in db.execute("SELECT label FROM stimuli")}
        if missing := sorted(known - set(labels)):
            raise ValueError(
                f"People have taken part in {study.folder} with {checks.listing(missing, 5)}, "
                "which it no longer has. Put them back, or make a new study."
            )
        added = [(label, secrets.token_hex(12)) for label in labels if label not in known]
        db.executemany("INSERT INTO stimuli (label, key) VALUES (?, ?)", added)


def erase(folder: PathLike, participant: str) -> int:
    """Remove every trace of a participant from a study's database, also while it is served.

    Returns the number of their answers. Downloads, results and backups are yours to remove.
    """
    with stored.reading(folder):  # refuses what is not a study's database
        path = stored.database_file(folder)
    with stored.blame_database(path), closing(connect(path)) as db:
        with transaction(db):
            query = "SELECT id, n_answered FROM sessions WHERE participant = ?"
            if session := db.execute(query, [participant]).fetchone():
                db.execute("DELETE FROM trials WHERE session = ?", [session["id"]])
                db.execute("DELETE FROM sessions WHERE id = ?", [session["id"]])
        if not session:
            raise ValueError(f"{folder} has no participant {participant!r}. Nothing was erased.")
        db.execute("VACUUM")
        is_held = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if is_held:
        raise OSError(
            f"{participant!r} is erased, but another program is reading {path}, so old copies stay "
            "in its files until that program and the server have both stopped."
        )
    return session["n_answered"]
