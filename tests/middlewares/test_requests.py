import itertools

import pytest
from scrapy import Request

from tests.support.site import Reply, in_turn, page, redirect
from watcher.download.context import META_KEY, Context
from watcher.middlewares.headers import WatchHeadersMiddleware


@pytest.mark.slow
def test_retry_after_and_crawl_delay_are_kept_and_a_page_still_refused_fails(site, watcher):
    site.fill("/busy", "/flaky", "/refused")
    site["/robots.txt"] = "User-agent: watcher\nCrawl-delay: 0.1"
    site["/busy"] = in_turn(Reply("", 429, {"Retry-After": "1"}), page("Busy"))
    site["/flaky"], site["/refused"] = in_turn(502, page("Flaky")), 429
    ran = watcher.baseline(site.url(), retries=1, concurrency=1, crawl_mode="links")
    assert (ran["pages_ok"], watcher.pages()["/refused"]["error"]) == (3, "HTTP 429")
    gaps = [(a.path, b.at - a.at) for a, b in itertools.pairwise(site.hits)]
    assert next(gap for path, gap in gaps if path == "/busy") >= 1
    assert site.asked_for("/")[0].at - site.hits[0].at >= 0.05
    assert all(hit.headers["user-agent"].startswith("watcher/") for hit in site.hits)


def test_a_robots_txt_that_is_down_allows_nothing_unless_it_is_not_obeyed(site, watcher):
    site["/"], site["/robots.txt"] = page("Home"), 503
    watcher.create(site.url())
    ran = watcher.run()
    assert (ran.code, site.page_hits()) == (3, [])
    assert "robots.txt" in ran["error"]
    watcher.edit(obey_robots=False)
    assert watcher.run()["pages_ok"] == 1


def test_a_body_that_breaks_off_is_a_failure(site, watcher):
    def raw(head, body):
        return lambda hit: hit.handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + head + body) and None

    site.fill("/sized", "/chunked", "/whole")
    watcher.baseline(site.url())
    site["/sized"] = raw(b"Content-Length: 9000\r\n\r\n", b"<h1>Fees</h1>")
    site["/chunked"] = raw(b"Transfer-Encoding: chunked\r\n\r\n", b"d\r\n<h1>Fees</h1>\r\n")
    site["/whole"] = raw(b"Content-Type: text/html\r\n\r\n", site["/whole"].encode())
    ran = watcher.run()
    assert (ran.told, ran["pages_failed"], ran["unchanged"]) == ([], 2, 2)


@pytest.mark.slow
def test_a_false_304_hides_an_edit_for_at_most_ten_runs(site, watcher):
    def lying(text):
        return lambda hit: Reply(
            page(hit.path, text), 304 if "if-none-match" in hit.headers else 200, {"ETag": '"1"'}
        )

    site.etags = True
    site.fill("/fees", *(f"/{n}" for n in range(8)))
    site["/fees"] = lying("<p>Fee: 40</p>")
    watcher.baseline(site.url())
    site["/fees"] = lying("<p>Fee: 45</p>")
    runs = [watcher.run() for _ in range(10)]
    assert [ran["not_modified"] for ran in runs] == [9] * 10
    assert [told for ran in runs for told in ran.told] == [("changed", "/fees")]


def test_headers_and_cookies_never_go_to_another_host(site, make_site, watcher):
    other = make_site("127.0.0.2")
    other.fill("/a")
    site["/"] = redirect(other.url(), **{"Set-Cookie": "visit=1"})
    site["/robots.txt"] = redirect(other.url("/robots.txt"))
    headers = {"X-Key": "secret", "Authorization": "Bearer secret", "Cookie": "login=secret"}
    # The target is what lets the watch reach that private host.
    targets = [{"url": other.url("/a")}]
    assert watcher.baseline(site.url(), headers=headers, targets=targets)["pages_ok"] == 3
    sent = site.asked_for("/")[0].headers
    assert [sent[name.lower()] for name in headers] == list(headers.values())
    assert not [hit for hit in other.hits if {"x-key", "authorization", "cookie"} & {*hit.headers}]


@pytest.mark.parametrize(("scheme", "is_sent"), [("http", False), ("https", True)])
def test_an_https_sites_headers_do_not_follow_its_http_links(scheme, is_sent):
    context = Context("http://example.edu/a", {"X-Key": "secret"})
    request = Request(f"{scheme}://example.edu/a", meta={META_KEY: context})
    WatchHeadersMiddleware("https://example.edu/").process_request(request)
    assert ("X-Key" in request.headers) is is_sent


def test_a_cookie_that_the_server_renews_replaces_the_watchs_own(site, watcher):
    site["/"] = Reply(page("Home", to=["/a"]), headers={"Set-Cookie": "sid=new"})
    site["/a"] = page("A")
    watcher.baseline(site.url(), headers={"Cookie": "sid=old; theme=dark"})
    assert site.asked_for("/a")[0].headers["cookie"] == "theme=dark; sid=new"
