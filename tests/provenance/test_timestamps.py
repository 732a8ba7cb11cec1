from contextlib import suppress

import pytest

from tests.support.checkout import ROOT
from tests.support.services import EASY_TARGET, block_hash, mine, serve_block
from watcher.provenance import ots, timestamps
from watcher.provenance.chain import BrokenProofError
from watcher.provenance.timestamps import check_ots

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
    sentence = check_ots(*real(), site.url())
    assert "verified" in sentence
    assert "358391, mined at about 2015-05-28T15:41:18Z" in sentence


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("hello-world", "block 358391, whose header was not checked"),
        ("incomplete", "pending at https://alice."),
        ("two-calendars", ", https://bob."),
    ],
)
def test_without_a_header_nothing_is_called_verified(name, words):
    subject, data = real(name)
    sentence = check_ots(subject, data)
    assert words in sentence
    assert "verified" not in sentence
    assert ots.write(ots.read(data)) == data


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
    sentence = check_ots(*real(), site.url())
    assert words in sentence
    assert "verified" not in sentence


def test_a_dead_api_does_not_count_against_the_proof(site):
    site.close()
    sentence = check_ots(*real(), site.url())
    assert "not checked" in sentence


def test_a_block_with_another_merkle_root_refutes_the_proof(site, monkeypatch):
    monkeypatch.setattr(timestamps, "EASIEST_TARGET", EASY_TARGET)
    serve_block(site, HEIGHT, mine(bytes(32)))
    with pytest.raises(BrokenProofError, match="is false"):
        check_ots(*real(), site.url())


def test_another_subject_or_a_damaged_file_does_not_hold():
    subject, data = real("incomplete")
    with pytest.raises(BrokenProofError, match="other than this root"):
        check_ots(subject + b"!", data)
    for damaged in (data + b"\0", *(data[:end] for end in range(len(data)))):
        with pytest.raises(BrokenProofError):
            check_ots(subject, damaged)


def test_an_altered_byte_neither_verifies_nor_crashes():
    subject, data = real("two-calendars")
    for at in range(len(data)):
        for byte in (b"\x00", b"\xff", b"\xf0"):
            with suppress(BrokenProofError):
                assert "verified" not in check_ots(subject, data[:at] + byte + data[at + 1 :])


def test_without_the_extra_only_the_subject_is_checked(monkeypatch):
    monkeypatch.setattr("watcher.extras.is_installed", lambda extra: False)
    subject, data = real()
    assert "[provenance]" in check_ots(subject, data)
    with pytest.raises(BrokenProofError, match="other than this root"):
        check_ots(subject + b"!", data)
