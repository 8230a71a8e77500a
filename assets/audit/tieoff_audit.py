"""A pytest plugin that runs each round in a fork: after collection, or before it for a mutant that runs on import."""

from __future__ import annotations

import json
import os
import signal
import sys

# Bound now, because tests mock such things.
from json import dumps
from os import _exit, write
from time import perf_counter

import pytest
from _pytest.runner import runtestprotocol
from tieoff_audit_runtime import Coverage, Runtime, Stopped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tieoff_types import AuditJob, AuditRound, HookWrapper

# A pytest that a test starts is not part of the audit.
os.environ["PYTEST_PLUGINS"] = os.environ["PYTEST_PLUGINS"].replace("tieoff_audit", "").strip(",")
with open(os.path.join(os.path.dirname(__file__), "job.json"), encoding="utf-8") as file:
    JOB: AuditJob = json.load(file)
LOG = os.open(JOB["log"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
# Every round loads the same text, so what the first compiles serves the rest.
sys.dont_write_bytecode = False

runtime = Runtime()
current_round: AuditRound | None = None
errors: list[BaseException] = []
# By name, what the fixtures that several tests share have reached.
fixture_coverage: dict[str, Coverage] = {}


def log(kind: str, **fields: object) -> None:
    assert current_round
    write(LOG, (dumps(dict(fields, type=kind, round=current_round["id"])) + "\n").encode("ascii"))


def fork_for(rounds: list[AuditRound]) -> bool:
    """Returns true in each child, and false in the parent once all have ended."""
    global current_round
    for current_round in rounds:
        log("begin")
        child = os.fork()
        if child == 0:
            runtime.mutant, runtime.traces = current_round.get("mutant"), current_round["traces"]
            runtime.most_turns = current_round.get("mostTurns", sys.maxsize)
            return True
        status = os.waitpid(child, 0)[1]
        if status:
            log("unloadable", message="Python ended in the middle of this file, with status %d." % status)
    current_round = None
    return False


fork_for([each for each in JOB["rounds"] if each["isEarly"]])


def pytest_collection(session: pytest.Session) -> None:
    if current_round:
        session.config.args = [current_round["file"]]


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if current_round and report.failed:
        log("unloadable", message=str(report.longrepr).strip().splitlines()[-1].lstrip("E "))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool:
    if not current_round and not fork_for([each for each in JOB["rounds"] if not each["isEarly"]]):
        return True
    try:
        assert current_round
        outside, turns = runtime.coverage, runtime.turns
        only = set(current_round.get("names") or [])
        items = [item for item in session.items if str(item.path) == current_round["file"] and not is_canary(item)]
        items = [item for item in items if not only or name_of(item) in only]
        for item, following in zip(items, items[1:] + [None]):
            run_test(item, following)
        log("end", turns=turns, **outside.fields())
    finally:
        _exit(0)


def is_canary(item: pytest.Item) -> bool:
    """The canary is a test that tieoff's pytest plugin adds, so it is not one of the project's."""
    return getattr(getattr(item, "function", None), "__module__", None) == "tieoff_canary"


def name_of(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[2]


def run_test(item: pytest.Item, following: pytest.Item | None) -> None:
    # Nobody reads pytest's account of a failure, which costs more than most tests.
    item.repr_failure = item._repr_failure_py = lambda *args, **options: "failed"  # pyright: ignore[reportAttributeAccessIssue]
    coverage = runtime.coverage = Coverage()
    runtime.turns = 0
    del errors[:]
    began, waited = perf_counter(), seconds_waited_for_cpu()
    set_alarm(JOB.get("limitMs", 0) / 1000)
    reports = runtestprotocol(item, log=False, nextitem=following)
    set_alarm(0)
    seconds = perf_counter() - began
    for name in getattr(item, "fixturenames", []):
        coverage.add(fixture_coverage.get(name, coverage))
    outcome, message = outcome_of(reports)
    facts = {"ms": seconds * 1000, "turns": runtime.turns, "looped": runtime.turns > runtime.most_turns}
    facts["starved"] = seconds > 0.1 and seconds_waited_for_cpu() - waited > seconds / 2
    if runtime.traces:
        facts.update(coverage.fields(), definition=coverage.definition)
    log("test", name=name_of(item), outcome=outcome, message=message, **facts)


def outcome_of(reports: list[pytest.TestReport]) -> tuple[str, str]:
    if not errors and not any(report.failed for report in reports):
        return ("skipped" if any(report.skipped for report in reports) else "passed"), ""
    if not errors:
        return "crash", "pytest failed the test."
    error = errors[0]
    message = "%s: %s" % (type(error).__name__, text_of(error))
    if isinstance(error, Stopped):
        return "time-out", message
    asserts = isinstance(error, (AssertionError, pytest.fail.Exception))
    return ("assertion" if asserts else "crash"), message


def text_of(error: BaseException) -> str:
    try:
        return str(error)[:1000]
    except Exception:
        return ""


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> HookWrapper[pytest.TestReport]:
    outcome = yield
    if call.excinfo is not None and not outcome.excinfo and not outcome.get_result().skipped:
        errors.append(call.excinfo.value)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: pytest.FixtureDef[object]) -> HookWrapper[object]:
    coverage = runtime.coverage
    if fixturedef.scope != "function":
        runtime.coverage = fixture_coverage.setdefault(fixturedef.argname, Coverage())
    yield
    runtime.coverage = coverage


def set_alarm(seconds: float) -> None:
    def stop(*_: object) -> None:
        raise Stopped("tieoff: timed out")

    if JOB.get("limitMs"):
        signal.signal(signal.SIGALRM, stop)
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)


def seconds_waited_for_cpu() -> float:
    """How long this thread has been kept waiting for a processor, where the system says."""
    try:
        file = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        text = os.read(file, 200)
        os.close(file)
        return int(text.split()[1]) / 1e9
    except Exception:
        return 0
