"""Makes a plain assertion in test code keep both sides of its comparison, where a failure's traceback can reach them.

pytest could rewrite helper modules too, but that changes their exceptions, on which a test may depend.
"""

from __future__ import annotations

import ast
import re
import sys
from importlib.machinery import SourceFileLoader

from tieoff_imports import is_inside, is_package_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

# No source can spell these names, so they hide nothing of the test's.
LEFT, OPERATOR, RIGHT = "@left", "@operator", "@right"

HELPER_CODE = re.compile(r"(^|/)(conftest|tests?|testing|test_?(utils?|_[^/]*)|([^/]*_)?(tests?|helpers?))(\.py$|/)")
SYMBOLS = {"Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">="}
SYMBOLS.update({"Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in"})


def keep_operands_in_test_code(root: str) -> None:
    get_code = SourceFileLoader.get_code

    def get_code_with_operands(self: SourceFileLoader, fullname: str) -> CodeType | None:
        path = self.path
        is_own = type(self) is SourceFileLoader and is_inside(path, root) and not is_package_path(path)
        # Another tool may have its own way to compile.
        is_plain = self.source_to_code.__module__.endswith(("importlib_external", "_bootstrap_external"))
        if is_own and is_plain and HELPER_CODE.search(path[len(root) :]):
            source = self.get_data(path)
            if b"assert" in source:
                tree = ast.parse(source, path)
                OperandKeeper().visit(tree)
                return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)
        return get_code(self, fullname)

    # With -O an assertion's operands are not evaluated at all.
    if not sys.flags.optimize:
        SourceFileLoader.get_code = get_code_with_operands


def comparison_in(statement: ast.AST) -> ast.Compare | None:
    """The comparison that `assert a == b` or `self.assertTrue(a == b)` tests."""
    condition = None
    if isinstance(statement, ast.Assert):
        condition = statement.test
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call) and statement.value.args:
        is_assertion = getattr(statement.value.func, "attr", "") in ("assertTrue", "assertFalse")
        condition = statement.value.args[0] if is_assertion else None
    return condition if isinstance(condition, ast.Compare) and len(condition.ops) == 1 else None


class OperandKeeper(ast.NodeTransformer):
    """Turns `assert f() == g()` into `left = f(); right = g(); assert left == right; del left, right`."""

    def __init__(self, skips_asserts: bool = False) -> None:
        self.skips_asserts = skips_asserts
        self.is_in_function = False

    def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
        is_skipped = self.skips_asserts and isinstance(node, ast.Assert)
        comparison = comparison_in(node) if self.is_in_function and not is_skipped else None
        if comparison:
            return with_operands_kept(node, comparison)
        if isinstance(node, ast.expr):
            return node
        outer = self.is_in_function
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            self.is_in_function = not isinstance(node, ast.ClassDef)
        self.generic_visit(node)
        self.is_in_function = outer
        return node


def with_operands_kept(statement: ast.AST, comparison: ast.Compare) -> list[ast.AST]:
    symbol = ast.Constant(SYMBOLS[type(comparison.ops[0]).__name__])
    values = {LEFT: comparison.left, RIGHT: comparison.comparators[0], OPERATOR: symbol}
    comparison.left, comparison.comparators = ast.Name(LEFT, ast.Load()), [ast.Name(RIGHT, ast.Load())]
    before: list[ast.AST] = [ast.Assign([ast.Name(name, ast.Store())], value) for name, value in values.items()]
    # A test may check that nothing refers to an object any more.
    after = ast.Delete([ast.Name(name, ast.Del()) for name in values])
    return [ast.copy_location(each, statement) for each in before + [statement, after]]
