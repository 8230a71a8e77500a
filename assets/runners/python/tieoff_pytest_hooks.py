"""pytest plugins that select the tests and report on them."""

import os
import signal

import pytest


def describe_load_error(reporter, error):
    if type(error).__name__ == "ConftestImportFailure":
        cause = getattr(error, "cause", None) or error.excinfo[1]
        return "%s does not load: %s" % (reporter.relative(error.path), reporter.describe(cause))
    if isinstance(error, pytest.Collector.CollectError) and error.__cause__:
        error = error.__cause__
    return reporter.describe(error)


def identify(reporter, item):
    """pytest's ids start at its rootdir, which may not be the suite's folder."""
    file = reporter.relative(item.path)
    _, separator, name = item.nodeid.partition("::")
    return {"id": file + separator + name, "file": file}


class Collection:
    def __init__(self, job, reporter):
        self.reporter = reporter
        self.all = job["all"]
        self.files = dict.fromkeys(os.path.join(reporter.root, file) for file in job["files"])
        self.only = set(job.get("tests") or [])
        self.visited = set()
        self.selected = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session):
        # Changed only now, so that the files don't decide which settings apply.
        config = session.config
        own = [arg for arg in config.args if self.all and self.is_needed(config, arg)]
        config.args = own + list(self.files)
        yield

    def is_needed(self, config, arg):
        path = os.path.abspath(str(arg).partition("::")[0])
        return path not in self.files and (config.option.pyargs or os.path.exists(path))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector):
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        file = self.reporter.relative(collector.path) if os.path.isfile(collector.path) else None
        key = (type(collector), str(collector.path))
        repeated = is_file and key in self.visited and str(collector.path) in self.files
        if is_file:
            self.visited.add(key)
            self.reporter.emit("loading", file=file)
            collector.collect = list if repeated else surviving_exit(collector.collect)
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
    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in unique(items) if not self.only or identify(self.reporter, item)["id"] in self.only]
        self.selected = [item for item in items if str(item.path) in self.files]
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session):
        kept = set(map(id, session.items))
        left_out = [item for item in self.selected if id(item) not in kept]
        for item in list(session.items) + left_out:
            self.reporter.emit("collected", test=id(item), **identify(self.reporter, item))
        for item in left_out:
            self.reporter.emit("result", test=id(item), outcome="skipped", message="Deselected by the project's settings.")


def unique(items):
    """Paths that overlap yield a test twice."""
    first = {}
    for item in items:
        # Old versions of pytest can give two cases of one test the same id.
        case = tuple(item.callspec.indices.items()) if hasattr(item, "callspec") else None
        first.setdefault((type(item), str(item.path), item.nodeid, case), item)
    return list(first.values())


def surviving_exit(collect):
    """pytest would let `sys.exit` in one file end the whole run."""

    def guarded():
        try:
            return list(collect() or [])
        except SystemExit as error:
            raise pytest.Collector.CollectError("SystemExit") from error

    return guarded


class TimeLimit:
    """With TIEOFF_TEST_SECONDS set, a test that hangs fails by itself, and the others still run."""

    def __init__(self):
        self.seconds = float(os.environ.get("TIEOFF_TEST_SECONDS") or 0)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self):
        # Processor time does not run out sooner on a busy machine. The clock is for tests that only wait.
        timers = [(signal.ITIMER_PROF, signal.SIGPROF, 1), (signal.ITIMER_REAL, signal.SIGALRM, 4)] if self.seconds else []
        before = [signal.signal(number, self.expire) for _, number, _ in timers]
        for timer, _, factor in timers:
            signal.setitimer(timer, self.seconds * factor)
        yield
        for (timer, number, _), handler in zip(timers, before):
            signal.setitimer(timer, 0)
            signal.signal(number, handler or signal.SIG_DFL)

    def expire(self, *_):
        pytest.fail("The test did not finish within its time limit.", pytrace=False)


class Results:
    def __init__(self, reporter):
        self.reporter = reporter
        self.retried = False
        self.begin_attempt()

    def begin_attempt(self):
        self.failures = []
        self.skips = []
        self.passed = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item):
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
        self.reporter.emit("result", test=id(item), outcome=result, message="\n".join(dict.fromkeys(messages)))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self):
        self.retried = self.retried or bool(self.failures)
        self.begin_attempt()
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call):
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        # The exception decides, even where something has turned the report into a pass.
        if call.excinfo is not None and not report.skipped:
            unknown_fixture = getattr(report.longrepr, "errorstring", "").partition("\n")[0]
            self.failures.append(unknown_fixture or self.reporter.describe(call.excinfo.value))

    def pytest_runtest_logreport(self, report):
        if report.outcome == "rerun":
            self.retried = True
        elif report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            if not self.failures:
                self.failures.append(crash.message if crash else str(report.longrepr))
        elif hasattr(report, "wasxfail"):
            self.skips.append("Expected to fail" + (": " + report.wasxfail if report.wasxfail else "."))
        elif report.skipped:
            self.skips.append(report.longrepr[2] if isinstance(report.longrepr, tuple) else "Skipped.")
        elif report.when == "call" and report.passed:
            self.passed = True
