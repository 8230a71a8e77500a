"""Reports on a unittest suite as it runs, whichever runner and result class run it."""

import re
import unittest

from tieoff_loader import flatten


def observe_suites(reporter, loader):
    """Returns a list that gains each suite which runs to its end."""
    run = unittest.TestSuite.run
    active, ended = [], []

    def observed_run(suite, result, *args, **options):
        # Inner suites, and those that a test runs for its own ends, are not the run.
        if active:
            return run(suite, result, *args, **options)
        active.append(Observer(reporter, loader, flatten(suite), result))
        try:
            run(suite, result, *args, **options)
        finally:
            active.pop()
        ended.append(suite)
        return result

    unittest.TestSuite.run = observed_run
    return ended


class Observer:
    def __init__(self, reporter, loader, tests, result):
        self.reporter = reporter
        self.tests = tests
        for test in tests:
            reporter.emit("collected", test=id(test), **loader.identify(test))
        result.failfast = False
        for name in vars(Observer):
            if name.startswith(("add", "start")):
                self.listen(result, name)

    def listen(self, result, name):
        own, theirs = getattr(self, name), getattr(result, name)

        def both(*args):
            own(*args)
            return theirs(*args)

        setattr(result, name, both)

    def concerned(self, test):
        """The tests that an outcome is about: itself, a subtest's parent, or all under a class or module fixture."""
        if isinstance(test, unittest.TestCase):
            return [test.test_case if isinstance(test, unittest.case._SubTest) else test]
        owner = re.sub(r"^\w+ \((.*)\)$", r"\1", test.id())
        names = lambda kind: (kind.__module__, kind.__module__ + "." + kind.__qualname__)  # noqa: E731
        return [each for each in self.tests if owner in names(type(each))]

    def record(self, test, outcome, message=""):
        tests = self.concerned(test)
        for each in tests:
            self.reporter.emit("result", test=id(each), outcome=outcome, message=message)
        if not tests:
            self.reporter.problem(None, "%s: %s" % (test.id(), message))

    def startTest(self, test):
        self.reporter.emit("running", test=id(test))

    def addSuccess(self, test):
        self.record(test, "passed")

    def addError(self, test, error):
        self.record(test, "failed", self.reporter.describe(error[1]))

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error is not None:
            self.record(test, "failed", "%s %s" % (subtest._subDescription(), self.reporter.describe(error[1])))

    def addSkip(self, test, reason):
        self.record(test, "skipped", str(reason))

    def addExpectedFailure(self, test, error):
        self.record(test, "skipped", "Expected to fail.")

    def addUnexpectedSuccess(self, test):
        self.record(test, "failed", "Passed, but is marked as an expected failure.")
