"""Programs that scripts/install-tools provides."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.checkout import ROOT


def program(name):
    """Its real path, from .tools/bin or PATH. The test skips if it is in neither."""
    found = shutil.which(name, path=f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if found is None:
        pytest.skip(f"{name} is not installed; scripts/install-tools installs it")
    return str(Path(found).resolve())
