"""A comparison of two sites as one HTML file, with what matters most at the top."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from html import escape

from watcher.records import Change, ChangeKind
from watcher.records.sites import SiteComparison, UnreadPage
from watcher.report import sites, wording
from watcher.report.excerpts import change_excerpts
from watcher.report.html import link
from watcher.report.lines import field_name
from watcher.report.redline import document, excerpt_html, legend
from watcher.report.safety import one_line
from watcher.utils import count

_HEAD = """\
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
h1 { margin: 0; font-size: 24px }
h2 { margin: 32px 0 4px; font-size: 19px }
a { color: #14508c }
p { margin: 6px 0 }
nav a { display: inline-block; padding: 3px 0 }
summary { padding: 3px 0; cursor: pointer }
.entries { margin: 0; padding: 0; list-style: none }
.entries > li { padding: 8px 0; border-top: 1px solid #c3c0b8 }
/* A long list is laid out as it comes into sight, so that thousands open quickly. */
.entries > :nth-child(n+50) {
  content-visibility: auto; contain-intrinsic-size: auto 90px; overflow-x: auto
}
.entries li li { padding: 2px 0 }
dl { display: grid; grid-template-columns: 1.5em minmax(0, 1fr); gap: 4px; margin: 6px 0 }
dt { font-weight: bold }
dd { margin: 0 }
.warning { padding: 6px 12px; border-left: 4px solid #a01d16; background: #fdecea }
</style>
"""
_KINDS = {
    ChangeKind.REMOVED: "Lost pages",
    ChangeKind.UNREACHABLE: "Pages that fail on B",
    ChangeKind.MOVED: "Redirects and moved pages",
}
# Characters of page text: for the whole file, and the least and the most for one change.
_ROOM, _LEAST_ROOM, _MOST_ROOM = 3_000_000, 1200, 50_000
_MOST_OPEN = 20
_TEXT = "Text"


def comparison_html(comparison: SiteComparison) -> str:
    groups = {heading: found for heading, found in _groups(comparison) if found}
    parts = [
        "<h1>Site comparison</h1>",
        _sides(link(comparison.a), link(comparison.b)),
        f"<p><strong>{_text(sites.outcome(comparison))}</strong></p>",
        f"<p>{_text(sites.coverage(comparison))}</p>",
    ]
    warnings = filter(None, [comparison.error, *comparison.warnings])
    parts += (f'<p class="warning">{_text(warning)}</p>' for warning in warnings)
    headings = [f"{heading} ({len(found):,})" for heading, found in groups.items()]
    if groups:
        links = (f'<a href="#part-{at}">{heading}</a>' for at, heading in enumerate(headings))
        parts.append(f'<nav aria-label="Contents"><ul>{_items(links)}</ul></nav>')
    for at, (heading, found) in enumerate(groups.items()):
        parts.append(f'<h2 id="part-{at}">{headings[at]}</h2>')
        parts += [legend()] if heading == _TEXT else []
        parts.append(f'<ul class="entries">{_items(found)}</ul>')
    return document(sites.title(comparison), parts, _HEAD)


def _groups(comparison: SiteComparison) -> Iterator[tuple[str, list[str]]]:
    """A page is listed under each heading that applies to it."""
    changes = comparison.changes
    for kind, heading in _KINDS.items():
        yield heading, [_subject(change) for change in changes if change.kind is kind]
    yield "Noindex", _fields(changes, lambda name: name == "noindex")
    yield "robots.txt", _fields(changes, lambda name: name == "robots")
    yield (
        "Titles, headings, descriptions, canonical and hreflang",
        _fields(changes, lambda name: name not in ("noindex", "robots", "broken_links")),
    )
    yield "Broken links", _fields(changes, lambda name: name == "broken_links")
    added = [change for change in changes if change.kind is ChangeKind.ADDED]
    edited = [
        change
        for change in changes
        if change.kind not in (ChangeKind.REMOVED, ChangeKind.ADDED)
        and (change.sections or not (change.fields or change.kind in _KINDS))
    ]
    room = min(_MOST_ROOM, max(_LEAST_ROOM, _ROOM // max(1, len(added) + len(edited))))
    is_open = len(edited) <= _MOST_OPEN
    yield _TEXT, [_subject(each) + _page_text(each, room, is_open=is_open) for each in edited]
    yield "New pages", [_subject(each) + _page_text(each, room, is_open=False) for each in added]
    yield "Could not be read", [_unread(page) for page in comparison.unread]


def _subject(change: Change) -> str:
    """Which pages a change is about."""
    parts = [f"<strong>{_text(change.title)}</strong>"] if change.title else []
    if len(change.pages) > 1:
        pages = f"<ul>{_items(map(link, change.pages))}</ul>"
        parts = parts if change.before_hash is None else []  # Else it names the first page alone.
        parts.append(_details(count(len(change.pages), "page"), pages, is_open=False))
    else:
        parts.append(f"<p>{link(change.url)}</p>")
    if change.to:
        parts.append(f"<p>now at {link(change.to)}</p>")
    if note := wording.note(change):
        parts.append(f"<p>{escape(note)}</p>")
    return "".join(parts)


def _fields(changes: Sequence[Change], is_wanted: Callable[[str], bool]) -> list[str]:
    found = []
    for change in changes:
        shown = "".join(
            f"<p>{_text(field_name(name))}</p>"
            + _sides(_value(sides["before"]), _value(sides["after"]))
            for name, sides in change.fields.items()
            if is_wanted(name)
        )
        if shown:
            found.append(_subject(change) + shown)
    return found


def _page_text(change: Change, room: int, *, is_open: bool) -> str:
    if not change.sections:
        return ""
    excerpts, left_out = change_excerpts(replace(change, fields={}), room)
    parts = [html for excerpt in excerpts for html in excerpt_html(excerpt)]
    if left_out:
        parts.append(f"<p><em>{left_out} The JSON report has all of it.</em></p>")
    return _details(count(len(change.sections), "section"), "".join(parts), is_open=is_open)


def _unread(page: UnreadPage) -> str:
    return f"<p>{link(page.url)}</p><p>On {page.side.upper()}: {_text(page.reason)}</p>"


def _details(summary: str, inner: str, *, is_open: bool) -> str:
    return f"<details{' open' * is_open}><summary>{summary}</summary>{inner}</details>"


def _sides(a: str, b: str) -> str:
    return f'<dl><dt>A</dt><dd dir="auto">{a}</dd><dt>B</dt><dd dir="auto">{b}</dd></dl>'


def _items(inner: Iterable[str]) -> str:
    return "\n".join(f"<li>{each}</li>" for each in inner)


def _value(text: str) -> str:
    return "<br>".join(map(_text, text.splitlines())) or "<em>none</em>"


def _text(text: str) -> str:
    return escape(one_line(text))
