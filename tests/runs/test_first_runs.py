import feedparser

from tests.support.site import page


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
    assert len(feedparser.parse(watcher.feeds / "atom.xml").entries) == 2
    assert watcher.run().told == []


def test_a_noise_pattern_that_runs_out_of_time_fails_only_its_page(site, watcher):
    site.fill("/a", "/b", "/c")
    watcher.baseline(site.url(), noise_patterns=[r"(a|aa|a)+\d"])
    site["/a"] = page("Page /a", f"<p>{'a' * 200}</p>")
    site["/b"] = page("Page /b", "<p>News.</p>")
    ran = watcher.run()
    assert (ran.code, ran.told) == (0, [("changed", "/b")])
    assert "took too long" in watcher.pages()["/a"]["error"]
