"""Digests in the web app and the REST API."""

import pytest

from tests.support.commands import wait_until
from tests.support.receivers import posted, set_fee
from tests.support.web import TOKEN
from watcher.api import digests


@pytest.mark.parametrize(
    ("notify", "said"),
    [
        ("${HOOK}", "cannot be used through the web"),
        ({"url": "https://hook.test/", "secret": "${KEY}"}, "cannot be used through the web"),
        ("http://127.0.0.1:{port}/", "private address"),
        ("mailto://mail.test?to=a@mail.test&template=page.html", "uses the server itself"),
        ({"url": "https://hook.test/", "match": ["fee"]}, "takes no filters"),
        (None, "one receiver"),
    ],
)
def test_a_visitors_limits(make_client, hook, notify, said):
    client = make_client()
    digests.create_digest("operators", {"notify": "${OWN}"})
    notify = notify.replace("{port}", str(hook.port)) if isinstance(notify, str) else notify
    for answer in (
        client.post("/api/digests", json={"name": "d", "notify": notify}),
        client.patch("/api/digests/operators", json={"notify": notify}),
    ):
        assert (answer.status_code, said in answer.json["error"]) == (400, True), answer.text
    assert [each.notify for each in digests.list_digests()] == [{"url": "${OWN}"}]


def test_secrets_are_hidden_and_kept_by_an_edit(make_client, hook):
    client = make_client()
    digests.create_digest("d", {"notify": {"url": hook.url("/s3cret"), "secret": "s3cret-key"}})
    hook.fallback = 500
    shown = client.get("/api/digests/d").json["notify"]
    answers = [
        client.patch("/api/digests/d", json={"notify": shown, "schedule": "1d"}),
        client.post("/digests/d", data={**shown, "name": "Legal", "schedule": "0 8 * * mon"}),
        client.post("/api/digests/d/test"),
        client.post("/digests/d/send", data={"test": "1"}),
        *map(client.get, ("/digests", "/digests/d", "/digests/d/delete", "/api/digests")),
    ]
    assert [each.status_code for each in answers] == [200, 303, 502, 200, 200, 200, 200, 200]
    assert not any("s3cret" in each.text for each in answers)
    assert posted(hook, "/s3cret") == [{"digest": "d", "test": True, "changes": []}] * 2
    moved = client.patch("/api/digests/d", json={"notify": {**shown, "url": "https://hook.test/"}})
    assert moved.status_code == 400


def test_a_refused_form_keeps_what_was_typed(client, watcher):
    watcher.create("https://example.test/", tags=["Vendors"])
    form = {"digest": "my week", "service": "ntfy", "ntfy_topic": "t0pic", "tags": "Vendors"}
    refused = client.post("/digests", data=form)
    assert refused.status_code == 400
    for text in ('id="digest-error"', 'value="t0pic"', 'value="Vendors" checked'):
        assert text in refused.text


def test_a_dead_link_comes_first_in_the_list_and_is_in_the_digest(client, watcher, site, hook):
    watcher.create("https://example.test/", id="acme")
    watcher.create(site.url("/no-such-terms"), id="bolt")
    assert watcher("run", "bolt").code == 3
    first, _ = client.get("/watch").text.split('id="watch-acme"')
    assert 'id="watch-bolt"' in first and "HTTP 404" in first
    digests.create_digest("d", {"notify": hook.url("/d")})
    client.post("/digests/d/send")
    (post,) = posted(hook, "/d")
    assert [(each["watch"], each["health"]) for each in post["degraded"]] == [("bolt", "waiting")]


def test_a_mail_receiver_is_called_by_its_name_and_kept_by_an_edit(client, mail):
    digests.create_digest("d", {"notify": mail.url().replace("mailto", "mailtos")})
    saved = digests.get_digest("d").notify
    failed = client.post("/digests/d/send", data={"test": "1"}).text
    assert "The receiver “Mail to reader@example.test”" in failed
    assert 'value="same" checked' in client.get("/digests/d").text
    client.post("/digests/d", data={**saved, "service": "same", "schedule": "1d"})
    assert (digests.get_digest("d").notify, digests.get_digest("d").schedule) == (saved, "1d")


@pytest.mark.slow
def test_a_weekly_digest_without_a_terminal(watcher, serve, site, mail, tab, check_accessibility):
    set_fee(site, 40)
    watcher.baseline(site.url(), tags=["vendors"])
    base = serve("--allow-private")
    tab.goto(f"{base}/watch?token={TOKEN}")
    tab.get_by_role("link", name="Digests").click()
    tab.get_by_label("vendors").check()
    tab.get_by_label("To", exact=True).fill("ann@example.test")
    tab.get_by_label("Encryption").select_option("insecure")
    tab.get_by_label("Mail server").fill(f"127.0.0.1:{mail.port}")
    tab.keyboard.press("Enter")
    tab.get_by_text("Mail to ann@example.test").wait_for()
    [digest] = digests.list_digests()
    assert (digest.schedule, digest.tags, digest.watches) == ("1w", ["vendors"], 1)

    set_fee(site, 45)
    watcher.run()
    tab.get_by_role("button", name="Send now").press("Enter")
    tab.get_by_text("Not delivered.").wait_for()
    check_accessibility()
    tab.get_by_role("link", name="Edit weekly").click()
    check_accessibility()
    tab.goto(f"{base}/watch")
    assert "refused the connection" in tab.inner_text("main")
    assert 'watcher_digest_failing{digest="weekly"} 1' in tab.request.get(f"{base}/metrics").text()

    mail.start()
    digests.edit_digest("weekly", {"schedule": "1s"})
    wait_until(lambda: digests.get_digest("weekly").waiting == 0)
    assert [each["Subject"] for each in mail.messages] == ["1 change in 1 watch — weekly"]
