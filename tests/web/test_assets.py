"""Versions that keep their styles, pictures and frames."""

import base64
import io
import json
import sqlite3
from contextlib import closing

import pytest
from PIL import Image
from playwright.sync_api import expect
from warcio.archiveiterator import ArchiveIterator

from scripts.verify_proof import problem_in
from tests.support.site import Reply, Site, page, redirect
from tests.support.web import TOKEN
from watcher.api.proofs import verify_bundle, verify_store

SECRET = "s3cr3t-4f9a7c21"
HEAD = """<link rel="stylesheet" href="/site.css"><link rel="stylesheet" href="{cdn}/old/cdn.css">
<link rel="stylesheet" href="/print.css" media="print"><script src="/app.js"></script>"""
BODY = """<p id="fee">The fee is {fee} pounds.</p><iframe src="/hours"></iframe>
<img id="plain" src="a.png"><img id="lazy" src="/blank.png" data-src="/b.png">
<picture><source srcset="/c.png 1x, /c,2.png 2x"><img id="chosen" src="/a.png"></picture>
<img id="drawn" src="/active.svg"><img src="/missing.png"><img src="/barred.png">
<img src="/huge.png"><img src="{cdn}/barred.png"><div style="background: url(/d.png)">Sale</div>
<svg width="20" height="20"><use xlink:href="/icons.svg#star"/></svg>
<img src="{private}/a.png"><noscript><img src="/counter.png"></noscript>"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7">{}</svg>'


def css(text):
    return Reply(text, content_type="text/css")


def png(width, height=4):
    Image.new("RGB", (width, height), "blue").save(file := io.BytesIO(), "png")
    return Reply(file.getvalue(), content_type="image/png")


@pytest.fixture
def cdn():
    with closing(Site()) as server:
        yield server


@pytest.fixture
def private():
    """A host that the watch does not name."""
    with closing(Site("127.0.0.2")) as server:
        yield server
    assert server.hits == []


@pytest.fixture
def publish(site, cdn, private):
    """Publishes the site with a fee, and a colour for it."""
    for width, name in enumerate(("a", "b", "c", "c,2", "d", "blank", "barred"), 11):
        site[f"/{name}.png"] = png(width)
    site["/huge.png"] = Reply(bytes(11 * 2**20), content_type="image/png")
    site["/robots.txt"] = cdn["/robots.txt"] = "User-agent: *\nDisallow: /barred.png"
    active = f'<script>fetch("{site.url("/ran")}")</script><image href="{site.url("/left")}"/>'
    site["/active.svg"] = Reply(SVG.format(active), content_type="image/svg+xml")
    star = f'<symbol id="star"><rect width="9" height="9"/></symbol>{active}'
    site["/icons.svg"] = Reply(SVG.format(star), content_type="image/svg+xml")
    site["/print.css"] = css("h1 { display: none }")
    site["/css/base.css"] = css(
        f'@import "/site.css"; h1 {{ color: rgb(1, 2, 3) }} h1::after {{ content: "{SECRET}" }}'
        "i::after { content: '</style><h1>Loose</h1>' }"
    )
    cdn["/old/cdn.css"] = redirect("/new/cdn.css")
    cdn["/new/cdn.css"] = css("@font-face { font-family: f; src: url(f.woff2) }")
    cdn["/new/f.woff2"] = Reply(b"wOF2", content_type="font/woff2")
    head = HEAD.format(cdn=cdn.origin)
    site["/hours"] = page("Hours", f"<p>Open at nine. Key {SECRET}</p>", head=head)
    site["/about"] = page("Menu", '<p style="background: url(d.png)">Now</p><img src="/menu">')
    site["/menu"] = png(600, 400)

    def publish(fee, colour):
        body = BODY.format(fee=fee, cdn=cdn.origin, private=private.origin)
        home = page("Fees", body, head=head, to=["/about"])
        site["/"] = Reply(home, headers={"Set-Cookie": "visit=1"})
        site["/site.css"] = css(f"@import url(css/base.css) screen; #fee {{ color: {colour} }}")

    return publish


def asset_hits(site):
    return [path for path in site.page_hits() if "." in path]


def warc_records(path):
    with path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            url = record.rec_headers.get_header("WARC-Target-URI")
            yield record.rec_type, url, record.content_stream().read()


@pytest.mark.slow
def test_assets_are_kept_once_and_exported(publish, site, cdn, watcher, client, tmp_path):
    publish(10, "red")
    watcher.baseline(site.url(), headers={"X-Key": SECRET}, render="never", share_private=True)
    assert asset_hits(site) == cdn.hits == []
    plain = client.get("/watch/w/version/1/page").text
    assert "Open at nine" in plain
    assert SECRET not in plain
    assert '<img src="data:image/png' in client.get("/watch/w/version/2/page").text

    watcher.edit(keep_assets=True)
    summary = watcher.run()
    assert (summary["changes"], summary["warnings"], summary["error"]) == ([], [], None)
    assert sorted(asset_hits(site)) == [
        *("/a.png", "/active.svg", "/b.png", "/blank.png", "/c,2.png", "/c.png", "/css/base.css"),
        *("/d.png", "/huge.png", "/icons.svg", "/missing.png", "/print.css", "/site.css"),
    ]
    assert site.asked_for("/site.css")[0].headers["x-key"] == SECRET
    assert cdn.page_hits() == ["/old/cdn.css", "/new/cdn.css", "/new/f.woff2"]
    assert not any({"x-key", "cookie"} & hit.headers.keys() for hit in cdn.hits)
    assert "over 10 MB" in watcher("log", "w").out

    site.hits.clear()
    publish(10, "green")
    assert watcher.run()["changes"] == asset_hits(site) == []
    publish(20, "green")
    assert len(watcher.run()["changes"]) == 1
    old, new = (client.get(f"/watch/w/version/{n}/page").text for n in (1, 3))
    assert ("color: red" in old, "color: green" in new, SECRET in old) == (True, True, False)

    assert "3 versions" in watcher("export", "w", "-o", tmp_path / "w.warc").err
    records = list(warc_records(tmp_path / "w.warc"))
    assert [kind for kind, url, _ in records if url == site.url("/a.png")] == [
        "response",
        "revisit",
    ]
    assert {
        site.url("/hours"),
        site.url("/menu"),
        cdn.url("/old/cdn.css"),
        cdn.url("/new/f.woff2"),
    } < {url for _, url, _ in records}
    assert not any(SECRET.encode() in body for _, _, body in records)

    assert watcher("backup", "w", "-o", tmp_path / "copy.db").code == 0
    ((bodies,),) = watcher.query("SELECT count(*) FROM bodies")
    assert watcher("prune", "w", "--keep", 1).code == 0
    assert watcher.query("SELECT count(*) FROM bodies") == [(bodies - 2,)]  # A page and a sheet.
    assert watcher("verify").code == 0
    assert watcher("delete", "w", "--yes").code == 0
    assert watcher.query("SELECT count(*) FROM bodies") == [(0,)]
    assert watcher("import", tmp_path / "copy.db").code == 0
    ((first,),) = watcher.query("SELECT min(id) FROM versions")
    assert client.get(f"/watch/w/version/{first}/page").text == old


def test_a_proof_covers_the_frames(site, watcher):
    site["/"], site["/hours"] = page("Home", '<iframe src="/hours"></iframe>'), page("Nine")
    watcher.baseline(site.url())
    site["/hours"] = page("Ten")
    watcher.run()
    assert watcher("prune", "w", "--keep", 1).code == 0
    text = watcher("prove", "w", "/").out
    bundle = json.loads(text)
    (frame,) = bundle["embedded"]
    assert b"Ten" in base64.b64decode(frame["body"])

    assert problem_in(text) is None
    assert verify_bundle(text.encode()).holds
    for altered in ([], [frame | {"body": "AAAA"}], [frame | {"url": site.url("/other")}]):
        result = verify_bundle(json.dumps(bundle | {"embedded": altered}).encode())
        assert "frame or picture" in result.problem
        assert "frame or picture" in problem_in(json.dumps(bundle | {"embedded": altered}))

    assert verify_store(db=watcher.db).holds
    with closing(sqlite3.connect(watcher.db)) as store, store:
        store.execute("UPDATE resources SET final_url = 'http://127.0.0.1/other'")
    assert "frame or picture" in verify_store(db=watcher.db).problem


@pytest.mark.slow
def test_a_version_looks_as_it_did_with_the_site_gone(
    publish, serve, site, cdn, watcher, tab, check_accessibility
):
    publish(10, "red")
    watcher.baseline(site.url(), keep_assets=True, render="never")
    publish(20, "green")
    watcher.run()
    site.close()
    cdn.close()
    base, asked = serve("--no-scheduler"), []
    tab.goto(f"{base}/?token={TOKEN}")
    tab.on("request", lambda request: asked.append(request.url))

    tab.goto(f"{base}/watch/w/version/1?view=page")
    stored = tab.frame_locator("iframe")
    expect(stored.locator("#fee")).to_have_css("color", "rgb(255, 0, 0)")
    expect(stored.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    expect(stored.locator("h1")).to_be_visible()
    for name, width in {"plain": 11, "lazy": 12, "chosen": 7, "drawn": 7}.items():
        expect(stored.locator(f"#{name}")).to_have_js_property("naturalWidth", width)
    assert stored.locator("use").evaluate("use => use.getBBox().width") == 9
    expect(stored.frame_locator("iframe").locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    check_accessibility()
    tab.get_by_role("link", name="Newer").click()
    expect(stored.locator("#fee")).to_have_css("color", "rgb(0, 128, 0)")
    tab.get_by_role("link", name="Show it plainly").click()
    expect(stored.locator("#fee")).to_have_css("color", "rgb(28, 33, 40)")
    assert all(url.startswith((base, "data:")) for url in asked)


@pytest.mark.slow
def test_the_next_run_fetches_the_assets_that_one_had_no_time_for(site, watcher):
    head = '<link rel="stylesheet" href="/site.css">'
    site["/"], site["/a.png"] = page("Fees", "<p>Ten pounds</p>", head=head), png(5)
    site["/site.css"] = css("p { background: url(a.png), url(slow.png) }")
    site["/slow.png"] = lambda hit: site.closing.wait() and None
    watcher.create(targets=[{"url": site.url(), "selector": "p"}], keep_assets=True, max_seconds=3)
    summary = watcher.run()
    assert (summary["error"], "no time" in summary["warnings"][0]) == (None, True)
    site["/slow.png"] = png(6)
    site.hits.clear()
    assert (watcher.run()["warnings"], asset_hits(site)) == ([], ["/slow.png"])


@pytest.mark.slow
def test_an_asset_that_failed_is_tried_again_a_few_times(site, watcher):
    site["/"] = page("Fees", '<p style="background: url(a.png), url(b.png), url(c.png)">Ten</p>')
    site["/a.png"], site["/b.png"], site["/c.png"] = png(5), 500, 500
    watcher.baseline(site.url(), keep_assets=True, render="never")
    site["/b.png"] = png(6)
    once = "import watcher.store.assets as a; a.MAX_RETRIES = 1"
    for asked in ({"/b.png", "/c.png"}, set()):
        site.hits.clear()
        assert (watcher.run(prelude=once)["changes"], set(asset_hits(site))) == ([], asked)
    assert watcher.query("SELECT count(*) FROM resources") == [(2,)]
