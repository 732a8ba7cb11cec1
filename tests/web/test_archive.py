"""Timelines, search hits and downloads, as each shell shows them."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from tests.faults.planted import prelude, shift_clock
from tests.support.commands import path_of
from tests.support.pdfs import pdf
from tests.support.site import Reply, Site, page, redirect
from tests.support.web import TOKEN

RULE = "<p>A late fee is due after March.</p>"


def terms(price, rule=RULE):
    return page("Terms", f"{rule}<p>The room costs {price} euros.</p>")


def texts(response, selector):
    assert response.status_code == 200, response.text
    return [node.text(strip=True) for node in LexborHTMLParser(response.text).css(selector)]


def day(days):
    return str((datetime.now(UTC) + timedelta(days)).date())


def story(watcher, path):
    """Each version's address, and what followed it."""
    found = watcher("history", "w", path, "--json").json
    return [" ".join([path_of(v["url"]), *(e["kind"] for e in v["events"])]) for v in found]


@pytest.mark.slow
def test_a_page_is_followed_through_a_removal_and_a_move(site, watcher, client):
    def run(days):
        return watcher.run(prelude=prelude(shift_clock, days))

    def hits(**dates):
        return client.get("/api/search", query_string={"q": "late fee", **dates}).json["hits"]

    site.fill("/old")
    site["/old"] = terms(40)
    watcher.baseline(site.url())
    for days, reply in ((10, terms(45)), (20, 404), (30, terms(45))):
        site["/old"] = reply
        run(days)
    site["/old"], site["/new"] = redirect("/new", 301), terms(50)
    run(40)

    told = ["/old", "/old removed returned moved", "/new"]
    assert story(watcher, "/new") == story(watcher, "/old") == told
    listed = watcher("history", "w", "/new", "--json").json
    assert client.get("/api/watch/w/history?url=/new").json == listed
    assert f"moved to {site.url('/new')}" in watcher("history", "w", "/new").out
    assert "45 → 50" in watcher("diff", "w", "/new").out
    assert listed[0]["sha256"] in watcher("prove", "w", "/new", "--at", day(5)).out
    assert texts(client.get("/watch/w/timeline?url=/new"), ".timeline :is(.title, strong)") == [
        *("Version 3", "The page moved", "The page came back", "The page was removed"),
        *("Version 2", "Version 1"),
    ]
    across = f"/watch/w/compare/numbers?of={listed[2]['id']}&from=1&to=3"
    assert texts(client.get(across, follow_redirects=True), "del, ins") == ["40", "50"]

    (hit,) = hits()
    assert (hit["url"], hit["current"], hit["versions"]) == (site.url("/new"), True, 3)
    spans = [(span["first_seen"][:10], span["last_seen"][:10]) for span in hit["spans"]]
    assert spans == [(day(0), day(10)), (day(30), day(40))]
    assert [len(hits(since=day(n), until=day(n))) for n in (5, 20, 25, 35)] == [1, 0, 0, 1]
    shown = f"from {day(0)} to {day(10)} and from {day(30)} to {day(40)} (UTC)"
    assert shown in " ".join(watcher("search", "late fee").out.split())
    assert len(texts(client.get("/search?q=late+fee"), ".hit li")) == 2


@pytest.mark.slow
def test_only_a_lasting_move_to_a_new_address_joins_timelines(site, watcher):
    site.fill("/a", "/b", "/c", "/d")
    watcher.baseline(site.url())
    site["/notice"], site["/e"] = page("Notice"), site["/d"]
    site["/a"], site["/b"], site["/d"] = redirect("/c"), redirect("/notice"), redirect("/e")
    watcher.run()
    site["/b"], site["/d"], site["/e"] = page("Page /b"), site["/e"], redirect("/d")
    watcher.run()
    assert story(watcher, "/a") == ["/a moved"]
    assert story(watcher, "/c") == ["/c"]
    assert story(watcher, "/b") == ["/b moved returned"]
    assert story(watcher, "/notice") == ["/notice"]
    assert story(watcher, "/d")[:2] == ["/d moved", "/e moved"]


@pytest.mark.slow
def test_a_timeline_follows_a_watch_to_its_new_host(site, watcher):
    site.fill("/a")
    watcher.baseline(site.url())
    with closing(Site()) as other:
        other.fill("/a")
        watcher.edit(url=other.url())
        watcher.run()
    found = watcher("history", "w", "/a", "--json").json
    assert [version["url"] for version in found] == [site.url("/a"), other.url("/a")]


@pytest.mark.slow
def test_json_keeps_its_paths_and_records(site, watcher, client):
    def plans(price):
        basic = {"id": 1, "name": "Basic", "price": 5, "limits": {"seats": 2}}
        pro = {"id": 2, "name": "Pro", "about": "Far more. " * 30, "price": price}
        return Reply(json.dumps({"plans": [basic, pro]}), content_type="application/json")

    site["/"] = plans(10)
    watcher.baseline(site.url(), targets=[{"url": site.url(), "selector": "$", "label": "All"}])
    site["/"] = plans(12)
    for change in watcher.run()["changes"]:
        assert [section["heading"] for section in change["sections"]] == ["plans: Pro"]
    assert "## plans: Basic › limits\n\n```\nseats: 2\n```" in watcher("history", "w", "/", "2").out
    hits = watcher("search", "price 12", "--json").json["hits"]
    assert [hit["snippet"][:12] for hit in hits] == ["⟨plans: Pro⟩"] * 2
    assert "plans: Pro" in texts(client.get("/watch/w/version/3"), ".as-heading")
    assert '\n      "price": 12' in texts(client.get("/watch/w/version/4"), ".as-code")[0]
    for first, second in ((1, 3), (2, 4)):
        compared = client.get(f"/watch/w/compare?from={first}&to={second}")
        assert "plans: Pro" in texts(compared, ".pair-label")


def test_a_download_is_named_for_what_it_holds(site, watcher, client):
    body = pdf(["Hostel rules", "No kettles"])
    site["/download.php?id=7"] = Reply(body, content_type="application/octet-stream")
    watcher.baseline(site.url("/download.php?id=7"))
    api = "/api/watch/w/download?version=1"
    for address, ending in {
        "/watch/w/version/1/original": "pdf",
        "/watch/w/version/1/proof": "proof.json",
        f"{api}&format=markdown": "md",
    }.items():
        name = f"w-Hostel-rules-{day(0)}-v1.{ending}"
        assert client.get(address).headers["Content-Disposition"] == f"attachment; filename={name}"
    assert client.get(api).data == body
    assert client.get(f"{api}&format=zip").status_code == 400
    assert client.get(f"{api}9").status_code == 404


@pytest.mark.slow
def test_a_hit_opens_at_its_marked_phrase(serve, site, watcher, tab, check_accessibility):
    filler = "".join(f"<p>Clause {n} is about a fee, and is never late.</p>" for n in range(80))
    site.fill("/terms")
    site["/terms"] = terms(40, f"{filler}<p>A <a href='#x'>late</a> fee &lt;b&gt; is due.</p>")
    watcher.baseline(site.url())
    site["/terms"] = 404
    watcher.run()
    zone = {"timezoneId": "Pacific/Kiritimati"}
    tab.context.new_cdp_session(tab).send("Emulation.setTimezoneOverride", zone)
    base = serve("--no-scheduler")
    tab.goto(f"{base}/?token={TOKEN}")
    tab.goto(f"{base}/search?q=late+fee")
    check_accessibility()
    tab.keyboard.press("j")
    tab.keyboard.press("Enter")
    phrase = tab.locator("p", has_text="<b> is due")
    expect(phrase).to_be_in_viewport()
    expect(phrase.locator("mark")).to_have_text(["late", "fee"])
    check_accessibility()
    tab.get_by_role("link", name="Timeline").click()
    check_accessibility()
    captured = datetime.fromisoformat(
        watcher("history", "w", "/terms", "--json").json[0]["captured_at"]
    )
    expect(tab.locator(".timeline time").last).to_contain_text(f"{captured:%b %Y, %H:%M} UTC")
