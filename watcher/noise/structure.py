"""Measurements of a page that the chrome rules weigh."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, chain

from watcher.content.html.layout import Layout, Region, slot_of
from watcher.noise.element_hints import ARTICLE, LANDMARK, MAIN, HintReader, Hints
from watcher.noise.phrases import PRICE, announces, looks_like_notice, word_count
from watcher.records import BlockKind

_MOST_WORDS_IN_A_LABEL = 5
_DEEPEST_HINT = 40
_PLAIN_TAGS = frozenset(("p", "li", "ul", "div", "dd", "tr", "td", "pre"))


class PageStructure:
    def __init__(self, layout: Layout, reader: HintReader) -> None:
        self._reader = reader
        self.blocks = layout.blocks
        self._regions = layout.regions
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

    def length(self, region: Region) -> int:
        return self._text[region.end] - self._text[region.start]

    def prose(self, start: int, end: int) -> int:
        """The characters outside links."""
        return self._text[end] - self._text[start] - self._linked[end] + self._linked[start]

    def link_density(self, region: Region) -> float:
        length = self.length(region)
        return 1 - self.prose(region.start, region.end) / length if length else 1

    def text(self, region: Region) -> str:
        return " ".join(block.text for block in self.blocks[region.start : region.end])

    def is_menu_item(self, index: int) -> bool:
        return self.is_link[index] and self._is_short_link(index) and not self.is_notice(index)

    def _is_short_link(self, index: int) -> bool:
        block = self.blocks[index]
        return (
            word_count(block.text) <= _MOST_WORDS_IN_A_LABEL * max(len(block.links), 1)
            and not looks_like_notice(block)
            and not PRICE.search(block.text)
        )

    def is_notice(self, index: int) -> bool:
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
        return {region.start: region.parent for region in self._regions if region.tag == "li"}

    def is_a_tree(self, region: Region) -> bool:
        """Whether its lists go three deep, as a site's pages do and notices do not."""
        lists = {self._lists.get(index) for index in range(region.start, region.end)}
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
        return self.holds_main(region) or self.holds_title(region) or not self.prose_outside(region)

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
        forms = [region for region in self._regions if region.tag in ("form", "search")]
        return {around for form in forms for around in (form, *ancestors(form))}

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
    """The elements whose names say something. Those left open by the hundred say nothing new."""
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
