"""Changes as one HTML file that can be mailed: old words struck through, new ones underlined.

Mail clients drop style sheets, so each style is inline. The file runs and loads nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from html import escape
from itertools import groupby

from rapidfuzz.fuzz import ratio

from watcher.records import Change
from watcher.report import wording
from watcher.report.entries import entries
from watcher.report.excerpts import Excerpt, change_excerpts
from watcher.report.headlines import headline
from watcher.report.html import link
from watcher.report.lines import Line, Span, line_text
from watcher.report.safety import one_line
from watcher.report.words import word_diff

OPENING = '<!doctype html>\n<html lang="en">\n<head>\n<meta name="generator" content="watcher">\n'

_BODY = (
    "max-width:760px;margin:0 auto;padding:16px;background-color:#ffffff;color:#1e2426;"
    "font-family:Arial,Helvetica,sans-serif;font-size:15px;line-height:1.5;word-wrap:break-word"
)
_FAINT = "margin:2px 0;color:#555c5f;font-size:13px"
_CELL = "padding:3px 8px;border:1px solid #c3c0b8;vertical-align:top;word-break:break-word"
_STYLES = {
    "h1": "margin:0;font-size:22px",
    "h2": "margin:24px 0 2px;padding-top:16px;border-top:1px solid #c3c0b8;font-size:18px",
    "h3": "margin:16px 0 4px;font-size:15px",
    "p": "margin:6px 0",
    "pre": "margin:6px 0;white-space:pre-wrap",
    "table": "margin:6px 0;border-collapse:collapse",
    "th": _CELL,
    "td": _CELL,
    "del": "margin-right:3px;color:#a01d16;background-color:#fdecea;text-decoration:line-through",
    "ins": "color:#125c2e;background-color:#e6f6e9;text-decoration:underline",
}
# An old line and a new one are shown as one if they are this alike, in percent.
_LEAST_LIKENESS = 55
_LINES_AHEAD = 20
_CHARACTERS_COMPARED = 1000

_Pair = tuple[Line | None, Line | None]


def redline(title: str, period: str, changes: Sequence[Change]) -> str:
    """Every change in full, each entry followed by its parts."""
    parts = [_tag("h1", escape(one_line(title))), _faint(escape(period))]
    parts.append(legend() if changes else _tag("p", "No changes."))
    parts += (each for change in entries(changes, opened=True) for each in _change(change))
    return document(title, parts)


def legend() -> str:
    return _faint(
        f"{_tag('del', 'Removed text')} is struck through. {_tag('ins', 'New text')} is underlined."
    )


def document(title: str, parts: Iterable[str], head: str = "") -> str:
    """`parts` and `head` are HTML."""
    body = "\n".join(parts)
    return (
        (
            f'{OPENING}<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(one_line(title))}</title>\n{head}</head>\n<body>\n"
            f'<div role="main" style="{_BODY}">\n{body}\n</div>\n</body>\n</html>\n'
        )
        .encode("ascii", "xmlcharrefreplace")
        .decode()
    )  # A mail may name another charset, or none.


def _tag(name: str, inner: str) -> str:
    direction = "" if name in ("del", "ins", "table") else ' dir="auto"'
    return f'<{name}{direction} style="{_STYLES[name]}">{inner}</{name}>'


def _faint(inner: str) -> str:
    return f'<p style="{_FAINT}">{inner}</p>'


def _change(change: Change) -> Iterator[str]:
    yield _tag("h2", escape(headline(change)))
    if context := wording.context(change):
        yield _faint(escape(context))
    pages, more = wording.listed_pages(change)
    yield from (_faint(link(url)) for url in pages or [change.url])
    if more:
        yield _faint(more)
    if change.to:
        yield _faint(f"now at {link(change.to)}")
    if note := wording.note(change):
        yield _tag("p", escape(note))
    for excerpt in change_excerpts(change, None)[0]:
        yield from excerpt_html(excerpt)


def excerpt_html(excerpt: Excerpt) -> Iterator[str]:
    if excerpt.heading:
        yield _tag("h3", escape(excerpt.heading))
    if excerpt.columns:
        yield _faint(f"Columns: {escape(excerpt.columns)}")
    lines = (_line(*pair) for pair in _paired(excerpt.before, excerpt.after))
    for is_table, group in groupby(lines, lambda html: html.startswith("<tr>")):
        inner = "\n".join(group)
        yield _tag("table", inner) if is_table else inner


def _paired(before: list[Line], after: list[Line]) -> Iterator[_Pair]:
    """Both sides in their order, with each edited line beside its new wording."""
    at = 0
    for index, old in enumerate(before):
        ahead = range(at, min(at + _LINES_AHEAD, len(after)))
        scores = {place: _likeness(old, after[place]) for place in ahead}
        best = max(scores, key=scores.__getitem__, default=at)
        rivals = before[index + 1 : index + _LINES_AHEAD] if scores else []
        score = scores.get(best, 0)
        if score < _LEAST_LIKENESS or any(_likeness(r, after[best]) > score for r in rivals):
            yield old, None
            continue
        yield from ((None, new) for new in after[at:best])
        yield old, after[best]
        at = best + 1
    yield from ((None, new) for new in after[at:])


def _likeness(old: Line, new: Line) -> float:
    if (old.kind, len(old.cells)) != (new.kind, len(new.cells)):
        return 0
    return ratio(line_text(old)[:_CHARACTERS_COMPARED], line_text(new)[:_CHARACTERS_COMPARED])


def _line(old: Line | None, new: Line | None) -> str:
    line = new or old
    assert line
    blank: list[list[Span]] = [[]] * len(line.cells)
    sides = (_cells(each) if each else blank for each in (old, new))
    cells = [_merged(*pair) for pair in zip(*sides, strict=True)]
    if line.kind in ("header", "row"):
        tag = "th" if line.kind == "header" else "td"
        return f"<tr>{''.join(_tag(tag, cell) for cell in cells)}</tr>"
    if line.kind == "heading":
        return _tag("p", f"<strong>{cells[0]}</strong>")
    return _tag("pre" if line.kind == "code" else "p", cells[0])


def _cells(line: Line) -> list[list[Span]]:
    """A list item's number is part of its text, since clauses are cited by it."""
    if not line.marker:
        return line.cells
    return [[Span(line.marker.lstrip().replace("-", "•")), *line.cells[0]]]


def _pieces(cell: list[Span]) -> list[tuple[bool, str]]:
    """The cell's text and its links' addresses in turn, each with whether it is an address."""
    groups = groupby(cell, lambda span: span.address)
    return [(is_address, "".join(span.text for span in spans)) for is_address, spans in groups]


def _merged(old: list[Span], new: list[Span]) -> str:
    """A link's underline would read as new text. Its address is spelt out if one side lacks it."""
    sides = _pieces(old), _pieces(new)
    shared = {piece for piece in set(sides[0]) & set(sides[1]) if piece[0]}
    before, after = ("".join(piece[1] for piece in side if piece not in shared) for side in sides)
    marks = {"removed": "del", "added": "ins"}
    runs = (replace(r, text=escape(r.text).replace("\n", "<br>")) for r in word_diff(before, after))
    return "".join(_tag(marks[r.kind], r.text) if r.kind in marks else r.text for r in runs)
