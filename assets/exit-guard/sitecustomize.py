"""Loaded into a command check. When the entry point is the check, only the check may declare success."""

import builtins
import json
import os
import sys

with open(os.path.join(os.path.dirname(__file__), "check.json"), encoding="utf-8") as file:
    guard = json.load(file)
root = guard["root"] + "/"
entry = (getattr(sys, "argv", None) or [""])[0]
checks = {root + path for path in guard["sealed"]} | {os.path.abspath(entry)}
real_exit, real_import = os._exit, builtins.__import__


def refuse(path):
    if path.startswith(root) and path not in checks and "/site-packages/" not in path:
        os.write(2, f"{path} ended the process before the check had finished\n".encode())
        real_exit(1)


def guarded_exit(code):
    if code == 0:
        refuse(sys._getframe(1).f_code.co_filename)
    real_exit(code)


def guarded_import(*args, **kwargs):
    try:
        return real_import(*args, **kwargs)
    except SystemExit as stop:
        trace = stop.__traceback__
        while trace and not stop.code:
            refuse(trace.tb_frame.f_code.co_filename)
            trace = trace.tb_next
        raise


is_sealed = os.path.relpath(os.path.abspath(entry), root) in guard["sealed"]
if entry == "-c" or is_sealed or os.path.basename(entry).startswith(("check", "verify")):
    os._exit, builtins.__import__ = guarded_exit, guarded_import
