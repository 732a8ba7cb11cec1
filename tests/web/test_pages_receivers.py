"""Receivers and the heartbeat, through the web app and the REST API."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.receivers import set_fee, told
from watcher.api.watches import fetch_settings


def form_of(response, button="button.primary"):
    """What a browser would send."""
    form = LexborHTMLParser(response.text).css_first(f"form:has({button})")
    sent = {area.attributes["name"]: area.text() for area in form.css("textarea")}
    for node in form.css("input"):
        name, value = node.attributes["name"], node.attributes.get("value") or ""
        if node.attributes.get("type") != "checkbox":
            sent[name] = value
        elif "checked" in node.attributes:
            sent.setdefault(name, []).append(value)
    return sent


@pytest.fixture
def waiting(site, hook, watcher):
    hook["/dead"] = 500
    set_fee(site, 40)
    watcher.baseline(site.url(), notify=f"json://127.0.0.1:{hook.port}/dead")
    set_fee(site, 45)
    watcher.run()


def test_editing_a_filter_keeps_the_address_the_secret_and_the_other_fields(client, site, watcher):
    receiver = {"url": site.url("/S3CRET"), "match": ["exam, hall"], "secret": "S3CRET too"}
    watcher.create(site.url(), notify=[site.url("/first"), receiver])
    assert 'href="/watch/w/alerts/1"' in client.get("/watch/w/alerts").text
    opened = client.get("/watch/w/alerts/1")
    assert "S3CRET" not in opened.text
    form = form_of(opened)

    refused = client.post("/watch/w/alerts/1", data=form | {"url_patterns": "("})
    assert (refused.status_code, form_of(refused)["url_patterns"]) == (400, "(")
    moved = client.post("/watch/w/alerts/1", data=form | {"url": site.url("/elsewhere")})
    assert (moved.status_code, "signing secret again" in moved.text) == (400, True)

    assert client.post("/watch/w/alerts/1", data=form | {"kinds": "added"}).status_code == 303
    assert fetch_settings("w")["notify"] == [site.url("/first"), receiver | {"kinds": ["added"]}]
    assert client.get("/watch/w/alerts/2").status_code == 404


@pytest.mark.slow
def test_a_new_address_gets_what_waited(client, hook, watcher, waiting):
    form = form_of(client.get("/watch/w/alerts/0")) | {"url": hook.url("/new")}
    assert "Dropped" not in client.post("/watch/w/alerts/0", data=form, follow_redirects=True).text
    watcher("notify")
    assert told(hook, "/new") == [[("changed", "/")]]


@pytest.mark.slow
def test_removing_a_receiver_says_how_many_messages_it_drops(client, waiting):
    button = LexborHTMLParser(client.get("/watch/w/alerts").text).css_first("[name=shown]")
    form = {"shown": button.attributes["value"]}
    removed = client.post("/watch/w/alerts/0/remove", data=form, follow_redirects=True)
    assert "Dropped 1 waiting message" in removed.text


@pytest.mark.slow
def test_the_rest_api_passes_messages_on_or_counts_them(client, hook, waiting):
    replaced = client.patch("/api/watch/w", json={"notify": [hook.url("/new")]}).json
    assert (replaced["dropped_messages"], replaced["waiting"][0]["count"]) == (0, 1)
    removed = client.patch("/api/watch/w", json={"notify": None}).json
    assert (removed["dropped_messages"], removed["waiting"]) == (1, [])


def test_the_heartbeat_is_set_in_settings_and_stays_hidden(client, site, hook, watcher):
    watcher.create(site.url())
    form = form_of(client.get("/watch/w/settings")) | {"heartbeat_url": hook.url("/S3CRET")}
    saved = client.post("/watch/w/settings", data=form, follow_redirects=True)
    client.post("/watch/w/settings", data=form_of(saved) | {"retries": "1"})
    shown = client.get("/api/watch/w")
    assert "S3CRET" not in saved.text + shown.text
    assert client.patch("/api/watch/w", json=shown.json["settings"]).status_code == 200
    stored = fetch_settings("w")
    assert (stored["heartbeat_url"], stored["retries"]) == (hook.url("/S3CRET"), 1)


def test_a_visitors_heartbeat_cannot_be_private_or_read_the_environment(make_client, hook, watcher):
    watcher.create("https://example.edu/")
    for url, reason in (hook.url(), "private address"), ("https://a.test/${HOME}", "${NAME}"):
        refused = make_client().patch("/api/watch/w", json={"heartbeat_url": url})
        assert (refused.status_code, reason in refused.json["error"]) == (400, True)


@pytest.mark.slow
def test_a_receivers_unset_variable_stops_no_preview_and_no_run(client, site, watcher):
    set_fee(site, 40)
    watcher.create(site.url(), notify="${NO_SUCH_HOOK}", heartbeat_url="${NO_SUCH_PING}")
    previewed = client.post("/watch/w/target/preview", data={"url": site.url(), "selector": "p"})
    assert "The fee is 40" in previewed.text
    ran = client.post("/api/watch/w/run").json
    assert (ran["error"], ran["pages_ok"]) == (None, 1)
