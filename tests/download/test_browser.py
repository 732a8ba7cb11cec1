import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.support.commands import wait_until
from tests.support.site import Reply, page, redirect

pytest.importorskip("playwright", reason="the browser extra is not installed")

from watcher.download.browser import browsers_on_path
from watcher.download.browser.resources import is_own

CACHE = "Library/Caches" if sys.platform == "darwin" else ".cache"
BROWSERS = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or Path.home() / CACHE / "ms-playwright")
APP = """fetch("/data" + location.pathname).then(reply => reply.json()).then(data => {
  document.querySelector("#app").innerHTML = data.html })"""
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def browser(watcher):
    if not browsers_on_path() and not any(BROWSERS.glob("chromium*")):
        pytest.skip("there is no Chromium; run scripts/install-browser")
    watcher.env["PLAYWRIGHT_BROWSERS_PATH"] = str(BROWSERS)
    return watcher


def shell(code=None, head=""):
    script = f"<script>{code}</script>" if code else '<script src="/app.js"></script>'
    return f'<!doctype html><title>App</title>{head}<div id="app">Loading…</div>{script}'


def script(code):
    return Reply(code, content_type="text/javascript")


def data(html):
    return Reply(json.dumps({"html": html}), content_type="application/json")


def serve_app(site, html="<h1>Fees</h1><p>The fee is 40 €.</p>", path="/", head=""):
    site[path], site["/app.js"], site[f"/data{path}"] = shell(head=head), script(APP), data(html)


def stall(site):
    return lambda hit: site.closing.wait() and None


def error_of(watcher, path="/"):
    return watcher.pages()[path]["error"]


def processes_of(watcher):
    """The live processes that have this test's HOME, by id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if f"HOME={watcher.folder}".encode() in (folder / "environ").read_bytes().split(b"\0"):
                found[int(folder.name)] = (folder / "cmdline").read_bytes()
        except OSError:
            continue
    return found


@pytest.mark.slow
def test_auto_renders_shells_alone_and_sees_their_data_change(site, browser):
    site.etags = True
    icon = "<img src=/i width=20 height=20>"
    serve_app(site, f'<h1>Fees</h1><p>The fee is 40 €.</p><a href="/plain">Rules</a>{icon}')
    site["/plain"] = page("Plain", head='<script src="/counter.js"></script>')
    site["/robots.txt"] = "User-agent: *\nDisallow: /data\nDisallow: /app.js"
    assert browser.baseline(site.url())["pages_ok"] == 2
    assert site.page_hits() == ["/", "/app.js", "/data/", "/plain"]
    site["/data/"] = data('<h1>Fees</h1><p>The fee is 45 €.</p><a href="/plain">Rules</a>')
    ran = browser.run()
    assert [path for _, path in ran.told] == ["/"]
    assert "The fee is 45 €." in json.dumps(ran["changes"], ensure_ascii=False)
    assert not [hit for hit in site.asked_for("/") if "if-none-match" in hit.headers]


@pytest.mark.slow
@pytest.mark.parametrize("selector", [None, "p"])
@pytest.mark.parametrize("fee", [40, 45])
def test_a_page_that_becomes_an_app_is_still_compared(site, browser, selector, fee):
    words = "<h1>Fees</h1><p>The fee is {} a term.</p>".format
    site["/"] = f"<!doctype html><title>App</title>{words(40)}"
    target = {"targets": [{"url": site.url(), "selector": selector}]}
    browser.baseline(**target if selector else {"url": site.url()})
    serve_app(site, words(fee))
    ran = browser.run()
    assert ran["warnings"] == []
    assert ["45 a term" in str(change) for change in ran["changes"]] == [True] * (fee != 40)


@pytest.mark.slow
@pytest.mark.parametrize(("first", "then"), [("auto", "always"), ("never", "auto")])
def test_editing_render_raises_no_alert(site, browser, first, then):
    serve_app(site)
    if first == "auto":
        site["/"] = page("Fees", "<p>Due in May.</p><script>document.body.append('Hi')</script>")
    browser.create(site.url(), render=first)
    browser.run()
    browser.edit(render=then)
    ran = browser.run()
    assert ran["changes"] == [] and "new baseline" in str(ran["warnings"])


@pytest.mark.slow
def test_headers_cookies_and_proxy_apply_to_the_pages_own_requests(site, make_site, browser):
    proxy, other = make_site(), make_site()
    head = f'<script src="{other.url("/lib.js")}"></script><script>document.cookie="js=2"</script>'
    proxy[site.url()] = Reply(shell(head=head), headers={"Set-Cookie": "server=1"})
    proxy[site.url("/app.js")] = redirect(other.url("/moved.js"))
    proxy[other.url("/moved.js")], proxy[other.url("/lib.js")] = script(APP), 503
    proxy[site.url("/data/")] = data("<p>The fee is 40.</p>")
    ran = browser.baseline(site.url(), proxy=proxy.origin, headers={"X-Key": "secret"})
    assert (ran["pages_ok"], site.hits, other.hits) == (1, [], [])
    [asked] = proxy.asked_for(site.url("/data/"))
    assert (asked.headers["x-key"], asked.headers["cookie"]) == ("secret", "js=2; server=1")
    assert asked.headers["user-agent"].startswith("watcher/")
    elsewhere = [hit for hit in proxy.hits if hit.path.startswith(other.origin + "/")]
    assert ["x-key" in hit.headers for hit in elsewhere] == [False, False]


@pytest.mark.slow
def test_a_target_in_a_shell_is_waited_for(site, browser):
    def priced(price):
        return shell(f"setTimeout(() => app.innerHTML = '<b class=price>{price}</b>', 100)")

    site["/"] = priced(40)
    browser.create(targets=[{"url": site.url(), "selector": ".price", "wait_for": ".price"}])
    assert browser.run()["warnings"] == []
    site["/"] = priced(45)
    [change] = browser.run()["changes"]
    assert (change["event"]["oldValue"], change["event"]["newValue"]) == ("40", "45")


@pytest.mark.parametrize(("render", "home"), [("auto", page("Home")), ("never", shell())])
def test_a_watch_that_renders_nothing_needs_no_playwright(site, watcher, render, home):
    site["/"] = home
    watcher.create(site.url(), render=render)
    ran = watcher.run(prelude="import sys; sys.modules['playwright'] = None")
    assert (ran.code, ran["pages_ok"], site.page_hits()) == (0, 1, ["/"])


@pytest.mark.parametrize(
    ("prelude", "mend"),
    [
        ("import sys; sys.modules['playwright'] = None", "[browser] extra"),
        ("import os; os.environ['PATH'] = ''", "no browser was found; put Chromium"),
    ],
)
def test_what_is_missing_is_named_once(site, watcher, prelude, mend):
    site.fill("/a", "/b")
    site["/a"] = site["/b"] = shell()
    watcher.create(site.url())
    ran = watcher.run(prelude=prelude)
    assert (ran["pages_ok"], ran["pages_failed"]) == (1, 2)
    assert sum(mend in warning for warning in ran["warnings"]) == 1
    assert mend in error_of(watcher, "/a")


def test_a_sites_own_addresses():
    assert is_own("https://www.example.co.uk/", "https://api.example.co.uk/data")
    assert not is_own("https://example.co.uk/", "https://other.co.uk/")
    assert not is_own("https://one.github.io/", "https://two.github.io/")


@pytest.mark.slow
@needs_proc
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_browser_outlives_a_run_that_is_ended(site, browser, how):
    serve_app(site)
    site["/data/"] = stall(site)
    browser.create(site.url(), timeout=600)
    started = browser.start("run", "w", "--json")
    wait_until(lambda: site.asked_for("/data/"))
    assert any(b"--headless" in command for command in processes_of(browser).values())
    os.kill(started.pid, how)
    wait_until(lambda: not started.process.is_alive(), 15)
    wait_until(lambda: not processes_of(browser), 15)
    if how == signal.SIGINT:
        done = started.wait()
        assert done.json["stopped_by"] == "cancelled"
        assert "Traceback" not in done.err


@pytest.mark.slow
@needs_proc
def test_a_crash_is_a_failure_and_the_next_page_gets_a_new_browser(site, browser):
    site.fill("/a", "/b")
    serve_app(site, path="/a")
    serve_app(site, path="/b")
    site["/data/a"] = stall(site)
    browser.create(site.url(), concurrency=1)
    started = browser.start("run", "w", "--json")
    wait_until(lambda: site.asked_for("/data/a"))
    for pid, command in processes_of(browser).items():
        if b"--remote-debugging-pipe" in command and b"--type=" not in command:
            os.kill(pid, signal.SIGKILL)
    ran = started.wait().json
    assert (ran["pages_ok"], ran["pages_failed"]) == (2, 1)
    assert sum("the browser crashed" in warning for warning in ran["warnings"]) == 1
    wait_until(lambda: not processes_of(browser), 15)


@pytest.mark.slow
def test_always_renders_full_pages_with_timers_and_shadow_trees(site, browser):
    code = """setTimeout(() => part.attachShadow({mode: "open"}).innerHTML =
      '<a href="/more">More</a>', 900); setInterval(() => tick.textContent += ".", 50)"""
    site["/"] = page(
        "Home", f"<p>Welcome.</p><p id=part></p><p id=tick></p><script>{code}</script>"
    )
    site["/more"] = Reply("Plain words", content_type="text/plain")
    assert browser.baseline(site.url(), render="always")["pages_ok"] == 2
    assert browser.query("select rendered from captures order by id") == [(1,), (0,)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "reply", "reason"),
    [
        ("/data/", 503, "/data/ failed: HTTP 503"),
        ("/app.js", lambda hit: None, "/app.js failed: the connection"),
        ("/app.js", 404, "HTTP 404, and it stayed empty"),
        ("/app.js", script("while (true);"), "scripts did not finish"),
    ],
)
def test_a_page_that_could_not_be_built_is_a_failure_not_a_change(
    site, browser, path, reply, reason
):
    serve_app(site)
    browser.baseline(site.url())
    site[path] = reply
    browser.edit(timeout=3)
    ran = browser.run()
    assert (ran.told, ran["pages_failed"]) == ([], 1)
    assert reason in json.dumps(ran) + str(error_of(browser))


@pytest.mark.slow
def test_wait_for_outlasts_a_quiet_page_and_fails_when_it_never_comes(site, browser):
    site.fill("/late", "/never")
    site["/late"] = shell(
        "app.textContent = 'Soon'; setTimeout(() => app.innerHTML = '<p id=news>News</p>', 2500)"
    )
    site["/never"] = shell("app.textContent = 'Nothing'")
    assert browser.baseline(site.url(), wait_for="#news", timeout=6)["pages_ok"] == 2
    assert "wait_for '#news' did not appear within 6 s" in error_of(browser, "/never")


@pytest.mark.slow
def test_a_script_that_navigates_is_a_redirect(site, make_site, browser):
    other = make_site()
    site.fill("/old", "/away", "/reloads")
    site["/old"], site["/new"] = shell("location.replace('/new')"), page("New")
    site["/away"] = shell(f"location.href = '{other.url()}'")
    site["/reloads"] = lambda hit: (
        page("Let in", to=["/inside"])
        if "seen=1" in hit.headers.get("cookie", "")
        else shell("document.cookie = 'seen=1'; location.reload()")
    )
    site["/inside"] = page("Inside")
    ran = browser.baseline(site.url())
    assert {"/new", "/inside"} <= set(browser.pages())
    assert (ran["pages_ok"], ran["pages_failed"], other.hits) == (4, 0, [])


@pytest.mark.slow
def test_the_browser_opens_no_connection_of_its_own(site, make_site, browser):
    other, connections = make_site(), []
    other._server.verify_request = lambda *connection: connections.append(connection)
    head = f"""<link rel=preconnect href="{other.origin}"><link rel=prefetch href="{other.url()}">
      <img src="{other.url("/image")}"><script>
      new WebSocket("ws://127.0.0.1:{other.port}/"); navigator.sendBeacon("{other.url()}");
      window.open("{other.url("/popup")}"); navigator.serviceWorker.register("/worker.js");
      new Worker(URL.createObjectURL(new Blob(['new WebSocket("ws://127.0.0.1:{other.port}/")'])))
      </script>"""
    serve_app(site, head=head)
    assert browser.baseline(site.url())["pages_ok"] == 1
    assert (connections, site.asked_for("/worker.js")) == ([], [])


@pytest.mark.slow
def test_neither_the_delay_nor_a_stalled_third_party_uses_up_the_timeout(site, make_site, browser):
    other = make_site()
    other.fallback = stall(other)
    serve_app(site, '<a href="/b">B</a><p>Fees</p>', head=f'<script src="{other.url()}"></script>')
    serve_app(site, path="/b")
    site["/robots.txt"] = "User-agent: *\nCrawl-delay: 2"
    assert browser.baseline(site.url(), timeout=3, crawl_mode="links")["pages_ok"] == 2
    assert len(site.asked_for("/app.js")) == 1


@pytest.mark.slow
def test_an_unruly_page_is_not_taken_for_a_crash(site, browser):
    site.fill("/half-a-character", "/loops")
    site["/half-a-character"] = shell(r"alert(1); app.textContent = 'Cut \ud800'")
    site["/loops"] = shell("location.reload()")
    ran = browser.baseline(site.url())
    assert (ran["pages_ok"], error_of(browser, "/loops")) == (2, "the page keeps reloading itself")
    assert not [warning for warning in ran["warnings"] if "crashed" in warning]


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "setInterval(() => fetch('/news?_=' + Date.now()), 100)",
        "setInterval(() => fetch('/news?after=' + n++), 100)",
        "setInterval(() => fetch('/news', {method: 'POST', body: n++}), 100)",
        "const poll = () => fetch('/news?after=' + n++).then(() => setTimeout(poll, 1500));"
        " poll(); setInterval(() => app.textContent = 'Live ' + Date.now(), 50)",
    ],
)
def test_a_page_that_polls_is_read_without_waiting_out_its_timeout(site, browser, code):
    site["/"] = shell(f"let n = 0; app.textContent = 'Live'; {code}")
    site.fallback = lambda hit: time.sleep(0.1) or data("")
    assert browser.baseline(site.url(), timeout=600)["pages_ok"] == 1


@pytest.mark.slow
def test_data_that_comes_in_many_parts_is_waited_for(site, browser):
    site["/"] = shell(
        "(async () => { app.textContent = 'Rooms'; for (let n = 0; n < 7; n++) {"
        " await fetch('/room?n=' + n); app.append(' ' + n) } })()"
    )
    site.fallback = lambda hit: time.sleep(0.5) or data("")
    browser.baseline(site.url(), crawl_mode="links")
    assert "Rooms 0 1 2 3 4 5 6" in browser("history", "w", "/", "1").out


@pytest.mark.slow
def test_a_page_that_never_stops_loading_fails_and_names_the_mend(site, browser):
    site["/"] = shell("let n = 0; setInterval(() => { fetch('/row?n=' + n); app.append(n++) }, 80)")
    site.fallback = lambda hit: time.sleep(0.5) or data("")
    browser.create(site.url(), timeout=8, crawl_mode="links")
    ran = browser.run()
    assert ran["pages_failed"] == 1
    assert "/row again and again; set wait_for" in json.dumps(ran) + str(browser.pages())


@pytest.mark.slow
def test_a_target_may_name_a_route(site, browser):
    def app(fee):
        return shell(f"app.innerHTML = location.hash == '#/fees' ? '<p>Fee {fee}' : '<p>Welcome'")

    site["/"] = app(40)
    browser.baseline(
        targets=[{"url": site.url(at), "selector": "p"} for at in ("/#/fees", "/#top")]
    )
    site["/"] = app(45)
    [change] = browser.run()["changes"]
    assert (change["url"], change["event"]["newValue"]) == (site.url("/#/fees"), "Fee 45")


@pytest.mark.slow
def test_each_route_is_a_page(site, browser):
    def app(fee):
        return shell(f"""app.innerHTML = {{
          "#/fees": "<h1>Fees</h1><p>Term fee: {fee} EUR<p><a href=#!staff>Staff</a>",
          "#!staff": "<h1>Staff</h1><p>Ann teaches the piano for {fee} hours."}}[location.hash] ||
          "<h1>Welcome</h1><p>We teach music.<p><a href=#/fees>Fees</a> <a href=#/home>Home</a>"
        """)

    site["/"] = app(40)
    browser.baseline(site.url(), wait_for='div:has(p:contains("e"))')
    site["/"] = app(45)
    changed = sorted(change["url"] for change in browser.run()["changes"])
    assert changed == [site.url("/#!staff"), site.url("/#/fees")]
    assert len(browser("pages", "w", "--json").json) == 3
    assert "Term fee" in browser("diff", "w", "/#/fees").out


@pytest.mark.slow
def test_data_that_is_newly_denied_is_a_failure_but_a_usual_denial_is_not(site, browser):
    site.fill("/app")
    site["/app"] = shell(
        "fetch('/me'); fetch('/fees').then(reply => reply.json()).then(data => data.html,"
        " () => 'Could not load the fees.').then(words => app.textContent = words)"
    )
    site["/me"], site["/fees"] = 403, data("The fee is 40.")
    browser.baseline(site.url())
    site["/fees"] = 403
    assert (browser.run().told, "/fees failed: HTTP 403" in error_of(browser, "/app")) == ([], True)
    site["/fees"] = data("The fee is 45.")
    assert browser.run().told == [("changed", "/app")]


SHOW = "const show = (id, text) => document.getElementById(id).textContent = `${id} is ${text}`;"


def placeholders(code, *names):
    places = "".join(f'<p id="{name}">{name} is missing</p>' for name in names)
    return f"<!doctype html><title>App</title><h1>Fees</h1>{places}<script>{SHOW}</script>{code}"


@pytest.mark.slow
def test_a_fee_that_a_redirected_module_imports_is_watched(site, browser):
    site["/"] = placeholders('<script type="module" src="/latest/app.js"></script>', "fee")
    site["/latest/app.js"], site["/next/app.js"] = redirect("/next/app.js"), redirect("/v2/app.js")
    site["/v2/app.js"] = script('import {fee} from "./fee.js"; show("fee", `${fee} crowns`)')
    site["/v2/fee.js"] = script("export const fee = 40")
    browser.baseline(site.url(), render="always")
    site["/v2/fee.js"] = script("export const fee = 90")
    assert "fee is 90 crowns" in json.dumps(browser.run()["changes"])
    assert not site.asked_for("/latest/fee.js")


@pytest.mark.slow
def test_everything_that_is_redirected_knows_its_final_address(site, make_site, browser):
    other = make_site("127.0.0.2")
    code = """<link rel="stylesheet" href="/old/a.css"><iframe src="/old/frame"></iframe>
    <iframe src="%s"></iframe>
    <link rel="icon" href="/unused.png"><link rel="prefetch" as="script" href="/unused.js">
    <script type="module" src="/old/meta.js"></script><script>
    onload = () => show("style", getComputedStyle(document.body).zIndex);
    onmessage = event => show(...event.data);
    fetch("/old/data").then(reply => show("fetch", reply.url));
    fetch("/old/form", {method: "POST", body: "a"}).then(r => r.text()).then(t => show("post", t));
    fetch("/old/away", {headers: {"X-A": "1"}}).then(r => r.text()).then(t => show("away", t));
    fetch("/old/data", {redirect: "manual"}).then(reply => show("manual", reply.type));
    new Worker("/old/worker.js").onmessage = event => show("worker", event.data);
    new Worker("/module.js", {type: "module"}).onmessage = event => show("inner", event.data);
    </script>""" % other.url("/frame")  # noqa: UP031
    expected = {
        "style": "7",
        "meta": other.url("/new/meta.js"),
        "fetch": site.url("/new/data?a=%27b%27"),
        "post": "POST",
        "away": "far",
        "manual": "opaqueredirect",
        "worker": "imported",
        "inner": "/new/inner.js",
        "frame": "/new/frame",
        "foreign": "/new/inner.js",
    }
    site["/"] = placeholders(code, *expected)
    for name in ("a.css", "frame", "form", "worker.js", "inner.js"):
        site[f"/old/{name}"] = other[f"/old/{name}"] = redirect(f"/new/{name}", 307)
    site["/old/data"], site["/new/data?a='b'"] = redirect("/new/data?a='b'"), "data"
    site["/old/meta.js"] = redirect(other.url("/new/meta.js"))
    site["/old/away"], other["/far"] = redirect(other.url("/far")), "far"
    other["/new/meta.js"] = script('show("meta", import.meta.url)')
    site["/new/a.css"] = Reply('@import "b.css";', content_type="text/css")
    site["/new/b.css"] = Reply("body {z-index: 7}", content_type="text/css")
    site["/new/form"] = lambda hit: hit.method
    site["/new/frame"] = "<script>parent.postMessage(['frame', location.pathname], '*')</script>"
    site["/new/worker.js"] = script('importScripts("part.js")')
    site["/new/part.js"] = script('postMessage("imported")')
    site["/module.js"] = script('import {path} from "/old/inner.js"; postMessage(path)')
    inner = script("export const path = new URL(import.meta.url).pathname")
    site["/new/inner.js"] = other["/new/inner.js"] = inner
    other["/frame"] = """<script type="module">import {path} from "/old/inner.js";
    parent.postMessage(["foreign", path], "*")</script>"""
    # The target is what lets the watch reach that private host.
    targets = [{"url": other.url("/far")}]
    browser.baseline(site.url(), render="always", targets=targets, headers={"X-Key": "1"})
    text = browser("history", "w", site.url(), "1").out.replace("\\", "")
    assert [name for name, value in expected.items() if f"{name} is {value}" not in text] == []
    assert not [hit for hit in site.hits if hit.path.startswith("/unused")]
    assert len(site.asked_for("/new/form")) == len(other.asked_for("/new/meta.js")) == 1
    assert "x-key" not in other.asked_for("/new/meta.js")[0].headers


@pytest.mark.slow
def test_the_address_guard_holds_for_each_hop_and_for_what_is_imported(site, make_site, browser):
    private = make_site("127.0.0.2")
    private["/hop.js"], private["/part.js"] = redirect(site.url("/fine.js")), script("")
    site["/a.js"], site["/hop.js"] = redirect("/hop.js"), redirect(private.url("/hop.js"))
    site["/b.js"] = redirect("/new/b.js")
    site["/new/b.js"] = script(f'import "{private.url("/part.js")}"')
    site["/"] = placeholders(
        "".join(f'<script type="module" src="/{n}.js"></script>' for n in "ab"), "fee"
    )
    browser.create(site.url(), render="always")
    ran = browser.run()
    assert (ran.code, private.hits, site.asked_for("/fine.js")) == (3, [], [])
    assert "private address" in ran["error"]


@pytest.mark.slow
def test_a_rendered_page_sends_renewed_cookies_once_and_the_variable_in_its_url(site, browser):
    browser.env["KEY"] = "k3yInTheUrl"
    code = 'document.cookie = "js=new";' + APP.replace("location.pathname", "location.search")
    site["/?api_key=k3yInTheUrl"] = Reply(shell(code), headers={"Set-Cookie": "sid=new"})
    site["/data?api_key=k3yInTheUrl"] = data("<p>The fee is 40 for k3yInTheUrl.</p>")
    browser.baseline(site.url("/?api_key=${KEY}"), headers={"Cookie": "sid=old; js=old; a=1"})
    [asked] = site.asked_for("/data?api_key=k3yInTheUrl")
    assert asked.headers["cookie"] == "a=1; js=new; sid=new"
    assert "40 for (hidden)" in browser("history", "w", "/?api_key=${KEY}", "1").out
