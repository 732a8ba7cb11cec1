"""Pruning on a disk that is nearly full: a small tmpfs that only the test's own processes see."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.checkout import ROOT
from tests.support.sealed import new_store, record
from watcher.search.indexing import index_versions
from watcher.store import watches

ON_A_SMALL_DISK = """
mount -t tmpfs -o size="$ROOM" tmpfs "$DISK" && cp "$WATCHER_DB" "$DISK/copy.db" || exit 77
"$@" --db "$DISK/copy.db"
code=$?
cp "$DISK/copy.db" "$WATCHER_DB"
exit $code
"""


@pytest.fixture
def prune_with_little_room(watcher):
    with new_store(watcher.db) as store:
        for day in range(1, 21):
            padding = random.Random(day).randbytes(200_000).hex()
            record(store, day, {"/": f"<p>Day {day}.</p><!-- {padding} -->".encode()})
        index_versions(store, watches.get(store, "w"))

    def prune():
        if subprocess.run("unshare -rm true", shell=True, check=False).returncode:
            pytest.skip("This system lets no user mount a tmpfs.")
        disk = watcher.folder / "disk"
        disk.mkdir()
        room = str(watcher.db.stat().st_size + 500_000)
        command = [sys.executable, "-m", "watcher", "prune", "--keep", "10"]
        return subprocess.run(
            ["unshare", "-rm", "sh", "-c", ON_A_SMALL_DISK, "sh", *command],
            env={**watcher.env, "DISK": str(disk), "ROOM": room},
            cwd=ROOT,
            capture_output=True,
            text=True,
            check=False,
        )

    return prune


@pytest.mark.slow
def test_room_is_freed(watcher, prune_with_little_room):
    before = watcher.db.stat().st_size
    done = prune_with_little_room()
    assert (done.returncode, done.stdout) == (0, "w: pruned 10 versions\n"), done.stderr
    assert watcher.db.stat().st_size < before - 1_900_000
    assert watcher("verify").code == 0


def test_a_store_that_cannot_shrink_in_place_says_so_and_shrinks_later(
    watcher, prune_with_little_room
):
    with closing(sqlite3.connect(watcher.db)) as connection:
        connection.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
    before = watcher.db.stat().st_size
    done = prune_with_little_room()
    assert (done.returncode, "did not get its room back" in done.stderr) == (3, True), done.stderr

    assert watcher("prune", "--keep", "10").code == 0
    assert watcher.db.stat().st_size < before - 1_900_000
    assert watcher.query("PRAGMA auto_vacuum") == [(2,)]
    assert watcher("verify").code == 0
