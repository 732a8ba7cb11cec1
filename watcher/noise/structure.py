"""What the chrome rules know of a page: hints from its elements' names, and measurements."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

from msgspec.structs import replace

from watcher.content.html.inline import attributes_of, hides
from watcher.content.html.layout import Layout, Region, slot_of
from watcher.content.patterns import deferred
from watcher.noise.phrases import PRICE, announces, looks_like_notice, word_count
from watcher.records import Block, BlockKind

Hints = frozenset[str]
"""The names of the chrome rules that may apply to an element, and the constants below."""

MAIN = "main"
ARTICLE = "article"
NOTICE = "notice"
LANDMARK = "landmark"
"""Beside a rule's name: the tag or role says so, which is stronger than a class."""
FOLDED = "folded"
HIDDEN = "hidden"

# `has-sidebar` and `category-weather` describe the element; they do not say what it is.
_DESCRIBES = deferred(
    r"^(?:has|with|no|not|is|show|hide|tag(?! cloud)|category|layout|page template|type)\b"
    r"|\b(?:with|without|no|has|open|opened|enabled)\b"
)
_WORD = deferred(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# A generated name spells "ad" or "nav" now and then by chance.
_HASH = deferred(r"(?<![^\W_])[^\W_]*?\d[a-zA-Z][^\W_]*|(?<![^\W_])[0-9a-f]{6,}(?![^\W_])")

_MOST_WORDS_IN_A_LABEL = 5
_DEEPEST_HINT = 40
_PLAIN_TAGS = frozenset(("p", "li", "ul", "div", "dd", "tr", "td", "pre"))


class Markup(NamedTuple):
    """The elements that give a hint."""

    names: str = ""
    """A pattern that is searched for in each class and id, spelt as lower-case words."""
    tags: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()


# These hints serve every rule. A rule's own are in its entry.
_SHARED = {
    MAIN: Markup(tags=("main",), roles=("main",)),
    LANDMARK: Markup(
        tags=("nav", "header", "footer", "aside", "search"),
        roles=("navigation", "menu", "menubar", "banner", "contentinfo", "complementary", "search"),
    ),
    ARTICLE: Markup(
        r"^(?:card|post|entry|hentry|product|panel|modal|event)$",
        tags=("article", "blockquote", "figure"),
        roles=("article",),
    ),
    NOTICE: Markup(
        r"\b(?:alerts?|notices?|notice ?board|announce\w*|ticker|marquee|emergency|breaking"
        r"|news|circulars?|bulletins?|whats ?new|warning|urgent|aktuell\w*|avisos?|noticias"
        r"|actualites?|avvisi|nieuws|tenders?|deadlines?)\b",
        tags=("marquee",),
        roles=("alert", "marquee"),
    ),
    FOLDED: Markup(
        r"accordion|collaps|\b(?:tabs?|pane|panel|faq|answer|toggle|expand\w*|more|spoiler"
        r"|slide|details?|content|modal|popup|dialog|dropdown)\b",
        tags=("details",),
        roles=("tabpanel",),
    ),
}


class HintReader:
    def __init__(self, markup_by_rule: Mapping[str, Markup]) -> None:
        self._markup = {**markup_by_rule, **_SHARED}
        self._patterns = {hint: deferred(m.names) for hint, m in self._markup.items() if m.names}
        # A site's pages share their template.
        self.hints_of = lru_cache(maxsize=8192)(self._read_element)
        self._hints_of_name = lru_cache(maxsize=8192)(self._read_name)
        self._hints_of_role = lru_cache(maxsize=1024)(self._read_role)

    def _read_element(self, tag: str, attributes: str) -> Hints:
        if tag == "body":
            return frozenset()
        values = attributes_of(attributes)
        hints = set(self._hints_of_role(tag, values.get("role", "")))
        names = values.get("class", "").split()
        if "-" in tag:
            names.append(tag)
        # Headings, terms and sections take their ids from their words: "cookies", "related-work".
        if tag not in ("dt", "h1", "h2", "h3", "h4", "h5", "h6") and "section" not in names:
            names.append(values.get("id", ""))
        names += [values.get(name, "") for name in ("data-testid", "data-framer-name")]
        if tag in ("nav", "aside") or "role" in values:
            names.append(values.get("aria-label", ""))
        for name in filter(None, names):
            hints.update(self._hints_of_name(name))
        if hides(attributes):
            hints.add(HIDDEN)
        if "aria-labelledby" in values or values.get("hidden") == "until-found":
            hints.add(FOLDED)
        return frozenset(hints)

    def _read_role(self, tag: str, role: str) -> list[str]:
        return [hint for hint, m in self._markup.items() if tag in m.tags or role in m.roles]

    def _read_name(self, name: str) -> list[str]:
        words = " ".join(_WORD.findall(_HASH.sub("", name))).lower()
        if _DESCRIBES.search(words) or "[" in name or ":" in name:  # the last two: utility classes
            return []
        return [hint for hint, pattern in self._patterns.items() if pattern.search(words)]


class PageStructure:
    def __init__(self, layout: Layout, reader: HintReader, active_rules: frozenset[str]) -> None:
        self._reader, self._active_rules = reader, active_rules
        self.url, self.blocks, self.regions = layout.url, layout.blocks, layout.regions
        self.link_lengths = layout.link_lengths
        self.is_link = [
            linked >= 0.7 * len(block.text) if block.text else bool(block.links)
            for block, linked in zip(self.blocks, layout.link_lengths, strict=True)
        ]
        """For each block, whether it is little else than links or buttons."""
        self._text = list(accumulate([len(block.text) for block in self.blocks], initial=0))
        self._linked = list(accumulate(layout.link_lengths, initial=0))
        self.hinted = _hinted_regions(layout.regions, reader)
        self._mains = [region for region, hints in self.hinted if MAIN in hints][:5]
        self._titles = [index for index, block in enumerate(self.blocks) if block.level == 1][:5]

    def label(self, indices: Iterable[int], rule: str) -> None:
        """Labels the blocks as chrome, if the rule is on. A block keeps its first label."""
        if rule in self._active_rules:
            for index in indices:
                block = self.blocks[index]
                if not block.pinned and not block.chrome:
                    self.blocks[index] = replace(block, chrome=rule)

    def blocks_in(self, region: Region) -> list[Block]:
        return self.blocks[region.start : region.end]

    def length(self, region: Region) -> int:
        return self._text[region.end] - self._text[region.start]

    def prose(self, start: int, end: int) -> int:
        """The characters outside links."""
        return self._text[end] - self._text[start] - self._linked[end] + self._linked[start]

    def link_density(self, region: Region) -> float:
        length = self.length(region)
        return 1 - self.prose(region.start, region.end) / length if length else 1

    def text(self, region: Region) -> str:
        return " ".join(block.text for block in self.blocks_in(region))

    def is_menu_item(self, index: int) -> bool:
        block = self.blocks[index]
        return (
            self.is_link[index]
            and word_count(block.text) <= _MOST_WORDS_IN_A_LABEL * max(len(block.links), 1)
            and not looks_like_notice(block)
            and not PRICE.search(block.text)
            and not self._is_notice(index)
        )

    def _is_notice(self, index: int) -> bool:
        """Whether a link reads as a notice, or the two next to it in its list do."""
        return (
            self._announces(index)
            or (self._announces(index + 1) and self._is_among_notices(index, index + 2))
            or (self._announces(index - 1) and self._is_among_notices(index, index - 2))
        )

    def _is_among_notices(self, index: int, far: int) -> bool:
        return (
            self._announces(far)
            and index in self._lists
            and self._lists[index] is self._lists.get(far)
        )

    def _announces(self, index: int) -> bool:
        if not (0 <= index < len(self.blocks) and self.is_link[index]):
            return False
        block = self.blocks[index]
        return announces(block.text, len(block.links))

    @cached_property
    def _lists(self) -> dict[int, Region | None]:
        return {region.start: region.parent for region in self.regions if region.tag == "li"}

    def is_a_tree(self, region: Region) -> bool:
        """Whether its lists go three deep, as a site's pages do and notices do not."""
        lists = {self._lists.get(index) for index in region.indices}
        return any(sum(a.tag == "li" for a in ancestors(x, 5)) > 1 for x in lists if x)

    def are_headlines(self, indices: list[int]) -> bool:
        """Whether links are, taken together, too wordy for a menu."""
        blocks = [self.blocks[index] for index in indices]
        words = sum(word_count(block.text) for block in blocks)
        return words >= 3.5 * sum(max(len(block.links), 1) for block in blocks)

    def is_label(self, index: int) -> bool:
        """A few words that state nothing: a menu's title, a button, a logo."""
        block = self.blocks[index]
        return (
            block.level != 1
            and block.kind is not BlockKind.ROW
            and word_count(block.text) <= 3
            and not re.search(r"[\d:!]|\.$", block.text)
        )

    def holds_main(self, region: Region) -> bool:
        return any(region.start <= m.start and m.end <= region.end for m in self._mains)

    def holds_title(self, region: Region) -> bool:
        """Whether every H1 of the page is in it."""
        return bool(self._titles) and all(region.start <= i < region.end for i in self._titles)

    def holds_main_or_title(self, region: Region) -> bool:
        return self.holds_main(region) or self.holds_title(region)

    def is_under_title(self, region: Region) -> bool:
        return bool(self._titles) and self._titles[-1] < region.start

    def follows_title(self, region: Region) -> bool:
        """Whether it is the first thing under an H1, and so what the page is about."""
        return region.start - 1 in self._titles

    def precedes_title(self, run: range) -> bool:
        return (
            bool(self._titles)
            and run.stop <= self._titles[-1]
            and (run.stop <= self._titles[0] or len(self._titles) == 2)
        )

    def title_text(self) -> str:
        return " ".join(self.blocks[index].text for index in self._titles)

    def prose_outside(self, region: Region) -> int:
        return self.prose(0, region.start) + self.prose(region.end, len(self.blocks))

    def has_most_words(self, region: Region) -> bool:
        return self.length(region) > 2 * self.prose_outside(region)

    def is_the_page(self, region: Region) -> bool:
        """Guards against a class on a wrapper, and against an element that was never closed."""
        return self.holds_main_or_title(region) or not self.prose_outside(region)

    def is_the_subject(self, region: Region) -> bool:
        """As `is_the_page`, or it has most of the page's words and sits where content does."""
        is_the_bulk = self.has_most_words(region) and self.follows_title(region)
        return is_the_bulk or self.is_the_page(region)

    def menu_items(self, region: Region) -> list[int]:
        return [index for index in region.indices if self.is_menu_item(index)]

    def has_many_like(self, region: Region) -> bool:
        return self._kinds[region.parent, slot_of(region.tag, region.attributes)] > 3

    def recurs_in_cards(self, region: Region) -> bool:
        """Whether the siblings of its parent have one like it."""
        return self._cousins[_place_in_card(region)] > 1

    @cached_property
    def _cousins(self) -> Counter[tuple[Region | None, str, str]]:
        places = {(region.parent, _place_in_card(region)) for region, _ in self.hinted}
        return Counter(place for _, place in places)

    def has_form(self, region: Region) -> bool:
        """Whether it holds a form, or is just within one."""
        return region in self._around_forms or any(a.tag == "form" for a in ancestors(region, 2))

    @cached_property
    def _kinds(self) -> Counter[tuple[Region | None, str]]:
        return Counter((r.parent, slot_of(r.tag, r.attributes)) for r, _ in self.hinted)

    @cached_property
    def _around_forms(self) -> set[Region]:
        forms = [region for region in self.regions if region.tag in ("form", "search")]
        return {around for form in forms for around in (form, *ancestors(form))}

    @cached_property
    def footer_end(self) -> int:
        """Where the site's footer ends. With none, or much prose after it, where the page does."""
        total = len(self.blocks)
        end = next((i for i in range(total, 0, -1) if self.blocks[i - 1].chrome == "footer"), total)
        return end if self.prose(end, total) < self.prose(0, end) / 2 else total

    def main_element(self) -> range | None:
        return self._mains[0].indices if self._mains else None

    def in_main(self, region: Region) -> bool:
        return any(m.start <= region.start and region.end <= m.end for m in self._mains)

    def outside_main(self, region: Region) -> bool:
        """Whether the page says where its content is, and this is elsewhere."""
        return bool(self._mains) and not self.in_main(region) and not self.holds_main(region)

    def in_article(self, region: Region) -> bool:
        return any(ARTICLE in self.hints_of(around) for around in ancestors(region))

    def in_navigation(self, region: Region) -> bool:
        """Whether it is, or is in, what the page itself declares to be navigation."""
        around = map(self.hints_of, chain([region], ancestors(region)))
        return any(LANDMARK in hints and "navigation" in hints for hints in around)

    def hints_of(self, region: Region) -> Hints:
        return self._reader.hints_of(region.tag, region.attributes)


def _place_in_card(region: Region) -> tuple[Region | None, str, str]:
    card = region.parent or region
    return card.parent, slot_of(card.tag, card.attributes), slot_of(region.tag, region.attributes)


def _hinted_regions(regions: list[Region], reader: HintReader) -> list[tuple[Region, Hints]]:
    """The elements that have hints, down to a limited depth: a page may leave hundreds open."""
    hinted = []
    ends: list[int] = []
    for region in regions:
        if not region.attributes and region.tag in _PLAIN_TAGS:
            continue
        if region.end > region.start and (hints := reader.hints_of(region.tag, region.attributes)):
            while ends and ends[-1] <= region.start:
                ends.pop()
            if len(ends) < _DEEPEST_HINT:
                ends.append(region.end)
                hinted.append((region, hints))
    return hinted


def ancestors(region: Region, most: int = 30) -> Iterator[Region]:
    parent = region.parent
    while parent and most:
        yield parent
        parent, most = parent.parent, most - 1
