"""Finds and loads TestCase classes for unittest and Django, file by file, so that one bad file hides no other."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import unittest
from fnmatch import fnmatch

from tieoff_imports import is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

    from tieoff_report import Reporter
    from tieoff_types import Job, TestIdentity

DEFAULT_PATTERN = "test*.py"


def flatten(suite: unittest.BaseTestSuite | unittest.TestCase) -> list[unittest.TestCase]:
    if isinstance(suite, unittest.BaseTestSuite):
        return [test for each in suite for test in flatten(each)]
    return [suite]


def is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def package_base(folder: str) -> str:
    """The nearest folder, from this one up, that is not a package."""
    return package_base(os.path.dirname(folder)) if is_package(folder) else folder


class Loader(unittest.TestLoader):
    suiteClass: type[unittest.TestSuite]  # pyright: ignore[reportIncompatibleMethodOverride]

    def __init__(self, job: Job, reporter: Reporter) -> None:
        super().__init__()
        self.reporter = reporter
        self.selected = [os.path.join(reporter.root, file) for file in job["files"]]
        self.bases = set(map(os.path.abspath, sys.path))
        self.visited: set[str] = set()
        self.seen: set[tuple[str, str]] = set()
        # Each test and its file, by `id(test)`. Holding the test keeps Python from reusing its id.
        self.files: dict[int, tuple[unittest.TestCase, str]] = {}
        # Whether to enter a folder such as tests/ although it has no __init__.py.
        self.enters_plain_folders = False

    def load_selected(self) -> unittest.TestSuite:
        return self.suiteClass([self.load_file(path, DEFAULT_PATTERN) for path in self.selected])

    def discover(
        self, start_dir: str, pattern: str | None = DEFAULT_PATTERN, top_level_dir: str | None = None
    ) -> unittest.TestSuite:
        if not os.path.isdir(start_dir):
            module = importlib.import_module(start_dir)
            start_dir = next(iter(getattr(module, "__path__", [])), None) or os.path.dirname(module.__file__ or "")
        top = os.path.abspath(top_level_dir or package_base(os.path.abspath(start_dir)))
        if top not in sys.path:
            sys.path.insert(0, top)
        return self.suiteClass(self.load_folder(os.path.abspath(start_dir), pattern or DEFAULT_PATTERN))

    def load_folder(self, folder: str, pattern: str) -> list[unittest.TestSuite]:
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

    def is_plain_test_folder(self, path: str) -> bool:
        first, *rest = self.reporter.relative(path).split(os.sep)
        is_data = any(name.startswith((".", "_")) or name in ("data", "fixtures", "testdata") for name in rest)
        return self.enters_plain_folders and first in ("test", "tests") and not is_data and os.path.isdir(path)

    def name_of(self, path: str) -> str:
        base = package_base(os.path.dirname(path))
        if base not in self.bases or not is_inside(base, self.reporter.root):
            # Both `import helpers` and `from . import helpers` work in a folder that is not a package.
            if base not in sys.path and is_inside(base, self.reporter.root):
                sys.path.insert(1, base)
            if base == os.path.dirname(path) or not is_inside(base, self.reporter.root):
                base = self.reporter.root
        name = os.path.splitext(os.path.relpath(path, base))[0].replace(os.sep, ".")
        return name[: -len(".__init__")] if name.endswith(".__init__") else name

    def import_file(self, path: str) -> ModuleType:
        """Imports this very file, even if another module has the same name."""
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
        assert spec and spec.loader, path + " is not a Python file"
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def load_file(self, path: str, pattern: str) -> unittest.TestSuite:
        if path in self.visited:
            return self.suiteClass()
        self.visited.add(path)
        return self.load_or_report(path, lambda: self.loadTestsFromModule(self.import_file(path), pattern=pattern))

    def loadTestsFromName(self, name: str, module: ModuleType | None = None) -> unittest.TestSuite:
        if module is not None:
            return super().loadTestsFromName(name, module)
        path = self.file_named(name)
        if path in self.selected:
            return self.load_file(path, DEFAULT_PATTERN)
        if path is None and os.path.exists(name):
            return self.suiteClass()
        return self.load_or_report(path, lambda: self.load_name(name, path))

    def load_name(self, name: str, path: str | None) -> unittest.TestSuite:
        if path:
            self.import_file(path)
        return super().loadTestsFromName(name)

    def file_named(self, name: str) -> str | None:
        parts = name.split(".")
        for length in range(len(parts), 0, -1):
            for base in sys.path:
                path = os.path.abspath(os.path.join(base, *parts[:length]) + ".py")
                if is_inside(path, self.reporter.root) and os.path.isfile(path):
                    return path
        return None

    def load_or_report(self, path: str | None, load: Callable[[], unittest.TestSuite]) -> unittest.TestSuite:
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

    def register(self, tests: list[unittest.TestCase], path: str | None) -> list[unittest.TestCase]:
        """Gives each test its file, and drops those that another file has already brought."""
        kept, keys = [], set()
        for test in tests:
            if isinstance(test, unittest.loader._FailedTest):  # pyright: ignore[reportAttributeAccessIssue]
                reason = str(test._exception).strip().splitlines()[-1]  # pyright: ignore[reportAttributeAccessIssue]
                self.reporter.problem(path and self.reporter.relative(path), reason)
                continue
            if id(test) not in self.files:
                file = self.file_of(test, path)
                keys.add((file, test.id()))
                if (file, test.id()) in self.seen:
                    continue
                self.files[id(test)] = (test, file)
            kept.append(test)
        self.seen |= keys
        return kept

    def file_of(self, test: unittest.TestCase, path: str | None = None) -> str:
        """A class that one test file imports from another belongs to the file that defines it."""
        defined = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        is_test_file = fnmatch(os.path.basename(defined), DEFAULT_PATTERN) or defined in self.selected
        if path is None or (is_test_file and is_inside(defined, self.reporter.root)):
            return self.reporter.relative(defined or self.reporter.root)
        return self.reporter.relative(path)

    def identify(self, test: unittest.TestCase) -> TestIdentity:
        file = self.files[id(test)][1] if id(test) in self.files else self.file_of(test)
        owner = "%s.%s." % (type(test).__module__, type(test).__qualname__)
        name = test.id()
        if name.startswith(owner):
            name = type(test).__name__ + "::" + name[len(owner) :]
        return {"id": file + "::" + name, "file": file}
