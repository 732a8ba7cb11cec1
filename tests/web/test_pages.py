"""The pages as a browser without JavaScript uses them."""

import json
from urllib.parse import urljoin

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.commands import wait_until
from tests.support.site import page
from watcher.api.proofs import verify_bundle
from watcher.api.watches import fetch_settings, get_watch, list_watches
from watcher.records import Change, ChangeKind
from watcher.store import changes
from watcher.store.database import Store

MARKUP = "&lt;img src=x onerror=alert(1)&gt;"


def read(response, status=200):
    assert response.status_code == status, response.text
    return LexborHTMLParser(response.text)


def texts(tree, selector):
    return [" ".join(node.text().split()) for node in tree.css(selector)]


def filled(tree):
    """What a browser would send for the page's fields."""
    form = {}
    for node in tree.css("main input, main textarea, main select"):
        given = node.attributes
        if node.tag == "select":
            option = node.css_first("[selected]") or node.css_first("option")
            form[given["name"]] = option.attributes["value"] or ""
        elif node.tag == "textarea":
            form[given["name"]] = node.text().replace("\n", "\r\n")
        elif given.get("type") != "checkbox" or "checked" in given:
            form[given["name"]] = given["value"] or ""
    return form


def fees(amount, visitors):
    return page(
        f"Fees {MARKUP}",
        f"<h2>Hostel</h2><p>A room costs <b class='fee'>{amount}</b> a term. {MARKUP}</p>"
        f"<p>Visitors: {visitors}</p><img src='https://pictures.invalid/a.png'>"
        "<script>document.title = 'ran'</script>",
    )


@pytest.mark.slow
def test_every_page_opens_and_keeps_a_sites_text_as_text(client, site, watcher):
    site.fill("/fees", "/gone", "/broken")
    site["/fees"], site["/broken"] = fees(400, 10), 500
    watcher.baseline(site.url(), targets=[{"url": site.url("/fees"), "selector": ".fee"}])
    site["/fees"], site["/gone"] = fees(450, 11), 404
    watcher.run()

    seen, waiting = {}, ["/watch", "/search?q=room"]
    while waiting:
        if (address := waiting.pop()) in seen:
            continue
        response = seen[address] = client.get(address)
        assert response.status_code == 200, (address, response.text)
        is_download = "Content-Disposition" in response.headers
        if response.mimetype == "text/html" and not (is_download or address.endswith("/page")):
            tree = read(response)
            assert len(tree.css("h1")) == 1
            assert not tree.css("[onerror], [style], script:not([src])"), address
            for node in tree.css("a[href^='/'], a[href^='?'], iframe[src]"):
                link = node.attributes.get("href") or node.attributes["src"]
                waiting.append(urljoin(address, link).partition("#")[0])

    def first(part):
        return next(seen[address] for address in sorted(seen) if part in address)

    listed = read(seen["/watch/w"])
    assert set(texts(listed, "del")) == {"400"}
    assert set(texts(listed, "ins")) == {"450"}
    assert "counter" in texts(read(seen["/watch/w/held"]), ".rule-name")
    assert texts(read(seen["/search?q=room"]), "mark") == ["room"]
    assert "450" in texts(read(first("/compare?")), "ins")
    assert "450" in texts(read(first("/diff?")), "ins")
    assert verify_bundle(first("/proof").data).holds
    assert fees(400, 10) in [r.text for a, r in seen.items() if a.endswith("/original")]
    stored = [r for a, r in seen.items() if a.endswith("/page") and "A room" in r.text]
    assert stored[0].headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    assert not read(stored[0]).css("script, [src]")

    newest = json.loads(watcher("history", "w", "/fees", "--json").out)[-1]["id"]
    numbers = f"/watch/w/compare/numbers?of={newest}&from=2&to="
    assert "400" in texts(read(client.get(f"{numbers}1", follow_redirects=True)), "del")
    assert client.get(f"{numbers}3").status_code == 404


@pytest.mark.slow
def test_a_watch_is_created_run_paused_and_deleted(client, site, watcher):
    site.fill("/a")
    assert client.get("/").location == "/watch"
    form = filled(read(client.get("/watch")))
    assert form["schedule"] == "2h"
    refused = read(client.post("/watch", data=form | {"url": "ftp://example.edu/"}), 400)
    assert filled(refused)["url"] == "ftp://example.edu/"

    made = client.post("/watch", data=form | {"url": site.url(), "id": "w", "reach": "page"})
    assert made.location == "/watch/w"
    wait_until(lambda: "has read 1 page" in client.get("/watch/w").text)
    wait_until(lambda: "Cancel run" not in client.get("/watch/w").text)
    client.post("/watch/w/pause", data={"paused": "True"})
    assert get_watch("w").paused
    assert client.post("/watch/w/delete").status_code == 303
    assert list_watches() == []


def test_a_run_is_cancelled(client, site, watcher):
    site["/"] = lambda hit: site.closing.wait() and None
    watcher.create(site.url(), timeout=1)
    client.post("/watch/w/run")
    wait_until(lambda: site.asked_for("/"))
    client.post("/watch/w/cancel")
    wait_until(lambda: texts(read(client.get("/watch/w/runs")), ".rows .badge") == ["Cancelled"])


def test_the_settings_form_alters_only_what_was_typed(client, watcher):
    watcher.create("https://example.edu/", headers={"X-Key": "s3cret-key"}, delay=0.5, noise=False)
    before = fetch_settings("w")
    shown = client.get("/watch/w/settings")
    assert "s3cret-key" not in shown.text
    form = filled(read(shown))

    refused = read(client.post("/watch/w/settings", data=form | {"max_pages": "many"}), 400)
    assert filled(refused) == form | {"max_pages": "many"}
    del form["obey_robots"]
    typed = {"headers": form["headers"] + "\r\nAccept: text/html", "noise_patterns": "a+\r\nb+"}
    assert client.post("/watch/w/settings", data=form | typed).status_code == 303
    assert fetch_settings("w") == before | {
        "headers": {"X-Key": "s3cret-key", "Accept": "text/html"},
        "noise_patterns": ["a+", "b+"],
        "obey_robots": False,
    }


def test_a_target_is_previewed_with_one_fetch_then_saved_edited_and_removed(client, site, watcher):
    site["/fees"] = fees(400, 1)
    watcher.create(site.url())

    def preview(selector):
        form = {"url": site.url("/fees"), "selector": selector, "preview": ""}
        return texts(read(client.post("/watch/w/target", data=form)), ".preview > *")[0]

    assert preview(".fee") == "400"
    assert preview(".absent") == "Nothing on the page matches."
    assert "selector" in preview("p[")
    assert len(site.asked_for("/fees")) == 1

    for selector in (".fee", "h2"):
        client.post("/watch/w/target", data={"url": site.url("/fees"), "selector": selector})
    second = read(client.get("/watch/w/targets")).css("h2 a")[1].attributes["href"]
    client.post(second, data=filled(read(client.get(second))) | {"label": "Heading"})
    assert [each.get("label") for each in fetch_settings("w")["targets"]] == [None, "Heading"]
    client.post(second.replace("/target?", "/target/remove?"))
    assert [each["selector"] for each in fetch_settings("w")["targets"]] == [".fee"]


def test_a_preview_reaches_no_private_host_unless_that_is_allowed(make_client, site, watcher):
    watcher.create("https://example.edu/")
    form = {"url": site.url(), "selector": "h1"}
    assert "private address" in make_client().post("/watch/w/target/preview", data=form).text
    assert site.hits == []


def test_a_receiver_is_added_tested_and_removed(client, site, watcher):
    site["/hook-s3cret"] = "thanks"
    watcher.create("https://example.edu/")
    form = {"url": site.url("/hook-s3cret"), "match": "exam, fee", "kinds": ["added"]}
    shown = client.post("/watch/w/alerts", data=form, follow_redirects=True)
    assert "s3cret" not in shown.text
    assert fetch_settings("w")["notify"] == [form | {"match": ["exam", "fee"]}]
    assert "was sent" in client.post("/watch/w/alerts/test").text
    assert len(site.asked_for("/hook-s3cret")) == 1

    assert client.post("/watch/w/alerts/0/remove", data={"shown": "other"}).status_code == 400
    address = read(shown).css_first("[name=shown]").attributes["value"]
    client.post("/watch/w/alerts/0/remove", data={"shown": address})
    assert "notify" not in fetch_settings("w")


def test_paging_shows_each_change_once_newest_first(client, watcher):
    watcher.create("https://example.edu/")
    same = {"watch": "w", "kind": ChangeKind.ADDED, "detected_at": "2027-01-04T06:00:00Z"}
    with Store(watcher.db) as store:
        changes.add(
            store, [Change(url="https://example.edu/", title=f"{n}", **same) for n in range(60)]
        )
    titles, query = [], ""
    while query is not None:
        tree = read(client.get(f"/watch/w{query}"))
        titles += texts(tree, ".change h2")
        older = tree.css_first("[rel=next]")
        query = older.attributes["href"] if older else None
    assert titles == [f"New: {n}" for n in reversed(range(60))]


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/watch/absent", 404),
        ("/watch/w?before=x", 400),
        ("/watch/w?kind=odd", 400),
        (f"/watch/w/pages?page={10**30}", 400),
        (f"/watch/w/change/{10**30}", 404),
        ("/watch/w/version/7", 404),
        ("/watch/w/compare?from=1", 400),
        ("/watch/w/held?run=9", 404),
        ("/watch/w/timeline", 400),
        ("/watch/w/target?id=absent", 404),
        ("/search?q=fee&since=then", 400),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(client, watcher, address, status):
    watcher.create("https://example.edu/")
    assert read(client.get(address), status).css(".empty p, [role=alert]")


def test_a_run_that_only_ends_an_outage_does_not_read_as_quiet(client, site, watcher):
    site["/"] = home = page("Home")
    watcher.baseline(site.url(), alert_after=1)
    for reply in (500, home):
        site["/"] = reply
        watcher.run()
    assert "Last run: 1 recovered" in client.get("/watch/w").text


def test_an_address_that_is_not_there_gets_one_notice(client, site, watcher):
    there, missing = ({"url": site.url(path), "selector": "h1"} for path in ("/", "/results"))
    site["/"] = page("Home")
    watcher.create(targets=[there, missing])
    (warning,) = watcher.run()["warnings"]
    assert "HTTP 404" in warning and client.get("/watch/w").text.count("HTTP 404") == 1
