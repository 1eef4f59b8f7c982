import gzip
import json
import textwrap

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def make_trials():
    """Simulated people who answer the same tasks, each in their own order."""

    def make(ids=(1, 2, 10), n_trial=12, seed=0, domain="colours", first=0):
        rng = np.random.default_rng(seed)
        rows = [
            (person, first + place, f"task;{task}", rng.choice(["red", "blue", "None"]))
            for person in ids
            for place, task in enumerate(rng.permutation(n_trial))
        ]
        table = pd.DataFrame(rows, columns=["id", "sequence", "task", "response"])
        return table.assign(choices="red|blue|None", response_type="single-choice", domain=domain)

    return make


@pytest.fixture
def write(tmp_path):
    """Write code, a table or JSON into the test's folder."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False)
        else:
            is_code = isinstance(content, str)
            path.write_text(textwrap.dedent(content) if is_code else json.dumps(content))
        return path

    return save


@pytest.fixture(scope="session")
def ragni(data_dir, tmp_path_factory):
    path = tmp_path_factory.mktemp("ragni") / "Ragni2016.csv"
    packed = data_dir / "ccobra/syllogistic/data/Ragni2016.csv.gz"
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    return path
