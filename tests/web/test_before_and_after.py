import re

import pytest

from tests.download.test_browser import browser  # noqa: F401
from tests.support.office import docx, paragraph, xlsx
from tests.support.site import Reply, page
from tests.support.web import BEARER


@pytest.mark.slow
def test_a_change_shows_before_and_after_with_only_what_changed_marked(
    browser,  # noqa: F811
    site,
    serve,
    client,
    tab,
    check_accessibility,
):
    def publish(notice, fee, colour):
        lines = "".join(
            f"<p>Rule {number} has held since {1990 + number}.</p>" for number in range(9)
        )
        aside = '<aside style="float: right; line-height: 1.3">Desk<br>Hall<br>Yard</aside>'
        light = f'<p id="light" style="background: {colour}; width: 20em">Status</p>'
        site["/"] = page("Fees", f"{aside}{notice}{lines}<p>The fee is {fee}.</p>")
        site["/status"] = page("Status", light)

    publish("", 40, "lime")
    target = {"url": site.url("/status"), "selector": "#light", "extract_as": "image"}
    browser.baseline(site.url(), screenshots=True, targets=[target])
    publish('<p style="height: 30.3px">Closed on Monday.</p>', 45, "orange")
    changes = {bool(change["event"]): change for change in browser.run()["changes"]}

    versions = client.get("/api/watch/w/history?url=/").json
    old, new = (version["id"] for version in versions)
    file = client.get(f"/api/watch/w/download?version={new}&format=screenshot")
    assert file.data.startswith(b"\x89PNG") and ".png" in file.headers["Content-Disposition"]
    assert client.get(f"/watch/w/version/{new}/picture/{versions[1]['sha256']}").status_code == 404

    base = serve()
    tab.set_extra_http_headers(BEARER)
    for path, pictures, marks in (
        (f"change/{changes[False]['cursor']}", 2, [1, 2]),
        (f"compare?from={old}&to={new}", 2, [1, 2]),
        (f"change/{changes[True]['cursor']}", 4, [2, 2]),
        (f"version/{new}?view=pictures", 1, [0, 0]),
    ):
        tab.goto(f"{base}/watch/w/{path}")
        widths = tab.locator(".marked img").evaluate_all("all => all.map(e => e.naturalWidth)")
        assert len(widths) == pictures and all(widths)
        assert [tab.locator(f".{side} rect").count() for side in ("before", "after")] == marks
        if path.startswith("compare"):
            check_accessibility()


@pytest.mark.slow
def test_office_files_side_by_side_have_only_their_edit_marked(site, watcher, client):
    def publish(fee):
        site["/a.xlsx"] = Reply(xlsx([["Course", "Fee"], ["Law", fee], ["<b>Art", 30]]))
        site["/a.docx"] = Reply(docx(paragraph(f"Law costs {fee} now.") + paragraph("&lt;b>Art")))

    site["/"] = page("Fees", to=["/a.xlsx", "/a.docx"])
    publish(40)
    watcher.baseline(site.url())
    publish(45)
    watcher.run()
    for path in ("/a.xlsx", "/a.docx"):
        old, new = (each["id"] for each in client.get(f"/api/watch/w/history?url={path}").json)
        html = client.get(f"/watch/w/compare?from={old}&to={new}").text
        assert re.findall(r"<(del|ins)\b[^>]*>(\d+)<", html) == [("del", "40"), ("ins", "45")]
        assert "&lt;b&gt;Art" in html
