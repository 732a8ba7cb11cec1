"""The token that every server has, wrong guesses, feed secrets, and signing out."""

import lzma
import re
import stat
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.site import page
from tests.support.web import BEARER, TOKEN
from watcher.web import credentials

FIRST_FORMAT = Path(__file__).parents[1] / "store" / "fixtures" / "format1.db.xz"
# What the release of that format gave for TOKEN.
OLD_FEEDS = (
    "/api/watch/w/feed.xml?secret=2b1c02257499704c822214621c836eb4",
    "/api/feed.xml?secret=bb8acc1d505a9b0d8a7e56f5e43f2f51",
)
WAYS = {
    "form": lambda client, token: client.post("/login", data={"token": token}),
    "link": lambda client, token: client.get(f"/watch?token={token}"),
    "bearer": lambda client, token: client.get(
        "/api/watch", headers={"Authorization": f"Bearer {token}"}
    ),
}


def ask(url, method="GET", **headers):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=30)) as connection:
        connection.request(method, f"{parts.path}?{parts.query}", headers=headers)
        response = connection.getresponse()
        response.read()
        return response


def printed_link(serve):
    return re.search(r"http://\S+\?token=(\S+)", serve.started[-1]._err.read_text())


def test_without_a_token_one_is_generated_kept_and_printed_as_a_link(serve, watcher):
    del watcher.env["WATCHER_TOKEN"]
    watcher.create("https://example.test/")
    base = serve("--no-scheduler")
    assert ask(f"{base}/api/search?q=fee").status == 401
    assert ask(f"{base}/api/watch/w", "DELETE").status == 401
    assert ask(f"{base}/api/watch/w/feed.xml").status == 401

    link, token = printed_link(serve).group(0, 1)
    file = Path(f"{watcher.db}-token")
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (f"{token}\n", 0o600)
    followed = ask(link)
    assert (followed.status, followed.headers["Location"]) == (303, "/watch")
    cookie = followed.headers["Set-Cookie"].partition(";")[0]
    assert ask(f"{base}/watch", Cookie=cookie).status == 200

    again = serve("--no-scheduler")
    assert ask(f"{again}/api/watch/w", Authorization=f"Bearer {token}").status == 200
    file.unlink()
    renewed = serve("--no-scheduler")
    assert ask(f"{renewed}/api/watch/w", Authorization=f"Bearer {token}").status == 401


def test_a_given_token_is_neither_printed_nor_kept(serve, watcher):
    assert ask(f"{serve()}/api/watch", **BEARER).status == 200
    assert TOKEN not in serve.started[0]._err.read_text()
    assert not Path(f"{watcher.db}-token").exists()


@pytest.mark.parametrize("fault", ["readable", "link"])
def test_a_token_file_that_others_could_know_is_refused(watcher, fault):
    watcher.create("https://example.test/")
    file, other = Path(f"{watcher.db}-token"), watcher.folder / "other"
    other.write_text(TOKEN)
    other.chmod(0o644 if fault == "readable" else 0o600)
    other.rename(file) if fault == "readable" else file.symlink_to(other)
    done = watcher("web", "--port", 0)
    assert (done.code, str(file) in done.err, TOKEN in done.err) == (2, True, False)


@pytest.mark.parametrize("is_journal", [True, False])
def test_the_token_stays_out_of_systemds_journal(serve, watcher, is_journal):
    del watcher.env["WATCHER_TOKEN"]
    # systemd names the stream by its device and inode.
    name = f"f'{{s.st_dev}}:{{s.st_ino + {not is_journal}}}'"
    serve(prelude=f"import os; s = os.fstat(2); os.environ['JOURNAL_STREAM'] = {name}")
    said, file = serve.started[0]._err.read_text(), Path(f"{watcher.db}-token")
    assert (str(file) in said, file.read_text().strip() in said) == (True, not is_journal)


def test_the_link_leads_on_without_its_token_and_opens_pages_alone(make_client):
    client = make_client(token=TOKEN)
    assert client.get(f"/api/watch?token={TOKEN}").status_code == 401
    assert client.get(f"/search?token={TOKEN}&q=a+b").location == "/search?q=a+b"
    assert client.get("/search?token=old").location == "/search"
    elsewhere = client.get(f"/?token={TOKEN}", environ_overrides={"PATH_INFO": "/\\a.test"})
    assert elsewhere.location == "/watch"


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_wrong_guesses_are_limited_and_the_owner_still_gets_in(make_client, way):
    client = make_client(token=TOKEN)
    answers = [way(client, f"guess{number}") for number in range(12)]
    assert [each.status_code for each in answers] == [401] * 10 + [429] * 2
    assert 0 < int(answers[-1].headers["Retry-After"]) <= 60
    assert way(client, TOKEN).status_code in (200, 303)


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_past_the_limit_a_guesser_learns_nothing_of_a_short_token(make_client, way, monkeypatch):
    owner = make_client(token="short")
    owner.post("/login", data={"token": "short"})

    def from_address(address):
        client = owner.application.test_client()
        client.environ_base["REMOTE_ADDR"] = address
        return client

    for number in range(1, 11):
        way(from_address(f"127.0.0.{number}"), "guess")
        way(from_address(f"2001:db8::{number}"), "guess")
    for address in ("127.0.0.99", "::1", "2001:db8::99"):
        assert way(from_address(address), "short").status_code == 429
    assert owner.get("/api/watch").status_code == 200
    assert way(from_address("192.0.2.7"), "short").status_code in (200, 303)

    later = credentials.time.monotonic() + credentials.WINDOW_SECONDS
    monkeypatch.setattr(credentials.time, "monotonic", lambda: later)
    assert way(from_address("127.0.0.1"), "short").status_code in (200, 303)


def test_the_owner_of_a_short_token_gets_a_link_that_works_past_the_limit(serve, watcher):
    watcher.env["WATCHER_TOKEN"] = "kettle"
    base = serve()
    assert [ask(f"{base}/watch?token=guess").status for _ in range(11)][-1] == 429
    assert ask(printed_link(serve)[0]).status == 303
    assert "kettle" not in serve.started[0]._err.read_text()


def feed_of(client, watch_id="w"):
    return client.get(f"/api/watch/{watch_id}").json["feed_url"]


def test_wrong_feed_secrets_are_limited_apart_from_the_token(client, make_client, watcher):
    watcher.create("https://example.test/")
    reader = make_client(token=TOKEN)
    answers = [reader.get(f"/api/watch/w/feed.xml?secret={n}").status_code for n in range(11)]
    assert answers == [401] * 10 + [429]
    assert reader.get(feed_of(client)).status_code == 200
    assert WAYS["form"](reader, "typo").status_code == 401


@pytest.fixture
def upgraded(watcher):
    watcher.db.parent.mkdir()
    watcher.db.write_bytes(lzma.decompress(FIRST_FORMAT.read_bytes()))


def test_feed_addresses_survive_the_upgrade_but_not_their_watch(upgraded, make_client, watcher):
    owner, reader = make_client(), make_client(token=TOKEN)
    assert [reader.get(feed).status_code for feed in OLD_FEEDS] == [200, 200]
    feed = OLD_FEEDS[0]
    for _ in range(2):
        assert watcher("delete", "w", "--yes").code == 0
        assert reader.get(feed).status_code == 401
        watcher.create("https://example.test/")
        assert reader.get(feed).status_code == 401
        feed = feed_of(owner)
        assert reader.get(feed).status_code == 200


def test_a_restored_watch_keeps_its_feed_address_and_a_copy_gets_its_own(make_client, watcher):
    owner, reader = make_client(), make_client(token=TOKEN)
    watcher.create("https://example.test/")
    feed = feed_of(owner)
    assert watcher("backup", "w", "--output", "w.db").code == 0
    assert watcher("delete", "w", "--yes").code == 0
    assert watcher("import", "w.db").code == 0
    assert reader.get(feed).status_code == 200

    copies = set()
    for _ in range(2):
        assert watcher("import", "w.db", "--id", "copy").code == 0
        copies.add(feed_of(owner, "copy"))
        assert watcher("delete", "copy", "--yes").code == 0
    assert len(copies) == 2


@pytest.mark.slow
@pytest.mark.parametrize("tab", ["no cache", "cache"], indirect=True)
def test_the_link_leaves_no_token_behind_and_after_sign_out_back_shows_nothing(
    serve, site, watcher, tab
):
    del watcher.env["WATCHER_TOKEN"]
    site["/"] = page("Salaries", "<p>The dean earns 40.</p>")
    watcher.baseline(site.url())
    base = serve()
    link, token = printed_link(serve).group(0, 1)
    referers = []
    tab.on("request", lambda request: referers.append(request.headers.get("referer", "")))
    tab.goto(link)
    assert tab.url == f"{base}/watch"
    # Signing in to a second server on this host leaves the first one signed in.
    serve()
    tab.goto(printed_link(serve)[0])
    for path in ("/api/search?q=dean", "/search?q=dean", "/watch/w/pages"):
        tab.goto(base + path)
        assert "Salaries" in tab.content()
    history = tab.context.new_cdp_session(tab).send("Page.getNavigationHistory")
    assert token not in str([referers, [entry["url"] for entry in history["entries"]]])

    tab.get_by_role("button", name="Sign out").click()
    tab.wait_for_url("**/login")
    for shown in ("Sign in", "Sign in", "needs its token"):
        tab.go_back(wait_until="commit")
        tab.get_by_text(shown).first.wait_for()
        assert "Salaries" not in tab.content()
