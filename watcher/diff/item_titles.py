"""An item's title, address and text."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from watcher.content.documents.data import ADDRESSES, NAMES
from watcher.content.items import ItemBlocks, link_texts
from watcher.noise.dates import find_dates
from watcher.noise.phrases import word_count
from watcher.records import CELL_SEPARATOR, Block, BlockKind
from watcher.text import shortened

LONGEST_TITLE = 200
LONGEST_TEXT = 1000
_FILE_SIZE = re.compile(r"\d[\d.,]* ?[kKMG]i?[Bbo]\b")


def title_and_url(item: ItemBlocks, in_its_list: Counter[str]) -> tuple[str, str | None]:
    """`in_its_list` counts the lines and link texts of all the items of the list."""
    if item.blocks[0].owner:
        return _of_a_record(item.blocks)
    blocks = [block for block in item.blocks if not block.chrome]
    links = [each for b in blocks for each in zip(link_texts(b), b.links, strict=False)]
    heading = next((block for block in blocks if block.level), None)
    # "Read more" and "Download" are in every item, and name none.
    named = [
        (text, url) for text, url in links if _has_words(text) and in_its_list[label_of(text)] < 2
    ]
    lines = [line for line in item.lines if _has_words(line)]
    own = [line for line in lines if in_its_list[line] < 2] or lines or item.lines or [""]
    text, url = max(named, key=lambda link: word_count(link[0]), default=("", None))
    is_in_a_line, is_a_line = text in own[0], len(blocks) > 1 and text in own[:2]
    is_long = word_count(label_of(text)) > 2
    if heading:
        title, url = heading.text, next(iter(heading.links), url)
    elif len(text) > 0.3 * len(own[0]) if is_in_a_line else is_long or is_a_line:
        title = text
    else:
        title = own[0]
    return shortened(title, LONGEST_TITLE), url or next((x for b in blocks for x in b.links), None)


def label_of(link_text: str) -> str:
    """Without a file's size, which makes each "Download (205 KB)" look like a name."""
    return _FILE_SIZE.sub("", link_text)


def text_of_item(item: ItemBlocks) -> str:
    first = item.blocks[0]
    if first.owner and first.kind is BlockKind.CODE:
        return shortened("\n".join(f"{b.slot}: {_value(b)}" for b in item.blocks), LONGEST_TEXT)
    separator = CELL_SEPARATOR if first.kind is BlockKind.ROW else "\n"
    return shortened(separator.join(item.lines), LONGEST_TEXT)


def _has_words(text: str) -> bool:
    """Other than a date."""
    for start, end in reversed(find_dates(text)):
        text = text[:start] + text[end:]
    return re.search(r"[^\W\d_]{2}", text) is not None


def _of_a_record(blocks: Sequence[Block]) -> tuple[str, str | None]:
    first = blocks[0]
    if first.kind is not BlockKind.CODE:
        return "".join(first.path[-1:]), next((x for b in blocks for x in b.links), None)
    outer = [block for block in blocks if block.owner == first.owner]
    members = {block.slot.lstrip("@_").lower(): _value(block) for block in reversed(outer)}
    values = [_value(block) for block in outer]
    addresses = [*(members.get(name, "") for name in ADDRESSES), *values]
    url = next((each for each in addresses if re.match(r"https?://\S+$", each)), None)
    named = (v for name in NAMES for key, v in members.items() if v and key.endswith(name))
    worded = (value for value in values if " " in value and _has_words(value))
    title = next((members[name] for name in NAMES if members.get(name)), "")
    title = title or next(named, "") or next(worded, "") or "".join(first.path[-1:])
    return shortened(" ".join(title.split()), LONGEST_TITLE), url


def _value(member: Block) -> str:
    """A string without its quotes and escapes."""
    written = member.text.removeprefix(f"{member.slot}: ")
    with suppress(ValueError):
        return str(json.loads(written)) if written.startswith('"') else written
    return written
