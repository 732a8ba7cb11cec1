"""Links that differ in `?ref=` or `?v=` are one page only while their content agrees."""

import itertools

import pytest

from tests.support.site import Reply, page, redirect


def text(words):
    return Reply(words, content_type="text/plain")


def as_the_last_release_left_it(watcher):
    watcher.query("UPDATE addresses SET spellings_checked = 0")


@pytest.mark.parametrize("bare", [page("Circulars"), 404, 500, redirect("/")])
def test_a_reference_that_names_other_content_is_a_page(site, watcher, bare):
    def publish(*days):
        paths = [f"/circular?ref={101 + n}" for n in range(len(days))]
        site["/"] = page("Home", to=paths)
        for path, day in zip(paths, days, strict=True):
            site[path] = page("Circular", f"<p>Exams begin on {day} May.</p>")

    site["/circular"] = bare
    publish(1, 2, 3, 4, 5)
    watcher.baseline(site.url())
    publish(8, 2, 3, 4, 9, 6)
    assert sorted(watcher.run().told) == [
        ("added", "/circular?ref=106"),
        ("changed", "/circular?ref=101"),
        ("changed", "/circular?ref=105"),
    ]
    assert "9 May" in watcher("diff", "w", "/circular?ref=105").out
    assert watcher("replay", "w", "--json").json["alerts"] == []


def test_spellings_that_agreed_part_when_one_is_edited(site, watcher):
    site["/"] = page("Home", to=["/c?ref=101", "/c?ref=102"])
    site["/c"] = site["/c?ref=101"] = site["/c?ref=102"] = page("To be announced")
    assert watcher.baseline(site.url())["pages_ok"] == 2
    site["/c?ref=102"] = page("Exams")
    assert watcher.run().told == [("added", "/c?ref=102")]


def test_a_file_is_read_where_its_link_now_leads(site, watcher):
    site["/"] = page("Home", to=["/study"])
    site["/fees.pdf?v=7"], site["/fees.pdf?v=8"] = text("It is 400."), 500
    site["/study"] = page("Study", to=["/fees.pdf?v=7"])
    watcher.baseline(site.url())
    site["/study"] = page("Study", to=["/fees.pdf?v=8"])
    assert watcher.run()["pages_failed"] == 1
    site["/fees.pdf?v=8"], site["/fees.pdf?v=9"] = text("It is 450."), text("It is 500.")
    assert watcher.run().told == [("changed", "/fees.pdf?v=8")]
    site["/study"] = page("Study", to=["/fees.pdf?v=9", "/fees.pdf?v=8"])
    assert watcher.run().told == [("added", "/fees.pdf?v=9"), ("changed", "/study")]


def test_values_that_are_new_at_every_run_are_quiet_and_leave_nothing(site, watcher):
    numbers = itertools.count(1798500000)

    def answer(hit):
        path, _, query = hit.path.partition("?")
        if path == "/":
            links = ["/a?ref={}", "/a?ref={}", "/quote?ref={}", "/f.pdf?v={}", "/out?to=/a&at={}"]
            links += ["/leaving?to=/a&at={}"]
            return page("Home", to=[link.format(next(numbers)) for link in links])
        return {
            "/a": page("A", f"<p>Welcome.</p><p>You came from: {query[4:]}</p>"),
            "/quote": page("Quote", f"<p>Today we thank pupil {next(numbers) % 1000}.</p>"),
            "/f.pdf": text("It is 400."),
            "/out": redirect("/a"),
            "/leaving": page("You are leaving"),
        }.get(path, 404)

    site.fallback = answer
    watcher.baseline(site.url())
    stored = watcher.query("SELECT key FROM addresses")
    assert [watcher.run().told for _ in range(2)] == [[], []]
    assert (watcher.query("SELECT key FROM addresses"), len(stored)) == (stored, 6)


def test_what_the_last_release_never_fetched_is_a_baseline(site, watcher):
    site["/"] = page("Home", to=["/c?ref=101", "/fees.pdf?v=8"])
    site["/c"] = site["/c?ref=101"] = page("Circulars")
    site["/fees.pdf?v=7"] = site["/fees.pdf?v=8"] = text("It is 400.")
    watcher.baseline(site.url())
    watcher.query("UPDATE addresses SET url = replace(url, 'v=8', 'v=7')")
    as_the_last_release_left_it(watcher)
    site["/c?ref=101"], site["/map"] = page("Parking", to=["/map"]), page("Map")
    site["/fees.pdf?v=8"] = text("It is 450.")
    ran = watcher.run()
    assert (ran.told, ran["warnings"], ran["pages_ok"]) == ([], [], 5)
    site["/map"], site["/fees.pdf?v=8"] = page("Map", "<p>North.</p>"), text("It is 500.")
    ran = watcher.run()
    assert ran.told == [("changed", "/fees.pdf?v=8"), ("changed", "/map")]
    assert "450" in ran["changes"][0]["sections"][0]["before"]
