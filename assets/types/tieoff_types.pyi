"""Types for the Python helpers. They import these only under `TYPE_CHECKING`.

Each helper sets `TYPE_CHECKING = False` itself, since importing `typing` would slow down every test run.
"""

from collections.abc import Generator
from typing import Literal, TypedDict, TypeVar

from pluggy import Result
from typing_extensions import NotRequired, TypeAlias

_T = TypeVar("_T")

HookWrapper: TypeAlias = Generator[None, Result[_T], None]
"""A pytest hook with `hookwrapper=True`, around hooks that return `_T`."""

Outcome: TypeAlias = Literal["passed", "failed", "skipped", "flaky"]

class Job(TypedDict):
    """What src/runners/python writes to job.json."""

    runner: Literal["pytest", "unittest", "django"]
    args: list[str]
    all: bool
    files: list[str]
    tests: NotRequired[list[str]]
    pythonPath: list[str]
    report: str
    probe: NotRequired[bool]

class PytestJob(Job):
    plugins: list[str]
    canary: str

class TestIdentity(TypedDict):
    id: str
    file: str

class AuditRound(TypedDict):
    id: int
    file: str
    traces: bool
    isEarly: bool
    mutant: NotRequired[int]
    mostTurns: NotRequired[int]
    names: NotRequired[list[str]]

class AuditJob(TypedDict):
    """What src/audit writes to job.json."""

    log: str
    rounds: list[AuditRound]
    limitMs: NotRequired[int]
