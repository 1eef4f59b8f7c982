"""Fixtures for the tests and the docstring examples."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile("psiz", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("psiz")

DATA = Path(os.environ.get("PSIZ_DATA", Path(__file__).parent.parent / "shared" / "data")).resolve()


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, which are not part of the project."""
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent; set PSIZ_DATA to their folder")
    return DATA
