"""The HTML report of `watcher compare`. It is here for the browser's fixtures."""

import pytest
from scrapy import Selector

from watcher.records import Change, ChangeKind
from watcher.records.sites import SiteComparison, UnreadPage
from watcher.report.sites_html import comparison_html

MARKUP = '"><script>alert(1)</script><img src=x>'
LONG = "https://b.example/" + "long" * 60


def report(*changes, **rest):
    found = SiteComparison(a="https://a.example/", b="file:///b/", changes=list(changes), **rest)
    return comparison_html(found)


def edit(url, before="The fee is 40.", after="The fee is 45.", **rest):
    section = {"heading": MARKUP, "path": [], "kind": "edited", "before": before, "after": after}
    return Change(kind=ChangeKind.CHANGED, url=url, sections=[section], **rest)


def full_report():
    names = ("broken_links", "title", "noindex")
    table = "| a | b | c |\n|---|---|---|\n| {} | x | y |"
    return report(
        Change(kind=ChangeKind.ADDED, url=LONG, title=MARKUP),
        edit(LONG, fields={name: {"before": "", "after": MARKUP} for name in names}),
        edit("javascript:alert(1)", table.format(LONG), table.format(MARKUP)),
        Change(kind=ChangeKind.MOVED, url=LONG, to=f"https://b.example/{MARKUP}"),
        Change(kind=ChangeKind.UNREACHABLE, url=LONG, note=MARKUP),
        Change(kind=ChangeKind.REMOVED, url=LONG, title=MARKUP),
        unread=[UnreadPage("a", LONG, MARKUP)],
        warnings=[MARKUP],
    )


def test_losses_come_first_and_text_stays_text():
    html = Selector(text=full_report())
    assert html.css("h2::text").getall() == [
        "Lost pages (1)",
        "Pages that fail on B (1)",
        "Redirects and moved pages (1)",
        "Noindex (1)",
        "Titles, headings, descriptions, canonical and hreflang (1)",
        "Broken links (1)",
        "Text (2)",
        "New pages (1)",
        "Could not be read (1)",
    ]
    assert html.css("script, img, link, [src], [href^=javascript], [href^=file]") == []
    assert html.css("dd::text").getall().count(MARKUP) == 3
    assert (html.css("li del::text").get(), html.css("li ins::text").get()) == ("40", "45")


def test_a_long_report_folds_its_text_and_leaves_out_no_page():
    urls = [f"https://b.example/{number}" for number in range(100)]
    everywhere = Change(kind=ChangeKind.REMOVED, url=urls[0], pages=urls[:50])
    html = Selector(text=report(everywhere, *map(edit, urls[50:])))
    assert html.css(".entries a::attr(href)").getall() == urls
    assert html.css("details[open]") == []


def test_a_failure_is_never_no_changes():
    html = report(error="Site B: HTTP 403.")
    assert "Site B: HTTP 403." in html
    assert "no changes" not in html


@pytest.mark.slow
def test_it_loads_nothing_and_is_accessible(tab, check_accessibility, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(full_report())
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.goto(file.as_uri())
    check_accessibility()
    assert requested == [file.as_uri()]
