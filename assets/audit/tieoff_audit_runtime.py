"""What instrumented code calls.

A round is one run of one test file, in a process of its own, with at most one mutant switched on.
"""

from __future__ import annotations

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal


class Stopped(BaseException):
    """Ends a test that would not end. `except Exception` does not catch it."""


class Coverage:
    """The mutants and the assertions that were executed, and the test function that was entered first."""

    def __init__(self) -> None:
        self.reach: set[int] = set()
        self.assertions: set[int] = set()
        self.definition: int | None = None

    def add(self, other: Coverage) -> None:
        self.reach |= other.reach
        self.assertions |= other.assertions

    def fields(self) -> dict[str, list[int]]:
        return {"reach": list(self.reach), "assertions": list(self.assertions)}


class Runtime:
    def __init__(self) -> None:
        self.mutant: int | None = None
        self.traces = True
        self.turns = 0
        self.most_turns = sys.maxsize
        self.coverage = Coverage()
        builtins.__dict__.update(_tieoff_on=self.on, _tieoff_note=self.note, _tieoff_value=self.value)

    def on(self, id: int) -> bool:
        # A turn is a call from instrumented code. Counting them finds an endless loop however busy the machine is.
        self.turns += 1
        if self.turns > self.most_turns:
            raise Stopped("tieoff: endless loop")
        if self.traces:
            self.coverage.reach.add(id)
        return id == self.mutant

    def note(self, what: Literal["turn", "check", "enter"], id: int = 0) -> None:
        if what == "turn":
            self.on(-1)
        elif what == "check":
            self.coverage.assertions.add(id)
        elif self.coverage.definition is None:
            self.coverage.definition = id

    def value(self, id: int, value: object) -> object:
        if type(value) is bool:
            return not value if self.on(id) else value
        if type(value) is int or type(value) is float:
            return value + 1 if self.on(id + 1) else value
        if type(value) is str:
            return value + "?" if self.on(id + 2) else value
        return value * 2 if type(value) is list and value and self.on(id + 3) else value
