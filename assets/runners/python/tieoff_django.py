"""Runs `manage.py test` with the project's settings and TEST_RUNNER, and adds the selected files."""

from __future__ import annotations

import os
import runpy
import sys

from django.test.runner import DiscoverRunner
from tieoff_loader import Loader
from tieoff_observer import observe_suites

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from unittest import TestSuite

    from tieoff_imports import ImportGuard
    from tieoff_report import Reporter
    from tieoff_types import Job

# Django hands this label to the loader as a folder to discover; it stands for the selected files.
SELECTED = os.path.dirname(os.path.abspath(__file__))


class DjangoLoader(Loader):
    def discover(self, start_dir: str, *args: str | None, **options: str | None) -> TestSuite:
        if start_dir == SELECTED:
            return self.load_selected()
        return super().discover(start_dir, *args, **options)


def run(job: Job, reporter: Reporter, imports: ImportGuard) -> bool:
    imports.finish_startup()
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


def select_tests(job: Job, loader: Loader) -> None:
    build_suite = DiscoverRunner.build_suite

    def build_selection(
        self: DiscoverRunner, test_labels: Sequence[str] | None = None, *args: object, **options: object
    ) -> TestSuite:
        self.parallel = 1
        self.pdb = False
        loader.bases |= set(map(os.path.abspath, sys.path))
        for name in ("testMethodPrefix", "sortTestMethodsUsing", "testNamePatterns"):
            setattr(loader, name, getattr(self.test_loader, name))
        self.test_loader = loader
        labels = list(test_labels or ["."]) if job["all"] else []
        return build_suite(self, labels + [SELECTED], *args, **options)

    DiscoverRunner.build_suite = build_selection
