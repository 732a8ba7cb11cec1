import re
from importlib import import_module
from pathlib import Path

from watcher.config.schema import Settings
from watcher.store.database import BUSY_SECONDS

MANUAL = (Path(__file__).parents[2] / "docs/limits.md").read_text()
UNITS = {"": 1, "s": 1, "KB": 2**10, "MB": 2**20}


def actual(name):
    module, _, constant = name.rpartition(".")
    return getattr(import_module(f"watcher.{module}") if module else Settings(), constant)


def test_the_manual_states_the_limits_that_hold():
    rows = re.findall(r"`([\w.]+)` \| ([\d,.]+) ?(\w*) \|", MANUAL)
    stated = {name: float(number.replace(",", "")) * UNITS[unit] for name, number, unit in rows}
    assert len(stated) == len(re.findall(r"^\|.*\|.*`.*\|.*\|.*\|$", MANUAL, re.M)) > 15
    assert stated == {name: actual(name) for name in stated}
    assert "two minutes" in MANUAL and BUSY_SECONDS == 120
