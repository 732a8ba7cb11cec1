"""Edits that only make sense beside those of other pages."""

import pytest

from tests.support.commands import Watcher, path_of
from tests.support.site import page

PATHS = [f"/{letter}" for letter in "abcdefghijklmno"]
BANNER = "<div class=alert><p>The campus is closed tomorrow.</p></div>"


def dress(site, paths, top="", suffix="Uni", menu=("Study", "Research", "Visit", "About")):
    items = "".join(f"<li><a href='/#{word}'>{word}</a></li>" for word in menu)
    for path in ("/", *paths):
        plain = page(f"Page {path}", to=paths if path == "/" else ())
        site[path] = plain.replace("</title>", f" | {suffix}</title>").replace(
            "<main>", f"<div><ul>{items}</ul></div>{top}<main>"
        )


def test_shared_edits_are_told_once_and_a_menu_not_at_all(site, watcher):
    paths, menu = PATHS[:6], ("Study", "Research", "Alumni", "Visit", "About")
    dress(site, paths)
    watcher.baseline(site.url())
    dress(site, paths, menu=menu)
    assert watcher.run().told == []

    dress(site, paths, BANNER, "College", menu)
    site["/c"] = site["/c"].replace("All about", "Little about")
    ran = watcher.run()
    assert sorted(ran.told) == [("changed", "/c"), ("sitewide", "/")]
    own, shared = sorted(ran["changes"], key=lambda change: change["kind"])
    assert (own["fields"], len(own["sections"])) == ({}, 1)
    assert len(shared["pages"]) == 7
    assert shared["fields"]["title"]["after"].endswith("| College")
    assert [each["after"] for each in shared["sections"]] == ["The campus is closed tomorrow."]


@pytest.mark.slow
def test_a_banner_comes_once_and_goes_once_under_a_cap_that_rotates(site, watcher):
    dress(site, PATHS)
    watcher.baseline(site.url())
    watcher.edit(max_pages=6)
    dress(site, PATHS, BANNER)
    assert [watcher.run().told for _ in range(2)] == [[("sitewide", "/")], []]
    dress(site, PATHS)
    assert [len(watcher.run().told) for _ in range(3)] == [1, 0, 0]


def listing(site, newest):
    numbers = list(range(newest, 0, -1))
    chunks = [numbers[start : start + 3] for start in range(0, newest, 3)]
    paths = ["/", *(f"/?page={n}" for n in range(2, len(chunks) + 1))]
    for path, chunk in zip(paths, chunks, strict=True):
        items = "".join(f"<li>Circular {n} has been issued to all staff</li>" for n in chunk)
        site[path] = page("News", f"<ul>{items}</ul>", to=paths)


@pytest.mark.parametrize("checks", [1, 2])
def test_a_new_item_is_told_without_those_that_it_pushed(site, watcher, checks):
    listing(site, 6)
    watcher.baseline(site.url(), stability_checks=checks)
    for newest in (7, 8):
        listing(site, newest)
        (change,) = [change for _ in range(checks) for change in watcher.run()["changes"]]
        assert [(each["before"], each["after"]) for each in change["sections"]] == [
            ("", f"- Circular {newest} has been issued to all staff")
        ]
    assert watcher.run()["suppressed"] == 0


def test_near_duplicates_are_named_and_counted(site, watcher):
    words = " ".join(f"word{n}" for n in range(200))
    site.fill("/a", "/a-copy", "/b")
    site["/a"], site["/a-copy"] = page("A", f"<p>{words}</p>"), page("B", f"<p>{words} more</p>")
    assert watcher.baseline(site.url())["near_duplicates"] == 1
    assert watcher.pages()["/a-copy"]["near_duplicate_of"] == site.url("/a")
    assert watcher.pages()["/a"]["near_duplicate_of"] == site.url("/a-copy")
    del site["/a"]
    assert watcher.run()["near_duplicates"] == 0


def test_the_order_in_which_replies_arrive_does_not_matter(site, tmp_path):
    paths = PATHS[:6]
    results = []
    for name, order in (("forward", paths), ("backward", paths[::-1])):
        (tmp_path / name).mkdir()
        watcher = Watcher(tmp_path / name)
        dress(site, paths)
        watcher.baseline(site.url(), concurrency=8)
        dress(site, paths, BANNER)
        site["/b"], site["/e"] = 404, site["/e"].replace("All", "Not all")
        for place, path in enumerate(order):
            site[path] = lambda hit, reply=site[path], wait=place * 0.02: (
                site.closing.wait(wait) or reply
            )
        changes = watcher.run()["changes"]
        told = [(c["kind"], path_of(c["url"]), c["pages"], c["sections"]) for c in changes]
        results.append((told, watcher.pages()))
    assert results[0] == results[1]
    assert len(results[0][0]) == 3
