"""Runs what `python -m unittest ARGS` would, and the selected files."""

from __future__ import annotations

import sys
import unittest

from tieoff_loader import Loader
from tieoff_observer import observe_suites

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tieoff_imports import ImportGuard
    from tieoff_report import Reporter
    from tieoff_types import Job


def run(job: Job, reporter: Reporter, imports: ImportGuard) -> bool:
    imports.finish_startup()
    loader = Loader(job, reporter)
    loader.enters_plain_folders = True
    observe_suites(reporter, loader)

    class Program(unittest.TestProgram):
        def createTests(self, *args: Any, **options: Any) -> None:
            self.test = unittest.TestSuite()
            if job["all"]:
                super().createTests(*args, **options)
            self.test = unittest.TestSuite([self.test, loader.load_selected()])

    sys.argv[:] = ["python -m unittest"] + job["args"]
    result = Program(module=None, testLoader=loader, exit=False).result
    return result.wasSuccessful()
