import gzip
import sqlite3

import pytest

from tests.support.site import Reply, page

pytestmark = pytest.mark.slow

LONG = "<p>" + "These are the fees of the music school for the coming year. " * 9


def refresh(content):
    return f'<meta http-equiv="refresh" content="{content}">'


def test_refreshes_scripts_and_gzipped_data(site, watcher):
    def serve(fee, stamp):
        for path in ("/a2", "/b2", "/c2", "/notice"):
            site[path] = page(path, f"<p id=fee>{path} costs {fee} EUR")
        site["/desk"] = page("Desk", f"<p id=fee>Desk: {fee} EUR", head=refresh("900;url=/logout"))
        packed = gzip.compress(b'{"fee": %d}' % fee, mtime=stamp)
        site["/fees.json.gz"] = Reply(packed, content_type="application/gzip")

    opens = """<p onclick="window.open('/notice')">Notice"""
    site["/"] = page("Home", opens, to=["/a", "/b", "/c", "/desk", "/fees.json.gz"])
    site["/a"] = Reply("<p>One moment", headers={"Refresh": "0; url=/a2"})
    site["/b"] = refresh("30; url=/b2") + "<p>We have <a href=/b2>moved</a>."
    site["/c"] = page("C", LONG, head=refresh("600; url=/c2"))
    serve(40, 1)
    del site["/notice"]
    targets = [{"url": site.url(at), "selector": "#fee"} for at in ("/a", "/b", "/desk")]
    watcher.baseline(site.url(), targets=targets)
    pages = {"/", "/a2", "/b2", "/c", "/c2", "/desk", "/notice", "/fees.json.gz"}
    assert set(watcher.statuses()) - {"/a", "/b"} == pages - {"/notice"}

    # As in a store of a release that did not follow such links.
    with sqlite3.connect(watcher.db) as store:
        store.execute("DELETE FROM addresses WHERE key LIKE '%/notice'")
    serve(40, 2)
    assert not watcher.run()["changes"]

    serve(45, 2)
    changes = watcher.run()["changes"]
    values = sorted(each["event"]["newValue"] for each in changes if each.get("event"))
    assert values == ["/a2 costs 45 EUR", "/b2 costs 45 EUR", "Desk: 45 EUR"]
    changed = {path for path, status in watcher.statuses().items() if status == "changed"}
    assert changed >= pages - {"/", "/c"} and not site.asked_for("/logout")


def test_a_refresh_header_beside_bare_words(site, watcher):
    site["/"] = page("Home", to=["/a", "/b", "/fees.csv"])
    for path, kind in (("/a", "text/html"), ("/b", "text/plain"), ("/fees.csv", "text/csv")):
        site[path] = Reply("Moved", content_type=kind, headers={"Refresh": f"3; url=/to{path[:2]}"})
        site[f"/to{path[:2]}"] = page(f"Now {path}", f"<p>This was at {path}.")
    watcher.baseline(site.url())
    assert set(watcher.statuses()) == {"/", "/to/a", "/to/b", "/fees.csv"}
