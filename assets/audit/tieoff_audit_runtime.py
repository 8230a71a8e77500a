"""What instrumented code calls. One round is one test file, in a process of its own, with one mutant switched on or none."""

import builtins
import sys


class Stopped(BaseException):
    """Ends a test that would not end. `except Exception` does not catch it."""


class Sighting:
    def __init__(self):
        self.reach = set()
        self.assertions = set()
        self.definition = None

    def add(self, other):
        self.reach |= other.reach
        self.assertions |= other.assertions

    def fields(self):
        return {"reach": list(self.reach), "assertions": list(self.assertions)}


class Runtime:
    def __init__(self):
        self.mutant = None
        self.traces = True
        self.turns = 0
        self.most_turns = sys.maxsize
        self.witness = Sighting()
        builtins._tieoff_on, builtins._tieoff_note, builtins._tieoff_value = self.on, self.note, self.value

    def on(self, id):
        # Counting turns finds an endless loop however busy the machine is.
        self.turns += 1
        if self.turns > self.most_turns:
            raise Stopped("tieoff: endless loop")
        if self.traces:
            self.witness.reach.add(id)
        return id == self.mutant

    def note(self, what, id=0):
        if what == "turn":
            self.on(-1)
        elif what == "check":
            self.witness.assertions.add(id)
        elif self.witness.definition is None:
            self.witness.definition = id

    def value(self, id, value):
        kind = type(value)
        if kind is bool:
            return not value if self.on(id) else value
        if kind is int or kind is float:
            return value + 1 if self.on(id + 1) else value
        if kind is str:
            return value + "?" if self.on(id + 2) else value
        return value * 2 if kind is list and value and self.on(id + 3) else value
