"""An HTML page's text, and which element holds each piece of it."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.html.parsing import check_nesting, with_shadow_roots
from watcher.content.picking.typed import JOINT, folded
from watcher.content.selectors.html_values import INLINE

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_UNSEEN = ("head", "script", "style", "template", "noscript", "svg", "iframe")
_HIDDEN = (
    '[hidden], [style*="display:none"], [style*="display: none"], '
    ".sr-only, .visually-hidden, .screen-reader-text, .hidden, dialog:not([open])"
)
_AROUND_THE_CONTENT = (
    "nav, aside, :is(header, footer):not(main *, article *, section *), #header, #footer, #sidebar,"
    " .sidebar, [role=navigation], [role=banner], [role=contentinfo], [role=complementary]"
)
_ONE_AMOUNT = re.compile(r"\W{0,4}\d[\d,. ]{0,12}\W{0,4}")
_CONTEXT = 60


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """The element itself, and then those around it."""
    current: LexborNode | None = node
    while current is not None and current.is_element_node:
        yield current
        current = current.parent


def children(node: LexborNode | None) -> list[LexborNode]:
    return [child for child in node.iter() if child.is_element_node] if node else []


def whole_amount(node: LexborNode) -> LexborNode:
    """Pounds, pence and the currency's sign may each have an element, but are one value."""
    while INLINE.fullmatch(node.tag or "") and (parent := node.parent):
        own, wider = ("".join(each.text().split()) for each in (node, parent))
        if wider != own and not (_ONE_AMOUNT.fullmatch(wider) and wider.count(".") < 2):
            break
        if wider == own and not any(_is_more(each, own) for each in ancestors(parent)):
            break
        node = parent
    return node


def _is_more(node: LexborNode, own: str) -> bool:
    if not all(INLINE.fullmatch(child.tag or "") for child in children(node)):
        return False
    text = "".join(node.text().split())
    return text != own and _ONE_AMOUNT.fullmatch(text) is not None


class Elements:
    def __init__(self, html: str) -> None:
        check_nesting(html)
        self.tree = LexborHTMLParser(with_shadow_roots(html))
        self._texts: list[tuple[LexborNode, str]] = []
        self._starts: list[int] = []
        self._spans: dict[int, range] = {}
        """By element, which of the texts are in it."""
        self._hidden, self._around, self._main = (
            {node.mem_id for node in self.tree.css(selector)}
            for selector in (_HIDDEN, _AROUND_THE_CONTENT, "main, [role=main]")
        )
        self._folded = "".join(self._pieces())

    def _pieces(self) -> Iterator[str]:
        waiting: list[tuple[LexborNode, int | None]] = [(x, None) for x in self.tree.css("body")]
        length = 0
        while waiting:
            node, first = waiting.pop()
            piece = JOINT if INLINE.fullmatch(node.tag or "") else "\n"
            if first is not None:
                self._spans[node.mem_id] = range(first, len(self._texts))
            elif node.is_text_node and node.parent:
                text = re.sub(r"\s+", " ", node.text_content or "")
                piece = folded(text)
                if text.strip():
                    self._texts.append((node.parent, text))
                    self._starts.append(length)
            elif node.is_element_node and node.tag not in _UNSEEN:
                waiting.append((node, len(self._texts)))
                waiting += ((x, None) for x in reversed(list(node.iter(include_text=True))))
            else:
                continue
            length += len(piece)
            yield piece

    def holding(self, pattern: re.Pattern[str]) -> Iterator[LexborNode]:
        """For each match, the smallest element that has all of it."""
        for match in pattern.finditer(self._folded):
            first, last = (
                bisect_right(self._starts, at) - 1 for at in (match.start(), match.end() - 1)
            )
            around = ancestors(self._texts[first][0])
            yield whole_amount(next(x for x in around if last in self.span(x)))

    def span(self, node: LexborNode) -> range:
        return self._spans.get(node.mem_id, range(0))

    def holders(self, span: range) -> list[LexborNode]:
        return [node for node, _ in self._texts[span.start : span.stop]]

    def is_hidden(self, node: LexborNode) -> bool:
        return any(each.mem_id in self._hidden for each in ancestors(node))

    def is_main(self, node: LexborNode) -> bool:
        ids = {each.mem_id for each in ancestors(node)}
        return not ids & self._around and (not self._main or bool(ids & self._main))

    def surroundings(self, node: LexborNode) -> tuple[str, str]:
        """The words before and after it."""
        span = self.span(node)
        sides = self._texts[max(span.start - 4, 0) : span.start], self._texts[span.stop :][:3]
        return cut(*(" ".join(text.strip() for _, text in side) for side in sides))


def cut(before: str, after: str) -> tuple[str, str]:
    return (
        before if len(before) <= _CONTEXT else f"…{before[-_CONTEXT:].split(' ', 1)[-1]}",
        after if len(after) <= _CONTEXT else f"{after[:_CONTEXT].rsplit(' ', 1)[0]}…",
    )
