"""Runs `manage.py test` with the project's settings and TEST_RUNNER, and adds the selected files."""

import os
import runpy
import sys

from django.test.runner import DiscoverRunner
from tieoff_loader import Loader
from tieoff_observer import observe_suites

# Django hands this label to the loader as a folder to discover; it stands for the selected files.
SELECTED = os.path.dirname(os.path.abspath(__file__))


class DjangoLoader(Loader):
    def discover(self, start_dir, **options):
        if start_dir == SELECTED:
            return self.load_selected()
        return super().discover(start_dir, **options)


def run(job, reporter, imports):
    imports.hand_over()
    loader = DjangoLoader(job, reporter)
    ended = observe_suites(reporter, loader)
    select_tests(job, loader)
    sys.argv[:] = ["manage.py", "test", "--noinput"] + job["args"]
    try:
        runpy.run_path(os.path.abspath("manage.py"), run_name="__main__")
    except SystemExit as stop:
        # Django has printed why it failed, as after a system check.
        if ended or stop.code:
            return not stop.code
        raise
    if not ended:
        reporter.problem(None, "manage.py test ended without running a unittest suite.")
    return True


def select_tests(job, loader):
    build_suite = DiscoverRunner.build_suite

    def build_selection(runner, test_labels=None, *args, **options):
        runner.parallel = 1
        runner.pdb = False
        loader.bases |= set(map(os.path.abspath, sys.path))
        for name in ("testMethodPrefix", "sortTestMethodsUsing", "testNamePatterns"):
            setattr(loader, name, getattr(runner.test_loader, name))
        runner.test_loader = loader
        own = list(test_labels or ["."]) if job["all"] else []
        return build_suite(runner, own + [SELECTED], *args, **options)

    DiscoverRunner.build_suite = build_selection
