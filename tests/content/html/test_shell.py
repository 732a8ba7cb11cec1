import pytest

from watcher.content.html.shell import is_html, is_shell, is_unfilled
from watcher.records import Source

APP = '<script type="module" src="/assets/index-4f2a.js"></script>'
ANALYTICS = (
    '<script async src="https://www.googletagmanager.com/gtag/js?id=G-1"></script>'
    "<script>window.dataLayer = []; function gtag() { dataLayer.push(arguments) }</script>"
)
LINKS = "".join(f'<a href="/{n}">Department {n}</a> ' for n in range(12))
PLEA = "<noscript>You need to enable JavaScript to run this app.</noscript>"
PROSE = "<p>The library is open from nine to five on weekdays, and closed on holidays.</p>"


def html(body):
    return f"<!doctype html><html><head><title>A site</title></head><body>{body}</body></html>"


def source(text, content_type="text/html", encoding="utf-8"):
    return Source(text.encode(encoding), "https://example.edu/", content_type)


@pytest.mark.parametrize(
    "body",
    [
        f'<div id="root"></div>{APP}',
        f"{ANALYTICS}{PLEA}<div id=app></div>{APP}",
        f"<nav>{LINKS * 40}</nav><main></main><footer>{PROSE * 5}</footer>{APP}",
        f'<div class="menu">{LINKS}</div><div id="__next"><div class="spin"></div></div>{APP}',
        f'<h1>Notices</h1><div id="notices">Loading…</div>{APP}',
        f"<h1>Notices</h1>{PROSE}<p>Loading notices...</p>{APP}",
        f'<h1>Notices</h1><ul id="list"></ul>{APP}',
        f'<app-root><img src="logo.svg"></app-root>{APP}',
        f"<p>Please enable JavaScript to continue.</p>{APP}",
        f'<div id="shop"><p>{{{{ price }}}}</p></div>{APP}',
        f"<!-- {PROSE * 9} --><style>{'a{top:0}' * 99}</style>{APP}",
        "<h1>Quotes</h1><script>document.write('<p>One</p>')</script>",
        "<p>Price:</p><span id=price></span><script>fetch('/price').then(show)</script>",
        "<SCRIPT>location.href = '/home'</SCRIPT>",
    ],
)
def test_a_shell(body):
    assert is_shell(source(html(body)))


@pytest.mark.parametrize(
    "body",
    [
        '<div id="root"></div>',
        ANALYTICS,
        f"<h1>Closed</h1><p>Back on Monday.</p>{ANALYTICS}",
        f"<h1>Closed</h1><p>Back on Monday.</p>{APP}",
        f'<h1>Closed</h1><div class="clear"></div>{ANALYTICS}',
        f'<div id="root"><h1>Price</h1><p>40</p></div><div id="modal-root"></div>{APP}',
        f"<h1>Departments</h1>{LINKS}{APP}",
        f'<img src="poster.png">{APP}',
        f"<h1>Hours</h1>{PROSE}{PLEA}{APP}",
        f"<h1>Deliveries</h1><p>Loading bay 4 is shut.</p>{APP}",
        f'{PROSE * 4}<div id="app"></div>{APP}',
        f"<header><h1>Never closed</h1>{PROSE * 4}{APP}",
        '<div id="app"></div><script type="application/ld+json">{}</script>',
    ],
)
def test_a_real_page_however_short(body):
    assert not is_shell(source(html(body)))


@pytest.mark.parametrize("junk", ["<", "<a ", "<nav>", "<!--", "<b></i>", " "])
def test_broken_markup_is_got_through(junk):
    assert not is_shell(source(ANALYTICS + junk * 50_000))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("content_type", ["", "text/plain", "application/octet-stream"])
def test_the_bytes_decide_what_is_html(content_type, encoding):
    shell = source(html(APP), content_type, encoding)
    assert is_html(shell)
    assert is_shell(shell)


@pytest.mark.parametrize("text", ['{"a": "<script></script>"}', "%PDF-1.7 <p>", "Plain words", ""])
def test_a_false_header_makes_nothing_html(text):
    assert not is_html(source(text))
    assert not is_shell(source(text))


def test_one_word_fills_a_rendered_page():
    assert is_unfilled(html(f"<nav>{LINKS}</nav><div id=app>Loading…</div>{APP}").encode())
    assert not is_unfilled(html(f"<div id=app>42</div>{APP}").encode())
