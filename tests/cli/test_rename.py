import re

import pytest

import watcher as api
from tests.support.receivers import posted, set_fee
from tests.support.sealed import history
from tests.support.site import page
from watcher.api.search import search
from watcher.store import runs, watches
from watcher.store.database import Store
from watcher.store.watches import Placement


def feed_ids(watch_id):
    return re.findall("<id>(.*?)</id>", api.export_changes(watch_id, "atom"))


def dump(watcher):
    with Store(watcher.db) as store:
        return list(store.conn.iterdump())


def test_a_renamed_watch_goes_on_as_it_was(watcher, site, hook):
    def serve(fee):
        site["/"] = page("Fees", f"<p>The fee is {fee} euros a term.</p>", to=["/old"])

    serve(40)
    site["/old"] = page("Old news", "<p>The library opened.</p>")
    hook.fallback = 503
    watcher.baseline(site.url(), max_pages=1, notify=[hook.url("/in")])
    watcher.edit(max_pages=None)
    serve(45)
    assert {each["backfill"] for each in watcher.run()["changes"]} == {False, True}
    before, changes, ids = api.get_watch("w"), api.list_changes("w"), feed_ids("w")
    all_ids, proof = feed_ids(None), watcher("verify", "w").out

    done = watcher("rename", "w", "fees")

    folder = watcher.feeds.with_name("fees")
    assert (done.code, done.err) == (0, f"Its feed folder is now {folder}.\n")
    assert (watcher.feeds.exists(), (folder / "atom.xml").exists()) == (False, True)
    after = api.get_watch("fees")
    assert (after.settings["id"], after.last_run.summary.watch) == ("fees", "fees")
    assert (after.health, after.waiting) == (before.health, before.waiting)
    assert [(c.id, c.cursor) for c in api.list_changes("fees")] == [
        (c.id, c.cursor) for c in changes
    ]
    assert (feed_ids("fees"), feed_ids(None)) == (ids, all_ids)
    assert watcher("verify", "fees").out == proof.replace("w: ", "fees: ")
    assert [hit.watch for hit in search("library").hits] == ["fees"]
    assert "was renamed; use 'fees'" in watcher("run", "w").err

    hook.fallback, refused = 200, len(posted(hook, "/in"))
    ran = watcher.run(name="fees")
    assert (ran["run"], ran["baseline"], ran["changes"], ran["warnings"]) == (3, False, [], [])
    (message,) = posted(hook, "/in")[refused:]
    assert (message["watch"], message["changes"][0]["id"]) == ("fees", changes[0].id)
    assert re.findall("<id>(.*?)</id>", (folder / "atom.xml").read_text()) == ids


def test_every_table_that_names_a_watch_is_renamed(watcher):
    history(watcher.db)
    watcher.query("CREATE TABLE later (owner TEXT REFERENCES watches (id) ON DELETE CASCADE)")
    watcher.query("INSERT INTO later VALUES ('w')")
    api.rename_watch("w", "x")
    assert watcher.query("SELECT owner FROM later") == [("x",)]
    assert watcher("verify", "x").code == 0
    # Rename, delete and backup find a table by this key.
    assert not watcher.query(
        "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name = 'watch' AND NOT EXISTS"
        " (SELECT 1 FROM pragma_foreign_key_list(t.name) k WHERE k.[from] = 'watch')"
    )


@pytest.mark.parametrize(
    ("new_id", "said"),
    [("other", "already a watch"), ("../x", "cannot be an id"), (" ", "empty"), ("full", "moved")],
)
def test_a_refused_rename_changes_nothing(watcher, site, new_id, said):
    history(watcher.db)
    watcher.create(site.url(), id="other")
    for name in ("w", "full"):
        watcher.feeds.with_name(name).mkdir(parents=True)
        (watcher.feeds.with_name(name) / "atom.xml").write_text(name)
    before = dump(watcher)
    with pytest.raises(api.UsageError, match=said):
        api.rename_watch("w", new_id)
    assert dump(watcher) == before
    assert (watcher.feeds / "atom.xml").read_text() == "w"


@pytest.mark.parametrize("lock", ["w", "w+outbox", "w+timestamps"])
def test_a_busy_watch_is_not_renamed(watcher, site, lock):
    watcher.create(site.url())
    with Store(watcher.db) as store, runs.locked(store, lock):
        assert watcher("rename", "w", "x").code == 3
    assert [watch.id for watch in api.list_watches()] == ["w"]


def test_a_dispatched_watch_is_not_parted_from_its_history(watcher, site):
    watcher.create(site.url())
    with Store(watcher.db) as store:
        watches.save_placement(store, Placement("w", site.url()))
    with pytest.raises(api.UsageError, match="keeps its history under that id"):
        api.rename_watch("w", "x")


def test_what_made_a_watch_finds_it_under_its_new_id(watcher, site):
    set_fee(site, 40)
    (watcher.folder / "w.toml").write_text(f'url = "{site.url()}"\nfeed_dir = "mine"')
    watcher.run(name="w.toml")
    watcher("backup", "-o", "backup.db")
    api.rename_watch("w", "x")
    api.rename_watch("x", "y")
    set_fee(site, 45)
    ran = watcher.run(name="w.toml")
    assert (ran["watch"], ran.told, ran["warnings"]) == ("y", [("changed", "/")], [])
    assert "45" in (watcher.folder / "mine" / "atom.xml").read_text()
    assert watcher("import", "backup.db").code == 0

    api.rename_watch(api.create_watch(site.url("/other/")).id, "z")
    assert api.create_watch(site.url("/other/")).id == "z"
    assert [watch.id for watch in api.list_watches()] == ["y", "z"]
