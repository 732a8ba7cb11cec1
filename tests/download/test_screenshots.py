import re
import sqlite3
from base64 import b64encode
from contextlib import closing
from io import BytesIO

import pytest
from PIL import Image

from tests.download.test_browser import browser  # noqa: F401
from tests.support.site import Reply, in_turn, page
from watcher import get_watch
from watcher.api.versions import PageName, list_versions, read_screenshot, read_version
from watcher.errors import UsageError

RED, GREEN, BLUE = (255, 0, 0), (0, 128, 0), (0, 0, 255)
KEY, TOKEN = "k3y-0123456789-abc", "t0ken-9876543210-zyx"
NO_BROWSER = "import watcher.extras as e; e._MODULES['browser'] = ('not_installed',)"


def png(colour):
    Image.new("RGB", (40, 40), colour).save(file := BytesIO(), "PNG")
    return Reply(file.getvalue(), content_type="image/png")


def css(text):
    return Reply(text, content_type="text/css")


def colours(body):
    return {colour for _, colour in Image.open(BytesIO(body)).convert("RGB").getcolors(2**24)}


def shot(watcher, url, number=None):
    return read_screenshot(PageName("w", url), number, db=watcher.db)


def stored_pngs(db):
    with closing(sqlite3.connect(db)) as store:
        sql = (
            "SELECT count(*) FROM bodies WHERE hash NOT IN (SELECT body_hash FROM captures"
            " UNION SELECT body_hash FROM resources WHERE role != 'screenshot')"
        )
        return store.execute(sql).fetchone()[0]


@pytest.mark.slow
def test_each_version_has_a_screenshot(browser, site):  # noqa: F811
    def publish(fee):
        below = '<div style="height: 5000px"></div><img loading="lazy" src="/a.png">'
        body = f'<p>The fee is {fee}.</p>{below}<div style="height: 9000px"></div>'
        body += '<script src="/down.js"></script><script>location = "/away"</script>'
        site["/"] = page("Fees", body, head='<link rel="stylesheet" href="/a.css">')

    watcher, app = browser, site.url("/app")
    publish(40)
    site["/down.js"] = 500
    site["/a.css"], site["/a.png"] = css("h1 { background: red }"), png(BLUE)
    site["/app"] = '<div id="a"></div><script src="/a.js"></script>'
    site["/a.js"] = Reply('a.innerHTML = "<p style=background:green>Open</p>"')
    watcher.baseline(site.url(), targets=[{"url": app, "selector": "p"}])

    watcher.edit(screenshots=True)
    ran = watcher.run()
    assert (ran["changes"], ran["baseline"], ran["warnings"]) == ([], False, [])
    first = shot(watcher, "/")
    assert Image.open(BytesIO(first)).size == (1280, 10_000)
    assert {RED, BLUE} <= colours(first) and GREEN in colours(shot(watcher, app))

    watcher.edit(targets=[])
    assert watcher.run(prelude=NO_BROWSER)["warnings"] == []
    publish(45)
    ran = watcher.run(prelude=NO_BROWSER)
    assert (ran.code, ran.told) == (0, [("changed", "/")])
    assert "1 screenshot could not be taken" in ran["warnings"][0]
    watch = get_watch("w", db=watcher.db)
    assert watch.health == "degraded" and "[browser]" in watch.problem
    assert watcher.run()["changes"] == []
    assert get_watch("w", db=watcher.db).health == "ok"
    assert shot(watcher, "/", "1") == first != shot(watcher, "/")

    copy = watcher.folder / "copy.db"
    assert watcher("backup", "w", "--output", copy).code == 0
    assert stored_pngs(copy) == stored_pngs(watcher.db) == 3
    assert watcher("prune", "w", "--keep", 1).code == 0
    assert stored_pngs(watcher.db) == 2
    assert "pruned" in watcher("history", "w", "/", 1, "--screenshot").err
    assert watcher("delete", "w", "--yes").code == 0
    assert stored_pngs(watcher.db) == 0
    assert watcher("import", copy).code == 0
    assert shot(watcher, "/", "1") == first
    assert [v.has_screenshot for v in list_versions(PageName("w", "/"), db=watcher.db)] == [1, 1]


@pytest.mark.slow
def test_no_screenshot_shows_a_secret(browser, site):  # noqa: F811
    """The page that echoes them must look as the one that has the mark in their place."""

    def echo(key, token):
        return f"""<p>Key {key[:5]}<span>{key[5:]}</span></p><input value="{key}" size="40">
        <style>i::after {{ content: attr(data-k) }}</style><i data-k="{key}"></i><div id="d"></div>
        <iframe srcdoc="{key}"></iframe><canvas id="c"></canvas><script>
        const token = atob("{b64encode(token.encode()).decode()}");
        const root = d.attachShadow({{mode: "closed"}});
        setInterval(() => root.textContent ||= token, 10);
        if (token.length > 8) c.getContext("2d").fillText(token, 9, 9);
        </script><a href="/plain"></a>"""

    site["/"], site["/plain"] = echo(KEY, TOKEN), echo("(hidden)", "(hidden)") + " "
    browser.env["TOKEN"] = TOKEN
    headers = {"X-Api-Key": KEY, "Authorization": "Bearer ${TOKEN}"}
    ran = browser.baseline(site.url(), headers=headers, screenshots=True)
    assert ran["warnings"] == []
    assert shot(browser, "/") == shot(browser, "/plain")


@pytest.mark.slow
def test_an_image_target_compares_the_look_of_one_element(browser, site):  # noqa: F811
    def publish(above="", ink="black", name="box"):
        site["/"] = page(
            "Status",
            f"""{above}<div id="{name}"><p>All systems <b>go</b></p><img src="/a.png">
            <canvas id="c" width="30" height="30"></canvas></div><script>
            const pen = c.getContext("2d"); pen.fillStyle = "{ink}"; pen.fillRect(0, 0, 9, 9);
            </script>""",
            head='<link rel="stylesheet" href="/a.css">',
        )

    def headlines():
        return [change["headline"] for change in watcher.run()["changes"]]

    watcher, differs = browser, ["Status looks different"]
    publish()
    site["/a.css"], site["/a.png"] = css("b { color: green }"), png(BLUE)
    target = {"url": site.url(), "selector": "#box", "extract_as": "image", "label": "Status"}
    watcher.baseline(targets=[target])
    assert BLUE in colours(read_version(PageName("w", "/"), None, raw=True, db=watcher.db))
    banner = '<p style="position: fixed; inset: 0; background: #0008">Cookies?</p>'
    publish(f'<p style="height: 900.4px">News</p>{banner}')
    assert headlines() == [] and watcher.statuses() == {"/": "unchanged"}

    site["/a.png"] = 503
    assert "a.png failed" in watcher.run()["targets"][0]["error"]
    site["/a.css"], site["/a.png"] = css("b { color: red }"), png(BLUE)
    watcher.edit(stability_checks=2, checks_per_run=2, check_interval_seconds=0)
    (change,) = watcher.run()["changes"]
    assert [change["headline"]] == differs and change["event"]["meta"]["confirmations"] == 2
    assert re.fullmatch(r"Image \(1264 x \d+ pixels, \w+\)", change["event"]["newValue"])
    watcher.edit(stability_checks=1, checks_per_run=1)
    publish(ink="red")
    assert headlines() == differs
    publish(name="other")
    assert headlines() == ["Status is no longer shown"]
    replay = watcher("replay", "w", "--json").json
    assert (replay["unaffected"], replay["alerts"]) == (3, [])
    assert "looks different" in watcher("diff", "w", "/", "--from", 1, "--to", 2).out

    watcher.edit(targets=[{**target, "selector": "h1"}])
    assert headlines() == []


@pytest.mark.parametrize(
    ("target", "settings", "said"),
    [
        ({"selector": "$.fee"}, {}, "JSON has no elements"),
        ({"method": "POST"}, {}, "with GET"),
        ({}, {"render": "never"}, "needs a browser"),
    ],
)
def test_what_cannot_be_an_image_is_refused(watcher, site, target, settings, said):
    with pytest.raises(UsageError, match=said):
        watcher.create(targets=[{"url": site.url(), "extract_as": "image", **target}], **settings)


@pytest.mark.slow
def test_a_version_that_is_replaced_within_its_run_is_told(browser, site):  # noqa: F811
    site["/"] = '<div id="a"></div><script src="/a.js"></script>'
    site["/a.js"] = Reply('a.innerHTML = "<p>Open</p>"')
    browser.baseline(targets=[{"url": site.url(), "selector": "p"}], render="always")
    built = (f"<p></p><script>document.querySelector('p').append({n})</script>" for n in (1, 2))
    site["/"] = in_turn(*built)
    browser.edit(screenshots=True, checks_per_run=2, check_interval_seconds=0)
    (warning,) = browser.run()["warnings"]
    assert "replaced before its screenshot" in warning and shot(browser, "/")


@pytest.mark.slow
@pytest.mark.parametrize("needs", [{"extract_as": "image"}, {"steps": [{"click": "h1"}]}])
def test_a_watch_that_lacks_only_the_browser_is_degraded(watcher, site, needs):
    site["/"] = page("Fees")
    watcher.create(targets=[{"url": site.url(), "selector": "h1", **needs}])
    assert watcher.run(prelude=NO_BROWSER).code == 3
    watch = get_watch("w", db=watcher.db)
    assert watch.health == "degraded" and "[browser]" in watch.problem
