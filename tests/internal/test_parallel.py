import os
import signal
import threading
import time

import joblib
import numpy as np
import pytest

import psiz
from psiz._internal.parallel import run_jobs
from tests import oracle
from tests.building import Cauchy, blank

OBS = oracle.rank(oracle.points(20, 2), 900, agent_id=np.arange(900) % 6)


def where(item):
    time.sleep(0.01)
    return item, os.getpid()


def test_small_jobs_stay_in_this_process():
    assert run_jobs(where, range(4), description="", n_jobs=2) == [
        (i, os.getpid()) for i in range(4)
    ]


def test_jobs_that_repay_it_go_to_workers_in_order():
    results = run_jobs(
        lambda i: (i, os.getpid()), range(5), description="", n_jobs=2, start_seconds=0
    )
    assert [item for item, _ in results] == list(range(5))
    assert os.getpid() not in [pid for _, pid in results[1:]]


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def hand_built():
    emb = blank(20, 2)
    emb.fit(OBS, n_restart=2)
    return emb.z


JOBS = {
    "restarts": lambda: psiz.fit(OBS, n_restart=3).record.restarts.loss,
    "own similarity": lambda: (
        psiz.fit(OBS, n_restart=2, method="map", n_dim=2, similarity=Cauchy()).z
    ),
    "hand-built": hand_built,
    "dimensions": lambda: psiz.dimensionality.search(OBS, dim_list=[1, 2], n_fold=2).loss_test,
    "plan": lambda: (
        psiz.planning.plan(12, 2, r2=0.5, designs="8-rank-2", selection="random").curves.r2
    ),
}


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
def test_a_cluster_gives_the_serial_result(client, name):
    serial, before = JOBS[name](), tasks_run(client)
    with joblib.parallel_config(backend="dask"):
        np.testing.assert_allclose(JOBS[name](), serial, atol=2e-3)
    assert tasks_run(client) > before


@pytest.mark.slow
def test_a_run_survives_a_killed_worker(client):
    killed = []

    def kill_a_busy_worker():
        for _ in range(3000):
            pids = client.run(os.getpid)
            if busy := [worker for worker, tasks in client.processing().items() if tasks]:
                os.kill(pids[busy[0]], signal.SIGKILL)
                return killed.append(busy[0])
            time.sleep(0.01)

    serial = psiz.fit(OBS, n_restart=6).record.restarts.loss
    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    with joblib.parallel_config(backend="dask"):
        np.testing.assert_allclose(
            psiz.fit(OBS, n_restart=6).record.restarts.loss, serial, atol=2e-3
        )
    killer.join()
    assert killed
