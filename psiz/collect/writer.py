"""Changes to the database, made off the event loop and committed in groups."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from psiz.collect.database import transaction


class Writer:
    """Requests that arrive during one write to the disk share the next, so a slow disk keeps up."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._thread = db, ThreadPoolExecutor(1)
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def run(self, job: Callable[[], Any]) -> Any:
        """Return or raise as `job` does, once its changes are on disk. A failed job makes none."""
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        if isinstance(outcome := await future, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        self._thread.shutdown()

    async def _drain(self) -> None:
        while self._waiting:
            (jobs, futures), self._waiting = zip(*self._waiting, strict=True), []
            outcomes = await asyncio.wrap_future(self._thread.submit(self._commit, jobs))
            for future, outcome in zip(futures, outcomes, strict=True):
                if not future.cancelled():
                    future.set_result(outcome)

    def _commit(self, jobs: tuple[Callable[[], Any], ...]) -> list[Any]:
        try:
            with transaction(self._db):
                return [self._attempt(job) for job in jobs]
        except sqlite3.Error as error:  # such as a full disk
            return [error] * len(jobs)

    def _attempt(self, job: Callable[[], Any]) -> Any:
        self._db.execute("SAVEPOINT job")
        try:
            outcome = job()
        except sqlite3.Error:
            raise
        except Exception as error:
            self._db.execute("ROLLBACK TO job")
            outcome = error
        self._db.execute("RELEASE job")
        return outcome
