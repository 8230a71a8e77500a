"""A pytest plugin that prints the interpreter behind a `pytest` program, which may be any kind of wrapper."""

import os
import sys

os.write(1, os.fsencode("tieoff: python " + sys.executable + "\n"))
os._exit(0)
