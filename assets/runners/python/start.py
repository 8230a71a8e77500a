"""Runs a Python project's tests for tieoff: start.py JOB, where JOB is a JSON file.

Even Python 2 must get as far as the version check, so the types here are in comments.
"""

import sys

# The caller tells an absent runner from a crash by these lines, which come before any code of the project.
STARTED = "tieoff: started"
ABSENT = "tieoff: absent"


def main():
    # type: () -> int | None
    if sys.version_info < (3, 7):
        return print_now(ABSENT)

    import gc

    gc.disable()
    import importlib
    import json
    import os

    from tieoff_imports import ImportGuard
    from tieoff_operands import keep_operands_in_test_code
    from tieoff_report import Reporter

    with open(sys.argv[1], encoding="utf-8") as file:
        job = json.load(file)
    imports = ImportGuard(job)
    if not imports.is_installed(job["runner"]):
        return print_now(ABSENT)
    print_now(STARTED)
    if job.get("probe"):
        return None

    os.remove(sys.argv[1])
    reporter = Reporter(job)
    imports.remove_bytecode()
    imports.start()
    keep_operands_in_test_code(reporter.root)
    runner = importlib.import_module("tieoff_" + job["runner"])
    # The runner's own objects live until the end, and scanning them in every collection slows a short run down.
    if hasattr(gc, "freeze"):
        gc.freeze()
    gc.enable()
    try:
        reporter.finish(runner.run(job, reporter, imports))
    except BaseException as error:
        reporter.problem(None, "The run stopped early: " + reporter.describe(error))
        return 1
    return None


def print_now(line):
    # type: (str) -> None
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


if __name__ == "__main__":
    sys.exit(main())
