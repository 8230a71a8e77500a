"""A pytest plugin that plays rounds, each in a fork: after collection, or before it for a mutant that runs on import."""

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
from tieoff_audit_runtime import Runtime, Sighting, Stopped

# A pytest that a test starts is not part of the audit.
os.environ["PYTEST_PLUGINS"] = os.environ["PYTEST_PLUGINS"].replace("tieoff_audit", "").strip(",")
with open(os.path.join(os.path.dirname(__file__), "job.json"), encoding="utf-8") as file:
    JOB = json.load(file)
LOG = os.open(JOB["log"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
# Every round loads the same text, so what the first compiles serves the rest.
sys.dont_write_bytecode = False

runtime = Runtime()
playing = None
errors = []
# By name, what the fixtures that several tests share have reached.
shared = {}


def log(kind, **fields):
    write(LOG, (dumps(dict(fields, type=kind, round=playing["id"])) + "\n").encode("ascii"))


def fork_for(rounds):
    """Returns true in each child, and false in the parent once all have ended."""
    global playing
    for playing in rounds:
        log("begin")
        child = os.fork()
        if child == 0:
            runtime.mutant, runtime.traces = playing.get("mutant"), playing["traces"]
            runtime.most_turns = playing.get("mostTurns", sys.maxsize)
            return True
        status = os.waitpid(child, 0)[1]
        if status:
            log("unloadable", message="Python ended in the middle of this file, with status %d." % status)
    playing = None
    return False


fork_for([each for each in JOB["rounds"] if each["isEarly"]])


def pytest_collection(session):
    if playing:
        session.config.args = [playing["file"]]


def pytest_collectreport(report):
    if playing and report.failed:
        log("unloadable", message=str(report.longrepr).strip().splitlines()[-1].lstrip("E "))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    if not playing and not fork_for([each for each in JOB["rounds"] if not each["isEarly"]]):
        return True
    try:
        outside, turns = runtime.witness, runtime.turns
        only = playing.get("names") and set(playing["names"])
        items = [item for item in session.items if str(item.path) == playing["file"] and not is_canary(item)]
        items = [item for item in items if not only or name_of(item) in only]
        for item, following in zip(items, items[1:] + [None]):
            play(item, following)
        log("end", turns=turns, **outside.fields())
    finally:
        _exit(0)


def is_canary(item):
    """The runner's helpers plant a test that must fail, which is none of the project's."""
    return getattr(getattr(item, "function", None), "__module__", None) == "tieoff_canary"


def name_of(item):
    return item.nodeid.partition("::")[2]


def play(item, following):
    # Nobody reads pytest's account of a failure, which costs more than most tests.
    item.repr_failure = item._repr_failure_py = lambda *args, **options: "failed"
    witness = runtime.witness = Sighting()
    runtime.turns = 0
    del errors[:]
    began, starved = perf_counter(), starved_seconds()
    set_alarm(JOB.get("limitMs", 0) / 1000)
    reports = runtestprotocol(item, log=False, nextitem=following)
    set_alarm(0)
    seconds = perf_counter() - began
    for name in getattr(item, "fixturenames", []):
        witness.add(shared.get(name, witness))
    outcome, message = outcome_of(reports)
    facts = {"ms": seconds * 1000, "turns": runtime.turns, "looped": runtime.turns > runtime.most_turns}
    facts["starved"] = seconds > 0.1 and starved_seconds() - starved > seconds / 2
    if runtime.traces:
        facts.update(witness.fields(), definition=witness.definition)
    log("test", name=name_of(item), outcome=outcome, message=message, **facts)


def outcome_of(reports):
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


def text_of(error):
    try:
        return str(error)[:1000]
    except Exception:
        return ""


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call):
    outcome = yield
    if call.excinfo is not None and not outcome.excinfo and not outcome.get_result().skipped:
        errors.append(call.excinfo.value)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef):
    witness = runtime.witness
    if fixturedef.scope != "function":
        runtime.witness = shared.setdefault(fixturedef.argname, Sighting())
    yield
    runtime.witness = witness


def set_alarm(seconds):
    def stop(*_):
        raise Stopped("tieoff: timed out")

    if JOB.get("limitMs"):
        signal.signal(signal.SIGALRM, stop)
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)


def starved_seconds():
    """How long this thread has been kept waiting for a processor, where the system says."""
    try:
        file = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        text = os.read(file, 200)
        os.close(file)
        return int(text.split()[1]) / 1e9
    except Exception:
        return 0
