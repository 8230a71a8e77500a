"""Starts pytest so that only frozen settings and installed plugins decide how it runs."""

import json
import os
import pdb  # noqa: F401 (pytest imports it late, when a file of the project could shadow it)
import sys

import _pytest.assertion.rewrite
import _pytest.config.findpaths
import _pytest.runner
import pytest
from tieoff_canary import Canary
from tieoff_imports import is_inside
from tieoff_pytest_hooks import Collection, Results, TimeLimit, describe_load_error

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


def run(job, reporter, imports):
    trust_installed_plugins(job, imports)
    names_settings = any(arg.startswith(("-c", "--config-file")) for arg in job["args"])
    if not names_settings:
        ignore_settings_above(reporter.root)
    reporter.watch(pytest, pytest.Function, pytest.Item, _pytest.runner, _pytest.runner.CallInfo)
    reporter.watch(_pytest.runner.TestReport, _pytest.python, type(pytest.approx(0)))
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py")] + job["args"]
    plugins = [Startup(reporter, imports, names_settings), Collection(job, reporter), Results(reporter), TimeLimit()]
    plugins.append(Canary(job, reporter))
    return pytest.main(list(job["args"]), plugins) in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


def trust_installed_plugins(job, imports):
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
            imports.pinned |= names
            trusted.append(package)
        else:
            imports.own |= names | set((package.read_text("top_level.txt") or "").split())
            if modules <= set(job["plugins"]):
                trusted.append(package)

    everything = metadata.distributions

    def distributions(**options):
        return iter(trusted) if imports.starting and not options else everything(**options)

    metadata.distributions = distributions
    # The hook that rewrites assertions looks for plugins by itself.
    hook = _pytest.assertion.rewrite.AssertionRewritingHook
    find = hook._find_spec
    hook._find_spec = staticmethod(lambda name, path=None: imports.find_spec(name, path) or find(name, path))


def ignore_settings_above(root):
    """Files above the suite's folder are not frozen with it."""
    locate = _pytest.config.findpaths.locate_config

    def locate_inside(*args, **options):
        found = locate(*args, **options)
        return found if found[0] is None or is_inside(found[0], root) else (None, None, {}) + found[3:]

    _pytest.config.findpaths.locate_config = locate_inside


class Startup:
    def __init__(self, reporter, imports, names_settings):
        self.reporter = reporter
        self.imports = imports
        self.names_settings = names_settings

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config, args):
        options = early_config.known_args_namespace
        if not self.names_settings and not is_inside(options.confcutdir or os.sep, self.reporter.root):
            options.confcutdir = self.reporter.root
            args.insert(0, "--confcutdir=" + self.reporter.root)
        if getattr(options, "cov_source", None):
            options.no_cov = True
            args.append("--no-cov")
        self.imports.hand_over()
        outcome = yield
        if outcome.excinfo:
            self.reporter.problem(None, describe_load_error(self.reporter, outcome.excinfo[1]))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config):
        for name, value in FORCED_OPTIONS.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        yield

    def pytest_keyboard_interrupt(self, excinfo):
        self.reporter.problem(None, "The run stopped early: " + self.reporter.describe(excinfo.value))

    def pytest_internalerror(self, excinfo):
        self.reporter.problem(None, "pytest crashed: " + self.reporter.describe(excinfo.value))
