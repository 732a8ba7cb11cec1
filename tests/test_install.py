"""The product as a newcomer gets it: the demo, and a wheel in an environment of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.checkout import copy_checkout
from tests.support.site import page

ROOT = Path(__file__).parents[1]


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_demo_tells_the_circular_and_the_phone_number_but_not_the_counter(tmp_path):
    shown = output(sys.executable, ROOT / "scripts" / "demo_site.py", env={"TMPDIR": str(tmp_path)})
    report = shown.partition("$ watcher explain")[0]
    assert "New: Revised exam timetable" in report
    assert "+ Call 555 0199" in report
    assert "Visitors" not in report
    assert Path(shown.split()[-1]).is_file()


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_wheel_works_from_any_folder_in_crons_bare_environment(site, tmp_path):
    source, tools = copy_checkout(tmp_path / "source"), tmp_path / "venv" / "bin"
    output(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source)
    output(sys.executable, "-m", "venv", tools.parent)
    output(tools / "pip", "install", *tmp_path.glob("*.whl"))
    bare = {"cwd": "/", "env": {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "LC_ALL": "C"}}

    site["/"] = page("Café", "<p>Open.</p>")
    assert "baseline taken" in output(tools / "watcher", "run", site.url(), "--id", "w", **bare)
    site["/"] = page("Café", "<p>Closed.</p>")
    bare["env"]["SCRAPY_SETTINGS_MODULE"] = "watcher.settings"
    assert "+ Closed." in output(tools / "scrapy", "crawl", "watch", "-a", "id=w", **bare)
    assert (tmp_path / ".local" / "share" / "watcher" / "feeds" / "w" / "atom.xml").is_file()
