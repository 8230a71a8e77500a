"""Finds the folders of a tree from which its Python code is imported."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

MANIFESTS = {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py", "requirements.txt"}
# These hold copies of the project, or other projects.
SKIPPED = re.compile(r"\..*|__pycache__|node_modules|site-packages|build|dist|vendor|docs?|examples?|fixtures|tests?")
# How pytest, setuptools and Poetry are told where the code lies.
NAMED_FOLDERS = re.compile(r"""(?:\b(?:pythonpath|where|from)\s*=|["']{2}\s*[:=]|^[ \t]+=)[ \t]*(\[[^]]*|.*)""", re.M)
DEEPEST = 4


def find_source_roots(top: str) -> tuple[list[str], list[str]]:
    """The folders that the project's layout or settings name, and any others that hold a package. Outer ones first."""
    declared: list[str] = []
    guessed: list[str] = []
    for folder, files in sorted(walk(top), key=lambda each: (each[0].count(os.sep), each[0])):
        manifests = sorted(MANIFESTS.intersection(files))
        if folder == top or manifests:
            texts = [read_text(os.path.join(folder, name)) for name in manifests]
            named = [word for text in texts for each in NAMED_FOLDERS.findall(text) for word in words_of(each)]
            paths = [os.path.normpath(os.path.join(folder, name)) for name in [".", *named, "src"]]
            declared += [path for path in paths if is_within(path, top) and (path == folder or not is_package(path))]
        if folder != top and is_package(folder):
            guessed.append(os.path.dirname(folder))
    roots = [path for path in dict.fromkeys(declared) if os.path.isdir(path) and (path == top or not is_package(path))]
    return roots, [path for path in dict.fromkeys(guessed) if path not in roots]


def walk(top: str) -> Iterator[tuple[str, list[str]]]:
    for folder, names, files in os.walk(top):
        is_leaf = "pyvenv.cfg" in files or is_package(folder) or folder[len(top) :].count(os.sep) >= DEEPEST
        names[:] = [] if is_leaf and folder != top else [name for name in names if not SKIPPED.fullmatch(name)]
        yield folder, files


def words_of(setting: str) -> list[str]:
    return re.findall(r"[\w./-]+", setting)


def is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def read_text(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
