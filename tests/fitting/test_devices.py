"""What a GPU needs, checked without one: XLA, ``tf.device``, and the second back end."""

import os
import subprocess
import sys
from collections import OrderedDict
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import psiz
from psiz._internal.framework import import_quietly
from psiz.fitting.optimize import evidence
from psiz.fitting.prepare import training_set
from psiz.keras import backend
from psiz.models import compiled
from psiz.models.likelihood import Route
from tests import oracle

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
Z = oracle.points(24, 2)
ROWS = np.arange(1200)
PEOPLE = {"agent_id": ROWS % 4, "group_id": ROWS % 2}
STUDIES = {
    "rank": oracle.rank(Z, 1200, 5, 3, is_ranked=ROWS % 3 > 0, **PEOPLE),
    "oddoneout": oracle.odd_one_out(Z, 1200, **PEOPLE),
    "rate": oracle.rate(Z, 1200, **PEOPLE),
    "sort": oracle.sort(Z, 200, 8, 3),
}


def in_a_fresh_process(script, tmp_path, **env):
    preamble = "import sys, numpy, psiz; from tests.fitting.test_devices import *\n"
    command = [sys.executable, "-c", preamble + script, tmp_path / "result.npy"]
    subprocess.run(command, cwd=ROOT, env=os.environ | env, check=True)
    return np.load(tmp_path / "result.npy")


@pytest.mark.parametrize("way", ["map", "small", "minibatches"])
@pytest.mark.parametrize("kind", STUDIES)
def test_every_step_compiles_under_xla_as_on_a_gpu(kind, way, monkeypatch):
    obs, method = STUDIES[kind], "map" if way == "map" else "bayes"
    monkeypatch.setattr(evidence, "MAX_STIMULI", 0 if way == "minibatches" else len(Z))
    expected = psiz.fit(obs, method=method, n_dim=2).evaluate(obs)["loss"]
    monkeypatch.setattr(backend, "on_cpu", lambda: False)
    if way == "minibatches":
        monkeypatch.setattr(training_set, "MAX_FULL_BATCH_PAIRS", 0)
        monkeypatch.setattr(training_set, "MIN_BATCH_PAIRS", 600)
    monkeypatch.setattr(compiled, "_functions", OrderedDict())
    emb = psiz.fit(obs, method=method, n_dim=2)
    assert emb.evaluate(obs)["loss"] == pytest.approx(expected, rel=0.01)
    steps = [key for key in compiled._functions if isinstance(key[0][1], Route)]
    assert steps
    for (_, route), *_, xla, _ in steps:
        assert xla
        assert not route.by_product  # reduced-precision products would spoil short distances


@pytest.mark.parametrize("on_cpu", [True, False])
def test_a_graph_without_xla_takes_the_cpus_shortcuts_only_there(on_cpu, monkeypatch):
    tf = import_quietly("tensorflow")

    def gradient(x):
        return backend.value_and_gradient(lambda x: backend.gather_numbers(1 * x, [0, 2, 2]), x)[1]

    monkeypatch.setattr(backend, "on_cpu", lambda: on_cpu)
    monkeypatch.setattr(
        tf.raw_ops, "PartitionedCall", spy := Mock(wraps=tf.raw_ops.PartitionedCall)
    )
    found = backend.compile_function(gradient, xla=False)(tf.zeros(3))
    assert tf.convert_to_tensor(found).numpy().tolist() == [1, 0, 2]
    call = spy.call_args.kwargs
    assert bool(call["executor_type"]) == on_cpu
    assert ("DenseBincount" in {op.type for op in call["f"].graph.get_operations()}) == on_cpu


def test_a_fit_runs_on_the_device_asked_for(tmp_path):
    script = """
import tensorflow as tf
from psiz.keras import backend
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
seen, original = set(), backend.compile_function
def spy(function, xla):
    inner = original(function, xla=xla)
    def call(*args):
        result = inner(*args)
        seen.update(t.device[-5:] for t in tf.nest.flatten([args, result]))
        return result
    return call
backend.compile_function = spy
with tf.device("CPU:1"):
    seen |= {psiz.fit(obs, n_dim=2).record.device for obs in STUDIES.values()}
numpy.save(sys.argv[1], list(seen))
"""
    assert in_a_fresh_process(script, tmp_path, KERAS_BACKEND="tensorflow").tolist() == ["CPU:1"]


def answers():
    fits = [psiz.fit(list(STUDIES.values())), psiz.fit(STUDIES["rank"], method="map", n_dim=2)]
    return np.array([oracle.distances(emb.z / emb.z.std()) for emb in fits])


def test_the_two_back_ends_agree(tmp_path):
    on_jax = in_a_fresh_process("numpy.save(sys.argv[1], answers())", tmp_path, KERAS_BACKEND="jax")
    for here, there in zip(answers(), on_jax, strict=True):
        assert np.corrcoef(here.ravel(), there.ravel())[0, 1] > 0.999
