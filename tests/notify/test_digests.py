"""Digests through the command line, with real receivers."""

import hmac
import json
import os
import re
import signal
import threading
from datetime import timedelta

import pytest

from tests.support.commands import wait_until
from tests.support.receivers import posted, set_fee
from watcher import Change, ChangeKind, clock, create_watch, delete_watch, edit_watch
from watcher.api import digests
from watcher.store import changes
from watcher.store.database import Store


@pytest.fixture
def record(watcher):
    """Makes the watches a, b and other, and records changes for them as a run does."""
    for name, tags in (("a", ["Vendors"]), ("b", ["vendors"]), ("other", [])):
        create_watch(f"https://{name}.test/", {"id": name, "tags": tags}, db=watcher.db)

    def add(watch, *titles, text="New text", **fields):
        section = {"heading": "", "path": [], "kind": "added", "before": "", "after": text}
        same = {"watch": watch, "run": 1, "detected_at": clock.stamp(), "sections": [section]}
        same |= fields
        found = (
            Change(id=t, kind=ChangeKind.ADDED, url=f"https://a.test/{t}", title=t, **same)
            for t in titles
        )
        with Store(watcher.db) as store:
            changes.add(store, found)

    return add


@pytest.fixture
def wait(monkeypatch):
    def forward(**time):
        later = clock.now() + timedelta(**time)
        monkeypatch.setattr(clock, "now", lambda: later)

    return forward


def create(url, name="d", **settings):
    return digests.create_digest(name, {"notify": url, "tags": ["vendors"], **settings})


def titles(hook, path="/"):
    return [[each["title"] for each in post["changes"]] for post in posted(hook, path)]


def text_of(mail):
    return mail.get_body(("html",)).get_content()


def test_cron_sends_one_signed_message_for_many_watches(watcher, make_site, hook):
    sites = {name: make_site() for name in ("a", "b", "down")}
    for name, site in sites.items():
        set_fee(site, 40)
        watcher.create(site.url(), id=name, tags=["vendors"], alert_after=1)
    assert watcher("run", "--all").code == 0
    flags = ("--notify", hook.url("/s3cret"), "--tag", "vendors", "--schedule", "1s")
    created = watcher("digest", "create", "d", *flags)
    assert (created.code, "s3cret" in created.out) == (0, False)
    set_fee(sites["a"], 45)
    set_fee(sites["b"], 50)
    sites["down"]["/"] = 500
    watcher("run", "--all")
    wait_until(lambda: digests.get_digest("d").next_due <= clock.stamp())

    assert watcher("run", "--due", "--quiet").code == 0
    [post], [hit] = posted(hook, "/s3cret"), hook.hits
    assert post["digest"] == "d"
    assert sorted(post["changes"], key=lambda each: each["watch"]) == [
        each for name in sites for each in watcher("changes", name, "--format", "json").json
    ]
    assert [(each["watch"], "500" in each["problem"]) for each in post["degraded"]] == [
        ("down", True)
    ]
    key = watcher("digest", "secret", "d").out.strip().encode()
    assert hit.headers["x-watcher-signature"][7:] == hmac.new(key, hit.body, "sha256").hexdigest()

    assert watcher("digest", "send", "d").code == 0
    again = posted(hook, "/s3cret")[1]
    assert (again["changes"], again["degraded"]) == ([], post["degraded"])
    assert watcher("digest", "delete", "d").code == 0
    assert watcher("digest", "list", "--json").json == []


def test_a_change_goes_to_the_digests_that_covered_its_watch_then(record, hook):
    record("a", "before")
    create(hook.url("/d"))
    create(hook.url("/all"), "all", tags=[])
    record("a", "tagged")
    record("b", "deleted")
    record("other", "not-yet")
    edit_watch("a", {"tags": None})
    edit_watch("other", {"tags": ["VENDORS"]})
    delete_watch("b")
    record("a", "untagged")
    record("other", "now")
    for name in ("d", "all", "d"):
        digests.send_digest(name)
    assert titles(hook, "/d") == [["tagged", "now"]]
    assert titles(hook, "/all") == [["tagged", "not-yet", "untagged", "now"]]


def test_waiting_changes_survive_a_rename_and_a_backup(watcher, record, hook):
    create(hook.url())
    record("b", "one")
    record("a", "two")
    assert watcher("rename", "a", "acme").code == 0
    assert watcher("backup", "-o", "all.db").code == 0
    for _ in range(2):
        assert watcher("import", "all.db", "--db", "new.db").code == 0
    assert watcher("digest", "send", "d", "--db", "new.db").code == 0
    [post] = posted(hook, "/")
    assert {each["title"]: each["watch"] for each in post["changes"]} == {"one": "b", "two": "acme"}


@pytest.mark.parametrize("named", [(), ("a",)])
def test_a_deleted_watch_is_restored_with_its_waiting_changes(watcher, record, hook, wait, named):
    create(hook.url())
    record("a", "sent")
    wait(minutes=1)
    digests.send_digest("d")
    record("a", "waiting")
    assert watcher("backup", *named, "-o", "old.db").code == 0
    delete_watch("a")
    for _ in range(2):
        assert watcher("import", "old.db").code == 0
    digests.send_digest("d")
    assert titles(hook) == [["sent"], ["waiting"]]


def test_a_failed_send_is_shown_and_tried_again(watcher, record, hook, wait):
    create(hook.url("/s3cret"))
    record("a", "one")
    hook.fallback = 503
    failed = watcher("digest", "send", "d")
    assert (failed.code, "HTTP 503" in failed.err, "s3cret" in failed.err) == (3, True, False)
    status = watcher("status", "--check")
    assert (status.code, "The digest d is not delivered" in status.err) == (3, True)

    hook.fallback = 200
    record("a", "two")
    assert list(digests.send_due_digests()) == []
    wait(minutes=6)
    assert [each.changes for each in digests.send_due_digests()] == [2]
    assert titles(hook, "/s3cret") == [["one"], ["one"], ["two"]]
    assert digests.get_digest("d").problem is None


def test_a_mended_address_gets_what_waited(watcher, record, hook):
    hook["/wrong"] = 404
    create(hook.url("/wrong"))
    record("a", "one")
    assert digests.send_digest("d").waiting == 1
    assert watcher("digest", "edit", "d", "--notify", hook.url("/right")).code == 0
    assert digests.send_digest("d").waiting == 0
    assert titles(hook, "/right") == [["one"]]


def test_a_killed_send_is_repeated_under_its_id(watcher, record, hook):
    create(hook.url())
    record("a", "one")
    hook["/"] = lambda hit: hook.closing.wait() and None
    sending = watcher.start("digest", "send", "d")
    wait_until(lambda: hook.hits)
    assert digests.get_digest("d").problem is None
    os.kill(sending.pid, signal.SIGKILL)
    sending.wait()
    assert "interrupted" in wait_until(lambda: digests.get_digest("d").problem)

    hook["/"] = 200
    record("a", "two")
    digests.send_digest("d")
    assert titles(hook) == [["one"], ["one"], ["two"]]
    first, second, third = (hit.headers["x-watcher-delivery"] for hit in hook.hits)
    assert first == second != third


def test_two_senders_and_a_commit_during_the_send(watcher, record, hook, wait):
    create(hook.url())
    record("a", "one")
    answer = threading.Event()
    hook["/"] = lambda hit: answer.wait() and 200
    senders = [watcher.start("digest", "send", "d") for _ in range(2)]
    wait_until(lambda: hook.hits)
    record("b", "two")
    wait(days=8)
    assert list(digests.send_due_digests()) == []
    answer.set()
    assert [each.wait().code for each in senders] == [0, 0]
    assert titles(hook) == [["one"], ["two"]]


def test_a_quiet_digest_says_so_once_a_week(record, hook, wait):
    create(hook.url("/weekly"), "weekly")
    create(hook.url("/daily"), "daily", schedule="1d")
    create(hook.url("/off"), "off", schedule="off")
    assert digests.send_digest("weekly").messages == 0
    for _ in range(8):
        assert len(hook.hits) in (0, 2)
        wait(days=1, seconds=1)
        list(digests.send_due_digests())
    assert [hit.path for hit in hook.hits] == ["/weekly", "/daily"]
    [post] = posted(hook, "/weekly")
    assert (post["changes"], post["watches"], post["checked"]) == ([], 2, 0)
    wait(days=7)
    assert "It was due" in digests.get_digest("weekly").problem


def test_a_weekly_cron_job_that_is_a_little_early_still_sends(record, hook, wait):
    create(hook.url())
    wait(days=9)
    assert len(list(digests.send_due_digests())) == 1
    wait(days=7, minutes=-2)
    assert len(list(digests.send_due_digests())) == 1
    assert list(digests.send_due_digests()) == []


def test_a_mail_lists_the_degraded_watches_and_reaches_each_recipient_once(record, mail, wait):
    mail.start()
    mail.refused = {"bob@example.test"}
    create(mail.url("ann@example.test,bob@example.test"))
    edit_watch("b", {"schedule": "1h"})
    wait(days=1)
    record("a", "<b>Fees", text="The fee is 45 euros.")
    assert digests.send_digest("d").error
    mail.refused = set()
    assert not digests.send_digest("d").error
    assert [each["To"] for each in mail.messages] == ["ann@example.test", "bob@example.test"]
    assert mail.messages[1]["Subject"] == "1 change in 1 watch, 1 watch degraded — d"
    for text in ("b (overdue)", "New: &lt;b&gt;Fees", "The fee is 45 euros."):
        assert text in text_of(mail.messages[1])


def test_a_long_digest_names_each_change_in_one_mail(record, mail):
    mail.start()
    create(mail.url())
    names = [f"page-{number}" for number in range(600)]
    record("a", *names[:300])
    record("b", *names[300:])
    result = digests.send_digest("d")
    assert (result.changes, result.waiting) == (600, 0)
    assert 1 < result.messages == len(mail.messages)
    assert mail.messages[1]["Subject"].endswith(f"d (2 of {result.messages})")
    assert re.findall(r"New: (page-\d+)", "".join(map(text_of, mail.messages))) == names


@pytest.mark.slow
def test_past_ten_messages_the_rest_is_counted(record, hook):
    create(f"ntfy://127.0.0.1:{hook.port}/topic")
    record("a", *(f"page-{number}" for number in range(2000)))
    assert digests.send_digest("d").messages == 10
    texts = [json.loads(hit.body)["message"] for hit in hook.hits]
    assert max(len(text.encode()) for text in texts) <= 4000
    [left_out] = re.findall(r"([\d,]+) changes left out to fit", "".join(texts))
    assert "".join(texts).count("New: page-") + int(left_out.replace(",", "")) == 2000


def test_a_refused_message_is_halved_and_parts_stay_with_their_entry(record, hook):
    create(hook.url())
    record("a", "one")
    record("a", "part", part_of="one")
    record("a", "old-1", "old-2", backfill=True)
    record("b", "huge", text="x " * 10_000)
    accepted = []
    hook["/"] = lambda hit: 413 if len(hit.body) > 9000 else accepted.append(hit.body) or 200
    assert digests.get_digest("d").waiting == 3
    result = digests.send_digest("d")
    assert (result.changes, result.shortened, result.waiting) == (3, 1, 0)
    ids = [[each["id"] for each in json.loads(body)["changes"]] for body in accepted]
    assert ids == [["one", "part"], ["old-1", "old-2"], ["huge"]]


def test_a_receiver_from_the_environment(watcher, record, hook):
    create("${HOOK}")
    record("a", "one")
    assert "HOOK is not set" in watcher("digest", "send", "d").err
    watcher.env["HOOK"] = hook.url()
    assert watcher("digest", "send", "d", "--json").json["changes"] == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("create", "x"), "needs a receiver"),
        (("create", "my digest", "--notify", "${A}"), "cannot be a digest's name"),
        (("create", "d", "--notify", "${A}"), "already a digest"),
        (("create", "x", "--notify", "${A}", "--notify", "${B}"), "one receiver"),
        (("create", "x", "--notify", "me@example.test"), "not an address"),
        (("create", "x", "--notify", "${A}", "--schedule", "soon"), "not a length of time"),
        (("send", "../x"), "no digest"),
    ],
)
def test_bad_input(watcher, arguments, said):
    create("${A}")
    done = watcher("digest", *arguments)
    assert (done.code, said in done.err) == (2, True), done.err
