import hmac
import json
import threading

import pytest

from tests.faults.planted import crash_last_pipeline, kill_at, prelude
from tests.support.commands import wait_until
from tests.support.pdfs import pdf
from tests.support.receivers import set_fee, told
from tests.support.site import Reply, page, redirect
from watcher import get_watch
from watcher.api.notifications import send_trial, send_waiting, signing_secret
from watcher.notify import messages


def signature(secret, hit):
    return f"sha256={hmac.new(secret.encode(), hit.body, 'sha256').hexdigest()}"


@pytest.mark.slow
def test_scrapy_crawl_sends_one_message_each_and_logs_no_secret(site, hook, mail, watcher):
    mail.start()
    set_fee(site, 40)
    hook["/S3CRET-down"] = 500
    down = f"json://127.0.0.1:{hook.port}/S3CRET-down"
    watcher.baseline(site.url(), notify=[mail.url(), hook.url("/S3CRET"), down])
    assert (mail.messages, hook.hits) == ([], [])

    set_fee(site, "45 " + "and more " * 1000)
    done = watcher.crawl("-a", "id=w", "-L", "DEBUG")
    assert done.code == 0
    [message], [hit] = mail.messages, hook.asked_for("/S3CRET")
    assert message["Subject"].startswith("Fees: The fee is 40 → 45 and more")
    assert "<del>40</del>" in message.get_body(["html"]).get_content()
    changes = json.loads((watcher.feeds / "changes.json").read_text())
    assert json.loads(hit.body) == {"watch": "w", "run": 2, "changes": changes}
    secret = watcher("notify", "w", "--show-secret").out.strip()
    assert hit.headers["x-watcher-signature"] == signature(secret, hit)

    quiet = watcher("run", "w", "--verbose")
    assert "answered HTTP 500" in quiet.out + quiet.err
    assert (len(mail.messages), len(hook.asked_for("/S3CRET"))) == (1, 1)
    shown = [done, quiet, watcher("status"), watcher.query("SELECT * FROM outbox")]
    assert "S3CRET" not in repr([*shown, *(file.read_text() for file in watcher.feeds.iterdir())])


@pytest.mark.slow
def test_what_waited_through_an_outage_and_a_kill_arrives_once_in_order(site, hook, mail, watcher):
    set_fee(site, 40)
    watcher.baseline(site.url(), notify=[mail.url(), hook.url()])
    hook.fallback = 503
    set_fee(site, 45)
    ran = watcher.run()
    assert (ran.code, len(ran["warnings"])) == (0, 2)
    set_fee(site, 50)
    assert watcher("run", "w", prelude=prelude(kill_at, "notifying", 0)).code == -9
    [waiting] = get_watch("w").waiting
    assert (waiting["service"], waiting["count"]) == ("notifications", 4)
    assert "refused the connection" in waiting["reason"]

    mail.start()
    hook.fallback = 200
    cut_short = watcher.run(prelude=prelude(crash_last_pipeline))
    assert cut_short["stopped_by"] == "error"
    assert watcher("notify").err == "No message waits.\n"
    assert [json.loads(hit.body)["run"] for hit in hook.hits] == [2, 2, 3]
    first, again, other = (hit.headers["x-watcher-delivery"] for hit in hook.hits)
    assert first == again != other
    texts = [message.get_body(["html"]).get_content() for message in mail.messages]
    assert ["<ins>45</ins>" in text for text in texts] == [True, False]


@pytest.mark.slow
def test_receivers_are_narrowed_but_hear_of_the_whole_watch_failing(site, hook, watcher):
    site["/"] = page("Home", "<p>The exam is on Monday in the hall.</p>", to=["/a"])
    site["/a"] = page("A")
    narrowed = {
        "/words": {"match": ["exam"]},
        "/kinds": {"kinds": ["changed"]},
        "/urls": {"url_patterns": ["/nowhere"]},
    }
    notify = [{"url": hook.url(path), **only} for path, only in narrowed.items()]
    watcher.baseline(site.url(), notify=notify, alert_after=1)
    site["/"] = page("Home", "<p>The exam is on Friday in the hall.</p>", to=["/a", "/b", "/c.pdf"])
    site["/b"] = page("Sports")
    lines = [f"Rule {number} of the hostel is to be kept by everybody." for number in range(40)]
    site["/c.pdf"] = Reply(pdf(lines, ["EXAMS are put off."]), content_type="application/pdf")
    watcher.run()
    routes, site.routes, site.fallback = site.routes, {"/robots.txt": 404}, 500
    assert watcher.run().code == 3
    site.routes, site.fallback = routes, 404
    watcher.run()
    outage = [[("unreachable", "/")], [("recovered", "/")]]
    assert told(hook, "/words") == [[("added", "/c.pdf"), ("changed", "/")], *outage]
    # The home page has its own edit, and the link that is a part of the PDF's notice.
    assert told(hook, "/kinds") == [[("changed", "/"), ("changed", "/")], *outage]
    assert told(hook, "/urls") == outage


@pytest.mark.slow
def test_edits_and_rival_senders_lose_nothing_and_repeat_nothing(site, hook, mail, watcher):
    mail.start()
    mail.refused.add("b@example.test")
    hook["/wrong"] = hook["/removed"] = 401
    both = mail.url("a@example.test,b@example.test")
    set_fee(site, 40)
    removed = f"json://127.0.0.1:{hook.port}/removed"
    watcher.baseline(site.url(), notify=[hook.url("/wrong"), removed, both])
    set_fee(site, 45)
    watcher.run()
    assert watcher.edit(notify=[both, hook.url("/right")]).waiting[0]["count"] == 2

    mail.refused.clear()
    answer = threading.Event()
    hook["/right"] = lambda hit: answer.wait(30) and 200
    sender = watcher.start("notify", "w")
    wait_until(lambda: hook.asked_for("/right"))
    assert all("Another process" in each.error for each in send_waiting())
    answer.set()
    assert sender.wait().code == 0
    assert told(hook, "/right") == [[("changed", "/")]]
    assert [message["To"] for message in mail.messages] == ["a@example.test", "b@example.test"]


def test_a_trial_fills_the_environment_follows_no_redirect_and_exits_3(site, hook, watcher):
    hook["/moved"] = redirect("/elsewhere", 307)
    watcher.create(site.url(), notify=[{"url": "${HOOK}", "secret": "${KEY}"}, hook.url("/moved")])
    watcher.env |= {"HOOK": hook.url("/filled"), "KEY": "shared"}
    done = watcher("notify", "w", "--test", "--json")
    assert [json.loads(line)["delivered"] for line in done.out.splitlines()] == [True, False]
    assert (done.code, hook.asked_for("/elsewhere")) == (3, [])
    [hit] = hook.asked_for("/filled")
    assert hit.headers["x-watcher-signature"] == signature("shared", hit)
    assert signing_secret("w") not in watcher("show", "w", "--json").out


@pytest.mark.slow
def test_a_receiver_that_never_answers_is_cut_off(site, hook, watcher, monkeypatch):
    hook.fallback = lambda hit: hook.closing.wait() and None
    watcher.create(site.url(), notify=f"json://127.0.0.1:{hook.port}/?rto=600")
    monkeypatch.setattr(messages, "SECONDS_PER_MESSAGE", 0.5)
    assert "did not answer in time" in send_trial("w")[0].error


@pytest.mark.slow
def test_a_watch_without_trust_reaches_no_private_receiver(site, hook, mail, watcher):
    mail.start()
    by_argument = f"mailto://example.test:{mail.port}?smtp=127.0.0.1&from=a@example.test"
    watcher.create(site.url(), notify=[hook.url(), f"json://127.0.0.1:{hook.port}/", by_argument])
    watcher.query("UPDATE watches SET trust = '{}'")
    assert ["private address" in each.error for each in send_trial("w")] == [True] * 3
    assert (hook.hits, mail.messages) == ([], [])


@pytest.mark.slow
def test_an_unset_variable_holds_back_only_its_own_receivers_messages(site, hook, watcher):
    set_fee(site, 40)
    unset = ["${HOOK}", {"url": hook.url("/signed"), "secret": "${KEY}"}]
    watcher.baseline(site.url(), notify=[*unset, hook.url("/other")])
    set_fee(site, 45)
    ran = watcher.run()
    assert (ran.code, told(hook, "/other")) == (0, [[("changed", "/")]])
    status = watcher("status").out
    assert [f"variable {name} is not set" in status for name in ("HOOK", "KEY")] == [True, True]

    watcher.env |= {"HOOK": hook.url("/late"), "KEY": "shared"}
    assert watcher("notify").code == 0
    assert told(hook, "/late") == told(hook, "/signed") == told(hook, "/other")


@pytest.mark.slow
def test_failing_pages_and_a_lost_target_pass_the_filters_on_words_and_kinds(site, hook, watcher):
    site.fill("/a", "/b", "/c")
    site["/price"] = page("Kettle", "<p class=price>40</p>")
    narrowed = {
        "/words": {"match": ["exam"]},
        "/kinds": {"kinds": ["added"]},
        "/urls": {"url_patterns": ["/nowhere"]},
    }
    watcher.baseline(
        site.url(),
        targets=[{"url": site.url("/price"), "selector": ".price"}],
        notify=[{"url": hook.url(path), **only} for path, only in narrowed.items()],
        alert_after=1,
    )
    working, site["/a"], site["/price"] = site["/a"], 500, page("Kettle")
    watcher.run()
    site["/a"] = working
    watcher.run()
    expected = [[("changed", "/price"), ("unreachable", "/a")], [("recovered", "/a")]]
    assert told(hook, "/words") == told(hook, "/kinds") == expected
    assert told(hook, "/urls") == []
