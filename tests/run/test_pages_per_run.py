"""Without max_pages, all of a large site is watched."""

import pytest

from tests.faults.planted import prelude, set_constant
from tests.support.site import page

SMALL_RUNS = prelude(set_constant, "DEFAULT_PAGES_PER_RUN", 20)


@pytest.mark.slow
def test_pages_take_turns_and_one_first_read_late_is_not_news(site, watcher):
    paths = [f"/{a}{b}" for a in "abcdefg" for b in "abcdefg"]
    site.fill(*paths)
    watcher.create(site.url())
    assert [watcher.run(prelude=SMALL_RUNS).told for _ in range(4)] == [[]] * 4
    assert set(site.page_hits()) == {"/", *paths}

    site["/gg"] = page("Page /gg", "<p>Something new.</p>")
    site["/"], site["/new"] = page("Home", to=[*paths, "/new"]), page("New")
    told = [each for _ in range(3) for each in watcher.run(prelude=SMALL_RUNS).told]
    assert sorted(told) == [("added", "/new"), ("changed", "/gg")]


@pytest.mark.slow
def test_two_thousand_pages_are_read_in_one_run(site, watcher):
    site.fill(*(f"/p/{n}/page" for n in range(2000)))
    assert watcher.baseline(site.url())["pages_ok"] == 2001
