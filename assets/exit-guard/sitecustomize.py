"""Loaded into a command check. When the entry point is the check, only the check may declare success.

This runs in any Python that the check starts, so its annotations are quoted, and it imports nothing for them.
"""

import builtins
import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

with open(os.path.join(os.path.dirname(__file__), "check.json"), encoding="utf-8") as file:
    guard = json.load(file)
root = guard["root"] + "/"
entry = (getattr(sys, "argv", None) or [""])[0]
checks = {root + path for path in guard["sealed"]} | {os.path.abspath(entry)}
real_exit, real_import = os._exit, builtins.__import__


def fail_if_product_code(path: str) -> None:
    if path.startswith(root) and path not in checks and "/site-packages/" not in path:
        os.write(2, f"{path} ended the process before the check had finished\n".encode())
        real_exit(1)


def guarded_exit(code: int) -> None:
    if code == 0:
        fail_if_product_code(sys._getframe(1).f_code.co_filename)
    real_exit(code)


def guarded_import(*args: "Any", **kwargs: "Any") -> "ModuleType":
    try:
        return real_import(*args, **kwargs)
    except SystemExit as stop:
        trace = stop.__traceback__
        while trace and not stop.code:
            fail_if_product_code(trace.tb_frame.f_code.co_filename)
            trace = trace.tb_next
        raise


is_sealed = os.path.relpath(os.path.abspath(entry), root) in guard["sealed"]
if entry == "-c" or is_sealed or os.path.basename(entry).startswith(("check", "verify")):
    os._exit, builtins.__import__ = guarded_exit, guarded_import
