"""Gives each icon and control that is in no block to the block that labels it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from watcher.content.html.layout import Region
from watcher.content.html.states import class_names
from watcher.records import Block, BlockKind

Wordless = tuple[Region, int, str]
"""Markup with no words, after the element that holds it and the index of the next block."""

_IN_A_STATE = re.compile(
    r' (?:(?:disabled|selected|checked)="|aria-(?:disabled|checked)="true)|<(?:progress|meter) '
)
_HAS_AN_ICON = re.compile(r"</(?:icon|i|em|b|svg)>")
# Its token is new at each fetch, and patching.py counts on that making no difference.
_HIDDEN_FIELD = re.compile(r'<input[^>]* type="hidden"[^>]*>')
_ICON_TAG = re.compile(r"div|[td]d|.*-")
_MOST_BLOCKS_AN_ICON = 4
_MOST_BLOCKS_A_CLASS = 8
# A longer list picks a day, a month or a country, and starts at today's or the visitor's.
_MOST_OPTIONS = 6


def attach_to_labels(blocks: list[Block], regions: list[Region], wordless: list[Wordless]) -> None:
    """Sets `beside` on the blocks."""
    beside: dict[int, str] = defaultdict(str)
    loose = [
        each for each in wordless if _IN_A_STATE.search(each[2]) or _HAS_AN_ICON.search(each[2])
    ]
    parents = {region.parent for region in regions} | {holder for holder, _, _ in wordless}
    for region in regions:
        if not region.attributes:
            continue
        if _IN_A_STATE.search(region.attributes):
            tag = _opening_tag(region)
            if region.end > region.start:
                beside[region.start] += tag
            else:
                loose.append((region, region.start, tag))
        elif region.end == region.start and region not in parents and _ICON_TAG.match(region.tag):
            loose.append((region, region.start, f"<icon{region.attributes}></icon>"))
    for index, markup in _labelled(loose):
        beside[index] += _HIDDEN_FIELD.sub("", markup)
    for index, markup in beside.items():
        if blocks[index].kind not in (BlockKind.ROW, BlockKind.CODE):
            blocks[index] = replace(blocks[index], beside=markup)


def attach_classes(blocks: list[Block], regions: list[Region]) -> None:
    """Sets `classes` on the blocks."""
    for region in regions:
        is_small = 0 < region.end - region.start <= _MOST_BLOCKS_A_CLASS and region.tag != "body"
        if is_small and region.attributes and (names := class_names(region.attributes)):
            at = region.start
            if not blocks[at].text:
                at = next((index for index in region.indices if blocks[index].text), at)
            blocks[at] = replace(blocks[at], classes=f"{blocks[at].classes} {names}".lstrip())


def _opening_tag(region: Region) -> str:
    attributes, parent = region.attributes, region.parent
    if region.tag == "option" and parent:
        parent = parent.parent if parent.tag == "optgroup" and parent.parent else parent
        if parent.end - parent.start > _MOST_OPTIONS:
            attributes = attributes.replace(' selected="', ' data-selected="')
    return f"<{region.tag}{attributes}>"


def _labelled(loose: list[Wordless]) -> Iterator[tuple[int, str]]:
    """The label is in the nearest element that has words, if that is small."""
    groups: dict[Region, list[tuple[int, str]]] = defaultdict(list)
    for holder, at, markup in loose:
        while holder.end <= holder.start and holder.parent:
            holder = holder.parent
        groups[holder].append((at, markup))
    for holder, found in groups.items():
        places = {at for at, _ in found}
        if not 0 < holder.end - holder.start <= _MOST_BLOCKS_AN_ICON * len(places):
            continue
        follows = holder.start not in places
        for at, markup in found:
            yield holder.start if len(places) == 1 else min(at - follows, holder.end - 1), markup
