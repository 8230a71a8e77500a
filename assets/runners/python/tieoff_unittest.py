"""Runs what `python -m unittest ARGS` would, and the selected files."""

import sys
import unittest

from tieoff_loader import Loader
from tieoff_observer import observe_suites


def run(job, reporter, imports):
    imports.hand_over()
    loader = Loader(job, reporter)
    loader.enters_plain_folders = True
    observe_suites(reporter, loader)

    class Program(unittest.TestProgram):
        def createTests(self, *args, **options):
            self.test = unittest.TestSuite()
            if job["all"]:
                super().createTests(*args, **options)
            self.test = unittest.TestSuite([self.test, loader.load_selected()])

    sys.argv[:] = ["python -m unittest"] + job["args"]
    result = Program(module=None, testLoader=loader, exit=False).result
    return result.wasSuccessful()
