"""Lets the project's modules import as usual, while none of them can stand in for the runner."""

import os
import shutil
import sys
from importlib.machinery import PathFinder

RUNNER_NAMES = {"pytest", "_pytest", "py", "unittest", "doctest", "django"}
# Runners load these standard modules but hardly use them, so a project may have its own of the same name.
SHADOWABLE = {"calendar", "csv", "platform", "queue", "uuid"}


def is_inside(path, folder):
    return (os.path.abspath(path) + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def is_package_path(path):
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


class Imports:
    """An import finder that prefers what is installed: for every name at first, and later for the runner's."""

    def __init__(self, job):
        self.root = os.getcwd()
        self.python_path = job["pythonPath"]
        self.sources = [self.root] + [os.path.abspath(path) for path in self.python_path]
        # The first entry holds these scripts. An editable install puts folders of the tree among the others.
        self.installed = sys.path[:1] + [path for path in sys.path[1:] if self.holds_packages(path)]
        self.pinned = set(RUNNER_NAMES)
        self.own = set()
        self.starting = True

    def holds_packages(self, path):
        prefixes = [prefix for prefix in (sys.prefix, sys.base_prefix) if is_inside(path, prefix)]
        if is_inside(path, self.root):
            return any(is_inside(prefix, self.root) and prefix != self.root for prefix in prefixes)
        return bool(prefixes) or is_package_path(path)

    def is_installed(self, name):
        return PathFinder.find_spec(name, self.installed) is not None

    def remove_bytecode(self):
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

    def start(self):
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.path[:] = self.sources + sys.path[1:]
        if self.python_path:
            os.environ["PYTHONPATH"] = os.pathsep.join(self.python_path)

    def find_spec(self, name, path=None, target=None):
        if path is not None or name in self.own or not (self.starting or name in self.pinned):
            return None
        spec = PathFinder.find_spec(name, self.installed)
        return spec if spec and spec.origin else None

    def hand_over(self):
        """Ends the start. The runner may have loaded a released copy of the project itself: the tree's must be tested."""
        self.starting = False
        sources = [path for path in sys.path if path not in self.installed]
        for name, module in list(sys.modules.items()):
            if "." in name or name in self.pinned:
                continue
            if name in SHADOWABLE or is_package_path(getattr(module, "__file__", None) or ""):
                spec = PathFinder.find_spec(name, sources)
                if spec and spec.origin:
                    for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
                        del sys.modules[loaded]
