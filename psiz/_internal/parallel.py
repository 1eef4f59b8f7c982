"""Independent jobs, in this process or on joblib's active back end (Dask included)."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

import joblib

from psiz.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKER_START_SECONDS = 10.0  # a new worker has to import TensorFlow and trace again


def run_jobs(
    job: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    description: str,
    n_jobs: int | None = None,
    verbose: int | None = None,
    start_seconds: float = WORKER_START_SECONDS,
) -> list[Result]:
    """Return ``[job(item) for item in items]``, with a progress bar.

    `n_jobs` is joblib's: None follows ``joblib.parallel_config`` and -1 uses every core.
    Local workers start only once the jobs so far show that they would save more than
    `start_seconds`. A cluster's workers are already running, so they get every job.
    """
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a positive whole number, -1 or None; got {n_jobs!r}.")
    waiting = list(items)[::-1]
    backend, configured = joblib.parallel.get_active_backend()
    on_cluster = type(backend).__name__ == "DaskDistributedBackend"
    n_jobs = n_jobs or configured or (-1 if on_cluster else 1)
    n_worker = 1 if n_jobs == 1 or on_cluster else joblib.effective_n_jobs(n_jobs)
    use_workers = on_cluster and n_jobs != 1 and len(waiting) > 1
    results: list[Result] = []
    with track(description, len(waiting), verbose) as advance:
        while waiting and not use_workers:
            started = time.perf_counter()
            results.append(job(waiting.pop()))
            advance(1)
            rounds_saved = len(waiting) + len(waiting) // -n_worker
            use_workers = (time.perf_counter() - started) * rounds_saved > start_seconds
        if waiting:
            parallel = joblib.Parallel(n_jobs=n_jobs, return_as="generator")
            for result in parallel(joblib.delayed(job)(item) for item in waiting[::-1]):
                results.append(result)
                advance(1)
    return results
