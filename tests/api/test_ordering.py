from watcher import create_watch
from watcher.api import ordering


def test_watches_move_up_to_their_host_but_only_so_many(tmp_path, monkeypatch):
    monkeypatch.setattr(ordering, "MOST_TOGETHER", 3)
    db, ids = tmp_path / "watcher.db", ["a1", "b1", "c1", "d1", "a2", "b2", "c2", "a3", "a4", "c3"]
    for name in ids[:-1]:
        create_watch(f"https://{name[0]}.example/{name}", {"id": name}, db=db)
    create_watch(None, {"id": "c3", "targets": [{"url": "https://www.c.example/"}]}, db=db)

    ordered = ordering.by_host([*ids, "deleted"], 2, db)
    assert " ".join(ordered) == "a1 b1 a2 b2 a3 c1 d1 c2 c3 a4 deleted"
