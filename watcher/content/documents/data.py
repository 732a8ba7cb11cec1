"""A tree of data as blocks: a line for each member, tied to the record that it belongs to."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeGuard

from watcher.content.documents.json_text import canonical_json
from watcher.errors import TooLargeError
from watcher.records import Block, BlockKind, Document, Format

MAX_BLOCKS = 3_000_000
MAX_CHARACTERS = 100_000_000

IDS = ("guid", "id", "uuid", "slug", "sku")
NAMES = ("title", "name", "label", "key")
ADDRESSES = ("link", "url", "loc")
_WORDS = re.compile(r"[^\W\d](?!.*\d[^\W\d]).{0,59}")
_VALUES_A_LINE = 20
_LONGEST_STEP = 80
_LONGEST_PATH = 8
# These two stand among the lines, around each record of a list.
_OPEN, _CLOSE = Block(BlockKind.CODE, ""), Block(BlockKind.CODE, "")


@dataclass(frozen=True)
class _Position:
    path: tuple[str, ...] = ()
    owner: str = "$"

    def within(self, shown: str, identity: object) -> _Position:
        shown = " ".join(shown[:_LONGEST_STEP].encode(errors="replace").decode().split())
        owner = hashlib.sha256(ascii((self.owner, identity)).encode()).hexdigest()[:16]
        return _Position((*self.path, shown)[-_LONGEST_PATH:], owner)

    def line(self, key: str, value: object) -> Block:
        name = _name(key)
        text = f"{name}{': ' * bool(name)}{canonical_json(value, indent=None)}"
        return Block(BlockKind.CODE, text, slot=name, path=self.path, owner=self.owner)


@lru_cache(maxsize=1024)
def _name(key: str) -> str:
    return canonical_json(key, indent=None)[1:-1]


def check_size(*, blocks: int = 0, characters: int = 0) -> None:
    if blocks > MAX_BLOCKS:
        raise TooLargeError(f"the file is over the limit of {MAX_BLOCKS:,} lines or members")
    if characters > MAX_CHARACTERS:
        raise TooLargeError(f"the file is over the limit of {MAX_CHARACTERS:,} characters")


def data_document(value: object, form: Format) -> Document:
    """Raises TooLargeError."""
    check_size(blocks=_count_members(value))
    place = _Position()
    lines = _record(value, place) if isinstance(value, dict) else _member("", value, place)
    blocks: list[Block] = []
    cards, starts, characters = [], [], 0
    for block in lines:
        if block is _OPEN:
            starts.append(len(blocks))
        elif block is _CLOSE:
            cards.append((starts.pop(), len(blocks)))
        else:
            blocks.append(block)
        # A long key is repeated on the line of each item in its list.
        characters += len(block.text)
        if characters > MAX_CHARACTERS:
            check_size(characters=characters)
    cards.sort(key=lambda card: (card[0], -card[1]))
    return Document(format=form, blocks=tuple(blocks), cards=tuple(cards))


def _count_members(value: object) -> int:
    """Counts far quicker than the blocks are made, and stops once past the limit."""
    count, waiting = 0, [value]
    while waiting and count <= MAX_BLOCKS:
        holder = waiting.pop()
        if _is_row(holder) and not all(isinstance(item, str) for item in holder):
            count += len(holder) // _VALUES_A_LINE
        elif isinstance(holder, dict | list):
            items = holder.values() if isinstance(holder, dict) else holder
            count += len(items)
            waiting += [item for item in items if type(item) in (dict, list)]
    return count


def _record(record: Mapping[str, object], place: _Position) -> Iterator[Block]:
    if not record:
        yield place.line("", {})
    for key in sorted(record, key=lambda key: (_holds_records(record[key]), key not in NAMES, key)):
        yield from _member(key, record[key], place)


def _holds_records(value: object) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict) for item in value)
    return isinstance(value, dict)


def _member(key: str, value: object, place: _Position) -> Iterator[Block]:
    if isinstance(value, dict):
        yield from _record(value, place.within(key, key))
    elif not isinstance(value, list) or not value:
        yield place.line(key, value)
    elif all(isinstance(item, str) for item in value):
        yield from (place.line(key, item) for item in value)
    elif _is_row(value):
        yield from _row(key, value, place)
    else:
        yield from _items(key, value, place)


def _is_row(value: object) -> TypeGuard[list[object]]:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _row(key: str, values: list[object], place: _Position) -> Iterator[Block]:
    """The order of numbers matters, so they share a line and cannot count as moved blocks."""
    if len(values) <= _VALUES_A_LINE:
        yield place.line(key, values)
        return
    for start in range(0, len(values), _VALUES_A_LINE):
        yield place.line(f"{key}[{start}…]", values[start : start + _VALUES_A_LINE])


def _items(key: str, items: list[object], place: _Position) -> Iterator[Block]:
    unique = _unique_member([item for item in items if isinstance(item, dict)])
    seen: Counter[str] = Counter()
    for position, item in enumerate(items):
        if isinstance(item, dict):
            identity = _first(item, (*IDS, *ADDRESSES, *NAMES)) or str(item.get(unique, ""))
            shown = record_name(key, item, position, identity)
            seen[identity] += 1
            yield _OPEN
            yield from _record(item, place.within(shown, (key, identity, seen[identity])))
            yield _CLOSE
        elif isinstance(item, list) and not _is_row(item):
            yield from _items("", item, place.within(f"{key}[{position}]", (key, position)))
        else:
            yield place.line(key, item)


def record_name(key: str, record: Mapping[str, object], position: int, identity: str = "") -> str:
    """How a record of the list `key` is shown in a path."""
    name = _first(record, NAMES) or identity or _first(record, (*IDS, *ADDRESSES))
    return f"{key}{': ' * bool(key)}{name}" if name else f"{key}[{position}]"


def _first(record: Mapping[str, object], keys: tuple[str, ...]) -> str:
    """The first of these members that the record has, be it an XML attribute or element."""
    members = {key.lstrip("@_").lower(): value for key, value in record.items()}
    for key in keys:
        value = members.get(key)
        value = value.get("#text") if isinstance(value, dict) else value
        if isinstance(value, str | int) and value != "":
            return str(value)
    return ""


def _unique_member(records: list[dict[str, object]]) -> str:
    """For records with no id or name: a member whose words are different in each."""
    for key in sorted(records[0]) if len(records) > 1 else ():
        values = (record.get(key) for record in records)
        are_words = all(isinstance(value, str) and _WORDS.fullmatch(value) for value in values)
        if are_words and len({record[key] for record in records}) == len(records):
            return key
    return ""
