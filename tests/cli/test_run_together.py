"""What watches that run together share, and what they never do."""

import json

from tests.support.site import Reply, page
from watcher import create_watch


def create(watcher, name, url=None, **settings):
    create_watch(url, {"id": name, "max_depth": 0, **settings}, db=watcher.env["WATCHER_DB"])


def run_all(watcher):
    lines = watcher("run", "--all", "--json").out.splitlines()
    return {summary["watch"]: summary for summary in map(json.loads, lines)}


def connections(hits):
    return {hit.handler.client_address for hit in hits}


def test_watches_share_only_what_is_the_same_for_each(make_site, watcher):
    plain, private, baking, slow = (make_site() for _ in range(4))
    for site in (plain, private, slow):
        site.fallback = page("Fees", "<p>The fee is 40 a term.</p>")
    plain["/robots.txt"] = "User-agent: *\nDisallow: /barred"
    baking["/"] = Reply(page("Home"), headers={"Set-Cookie": "session=1"})
    for name, path in (("a1", "/"), ("a2", "/"), ("a3", "/barred")):
        create(watcher, name, plain.url(path))
    create(watcher, "a4", targets=[{"url": plain.url(), "selector": "p"}])
    create(watcher, "b1", private.url())
    create(watcher, "b2", private.url(), headers={"X-Team": "blue"})
    create(watcher, "b3", private.url(), headers={"X-Team": "blue"})
    create(watcher, "b4", private.url(), verify_tls=False)
    create(watcher, "b5", private.url(), allowed_hosts=["localhost"])
    create(watcher, "c1", baking.url())
    create(watcher, "c2", baking.url())
    create(watcher, "d1", slow.url("/1"), delay=0.2)
    create(watcher, "d2", slow.url("/2"), delay=0.2)

    ran = run_all(watcher)
    assert [ran[name]["pages_ok"] for name in ("a1", "a2", "a3")] == [1, 1, 0]
    assert [hit.path for hit in plain.hits] == ["/robots.txt", "/"]
    assert len(private.asked_for("/")) == len(connections(private.asked_for("/"))) == 5
    assert [hit.headers.get("cookie") for hit in baking.asked_for("/")] == [None, None]
    assert [hit.path for hit in slow.hits] == ["/robots.txt", "/1", "/2"]
    assert len(connections(slow.hits)) == 1
    assert slow.hits[2].at - slow.hits[1].at > 0.1


def test_each_watch_confirms_and_checks_again_by_itself(make_site, watcher):
    fees, stock = make_site(), make_site()
    fees["/"] = page("Fees", "<p>The fee is 40 a term.</p>")
    stock["/"] = page("Stock", "<p>Sold out</p>")
    target = {"url": stock.url(), "selector": "p"}
    for name in "12":
        create(watcher, f"fees{name}", fees.url())
        create(
            watcher, f"stock{name}", targets=[target], checks_per_run=2, check_interval_seconds=0
        )
    run_all(watcher)
    assert len(stock.asked_for("/")) == 3

    fees.hits.clear()
    fees["/"] = page("Fees", "<p>The fee is 45 a term.</p>")
    ran = run_all(watcher)
    assert [ran[name]["changed"] for name in ("fees1", "fees2")] == [1, 1]
    assert len(fees.asked_for("/")) == 3
