def test_every_screen_shows_why_a_watch_is_degraded(site, watcher, client):
    site.fill("/a", "/b", "/c", "/d")
    watcher.baseline(site.url(), alert_after=1)
    site["/a"] = site["/b"] = 403
    watcher.run()
    watcher.run()

    watch = client.get("/api/watch/w").json
    (problem,) = watch["problems"]
    assert (watch["health"], problem["cause"], problem["count"]) == ("degraded", "denied", 2)
    for path in ("/watch", "/watch/w"):
        assert "2 pages failed in the last 2 runs: HTTP 403" in client.get(path).text
    metrics = client.get("/metrics").text
    assert 'watcher_degraded{watch="w"} 1.0' in metrics
    assert 'watcher_problems{cause="denied",watch="w"} 2.0' in metrics


def test_a_first_run_that_fails_does_not_blame_the_address(site, watcher, client):
    site["/"] = 401
    watcher.create(site.url())
    assert watcher("run", "w").code == 3
    above, said, _ = client.get("/watch/w").text.partition("The reason is above.")
    assert said and "HTTP 401" in above
