"""Runs the programs that check deployment files."""

import subprocess
import sys
from pathlib import Path

from tests.support.checkout import ROOT
from tests.support.tools import program

DEPLOY = ROOT / "scripts" / "deploy"
BIN = Path(sys.executable).parent


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def check(name, *arguments, **options):
    done = run(program(name), *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
