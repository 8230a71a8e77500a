"""Evaluates expressions for tieoff: tieoff_evaluator.py JOB, where JOB is a JSON file.

Each runs in a fork of this process, which itself imports nothing of the project. After each, a line with the job's mark
and the exit code goes to both output streams.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
from typing import Callable, NoReturn

from tieoff_expression import evaluate
from tieoff_project import Project


def main() -> None:
    with open(sys.argv.pop(), encoding="utf-8") as file:
        job = json.load(file)
    project = Project(os.getcwd(), cache=sys.path.pop(0))
    for each in job["expressions"]:
        child = os.fork()
        if child == 0:
            run_and_exit(lambda each=each: evaluate(project, each.get("module"), each["source"], job["mark"]))
        ending = wait_for(child, job["limitMs"] / 1000)
        for stream in (2, 1):
            os.write(stream, f"{job['mark']} {ending}\n".encode())


def run_and_exit(work: Callable[[], int]) -> NoReturn:
    code = 1
    try:
        # Whatever it starts is ended with it, and so cannot write into the next one's output.
        os.setpgid(0, 0)
        code = work()
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
    finally:
        os._exit(code & 255)


def wait_for(child: int, seconds: float) -> str:
    """The exit code as a shell would report it, or `hangs`."""
    is_late = False

    def give_up(*_: object) -> None:
        nonlocal is_late
        is_late = True
        with contextlib.suppress(OSError):
            os.kill(child, signal.SIGKILL)

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    _, status = os.waitpid(child, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    if os.WIFEXITED(status):
        return str(os.WEXITSTATUS(status))
    return "hangs" if is_late else str(128 + os.WTERMSIG(status))


if __name__ == "__main__":
    main()
