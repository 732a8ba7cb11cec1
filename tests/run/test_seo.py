"""The fields that matter to search ranking."""

import pytest

from tests.support.commands import path_of
from tests.support.site import Reply, links, page

pytestmark = pytest.mark.slow


def fields(changes):
    return {
        (change["kind"], path_of(change["url"])): {
            k: v["after"] for k, v in change["fields"].items()
        }
        for change in changes
    }


def run(site, watcher):
    """The fields that a run tells. A diff must agree with it."""
    ran = watcher.run()
    told = fields(ran["changes"])
    runs = ("--from", str(ran["run"] - 1), "--to", str(ran["run"]))
    edits = {key: each for key, each in told.items() if each}
    diffed = fields(watcher("diff", "w", *runs, "--json").json)
    assert {key: each for key, each in diffed.items() if each} == edits
    return told


def test_a_noindex_header_counts_for_every_watch(site, watcher):
    site.etags = True
    site.fill("/a", "/b", "/c.txt")
    site["/c.txt"] = Reply("Fees are 40.", content_type="text/plain")
    site["/b"] = page("B", head="<meta name=googlebot content=noindex>")
    watcher.baseline(site.url())
    plain = {"/": site["/"], "/a": site["/a"], "/b": page("B")}
    site["/b"] = Reply(plain["/b"], headers={"X-Robots-Tag": "googlebot: noindex"})
    site["/c.txt"] = Reply(
        "Fees are 40.", content_type="text/plain", headers={"X-Robots-Tag": "none"}
    )
    assert run(site, watcher) == {("changed", "/c.txt"): {"noindex": "true"}}
    for path in ("/", "/a"):
        site[path] = Reply(plain[path], headers={"X-Robots-Tag": "noindex"})
    assert run(site, watcher) == {("sitewide", "/"): {"noindex": "true"}}
    site["/a"] = plain["/a"]
    assert run(site, watcher) == {("changed", "/a"): {"noindex": "false"}}
    assert watcher("replay", "w", "--json").json["alerts"] == []


def test_links_that_break_are_told_once(site, watcher):
    site.etags = True
    menu = ("/a", "/b", "/in-menu", "/never")
    for path in ("/", "/a", "/b", "/in-menu", "/deep"):
        site[path] = page(f"Page {path}", links("/deep") if path == "/a" else "", to=menu)
    watcher.baseline(site.url())
    watcher.edit(seo=True)
    site["/deep"], deep = 503, site["/deep"]
    assert "changed" not in {kind for kind, _ in run(site, watcher)}
    del site["/in-menu"], site["/deep"]
    header = {"Link": '</a>; rel="canonical", </de/b>; rel=alternate; hreflang=DE'}
    site["/b"] = Reply(site["/b"], headers=header)
    site["/"] = page("Page /", to=(*menu, "/typo"))
    told = run(site, watcher)
    assert {key: each for key, each in told.items() if each} == {
        ("sitewide", "/"): {"broken_links": site.url("/in-menu")},
        ("changed", "/"): {"broken_links": site.url("/typo")},
        ("changed", "/a"): {"broken_links": site.url("/deep")},
        ("changed", "/b"): {"canonical": site.url("/a"), "hreflang": f"de: {site.url('/de/b')}"},
    }
    assert watcher.pages()["/deep"]["previous_title"] == "Page /deep"
    assert run(site, watcher) == {}
    site["/deep"] = deep
    assert run(site, watcher) == {("added", "/deep"): {}}
    del site["/deep"]
    assert run(site, watcher)["changed", "/a"] == {"broken_links": site.url("/deep")}
    assert watcher("replay", "w", "--json").json["alerts"] == []
