"""pyproject.toml declares every package that is imported, with a floor for each that users get."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
FOR_USERS = [
    *PROJECT["dependencies"],
    *(line for name, lines in EXTRAS.items() if name not in ("all", "dev") for line in lines),
]
# From Python 3.14 on, `compression` takes the place of `backports`.
NOT_INSTALLED = {
    *sys.stdlib_module_names,
    "compression",
    "watcher",
    "tests",
    "scripts",
    "benchmarks",
}


def imported_in(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("folder", ["watcher", "tests", "scripts"])
def test_what_is_imported_is_declared(folder):
    lines = FOR_USERS if folder == "watcher" else FOR_USERS + EXTRAS["dev"]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    providers = {"backports": ["backports.zstd"], **packages_distributions()}
    undeclared = {
        module
        for module in set(imported_in(folder)) - NOT_INSTALLED
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    }
    assert undeclared == set()


def test_all_that_users_install_has_a_floor():
    assert [line for line in FOR_USERS if ">=" not in line.partition(";")[0]] == []
