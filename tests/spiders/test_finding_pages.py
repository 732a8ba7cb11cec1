import gzip
import random
import time

import pytest

from tests.support.commands import wait_until
from tests.support.site import Reply, links, page, redirect


def urlset(site, *paths):
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    return f'<?xml version="1.0"?><urlset>{entries}</urlset>'


def index(site, *paths):
    entries = "".join(f"<sitemap><loc>{site.url(path)}</loc></sitemap>" for path in paths)
    return f"<sitemapindex>{entries}</sitemapindex>"


def test_odd_sitemaps_are_each_read_once_and_a_broken_one_removes_nothing(site, watcher):
    site.fill("/a", "/b", "/c", "/linked")
    site["/"] = page("Home", to=["/linked"])
    site["/robots.txt"] = f"Sitemap: {site.url('/maps')}"
    site["/maps"] = index(site, "/maps", "/one", "/two")
    site["/one"] = "\n" + urlset(site, "/a")
    site["/two"] = gzip.compress(gzip.compress(urlset(site, "/b").encode()))
    site["/sitemap_index.xml"] = site.url("/c")
    assert watcher.baseline(site.url(), crawl_mode="sitemap")["warnings"] == []
    assert sorted(site.page_hits()) == ["/", "/a", "/b", "/c", "/maps", "/one", "/two"]

    site["/two"] = b"\x1f\x8b broken"
    site["/one"], site["/new"] = urlset(site, "/a", "/new"), page("New")
    ran = watcher.run()
    assert (ran.code, ran.told, ran["unchanged"]) == (0, [("added", "/new")], 4)
    assert not ran["changes"][0]["backfill"]
    assert [site.url("/two") in warning for warning in ran["warnings"]] == [True]


def test_the_scope_follows_the_first_redirect_and_leaves_out_downloads(site, make_site, watcher):
    other = make_site("127.0.0.2")
    site["/old"] = redirect("/dept/")
    outside = ["/department", other.url("/dept/x"), "/dept/a.zip", "/dept/private", "http://[x/"]
    site["/dept/"] = page("Department", to=[*outside, "/dept/staff", "/dept/photo"])
    site["/dept/staff"] = page("Staff")
    site["/dept/photo"] = Reply(b"\x89PNG", content_type="image/png")
    watcher.baseline(site.url("/old"), url_exclude_patterns=["private"], crawl_mode="links")
    assert set(watcher.pages()) == {"/dept/", "/dept/staff"}
    assert set(site.page_hits()) == {"/old", "/dept/", "/dept/staff", "/dept/photo"}
    assert not other.hits
    assert not site.asked_for("/sitemap.xml")


def test_the_capped_set_does_not_depend_on_the_order_of_replies(site, watcher):
    def answer(hit):
        if not hit.path[1:].isdigit():
            return 404
        number = int(hit.path[1:])
        time.sleep(delays.random() / 50)
        if number % 7 == 3:
            return redirect(f"/{number + 1}") if number % 2 else 404
        return page(f"Page {number}", to=[f"/{4 * number + n}" for n in range(1, 5)])

    site["/"], site.fallback = page("Home", to=["/1", "/2", "/4"]), answer
    found = []
    for seed in range(3):
        delays = random.Random(seed)
        ran = watcher.baseline(site.url(), max_pages=25, concurrency=8)
        assert (ran["pages_ok"], ran["stopped_by"]) == (25, "max_pages")
        assert ran["beyond_cap"]
        assert "max_pages" in ran["warnings"][0]
        found.append(set(watcher.pages()))
        assert watcher("delete", "w", "--yes").code == 0
    assert found[0] == found[1] == found[2]


def test_a_full_cap_does_not_hide_a_new_circular(site, watcher):
    site.fill("/board", *(f"/old/{n}" for n in range(30)))
    watcher.baseline(site.url(), max_pages=20)
    site["/board"] = page("Page /board", "<p>All about Page /board.</p>" + links("/circular"))
    site["/circular"] = page("Circular")
    ran = watcher.run()
    assert (ran["pages_ok"], ran.told) == (20, [("added", "/circular"), ("changed", "/board")])
    assert not ran["changes"][0]["backfill"]


def test_barred_links_take_no_place_under_the_cap(site, watcher):
    site.fill(*(f"/edit/{n}" for n in range(20)), "/a", "/b", "/c")
    site["/robots.txt"] = b"\xef\xbb\xbfUser-agent: *\nDisallow: /edit # caf\xe9\n"
    assert watcher.baseline(site.url(), max_pages=3)["pages_ok"] == 3
    assert site.page_hits()[0] == "/"
    assert sorted(site.page_hits()[1:]) == ["/a", "/b"]

    site["/robots.txt"] += b"Disallow: /a\n"
    assert watcher.run()["pages_ok"] == 3
    assert watcher.statuses()["/a"] == "failed"


def test_endless_links_end_and_a_long_real_chain_does_not(site, watcher):
    def answer(hit):
        name, _, number = hit.path.partition("?year=")
        if name == "/events":
            return page(f"Events in {number}", to=[f"?year={int(number) + 1}"])
        if name == "/report" and int(number) < 2000:
            word = "".join(chr(ord("a") + int(digit)) for digit in number)
            return page(f"Report {number}", f"<p>{word}</p>", to=[f"?year={int(number) + 1}"])
        return page("Folder", to=["a/"]) if name.startswith("/a/") else 404

    site["/"] = page("Home", to=["/events?year=2027", "/a/", "/report?year=1965"])
    site.fallback = answer
    first = watcher.baseline(site.url())
    assert "go on for ever" in first["warnings"][0]
    assert "/report?year=1999" in watcher.pages()
    ran = watcher.run()
    assert (ran.told, ran["unchanged"], ran["stopped_by"]) == ([], first["pages_ok"], None)


@pytest.mark.slow
def test_max_seconds_ends_a_run_that_counts_and_a_slow_sitemap_leaves_time(site, watcher):
    site.fill("/fees", "/slow")
    watcher.baseline(site.url())
    site["/slow"] = site["/sitemap.xml"] = lambda hit: site.closing.wait() and None
    site["/fees"] = page("Page /fees", "<p>Fee: 45</p>")
    watcher.edit(max_seconds=2, timeout=600)
    ran = watcher.run()
    assert (ran.code, ran["stopped_by"], ran.told) == (0, "max_seconds", [("changed", "/fees")])
    assert watcher.statuses()["/slow"] == "failed"


def test_a_run_is_cancelled_while_the_server_stalls(site, watcher):
    site.fill("/slow", "/busy")
    site["/slow"] = lambda hit: site.closing.wait() and None
    site["/busy"] = lambda hit: (
        wait_until(lambda: site.asked_for("/slow")) and Reply("", 429, {"Retry-After": "290"})
    )
    watcher.create(site.url(), timeout=600, retries=2)
    started = watcher.start("run", "w", "--json")
    wait_until(lambda: site.asked_for("/slow") and site.asked_for("/busy"))
    started.process.terminate()
    done = started.wait()
    assert (done.code, done.json["stopped_by"]) == (3, "cancelled")
    assert "Traceback" not in done.err


@pytest.mark.slow
def test_a_new_page_is_found_at_the_end_of_a_huge_sitemap(site, watcher):
    paths = [f"/{n}" for n in range(52_000)]
    site.fallback = lambda hit: page(hit.path)
    site["/"], site["/robots.txt"] = page("Home"), 404
    site["/sitemap.xml"] = urlset(site, *paths)
    assert watcher.baseline(site.url(), max_pages=5)["beyond_cap"] == 51_996
    site["/sitemap.xml"] = urlset(site, *reversed(paths), "/new")
    assert watcher.run().told == [("added", "/new")]
