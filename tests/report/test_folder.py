import errno
import json
import subprocess
import sys
from pathlib import Path

import feedparser
import pytest

from tests.report.samples import INFO, ODD, SITE, change, everywhere, summary
from watcher.errors import UsageError, WatcherError
from watcher.records import PageRow, PageStatus
from watcher.report.folder import check_writable, write_folder

ROW = PageRow(url=SITE, status=PageStatus.CHANGED)
FEEDS = ["atom.xml", "rss.xml", "feed.json"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def publish(folder, changes, rows=(ROW,)):
    write_folder(folder, INFO, summary(changes), lambda: changes, rows)
    return contents(folder)


def test_a_run_writes_every_file_and_clears_leftovers(tmp_path):
    (tmp_path / ".atom.xml.0a1b2c3d+uni.watcher-draft").write_text("<fe")
    (tmp_path / "index.html").write_text("mine")
    files = publish(tmp_path, [change()])
    ours = {*FEEDS, "changes.json", "events.json", "digest.md", "summary.json", "pages.jsonl"}
    assert set(files) == ours | {"index.html"}
    assert json.loads(files["summary.json"]) == summary([change()]).to_dict()
    assert json.loads(files["changes.json"]) == [change().to_dict()]
    assert json.loads(files["pages.jsonl"]) == ROW.to_dict()
    assert len(feedparser.parse(files["atom.xml"]).entries) == 1
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1


def test_odd_characters_are_written(tmp_path):
    files = publish(tmp_path, [everywhere(ODD)])
    assert json.loads(files["changes.json"])[0]["title"] == ODD.replace("\ud800", "\ufffd")


def test_a_quiet_run_leaves_the_feeds_and_imports_nothing_heavy(tmp_path):
    before = publish(tmp_path, [change()])
    script = """
import dataclasses, pathlib, sys
from tests.report.samples import INFO, summary
from watcher.cli.terminal import print_summary
from watcher.report.folder import write_folder
following = dataclasses.replace(summary(), run=summary().run + 1)
write_folder(pathlib.Path(sys.argv[1]), INFO, following, lambda: sys.exit("loaded"), [])
print_summary(summary())
assert not {"feedgen", "markdown_it", "rapidfuzz", "rich"} & set(sys.modules)
"""
    command = [sys.executable, "-c", script, tmp_path]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    after = contents(tmp_path)
    assert [after[name] for name in FEEDS] == [before[name] for name in FEEDS]
    assert json.loads(after["changes.json"]) == []


def test_a_quiet_run_restores_a_lost_feed(tmp_path):
    before = publish(tmp_path, [change()])
    (tmp_path / "rss.xml").unlink()
    write_folder(tmp_path, INFO, summary(), lambda: [change()], [])
    assert contents(tmp_path)["rss.xml"] == before["rss.xml"]


def test_a_full_disk_leaves_the_old_files_whole(tmp_path):
    def rows():
        yield ROW
        raise OSError(errno.ENOSPC, "No space left on device")

    before = publish(tmp_path, [change()])
    with pytest.raises(WatcherError, match="no space left"):
        publish(tmp_path, [change(2)], rows())
    assert contents(tmp_path) == before


def test_check_writable(tmp_path):
    check_writable(tmp_path / "a" / "b")
    assert contents(tmp_path / "a" / "b") == {}
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="it is a file"):
        check_writable(tmp_path / "file")
