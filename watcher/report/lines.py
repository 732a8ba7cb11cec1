"""Read a section's Markdown into lines of plain spans, from which every format is written.

No page's Markdown is passed through, so no output depends on its having been escaped well.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal

from watcher.report.safety import link_target, one_line, printable, shown_url

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


@dataclass(frozen=True)
class Span:
    text: str
    href: str = ""
    address: bool = False
    """Whether the text is the URL of the link before it, for formats that have no links."""
    code: bool = False
    changed: bool = False


@dataclass
class Line:
    """One block. Only a table's `header` and `row` have more than one cell."""

    kind: Literal["text", "heading", "item", "code", "header", "row"]
    cells: list[list[Span]] = field(default_factory=list)
    marker: str = ""
    """A list item's indent and its bullet or number."""


def plain_lines(text: str) -> list[Line]:
    """Text that is not Markdown, such as a title."""
    line = one_line(text)
    return [Line("text", [[Span(line)]])] if line else []


def markdown_lines(markdown: str) -> list[Line]:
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
                lines.append(Line("header" if tokens[index + 1].tag == "th" else "row"))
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
                yield Span(label, href or link_target(source))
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
