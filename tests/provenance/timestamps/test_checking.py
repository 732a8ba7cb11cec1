import pytest

from tests.support.checkout import ROOT
from tests.support.services import EASY_TARGET, block_hash, mine, serve_block
from watcher.provenance.timestamps import bitcoin, proofs
from watcher.provenance.timestamps.checking import check_ots

PROOFS = ROOT.parent / "shared" / "yardstick" / "public" / "ots"
# Bitcoin's own header at this height.
HEIGHT = 358391
HEADER = bytes.fromhex(
    "02000000b96394585a281b7e5f438fd1c9ed492645a1fd61cb3802040000000000000000"
    "007ee445d23ad061af4a36b809501fab1ac4f2d7e7a739817dd0cbb7ec661b8a1e376755f58616186272def6"
)
MERKLE_ROOT = HEADER[36:68]


def real(name="hello-world"):
    if not PROOFS.is_dir():
        pytest.skip("the public OpenTimestamps proofs are absent")
    return (PROOFS / f"{name}.txt").read_bytes(), (PROOFS / f"{name}.txt.ots").read_bytes()


def test_a_real_proof_is_verified_by_its_real_header(site):
    serve_block(site, HEIGHT, HEADER)
    check = check_ots(*real(), site.url())
    assert check.holds
    assert "verified" in check.sentence
    assert "358391, mined at about 2015-05-28T15:41:18Z" in check.sentence


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("hello-world", "block 358391, whose header was not checked"),
        ("incomplete", "pending at https://alice."),
        ("two-calendars", ", https://bob."),
    ],
)
def test_without_a_header_nothing_is_called_verified(name, words):
    subject, ots = real(name)
    check = check_ots(subject, ots)
    assert check.holds
    assert words in check.sentence
    assert "verified" not in check.sentence
    assert proofs.write(proofs.read(ots)) == ots


@pytest.mark.parametrize(
    ("header", "named", "words"),
    [
        (HEADER[:-1] + b"\0", block_hash(HEADER), "does not have the hash"),
        (HEADER[:-1] + b"\0", None, "lacks its proof of work"),
        (mine(MERKLE_ROOT), None, "lacks its proof of work"),
        (HEADER[:40], None, "did not answer as Esplora does"),
    ],
    ids=["other hash", "no work", "too easy", "short"],
)
def test_a_made_up_header_verifies_nothing(site, header, named, words):
    serve_block(site, HEIGHT, header, named)
    check = check_ots(*real(), site.url())
    assert words in check.sentence
    assert "verified" not in check.sentence


def test_a_dead_api_does_not_count_against_the_proof(site):
    site.close()
    check = check_ots(*real(), site.url())
    assert check.holds
    assert "not checked" in check.sentence


def test_a_block_with_another_merkle_root_refutes_the_proof(site, monkeypatch):
    monkeypatch.setattr(bitcoin, "EASIEST_TARGET", EASY_TARGET)
    serve_block(site, HEIGHT, mine(bytes(32)))
    assert not check_ots(*real(), site.url()).holds


def test_another_subject_or_a_damaged_file_does_not_hold():
    subject, ots = real("incomplete")
    assert not check_ots(subject + b"!", ots).holds
    assert not check_ots(subject, ots + b"\0").holds
    assert not any(check_ots(subject, ots[:end]).holds for end in range(len(ots)))


def test_no_altered_byte_raises():
    subject, ots = real("two-calendars")
    for at in range(len(ots)):
        for byte in (b"\x00", b"\xff", b"\xf0"):
            assert "verified" not in check_ots(subject, ots[:at] + byte + ots[at + 1 :]).sentence


def test_without_the_extra_only_the_subject_is_checked(monkeypatch):
    monkeypatch.setattr("watcher.extras.is_installed", lambda extra: False)
    subject, ots = real()
    assert "[provenance]" in check_ots(subject, ots).sentence
    assert not check_ots(subject + b"!", ots).holds
