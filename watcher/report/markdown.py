"""Write Markdown in which a page's words stay words, on GitHub too."""

import re
from collections.abc import Iterator
from itertools import groupby

from watcher.report.lines import Line, Span
from watcher.report.safety import link_target, shown_url

_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\$(?!\d)|!$|#$")
_BARE_ADDRESS = re.compile(r":(?=//)|(?<=www)\.")
_BLOCK_OPENING = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=#>:]))")
# GitHub finds these after it has undone backslashes, so a word joiner has to part them.
_REFERENCE = re.compile(r"(?<![A-Za-z0-9])@|#(?=\d)|\bGH-(?=\d)|@(?=[0-9a-f]{7})", re.I | re.A)
# A link to an issue leaves a note on that issue, unless it goes through this host.
_GITHUB_THREAD = re.compile(
    r"^https?://(?:www\.)?github\.com(?=/[^/]+/[^/]+/(?:issues|pull|discussions)/\d)", re.I
)


def escape(text: str) -> str:
    """One line of printable text, as Markdown that shows just that text."""
    return _BARE_ADDRESS.sub(r"\\\g<0>", _label(text))


def _label(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", _REFERENCE.sub("\\g<0>\u2060", text))
    return text.replace("<", "&lt;")


def paragraph(text: str) -> str:
    """Like `escape`, for text that starts a line."""
    return _not_a_block(escape(text))


def link(text: str, url: str) -> str:
    target = _GITHUB_THREAD.sub("https://redirect.github.com", link_target(url))
    target = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", target)
    return f"[{_label(text)}]({target})" if target else escape(text)


def address(url: str) -> str:
    return link(shown_url(url), url)


def quoted(lines: list[Line]) -> str:
    """The lines as one block quote."""
    rows: list[str] = []
    previous = ""
    for line in lines:
        continues = line.kind == "row" or line.kind == previous == "item"
        if rows and not continues:
            rows.append("")
        rows += _rows(line)
        previous = line.kind
    return "\n".join(f"> {row}".rstrip() for row in rows)


def _rows(line: Line) -> Iterator[str]:
    if line.kind == "code":
        code = "".join(span.text for span in line.cells[0])
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
        yield from (fence, *code.split("\n"), fence)
    elif line.kind in ("header", "row"):
        yield f"| {' | '.join(map(_cell, line.cells))} |"
        if line.kind == "header":
            yield "|" + " --- |" * len(line.cells)
    else:
        opening = "##### " if line.kind == "heading" else line.marker
        yield opening + _not_a_block(_cell(line.cells[0]))


def _cell(cell: list[Span]) -> str:
    words = (span for span in cell if not span.address)
    return "".join(
        link("".join(span.text for span in spans).replace("\n", " "), href)
        for href, spans in groupby(words, key=lambda span: span.href)
    ).strip()


def _not_a_block(markdown: str) -> str:
    return _BLOCK_OPENING.sub(r"\1\\", markdown)
