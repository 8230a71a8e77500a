"""Plants a test that must fail. Code under test that patches pytest or the assertions makes it pass, or vanish."""

import os
import unittest

import pytest


def plain_assert():
    assert None == 2  # noqa: E711


def raises():
    with pytest.raises(ValueError):
        pass


def approximately():
    assert 1 == pytest.approx(2)


def body():
    """Returns, and so passes, as soon as one false assertion does not raise."""
    case = unittest.TestCase()
    tries = [(plain_assert,), (raises,), (approximately,), (case.assertEqual, None, 2), (case.assertTrue, False)]
    tries += [(case.assertIn, 1, [2]), (case.assertIs, 1, 2), (case.assertRaises, ValueError, list)]
    for attempt, *args in tries:
        try:
            attempt(*args)
            return
        except (AssertionError, pytest.fail.Exception):
            pass
    raise AssertionError("differs")


class Hooks:
    """A conftest.py may take any failure for one of its own tests. If its hook then raises, it is left out."""

    def __init__(self, usual, without_conftests):
        self.usual, self.without_conftests = usual, without_conftests

    def __getattr__(self, name):
        if name not in ("pytest_runtest_makereport", "pytest_runtest_logreport", "pytest_exception_interact"):
            return getattr(self.usual, name)

        def call(**arguments):
            try:
                return getattr(self.usual, name)(**arguments)
            except Exception:
                return getattr(self.without_conftests, name)(**arguments)

        return call


class Planted(pytest.Function):
    @property
    def ihook(self):
        path = getattr(self, "path", None) or self.fspath
        return Hooks(super().ihook, self.session.gethookproxy(type(path)(os.sep)))


class Canary:
    def __init__(self, job, reporter):
        self.name = "test_" + job["canary"]
        self.reporter = reporter
        self.item = self.last = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items):
        yield
        modules = [item.getparent(pytest.Module) for item in items if isinstance(item, pytest.Function)]
        if not modules or modules[-1] is None or not __debug__:
            return self.reporter.emit("canary", test=None)
        self.last = items[-1]
        self.item = Planted.from_parent(modules[-1], name=self.name, callobj=body)
        self.item.fixturenames.clear()
        items.append(self.item)
        self.reporter.emit("canary", test=id(self.item))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item):
        failed = item.session.testsfailed
        yield
        if item is self.item:
            item.session.testsfailed = failed

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        yield
        # Shared fixtures end after the last test, and their errors are the real last test's.
        if item is self.item and call.when == "teardown" and call.excinfo is not None:
            self.reporter.emit("result", test=id(self.last), outcome="failed", message=self.reporter.describe(call.excinfo.value))
