"""Puts changes into a store, for tests that need no crawl."""

from watcher import create_watch
from watcher.records import Change, ChangeKind
from watcher.store import changes
from watcher.store.database import Store
from watcher.utils import stable_id


def add_change(db, title, watch="w", part_of=None, **fields):
    """Makes the watch too. `part_of` is a title. Returns the change's id."""
    url = f"https://{watch}.example.test/"
    with Store(db) as store:
        is_known = store.value("SELECT 1 FROM watches WHERE id = ?", [watch])
    if not is_known:
        create_watch(url, {"id": watch}, db=db)
    section = {"heading": "", "path": [], "kind": "added", "before": "", "after": f"On {title}."}
    usual = {
        "id": stable_id(watch, title),
        "run": 1,
        "detected_at": "2026-01-04T06:00:00Z",
        "kind": ChangeKind.ADDED,
        "sections": [section],
    }
    parent = part_of and stable_id(watch, part_of)
    change = Change(watch=watch, url=url, title=title, part_of=parent, **usual | fields)
    with Store(db) as store:
        changes.add(store, [change])
    return change.id
