import pytest

from tests.support.site import Reply, redirect
from watcher.download import http


def test_a_post_is_sent_and_any_status_returned(site):
    site["/"] = Reply("No.", 418, {"X-Why": "tea"})
    reply = http.request(site.url().replace("//", "//me:p%40ss@"), seconds=30, body=b"hello")
    assert (reply.status, reply.body, reply.headers["x-why"]) == (418, b"No.", "tea")
    (hit,) = site.hits
    assert (hit.method, hit.body) == ("POST", b"hello")
    assert hit.headers["authorization"] == "Basic bWU6cEBzcw=="


def test_a_redirect_is_not_followed(site):
    site["/"] = redirect("/elsewhere")
    assert http.request(site.url(), seconds=30).status == 302
    assert site.page_hits() == ["/"]


def test_loopback_is_never_asked_through_a_proxy(site, make_site, monkeypatch):
    proxy = make_site()
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", "")
    http.request(site.url(), seconds=30)
    assert (len(site.hits), proxy.hits) == (1, [])


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_trickle_ends_at_the_deadline(site, opening):
    def trickle(hit):
        hit.handler.wfile.write(opening)
        while not site.closing.wait(0.02):
            hit.handler.wfile.write(b"x")

    site["/"] = trickle
    with pytest.raises(http.HttpTimeoutError):
        http.request(site.url(), seconds=0.2)


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (b"HTTP/1.1 200 OK\r\n\r\n" + b"x" * 11, "more than 10 bytes"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", "broke off"),
        (b"Hello there\r\n", "did not answer in HTTP"),
    ],
)
def test_a_bad_reply_has_a_reason(site, sent, reason):
    site["/"] = lambda hit: hit.handler.wfile.write(sent) and None
    with pytest.raises(http.HttpError, match=reason):
        http.request(site.url(), seconds=30, max_bytes=10)
