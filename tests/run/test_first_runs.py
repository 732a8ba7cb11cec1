import feedparser
import pytest

from tests.support.site import page, redirect


def test_a_new_circular_is_told_with_its_section_and_its_opening_text(site, watcher):
    site.fill("/circulars", "/contact")
    board = "<h2>2027</h2><ul><li><a href='/c/13'>Hostel fees</a></li>{}</ul>"
    site["/circulars"] = page("Circulars", board.format(""))
    site["/c/13"] = page("Hostel fees")
    assert watcher.baseline(site.url())["pages_ok"] == 4

    site["/circulars"] = page("Circulars", board.format("<li><a href='/c/14'>Exams</a></li>"))
    site["/c/14"] = page("Exams", "<p>They start on 3 May.</p>")
    ran = watcher.run("--fail-on-change")

    assert (ran.code, ran.told) == (1, [("added", "/c/14"), ("changed", "/circulars")])
    added, changed = ran["changes"]
    assert "They start on 3 May." in added["sections"][0]["after"]
    assert not added["backfill"]
    assert changed["sections"] == [
        {
            "heading": "2027",
            "path": ["Circulars", "2027"],
            "kind": "edited",
            "before": "",
            "after": f"- [Exams]({site.url('/c/14')})",
        }
    ]
    assert len(feedparser.parse(watcher.feeds / "atom.xml").entries) == 1
    assert watcher.run().told == []


@pytest.mark.slow
def test_a_noise_pattern_that_runs_out_of_time_fails_only_its_page(site, watcher):
    site.fill("/a", "/b", "/c")
    watcher.baseline(site.url(), noise_patterns=[r"(a|aa|a)+\d"])
    site["/a"] = page("Page /a", f"<p>{'a' * 200}</p>")
    site["/b"] = page("Page /b", "<p>News.</p>")
    ran = watcher.run()
    assert (ran.code, ran.told) == (0, [("changed", "/b")])
    assert "took too long" in watcher.pages()["/a"]["error"]


def test_a_start_url_that_comes_to_redirect_elsewhere_is_noticed(site, watcher):
    for path in ("/docs/v1.html", "/docs/v2.html", "/blog/"):
        site[path] = page(path)
    site["/latest"] = redirect("/docs/v1.html")
    watcher.baseline(site.url("/latest"))
    site["/latest"] = redirect("/docs/v2.html")
    ran = watcher.run()
    assert (ran.told, ran["changes"][0]["backfill"]) == ([("added", "/docs/v2.html")], False)

    site["/latest"] = redirect("/blog/")
    ran = watcher.run()
    assert (ran.told, ran["pages_ok"]) == ([("moved", "/latest")], 2)
    assert site.url("/blog/") in ran["warnings"][0]


def test_a_placeholder_that_merged_into_the_home_page_is_added_once_it_is_written(site, watcher):
    head = "<link rel='canonical' href='/'>"
    site["/"] = site["/fees"] = page("Soon", to=["/fees"], head=head)
    assert watcher.baseline(site.url())["pages_ok"] == 1
    assert watcher.run().told == []
    site["/fees"] = page("Fees", head=head)
    assert watcher.run().told == [("added", "/fees")]


def test_a_refused_first_run_leaves_no_watch_with_its_mistake(site, watcher):
    site["/"] = page("Home")
    (watcher.folder / "file").touch()
    assert watcher("run", site.url(), "--feed-dir", "file/feeds").code == 2
    assert watcher("run", site.url()).code == 0
