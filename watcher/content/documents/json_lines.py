"""The path of each line in a target's value, where that is indented JSON."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from watcher.content.documents.data import record_name

_MEMBER = re.compile(r'(?:"((?:[^"\\]|\\.)*+)": )?(.*?),?')
_LONGEST_NAME = 80


@dataclass
class _Holder:
    """An object or an array."""

    parent: "_Holder | None"
    key: str
    position: int | None = None
    """Its place in an array."""
    is_array: bool = False
    members: dict[str, object] = field(default_factory=dict)
    size: int = 0
    path: tuple[str, ...] = ()


def line_paths(lines: Sequence[str]) -> list[tuple[str, ...]]:
    """Named as the records of a JSON page are. In any other text, every path is empty.

    >>> line_paths(["[", " {", '  "name": "Pro",', '  "price": 5', " }", "]"])[3]
    ('Pro',)
    """
    if not lines or lines[0] not in ("{", "["):
        return [()] * len(lines)
    # A selector may match several values, which follow each other.
    has_several = sum(line in ("{", "[") for line in lines) > 1
    top = holder = _Holder(None, "", is_array=has_several)
    holders, owners = [], []
    for line in lines:
        member = _MEMBER.fullmatch(line.strip())
        key, value = member.groups("") if member else ("", "")
        if value in ("}", "]"):
            owners.append(holder)
            holder = holder.parent or top
            continue
        holder.size += 1
        if value in ("{", "["):
            position = holder.size - 1 if holder.is_array else None
            holder = _Holder(holder, key or holder.key, position, is_array=value == "[")
            holders.append(holder)
        elif value != "null":
            holder.members[key] = value.removeprefix('"').removesuffix('"')
        owners.append(holder)
    for each in holders:
        each.path = _path(each)
    return [owner.path for owner in owners]


def _path(holder: _Holder) -> tuple[str, ...]:
    assert holder.parent
    above = holder.parent.path
    if holder.position is None:
        return (*above, holder.key[:_LONGEST_NAME]) if holder.key else above
    # An item's name holds the key of its array.
    above = above[:-1] if holder.key and holder.parent.position is None else above
    return (*above, record_name(holder.key, holder.members, holder.position)[:_LONGEST_NAME])
