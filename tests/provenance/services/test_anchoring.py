import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.services import EASY_TARGET, Calendar, mine, serve_block
from tests.support.site import page, redirect
from watcher.provenance import timestamps
from watcher.provenance.timestamps import check_ots


@pytest.fixture
def stamping(archived, watcher, calendar):
    watcher.edit(timestamps=True, timestamp_calendars=[calendar.url])


def ots(*arguments):
    client = Path(sys.executable).with_name("ots")
    command = [client, "--no-cache", "--no-default-whitelist", "--no-bitcoin", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


@pytest.mark.slow
def test_a_seal_goes_from_sealed_to_pending_to_anchored(
    stamping, watcher, queue, calendar, tmp_path
):
    assert queue.anchor() is None
    assert [(each.service, each.count) for each in queue.waiting()] == [("timestamps", 1)]
    assert queue.after_run() == []
    pending = queue.anchor(1)
    assert (pending.size, queue.state(), pending.block_height) == (2, "pending", None)
    assert queue.anchor(2) is None
    assert "Bitcoin block" in queue.waiting()[0].reason
    assert queue.after_run() == []
    assert calendar.site.page_hits() == ["/digest"]
    assert queue.work().error is None

    merkle_root = calendar.confirm(800_000)
    assert queue.work().anchored == 1
    anchor = queue.anchor()
    assert (queue.state(), anchor.block_height) == ("anchored", 800_000)
    assert not anchor.header_checked
    assert queue.waiting() == []

    ((root,),) = watcher.query("SELECT root FROM seals")
    assert "block 800000" in check_ots(root, anchor.ots)
    (tmp_path / "root").write_bytes(root)
    file = tmp_path / "root.ots"
    file.write_bytes(anchor.ots)
    assert f"block 800000 has merkleroot {merkle_root[::-1].hex()}" in ots("verify", file)
    file.write_bytes(pending.ots)
    assert "Timestamp complete" in ots("--whitelist", calendar.url, "upgrade", file)


def test_seals_that_piled_up_go_in_one_request(stamping, site, watcher, queue, calendar):
    calendar.site["/digest"] = 503
    site["/a"] = page("Page /a", "<p>The fee has doubled.</p>")
    assert watcher.run().told == [("changed", "/a")]
    assert watcher("proof-worker").code == 3
    (waiting,) = queue.waiting()
    assert waiting.count == 2
    assert "HTTP 503" in waiting.reason

    calendar.site["/digest"] = calendar.promise
    calendar.site.hits.clear()
    assert queue.work().submitted == 2
    calendar.confirm(7)
    assert queue.work().anchored == 2
    assert len(calendar.site.hits) == 2
    for size, root in watcher.query("SELECT size, root FROM seals"):
        assert queue.anchor(size - 1).size == size
        assert "block 7," in check_ots(root, queue.anchor(size - 1).ots)

    watcher.query("UPDATE anchors SET block_height = NULL WHERE size = 2")
    assert queue.anchor(0).size == 3


def test_what_is_no_promise_is_not_recorded(stamping, queue, calendar, make_site):
    elsewhere = make_site()
    unknown_attestation = b"\x00" + b"whatever" + b"\x00"
    too_deep = b"\x08" * 5000
    for reply in ("<p>Hi</p>", b"", 404, b"x" * 20_000, unknown_attestation, too_deep):
        calendar.site["/digest"] = reply
        assert calendar.url in queue.work().error
    calendar.site["/digest"] = redirect(elsewhere.url(), 307)
    assert "HTTP 307" in queue.work().error
    assert (queue.anchor(), elsewhere.hits) == (None, [])


def test_one_working_calendar_is_enough(archived, watcher, queue, calendar, make_site):
    dead = make_site()
    dead.close()
    watcher.edit(timestamps=True, timestamp_calendars=[dead.url(), calendar.url])
    assert queue.after_run() == []
    calendar.confirm(7)
    assert queue.work().anchored == 1


def test_an_address_in_a_reply_is_never_asked(stamping, queue, calendar, make_site):
    stranger = make_site()
    calendar.calls_itself = stranger.origin
    queue.work()
    calendar.confirm(7)
    assert queue.work().anchored == 1
    assert stranger.hits == []


def test_headers_are_checked_and_a_false_block_is_taken_back(
    stamping, watcher, queue, calendar, make_site, monkeypatch
):
    monkeypatch.setattr(timestamps, "EASIEST_TARGET", EASY_TARGET)
    esplora = make_site()
    watcher.edit(bitcoin_api=esplora.url())
    queue.work()
    calendar.confirm(7)
    assert "HTTP 404 when asked for block 7" in queue.work().error
    assert (queue.state(), queue.anchor().header_checked) == ("anchored", False)

    serve_block(esplora, 7, mine(bytes(32)))
    assert "block 7, which does not hold" in queue.work().error
    assert queue.state() == "pending"

    serve_block(esplora, 8, mine(calendar.confirm(8)))
    assert queue.work().verified == 1
    assert (queue.anchor().block_height, queue.anchor().header_checked) == (8, True)
    assert queue.waiting() == []


def test_a_forgotten_promise_is_submitted_again(stamping, watcher, queue, make_site):
    queue.work()
    other = Calendar(make_site())
    watcher.edit(timestamp_calendars=[other.url])
    assert queue.work().submitted == 0
    watcher.query("UPDATE anchors SET submitted_at = '2020-01-01T00:00:00Z'")
    assert queue.work().submitted == 1
    other.confirm(9)
    assert queue.work().anchored == 1


@pytest.mark.parametrize("hangs", [False, True])
@pytest.mark.slow
def test_a_calendar_that_fails_does_not_keep_a_root_from_a_healthy_one(
    stamping, watcher, queue, calendar, make_site, hangs
):
    queue.work()
    calendar.site.routes = {}
    calendar.site.fallback = (lambda hit: calendar.site.closing.wait() and None) if hangs else 500
    healthy = Calendar(make_site())
    watcher.edit(timestamp_calendars=[calendar.url, healthy.url])
    watcher.query("UPDATE anchors SET submitted_at = ?1, asked_at = ?1", "2020-01-01T00:00:00Z")
    assert calendar.url in watcher.run()["warnings"][0]
    calendar.site.fallback = 500
    healthy.confirm(9)
    assert watcher("proof-worker", "--json").json["anchored"] == 1
