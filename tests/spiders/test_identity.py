import itertools

import pytest

from tests.support.pdfs import pdf
from tests.support.site import Reply, in_turn, page, redirect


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


@pytest.mark.parametrize(
    ("address", "is_elsewhere"),
    [
        ("/files/t.pdf?Expires=179800000{n}&Signature=abc{n}", False),
        ("/files/t.pdf?X-Amz-Expires=60&X-Amz-Signature=abc{n}", True),
        ("/files/9f86d081884c7d65{n}/t.pdf", False),
    ],
)
def test_a_file_that_is_handed_out_at_a_passing_address_is_known_by_its_link(
    site, make_site, watcher, address, is_elsewhere
):
    files, numbers, text = make_site() if is_elsewhere else site, itertools.count(), ["3 May"]

    def hand_out(hit):
        path = address.format(n=next(numbers))
        files[path] = in_turn(Reply(pdf(text), content_type="application/pdf"), 403)
        return redirect(files.url(path))

    site["/"], site["/download/7"] = page("Home", to=["/download/7"]), hand_out
    watcher.baseline(site.url())
    assert watcher.run().told == []
    text[0] = "9 May"
    assert watcher.run().told == [("changed", "/download/7")]
    assert watcher.statuses() == {"/": "unchanged", "/download/7": "changed"}


def test_a_known_file_that_redirects_to_a_lasting_address_has_moved(site, watcher):
    site["/"] = page("Home", to=["/a.pdf"])
    site["/a.pdf"] = site["/Timetable2027Spring.pdf"] = Reply(
        pdf(["3 May"]), content_type="application/pdf"
    )
    watcher.baseline(site.url())
    site["/a.pdf"] = redirect("/Timetable2027Spring.pdf")
    assert watcher.run().told == [("moved", "/a.pdf")]


def test_a_start_url_that_comes_to_lead_out_of_scope_is_told_once(site, watcher):
    site["/"], site["/2026/"] = redirect("/2026/"), page("Oslo", to=["/2026/talks"])
    site["/2026/talks"], site["/2027/"] = page("Talks"), page("Lima")
    watcher.baseline(site.url())
    site["/"] = redirect("/2027/")
    [change] = watcher.run()["changes"]
    assert (change["kind"], change["url"], change["to"]) == (
        "moved",
        site.url(),
        site.url("/2027/"),
    )
    again = watcher.run()
    assert (again.told, "/2027/" in again["warnings"][0]) == ([], True)


@pytest.mark.parametrize("settings", [{}, {"max_depth": 0}])
def test_a_watch_of_one_page_goes_with_it(site, watcher, settings):
    site["/fees"] = page("Fees", "<p>The fee is 40.</p>")
    watcher.baseline(site.url("/fees"), **settings)
    site["/fees"], site["/tuition"] = (
        redirect("/tuition", 301),
        page("Fees", "<p>The fee is 45.</p>"),
    )
    ran = watcher.run()
    assert (ran.code, sorted(ran.told)) == (0, [("changed", "/tuition"), ("moved", "/fees")])
    ran = watcher.run()
    assert (ran.code, ran.told, ran["warnings"]) == (0, [], [])


def test_a_watch_of_one_page_does_not_become_one_of_the_whole_site(site, watcher):
    site.fill("/fees", "/staff")
    watcher.baseline(site.url("/fees"))
    site["/fees"] = redirect("/", 301)
    assert (watcher.run().code, site.asked_for("/staff")) == (3, [])


@pytest.mark.parametrize("settings", [{}, {"max_depth": 0}])
def test_a_watch_of_one_page_waits_out_a_temporary_redirect(site, watcher, settings):
    site["/fees"], site["/news/"] = page("Fees", "<p>The fee is 40.</p>"), page("News")
    watcher.baseline(site.url("/fees"), **settings)
    site["/fees"] = redirect("/news/")
    assert watcher.run().code == 3
    site["/fees"] = page("Fees", "<p>The fee is 45.</p>")
    assert watcher.run().told == [("changed", "/fees")]


def test_a_link_is_fetched_with_its_latest_one_time_token(site, watcher):
    def publish(nonce, fee):
        site.routes.clear()
        site["/"] = page("Home", to=[f"/doc?id=1&_wpnonce={nonce}"])
        site[f"/doc?id=1&_wpnonce={nonce}"] = page("Fees", f"<p>The fee is {fee}.</p>")

    site.fallback = page("Sorry", "<p>That link has expired.</p>")
    publish("ab12", 40)
    watcher.baseline(site.url(), crawl_mode="links")
    publish("cd34", 40)
    assert watcher.run().told == []
    publish("ef56", 45)
    assert watcher.run().told == [("changed", "/doc?id=1&_wpnonce=ef56")]


def shop(*items, order="name", head='<link rel="canonical" href="/shop">', to=()):
    body = f"<p>Sorted by {order}</p><ul>{''.join(f'<li>{item}' for item in items)}</ul>"
    return page("Shop", body, head=head, to=to)


def test_a_view_that_holds_nothing_new_is_no_page_until_it_does(site, watcher):
    site["/"], site["/shop"] = (
        page("Home", to=["/shop"]),
        shop("Atlas, 30", "Bell, 12", to=["?page=2"]),
    )
    site["/shop?page=2"] = shop("Cello, 20")
    watcher.baseline(site.url())
    site["/"] = page("Home", to=["/shop", "/shop?by=price", "/shop?kind=books"])
    site["/shop?by=price"] = shop("Bell, 12", "Cello, 20", order="price")
    site["/shop?kind=books"] = shop("Atlas, 30")
    assert watcher.run().told == []
    site["/shop?kind=books"] = shop("Atlas, 30", "Diary, 5")
    assert watcher.run().told == [("added", "/shop?kind=books")]
    site["/shop?kind=books"] = shop("Atlas, 30")
    assert watcher.run().told == [("changed", "/shop?kind=books")]


def test_the_edits_of_a_view_with_a_history_are_told_once(site, watcher):
    def publish(price, head):
        site["/shop"] = shop(f"Atlas, {price}", "Bell, 12")
        site["/shop?by=price"] = shop("Bell, 12", f"Atlas, {price}", head=head)

    site["/"] = page("Home", to=["/shop", "/shop?by=price"])
    publish(30, head="")
    watcher.baseline(site.url())
    for price in (35, 40):
        publish(price, head=canonical("/shop"))
        assert watcher.run().told == [("changed", "/shop")]
    assert set(watcher.pages()) == {"/", "/shop"}
