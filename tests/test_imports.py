"""What loads when, and the direction of imports."""

import ast
import graphlib
import os
import re
import subprocess
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

import psiz

ROOT = Path(psiz.__file__).parent
LAYERS = [
    "_internal progress export",
    "trials catalog readers datasets features preprocess utils",
    "keras models",
    "fitting restart",
    "evaluation preference gaze dimensionality generators agents planning visualize "
    "analysis report",
    "cli app collect __main__",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}
HEIGHT |= dict.fromkeys(["fit", "load", "FitWarning"], HEIGHT["fitting"])
HEIGHT |= {"read": HEIGHT["readers"], "__version__": 0, "__file__": 0}
# The lowest layer that may import each of these libraries as it loads.
LIBRARIES = dict.fromkeys(["keras", "tensorflow", "jax"], HEIGHT["models"])
LIBRARIES |= dict.fromkeys(["sklearn", "matplotlib", "jinja2", "PIL"], HEIGHT["report"])
LIBRARIES |= dict.fromkeys(["typer", "shiny", "starlette", "uvicorn"], HEIGHT["cli"])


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
        "import psiz.models.compiled as c; c.XLA_BREAK_EVEN = 0;"
        "obs = obs.subset(~obs.is_catch); psiz.fit(obs, method='map', n_dim=2).log_prob(obs)"
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def names_used(node, package):
    """The dotted names that an import, or an attribute of the lazy ``psiz``, reaches."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        return [f"{module}.{alias.name}" for alias in node.names]
    if isinstance(node, ast.Attribute) and ast.unparse(node).startswith("psiz."):
        return [ast.unparse(node)] if re.fullmatch(r"[\w.]+", ast.unparse(node)) else []
    return []


def reaching_up(source, module):
    """What the code of `module`, such as "trials.rank", takes from a layer above its own."""
    own, package = HEIGHT[module.split(".")[0]], f"psiz.{module}".rpartition(".")[0]
    tree = ast.parse(source)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    deferred = {node for function in functions for node in ast.walk(function)}
    found = set()
    for node in ast.walk(tree):
        for name in names_used(node, package):
            top, *inner = name.split(".")
            if inner[:2] in (["models", "Proxy"], ["models", "load_model"]):
                inner = ["fitting"]
            if top == "psiz" and inner:
                height = HEIGHT[inner[0]]
            else:
                height = 0 if node in deferred else LIBRARIES.get(top, 0)
            found |= {name} if height > own else set()
    return found


def test_imports_point_down_the_layers():
    paths = {*ROOT.rglob("*.py"), *ROOT.rglob("*.pyi")} - {*ROOT.glob("__init__.*")}
    modules = {path: ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths}
    found = {name: reaching_up(path.read_bytes(), name) for path, name in modules.items()}
    assert len(found) > 100 and not {name: names for name, names in found.items() if names}


@cache
def sources():
    """Each module's syntax tree, by its dotted name. A package's stub stands for its file."""
    paths = sorted(ROOT.rglob("*.py")) + sorted(ROOT.rglob("*.pyi"))
    names = (".".join(path.relative_to(ROOT.parent).with_suffix("").parts) for path in paths)
    return {name: ast.parse(path.read_bytes()) for name, path in zip(names, paths, strict=True)}


@cache
def without_comments():
    return {name: ast.unparse(tree) for name, tree in sources().items()}


@cache
def imports():
    """The files that each file imports, also inside functions, seen through packages' names."""
    trees, exported, used = sources(), {}, {}
    for module, tree in trees.items():
        package, _, file = module.rpartition(".")
        nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
        names = [name for node in nodes for name in names_used(node, package)]
        if file == "__init__":
            exported |= {f"{package}.{name.split('.')[-1]}": name for name in names}
        else:
            used[module] = names

    def file_of(name):
        while name and name not in used:
            origin = exported.get(name, name)
            name = origin if origin != name else name.rpartition(".")[0]
        return name

    return {module: {*map(file_of, names)} - {"", module} for module, names in used.items()}


def test_no_files_import_each_other():
    graph = imports()
    assert "psiz.keras.layers.kernel" in graph["psiz.models.base"]
    graphlib.TopologicalSorter(graph).prepare()


def test_no_packages_import_each_other():
    graph = {}
    for module, others in imports().items():
        own = module.split(".")[1]
        graph.setdefault(own, set()).update({other.split(".")[1] for other in others} - {own})
    graphlib.TopologicalSorter(graph).prepare()


# What only these parts of the package may do.
INSIDES = {
    r"stimuli\.embedding\b|\.untransformed_scale|\.posterior\b": ("keras",),
    r"kernel\.(distance|attention|personal)\b|hasattr\([\w.]*(kernel|stimuli)": ("keras",),
    r"behavior\.(log_prob|perceive|sample)\(|lapse\.call": ("keras", "models.response"),
    r"['\"](stimuli|kernel|behaviors)/": ("keras",),
}


@pytest.mark.parametrize("pattern", INSIDES)
def test_a_model_is_read_through_its_interfaces(pattern):
    found = [name for name, code in without_comments().items() if re.search(pattern, code)]
    assert not [name for name in found if not name[5:].startswith(INSIDES[pattern])]


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("trials.rank", "import psiz.fitting.proxy"),
        ("trials.rank", "from psiz import fit"),
        ("trials.rank", "from ..report import page"),
        ("trials.rank", "import keras"),
        ("preprocess.folds", "def f(obs): return psiz.fit(obs)"),
        ("models.base", "from psiz.models import Proxy"),
        ("fitting.result.tables", "from sklearn import svm"),
        ("report.page", "def f():\n from psiz.cli import common"),
        ("_internal.storage", "from psiz.trials import Observations"),
    ],
)
def test_each_way_of_reaching_up_is_caught(module, source):
    assert reaching_up(source, module)
    assert not reaching_up(source, "cli.fit")
