"""Steps in a real Chromium."""

from itertools import count
from urllib.parse import parse_qs

import pytest

from tests.download import test_browser
from tests.support.site import Reply, Site, page, redirect
from watcher.api.targets import target_values

pytestmark = pytest.mark.slow
browser = test_browser.browser

FORM = """<form method=post action=/find target=_blank><input type=hidden name=token value={token}>
<input id=postcode name=postcode>
<select id=day name=day hidden><option>Mon<option value=2>Tue</select>
<div><button>Find slots</button></div></form>"""
MORE = """<ul id=list><li>Item 0</ul><button class=more onclick="more(this)">More >></button>
<script>
let n = 0
async function more(button) {
  list.innerHTML += await (await fetch("/more", {method: "POST", body: ++n})).text()
  if (n == 5) button.remove()
}</script>"""
ENDLESS = """<style>li {height: 900px}</style><ul id=list><li>Item 0</ul><script>
onscroll = () => { if (list.children.length < 3) list.innerHTML += "<li>Later" }</script>"""


def values(watcher):
    return {each.label: each.error or each.value for each in target_values("w", db=watcher.db)}


def test_forms_lists_and_edits(browser, site):
    visitors, searches, slot = count(), {}, ["9:00"]

    def form(hit):
        if "if-none-match" in hit.headers:
            return Reply(status=304)
        token = next(visitors)
        headers = {"Set-Cookie": f"s={token}", "ETag": '"1"'}
        return Reply(page("Slots", FORM.format(token=token)), headers=headers)

    def find(hit):
        sent = {name: value for name, [value] in parse_qs(hit.body.decode()).items()}
        searches[f"s={sent['token']}"] = f"{sent['postcode']} {sent['day']}"
        return redirect("/found/", 303)

    site["/slots"], site["/find"] = form, find
    site["/found/"] = lambda hit: page(
        "Found", f"<p id=slots>{searches[hit.headers['cookie']]} at {slot[0]}</p>"
    )
    site["/list"], site["/endless"] = page("List", MORE), page("Endless", ENDLESS)
    site["/more"] = lambda hit: f"<li>Item {hit.body.decode()}"
    search = [{"select": "#day", "value": "Tue"}, {"click": ":contains(Find slots)"}]
    steps = {
        "leeds": ("/slots", [{"fill": "#postcode", "value": "LS1 4AP"}, *search]),
        "york": (
            "/slots",
            [
                {"fill": "#postcode", "value": "${PLACE}"},
                {"press": "Enter"},
                {"wait_for": "#slots"},
            ],
        ),
        "more": ("/list", [{"click": "button:contains('More >>')", "repeat": 20}]),
        "endless": (
            "/endless",
            [{"click": ".mroe", "repeat": 5}, {"scroll": "bottom", "repeat": 100}],
        ),
    }
    targets = [
        {"label": label, "url": site.url(path), "selector": "#slots, li", "steps": own}
        for label, (path, own) in steps.items()
    ]
    browser.env["PLACE"] = "Secret Lane"
    [warning] = browser.baseline(targets=targets)["warnings"]
    assert "step 1 (click '.mroe') has never matched" in warning
    assert values(browser) == {
        "leeds": "LS1 4AP 2 at 9:00",
        "york": "(hidden) Mon at 9:00",
        "more": "\n".join(f"Item {n}" for n in range(6)),
        "endless": "Item 0\nLater\nLater",
    }

    slot[0], targets[2]["steps"][0]["repeat"] = "10:00", 1
    browser.edit(targets=[targets[0], targets[2]])
    assert browser.run().told == [("changed", "/slots")]
    assert values(browser) == {"leeds": "LS1 4AP 2 at 10:00", "more": "Item 0\nItem 1"}

    site["/list"] = page("List", "<ul><li>Item 0<li>Item 1</ul>")
    browser.edit(targets=[targets[2]])
    assert browser.run()["warnings"] == []


def test_the_start_page_alone_has_the_steps_of_a_watch(browser, site):
    site.fill("/about", "/in/first")
    form = b"<form action=/in/search><input name=q></form><a href=/about>About us</a>"
    site["/"] = Reply(b"<h1>Caf\xe9s</h1>" + form, content_type="text/html; charset=latin1")
    results = "/in/search?q=caf%E9"
    site[results] = page("Results", "<p>One cafe is open.</p><a href=first>The first</a>")
    browser.baseline(site.url())
    browser.edit(
        steps=[{"fill": "[name=q]", "value": "café"}, {"press": "input", "value": "Enter"}]
    )
    ran = browser.run()
    assert (ran.code, ran.told) == (0, [])
    assert set(browser.pages()) == {"/", "/about", "/in/first"}

    site[results] = site[results].replace("One cafe is open", "Every cafe has closed")
    assert browser.run().told == [("changed", "/")]


def test_a_missing_browser_is_named(watcher, site):
    site["/"] = page("List", MORE)
    watcher.create(site.url(), steps=[{"click": ".more"}])
    watcher.run(prelude="from watcher import extras; extras.is_installed = lambda name: False")
    error = watcher.pages()["/"]["error"]
    assert error.startswith("steps need the browser: rendering is not installed")
    assert "never" not in error


def test_a_failed_step_names_itself_with_a_screenshot(browser, site, tmp_path):
    from PIL import Image

    # Loopback too, but under a name that the watch is not trusted with.
    untrusted = site.url("/inner").replace("127.0.0.1", "localhost")
    other = Site()
    other["/"] = page("Other", "<input id=key>")
    site["/"] = page(
        "Form",
        f"""<input id=key oninput="echo.innerText = this.value">
        <p>For <span id=echo style="background: red"></span></p><a id=inner href={untrusted}>In</a>
        <a id=other href={other.url()}>Out</a><a id=broken href=/broken>Broken</a>""",
    )
    site["/broken"], fill = 500, {"fill": "#key", "value": "W" * 30}
    steps = {
        "missing": [fill, {"click": "#search"}],
        "guarded": [{"click": "#inner"}],
        "elsewhere": [{"click": "#other"}, fill],
        "broken": [{"click": "#broken"}],
    }
    targets = [{"label": label, "url": site.url(), "steps": own} for label, own in steps.items()]
    browser.create(targets=targets, timeout=3)
    assert "watcher failed-steps w" in " ".join(browser.run()["warnings"])
    other.close()
    errors = values(browser)
    assert errors["missing"].startswith("step 2 (click '#search') failed: nothing matched within 3")
    assert errors["guarded"].startswith("step 1 (click '#inner') failed: it leads to localhost")
    assert not site.asked_for("/inner")
    assert errors["elsewhere"].startswith("step 2 (fill '#key') failed: nothing is typed on")
    assert errors["broken"].endswith("/broken: HTTP 500")

    (tmp_path / "shots").mkdir()
    (tmp_path / "shots" / "w-1.png").touch()
    (tmp_path / "shots" / "w-1.png").chmod(0o644)
    failures = browser("failed-steps", "w", "--json", "--output", tmp_path / "shots").json
    assert {each["reason"] for each in failures} == set(errors.values())
    for each in failures:
        file = tmp_path / "shots" / f"w-{each['number']}.png"
        colours = {rgb: n for n, rgb in Image.open(file).convert("RGB").getcolors(2**24)}
        # The echo has a red ground, which is as wide as "(hidden)" and not as what was typed.
        assert (0 < colours.get((255, 0, 0), 0) < 1200) == ("#search" in each["reason"])
        assert file.stat().st_mode & 0o077 == 0

    browser.edit(targets=[{"url": site.url()}], render="never")
    browser.run()
    assert browser("failed-steps", "w", "--json").json == []
