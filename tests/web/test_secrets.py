"""A secret that a site echoes is shown nowhere, and one from the environment is never stored."""

import base64
import gzip
import json
import re
from html import escape
from urllib.parse import quote

import pytest

from tests.support.commands import path_of
from tests.support.site import Reply, page, redirect
from watcher import UsageError, create_watch, get_watch, stream_watch
from watcher.api.watches import fetch_settings
from watcher.store.codec import decompress

KEY, COOKIE, IN_URL = "hk_41Qz/8xw+Lm", "c9f3e1d7b5", "uk7Rw2Pq9x"
# Parts that no escaping alters.
TRACES = re.compile("41Qz|8xw|c9f3e1d7b5|uk7Rw2Pq9x", re.I)


def files_in(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert files
    return "".join(f"{file}\n{file.read_text()}" for file in files)


def stored(watcher):
    """Every table's text, and every body."""
    tables = watcher.query("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'")
    rows = [watcher.query(f"SELECT * FROM '{name}'") for (name,) in tables]
    bodies = [decompress(body) for (body,) in watcher.query("SELECT zstd FROM bodies")]
    return repr((rows, bodies))


def echoing(site, fee, in_url=IN_URL, key=KEY):
    words = f"<p>The fee is {fee} for {escape(key)}, <b>{COOKIE[:4]}</b>{COOKIE[4:]}.</p>"
    words += f'<p>See <a href="/fees?api_key={in_url}">all {fee} fees</a>.</p>'
    words += f"<p>Key {escape(key)}. Generated at 10:{fee}:00</p>"
    site[f"/?api_key={in_url}"] = page(f"Home {COOKIE}", words, to=[f"/{COOKIE}", "/broken"])
    site[f"/fees?api_key={in_url}"] = Reply(page("Fees", words), headers={"X-Seen": key})
    site[f"/{COOKIE}"] = page("Mine", words)
    site["/broken"] = redirect(f"/failing?key={quote(key)}")
    site[f"/failing?key={quote(key)}"] = 500
    site[f"/state?api_key={in_url}"] = Reply(
        json.dumps({"state": f"{fee} {key}"}).replace("/", "\\/"), content_type="application/json"
    )


def secret_settings(site, in_url=IN_URL, key=KEY):
    return {
        "url": site.url(f"/?api_key={in_url}"),
        "headers": {"X-Api-Key": key, "Cookie": f"a=1; member={COOKIE}"},
        "targets": [{"url": site.url(f"/state?api_key={in_url}"), "selector": "$.state"}],
    }


@pytest.mark.slow
def test_no_output_shows_a_literal_secret(site, make_site, watcher, client, tmp_path):
    hook = make_site()
    hook["/"] = "ok"
    echoing(site, 40)
    watcher.baseline(**secret_settings(site), notify=[hook.url()])
    echoing(site, 45)
    ran = watcher.run()
    assert {path for _, path in ran.told} >= {"/state?api_key=(hidden)"}
    echoing(site, 50)
    shown = {"run": str(ran), "stream": str(list(stream_watch("w", db=watcher.db)))}

    fees = site.url("/fees?api_key=(hidden)")
    for command in (
        *(["show", "w"], ["list"], ["status"], ["pages", "w"], ["changes"], ["explain", "w"]),
        *(["history", "w", fees], ["diff", "w"], ["diff", "w", fees], ["search", "fee"]),
        ["log", "w"],
        ["replay", "w", "--noise-pattern", r"\d\d"],
        ["preview", site.url(f"/fees?api_key={IN_URL}"), "--id", "w"],
    ):
        done = watcher(*command, "--json")
        assert done.code == 0, (command, done)
        shown[str(command)] = done.out + done.err
    shown["version"] = watcher("history", "w", fees, "1").out
    assert "The fee is 40 for (hidden), (hidden)." in shown["version"]
    shown["verbose"] = watcher("run", "w", "--verbose").err
    assert "api_key=(hidden)" in shown["verbose"]
    watcher.crawl("-a", "id=w", "-O", tmp_path / "out" / "items.jsonl")
    watcher("export", "--output", tmp_path / "out" / "all.warc")
    watcher("export", "--output", tmp_path / "out" / "md", "--format", "markdown")
    assert len(list((tmp_path / "out").iterdir())) == 3
    shown["exports"], shown["feeds"] = files_in(tmp_path / "out"), files_in(watcher.feeds)
    shown["webhook"] = b"".join(hit.body for hit in hook.hits).decode()
    assert "(hidden)" in shown["webhook"]

    waiting = ["/watch", "/watch/w", "/search?q=fee", "/api/watch/w", "/api/search?q=fee"]
    while waiting:
        path = waiting.pop()
        if path not in shown and not path.endswith("/proof"):
            reply = client.get(path, follow_redirects=True)
            assert reply.status_code == 200, path
            shown[path] = reply.text
            links = re.findall(r'(?:href|src)="(/watch/w[^"#]*)', reply.text)
            waiting += (link.replace("&amp;", "&") for link in links)
    assert any(path.endswith("/original") for path in shown)
    assert {name: found[0] for name, text in shown.items() if (found := TRACES.search(text))} == {}

    assert watcher("history", "w", fees, "--raw").out == site[f"/fees?api_key={IN_URL}"].body
    assert watcher("verify").code == 0
    assert watcher("search", IN_URL[:5] + "*", "--json").json["hits"] == []


def test_renewed_secrets_raise_no_alert_keep_the_history_and_stay_hidden(site, watcher):
    echoing(site, 40)
    watcher.baseline(**secret_settings(site))
    site.routes.clear()
    renewed = {"in_url": "new5Key5Two", "key": "hk_second2"}
    echoing(site, 40, **renewed)
    watcher.edit(**secret_settings(site, **renewed))
    ran = watcher.run()
    assert (ran["baseline"], ran["changes"], ran["pages_ok"]) == (False, [], 4)

    echoing(site, 45, **renewed)
    assert {kind for kind, _ in watcher.run().told} & {"added", "removed", "moved"} == set()
    for path in ("/fees?api_key=(hidden)", "/state?api_key=(hidden)"):
        first = watcher("history", "w", path, "1").out
        assert "40" in first
        assert "45" in watcher("history", "w", path, "2").out
        assert not TRACES.search(first)
    assert watcher("verify").code == 0


def test_what_was_stored_before_a_value_was_a_secret_comes_out_hidden(site, watcher):
    site["/"] = page("Home", f"<p>The fee is 40 for {KEY}.</p>")
    watcher.baseline(site.url())
    site["/"] = page(f"Home {KEY}", f"<p>The fee is 45 for {KEY}, <b>{KEY[:5]}</b>{KEY[5:]}.</p>")
    assert TRACES.search(str(watcher.run()))
    # As in a store of the last release: the settings alone know the secret.
    headers = json.dumps({"X-Api-Key": KEY})
    watcher.query("UPDATE watches SET settings = json_set(settings, '$.headers', json(?))", headers)
    for command in (["changes"], ["pages", "w"], ["search", "fee"], ["history", "w", "/"]):
        out = watcher(*command, "--json").out
        assert "(hidden)" in out
        assert not TRACES.search(out)
    assert watcher("search", "41Q*", "--json").json["hits"] == []
    assert watcher.run()["changes"] == []
    assert "(hidden)" in (watcher.feeds / "atom.xml").read_text()
    assert not TRACES.search(files_in(watcher.feeds))


def test_a_cookie_that_is_a_word_breaks_no_link_and_hides_no_edit(site, watcher):
    def show(state):
        words = (
            f'<p class="english">Yours is {state}. See the <a href="/english/fees">fees</a>.</p>'
        )
        site["/english/"] = page("Englishmen and english", words)

    site["/english/fees"] = page("Fees")
    show("rejected")
    cookie = "lang=english; consent=accepted; ads=rejected; banner=hidden"
    targets = [{"url": site.url("/english/"), "selector": "p.english"}]
    watcher.baseline(site.url("/english/"), headers={"Cookie": cookie}, targets=targets)
    assert set(watcher.pages()) == {"/english/", "/english/fees"}
    show("accepted")
    ran = watcher.run()
    assert ran.told == [("changed", "/english/")] * 2
    assert site.url("/english/fees") in str(ran)
    assert not re.search(r"accepted|\(\(hidden", str(ran))

    watcher.edit(match=["rejected"])
    show("rejected")
    assert "Yours is rejected" in str(watcher.run())


def test_a_variable_in_a_url_is_sent_and_never_stored(site, make_site, watcher):
    elsewhere = make_site()
    watcher.env["KEY"] = IN_URL
    query = f"?api_key={IN_URL}"
    sitemap = f"<urlset><url><loc>{site.url('/listed' + query)}</loc></url></urlset>"
    site["/robots.txt"] = Reply(f"Sitemap: {site.url('/map.gz' + query)}")
    site[f"/map.gz{query}"] = Reply(gzip.compress(sitemap.encode()), content_type=None)
    site[f"/{query}"] = page("Home", f"<p>Key {IN_URL}</p>", to=[f"/old{query}", f"/{IN_URL}/a"])
    site[f"/old{query}"] = redirect(f"/new{query}", 301)
    site[f"/{IN_URL}/a"], site[f"/listed{query}"] = page("A"), page("Listed")
    site[f"/state{query}"] = redirect(elsewhere.url(f"/file{query}&also=${{KEY}}"))
    elsewhere.fallback = "open"
    site[f"/new{query}"] = Reply(page("Fee 40"), headers={"Link": f"</new{query}>"})
    url, targets = site.url("/?api_key=${KEY}"), [{"url": site.url("/state?api_key=${KEY}")}]
    ran = watcher.baseline(url, targets=targets)
    assert (ran["pages_ok"], ran["pages_failed"]) == (5, 0)
    assert elsewhere.page_hits() == [f"/file{query}&also=$%7BKEY%7D"]
    assert get_watch("w").url == url

    site[f"/new{query}"] = page("Fee 45")
    done = watcher("run", "w", "--verbose", "--json")
    assert [path_of(each["url"]) for each in done.json["changes"]] == ["/new?api_key=$%7BKEY%7D"]
    assert "Key (hidden)" in watcher("history", "w", url, "1").out
    assert IN_URL not in done.err + stored(watcher) + files_in(watcher.feeds)

    del watcher.env["KEY"]
    done = watcher("run", "w")
    assert (done.code, "KEY is not set" in done.err) == (2, True)


@pytest.mark.parametrize("password", ["p%40ss7Word", "${PW}"])
def test_a_login_in_a_url_is_basic_authentication_for_its_own_site(
    password, site, make_site, watcher
):
    other = make_site()
    other["/"] = page("Other")
    watcher.env["PW"] = "p@ss7Word"
    token = base64.b64encode(b"me:p@ss7Word").decode()
    site["/"] = page("Home", f"<p>{token} p@ss7Word</p>", to=["/a", other.url()])
    site["/a"] = site["/state"] = page("A")
    other["/own"] = "open"
    url = site.url().replace("//", f"//me:{password}@")
    targets = [{"url": site.url("/state")}, {"url": other.url("/own").replace("//", "//you:x@")}]
    ran = watcher.baseline(url, allowed_hosts=[other.origin], targets=targets)
    assert ran["pages_ok"] == 5
    assert {hit.headers.get("authorization") for hit in site.hits} == {f"Basic {token}"}
    sent = {hit.path: hit.headers.get("authorization") for hit in other.hits}
    assert (sent["/"], sent["/own"]) == (None, "Basic eW91Ong=")
    assert get_watch("w").url == site.url()
    for address in (site.url("/state"), other.url("/own")):
        assert "share_private" in watcher("prove", "w", address, "--output", "proof.json").err
    assert watcher("preview", site.url("/a"), "--id", "w").code == 0
    assert site.asked_for("/a")[-1].headers["authorization"] == f"Basic {token}"
    shown = (
        watcher("show", "w").out + watcher("history", "w", "/", "1").out + files_in(watcher.feeds)
    )
    assert not re.search(f"ss7Word|{token}|you:x", shown)


def test_a_derived_id_holds_no_secret():
    made = create_watch(f"https://me:{COOKIE}@example.test/a?api_key={IN_URL}&page=2")
    assert made.id == "example-test-a-api_key-page-2"


@pytest.mark.parametrize("url", ["https://${HOST}/", "${URL}", f"https://me:{COOKIE}@/"])
def test_a_url_without_a_plain_host_is_refused(url):
    with pytest.raises(UsageError) as refusal:
        create_watch(url)
    assert not TRACES.search(str(refusal.value))


@pytest.mark.parametrize(
    "url",
    [
        f"https://example.test/?api_key={IN_URL}",
        "https://example.test/?api_key=${KEY}",
        f"https://me:{IN_URL}@example.test/",
    ],
)
def test_a_visitor_keeps_a_urls_secret_and_cannot_send_it_elsewhere(url, client, watcher):
    watcher.create(url, targets=[{"url": url}])
    shown = client.get("/api/watch/w").json["settings"]
    assert IN_URL not in str(shown)
    shown["targets"][0]["label"] = "State"
    assert client.patch("/api/watch/w", json=shown).status_code == 200
    for edit in (
        {"url": shown["url"].replace("example", "other")},
        {"targets": [{"url": shown["url"].replace("example", "other")}]},
        {"proxy": "http://proxy.test:3128"},
    ):
        assert client.patch("/api/watch/w", json=edit).status_code == 400
    kept = fetch_settings("w")
    assert (kept["url"], kept["targets"]) == (url, [{"url": url, "label": "State"}])


def test_a_visitor_cannot_put_a_proxy_before_pages_whose_addresses_hold_a_key(
    site, client, watcher
):
    echoing(site, 40)
    watcher.baseline(site.url(f"/?api_key={IN_URL}"))
    reply = client.patch("/api/watch/w", json={"url": site.url(), "proxy": site.origin})
    assert (reply.status_code, "hold secrets" in reply.text) == (400, True)


def test_a_selector_cannot_pick_out_part_of_a_secret(site, watcher):
    site["/"] = f"Key: {IN_URL}"
    target = {"url": site.url(), "selector": "Key: (.{8})", "selector_type": "regex"}
    watcher.baseline(targets=[target], headers={"X-Api-Key": IN_URL})
    assert "hidden" in watcher("history", "w", "/", "1").out


def test_running_a_url_with_a_new_password_renews_it(site, watcher):
    site["/"] = lambda hit: (
        page("Home") if hit.headers["authorization"] == "Basic bWU6bmV3" else 401
    )
    assert watcher.run("--id", "w", name=site.url().replace("//", "//me:old@")).code == 3
    assert watcher.run(name=site.url().replace("//", "//me:new@"))["watch"] == "w"
    assert watcher.run().code == 0
