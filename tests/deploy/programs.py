"""Runs the programs that check deployment files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.checkout import ROOT
from tests.support.tools import program

DEPLOY = ROOT / "scripts" / "deploy"
BIN = Path(sys.executable).parent


def checker(name):
    """Its path. Without it the test skips, but fails in CI."""
    try:
        return program(name)
    except pytest.skip.Exception as missing:
        if os.environ.get("CI") == "true":
            pytest.fail(str(missing))
        raise


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def check(name, *arguments, **options):
    done = run(checker(name), *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
