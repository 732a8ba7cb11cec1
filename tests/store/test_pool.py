from contextlib import closing

from watcher.store.database import Store
from watcher.store.pool import StorePool


def test_a_connection_is_passed_on_without_what_its_last_run_left_open(tmp_path):
    path = tmp_path / "watcher.db"
    with closing(StorePool()) as pool, Store(path) as other:
        other.executescript("CREATE TABLE numbers (n); INSERT INTO numbers VALUES (1), (2), (3)")
        first = pool.open(path)
        half_read = first.execute("SELECT n FROM numbers")
        next(half_read)
        first.close()
        other.execute("INSERT INTO numbers VALUES (4)")

        assert pool.open(path) is first
        assert first.value("SELECT count(*) FROM numbers") == 4
        first.execute("BEGIN IMMEDIATE")
        first.close()
        with pool.open(path) as second:
            assert second is not first
