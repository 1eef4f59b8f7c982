"""Load users' models, comparators and encoders from their Python files."""

import importlib
import inspect
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from psiz._internal import checks

# The working directory, the import path and the global random generators belong to the whole
# process, so threads take turns at running users' code.
PROCESS_STATE = threading.RLock()

_PREFIX = "_psiz_plugin_"
_LIBRARIES = ("psiz", "ccobra")


class Folder:
    """A model's folder. Its modules stay its own, so two models may each have a ``utils.py``."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        # Outside `entered` these are not in sys.modules, so they reach workers by value.
        self.modules: dict[str, ModuleType] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "modules": {}}

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make this the working directory, and put it on the import path."""
        with PROCESS_STATE:
            if self.path is None or not self.path.is_dir():  # a remote worker may not have it
                yield
                return
            before, home = set(sys.modules), Path.cwd()
            os.chdir(self.path)
            sys.path.append(str(self.path))
            sys.modules.update(self.modules)
            try:
                yield
            finally:
                os.chdir(home)
                if str(self.path) in sys.path:
                    sys.path.remove(str(self.path))
                new = set(sys.modules) - before
                own = {name for name in new if self._holds(name)} - set(_LIBRARIES)
                self.modules = {n: sys.modules.pop(n) for n in new if n.partition(".")[0] in own}

    def _holds(self, name: str) -> bool:
        module = sys.modules[name]
        if "." in name or not isinstance(module, ModuleType):
            return False
        places = vars(module).get("__path__") or [vars(module).get("__file__") or ""]
        return any(Path(place).parent == self.path for place in places)


@dataclass
class Plugin:
    """A class in a file, or in one of a folder's files, known by a method that it has."""

    path: Path
    method: str
    classname: str | None = None
    args: dict[str, Any] = field(default_factory=dict)
    name: str | None = None

    def __post_init__(self) -> None:
        self.files = _python_files(self.path)
        self.folder = Folder(self.files[0].parent)

    def load_class(self) -> type:
        """Run the files and pick the class. The folder must have been entered."""
        importlib.invalidate_caches()
        found = {file: self._classes(_run(file)) for file in self.files}
        classes = [cls for classes in found.values() for cls in classes]
        if self.classname is not None:
            by_name = {cls.__name__: cls for cls in classes}
            checks.option("classname", self.classname.rpartition(".")[2], by_name)
            return by_name[self.classname.rpartition(".")[2]]
        # A file that another imports holds a base class or a part, rather than the model.
        main = [cls for file in found if not self._is_imported(file) for cls in found[file]]
        classes = main or classes
        # So does a class that has the method but none of the protocol's others.
        classes = [cls for cls in classes if hasattr(cls, "pre_train")] or classes
        if not classes:
            raise ValueError(f"{self.path} defines no class with the method {self.method}.")
        if len(classes) > 1:
            names = checks.listing(cls.__name__ for cls in classes)
            raise ValueError(f"{self.path} defines {names}; choose one with classname.")
        return classes[0]

    def build(self) -> Any:
        """Load the class and construct it."""
        with self.folder.entered():
            return self.load_class()(**self.args)

    def _classes(self, module: ModuleType) -> list[type]:
        classes = [
            cls
            for cls in dict.fromkeys(filter(inspect.isclass, vars(module).values()))
            if callable(getattr(cls, self.method, None))
            and cls.__module__.partition(".")[0] not in _LIBRARIES
        ]
        defined = [cls for cls in classes if cls.__module__ == module.__name__]
        if self.classname is not None and len(self.files) == 1:
            return classes
        return defined if defined or len(self.files) > 1 else classes

    def _is_imported(self, file: Path) -> bool:
        return getattr(sys.modules.get(file.stem), "__file__", None) == str(file)


def _python_files(path: Path) -> list[Path]:
    path = path.expanduser().resolve()
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    files = sorted(path.glob("[!.]*.py"))
    inner = [sub for sub in path.iterdir() if sub.is_dir() and sub.name[0] not in "._"]
    if not files and len(inner) == 1:
        files = sorted(inner[0].glob("[!.]*.py"))
    if not files:
        raise FileNotFoundError(f"The folder {path} holds no Python file.")
    return files


def _run(file: Path) -> ModuleType:
    module = ModuleType(_PREFIX + file.stem.replace(".", "_"))
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module
