"""Makes a tree's own code importable, ahead of any installed copy of it."""

from __future__ import annotations

import contextlib
import importlib
import marshal
import os
import re
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import find_spec, source_hash
from types import CodeType, ModuleType

from tieoff_source_roots import find_source_roots, is_package, is_within, read_text

DJANGO_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE["']?\s*[,=]\s*["']?([\w.]+)""")


class Project:
    def __init__(self, top: str, cache: str) -> None:
        self.top = top
        self.cache = cache
        os.environ["PYTHONPATH"] = os.environ.pop("TIEOFF_PYTHONPATH", "")
        given = [os.path.abspath(path) for path in os.environ["PYTHONPATH"].split(os.pathsep) if path]
        declared, guessed = find_source_roots(top)
        self.roots = [top, *given, *declared]
        standard = [path for path in sys.path if re.search(r"python[\d.]+t?(\.zip|/lib-dynload)?$", path)]
        # A folder that is only guessed must not hide a dependency.
        self.path = list(dict.fromkeys([top, *given, *standard, *declared, *sys.path, *guessed]))
        # As with `python -c`, the project's own `token.py` comes before the one that this program has loaded.
        loaded = {name.partition(".")[0] for name in sys.modules} - {"__main__", *sys.builtin_module_names}
        specs = [PathFinder.find_spec(name, [top, *given]) for name in loaded]
        self.shadowed = {spec.name for spec in specs if spec and spec.origin}
        settings = [os.path.join(root, name) for name in ("pytest.ini", "manage.py") for root in self.roots]
        self.django_settings = DJANGO_SETTINGS.findall("\n".join(map(read_text, settings)))

    def enter(self, module: str | None) -> ModuleType | None:
        """Sets this process up for one expression, and imports the module that it names by a dotted name or a path."""
        sys.path[:] = self.path
        for name in [name for name in sys.modules if name.partition(".")[0] in self.shadowed]:
            del sys.modules[name]
        self.compile_from_source()
        if module and (module.endswith(".py") or "/" in module):
            module = self.name_of_file(os.path.abspath(module))
        if self.django_settings and find_spec("django"):
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", self.django_settings[0])
            importlib.import_module("django").setup()
        return importlib.import_module(module) if module else None

    def name_of_file(self, path: str) -> str:
        """Also puts the file's root first, since two folders of one repository may each have an `app`."""
        stem = re.sub(r"(/__init__)?\.py$", "", path)
        beside = os.path.dirname(stem)
        while is_package(beside) and beside != self.top:
            beside = os.path.dirname(beside)
        root = max((root for root in self.roots if is_within(beside, root)), key=len, default=beside)
        # A script imports its neighbours by their bare names, and so does a package in a folder such as `backend`.
        sys.path.append(beside)
        if "." in os.path.relpath(beside, root) or (is_package(os.path.dirname(path)) and beside in self.path):
            root = beside
        sys.path.insert(0, root)
        return os.path.relpath(stem, root).replace(os.sep, ".")

    def compile_from_source(self) -> None:
        """Bytecode in the tree may be stale, so its files are compiled afresh, once for all the expressions."""
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if not is_within(loader.path, self.top) or "site-packages" in loader.path:
                return usual(loader, name)
            source = loader.get_data(loader.path)
            cached = os.path.join(self.cache, source_hash(os.fsencode(loader.path) + source).hex())
            with contextlib.suppress(OSError, EOFError, ValueError), open(cached, "rb") as file:
                return marshal.loads(file.read())
            code = compile(source, loader.path, "exec", dont_inherit=True)
            with contextlib.suppress(OSError), open(cached, "wb") as file:
                marshal.dump(code, file)
            return code

        SourceFileLoader.get_code = get_code  # pyright: ignore[reportAttributeAccessIssue]
