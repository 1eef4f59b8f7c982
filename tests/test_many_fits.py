"""A notebook kernel lives for hundreds of fits, which must not trace again or pile up."""

import gc

import numpy as np
import psutil
import pytest

import psiz
from psiz.keras import backend
from psiz.models import compiled

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::psiz.FitWarning")]


def simulated(n_stimuli, seed=0):
    truth = psiz.agents.ground_truth(psiz.agents.random_coordinates(n_stimuli, 2, seed=0))
    docket = psiz.generators.RandomRank(n_stimuli, 8, 2).generate(500, seed)
    return psiz.agents.RankAgent(truth).simulate(docket, seed=seed)


def fit_and_score(obs, **options):
    psiz.fit(obs, **options).evaluate(obs)


def footprint():
    """MiB in memory, and the number of Python objects alive."""
    gc.collect()
    return psutil.Process().memory_info().rss / 2**20, len(gc.get_objects())


@pytest.fixture
def traces(monkeypatch):
    """Grows whenever the Python body of a compiled function runs, which is when it is traced."""
    seen, compile_function = [], backend.compile_function

    def counting(function, *, xla):
        return compile_function(lambda *args: seen.append(function) or function(*args), xla=xla)

    monkeypatch.setattr(compiled, "_functions", type(compiled._functions)())
    monkeypatch.setattr(backend, "compile_function", counting)
    return seen


@pytest.mark.parametrize("options", [{}, {"method": "map", "n_dim": 2}], ids=["bayes", "map"])
def test_later_fits_trace_nothing(options, traces):
    fit_and_score(simulated(20), **options)
    assert traces
    traces.clear()
    for seed in (0, 1, 2):  # the same trials again, then other trials of the same design
        fit_and_score(simulated(20, seed), seed=seed, **options)
    assert not traces


def assert_memory_levels_off(studies, noise_mib, **options):
    half = len(studies) // 2
    for obs in studies[:half]:
        fit_and_score(obs, **options)
    sizes = [footprint()]
    for obs in studies[half:]:
        fit_and_score(obs, **options)
        sizes.append(footprint())
    mib, n_object = np.diff(sizes, axis=0).T
    # The allocator now and then takes one large block, whereas a leak shows after every fit.
    assert np.median(mib) < noise_mib, "Each fit leaves memory behind."
    assert n_object.mean() < 50, "Each fit leaves objects behind."


def test_fits_of_one_shape_do_not_pile_up():
    assert_memory_levels_off([simulated(20)] * 60, noise_mib=0.35)


@pytest.mark.parametrize(
    "options", [{"n_dim": 2}, {"method": "map", "n_dim": 2}], ids=["bayes", "map"]
)
def test_fits_of_ever_new_shapes_do_not_pile_up(options, monkeypatch):
    monkeypatch.setattr(compiled, "_functions", type(compiled._functions)())
    monkeypatch.setattr(compiled, "MAX_FUNCTIONS", 4)  # full after two fits, not sixteen
    assert_memory_levels_off([simulated(n) for n in range(20, 40)], noise_mib=2.5, **options)
