import json

import pytest

from tests.support.sealed import SITE, history, record
from watcher.api.proofs import prove, prove_version, verify_bundle, verify_store
from watcher.errors import NotFoundError
from watcher.provenance.sealing import AlteredError, proof_of
from watcher.store import seals, services, versions
from watcher.store.codec import compress

BODY_3 = "hash = (SELECT body_hash FROM versions WHERE id = 3)"
THIRD = f"of the version of {SITE}/fees captured at 2027-01-02T06:00:00Z"
DROP_LAST = "DELETE FROM versions WHERE id = 6; DELETE FROM leaves WHERE version = 6;"
SWAP = "UPDATE {0} SET {1} = -{1} WHERE {1} IN (3, 4); UPDATE {0} SET {1} = 7 + {1} WHERE {1} < 0;"

ALTERATIONS = [
    (
        f"UPDATE bodies SET zstd = x'{compress(b'Fee: 1').hex()}' WHERE {BODY_3}",
        f"body {THIRD} was",
    ),
    (f"UPDATE bodies SET zstd = x'00ff' WHERE {BODY_3}", f"body {THIRD} was altered"),
    (f"UPDATE bodies SET zstd = substr(zstd, 1, 9) WHERE {BODY_3}", f"body {THIRD} was altered"),
    (f"UPDATE bodies SET zstd = 'text' WHERE {BODY_3}", f"body {THIRD} was altered"),
    (f"DELETE FROM bodies WHERE {BODY_3}", f"body {THIRD} is missing"),
    ("UPDATE versions SET body_hash = (SELECT min(hash) FROM bodies) WHERE page = 1", "The body"),
    ("UPDATE versions SET captured_at = '2020-01-01T00:00:00Z' WHERE id = 3", "The date"),
    ("UPDATE versions SET captured_at = x'31' WHERE id = 3", "The date"),
    ("UPDATE versions SET url = 'https://example.org/' WHERE id = 3", "The URL"),
    ("UPDATE versions SET url = CAST(x'ff' AS TEXT) WHERE id = 3", "damaged"),
    ("UPDATE versions SET content_type = 'text/plain' WHERE id = 3", "The content type"),
    ("UPDATE versions SET page = 2 WHERE id = 3", f"page {THIRD} was altered"),
    ("UPDATE captures SET fetched_at = '2020' WHERE run = 2", f"capture {THIRD}"),
    ("DELETE FROM page_states WHERE id = 2", "/news captured at 2027-01-01T06:00:00Z was dropped"),
    ("DELETE FROM versions WHERE id = 3", f"Version 2 of {SITE}/fees was dropped"),
    ("DELETE FROM versions WHERE id = 6", f"Version 4 of {SITE}/fees was dropped"),
    ("DELETE FROM versions WHERE id = 3; DELETE FROM leaves WHERE version = 3", "was dropped"),
    (DROP_LAST, "last version was dropped"),
    (f"{DROP_LAST} DELETE FROM seals WHERE size = 6", "last seal was dropped"),
    (f"{DROP_LAST} DELETE FROM seals WHERE size = 6; UPDATE trees SET size = 5", "Z was dropped"),
    ("DELETE FROM leaves; DELETE FROM seals", "last seal was dropped"),
    ("DELETE FROM seals WHERE size = 6", "2027-01-04T06:00:00Z was dropped"),
    ("DELETE FROM seals WHERE size = 3", "The seal that covered"),
    ("UPDATE seals SET root = zeroblob(32) WHERE size = 3", "The root sealed at 2027-01-02"),
    ("UPDATE leaves SET subtrees = 'x' WHERE position = 3", "The tree was altered"),
    (SWAP.format("versions", "id"), "versions were reordered"),
    (SWAP.format("leaves", "position"), "versions were reordered"),
    ("UPDATE versions SET id = 9 WHERE id = 3", "versions were reordered"),
    (
        "INSERT INTO versions (id, watch, page, run, url, title, captured_at, body_hash,"
        " content_type) VALUES (0, 'w', 1, 1, 'u', '', '2020', '', '')",
        "inserted",
    ),
]


@pytest.fixture
def store(tmp_path):
    with history(tmp_path / "a.db") as opened:
        yield opened


@pytest.mark.parametrize(("sql", "named"), ALTERATIONS)
def test_an_alteration_is_named(store, sql, named):
    assert verify_store(db=store.path).holds
    store.conn.executescript(sql)
    verdict = verify_store("w", db=store.path)
    assert not verdict.holds
    assert named in verdict.problem


def test_unsealed_versions_pass_with_a_note_and_are_sealed_to_be_proved(store):
    record(store, 5, {"/fees": b"Fee: 500"}, sealed=False)
    verdict = verify_store(db=store.path)
    assert verdict.holds
    assert "1 version not sealed yet" in verdict.notes[1]
    assert verify_bundle(prove_version(7, db=store.path)).holds
    assert "7 versions sealed" in "".join(verify_store(db=store.path).notes)


def test_pruning_leaves_the_other_proofs_valid(store):
    store.execute(f"DELETE FROM bodies WHERE {BODY_3}")
    store.execute("DELETE FROM captures WHERE id = 3")
    store.execute("UPDATE versions SET pruned_at = '2027-02-01', capture = NULL WHERE id = 3")
    verdict = verify_store(db=store.path)
    assert verdict.holds
    assert "1 version pruned" in verdict.notes[1]
    assert verify_bundle(prove("w", "/fees", db=store.path).bundle).holds
    with pytest.raises(NotFoundError, match="pruned at 2027-02-01"):
        prove_version(3, db=store.path)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM versions WHERE id = 3",
        "UPDATE versions SET captured_at = '2020' WHERE id = 6",
        "UPDATE bodies SET zstd = x'00'",
        "DELETE FROM bodies",
        "DELETE FROM seals",
    ],
)
def test_an_altered_store_gives_no_bundle(store, sql):
    store.execute(sql)
    with pytest.raises(AlteredError):
        prove_version(6, db=store.path)


def test_a_timestamp_goes_into_the_bundles_it_covers_and_must_be_of_its_root(store):
    notary = pytest.importorskip("opentimestamps.core.notary")
    from watcher.provenance import ots

    root = seals.get(store, "w", 5).root
    stamp = ots.begin(root)
    stamp.attestations.add(notary.BitcoinBlockHeaderAttestation(900))
    anchor = services.StoredAnchor(5, "then", "then", 900, False, ots.write(stamp))
    services.save_anchors(store, "w", [anchor])

    first, last = (proof_of(store, versions.get(store, n)) for n in (1, 6))
    assert (first.state, first.root, first.block_height) == ("anchored", root.hex(), 900)
    assert last.state == "sealed"
    bundle = prove_version(1, db=store.path)
    assert json.loads(bundle)["seal"]["root"] == root.hex()
    assert "block 900, whose header was not checked" in verify_bundle(bundle).notes[-1]
    assert "block 900" in verify_store(db=store.path).notes[-1]

    store.execute("UPDATE anchors SET size = 3")
    assert "or its timestamp, was altered" in verify_store(db=store.path).problem
    assert "other than this root" in verify_bundle(prove_version(1, db=store.path)).problem


def test_a_store_that_is_not_there_is_not_made_and_passed(tmp_path):
    with pytest.raises(NotFoundError, match="no store"):
        verify_store(db=tmp_path / "typo.db")
    assert not (tmp_path / "typo.db").exists()
