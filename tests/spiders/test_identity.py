from tests.support.site import page, redirect


def canonical(to):
    return f'<link rel="canonical" href="{to}">'


def test_spellings_are_one_page_fetched_where_the_site_serves_it(site, watcher):
    spellings = ["/p", "/p#top", "/p?utm_source=x&ref=y", "/p/", "/p/index.html", "/%70"]
    others = ["/q?a=1&b=2", "/q?b=2&a=1", "/s;jsessionid=A1", "/s", "/n?id=1", "/n?id=2"]
    site["/"] = page("Home", to=[*spellings, *others, "/doc?ref=7"])
    served = {"/p/", "/q?a=1&b=2", "/s", "/n?id=1", "/n?id=2", "/doc?ref=7"}
    for path in served:
        site[path] = page(f"Page {path}")
    watcher.baseline(site.url())
    assert set(watcher.pages()) == {"/", *served}
    site.hits.clear()
    assert watcher.run().told == []
    assert sorted(site.page_hits()) == sorted({"/", *served})


def test_a_second_spelling_stays_within_the_cap(site, watcher):
    site.fill("/p", "/p/", "/a", "/b", "/c")
    del site["/p"]
    assert watcher.baseline(site.url(), max_pages=3)["pages_ok"] == 3


def test_a_canonical_wins_only_when_the_content_agrees(site, watcher):
    site["/"] = page("Home", to=["/fees", "/staff", "/local", "/print"])
    site["/fees"] = page("Fees", head=canonical("/"))
    site["/staff"] = page("Staff", head=canonical("/"))
    site["/local"] = page("Local", head=canonical("file:///"))
    site["/print"] = site["/story"] = page("Story", head=canonical("/story"))
    watcher.baseline(site.url())
    assert set(watcher.pages()) == {"/", "/fees", "/staff", "/local", "/story"}
    site["/fees"] = page("Fees", "<p>Fee: 45</p>", head=canonical("/"))
    site["/print"] = site["/story"] = page("Story", "<p>More.</p>", head=canonical("/story"))
    assert watcher.run().told == [("changed", "/fees"), ("changed", "/story")]


def test_redirects(site, make_site, watcher):
    other = make_site("127.0.0.2")
    site.fill("/notices", "/grants", "/jobs", "/old", "/loop", "/a", "/b", "/c", "/d")
    site["/notices"] = lambda hit: (
        page("Notices")
        if hit.headers.get("cookie") == "seen=1"
        else redirect("/notices", **{"Set-Cookie": "seen=1"})
    )
    watcher.baseline(site.url())
    site["/grants"], site["/jobs"] = redirect("/"), redirect(other.url())
    site["/new"] = site["/old"]
    site["/old"] = '<meta http-equiv="refresh" content="0; url=/new">'
    site["/loop"] = redirect("/loop")
    site["/a"] = page("Page /a", head='<meta http-equiv="refresh" content="5">')
    ran = watcher.run()
    assert ran.told == [("moved", "/grants"), ("moved", "/jobs"), ("moved", "/old")]
    assert [each["to"] for each in ran["changes"]] == [site.url(), other.url(), site.url("/new")]
    statuses = watcher.statuses()
    assert [statuses[path] for path in ("/notices", "/a", "/new")] == ["unchanged"] * 3
    assert statuses["/loop"] == "failed"
    assert not other.hits
    assert watcher.run().told == []
