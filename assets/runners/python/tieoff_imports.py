"""Lets the project's modules import as usual, while none of them can stand in for the runner."""

from __future__ import annotations

import os
import shutil
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    from tieoff_types import Job

RUNNER_NAMES = {"pytest", "_pytest", "py", "unittest", "doctest", "django"}
# Runners load these standard modules but hardly use them, so a project may have its own of the same name.
SHADOWABLE = {"calendar", "csv", "platform", "queue", "uuid"}


def is_inside(path: str | os.PathLike[str], folder: str) -> bool:
    return (os.path.abspath(path) + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def is_package_path(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


class ImportGuard:
    """An import finder that prefers installed modules: all of them during start-up, and later only the runner's."""

    def __init__(self, job: Job) -> None:
        self.root = os.getcwd()
        self.python_path = job["pythonPath"]
        self.sources = [self.root] + [os.path.abspath(path) for path in self.python_path]
        # The first entry holds these scripts. An editable install puts folders of the tree among the others.
        self.installed = sys.path[:1] + [path for path in sys.path[1:] if self.holds_packages(path)]
        self.runner_modules = set(RUNNER_NAMES)
        self.project_modules: set[str] = set()
        self.is_starting = True

    def holds_packages(self, path: str) -> bool:
        prefixes = [prefix for prefix in (sys.prefix, sys.base_prefix) if is_inside(path, prefix)]
        if is_inside(path, self.root):
            return any(is_inside(prefix, self.root) and prefix != self.root for prefix in prefixes)
        return bool(prefixes) or is_package_path(path)

    def is_installed(self, name: str) -> bool:
        return PathFinder.find_spec(name, self.installed) is not None

    def remove_bytecode(self) -> None:
        """A cached file with the right size and time would be run in place of its source."""
        sys.dont_write_bytecode = True
        for source in self.sources:
            for folder, names, _ in os.walk(source):
                if "__pycache__" in names:
                    cache = os.path.join(folder, "__pycache__")
                    os.remove(cache) if os.path.islink(cache) else shutil.rmtree(cache, ignore_errors=True)
                names[:] = [
                    name
                    for name in names
                    if name not in (".git", "node_modules") and os.path.join(folder, name) != sys.prefix
                ]

    def start(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.path[:] = self.sources + sys.path[1:]
        if self.python_path:
            os.environ["PYTHONPATH"] = os.pathsep.join(self.python_path)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is not None or name in self.project_modules or not (self.is_starting or name in self.runner_modules):
            return None
        spec = PathFinder.find_spec(name, self.installed)
        return spec if spec and spec.origin else None

    def finish_startup(self) -> None:
        """The runner may have imported a released copy of the project. Unloads it, so that the tests get the tree's."""
        self.is_starting = False
        sources = [path for path in sys.path if path not in self.installed]
        for name, module in list(sys.modules.items()):
            if "." in name or name in self.runner_modules:
                continue
            if name in SHADOWABLE or is_package_path(getattr(module, "__file__", None) or ""):
                spec = PathFinder.find_spec(name, sources)
                if spec and spec.origin:
                    for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
                        del sys.modules[loaded]
