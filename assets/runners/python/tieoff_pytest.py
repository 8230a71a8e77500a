"""Starts pytest so that only frozen settings and installed plugins decide how it runs."""

from __future__ import annotations

import ast
import json
import os
import pdb  # noqa: F401 (pytest imports it late, when a file of the project could shadow it)
import sys

import _pytest.assertion.rewrite
import _pytest.config.findpaths
import _pytest.python
import _pytest.reports
import _pytest.runner
import pytest
from tieoff_canary import Canary
from tieoff_imports import is_inside
from tieoff_operands import OperandKeeper
from tieoff_pytest_hooks import Collection, Results, TimeLimit, describe_load_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from tieoff_imports import ImportGuard
    from tieoff_report import Reporter
    from tieoff_types import HookWrapper, PytestJob

# Whatever the project's settings say, every test runs, once, in this process.
FORCED_OPTIONS = {
    "cacheclear": True,
    "continue_on_collection_errors": True,
    "dist": "no",
    "keepduplicates": True,
    "lf": False,
    "looponfail": False,
    "maxfail": 0,
    "numprocesses": 0,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "testmon": False,
    "tx": [],
    "usepdb": False,
}


def run(job: PytestJob, reporter: Reporter, imports: ImportGuard) -> bool:
    trust_installed_plugins(job, imports)
    keep_operands_of_assert_methods()
    has_config_option = any(arg.startswith(("-c", "--config-file")) for arg in job["args"])
    if not has_config_option:
        ignore_settings_above(reporter.root)
    reporter.watch(pytest, pytest.Function, pytest.Item, _pytest.runner, _pytest.runner.CallInfo)
    reporter.watch(_pytest.reports.TestReport, _pytest.python, type(pytest.approx(0)))
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py")] + job["args"]
    plugins = [Startup(reporter, imports, has_config_option), Collection(job, reporter), Results(reporter), TimeLimit()]
    plugins.append(Canary(job, reporter))
    return pytest.main(list(job["args"]), plugins) in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


def trust_installed_plugins(job: PytestJob, imports: ImportGuard) -> None:
    """Plugins come from installed packages; from the project itself, only those that its frozen settings declare."""
    if sys.version_info >= (3, 8):
        from importlib import metadata
    else:
        import importlib_metadata as metadata

    trusted = []
    for package in metadata.distributions(path=imports.installed):
        modules = {entry.value.partition(":")[0].strip() for entry in package.entry_points if entry.group == "pytest11"}
        names = {module.partition(".")[0] for module in modules}
        if "dir_info" not in json.loads(package.read_text("direct_url.json") or "{}"):
            imports.runner_modules |= names
            trusted.append(package)
        else:
            imports.project_modules |= names | set((package.read_text("top_level.txt") or "").split())
            if modules <= set(job["plugins"]):
                trusted.append(package)

    all_distributions = metadata.distributions

    def distributions(**options: Any) -> Iterable[metadata.Distribution]:
        return iter(trusted) if imports.is_starting and not options else all_distributions(**options)

    metadata.distributions = distributions
    # The hook that rewrites assertions looks for plugins by itself.
    hook = _pytest.assertion.rewrite.AssertionRewritingHook
    find = hook._find_spec
    find_installed_first = staticmethod(lambda name, path=None: imports.find_spec(name, path) or find(name, path))
    hook._find_spec = find_installed_first  # pyright: ignore[reportAttributeAccessIssue]


def keep_operands_of_assert_methods() -> None:
    """pytest compiles test files itself, and explains their `assert` statements but not `self.assertTrue(a == b)`."""
    rewrite = _pytest.assertion.rewrite.rewrite_asserts

    def rewrite_both(module: ast.Module, *args: Any, **options: Any) -> None:
        if any(b"self.assert" in source for source in args if isinstance(source, bytes)):
            OperandKeeper(skips_asserts=True).visit(module)
            ast.fix_missing_locations(module)
        rewrite(module, *args, **options)

    _pytest.assertion.rewrite.rewrite_asserts = rewrite_both


def ignore_settings_above(root: str) -> None:
    """Files above the suite's folder are not frozen with it."""
    locate = _pytest.config.findpaths.locate_config

    def locate_inside(*args: Any, **options: Any) -> tuple[object, ...]:
        found = locate(*args, **options)
        return found if found[0] is None or is_inside(found[0], root) else (None, None, {}) + found[3:]

    _pytest.config.findpaths.locate_config = locate_inside


class Startup:
    def __init__(self, reporter: Reporter, imports: ImportGuard, has_config_option: bool) -> None:
        self.reporter = reporter
        self.imports = imports
        self.has_config_option = has_config_option

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, args: list[str]) -> HookWrapper[None]:
        options = early_config.known_args_namespace
        if not self.has_config_option and not is_inside(options.confcutdir or os.sep, self.reporter.root):
            options.confcutdir = self.reporter.root
            args.insert(0, "--confcutdir=" + self.reporter.root)
        if getattr(options, "cov_source", None):
            options.no_cov = True
            args.append("--no-cov")
        self.imports.finish_startup()
        outcome = yield
        if outcome.excinfo:
            self.reporter.problem(None, describe_load_error(self.reporter, outcome.excinfo[1]))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> HookWrapper[object]:
        for name, value in FORCED_OPTIONS.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        yield

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.reporter.problem(None, "The run stopped early: " + self.reporter.describe(excinfo.value))

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.reporter.problem(None, "pytest crashed: " + self.reporter.describe(excinfo.value))
