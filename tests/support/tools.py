"""Programs that scripts/install-tools provides."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.checkout import ROOT


def program(name):
    """Its real path, from .tools/bin or PATH. Without it the test skips, but fails in CI."""
    found = shutil.which(name, path=f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if found is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is not installed; scripts/install-tools installs it")
    return str(Path(found).resolve())
