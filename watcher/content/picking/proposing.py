"""Proposes the selector for an element that is most likely to find it after the page changes.

Every candidate has a risk. The one with the least that matches this element alone is taken.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from watcher.config.redaction import Redactor
from watcher.content.picking.elements import HEADINGS, Elements, ancestors, children
from watcher.content.picking.names import VAGUE, Name, names
from watcher.content.selectors.xpath import Element, lxml_copy, xpath_matches

_MOST_ANCESTORS = 12
_LABEL_LEVELS = 6
_LONGEST_LABEL = 80
_LABEL_TAGS = (*HEADINGS, "th", "dt", "label", "strong", "b", "caption", "summary", "legend")
_LEADING_LABEL = re.compile(r"[^\W\d_][^\d:\"]{2,40}:(?=.)|[^\W\d_][^\d:\"]{7,40} (?=\W?\d)")
_DATE_OR_AMOUNT = re.compile(r"\b(?:19|20)\d\d\b|\d[.,:/]\d\d|[$£€¥%]|^\W*\d")
_MARKED = 3
"""The risk of a label that its tag, its colon or its place in a row shows to be one."""
_RISK_OF_A_LIST = 6
"""In a list, a name may be unique only because one item happens to have it today."""


class Proposal(NamedTuple):
    selector: str
    by_position: bool = False


class Proposer:
    def __init__(self, page: Elements, redactor: Redactor) -> None:
        self._page, self._redactor = page, redactor

    def propose(self, node: LexborNode, *, is_part: bool = False) -> Proposal:
        """A part to ignore needs CSS, and no bare tag: that would hide too much on other pages."""
        value = _text(node)
        own = names(node, value)
        if is_part:
            own = [name for name in own if name.risk < VAGUE and name.css != node.tag]
        candidates = list(self._by_names(node, own, value))
        if not is_part:
            candidates += [*self._by_opening(node, value), *self._by_label(node, value)]
        for _, selector in sorted(candidates, key=lambda each: (each[0], len(each[1]))):
            if self._is_usable(selector, node):
                return Proposal(selector)
        return Proposal(self._by_position(node, value), by_position=True)

    def label(self, node: LexborNode) -> str | None:
        """What the page calls the value, or else what it calls itself."""
        value = _text(node)
        titles = map(_text, [*self._page.tree.css("h1"), *self._page.tree.css("head title")])
        for text in chain(self._names_of(node, value), titles):
            if _is_label(text, value) and not self._redactor.shows_in(text):
                return " ".join(text.rstrip(":：").split())
        return None

    def _names_of(self, node: LexborNode, value: str) -> Iterator[str]:
        """Text that is marked as a label, the nearest first."""
        if (lead := _LEADING_LABEL.match(value)) and lead[0].endswith(":"):
            yield lead[0]
        for inner, outer in pairwise(islice(ancestors(node), _LABEL_LEVELS + 1)):
            first = outer.first_child
            if first and first.is_text_node and _text(first).endswith(":"):
                yield _text(first)
            labels = [x for risk, x, _ in self._labels(inner, outer, value) if risk == _MARKED]
            for label in labels if outer.tag == "tr" else reversed(labels):
                # One further up, or deeper in, may name something else.
                is_next = self._page.span(label).stop == self._page.span(inner).start
                is_own_heading = label.tag in HEADINGS and label.parent == outer
                if is_own_heading or outer.tag == "tr" or (is_next and label.parent == outer):
                    yield _text(label)

    @cached_property
    def _copy(self) -> tuple[Element, dict[Element, LexborNode]]:
        assert self._page.tree.root
        return lxml_copy(self._page.tree.root)

    def _is_usable(self, selector: str, node: LexborNode) -> bool:
        """Whether it matches this element alone, and quotes no secret."""
        if self._redactor.shows_in(selector):
            return False
        if selector.startswith("//"):
            top, originals = self._copy
            found = [
                originals[x] for x in xpath_matches(top, selector, {}) if not isinstance(x, str)
            ]
        else:
            found = self._page.tree.css(selector)
        return len(found) == 1 and found[0].mem_id == node.mem_id

    def _by_names(
        self, node: LexborNode, owns: list[Name], value: str
    ) -> Iterator[tuple[float, str]]:
        around = [
            x for x in islice(ancestors(node), _MOST_ANCESTORS) if x.tag not in ("html", "body")
        ]
        item = next((level for level, x in enumerate(around[:_LABEL_LEVELS]) if _is_item(x)), None)
        for own in owns:
            doubt = _RISK_OF_A_LIST if item is not None and own.risk > 0.5 else 0
            yield own.risk * (2 if own.risk >= VAGUE else 1) + doubt, own.css
            for level, outer in enumerate(around[1:], 1):
                for name in names(outer, value):
                    if name.risk < VAGUE or own.risk < VAGUE:
                        is_named_item = level == item and name.risk <= 1
                        risk = own.risk + name.risk + level / 10 + (0 if is_named_item else doubt)
                        yield risk, f"{name.css} {own.css}"
                        if level == 1:
                            yield risk + 1, f"{name.css} > {own.css}"

    def _by_opening(self, node: LexborNode, value: str) -> Iterator[tuple[float, str]]:
        """By the words that open the element or its line, as in `<p>Now <b>£45</b></p>`."""
        if lead := _LEADING_LABEL.match(value):
            for own in names(node, value):
                test = f'starts-with(normalize-space(), "{lead[0].strip()}")'
                yield 4 + own.risk / 10, f"//{own.xpath}[{test}]"
        for level, outer in enumerate(islice(ancestors(node), 1, _LABEL_LEVELS + 1)):
            first = outer.first_child
            words = _text(first) if first and first.is_text_node else ""
            if _is_label(words, value) and not _DATE_OR_AMOUNT.search(words):
                start = f"//{_tag(outer)}[starts-with(normalize-space(), {_quoted(words)})]"
                for own in names(node, value):
                    yield 3 + level + own.risk / 2, f"{start}//{own.xpath}"

    def _by_label(self, node: LexborNode, value: str) -> Iterator[tuple[float, str]]:
        """By words that stand before the value, such as its row's heading or its product's name."""
        path = list(islice(ancestors(node), _LABEL_LEVELS + 1))
        for level, (inner, outer) in enumerate(pairwise(path)):
            if outer.tag == "html":
                break
            ways_down = self._ways_down(path[:level], value)
            for risk, label, start in self._labels(inner, outer, value):
                up = list(ancestors(label))
                up = up[: [x.mem_id for x in up].index(outer.mem_id)]
                if any(x.tag in ("table", "ul", "ol", "dl") for x in up):
                    continue  # It names something in that table or list.
                is_sibling = len(up) == 1
                climb = sum(x.tag == outer.tag for x in up[1:]) + 1
                for own in names(node, value):
                    step = "following-sibling::" if is_sibling and not level else None
                    step = step or f"ancestor::{_tag(outer)}[{climb}]//"
                    if own.risk < VAGUE:
                        yield risk + level + own.risk / 2, f"{start}/{step}{own.xpath}"
                between = _between(up[-1], inner)
                count = sum(x.tag == inner.tag for x in between) + 1
                aside = f"{start}{'/..' * (len(up) - 1)}/following-sibling::{_tag(inner)}[{count}]"
                distance = min(len(between), 2) if inner.tag == "td" else 2 * len(between)
                for down_risk, down in ways_down:
                    if distance <= 4:
                        yield risk + level + distance + down_risk, aside + down

    def _ways_down(self, path: list[LexborNode], value: str) -> list[tuple[float, str]]:
        if not path:
            return [(0, "")]
        return [(own.risk / 2, f"//{own.xpath}") for own in names(path[0], value)]

    def _labels(
        self, inner: LexborNode, outer: LexborNode, value: str
    ) -> Iterator[tuple[float, LexborNode, str]]:
        """Those in `outer` that come before `inner`, each with its risk and an XPath for it."""
        before = self._page.holders(
            range(self._page.span(outer).start, self._page.span(inner).start)
        )
        for place, holder in enumerate(before):
            if 2 <= place < len(before) - 2 or holder.mem_id == outer.mem_id:
                continue
            within = [x for x in islice(ancestors(holder), 3) if self._is_before(x, inner)]
            label = next((x for x in within if x.tag in _LABEL_TAGS), holder)
            text = _text(label)
            if not within or not _is_label(text, value):
                continue
            is_marked = label.tag in _LABEL_TAGS or text.endswith(":")
            is_first_cell = outer.tag == "tr" and not place
            if _DATE_OR_AMOUNT.search(text) and not (is_first_cell or label.tag in HEADINGS):
                continue
            # In a list, the text before an item belongs to another item.
            if _is_item(inner) and inner.tag not in ("td", "dd") and not self._heads(label, inner):
                continue
            risk = _MARKED if is_marked or is_first_cell else 6
            yield risk, label, f"//{_tag(label)}[normalize-space()={_quoted(text)}]"

    def _is_before(self, node: LexborNode, other: LexborNode) -> bool:
        return self._page.span(node).stop <= self._page.span(other).start

    def _heads(self, label: LexborNode, item: LexborNode) -> bool:
        """Whether the label is a heading or a term beside the item, and not within another one."""
        return label.tag in _LABEL_TAGS and label.mem_id in {
            x.mem_id for x in children(item.parent)
        }

    def _by_position(self, node: LexborNode, value: str) -> str:
        """Counts from the nearest element that has a name of its own."""
        steps: list[str] = []
        for each in ancestors(node):
            for name in names(each, value):
                if name.risk < VAGUE and self._is_usable(name.css, each):
                    return " > ".join([name.css, *steps])
            siblings = children(each.parent)
            alike = [x.mem_id for x in siblings if x.tag == each.tag or _tag(each) == "*"]
            kind = "child" if _tag(each) == "*" else "of-type"
            place = f":nth-{kind}({alike.index(each.mem_id) + 1})" if len(alike) > 1 else ""
            steps.insert(0, _tag(each) + place)
        return " > ".join(steps)


def _text(node: LexborNode) -> str:
    """As XPath's normalize-space() has it."""
    return re.sub(r"[ \t\r\n]+", " ", node.text()).strip(" ")


def _quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'


def _tag(node: LexborNode) -> str:
    return node.tag if node.tag and re.fullmatch(r"[a-z][a-z\d-]*", node.tag) else "*"


def _is_label(text: str, value: str) -> bool:
    can_be_quoted = not ('"' in text and "'" in text) and not re.search(
        r"[\0-\x1f\ufffe\uffff]", text
    )
    has_word = re.search(r"[^\W\d_]{2}", text) is not None
    return len(text) <= _LONGEST_LABEL and can_be_quoted and has_word and value not in text


def _between(first: LexborNode, last: LexborNode) -> list[LexborNode]:
    siblings = children(first.parent)
    ids = [each.mem_id for each in siblings]
    return siblings[ids.index(first.mem_id) + 1 : ids.index(last.mem_id)]


def _is_item(node: LexborNode) -> bool:
    """Whether it is one of several alike, as a row or a product's card is."""

    def kind(each: LexborNode) -> tuple[str | None, list[str]]:
        return each.tag, [] if each.tag in ("li", "tr") else each.attrs.sget("class").split()[:1]

    own = kind(node)
    may_be = bool(own[1]) or node.tag in ("li", "tr", "article")
    return may_be and sum(kind(each) == own for each in children(node.parent)) > 1
