"""Only public names of Scrapy, Twisted and Playwright are used, so an upgrade breaks nothing."""

import ast
import importlib
import inspect
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LIBRARIES = ("scrapy", "twisted", "playwright")


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name != "_"


def is_of_a_library(module):
    return module.partition(".")[0] in LIBRARIES


def imports_of(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules_that_use_a_library():
    for path in (ROOT / "watcher").rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        if any(map(is_of_a_library, imports_of(tree))):
            yield ".".join(path.relative_to(ROOT).with_suffix("").parts), tree


def names_set_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            if getattr(node.value, "id", None) == "self":
                yield node.attr
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def test_no_private_name_is_imported_or_reached_for():
    found = []
    for module, tree in modules_that_use_a_library():
        imported = filter(is_of_a_library, imports_of(tree))
        names = {part for name in imported for part in name.split(".")}
        used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        names |= used - set(names_set_in(tree))
        found += [(module, name) for name in names if is_private(name)]
    assert found == []


@pytest.mark.slow
def test_no_private_name_is_overridden():
    found = []
    for module, tree in modules_that_use_a_library():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and node.bases:
                bases = getattr(importlib.import_module(module), node.name).__mro__
                sources = (inspect.getsource(b) for b in bases if is_of_a_library(b.__module__))
                theirs = {name for source in sources for name in names_set_in(ast.parse(source))}
                found += [(module, n) for n in names_set_in(node) if is_private(n) and n in theirs]
    assert found == []
