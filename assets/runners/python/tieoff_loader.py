"""Finds and loads TestCase classes for unittest and Django, file by file, so that one bad file hides no other."""

import importlib
import importlib.util
import os
import sys
import unittest
from fnmatch import fnmatch

from tieoff_imports import is_inside

DEFAULT_PATTERN = "test*.py"


def flatten(suite):
    if isinstance(suite, unittest.BaseTestSuite):
        return [test for each in suite for test in flatten(each)]
    return [suite]


def is_package(folder):
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def package_base(folder):
    """The nearest folder, from this one up, that is not a package."""
    return package_base(os.path.dirname(folder)) if is_package(folder) else folder


class Loader(unittest.TestLoader):
    def __init__(self, job, reporter):
        super().__init__()
        self.reporter = reporter
        self.selected = [os.path.join(reporter.root, file) for file in job["files"]]
        self.bases = set(map(os.path.abspath, sys.path))
        self.visited = set()
        self.seen = set()
        # By the id of each test: the test, kept so that its id stays its own, and its file.
        self.files = {}
        # Whether to enter a folder such as tests/ although it has no __init__.py.
        self.enters_plain_folders = False

    def load_selected(self):
        return self.suiteClass([self.load_file(path, DEFAULT_PATTERN) for path in self.selected])

    def discover(self, start_dir, pattern=DEFAULT_PATTERN, top_level_dir=None):
        if not os.path.isdir(start_dir):
            module = importlib.import_module(start_dir)
            start_dir = next(iter(getattr(module, "__path__", [])), None) or os.path.dirname(module.__file__)
        top = os.path.abspath(top_level_dir or package_base(os.path.abspath(start_dir)))
        if top not in sys.path:
            sys.path.insert(0, top)
        return self.suiteClass(self.load_folder(os.path.abspath(start_dir), pattern or DEFAULT_PATTERN))

    def load_folder(self, folder, pattern):
        tests = []
        start = os.path.join(folder, "__init__.py")
        if is_package(folder) and start not in self.visited and folder != self.reporter.root:
            # A package with the name of one that is already loaded, such as unittest, cannot be imported.
            if getattr(sys.modules.get(self.name_of(start)), "__file__", start) != start:
                return tests
            tests.append(self.load_file(start, pattern))
            if hasattr(sys.modules.get(self.name_of(start)), "load_tests"):
                return tests
        for name in sorted(os.listdir(folder)):
            path = os.path.join(folder, name)
            if os.path.isfile(path):
                if fnmatch(name, pattern) and name.endswith(".py") and name[:-3].isidentifier():
                    tests.append(self.load_file(path, pattern))
            elif not os.path.islink(path) and (is_package(path) or self.is_plain_test_folder(path)):
                tests += self.load_folder(path, pattern)
        return tests

    def is_plain_test_folder(self, path):
        first, *rest = self.reporter.relative(path).split(os.sep)
        is_data = any(name.startswith((".", "_")) or name in ("data", "fixtures", "testdata") for name in rest)
        return self.enters_plain_folders and first in ("test", "tests") and not is_data and os.path.isdir(path)

    def name_of(self, path):
        base = package_base(os.path.dirname(path))
        if base not in self.bases or not is_inside(base, self.reporter.root):
            # Both `import helpers` and `from . import helpers` work in a folder that is not a package.
            if base not in sys.path and is_inside(base, self.reporter.root):
                sys.path.insert(1, base)
            if base == os.path.dirname(path) or not is_inside(base, self.reporter.root):
                base = self.reporter.root
        name = os.path.splitext(os.path.relpath(path, base))[0].replace(os.sep, ".")
        return name[: -len(".__init__")] if name.endswith(".__init__") else name

    def import_file(self, path):
        """Imports this very file, whatever else answers to its name."""
        name = self.name_of(path)
        try:
            spec = importlib.util.find_spec(name)
        except ModuleNotFoundError as error:
            if not (name + ".").startswith("%s." % error.name):
                raise
            spec = None
        except (ImportError, ValueError):
            if not name.startswith("."):
                raise
            spec = None
        if spec and spec.origin and os.path.realpath(spec.origin) == os.path.realpath(path):
            return importlib.import_module(name)
        spec = importlib.util.spec_from_file_location(name, path)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def load_file(self, path, pattern):
        if path in self.visited:
            return self.suiteClass()
        self.visited.add(path)
        return self.guarded(path, lambda: self.loadTestsFromModule(self.import_file(path), pattern=pattern))

    def loadTestsFromName(self, name, module=None):
        if module is not None:
            return super().loadTestsFromName(name, module)
        path = self.file_named(name)
        if path in self.selected:
            return self.load_file(path, DEFAULT_PATTERN)
        if path is None and os.path.exists(name):
            return self.suiteClass()
        return self.guarded(path, lambda: self.load_name(name, path))

    def load_name(self, name, path):
        if path:
            self.import_file(path)
        return super().loadTestsFromName(name)

    def file_named(self, name):
        parts = name.split(".")
        for length in range(len(parts), 0, -1):
            for base in sys.path:
                path = os.path.abspath(os.path.join(base, *parts[:length]) + ".py")
                if is_inside(path, self.reporter.root) and os.path.isfile(path):
                    return path
        return None

    def guarded(self, path, load):
        file = path and self.reporter.relative(path)
        self.reporter.emit("loading", file=file)
        try:
            tests = self.register(flatten(load()), path)
        except unittest.SkipTest as reason:
            tests = []
            self.reporter.problem(file, "Skipped as a whole: %s" % reason)
        except BaseException as error:
            tests = []
            self.reporter.problem(file, self.reporter.describe(error))
        self.reporter.emit("loading", file=None)
        return self.suiteClass(tests)

    def register(self, tests, path):
        """Gives each test its file, and drops those that another file has already brought."""
        kept, keys = [], set()
        for test in tests:
            if isinstance(test, unittest.loader._FailedTest):
                self.reporter.problem(path and self.reporter.relative(path), str(test._exception).strip().splitlines()[-1])
                continue
            if id(test) not in self.files:
                file = self.home_of(test, path)
                keys.add((file, test.id()))
                if (file, test.id()) in self.seen:
                    continue
                self.files[id(test)] = (test, file)
            kept.append(test)
        self.seen |= keys
        return kept

    def home_of(self, test, path=None):
        """A class that one test file imports from another belongs to the file that defines it."""
        defined = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        is_test_file = fnmatch(os.path.basename(defined), DEFAULT_PATTERN) or defined in self.selected
        if path is None or (is_test_file and is_inside(defined, self.reporter.root)):
            path = defined or self.reporter.root
        return self.reporter.relative(path)

    def identify(self, test):
        file = self.files[id(test)][1] if id(test) in self.files else self.home_of(test)
        owner = "%s.%s." % (type(test).__module__, type(test).__qualname__)
        name = test.id()
        if name.startswith(owner):
            name = type(test).__name__ + "::" + name[len(owner) :]
        return {"id": file + "::" + name, "file": file}
