"""Backups in places that cannot be written."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.checkout import ROOT
from tests.support.sealed import history

# Root ignores a folder's mode unless it gives up that right.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def journal_mode(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.mark.parametrize("chosen", [[], ["w"]])
def test_a_backup_is_not_in_wal_mode_until_it_is_run(site, watcher, chosen):
    site.fill()
    watcher.baseline(site.url())
    backup = watcher.folder / "backup.db"
    assert watcher("backup", *chosen, "-o", backup).code == 0
    assert watcher("verify", "--db", backup).code == 0
    assert journal_mode(backup) == "delete"
    assert watcher.run("--db", backup)["unchanged"] == 1
    assert journal_mode(backup) == "wal"


@pytest.mark.parametrize("kind", ["backup", "in WAL mode", "with its log"])
def test_any_backup_is_imported_from_a_read_only_folder(watcher, kind):
    shelf, other = watcher.folder / "shelf", watcher.folder / "other.db"
    shelf.mkdir()
    with history(watcher.db):
        if kind == "with its log":
            for ending in ("", "-wal"):
                shutil.copy(f"{watcher.db}{ending}", shelf / f"old.db{ending}")
    if kind == "in WAL mode":
        shutil.copy(watcher.db, shelf / "old.db")
    elif kind == "backup":
        watcher("backup", "-o", shelf / "old.db")
    for path in (*shelf.iterdir(), shelf):
        path.chmod(0o500)

    command = [sys.executable, "-m", "watcher", "import", shelf / "old.db", "--db", other]
    subprocess.run([*UNPRIVILEGED, *command], check=True, cwd=ROOT)
    assert len(watcher("history", "w", "/fees", "--json", "--db", other).json) == 4
