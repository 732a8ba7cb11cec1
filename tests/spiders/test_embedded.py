import sqlite3

import pytest

from tests.support.site import Reply, page

pytestmark = pytest.mark.slow

TEXT = "<h2>Fees</h2><p>These are the fees of the music school for the coming year.</p>"


def fee(amount, more=""):
    return f"<h1>Table</h1><p>Term fee: {amount} EUR</p>{more}"


def told(ran):
    return [(c["url"], s["path"], s["after"]) for c in ran["changes"] for s in c["sections"]]


def test_a_frame_is_part_of_its_page(site, make_site, watcher):
    other, allowed = make_site(), make_site()
    frames = ["/embed/fees", other.url("/ad"), allowed.url("/hours"), "/ignored"]
    body = "".join(f'<iframe class=f{n} src="{url}"></iframe>' for n, url in enumerate(frames))
    site.etags = True
    site["/music/"] = page("Music", TEXT + body)
    site["/embed/fees"] = fee(40, '<iframe src="inner"></iframe><iframe src="fees"></iframe>')
    site["/embed/inner"], allowed["/hours"] = "<p>Drums cost 5 more</p>", "<p>Open until six</p>"
    hosts = [f"127.0.0.1:{allowed.port}"]
    watcher.baseline(site.url("/music/"), allowed_hosts=hosts, ignore_selectors=[".f3"])
    assert not other.hits and not site.asked_for("/ignored")
    assert not watcher.run()["changes"]

    site["/embed/fees"] = site["/embed/fees"].replace("40", "45")
    path = ["Music", "Fees", "Table"]
    assert told(watcher.run()) == [(site.url("/music/"), path, "Term fee: 45 EUR")]
    site["/embed/inner"], allowed["/hours"] = "<p>Drums cost 6 more</p>", "<p>Open until ten</p>"
    [change] = watcher.run()["changes"]
    assert "6 more" in str(change) and "until ten" in str(change)

    site["/embed/inner"] = 503
    failed = watcher.run()
    assert failed.code and "/embed/inner: HTTP 503" in failed["error"]
    site["/embed/inner"] = "<p>Drums cost 6 more</p>"
    assert not told(watcher.run())

    assert [row["url"] for row in watcher("pages", "w", "--json").json] == [site.url("/music/")]
    assert "until ten" in watcher("diff", "w", site.url("/music/")).out
    assert watcher("search", "drums", "--json").json
    assert not watcher("replay", "w", "--json").json["alerts"]
    watcher("delete", "w", "--yes")
    assert sqlite3.connect(watcher.db).execute("SELECT count(*) FROM bodies").fetchone() == (0,)


def test_a_frame_that_is_first_read_is_a_baseline(site, watcher):
    site["/"] = page("Music", f'{TEXT}<iframe src="/fees?sid=8f14e45fceea167a5a36"></iframe>')
    site["/fees?sid=8f14e45fceea167a5a36"] = 503
    assert "/fees?sid=8f14e45fceea167a5a36 (HTTP 503)" in " ".join(
        watcher.baseline(site.url())["warnings"]
    )

    site["/"] = site["/"].replace("sid=8f14e45fceea167a5a36", "sid=c9f0f895fb98ab9159f5")
    site["/fees?sid=c9f0f895fb98ab9159f5"], site["/piano"] = (
        fee(40, "<a href=/piano>Piano</a>"),
        page("Piano"),
    )
    assert not watcher.run()["changes"] and site.asked_for("/piano")
    site["/fees?sid=c9f0f895fb98ab9159f5"] = site["/fees?sid=c9f0f895fb98ab9159f5"].replace(
        "40", "45"
    )
    assert [after for *_, after in told(watcher.run())] == ["Term fee: 45 EUR"]
    assert "45" in watcher("diff", "w", site.url()).out

    site["/fees?sid=c9f0f895fb98ab9159f5"] = Reply("<h1>Just a moment...</h1>")
    assert watcher.run()["pages_failed"] == 1
    assert "robot check" in watcher("pages", "w").out


def test_a_frameset_is_one_page_and_a_linked_frame_is_told_once(site, watcher):
    site["/"] = page("Home", to=["/music"])
    site["/music"] = '<title>Music</title><frameset><frame src="menu"><frame src="fees"></frameset>'
    site["/menu"], site["/fees"] = '<a href="fees">Fees</a> <a href="staff">Staff</a>', fee(40)
    site["/staff"] = page("Staff")
    watcher.baseline(site.url())
    assert site.asked_for("/staff")
    site["/fees"] = fee(45)
    changes = watcher.run()["changes"]
    assert sorted(bool(change["part_of"]) for change in changes) == [False, True]


def test_frames_that_differ_in_their_query_are_told_apart(site, watcher):
    site["/"] = page("Music", f'{TEXT}<iframe src="/box?id=1"></iframe><iframe src="/box?id=2">')
    site["/box?id=1"], site["/box?id=2"] = "<html><body></body></html>", fee(40)
    watcher.baseline(site.url())
    site["/box?id=2"] = fee(45)
    assert [after for *_, after in told(watcher.run())] == ["Term fee: 45 EUR"]
