import json

import feedparser
import pytest

from watcher import create_watch


@pytest.mark.slow
def test_every_feed_holds_all_of_a_run_with_more_than_200_changes(client, site, watcher):
    site.fill()
    watcher.baseline(site.url())
    site.fill(*(f"/notice-{number}" for number in range(230)))
    changes = len(watcher.run()["changes"])
    assert changes >= 230
    # Written anew by a run without changes.
    (watcher.feeds / "atom.xml").unlink()
    watcher.run()

    # Another watch's later run does not push it out of the feed of all watches.
    site["/value"] = "<p>one</p>"
    create_watch(None, {"id": "other", "targets": [{"url": site.url("/value"), "selector": "p"}]})
    watcher.run(name="other")
    site["/value"] = "<p>two</p>"
    watcher.run(name="other")

    feeds = [
        (watcher.feeds / "atom.xml").read_text(),
        (watcher.feeds / "rss.xml").read_text(),
        watcher("changes", "w", "--format", "atom").out,
        client.get("/api/watch/w/feed.xml").text,
    ]
    assert [len(feedparser.parse(text).entries) for text in feeds] == [changes] * 4
    assert len(json.loads((watcher.feeds / "feed.json").read_text())["items"]) == changes
    assert len(feedparser.parse(client.get("/api/feed.xml").text).entries) == changes + 1
