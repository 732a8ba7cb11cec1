"""Puts the blocks of a frame or a picture into the page that shows it."""

from msgspec.structs import replace

from watcher.records import Block, Document

_LOWEST_HEADING = 6


def with_embedded(page: Document, url: str, part: Document) -> Document:
    """The blocks follow the one that has the address. In a frameset there is none: they go last."""
    place = (
        next((i for i, b in enumerate(page.blocks) if url in b.images), len(page.blocks) - 1) + 1
    )
    earlier, count = page.blocks[:place], len(part.blocks)
    host = earlier[-1] if earlier and url in earlier[-1].images else None
    level = next((block.level for block in reversed(earlier) if block.level and host), 1)

    def moved(start: int, stop: int) -> tuple[int, int]:
        return start + count * (start >= place), stop + count * (stop >= place)

    cards = [moved(*card) for card in page.cards] + [(a + place, b + place) for a, b in part.cards]
    numbered = [
        *(tuple((i + count * (i >= place), n) for i, n in each) for each in page.numbered),
        *(tuple((i + place, n) for i, n in each) for each in part.numbered),
    ]
    return replace(
        page,
        blocks=(*earlier, *(_within(b, host, level) for b in part.blocks), *page.blocks[place:]),
        links=tuple(dict.fromkeys((*page.links, *part.links))),
        cards=tuple(sorted(cards, key=lambda card: (card[0], -card[1]))),
        numbered=tuple(numbered),
        main_text=moved(*page.main_text) if page.main_text and host else None,
        facts=page.facts or part.facts,
        is_patched=page.is_patched or part.is_patched,
    )


def _within(block: Block, host: Block | None, level: int) -> Block:
    """A frame's headings rank below the one that it stands under. In a footer, it is footer."""
    chrome = block.chrome or (host.chrome if host else "")
    return replace(
        block, chrome=chrome, level=block.level and min(block.level + level, _LOWEST_HEADING)
    )
