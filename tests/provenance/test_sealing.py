import pytest

from tests.support.sealed import history, new_store, record
from watcher.provenance.sealing import AlteredError, proof_of, seal
from watcher.store import seals, versions, watches


def steps(store, action):
    """How much work SQLite does, in its own instructions."""
    counted = []
    store.conn.set_progress_handler(lambda: counted.append(1), 1)
    action()
    store.conn.set_progress_handler(None, 1)
    return len(counted)


@pytest.mark.slow
def test_the_work_does_not_grow_with_the_tree(tmp_path):
    work = []
    for size in (8, 1024):
        with new_store(tmp_path / f"{size}.db") as store:
            record(store, 1, {f"/{n}": b"old" for n in range(size)})
            idle = steps(store, lambda: seal(store, "w", "now"))
            record(store, 2, {"/0": b"new"}, sealed=False)
            work.append((idle, steps(store, lambda: seal(store, "w", "now"))))
            assert [each.size for each in seals.of_watch(store, "w")] == [size, size + 1]
    assert work[0] == work[1]


def test_the_root_depends_on_no_id_and_not_on_when_it_was_sealed(tmp_path):
    with history(tmp_path / "a.db") as store:
        new_store(store.path, "other").close()
        for day, body in ((1, b"Fee: 100"), (2, b"Fee: 200")):
            bodies = {"/fees": body} | ({"/news": b"No news"} if day == 1 else {})
            record(store, day, bodies, watch="other", sealed=False)
        assert seal(store, "other", "later").root == seals.get(store, "w", 3).root
        assert seal(store, "other", "later") is None


def test_a_version_goes_from_unsealed_to_sealed(tmp_path):
    with history(tmp_path / "a.db") as store:
        record(store, 5, {"/fees": b"Fee: 500"}, sealed=False)
        version = versions.get(store, 7)
        assert proof_of(store, version).state == "unsealed"
        root = seal(store, "w", "now").root.hex()
        proof = proof_of(store, version)
        assert (proof.state, proof.root, proof.header_checked) == ("sealed", root, False)


@pytest.mark.parametrize("tables", [["leaves"], ["seals"], ["leaves", "seals"]])
def test_nothing_is_sealed_over_a_tree_that_was_cut_back(tmp_path, tables):
    with history(tmp_path / "a.db") as store:
        for table in tables:
            store.execute(f"DELETE FROM {table}")
        with pytest.raises(AlteredError, match="watcher verify w"):
            record(store, 5, {"/fees": b"Fee: 500"})


def test_the_proofs_go_with_their_watch(tmp_path):
    with history(tmp_path / "a.db") as store:
        watches.delete(store, "w")
        assert not any(store.value(f"SELECT 1 FROM {t}") for t in ("leaves", "seals", "trees"))
