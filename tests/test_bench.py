"""scripts/bench, at sizes whose figures mean nothing."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")]


def bench(*arguments):
    return subprocess.run(
        [sys.executable, "-P", "-m", "benchmarks", "--peers=none", "--repeat=1", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT / "scripts")},
        capture_output=True,
        text=True,
    )


def test_many_watches_are_measured_by_command_and_by_scheduler():
    done = bench("watches", "--size=1")
    assert done.returncode == 0, done.stderr
    cpu = dict(re.findall(r"^\| (.+?) \| (\d+\.\d+) \|", done.stdout, re.MULTILINE))
    assert list(cpu) == ["`watcher run --all`", "the scheduler in `watcher web`"]
    assert all(float(seconds) > 0 for seconds in cpu.values())


def test_a_run_that_skips_a_page_gives_no_figures(tmp_path):
    for build in (tmp_path / "before", tmp_path / "after"):
        build.mkdir()
        (build / "robots.txt").write_text("User-agent: *\nDisallow: /closed.html\n")
        for name in ("index.html", "closed.html"):
            (build / name).write_text("<title>Notices</title><p>The library opens at nine.</p>")
    done = bench("site", f"--site={tmp_path}")
    assert (done.returncode, done.stdout) == (2, "")
    assert "watcher left out 1 pages, such as /closed.html" in done.stderr
