"""Adds the canary, a test that must fail. It passes or vanishes if the code under test patches pytest or assertions."""

from __future__ import annotations

import os
import unittest

import pytest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pluggy import HookRelay
    from tieoff_report import Reporter
    from tieoff_types import HookWrapper, PytestJob


def plain_assert() -> None:
    assert None == 2  # noqa: E711


def raises() -> None:
    with pytest.raises(ValueError):
        pass


def approximately() -> None:
    assert 1 == pytest.approx(2)


def body() -> None:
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


class ForgivingHooks:
    """A conftest.py may take any failure for one of its own tests. If its hook then raises, it is left out."""

    def __init__(self, usual: HookRelay, without_conftests: HookRelay) -> None:
        self.usual, self.without_conftests = usual, without_conftests

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name not in ("pytest_runtest_makereport", "pytest_runtest_logreport", "pytest_exception_interact"):
            return getattr(self.usual, name)

        def call(**arguments: object) -> object:
            try:
                return getattr(self.usual, name)(**arguments)
            except Exception:
                return getattr(self.without_conftests, name)(**arguments)

        return call


class CanaryItem(pytest.Function):
    @property
    def ihook(self) -> ForgivingHooks:  # pyright: ignore[reportIncompatibleMethodOverride]
        path = getattr(self, "path", None) or self.fspath
        return ForgivingHooks(super().ihook, self.session.gethookproxy(type(path)(os.sep)))


class Canary:
    def __init__(self, job: PytestJob, reporter: Reporter) -> None:
        self.name = "test_" + job["canary"]
        self.reporter = reporter
        self.item: pytest.Item | None = None
        self.last_real_item: pytest.Item | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> HookWrapper[None]:
        yield
        modules = [item.getparent(pytest.Module) for item in items if isinstance(item, pytest.Function)]
        if not modules or modules[-1] is None or not __debug__:
            return self.reporter.emit("canary", test=None)
        self.last_real_item = items[-1]
        self.item = CanaryItem.from_parent(modules[-1], name=self.name, callobj=body)
        self.item.fixturenames.clear()
        items.append(self.item)
        self.reporter.emit("canary", test=id(self.item))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> HookWrapper[object]:
        failed = item.session.testsfailed
        yield
        if item is self.item:
            item.session.testsfailed = failed

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> HookWrapper[pytest.TestReport]:
        yield
        # Shared fixtures end after the last test, and their errors are the real last test's.
        if item is self.item and call.when == "teardown" and call.excinfo is not None:
            message = self.reporter.describe(call.excinfo.value)
            self.reporter.emit("result", test=id(self.last_real_item), outcome="failed", message=message)
