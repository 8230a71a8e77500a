"""Runs one expression, with any statements before it, and prints its value or its error."""

from __future__ import annotations

import ast
import builtins
import contextlib
import importlib
import sys
from types import ModuleType

from tieoff_project import Project
from tieoff_steady_repr import run_to_end, steady_repr, without_addresses

ATTRIBUTE = "_tieoff_attribute"
# Python 3.7 has no `await` outside a function.
ALLOW_AWAIT = getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0)
IS_COROUTINE = 0x80


def evaluate(project: Project, module: str | None, source: str, mark: str) -> int:
    """Gives the exit code."""
    # The expression may put others in their place.
    stdout, stderr = sys.stdout, sys.stderr
    try:
        tree = ast.parse(source, "<expression>")
        importer = ImportDottedNames()
        ast.fix_missing_locations(importer.visit(tree))
        scope = Scope(project.enter(module), importer.first_names)
        last = tree.body[-1] if tree.body else None
        if not isinstance(last, ast.Expr):
            run(tree, "exec", scope)
            return 0
        tree.body.pop()
        run(tree, "exec", scope)
        text = steady_repr(run(ast.Expression(last.value), "eval", scope))
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        stdout.write(f"{mark} value\n{text}\n")
        return 0
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return leaving.code or 0
        stderr.write(f"{leaving.code}\n")
    except BaseException as error:
        message = without_addresses(str(error))
        stderr.write(type(error).__name__ + (f": {message}\n" if message else "\n"))
    return 1


def run(tree: ast.Module | ast.Expression, mode: str, scope: Scope) -> object:
    code = compile(tree, "<expression>", mode, ALLOW_AWAIT, dont_inherit=True)
    value = eval(code, scope)
    return run_to_end(value) if code.co_flags & IS_COROUTINE else value


class ImportDottedNames(ast.NodeTransformer):
    """Turns `a.b` into a call of `attribute_or_submodule`, and notes that `a` may be a module."""

    def __init__(self) -> None:
        self.first_names: set[str] = set()

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name):
            self.first_names.add(node.value.id)
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        return ast.Call(ast.Name(ATTRIBUTE, ast.Load()), [node.value, ast.Constant(node.attr)], [])


def attribute_or_submodule(owner: object, name: str) -> object:
    if isinstance(owner, ModuleType) and hasattr(owner, "__path__") and not hasattr(owner, name):
        submodule = import_if_present(f"{owner.__name__}.{name}")
        if submodule:
            return submodule
    return getattr(owner, name)


def import_if_present(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        # A module that is there may itself import one that is not.
        if error.name != name:
            raise
        return None


class Scope(dict):
    """An expression's own variables, then its module's names as they stand, then built-ins, then other modules."""

    def __init__(self, module: ModuleType | None, first_names: set[str]) -> None:
        super().__init__({"__name__": "__main__", ATTRIBUTE: attribute_or_submodule})
        self.module = module
        self.first_names = first_names

    def __missing__(self, name: str) -> object:
        if self.module and hasattr(self.module, name):
            return getattr(self.module, name)
        if hasattr(builtins, name):
            return getattr(builtins, name)
        if self.module:
            # This raises the error that says which module lacks the name.
            return (name in self.first_names and import_if_present(name)) or attribute_or_submodule(self.module, name)
        if name in self.first_names:
            return importlib.import_module(name)
        raise KeyError(name)
