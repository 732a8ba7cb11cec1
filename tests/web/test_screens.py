"""Screens say what happened: to a run, to a form, and to a target."""

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from tests.support.receivers import set_fee
from tests.support.site import page
from tests.support.web import TOKEN
from tests.web.test_pages_receivers import form_of
from watcher.api.watches import fetch_settings, list_runs


def texts(response, selector):
    return [node.text().strip() for node in LexborHTMLParser(response.text).css(selector)]


def fault(response):
    """The marked field, and the message under it."""
    tree = LexborHTMLParser(response.text)
    assert response.status_code == 400
    return tree.css_first("[aria-invalid]").id, tree.css_first("[aria-invalid] ~ .wrong").text()


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("max_pages", "lots", "“Most pages in a run” must be a whole number"),
        ("delay", "-1", "“Seconds between requests” must be at least 0"),
        ("accept", "no-match\nnope", "“Not a failure” must be one of"),
        ("noise_patterns", "max_pages(", "'max_pages(' in “Ignore text that matches” is not"),
        ("ignore_selectors", "p[", "'p[' is not a CSS selector"),
        ("headers", "no colon", "A header has no colon"),
        ("schedule", "24", "24 hours"),
        ("url", "", "“Start address”"),
    ],
)
def test_a_refused_setting_is_marked_and_named_by_its_label(client, watcher, name, typed, said):
    watcher.create("https://example.edu/")
    form = form_of(client.get("/watch/w/settings")) | {"match": "fee", "retries": "1", name: typed}
    field, message = fault(client.post("/watch/w/settings", data=form))
    assert (field, said in message) == (name, True), message


def test_the_forms_of_targets_and_receivers_mark_their_fields_too(client, site, watcher):
    watcher.create(site.url())
    target = {"label": "Fee", "url": site.url(), "selector": "//p[", "wait_for": "p"}
    assert fault(client.post("/watch/w/target", data=target))[0] == "selector"
    receiver = {"service": "webhook", "webhook_url": site.url(), "url_patterns": "("}
    field, message = fault(client.post("/watch/w/alerts", data=receiver))
    assert (field, "“Only addresses that match”" in message) == ("url_patterns", True)
    field, message = fault(client.post("/watch/w/alerts", data={"url": "ann@example.test"}))
    assert (field, message.startswith("This is not an address")) == ("url", True)


def test_pause_leads_back_to_the_same_view_and_nowhere_else(client, watcher):
    watcher.create("https://example.edu/", tags=["a"])
    for view in ("/watch/w/runs", "/watch?tag=a"):
        back = LexborHTMLParser(client.get(view).text).css_first("[data-in-place] [name=back]")
        form = {"paused": "True", "back": back.attributes["value"]}
        assert client.post("/watch/w/pause", data=form).location.partition("#")[0] == view
    assert client.post("/watch/w/pause", data={"back": "//a.test/"}).location == "/watch"


@pytest.mark.slow
def test_an_outage_does_not_pass_for_no_change(client, site, watcher):
    set_fee(site, 40)
    watcher.baseline(targets=[{"url": site.url(), "selector": "p"}], paused=True)
    site["/"] = 404
    watcher.run()
    for view in ("/watch/w", "/changes"):
        assert texts(client.get(view), ".empty h2") == ["Changes may be going unseen"]
    assert texts(client.get("/watch/w"), ".named .badge") == ["Paused", "Failing"]
    (card,) = texts(client.get("/watch/w/targets"), "article")
    assert ("HTTP 404" in card, "may be out of date" in card) == (True, True)
    assert "HTTP 404" in watcher("show", "w", "--json").json["targets"][0]["error"]
    set_fee(site, 40)
    watcher.run()
    assert "out of date" not in texts(client.get("/watch/w/targets"), "article")[0]


def test_removing_a_target_asks_first_and_the_only_one_says_what_to_do(client, site, watcher):
    watcher.create(targets=[{"url": site.url(), "id": n, "label": n} for n in ("a", "b")])
    assert texts(client.get("/watch/w/target/remove?id=a"), "h1") == ["Remove “a”?"]
    assert len(fetch_settings("w")["targets"]) == 2
    client.post("/watch/w/target/remove?id=a")
    refused = client.post("/watch/w/target/remove?id=b")
    assert (refused.status_code, texts(refused, "a.danger")) == (409, ["Delete the watch…"])
    assert [each["id"] for each in fetch_settings("w")["targets"]] == ["b"]


@pytest.mark.slow
def test_a_watch_with_a_cookie_takes_targets_on_the_pages_that_it_reads(client, site, watcher):
    site.fill("/fees")
    watcher.baseline(site.url(), headers={"Cookie": "session=S3CRET99"})

    def add(path, **more):
        form = {"url": site.url(path), "selector": "h1", **more}
        return client.post("/watch/w/target", data=form).status_code

    assert [add("/"), add("/fees")] == [303, 303]
    assert [add("/other"), add("/fees", method="POST"), add("/", headers="Host: a")] == [400] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "settings", "why"),
    [
        ("<p>12</p>", "<p>13</p>", {}, "no words beside it"),
        ("<p>Price: £10</p>", "<p>Price: £12</p>", {"selector": "p"}, "never alert again"),
    ],
)
def test_it_says_why_no_rule_is_proposed(client, site, watcher, before, after, settings, why):
    site["/"] = page("Shop", before)
    target = {"url": site.url(), **settings}
    watcher.baseline(**{"targets": [target]} if settings else target)
    site["/"] = page("Shop", after)
    (change,) = watcher.run()["changes"]
    assert why in texts(client.get(f"/watch/w/change/{change['cursor']}/ignore"), ".notice")[0]
    assert why in watcher("ignore", change["id"]).err


@pytest.mark.slow
def test_runs_come_and_go_without_disturbing_the_page(
    serve, site, hook, watcher, tab, check_accessibility
):
    def button(name):
        return tab.get_by_role("button", name=name, exact=True)

    def sees(text):
        expect(tab.locator("main")).to_contain_text(text, timeout=60_000)

    site.fill("/a")
    watcher.baseline(site.url())
    watcher.edit(delay=20)
    base = serve("--allow-private", "--no-scheduler")
    tab.goto(f"{base}/watch/w/settings?token={TOKEN}")
    tab.get_by_label("Schedule").fill("24")
    button("Run now").dblclick(delay=100)
    sees("1 so far")
    assert tab.locator("progress").get_attribute("value") is None
    assert list_runs("w", 1, 0)[0].finished_at is None
    check_accessibility()
    button("Cancel run").press("Enter")
    sees("Run cancelled")
    expect(button("Run now")).to_be_focused()
    button("Pause").dblclick(delay=1100)  # So slow that the second click lands on Resume.
    sees("Paused")
    button("Save the settings").click()
    expect(tab.get_by_label("Schedule")).to_be_focused()
    sees("'24' has no unit")
    check_accessibility()

    tab.goto(f"{base}/watch/w")
    sees("The last run was cancelled")
    site["/a"] = page("A", "<p>The hall is closed on Monday.</p>")
    watcher.run("--set", "delay=0")
    sees("The hall is closed")

    tab.goto(f"{base}/watch/w/alerts")
    tab.get_by_role("radio", name="Webhook").check()
    expect(tab.get_by_label("Mail server")).to_be_hidden()
    tab.get_by_label("Webhook address").fill(hook.url("/hook"))
    button("Add").click()
    tab.get_by_label("To", exact=True).fill("ann@example.test")
    button("Send a test").click()
    sees("Webhook at 127.0.0.1: The test was sent")
    expect(tab.get_by_label("To", exact=True)).to_have_value("ann@example.test")
    check_accessibility()
