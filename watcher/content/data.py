"""A tree of data as blocks: a line for each member, tied to the record that it belongs to."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from watcher.content.document import Block, BlockKind
from watcher.content.json_text import canonical_json
from watcher.content.opaque import TooLargeError

MAX_BLOCKS = 100_000
MAX_CHARACTERS = 8_000_000

IDS = ("guid", "id", "uuid", "slug", "sku")
_NAMES = ("title", "name", "label", "key")
_ADDRESSES = ("link", "url", "loc")
_WORDS = re.compile(r"[^\W\d](?!.*\d[^\W\d]).{0,59}")
_VALUES_A_LINE = 20
_LONGEST_STEP = 80
_LONGEST_PATH = 8


@dataclass(frozen=True)
class _Place:
    path: tuple[str, ...] = ()
    owner: str = "$"

    def within(self, shown: str, identity: object) -> _Place:
        shown = " ".join(shown[:_LONGEST_STEP].encode(errors="replace").decode().split())
        owner = hashlib.sha256(ascii((self.owner, identity)).encode()).hexdigest()[:16]
        return _Place((*self.path, shown)[-_LONGEST_PATH:], owner)

    def line(self, key: str, value: object) -> Block:
        name = canonical_json(key, indent=None)[1:-1]
        text = f"{name}{': ' * bool(name)}{canonical_json(value, indent=None)}"
        return Block(BlockKind.CODE, text, slot=name, path=self.path, owner=self.owner)


def data_blocks(value: object) -> list[Block]:
    """Raises TooLargeError."""
    place = _Place()
    lines = _record(value, place) if isinstance(value, dict) else _member("", value, place)
    blocks, room = [], MAX_CHARACTERS
    for block in lines:
        blocks.append(block)
        room -= len(block.text) + sum(map(len, block.path)) // _LONGEST_PATH
        if room < 0 or len(blocks) > MAX_BLOCKS:
            raise TooLargeError
    return blocks


def _record(record: Mapping[str, object], place: _Place) -> Iterator[Block]:
    if not record:
        yield place.line("", {})
    for key in sorted(
        record, key=lambda key: (_holds_records(record[key]), key not in _NAMES, key)
    ):
        yield from _member(key, record[key], place)


def _holds_records(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) for item in items)


def _member(key: str, value: object, place: _Place) -> Iterator[Block]:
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


def _is_row(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _row(key: str, values: list[object], place: _Place) -> Iterator[Block]:
    """A number means what its position says, so these are never taken to have only moved."""
    if len(values) <= _VALUES_A_LINE:
        yield place.line(key, values)
        return
    for start in range(0, len(values), _VALUES_A_LINE):
        yield place.line(f"{key}[{start}…]", values[start : start + _VALUES_A_LINE])


def _items(key: str, items: list[object], place: _Place) -> Iterator[Block]:
    telling = _telling_member([item for item in items if isinstance(item, dict)])
    seen: Counter[str] = Counter()
    for position, item in enumerate(items):
        if isinstance(item, dict):
            identity = _first(item, (*IDS, *_ADDRESSES, *_NAMES)) or str(item.get(telling, ""))
            name = _first(item, _NAMES) or identity
            shown = f"{key}{': ' * bool(key)}{name}" if name else f"{key}[{position}]"
            seen[identity] += 1
            yield from _record(item, place.within(shown, (key, identity, seen[identity])))
        elif isinstance(item, list) and not _is_row(item):
            yield from _items("", item, place.within(f"{key}[{position}]", (key, position)))
        else:
            yield place.line(key, item)


def _first(record: Mapping[str, object], keys: tuple[str, ...]) -> str:
    """The first of these members that the record has, be it an XML attribute or element."""
    members = {key.lstrip("@_").lower(): value for key, value in record.items()}
    for key in keys:
        value = members.get(key)
        value = value.get("#text") if isinstance(value, dict) else value
        if isinstance(value, str | int) and value != "":
            return str(value)
    return ""


def _telling_member(records: list[dict[str, object]]) -> str:
    """For records with no id or name: a member whose words are different in each."""
    for key in sorted(records[0]) if len(records) > 1 else ():
        values = (record.get(key) for record in records)
        if all(isinstance(value, str) and _WORDS.fullmatch(value) for value in values) and len(
            {record[key] for record in records}
        ) == len(records):
            return key
    return ""
