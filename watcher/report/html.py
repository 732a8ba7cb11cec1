"""A change as HTML that is safe to embed: it runs nothing and loads nothing."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape
from itertools import groupby

from watcher.records import Change
from watcher.report import wording
from watcher.report.excerpts import Excerpt, change_excerpts
from watcher.report.lines import Line, Span
from watcher.report.safety import link_target, shown_url

_CONTAINERS = {"item": "ul", "header": "table", "row": "table"}


def change_html(change: Change, room: int | None = None) -> str:
    """All but the headline, with about `room` characters of page text (None: all of it)."""
    said = (wording.context(change), wording.note(change))
    parts = [f"<p>{escape(text)}</p>" for text in said if text]
    if change.to:
        parts.append(f"<p>Moved from {link(change.url)} to {link(change.to)}</p>")
    excerpts, left_out = change_excerpts(change, room)
    parts += map(_excerpt, excerpts)
    if left_out:
        parts.append(f"<p><em>{left_out}</em></p>")
    pages, more = wording.listed_pages(change)
    if pages:
        items = "".join(f"<li>{item}</li>" for item in [*map(link, pages), more] if item)
        parts.append(f"<ul>{items}</ul>")
    elif not change.to:
        parts.append(f"<p>{link(change.url)}</p>")
    listed, more = wording.listed_parts(change)
    if listed:
        links = (_anchor(escape(wording.part_name(p)), link_target(p.to or p.url)) for p in listed)
        items = "".join(f"<li>{item}</li>" for item in [*links, more] if item)
        parts.append(f"<p>{escape(wording.parts_heading(change))}:</p>\n<ul>{items}</ul>")
    return "\n".join(parts)


def link(url: str) -> str:
    return _anchor(escape(shown_url(url)), link_target(url))


def _anchor(inner: str, href: str) -> str:
    return f'<a href="{escape(href)}" rel="nofollow noreferrer">{inner}</a>' if href else inner


def _excerpt(excerpt: Excerpt) -> str:
    parts = [f"<h3>{escape(excerpt.heading)}</h3>"] if excerpt.heading else []
    if excerpt.columns:
        parts.append(f"<p>Columns: {escape(excerpt.columns)}</p>")
    for label, lines in excerpt.sides():
        body = "".join(_blocks(lines, "del" if lines is excerpt.before else "ins"))
        parts.append(f"<p><strong>{label}</strong></p>\n<blockquote>{body}</blockquote>")
    return "\n".join(parts)


def _blocks(lines: list[Line], mark: str) -> Iterator[str]:
    for tag, group in groupby(lines, key=lambda line: _CONTAINERS.get(line.kind)):
        inner = "\n".join(_line(line, mark) for line in group)
        yield f"<{tag}>{inner}</{tag}>" if tag else inner


def _line(line: Line, mark: str) -> str:
    cells = [_cell(cell, mark) for cell in line.cells]
    if line.kind == "code":
        return f"<pre><code>{cells[0]}</code></pre>"
    cells = [cell.replace("\n", "<br>") for cell in cells]
    if line.kind in ("header", "row"):
        tag = "th" if line.kind == "header" else "td"
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"
    if line.kind == "item":
        return f"<li>{line.marker.lstrip(' -')}{cells[0]}</li>"
    return f"<h4>{cells[0]}</h4>" if line.kind == "heading" else f"<p>{cells[0]}</p>"


def visible_links(cell: list[Span]) -> Iterator[tuple[str, list[Span]]]:
    """The spans to show, grouped by the address that they link to, which may be ""."""
    label_changed = False
    for (href, address), group in groupby(cell, key=lambda span: (span.href, span.address)):
        spans = [replace(span, changed=span.changed and bool(span.text.strip())) for span in group]
        changed = any(span.changed for span in spans)
        # An address is spelt out only when nothing else would show that its link changed.
        if not address or (changed and not label_changed):
            yield href, spans
        label_changed = changed and bool(href)


def _cell(cell: list[Span], mark: str) -> str:
    return "".join(
        _anchor("".join(_span(span, mark) for span in spans), href)
        for href, spans in visible_links(cell)
    )


def _span(span: Span, mark: str) -> str:
    text = escape(span.text, quote=False)
    if span.code:
        text = f"<code>{text}</code>"
    return f"<{mark}>{text}</{mark}>" if span.changed else text
