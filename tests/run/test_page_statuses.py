"""The status, the category and the versions that a run gives a page."""

from tests.support.site import Reply, page

LONG = "<p>" + "The office is on the ground floor of the old library building. " * 12 + "</p>"


def versions(watcher, path):
    return [each["run"] for each in watcher("history", "w", path, "--json").json]


def test_a_title_is_never_too_small_to_tell(site, watcher):
    site.fill("/title", "/body")
    site["/title"] = site["/body"] = page("Office", f"<p>Fee: 40</p>{LONG}")
    watcher.baseline(site.url(), min_change_ratio=0.5)
    site["/title"] = site["/title"].replace("<title>Office", "<title>Offices")
    site["/body"] = site["/body"].replace("40", "41")
    assert watcher.run().told == [("changed", "/title")]
    row = watcher.pages()["/title"]
    assert (row["previous_title"], row["title"]) == ("Office", "Offices")
    assert watcher.statuses()["/body"] == "suppressed"

    assert watcher.run().told == []
    assert (versions(watcher, "/title"), versions(watcher, "/body")) == ([1, 2], [1, 2])


def test_a_pending_edit_is_a_version_once_and_one_that_is_undone_is_kept(site, watcher):
    site.fill("/stays", "/undone")
    before = site["/undone"]
    watcher.baseline(site.url(), stability_checks=3)
    site["/stays"] = site["/stays"].replace("All", "More")
    site["/undone"] = before.replace("All", "Less")
    assert watcher.run()["pending"] == 2
    site["/undone"] = before
    assert watcher.run().told == []
    assert watcher.statuses() == {"/": "unchanged", "/stays": "pending", "/undone": "unchanged"}
    assert watcher.run().told == [("changed", "/stays")]
    assert (versions(watcher, "/stays"), versions(watcher, "/undone")) == ([1, 2], [1, 2, 3])


def test_a_pages_category_joins_its_own_edit_and_the_sitewide_one(site, watcher):
    paths = ("/a", "/b", "/c", "/d", "/e")
    site.fill(*paths)
    watcher.baseline(site.url(), stability_checks=2)
    for path in paths:
        site[path] = site[path].replace("<main>", "<main><p>The campus is shut.</p>")
    site["/c"] = site["/c"].replace("<title>Page", "<title>Sheet")
    assert watcher.run().told == []
    assert sorted(watcher.run().told) == [("changed", "/c"), ("sitewide", "/a")]
    rows = watcher.pages()
    assert [(rows[path]["status"], rows[path]["category"]) for path in ("/b", "/c")] == [
        ("changed", "body"),
        ("changed", "both"),
    ]


def test_a_page_that_becomes_a_download_fails_and_keeps_its_reference(site, watcher):
    site.fill("/guide", "/excluded")
    guide = site["/guide"]
    watcher.baseline(site.url())
    watcher.edit(url_exclude_patterns=["excluded"])
    site["/guide"] = Reply(b"PK\x03\x04" + bytes(200), content_type="application/zip")
    assert watcher.run().told == []
    assert watcher.statuses() == {"/": "unchanged", "/guide": "failed"}

    watcher.edit(url_exclude_patterns=[])
    site["/guide"] = guide.replace("All", "More")
    site["/excluded"] = site["/excluded"].replace("All", "Less")
    assert sorted(watcher.run().told) == [("changed", "/excluded"), ("changed", "/guide")]


def test_a_page_that_moves_to_a_known_page_leaves_that_pages_reference(site, watcher):
    site.fill("/old", "/known")
    watcher.baseline(site.url())
    site["/old"] = Reply(status=301, headers={"Location": "/known"})
    assert watcher.run().told == [("moved", "/old")]
    assert watcher.statuses() == {"/": "unchanged", "/old": "moved", "/known": "unchanged"}
    assert watcher.run().told == []
