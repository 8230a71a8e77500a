"""pytest plugins that select the tests and report on them."""

from __future__ import annotations

import os
import signal

import pytest
from _pytest.config import ConftestImportFailure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from tieoff_report import Reporter
    from tieoff_types import HookWrapper, Job, TestIdentity

    Collected = pytest.Item | pytest.Collector

LONGEST_OUTPUT = 100_000


def describe_load_error(reporter: Reporter, error: BaseException) -> str:
    if isinstance(error, ConftestImportFailure):
        # pytest 7 has `excinfo` in place of `cause`.
        cause = getattr(error, "cause", None) or error.excinfo[1]  # pyright: ignore[reportAttributeAccessIssue]
        return "%s does not load: %s" % (reporter.relative(error.path), reporter.describe(cause))
    if isinstance(error, pytest.Collector.CollectError) and error.__cause__:
        error = error.__cause__
    return reporter.describe(error)


def identify(reporter: Reporter, item: pytest.Item) -> TestIdentity:
    """pytest's ids start at its rootdir, which may not be the suite's folder."""
    file = reporter.relative(item.path)
    _, separator, name = item.nodeid.partition("::")
    return {"id": file + separator + name, "file": file}


class Collection:
    def __init__(self, job: Job, reporter: Reporter) -> None:
        self.reporter = reporter
        self.all = job["all"]
        self.files = dict.fromkeys(os.path.join(reporter.root, file) for file in job["files"])
        self.only = set(job.get("tests") or [])
        self.visited: set[tuple[type, str]] = set()
        self.selected: list[pytest.Item] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> HookWrapper[object]:
        # Changed only now, so that the files don't decide which settings apply.
        config = session.config
        configured = [arg for arg in config.args if self.all and self.is_needed(config, arg)]
        config.args = configured + list(self.files)
        yield

    def is_needed(self, config: pytest.Config, arg: str) -> bool:
        path = os.path.abspath(str(arg).partition("::")[0])
        return path not in self.files and (config.option.pyargs or os.path.exists(path))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> HookWrapper[pytest.CollectReport]:
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        file = self.reporter.relative(collector.path) if os.path.isfile(collector.path) else None
        key = (type(collector), str(collector.path))
        repeated = is_file and key in self.visited and str(collector.path) in self.files
        if is_file:
            self.visited.add(key)
            self.reporter.emit("loading", file=file)
            collector.collect = list if repeated else catching_exit(collector.collect)
        outcome = yield
        if is_file:
            del collector.collect
            self.reporter.emit("loading", file=None)
        report = None if outcome.excinfo else outcome.get_result()
        if report is not None and not report.passed:
            call = getattr(report, "call", None)
            error = call and call.excinfo and call.excinfo.value
            cause = describe_load_error(self.reporter, error) if error else "pytest could not collect it."
            if file is None:
                cause = "%s: %s" % (self.reporter.relative(collector.path), cause)
            if report.skipped:
                cause = "Skipped as a whole: " + cause.replace("Skipped: ", "")
            self.reporter.problem(file, cause)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> HookWrapper[None]:
        items[:] = [item for item in unique(items) if not self.only or identify(self.reporter, item)["id"] in self.only]
        self.selected = [item for item in items if str(item.path) in self.files]
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        kept = set(map(id, session.items))
        left_out = [item for item in self.selected if id(item) not in kept]
        for item in list(session.items) + left_out:
            self.reporter.emit("collected", test=id(item), **identify(self.reporter, item))
        message = "Deselected by the project's settings."
        for item in left_out:
            self.reporter.emit("result", test=id(item), outcome="skipped", message=message)


def unique(items: list[pytest.Item]) -> list[pytest.Item]:
    """Paths that overlap yield a test twice."""
    first = {}
    for item in items:
        # Old versions of pytest can give two cases of one test the same id.
        callspec = getattr(item, "callspec", None)
        case = tuple(callspec.indices.items()) if callspec else None
        first.setdefault((type(item), str(item.path), item.nodeid, case), item)
    return list(first.values())


def catching_exit(collect: Callable[[], Iterable[Collected]]) -> Callable[[], list[Collected]]:
    """pytest would let `sys.exit` in one file end the whole run."""

    def guarded() -> list[Collected]:
        try:
            return list(collect() or [])
        except SystemExit as error:
            raise pytest.Collector.CollectError("SystemExit") from error

    return guarded


class TimeLimit:
    """With TIEOFF_TEST_SECONDS set, a test that hangs fails by itself, and the others still run."""

    def __init__(self) -> None:
        self.seconds = float(os.environ.get("TIEOFF_TEST_SECONDS") or 0)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> HookWrapper[None]:
        # Processor time does not run out sooner on a busy machine. The clock is for tests that only wait.
        processor, clock = (signal.ITIMER_PROF, signal.SIGPROF, 1), (signal.ITIMER_REAL, signal.SIGALRM, 4)
        timers = [processor, clock] if self.seconds else []
        before = [signal.signal(number, self.expire) for _, number, _ in timers]
        for timer, _, factor in timers:
            signal.setitimer(timer, self.seconds * factor)
        yield
        for (timer, number, _), handler in zip(timers, before):
            signal.setitimer(timer, 0)
            signal.signal(number, handler or signal.SIG_DFL)

    def expire(self, *_: object) -> None:
        pytest.fail("The test did not finish within its time limit.", pytrace=False)


class Results:
    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter
        self.retried = False
        self.begin_attempt()

    def begin_attempt(self) -> None:
        self.failures: list[str] = []
        self.skips: list[str] = []
        self.passed = False
        self.output = ""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> HookWrapper[object]:
        self.retried = False
        self.begin_attempt()
        self.reporter.emit("running", test=id(item))
        outcome = yield
        if outcome.excinfo:
            return
        if self.failures:
            result, messages = "failed", self.failures
        elif self.skips:
            result, messages = "skipped", self.skips
        elif self.passed:
            result, messages = "flaky" if self.retried else "passed", []
        else:
            result, messages = "failed", ["The test was not called."]
        message = "\n".join(dict.fromkeys(messages))
        self.reporter.emit("result", test=id(item), outcome=result, message=message, output=self.output)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> HookWrapper[None]:
        self.retried = self.retried or bool(self.failures)
        self.begin_attempt()
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> HookWrapper[pytest.TestReport]:
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        # The exception decides, even where something has turned the report into a pass.
        if call.excinfo is not None and not report.skipped:
            unknown_fixture = getattr(report.longrepr, "errorstring", "").partition("\n")[0]
            self.failures.append(unknown_fixture or self.reporter.describe_failure(call.excinfo.value))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.outcome == "rerun":
            self.retried = True
        elif report.failed:
            # What fixtures printed matters only if they are what failed.
            captured = [text for title, text in report.sections if title.endswith(" " + str(report.when))]
            self.output = self.output or "\n".join(text.strip()[-LONGEST_OUTPUT:] for text in captured)
            crash = getattr(report.longrepr, "reprcrash", None)
            if not self.failures:
                self.failures.append(crash.message if crash else str(report.longrepr))
        elif hasattr(report, "wasxfail"):
            self.skips.append("Expected to fail" + (": " + report.wasxfail if report.wasxfail else "."))
        elif report.skipped:
            self.skips.append(report.longrepr[2] if isinstance(report.longrepr, tuple) else "Skipped.")
        elif report.when == "call" and report.passed:
            self.passed = True
