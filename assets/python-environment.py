"""Makes a virtualenv on top of the running Python, so that `pip install` works and changes nothing of the user's."""

import os
import re
import site
import sys
import sysconfig
import venv
from importlib import metadata, util

SCRIPT = """#!/bin/sh
exec "$(dirname "$0")/python" -c 'import sys; sys.path.pop(0); sys.argv.pop(0); import {0} as m; sys.exit(m.{1}())' "$0" "$@"
"""  # noqa: E501

folder, checkout = sys.argv[1:]
is_nested = sys.prefix != sys.base_prefix
needs_pip = not util.find_spec("pip") and bool(util.find_spec("ensurepip"))
venv.create(folder, symlinks=True, system_site_packages=not is_nested, with_pip=needs_pip)

scheme = "venv" if "venv" in sysconfig.get_scheme_names() else "posix_prefix"
packages = sysconfig.get_path("purelib", scheme, {"base": folder, "platbase": folder})

if is_nested:
    # A virtualenv is always made on the base Python. Plain paths, because pip's isolated builds can drop only those.
    with open(os.path.join(packages, "tieoff-inherited.pth"), "w") as file:
        file.writelines(f"{path}\n" for path in site.getsitepackages())

# The user's editable installs come along. Those of the checkout now lead to the tree, which is the working folder.
in_checkout = re.compile(f"(?!{re.escape(sys.prefix)}/){re.escape(checkout)}(?=[/'\"]|$)", re.MULTILINE)
for source in [*site.getsitepackages(), *([] if is_nested else [site.getusersitepackages()])]:
    for name in os.listdir(source) if os.path.isdir(source) else []:
        if not re.fullmatch(r"_+editable.*\.py|.*\.pth", name):
            continue
        with open(os.path.join(source, name), errors="surrogateescape") as file:
            text = file.read()
        if name.endswith(".py") or re.search(r"^(/|import _+editable)", text, re.MULTILINE):
            with open(os.path.join(packages, name), "w", errors="surrogateescape") as file:
                file.write(in_checkout.sub(lambda _: os.getcwd(), text))

# The user's own `pytest` or `pip` would start the user's Python, which lacks what gets installed here.
for distribution in metadata.distributions():
    for entry in distribution.entry_points:
        path = os.path.join(folder, "bin", entry.name)
        module, _, function = entry.value.split("[")[0].partition(":")
        if entry.group == "console_scripts" and function and not os.path.lexists(path):
            with open(path, "w") as file:
                file.write(SCRIPT.format(module.strip(), function.strip()))
            os.chmod(path, 0o755)

# A compiled program, such as Ruff, has no entry point.
for name in os.listdir(os.path.join(sys.prefix, "bin")) if is_nested else []:
    if not os.path.lexists(os.path.join(folder, "bin", name)):
        os.symlink(os.path.join(sys.prefix, "bin", name), os.path.join(folder, "bin", name))
