"""What loads when, in fresh processes."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import psiz

LAYERS = [
    "storage checks progress parallel framework export "
    "trials catalog readers datasets preprocess utils",
    "keras models",
    "fitting restart",
    "evaluation preference gaze dimensionality generators agents planning report visualize",
    "cli app __main__",
]


def run(script):
    env = {name: value for name, value in os.environ.items() if not name.startswith("TF_CPP")}
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=env)


def test_reading_loads_no_framework():
    done = run(
        "import sys, psiz; psiz.utils.split(psiz.datasets.load('simulated-colors')[0]);"
        "print({'tensorflow', 'keras', 'jax'} & set(sys.modules))"
    )
    assert done.stdout == "set()\n"


def test_a_fit_is_quiet():
    done = run(
        "import psiz; obs, _ = psiz.datasets.load('simulated-colors');"
        "import psiz.fitting.compiled as c; c.XLA_BREAK_EVEN = 0;"
        "obs = obs.subset(~obs.is_catch); psiz.fit(obs, method='map', n_dim=2).log_prob(obs)"
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_imports_point_down_the_layers():
    height = {name: i for i, names in enumerate(LAYERS) for name in names.split()}
    root = Path(psiz.__file__).parent
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = height[path.relative_to(root).parts[0].removesuffix(".py")]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "psiz":
                for name in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    assert height.get(name, 0) <= own, f"{path} imports psiz.{name}"
