"""Read a section's Markdown into lines of plain spans, from which every format is written.

No page's Markdown is passed through, so no output depends on its having been escaped well.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING, Literal

from watcher.report.safety import link_target, one_line, printable, shown_url

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_PLAIN = re.compile(r"[^\W\d_][^\\`*_\[\]<&]*+(?<! )")
_FIELDS = {
    "title": "Title",
    "h1": "Main heading",
    "meta_description": "Description",
    "canonical": "Canonical link",
    "hreflang": "Language links (hreflang)",
    "broken_links": "Broken links",
    "robots": "robots.txt",
}


@dataclass(frozen=True)
class Span:
    text: str
    href: str = ""
    address: bool = False
    """Whether the text is the URL of the link before it, for formats that have no links."""
    picture: bool = False
    code: bool = False
    changed: bool = False
    is_anchor: bool = False
    """Whether a page of the web app opens here."""


@dataclass
class Line:
    """One block. Only a table's `header` and `row` have more than one cell."""

    kind: Literal["text", "heading", "item", "code", "header", "row"]
    cells: list[list[Span]] = field(default_factory=list)
    marker: str = ""
    """A list item's indent and its bullet or number."""
    columns: Sequence[str] = ()
    """For a row, the texts of its table's header."""


def cell_texts(line: Line) -> list[str]:
    """The words of each cell, without addresses and pictures."""
    return [
        one_line("".join(span.text for span in cell if not span.address and not span.picture))
        for cell in line.cells
    ]


def line_text(line: Line) -> str:
    return " | ".join(filter(None, cell_texts(line)))


def without_known_headers(lines: list[Line], other: list[Line]) -> list[Line]:
    """A header only names the columns of its rows, unless the `other` side has another one."""
    headers = [cell_texts(line) for line in other if line.kind == "header"]

    def is_news(line: Line, following: Line | None) -> bool:
        cells, has_rows = cell_texts(line), following and following.kind == "row"
        return any(cells) and cells not in headers and bool(headers or not has_rows)

    pairs = zip_longest(lines, lines[1:])
    return [line for line, following in pairs if line.kind != "header" or is_news(line, following)]


def field_name(name: str) -> str:
    return _FIELDS.get(name) or one_line(name, 60)


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def plain_lines(text: str) -> list[Line]:
    """Text that is not Markdown, such as a title."""
    line = one_line(text)
    return [Line("text", [[Span(line)]])] if line else []


def markdown_lines(markdown: str) -> list[Line]:
    # Most edits are of plain paragraphs, which need no parser.
    paragraphs = markdown.split("\n\n")
    if all(_PLAIN.fullmatch(each) and each.isprintable() for each in paragraphs):
        return [Line("text", [[Span(each)]]) for each in paragraphs]
    return parsed_lines(markdown)


def parsed_lines(markdown: str) -> list[Line]:
    lines: list[Line] = []
    tokens = _parser().parse(printable(markdown))
    depth, marker = 0, ""
    for index, token in enumerate(tokens):
        match token.type:
            case "list_item_open":
                bullet = f"{token.info}." if token.info else "-"
                marker = f"{'  ' * depth}{bullet} "
                depth += 1
            case "list_item_close":
                depth, marker = depth - 1, ""
            case "tr_open":
                if tokens[index + 1].tag == "th":
                    lines.append(Line("header"))
                else:
                    above = lines[-1]
                    lines.append(Line("row", columns=above.columns or cell_texts(above)))
            case "fence" | "code_block":
                lines.append(Line("code", [[Span(token.content.rstrip("\n"))]]))
            case "inline":
                spans, parent = list(_spans(token.children or [])), tokens[index - 1].type
                if parent in ("th_open", "td_open"):
                    lines[-1].cells.append(spans)
                elif marker:
                    lines.append(Line("item", [spans], marker))
                else:
                    lines.append(Line("heading" if parent == "heading_open" else "text", [spans]))
                marker = ""
    # Nesting too deep for the parser, or a bare rule, yields nothing; the text is still shown.
    return lines or plain_lines(markdown)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """Read every link as one; `link_target` decides which can be followed."""
            return True

        def normalizeLink(self, url: str) -> str:
            return url

    # Without the reference rule, a line such as "[1]: note" is shown rather than swallowed.
    return Parser("commonmark", {"html": False}).enable("table").disable("reference")


def _spans(tokens: Sequence["Token"]) -> Iterator[Span]:
    url = label = ""
    for token in tokens:
        href = link_target(url) if url else ""
        match token.type:
            case "link_open":
                url, label = str(token.attrs["href"]), ""
            case "link_close":
                yield from _address(url, label)
                url = ""
            case "image":
                source = str(token.attrs["src"])
                alt = one_line("".join(child.content for child in token.children or []))
                label = f"Image: {alt}" if alt else "Image"
                yield Span(label, href or link_target(source), picture=True)
                yield from _address(source, label)
            case "softbreak" | "hardbreak":
                yield Span("\n")
            case _ if token.content:
                # A character reference may have spelt a control character.
                text = printable(token.content)
                label += text
                yield Span(text, href, code=token.type == "code_inline")


def _address(url: str, label: str) -> Iterator[Span]:
    if url and label not in (url, url.removeprefix("mailto:")):
        address = shown_url(url) if link_target(url) else one_line(shown_url(url), 80)
        yield Span(f" <{address}>", address=True)
