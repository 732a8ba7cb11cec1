"""Finds what a short block refers to. "Open" under "Room 2" has that heading as its owner."""

import re
from collections import Counter

from watcher.content.patterns import caseless
from watcher.noise.phrases import word_count
from watcher.records import Block, BlockKind, Document

_STATUS = caseless(
    r"open|closed|yes|no|full|free|(?:un|not )?available|sold out|(?:in|out of) stock|up|down"
    r"|on|off|online|offline|(?:in)?active|pass(?:ed)?|fail(?:ed)?|approved|rejected|pending|cancell?ed"
    r"|operational|delayed|on time|booked|true|false|geöffnet|offen|geschlossen|ja|nein|ouverte?"
    r"|fermée?|oui|non|abiert[oa]|cerrad[oa]|s[íì]|apert[oa]|chius[oa]|gesloten|[^\w\s]{1,2}"
)
_NUMBER = re.compile(r"\W{0,3}(?:[A-Z]{3} ?)?\d.*")
_SETTING = re.compile(r"([^:=]{1,30})[:=].{1,40}")


def find_owners(document: Document) -> list[tuple[int, ...]]:
    """For each block, the blocks that say what it is about. A paragraph needs none."""
    blocks = document.blocks
    counts = Counter(block.text for block in blocks if not block.chrome)
    sections = _sections(document)
    cards = _card_labels(document, counts)
    labels = _labels(blocks)
    owners: list[tuple[int, ...]] = []
    for index, block in enumerate(blocks):
        if block.chrome or not _needs_owner(block):
            owners.append(())
            continue
        start, card = cards.get(index, (0, -1))
        label = labels.get(index, -1)
        # What stands above its card's heading is not under the heading before that.
        section = sections[card] if card > index and blocks[card].level else sections[index]
        owners.append(tuple(i for i in (section, card, label if label >= start else -1) if i >= 0))
    return owners


def _needs_owner(block: Block) -> bool:
    if block.kind in (BlockKind.ROW, BlockKind.HEADING):
        return True
    words = word_count(block.text)
    if re.search(r"\d", block.text) or block.kind is BlockKind.ITEM:
        return words <= 14
    return words <= (4 if block.text.endswith((".", "。")) else 8)


def _sections(document: Document) -> list[int]:
    """The heading over each block. A heading in a card reaches only to the card's end."""
    total = len(document.blocks)
    reach = [total] * total
    for start, end in document.cards:
        reach[start:end] = [end] * (end - start)
    sections = []
    open_headings: list[int] = []
    for index, block in enumerate(document.blocks):
        level = block.level if block.level and not block.chrome else 7
        while open_headings and (
            reach[open_headings[-1]] <= index or document.blocks[open_headings[-1]].level >= level
        ):
            open_headings.pop()
        sections.append(open_headings[-1] if open_headings else -1)
        if level < 7:
            open_headings.append(index)
    return sections


def _card_labels(document: Document, counts: Counter[str]) -> dict[int, tuple[int, int]]:
    """The start of the innermost card around each block, and the other block that names it."""
    blocks = document.blocks
    labels = {}
    for start, end in document.cards:
        inside = [index for index in range(start, end) if not blocks[index].chrome]
        names = [i for i in inside if blocks[i].level] or [
            i for i in inside if counts[blocks[i].text] == 1 and not _is_value(blocks[i].text)
        ]
        if names:
            labels.update({index: (start, names[0]) for index in inside if index != names[0]})
    return labels


def _labels(blocks: tuple[Block, ...]) -> dict[int, int]:
    """The term over a definition, the "Label:" over a list, or the name before a bare value."""
    names = Counter(m[1] for block in blocks if (m := _SETTING.fullmatch(block.text)))
    labels = {}
    term = introduction = name = -1
    for index, block in enumerate(blocks):
        tag = block.slot.partition(".")[0]
        setting = _SETTING.fullmatch(block.text)
        is_value = block.kind is not BlockKind.ROW and (
            _is_value(block.text) or (setting is not None and names[setting[1]] > 1)
        )
        if introduction >= 0 and block.slot != blocks[introduction + 1].slot:
            introduction = -1
        if tag == "dd":
            labels[index] = term
        elif is_value and block.kind is not BlockKind.ITEM and not block.level:
            labels[index] = name
        elif block.text.endswith(":"):
            introduction = index
        elif not block.level:
            labels[index] = introduction
        term = index if tag == "dt" else term
        name = name if is_value and not block.level else index
    return labels


def _is_value(text: str) -> bool:
    return word_count(text) <= 4 and bool(_NUMBER.fullmatch(text) or _STATUS.fullmatch(text))
