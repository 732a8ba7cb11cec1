"""Lists that a script fills in, on pages that have text of their own."""

import json

import pytest

from tests.download.test_browser import browser, script  # noqa: F401
from tests.support.site import Reply, page
from watcher.content.formats import extract
from watcher.content.html.containers import containers_in, empty_containers
from watcher.content.html.selecting import Selectors
from watcher.records import Source

TEXT = "<p>We are always glad to hear from teachers, and our open posts are below.</p>"
FILL = """fetch("/posts" + location.pathname).then(reply => reply.json()).then(names => {
  posts.innerHTML = names.map(name => `<li><a href="/${name}">${name}</a>`).join("") })"""
NO_BROWSER = "import sys; sys.modules['playwright'] = None"


def careers(words=""):
    return page("Careers", f"{TEXT}{words}<ul id=posts></ul><script src=/fill.js></script>")


def posts(*names):
    return Reply(json.dumps(names), content_type="application/json")


@pytest.mark.parametrize(
    ("html", "is_found"),
    [
        ("<div id=posts> <!-- here --> </div>", True),
        ('<div class="posts"></div>', True),
        ("<div id=posts><p>Ladataan…</p></div>", True),
        ("<div id=posts><img src=/spinner.gif><noscript>No script</noscript></div>", True),
        ("<table><thead><tr><th>Post</thead><tbody></tbody></table>", True),
        ("<job-list></job-list>", True),
        ("<p>Places: <span data-src=/places></span></p>", True),
        ("<p>Places: <span id=n></span></p><script>$('#n').load('/n')</script>", True),
        ("<p>Places: <b id=n></b></p><script>on.load(); n.append(1)</script>", True),
        ("<p>Places: <b id=n></b></p><script>on.load('#no', n)</script>", False),
        ('<div id="top"></div><a href="#top">Up</a><span id=note></span>', False),
        ('<div class="clear"></div><p>Text</p><div class="clear"></div><div></div>', False),
        ("<nav><ul id=menu></ul></nav><div id=bar aria-hidden=true></div>", False),
    ],
)
def test_what_counts_as_an_empty_container(html, is_found):
    def containers(head):
        source = Source(page("A", TEXT + html, head=head).encode(), "http://a/")
        while_read = []
        extract(source, Selectors(), lambda *parsed: while_read.append(containers_in(*parsed)))
        assert while_read == [empty_containers(source)]
        return while_read[0]

    assert bool(containers("<script src=/app.js></script>")) is is_found
    assert "<script" in html or not containers("<script src=/analytics.js></script>")


def test_the_parser_rules_out_no_element_that_is_empty(monkeypatch):
    insides = ["", "Loading…", "Text", "<a></a>", "<div></div>", "<dt></dt>", "<pre></pre>"]
    wrappers = ["{}", "<li>{}</li>", "<p>{}</p>", "<noscript>{}</noscript>", "<nav>{}</nav>"]
    held = [wrapper.format(inside) for wrapper in wrappers for inside in insides]
    html = "".join(f"<ul id={'a' * n}b>{each}</ul>" for n, each in enumerate(held))
    source = Source(page("A", html, head="<script src=/app.js></script>").encode(), "http://a/")
    quick = empty_containers(source)
    assert 5 < len(quick) < len(held)
    monkeypatch.setattr("watcher.content.html.containers._CANDIDATES", ":is(:blank,ul,div)")
    assert empty_containers(source) == quick


@pytest.mark.slow
@pytest.mark.parametrize("first", [(), ("piano",)])
@pytest.mark.parametrize("selector", [None, "#posts"])
def test_a_list_is_watched_even_if_it_starts_empty(site, browser, first, selector):  # noqa: F811
    site["/"], site["/fill.js"], site["/posts/"] = careers(), script(FILL), posts(*first)
    target = {"targets": [{"url": site.url(), "selector": selector}]}
    browser.baseline(**target if selector else {"url": site.url()})
    site["/posts/"] = posts(*first, "librarian")
    assert "librarian" in str(browser.run()["changes"])


@pytest.mark.slow
@pytest.mark.parametrize("selector", [None, "#posts"])
def test_new_headers_lose_no_edit_to_a_list(site, browser, selector):  # noqa: F811
    site["/"], site["/fill.js"], site["/posts/"] = careers(), script(FILL), posts("piano")
    target = {"targets": [{"url": site.url(), "selector": selector}]}
    browser.baseline(**target if selector else {"url": site.url()})
    site["/posts/"] = posts("piano", "librarian")
    browser.edit(headers={"Cookie": "session=2"})
    assert "librarian" in str(browser.run()["changes"])


@pytest.mark.slow
def test_a_few_pages_of_a_template_are_tried_once(site, browser):  # noqa: F811
    paths = [f"/{name}" for name in "abcdefg"]
    site.fill(*paths)
    site["/fill.js"] = script(
        "fetch('/opened', {method: 'POST'}); posts.innerHTML = '<img src=/advert.png>';"
        "posts.after('Share this page')"
    )
    for words in ("", "<p>Apply.</p>"):
        for path in paths:
            site[path] = careers(f"<p>About {path}.</p>{words}")
        browser.run() if words else browser.baseline(site.url())
        assert len(site.asked_for("/opened")) == 3


@pytest.mark.slow
def test_the_first_rendering_is_a_baseline_and_loses_no_edit(site, browser):  # noqa: F811
    site.etags = True
    site.fill("/a", "/b")
    site["/a"], site["/b"], site["/fill.js"] = careers(), careers("<p>Law</p>"), script(FILL)
    site["/posts/a"], site["/posts/b"], site["/piano"] = (
        posts("piano"),
        posts("tort"),
        page("Piano"),
    )
    browser.create(site.url(), alert_after=1)
    ran = browser.run(prelude=NO_BROWSER)
    assert (ran.code, ran["pages_failed"], len(ran["warnings"])) == (0, 0, 1)
    assert browser("status", "--json").json[0]["health"] == "ok"

    site["/b"] = careers("<p>Art</p>")
    ran = browser.run()
    assert (ran.told, ran["warnings"], ran["pages_ok"]) == ([("changed", "/b")], [], 4)
    assert "tort" not in str(ran["changes"])
    site["/posts/a"] = posts("piano", "viola")
    assert browser.run().told == [("changed", "/a")]
    assert browser("replay", "w", "--json").json["alerts"] == []


@pytest.mark.slow
def test_the_first_rendering_of_a_known_target_is_a_baseline(site, browser):  # noqa: F811
    site["/"], site["/fill.js"], site["/posts/"] = careers(), script(FILL), posts("piano")
    browser.create(targets=[{"url": site.url(), "selector": "#posts"}])
    browser.run(prelude=NO_BROWSER)
    assert browser.run()["changes"] == []
    site["/posts/"] = posts("piano", "viola")
    assert "viola" in str(browser.run()["changes"])
