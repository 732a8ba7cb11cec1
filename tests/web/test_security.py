import re
import socket
from urllib.parse import urlsplit

import pytest

from watcher import create_watch
from watcher.web import credentials
from watcher.web.feed_urls import feed_url
from watcher.web.security import MAX_BODY_BYTES
from watcher.web.sign_in import COOKIE

TOKEN = "a long secret, naïve"
BEARER = {"Authorization": f"Bearer {TOKEN}".encode().decode("latin-1")}
BROWSER = {"Accept": "text/html"}
LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}


@pytest.fixture
def locked(make_client, watcher):
    for name in ("w", "other"):
        create_watch("https://example.test/", {"id": name}, db=watcher.db)
    return make_client(token=TOKEN)


def every_route(client):
    for rule in client.application.url_map.iter_rules():
        for method in rule.methods:
            yield method, re.sub(r"<[^>]*>", "1", rule.rule)


def feed_path(client, watch_id, fmt="atom"):
    with client.application.test_request_context():
        return feed_url(watch_id, fmt).removeprefix("http://localhost")


def test_the_token_guards_every_route_but_health_and_login(locked):
    wrong = {"Authorization": "Bearer wrong"}
    unguarded = {
        path
        for method, path in [*every_route(locked), ("GET", "/nowhere")]
        if locked.open(path, method=method, headers=wrong).status_code not in (401, 429)
    }
    assert unguarded == {"/health", "/login"}
    assert locked.get("/api/watch").headers["WWW-Authenticate"] == "Bearer"
    assert locked.get("/api/watch", headers=BEARER).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test"},
        {"Origin": "https://elsewhere.test"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"},
        {**LINK, "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_every_route_refuses_another_site_or_host(client, headers):
    answers = {
        client.open(p, method=m, headers=headers).status_code for m, p in every_route(client)
    }
    assert answers == {403}


def test_a_link_from_elsewhere_opens_a_page_or_a_feed_and_nothing_more(locked):
    assert locked.get("/login", headers=LINK).status_code == 200
    assert locked.get(feed_path(locked, "w"), headers=LINK).status_code == 200
    assert locked.get("/api/watch", headers=LINK | BEARER).status_code == 403
    assert locked.post("/logout", headers=LINK | BEARER).status_code == 403


@pytest.mark.parametrize(
    ("listening", "host", "status"),
    [
        ("127.0.0.1", "localhost:8080", 200),
        ("127.0.0.1", "[::1]:8080", 200),
        ("127.0.0.1", "Watch.Example.test.", 200),
        ("127.0.0.1", "192.0.2.7", 403),
        ("127.0.0.1", "localhost.elsewhere.test", 403),
        ("127.0.0.1", "elsewhere.test@localhost", 403),
        ("127.0.0.1", "", 403),
        ("0.0.0.0", "192.0.2.7:8080", 200),
        ("0.0.0.0", socket.gethostname(), 200),
        ("0.0.0.0", "elsewhere.test", 403),
        ("box.test", "box.test:8080", 200),
    ],
)
def test_which_hosts_are_its_own(make_client, listening, host, status):
    client = make_client(host=listening, allowed_hosts=("watch.example.test",))
    assert client.get("/health", environ_overrides={"HTTP_HOST": host}).status_code == status


@pytest.mark.parametrize("host", ["watch.example.test", "127.0.0.1:8080"])
def test_it_works_behind_a_tls_proxy_that_keeps_or_rewrites_the_host(make_client, host):
    client = make_client(token=TOKEN, allowed_hosts=("watch.example.test",))
    proxied = {
        "Host": host,
        "Origin": "https://watch.example.test",
        "X-Forwarded-Proto": "https",
        "X-Forwarded-Host": "watch.example.test",
    }
    signed_in = client.post("/login", data={"token": TOKEN}, headers=proxied)
    assert "Secure" in signed_in.headers["Set-Cookie"]
    made = client.post(
        "/api/watch", json={"url": "https://example.test/"}, headers=proxied | BEARER
    )
    assert made.json["feed_url"].startswith("https://watch.example.test/api/watch/")


def test_signing_in_and_out(locked, make_client):
    login = locked.get("/search?q=fees", headers=BROWSER).location
    page = locked.get(login).text
    assert 'value="/search?q=fees"' in page
    for asset in re.findall(r'"(/static/[^"]+)"', page):
        with locked.get(asset) as served:
            assert served.status_code == 200

    wrong = locked.post("/login", data={"token": "wrong"})
    assert (wrong.status_code, locked.get_cookie(COOKIE)) == (401, None)
    right = locked.post("/login", data={"token": TOKEN, "next": "/search?q=fees"})
    cookie = locked.get_cookie(COOKIE)
    assert (right.location, cookie.http_only, cookie.same_site) == ("/search?q=fees", True, "Lax")
    assert TOKEN not in cookie.value
    assert locked.get("/api/watch").status_code == 200

    for token, status in ((TOKEN, 200), ("a new token", 401)):
        restarted = make_client(token=token)
        restarted.set_cookie(COOKIE, cookie.value)
        assert restarted.get("/api/watch").status_code == status

    locked.post("/logout")
    assert locked.get("/api/watch").status_code == 401


def test_a_sign_in_expires(locked, monkeypatch):
    locked.post("/login", data={"token": TOKEN})
    monkeypatch.setattr(credentials, "SESSION_SECONDS", -1)
    assert locked.get("/api/watch").status_code == 401


@pytest.mark.parametrize("onward", ["//a.test", "https://a.test", "/\\a.test", "/\t/a.test", "/\n"])
def test_signing_in_never_leads_to_another_site(locked, onward):
    assert locked.post("/login", data={"token": TOKEN, "next": onward}).location == "/watch"


def test_a_feeds_secret_opens_that_feed_and_nothing_else(locked, make_client):
    path = feed_path(locked, "w")
    assert make_client(token=TOKEN).get(path).status_code == 200
    assert locked.get(feed_path(locked, None, "rss")).mimetype == "application/rss+xml"
    assert make_client(token="a new token").get(path).status_code == 401

    query = urlsplit(path).query
    for other in ("/api/watch/other/feed.xml", "/api/feed.xml", "/api/watch/w", "/metrics"):
        assert locked.get(f"{other}?{query}").status_code == 401
    assert locked.delete(path).status_code == 401
    as_token = {"Authorization": f"Bearer {query.removeprefix('secret=')}"}
    assert locked.get("/api/watch", headers=as_token).status_code == 401
    assert locked.get("/api/feed.xml?secret=é").status_code == 401


def test_a_large_body_is_refused_on_any_route(client):
    body = b" " * (MAX_BODY_BYTES + 1)
    refused = client.post("/api/watch", data=body, content_type="application/json")
    assert (refused.status_code, "too large" in refused.json["error"]) == (413, True)
    assert client.post("/logout", data=body).status_code == 413


def test_every_answer_has_a_policy_unless_it_set_its_own(client):
    own = {"Content-Security-Policy": "sandbox"}
    client.application.add_url_rule("/stored", "stored", lambda: ("", own))
    for path in ("/health", "/nowhere", "/api/watch/none"):
        headers = client.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'self'")
        assert (headers["X-Frame-Options"], headers["X-Content-Type-Options"]) == (
            "DENY",
            "nosniff",
        )
    assert client.get("/stored").headers["Content-Security-Policy"] == "sandbox"
