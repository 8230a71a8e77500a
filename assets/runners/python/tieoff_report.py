"""Writes each event as a line of JSON when it happens, so that a run that is cut short still has a report."""

from __future__ import annotations

import contextlib
import doctest
import functools
import os
import re
import sys
import unittest

# Bound now, because tests mock such things.
from json import dumps
from os import getpid, write

from tieoff_imports import is_inside, is_package_path
from tieoff_values import describe_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tieoff_types import Job

TEST_CODE = re.compile(r"(^|/)(conftest|tests?|testing|test_[^/]*|[^/]*_tests?)(\.py$|/)")


class Reporter:
    def __init__(self, job: Job) -> None:
        self.root = os.getcwd()
        self.pid = getpid()
        self.file = os.open(job["report"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.watched: list[tuple[type | ModuleType, dict[str, object]]] = []
        self.watch(unittest.TestCase, unittest.TestResult, unittest.case._Outcome)  # pyright: ignore[reportAttributeAccessIssue]

    def emit(self, event: str, **fields: object) -> None:
        # A child that a test forked may run on into the runner.
        if getpid() == self.pid:
            write(self.file, (dumps(dict(fields, event=event)) + "\n").encode("ascii"))

    def mark_output(self, key: object) -> None:
        """Tells apart what each test prints, where nothing captures it. See src/runners/common/marked-output.ts."""
        for number, stream in ((1, sys.__stdout__), (2, sys.__stderr__)):
            # A test may have closed it.
            with contextlib.suppress(OSError, ValueError):
                if stream:
                    stream.flush()
                write(number, ("\x1etieoff:%s\x1f" % key).encode("ascii"))

    def relative(self, path: str | os.PathLike[str]) -> str:
        path = str(path)
        return path[len(self.root) + 1 :] if path.startswith(self.root + os.sep) else os.path.relpath(path, self.root)

    def problem(self, file: str | None, message: str) -> None:
        self.emit("problem", file=file, message=message)

    def watch(self, *owners: type | ModuleType) -> None:
        """Remembers the members of these classes and modules, so that `finish` can report any that were replaced."""
        self.watched += [(owner, dict(vars(owner))) for owner in owners]

    def finish(self, succeeded: bool) -> None:
        for owner, before in self.watched:
            for name, value in before.items():
                now = vars(owner).get(name)
                file = self.source_file_of(now) if now is not value else None
                if file:
                    message = "%s replaces %s.%s, a part of the test runner." % (file, owner.__name__, name)
                    self.emit("tampered", message=message)
        self.emit("finished", succeeded=succeeded)

    def source_file_of(self, value: object) -> str | None:
        inner = getattr(value, "__func__", value)
        if isinstance(inner, (functools.partial, functools.partialmethod)):
            inner = inner.func
        code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
        if code is None or not os.path.isabs(code.co_filename) or not is_inside(code.co_filename, self.root):
            return None
        file = self.relative(code.co_filename)
        return None if is_package_path(file) or TEST_CODE.search(file) else file

    def describe_failure(self, error: BaseException | None) -> str:
        """Why a test failed, with the values that an assertion's own message leaves out."""
        message = self.describe(error)
        return "\n".join([message] + (describe_values(error, message, self.root) if error else []))

    def describe(self, error: BaseException | None) -> str:
        """An exception in words, with no trace and no source."""
        name = type(error).__name__
        if isinstance(error, SyntaxError) and error.filename:
            return "%s: %s (%s, line %s)" % (name, error.msg, error.filename, error.lineno)
        if isinstance(error, doctest.DocTestFailure):
            return "Expected:\n%sGot:\n%s" % (error.example.want, error.got)
        if isinstance(error, doctest.UnexpectedException):
            return self.describe(error.exc_info[1])
        if name in ("MultipleDoctestFailures", "ExceptionGroup", "BaseExceptionGroup"):
            return "\n".join(map(self.describe, getattr(error, "failures", None) or getattr(error, "exceptions", ())))
        try:
            text = str(error)
        except Exception:
            text = ""
        if text.startswith("Failed doctest test"):
            comparison = re.findall(r"^(?:Expected|Got)\b.*(?:\n {4}.*)*", text, re.M)
            return "\n".join(comparison) or "A doctest raised an error."
        if isinstance(error, AssertionError) and text.startswith("assert "):
            return text
        return name + ": " + text if text else name
