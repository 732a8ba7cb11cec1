"""A receiver that will not take a message, for its size or for what it says."""

import json

import pytest

from tests.support.receivers import posted, set_fee
from watcher import get_watch

LONG = "45 " + "and more " * 1000


@pytest.mark.parametrize("status", [400, 413, 422])
@pytest.mark.slow
def test_a_webhook_gets_a_short_form_with_the_same_keys(site, hook, watcher, status):
    hook["/hook"] = lambda hit: status if len(hit.body) > 4096 else 200
    set_fee(site, 40)
    targets = [{"url": site.url(), "selector": "p"}]
    watcher.baseline(site.url(), targets=targets, notify=hook.url("/hook"))
    set_fee(site, LONG)
    ran = watcher.run()

    full, short = posted(hook, "/hook")
    assert short.keys() == {*full, "truncated"}
    assert short["truncated"] is True
    assert "fee is" not in json.dumps(short)
    assert len(short["changes"]) == 2
    for whole, cut in zip(full["changes"], short["changes"], strict=True):
        assert (cut["id"], cut["url"], cut.keys()) == (whole["id"], whole["url"], whole.keys())
        assert (cut["event"] or {}).keys() == (whole["event"] or {}).keys()
    assert ["short form" in warning for warning in ran["warnings"]] == [True]
    assert get_watch("w").waiting == []


def test_a_short_form_that_is_still_too_large_points_to_the_run(site, hook, watcher):
    hook["/hook"] = lambda hit: 413 if len(hit.body) > 100 else 200
    set_fee(site, 40)
    watcher.baseline(site.url(), notify=hook.url("/hook"))
    set_fee(site, 45)
    watcher.run()
    assert posted(hook, "/hook")[-1] == {"watch": "w", "run": 2, "truncated": True, "changes": []}
    assert get_watch("w").waiting == []


@pytest.mark.slow
def test_a_service_and_a_mail_server_get_a_short_form(site, hook, mail, watcher):
    mail.most_bytes = 4096
    mail.start()
    hook["/chat"] = lambda hit: 400 if b"euros" in hit.body else 200
    set_fee(site, 40)
    watcher.baseline(site.url(), notify=[f"json://127.0.0.1:{hook.port}/chat", mail.url()])
    set_fee(site, LONG.replace("45", "45 euros"))
    watcher.run()
    [message] = mail.messages
    for text in posted(hook, "/chat")[-1]["message"], message.get_body(["html"]).get_content():
        assert "watcher changes w" in text
        assert site.url() in text
    assert get_watch("w").waiting == []


@pytest.mark.slow
def test_after_any_other_failure_the_whole_message_waits(site, hook, watcher):
    hook["/hook"] = hook["/chat"] = 429
    set_fee(site, 40)
    watcher.baseline(site.url(), notify=[hook.url("/hook"), f"json://127.0.0.1:{hook.port}/chat"])
    set_fee(site, 45)
    watcher.run()
    assert (len(hook.hits), get_watch("w").waiting[0]["count"]) == (2, 2)


@pytest.mark.slow
def test_messages_refused_in_every_form_wait_and_hold_up_no_other(site, hook, watcher):
    refused, taken = {2, 3, 4}, []

    def answer(hit):
        run = json.loads(hit.body)["run"]
        return 422 if run in refused else taken.append(run) or 200

    hook["/hook"] = answer
    set_fee(site, 40)
    watcher.baseline(site.url(), notify=hook.url("/hook"), alert_after=99)
    for fee in (41, 42, 43, 44):
        set_fee(site, fee)
        watcher.run()
    [waiting] = get_watch("w").waiting
    assert (taken, waiting["count"]) == ([5], 3)
    assert "HTTP 422, even to a short form" in waiting["reason"]

    refused.remove(3)
    assert [watcher("notify").code for _ in range(2)] == [3, 3]
    refused.clear()
    assert watcher("notify").code == 0
    assert taken == [5, 3, 2, 4]
