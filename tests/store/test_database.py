import sqlite3
from contextlib import closing

import pytest

from tests.support.site import page
from watcher import UsageError, WatcherError, delete_watch
from watcher.store.database import Store, store_path


def test_a_store_from_a_newer_version_is_refused_untouched(watcher):
    Store(watcher.db).close()
    watcher.query("PRAGMA user_version = 999")
    before = watcher.db.read_bytes()
    with pytest.raises(UsageError, match="newer watcher"):
        Store(watcher.db)
    assert watcher.db.read_bytes() == before


def test_another_programs_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    with pytest.raises(UsageError, match="not a watcher store"):
        Store(tmp_path / "other.db")


def test_the_default_store_is_in_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("WATCHER_DB")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr("sys.platform", "linux")
    assert store_path() == tmp_path / "watcher" / "watcher.db"


def test_a_failed_transaction_leaves_nothing(watcher):
    watcher.create("http://127.0.0.1/")
    with Store(watcher.db) as store, pytest.raises(KeyError), store.transaction():
        store.table("watches").update("w", {"url": "x"})
        raise KeyError
    assert watcher.query("SELECT url FROM watches") == [("http://127.0.0.1/",)]


def test_deleting_a_watch_keeps_the_bodies_that_another_shares(site, watcher):
    site.fill("/a")
    watcher.baseline(site.url())
    watcher.create(site.url(), id="home", max_pages=1)
    watcher.run(name="home")
    assert watcher.query("SELECT count(*) FROM bodies") == [(2,)]

    delete_watch("w", db=watcher.db)
    assert watcher.query("SELECT count(*) FROM bodies") == [(1,)]
    assert watcher.query("SELECT DISTINCT watch FROM pages") == [("home",)]
    site["/"] = page("Home", "<p>News.</p>")
    assert watcher.run(name="home").told == [("changed", "/")]


def test_a_write_to_a_table_takes_the_write_lock_first(watcher):
    watcher.create("http://127.0.0.1/")
    statements = []
    with Store(watcher.db) as store:
        store.conn.set_trace_callback(statements.append)
        store.table("runs").insert({"watch": "w", "run": 1, "started_at": ""})
        store.table("runs").update(("w", 1), {"error": "x"})
        store.table("runs").delete_where()
    assert [each for each in statements if each.startswith("BEGIN")] == ["BEGIN IMMEDIATE"] * 3


def test_a_write_to_a_table_on_a_full_disk_says_so(watcher):
    watcher.create("http://127.0.0.1/")
    with Store(watcher.db) as store, pytest.raises(WatcherError, match="check the disk's room"):
        store.execute("PRAGMA max_page_count = 1")
        store.table("bodies").insert({"hash": "", "size": 0, "zstd": bytes(10**6)})


def test_a_lost_table_does_not_pass_for_no_changes(watcher):
    watcher.create("http://127.0.0.1/")
    watcher.query("DROP TABLE changes")
    done = watcher("changes", "w")
    assert done.code != 0
    assert "changes" in done.err
