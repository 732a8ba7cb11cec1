"""A target's value is stored, so that an unchanged page is not parsed again."""

from tests.support.site import page

NO_PARSING = "import watcher.verdicts.loader as loader; loader.select = None"


def test_a_stored_value_is_that_of_its_page_and_its_settings(site, watcher):
    site["/"] = page("Shop", "<p>In stock <b>today</b></p>")
    watcher.baseline(targets=[{"url": site.url(), "selector": "p"}])
    assert watcher.run(prelude=NO_PARSING).code == 0

    site["/"] = page("Shop", "<p>Sold out <b>today</b></p>")
    assert len(watcher.run()["changes"]) == 1
    assert watcher.query("SELECT count(*) FROM readings WHERE document = x''") == [(1,)]

    watcher.edit(ignore_selectors=["b"])
    site["/"] = page("Shop", "<p>Sold out <b>for good</b></p>")
    assert watcher.run()["changes"] == []
