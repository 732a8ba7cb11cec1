import json
import re
import subprocess
import sys
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import reduce
from hashlib import sha256
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.verify_proof import problem_in
from tests.support.sealed import history
from watcher.api.proofs import prove, prove_version, verify_bundle
from watcher.errors import NotFoundError, UsageError

MANUAL = (Path(__file__).parents[2] / "docs/proof-format.md").read_text()
FORGED = b"Fee: 0"
PROSE = b"A long text about proofs. " * 50 + b'It names "watcher-proof-1".'


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with history(tmp_path_factory.mktemp("proofs") / "a.db") as store:
        return store.path


@pytest.fixture(scope="module")
def bundle(db):
    """The third version of /fees, which a later seal followed."""
    return prove_version(4, db=db)


def manual_accepts(fields):
    """Runs the verifier that the manual names, which uses nothing of watcher's."""
    return problem_in(json.dumps(fields)) is None


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def test_every_version_has_a_bundle_that_watcher_and_the_manual_accept(db):
    for version in range(1, 7):
        data = prove_version(version, db=db)
        verdict = verify_bundle(data)
        assert verdict.holds
        assert "no timestamp" in verdict.notes[-1]
        assert manual_accepts(json.loads(data))


def test_the_manuals_verifier_runs_without_watcher_or_asserts(bundle, tmp_path):
    script = Path(__file__).parents[2] / re.search(r"`(scripts/\w+\.py)`", MANUAL)[1]
    file = tmp_path / "bundle.json"
    for data, code in ((bundle, 0), (bundle.replace(b"/fees", b"/free"), 1)):
        file.write_bytes(data)
        done = subprocess.run([sys.executable, "-ISO", script, file], capture_output=True)
        assert (done.returncode, b"Not intact" in done.stderr) == (code, bool(code))


def test_the_manual_names_every_key(bundle):
    keys = {place[-1] for place in places(json.loads(bundle)) if isinstance(place[-1], str)}
    assert [key for key in keys if f'"{key}"' not in MANUAL] == []


def test_a_date_picks_the_version_of_that_time(db):
    def body(at):
        return b64decode(json.loads(prove("w", "/fees", at=at, db=db).bundle)["body"])

    assert body(None) == b"Fee: 400"
    assert body("2027-01-02") == b"Fee: 200"
    assert body("2027-01-02T05:59:59Z") == b"Fee: 100"
    with pytest.raises(NotFoundError, match="from 2027-01-01T06:00:00Z on"):
        body("2026-12-31")


def forge_body_and_hash(fields):
    fields["body"] = b64encode(FORGED).decode()
    fields["version"]["body_hash"] = sha256(FORGED).hexdigest()


@pytest.mark.parametrize(
    ("alter", "named"),
    [
        (lambda b: b.update(body=b64encode(FORGED).decode()), "The body"),
        (forge_body_and_hash, "The body"),
        (lambda b: b["version"].update(captured_at="2020-01-01T00:00:00Z"), "The date"),
        (lambda b: b["version"].update(url="https://example.org/"), "The URL"),
        (lambda b: b["version"].update(content_type="text/plain"), "The content type"),
        (lambda b: b["earlier_versions"][0].update(captured_at="2020"), "The date"),
        (lambda b: b["earlier_versions"].pop(0), "dropped"),
        (lambda b: b["earlier_versions"].pop(), "dropped"),
        (lambda b: b["earlier_versions"].reverse(), "reordered"),
        (lambda b: b["version"].update(chain_hash="0" * 64), "chain hash"),
        (lambda b: b["seal"].update(root="0" * 64), "not under the sealed root"),
        (lambda b: b["seal"]["inclusion"].pop(), "not under the sealed root"),
        (lambda b: b["newest_seal"].update(root="0" * 64), "does not extend"),
    ],
)
def test_an_alteration_is_named(bundle, alter, named):
    fields = json.loads(bundle)
    alter(fields)
    verdict = verify_bundle(json.dumps(fields).encode())
    assert not verdict.holds
    assert named in verdict.problem
    assert not manual_accepts(fields)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"ots"', b'"certified_by": "a court", "ots"'),
        (b'"url"', b'"url": "https://example.org/", "url"'),
        (b"/fees", rb"\ud800"),
        (b"watcher-proof", b"something"),
        (b'"ots": null', b'"ots": ' + b"[" * 100_000),
        (b'"size": 5', b'"size": ' + b"9" * 5000),
        (b"\n}", b""),
    ],
    ids=["unknown key", "repeated key", "surrogate", "format", "deep", "long number", "cut short"],
)
def test_damage_is_a_verdict(bundle, old, new):
    assert "damaged" in verify_bundle(bundle.replace(old, new)).problem
    assert problem_in(bundle.replace(old, new))


def test_a_timestamp_that_is_none_does_not_hold(bundle):
    pytest.importorskip("opentimestamps")
    assert not verify_bundle(bundle.replace(b'"ots": null', b'"ots": "AAAA"')).holds


@pytest.mark.parametrize("data", [b"", b"{}", b"[1]", b"\xff\x00", PROSE], ids=range(5))
def test_another_file_is_a_mistake(data):
    with pytest.raises(UsageError, match="not a proof bundle"):
        verify_bundle(data)


def test_a_newer_format_asks_for_an_upgrade(bundle):
    with pytest.raises(UsageError, match="upgrade"):
        verify_bundle(bundle.replace(b"watcher-proof-1", b"watcher-proof-3"))


def test_rewriting_the_json_does_no_harm(bundle):
    assert verify_bundle(json.dumps(json.loads(bundle), sort_keys=True).encode()).holds


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.data())
def test_no_edit_of_the_bytes_crashes_or_changes_what_is_proved(bundle, data):
    start = data.draw(st.integers(0, len(bundle)))
    end = start + data.draw(st.integers(0, 40))
    with suppress(UsageError):
        verdict = verify_bundle(bundle[:start] + data.draw(st.binary(max_size=4)) + bundle[end:])
        assert verdict.problem or verdict == verify_bundle(bundle)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.data())
def test_no_value_in_any_place_crashes_or_changes_what_is_proved(bundle, data):
    fields = json.loads(bundle)
    *parents, key = data.draw(st.sampled_from([p for p in places(fields) if p != ("ots",)]))
    plain = st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
    reduce(getitem, parents, fields)[key] = data.draw(plain | st.lists(plain, max_size=2))
    verdict = verify_bundle(json.dumps(fields).encode())
    assert verdict.problem or verdict == verify_bundle(bundle)
