"""Finds the values behind a failed assertion whose message leaves them out."""

from __future__ import annotations

import ast
import inspect
import linecache
import os
import re

from tieoff_imports import is_inside, is_package_path
from tieoff_operands import LEFT, OPERATOR, RIGHT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import TracebackType

SECRET_NAME = re.compile(r"secret|passw|pwd|credential|environ|(api|access|private|auth)_?(key|token)|^token$", re.I)
MOST_VALUES = 6
LONGEST_VALUE = 400
MISSING = object()


def describe_values(error: BaseException, message: str, root: str) -> list[str]:
    """Lines to put under the message of a failed assertion. They hold names and values, and no source."""
    is_assertion = isinstance(error, AssertionError) or type(error).__name__ == "Failed"
    is_explained_by_pytest = re.search(r"^assert (?!(False|None|not True)$)", message, re.M)
    if not is_assertion or is_explained_by_pytest:
        return []
    try:
        place = innermost_in_project(error.__traceback__, root)
        return values_at(place, message) if place else []
    except Exception:
        # The failure must be reported, whatever the test has mocked.
        return []


def innermost_in_project(trace: TracebackType | None, root: str) -> TracebackType | None:
    found = None
    while trace:
        path = trace.tb_frame.f_code.co_filename
        if is_inside(path, root) and not is_package_path(path) and os.path.isfile(path):
            found = trace
        trace = trace.tb_next
    return found


def values_at(place: TracebackType, message: str) -> list[str]:
    code, variables = place.tb_frame.f_code, place.tb_frame.f_locals
    tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    names = list(names_deciding(tree, place.tb_lineno))
    lines = []
    if OPERATOR in variables and not any(SECRET_NAME.search(name) for name in names):
        lines.append("compared: %s %s %s" % (show(variables[LEFT]), variables[OPERATOR], show(variables[RIGHT])))
    # A helper's arguments tell which case it was checking. A test's own are its fixtures.
    if not code.co_name.startswith("test"):
        names += code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    # A table may hold a sealed test's other cases, and the comparison has the entry that matters.
    tables = set(tables_at(tree, place.tb_lineno)) if OPERATOR in variables else set()
    for name in dict.fromkeys(names):
        value = MISSING if SECRET_NAME.search(name) or name in tables else look_up(name, variables)
        if is_data(value) and show(value) not in message:
            lines.append("%s: %s" % (name, show(value)))
    return lines[:MOST_VALUES]


def tables_at(tree: ast.AST, line: int) -> Iterator[str | None]:
    """What the statement at a line looks something up in, and what the loops around it go through."""
    for node in ast.walk(tree):
        if not isinstance(node, ast.stmt) or not node.lineno <= line <= (getattr(node, "end_lineno", 0) or 0):
            continue
        if isinstance(node, ast.For):
            yield from names_in(node.iter)
        elif not hasattr(node, "body"):
            yield from (dotted_name(each.value) for each in ast.walk(node) if isinstance(each, ast.Subscript))


def names_deciding(parent: ast.AST, line: int) -> Iterator[str]:
    """The names in the statement at a line, and in the conditions that lead to it."""
    statements = [node for node in ast.iter_child_nodes(parent) if isinstance(node, (ast.stmt, ast.ExceptHandler))]
    begun = [node for node in statements if node.lineno <= line]
    if not begun or isinstance(parent, ast.If):
        yield from names_in(parent.test if isinstance(parent, ast.If) else parent)
    if begun:
        yield from names_deciding(begun[-1], line)


def names_in(node: ast.AST) -> Iterator[str]:
    """Variables and their attributes, such as `response.status`. Of a method that is called, its object."""
    name = dotted_name(node)
    if name:
        yield name
        return
    for child in ast.iter_child_nodes(node):
        is_method = isinstance(node, ast.Call) and child is node.func and isinstance(child, ast.Attribute)
        if not isinstance(child, ast.stmt):
            yield from names_in(getattr(child, "value", child) if is_method else child)


def dotted_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = dotted_name(node.value)
        return owner and owner + "." + node.attr
    return node.id if isinstance(node, ast.Name) else None


def look_up(name: str, variables: dict[str, object]) -> object:
    """Runs no property, since that could change what later tests find."""
    first, *attributes = name.split(".")
    value = MISSING if name in ("self", "cls") else variables.get(first, MISSING)
    for attribute in attributes:
        value = inspect.getattr_static(value, attribute, MISSING)
    return value


def is_data(value: object) -> bool:
    has_repr = type(value).__repr__ is not object.__repr__
    return has_repr and not (callable(value) or inspect.ismodule(value) or inspect.isdatadescriptor(value))


def show(value: object) -> str:
    try:
        text = "<the environment>" if value is os.environ else " ".join(repr(value).splitlines())
    except Exception:
        return "<%s>" % type(value).__name__
    if len(text) <= LONGEST_VALUE:
        return text
    # Half of a secret would no longer be recognised and masked, so the cut falls between words where it can.
    return re.sub(r"(?<=[^\w+/=.-])[\w+/=.-]{1,200}$", "", text[:LONGEST_VALUE]) + "…"
