"""Reports on a unittest suite as it runs, whichever runner and result class run it."""

from __future__ import annotations

import re
import sys
import unittest

from tieoff_loader import flatten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from unittest import TestCase, TestResult, TestSuite

    from _typeshed import OptExcInfo
    from tieoff_loader import Loader
    from tieoff_report import Reporter
    from tieoff_types import Outcome


def observe_suites(reporter: Reporter, loader: Loader) -> list[TestSuite]:
    """Returns a list that gains each suite which runs to its end."""
    run = unittest.TestSuite.run
    active: list[Observer] = []
    ended: list[TestSuite] = []

    def observed_run(self: TestSuite, result: TestResult, *args: bool, **options: bool) -> TestResult:
        # Only the outermost suite is observed, and not those inside it or those that a test runs itself.
        if active:
            return run(self, result, *args, **options)
        active.append(Observer(reporter, loader, flatten(self), result))
        try:
            run(self, result, *args, **options)
        finally:
            active.pop()
        ended.append(self)
        return result

    unittest.TestSuite.run = observed_run
    return ended


def fixture_owners(kind: type) -> tuple[str, str]:
    """The names of the module and the class whose fixtures a test depends on."""
    return kind.__module__, kind.__module__ + "." + kind.__qualname__


class Observer:
    def __init__(self, reporter: Reporter, loader: Loader, tests: list[TestCase], result: TestResult) -> None:
        self.reporter = reporter
        self.tests = tests
        for test in tests:
            reporter.emit("collected", test=id(test), **loader.identify(test))
        result.failfast = False
        for name in vars(Observer):
            if name.startswith(("add", "start")):
                self.listen(result, name)

    def listen(self, result: TestResult, name: str) -> None:
        observe, original = getattr(self, name), getattr(result, name)

        def both(*args: object) -> object:
            observe(*args)
            returned = original(*args)
            # What the runner prints as a test starts or ends is no output of the test.
            if name != "addSubTest" or args[-1]:
                self.reporter.mark_output("+")
            return returned

        setattr(result, name, both)

    def tests_covered_by(self, test: TestCase) -> list[TestCase]:
        """The tests that an outcome is about: itself, a subtest's parent, or all under a class or module fixture."""
        if isinstance(test, unittest.TestCase):
            is_subtest = isinstance(test, unittest.case._SubTest)  # pyright: ignore[reportAttributeAccessIssue]
            return [test.test_case if is_subtest else test]  # pyright: ignore[reportAttributeAccessIssue]
        owner = re.sub(r"^\w+ \((.*)\)$", r"\1", test.id())
        return [each for each in self.tests if owner in fixture_owners(type(each))]

    def record(self, test: TestCase, outcome: Outcome, message: str = "") -> None:
        tests = self.tests_covered_by(test)
        for each in tests:
            self.reporter.emit("result", test=id(each), outcome=outcome, message=message)
        if outcome == "failed" and len(tests) == 1:
            self.reporter.mark_output(id(tests[0]))
        if not tests:
            self.reporter.problem(None, "%s: %s" % (test.id(), message))

    def startTest(self, test: TestCase) -> None:
        self.reporter.emit("running", test=id(test))

    def addSuccess(self, test: TestCase) -> None:
        self.record(test, "passed")

    def addError(self, test: TestCase, error: OptExcInfo) -> None:
        # The failure of a fixture that has no tests is a problem, which must read the same each time.
        describe = self.reporter.describe_failure if self.tests_covered_by(test) else self.reporter.describe
        self.record(test, "failed", describe(error[1]))

    addFailure = addError

    def addSubTest(self, test: TestCase, subtest: TestCase, error: OptExcInfo | None) -> None:
        if error is not None:
            parameters = subtest._subDescription()  # pyright: ignore[reportAttributeAccessIssue]
            # Older versions report a subtest only once the test has ended, when its variables have moved on.
            describe = self.reporter.describe_failure if sys.version_info >= (3, 11) else self.reporter.describe
            self.record(test, "failed", "%s %s" % (parameters, describe(error[1])))

    def addSkip(self, test: TestCase, reason: object) -> None:
        self.record(test, "skipped", str(reason))

    def addExpectedFailure(self, test: TestCase, error: OptExcInfo) -> None:
        self.record(test, "skipped", "Expected to fail.")

    def addUnexpectedSuccess(self, test: TestCase) -> None:
        self.record(test, "failed", "Passed, but is marked as an expected failure.")
