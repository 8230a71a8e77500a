"""Makes a virtualenv on top of the running Python, so that `pip install` works and changes nothing of the user's."""

import os
import site
import sys
import sysconfig
import venv
from importlib import metadata, util

SCRIPT = """#!/bin/sh
exec "$(dirname "$0")/python" -c 'import sys; sys.path.pop(0); sys.argv.pop(0); import {0} as m; sys.exit(m.{1}())' "$0" "$@"
"""  # noqa: E501

folder = sys.argv[1]
is_nested = sys.prefix != sys.base_prefix
needs_pip = not util.find_spec("pip") and bool(util.find_spec("ensurepip"))
venv.create(folder, symlinks=True, system_site_packages=not is_nested, with_pip=needs_pip)

if is_nested:
    # A virtualenv is always made on the base Python. Plain paths, because pip's isolated builds can drop only those.
    scheme = "venv" if "venv" in sysconfig.get_scheme_names() else "posix_prefix"
    packages = sysconfig.get_path("purelib", scheme, {"base": folder, "platbase": folder})
    with open(os.path.join(packages, "tieoff-inherited.pth"), "w") as file:
        file.writelines(f"{path}\n" for path in site.getsitepackages())

# The user's own `pytest` or `pip` would start the user's Python, which lacks what gets installed here.
for distribution in metadata.distributions():
    for entry in distribution.entry_points:
        path = os.path.join(folder, "bin", entry.name)
        module, _, function = entry.value.split("[")[0].partition(":")
        if entry.group == "console_scripts" and function and not os.path.lexists(path):
            with open(path, "w") as file:
                file.write(SCRIPT.format(module.strip(), function.strip()))
            os.chmod(path, 0o755)
