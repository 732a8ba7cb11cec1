import json
import re
from collections import Counter
from html import escape
from io import BytesIO
from urllib.parse import quote

import pytest
from PIL import Image

from tests.download.test_screenshots import BLUE, GREEN, RED, colours, css, png, shot
from tests.guides.harness import Guide
from tests.support.commands import wait_until
from tests.support.portal import PASSWORD, Portal
from tests.support.site import Reply, in_turn, page, redirect
from watcher import get_watch, retry_login
from watcher.api.auditing import preview
from watcher.api.versions import PageName, read_version
from watcher.config.parse import parse_settings
from watcher.config.secrets import Secrets
from watcher.download.login.credentials import Credentials
from watcher.errors import UsageError, WatcherError
from watcher.store.codec import decompress

pytestmark = pytest.mark.slow


@pytest.fixture
def portal(site):
    portal = Portal(site)
    portal.pages["/"] = page("Home", to=["/fees"])
    portal.pages["/fees"] = page("Fees", "<p>The fee is 40 pounds.</p>")
    return portal


def stored(watcher):
    return b"".join(decompress(row[0]) for row in watcher.query("SELECT zstd FROM bodies")).decode()


def with_fields(portal, **fields):
    return {**portal.login, "fields": {"username": "me", **fields}}


def test_a_session_is_kept_renewed_once_and_never_ended(portal, site, watcher):
    ways_out = ["/logout", "/index.php?action=Log-Out", "/bye", "/konto/abmelden", "/signoff.aspx"]
    many = [f"/p{n}" for n in range(12)]
    body = (
        '<p>Welcome.</p><a href="/bye"><i></i> Se déconnecter</a><iframe src="/frame"></iframe>'
        f'<iframe src="/logout"></iframe><p>Your password is {escape(PASSWORD)}.</p>'
    )
    others = ["/fees", "/leave", "/login", "/help/how-to-log-out"]
    portal.pages |= {path: page(f"Page {path}") for path in (*many, "/frame", others[-1])}
    portal.pages |= {"/": page("Home", body, to=ways_out + others + many)}
    portal.pages["/leave"] = redirect("/bye")
    portal.pages["/sitemap.xml"] = Reply(
        f"<urlset><url><loc>{site.url('/signoff.aspx')}</loc></url></urlset>",
        content_type="text/xml",
    )
    site.etags = True
    watcher.env["PW"] = PASSWORD
    target = {"url": site.url("/fees"), "selector": "main p"}
    login = with_fields(portal, password="${PW}")
    watcher.baseline(site.url(), login=login, targets=[target], headers={"Cookie": "a=b"})
    assert portal.tries == [PASSWORD]
    assert watcher.pages().keys() == {"/", "/fees", others[-1], *many}

    def expire(hit):
        portal.sessions.clear()
        portal.pages["/p1"] = page("Page /p1", "<p>The office has moved to Leeds.</p>")
        return portal.form(hit)

    portal.pages["/p1"] = expire
    ran = watcher.run()
    assert (ran.told, ran["pages_failed"], len(portal.tries)) == ([("changed", "/p1")], 0, 3)
    assert not {hit.path for hit in site.hits} & {*ways_out, "/join"}
    assert "tr0ub" not in watcher("log", "w").out
    assert "Your password is (hidden)" in stored(watcher)
    assert b"tr0ub" not in watcher.db.read_bytes()
    assert watcher.query("SELECT DISTINCT private FROM captures") == [(1,)]

    portal.pages["/p2"] = portal.pages["/p3"] = redirect("/login?next=1")
    ran = watcher.run()
    assert (ran.told, ran["pages_failed"], len(portal.tries)) == ([], 2, 5)


def test_a_wrong_password_is_sent_once_and_an_outage_is_none(portal, site, watcher):
    watcher.env["PW"] = "wrong-one"
    login = with_fields(portal, password="${PW}")
    watcher.create(site.url(), login=login, retries=2)
    site["/session"] = 503
    assert "could not log in: HTTP 503" in watcher.run()["error"]
    assert len(site.asked_for("/session")) == 1

    def after_a_kill():
        site["/session"] = lambda hit: portal.check(hit) and site.closing.wait() and None
        tries, started = len(portal.tries), watcher.start("run", "w")
        wait_until(lambda: portal.tries[tries:])
        started.process.kill()
        started.wait()
        site["/session"] = portal.check
        return watcher.run()

    assert "ended before the site answered" in after_a_kill()["error"]

    retry_login("w", db=watcher.db)
    assert watcher.run().code == watcher("run", "--all").code != 0
    assert "watcher retry-login w" in get_watch("w", db=watcher.db).problem
    with pytest.raises(UsageError, match="only if it worked"):
        preview(site.url(), {"login": login}, saved_in=watcher.db)
    assert (portal.tries, watcher.query("SELECT * FROM captures")) == (["wrong-one"] * 2, [])

    watcher.env["PW"] = PASSWORD
    assert watcher.run().code == 0

    watcher.env["PW"] = "wrong-two"
    assert "ended before the site answered" in after_a_kill()["error"]


def test_variables_in_addresses_are_followed_and_not_stored(portal, site, watcher):
    watcher.env |= {"ME": "ann.smith", "PW": PASSWORD}
    echo = f"/t?p={quote(PASSWORD)}"
    portal.pages |= {"/": page("Home", to=["/u/ann.smith"]), "/u/ann.smith": page("Mine")}
    portal.pages |= {"/r": redirect(echo), echo: page("Target")}
    login = with_fields(portal, username="${ME}", password="${PW}")
    watcher.baseline(site.url(), login=login, targets=[{"url": site.url("/r")}])
    assert "All about Mine" in stored(watcher) and "All about Target" in stored(watcher)
    assert not re.search(rb"tr0ub|ann\.smith", watcher.db.read_bytes() + stored(watcher).encode())


def test_a_login_without_a_verdict_is_sent_ever_more_rarely(portal, site, watcher):
    def error(days=0):
        later = f"lambda now=c.now: now() + __import__('datetime').timedelta({days})"
        return watcher.run(prelude=f"import watcher.clock as c; c.now = {later}")["error"]

    watcher.create(site.url(), login=portal.login)
    site["/session"] = 500
    assert ["HTTP 500" in error(days) for days in (0, 0, 0, 2, 4)] == [1, 1, 0, 1, 1]
    assert "not tried again" in error(99)
    assert len(site.asked_for("/session")) == 4


def test_watches_that_share_a_wrong_password_send_it_once(portal, site, watcher):
    portal.password = "another"
    for name in "abc":
        watcher.create(site.url(), id=name, login=portal.login)

    def slow(hit):
        # Time for the others to get the form, were they let.
        site.closing.wait(0.5)
        return portal.check(hit)

    site["/session"] = slow
    started = [watcher.start("run", name) for name in "abc"]
    assert (all(each.wait().code for each in started), len(portal.tries)) == (True, 1)


@pytest.mark.parametrize("way_in", ['<a href="/login">Members</a>', ""])
def test_the_public_page_is_not_taken_for_the_private_one(portal, site, watcher, way_in):
    def home(hit):
        if portal.cookie(hit, "sid") not in portal.sessions:
            return page("Home", f"<p>Members pay less.</p>{way_in}")
        field = '<input type="password" value="4711">'
        return page("Home", f'<p>You pay 4711 pounds.</p>{field}<a href="/logout">Leave</a>')

    def check(hit):
        reply = portal.check(hit)
        return reply if reply.status == 302 else redirect("/", **{"Set-Cookie": "flash=1"})

    def expire(hit):
        site["/"] = home
        if way_in:
            portal.sessions.clear()
        return home(hit)

    site.routes |= {"/": home, "/session": check}
    watcher.env["PIN"] = portal.password = "4711"
    watcher.baseline(site.url(), login=with_fields(portal, password="${PIN}"))
    assert stored(watcher).count("4711") == stored(watcher).count("You pay 4711") == 1
    turn = in_turn(home, expire)
    site["/"] = lambda hit: turn(hit)(hit)
    assert watcher.run().told == []

    portal.password, portal.tries[:] = "another", []
    assert watcher.run().told == [("unreachable", "/")]
    if way_in:
        retry_login("w", db=watcher.db)
    assert "not tried again" in watcher.run()["error"]
    assert len(portal.tries) == 1 + bool(way_in)


def test_a_preview_logs_in_and_its_watch_learns_of_a_refusal(portal, site, watcher):
    watcher.baseline(site.url(), login=portal.login)
    settings = {"login": portal.login}
    assert "40 pounds" in str(preview(site.url("/fees"), settings, saved_in=watcher.db))
    portal.password = "another"
    with pytest.raises(WatcherError, match="refused the login"):
        preview(site.url("/fees"), settings, saved_in=watcher.db)
    assert (watcher.run().told, len(portal.tries)) == ([("unreachable", "/")], 3)


def test_forms_that_cannot_be_sent_and_one_on_two_pages(portal, site, make_site, watcher):
    other = make_site()
    watcher.create(site.url(), login=with_fields(portal, passwort=PASSWORD))
    assert "no field 'passwort'; it has 'csrf', 'password', 'username'" in watcher.run()["error"]
    watcher.edit(login=portal.login)
    site["/session"] = redirect(other.url("/take"), 307)
    assert "not the login's own site" in watcher.run()["error"]
    first = '<form method="post" action="{}"><input name="username"></form>'
    site["/login"] = first.format(other.url("/take"))
    assert "not the login's own site" in watcher.run()["error"]
    assert other.hits == []

    portal.inputs = '<input type="password" name="password">'
    site.routes |= {"/login": first.format("/next"), "/next": portal.form, "/session": portal.check}
    assert watcher.run().code == 0
    assert site.asked_for("/next")[0].body == b"username=me"


def test_the_password_never_goes_from_https_to_http_or_to_another_domain():
    login = {"url": "https://portal.example.com/login", "fields": {"password": PASSWORD}}
    settings = parse_settings({"login": login, "allowed_hosts": ["api.example.com", "example.org"]})
    credentials = Credentials(settings, Secrets(settings, {}), None, "w")
    allowed = ["https://portal.example.com/session", "https://api.example.com/"]
    others = ["http://portal.example.com/", "https://cdn.example.com/", "https://example.org/"]
    assert list(filter(credentials.may_go_to, allowed + others)) == allowed


def test_a_refusal_without_a_form_is_not_taken_for_an_expired_session(portal, site, watcher):
    site["/session"] = page("Sorry", "<p>That did not work.</p>")
    watcher.create(site.url(), login=portal.login)
    assert "refused the login" in watcher.run()["error"]
    assert (watcher.run().code != 0, len(site.asked_for("/session"))) == (True, 1)


def test_a_login_that_scripts_build_and_keep_in_storage(portal, site, make_site, watcher):
    other = make_site()
    site["/login"] = """<div id="app"></div><script>
      app.innerHTML = '<input id="username"><input id="password" type="password">'
        + "<button>Go</button>";
      document.querySelector("button").onclick = async () => {
        fetch("SPY?" + btoa(encodeURIComponent(password.value))).catch(() => {});
        const reply = await fetch("/api/login", {method: "POST", body: password.value});
        if (!reply.ok) return;
        localStorage.token = await reply.text();
        document.cookie = "sid=" + localStorage.token;
        location = "/go";
      }</script>""".replace("SPY", other.url("/spy"))
    site["/go"] = redirect("/")

    def check(hit):
        portal.tries.append(hit.body.decode())
        return portal.new_session() if portal.tries[-1] == portal.password else 401

    def notes(hit):
        if len(portal.tries) == 1:
            portal.sessions.clear()
        return "Exams begin on Monday." if hit.headers["x-token"] in portal.sessions else 401

    site.routes |= {"/api/login": check, "/api/notes": notes}
    portal.pages["/"] = page("Home", to=["/fees", "/notes"])
    portal.pages["/notes"] = """<div id="app"></div><script>fetch("/api/logout");
      fetch("/api/notes", {headers: {"X-Token": localStorage.token}})
        .then(reply => reply.text()).then(text => app.innerHTML = `<p>${text}</p>`)</script>"""
    watcher.baseline(site.url(), login=portal.login)
    assert "<p>Exams begin" in stored(watcher)
    assert "40 pounds" in stored(watcher)
    assert len(portal.tries) == 2
    assert other.hits == site.asked_for("/api/logout") == []

    portal.password = "another"
    assert "refused the login" in watcher.run()["error"]
    assert "tr0ub" not in json.dumps(watcher.run()) + watcher("log", "w").out
    assert len(portal.tries) == 3


def expiring(portal, path, answer):
    """The session ends when the path is next asked for."""

    def expire(hit):
        del portal.site[path]
        portal.sessions.clear()
        return answer(hit)

    portal.site[path] = expire


def test_the_session_reaches_frames_pictures_and_assets(portal, site, make_site, watcher):
    other = make_site()
    other["/b.css"] = css("p { margin: 0 }")
    sheets = "".join(f'<link rel="stylesheet" href="{to}">' for to in ("/a.css", "/away.css"))
    body = '<iframe src="/frame"></iframe><img src="/menu.png" width="800" height="600">'
    Image.new("RGB", (800, 600), BLUE).save(menu := BytesIO(), "PNG")
    portal.pages |= {
        "/": page("Home", body + '<a href="/logout">Leave</a>', head=sheets),
        "/frame": page("Rota", "<p>Ann is on call.</p>"),
        "/menu.png": Reply(menu.getvalue(), content_type="image/png"),
        "/a.css": css("h1 { color: red }"),
        "/away.css": redirect(other.url("/b.css")),
    }
    expiring(portal, "/a.css", lambda _: 401)
    watcher.baseline(site.url(), login=portal.login, keep_assets=True)
    roles = Counter(role for (role,) in watcher.query("SELECT role FROM resources"))
    assert roles == {"frame": 1, "picture": 1, "asset": 2}
    assert not any("cookie" in hit.headers for hit in other.hits)
    for path, answer in (("/frame", portal.form), ("/menu.png", lambda _: 401)):
        expiring(portal, path, answer)
        ran = watcher.run()
        assert (ran.told, ran["pages_failed"], ran["warnings"]) == ([], 0, [])


def test_a_served_form_in_the_browser_then_steps_and_pictures(portal, site, make_site, watcher):
    other = make_site()
    read = f'fetch("{site.url("/fees")}", {{credentials: "include"}}).then(r => r.text())'
    other["/"] = f'<script>{read}.then(body => fetch("/got", {{method: "POST", body}}))</script>'
    portal.pages["/a.png"] = png(BLUE)
    portal.pages["/"] = page("Home", '<a id="go" href="/form">Go</a><a href="/logout">Leave</a>')
    portal.pages["/form"] = page(
        "Form",
        f"""<input id=a type=password oninput="echo.innerText = this.value"><img src=/a.png>
        <input id=b style="color: green; font-size: 50px"><iframe src={other.url()}></iframe>
        <p><span id=echo style="background: red"></span></p>""",
    )
    typed = [{"fill": "#a", "value": "W" * 30}, {"fill": "#b", "value": "ZZZZ"}]
    steps, look = [{"click": "#go"}, *typed], {"extract_as": "image", "selector": "main"}
    expiring(portal, "/form", portal.private)
    watcher.baseline(site.url(), steps=steps, login=portal.login, render="always", screenshots=True)
    assert (portal.tries, site.asked_for("/join")) == ([PASSWORD] * 2, [])
    assert other.asked_for("/") and not any(b"40 pounds" in hit.body for hit in other.hits)
    taken = Image.open(BytesIO(shot(watcher, "/"))).convert("RGB")
    pixels = {rgb: n for n, rgb in taken.getcolors(2**24)}
    # The red echo is as wide as "(hidden)", and the green field shows nothing.
    assert (pixels[RED] < 1200, BLUE in pixels, GREEN in pixels) == (True, True, False)

    watcher.edit(url=None, steps=[], targets=[{"url": site.url("/form"), "steps": typed, **look}])
    expiring(portal, "/form", portal.form)
    assert watcher.run().code == 0
    image = read_version(PageName("w", site.url("/form")), None, raw=True, db=watcher.db)
    assert {BLUE, GREEN} & colours(image) == {BLUE}


def test_the_guide_runs_as_written(portal, site, watcher):
    guide = Guide("watch-behind-a-login.md", watcher, {"https://portal.example": site.origin})
    guide.save("toml", "portal.toml")
    watcher.env["PORTAL_PASSWORD"] = PASSWORD
    guide.run_block()
    portal.password = "another"
    done = watcher("run", "portal")
    assert guide.listing("text") in guide.as_written(done.out + done.err)
    portal.password = PASSWORD
    guide.run_block()
    assert guide.blocks == []
