"""Says which items of a list the edits add, edit or remove."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from watcher.content.items import ItemBlocks, find_items, link_texts
from watcher.diff.alignment import Pair
from watcher.diff.entries import date_of
from watcher.diff.item_titles import label_of, text_of_item, title_and_url
from watcher.diff.matching import Side
from watcher.diff.pushed_off import pushed_off
from watcher.diff.tickers import ticker_items
from watcher.noise.dates import has_date
from watcher.records import BlockKind, Edit, Format, Item

_LONGEST_GAP_IN_A_LIST = 2
_LEAST_LIKENESS = 60
_MOST_BLOCKS_WITHOUT_A_LINK = 8


def with_items(edits: Sequence[Edit], old: Side, new: Side, pairs: Iterable[Pair]) -> list[Edit]:
    """`pairs` are the blocks that compared equal."""
    before, after = (
        _Items(old, [e.positions[0] for e in edits]),
        _Items(new, [e.positions[1] for e in edits]),
    )
    if not (before.around or after.around):
        return [replace(e, items=found) if (found := ticker_items(e)) else e for e in edits]
    rewritten = ((i, j) for i, j in (e.positions for e in edits) if i is not None and j is not None)
    matched = _MatchedItems(before, after, {**dict(pairs), **dict(rewritten)})
    return [replace(edit, items=matched.of(edit)) for edit in edits]


class _Items:
    """Those of one document."""

    def __init__(self, side: Side, edited: Iterable[int | None]) -> None:
        self.side, self.all = side, find_items(side.document)
        self.edited = {index for index in edited if index is not None}
        self.around: dict[int, list[ItemBlocks]] = defaultdict(list)
        """For each edited block, the items that hold it, from the outermost on."""
        for item in self.all:
            for index in self.edited.intersection(item.indices):
                self.around[index].append(item)
        self._names: dict[ItemBlocks, tuple[str, str | None]] = {}
        self._lines: dict[ItemBlocks, Counter[str]] = {}

    @cached_property
    def lists(self) -> dict[ItemBlocks, list[ItemBlocks]]:
        """For each item, the items of its shape that stand in a row with it."""
        found: dict[ItemBlocks, list[ItemBlocks]] = {}
        latest: dict[str, list[ItemBlocks]] = {}
        for item in self.all:
            row = latest.get(item.shape)
            between = self.side.blocks[row[-1].indices.stop : item.indices.start] if row else ()
            if not row or len(between) > _LONGEST_GAP_IN_A_LIST or any(b.level for b in between):
                row = latest[item.shape] = []
            row.append(item)
            found[item] = row
        return found

    def name(self, item: ItemBlocks) -> tuple[str, str | None]:
        """Its title and address."""
        if item not in self._names:
            row = self.lists[item]
            if row[0] not in self._lines:
                texts = (
                    {*x.lines, *(label_of(t) for b in x.blocks for t in link_texts(b))} for x in row
                )
                self._lines[row[0]] = Counter(text for own in texts for text in own)
            self._names[item] = title_and_url(item, self._lines[row[0]])
        return self._names[item]

    def content(self, item: ItemBlocks) -> Hashable:
        return tuple(self.side.exact[item.indices.start : item.indices.stop])

    def masked_content(self, item: ItemBlocks) -> Hashable:
        """Without such noise as "Posted 2 days ago"."""
        return tuple(self.side.masked(index).key for index in item.indices)

    def has_edited_title(self, item: ItemBlocks) -> bool:
        title = self.name(item)[0].removesuffix("…")
        edited = (self.side.blocks[index] for index in self.edited.intersection(item.indices))
        return any(block.owner or title in block.text for block in edited)


class _MatchedItems:
    def __init__(self, before: _Items, after: _Items, partners: dict[int, int]) -> None:
        self._before, self._after, self._partners = before, after, partners
        self._now: dict[ItemBlocks, ItemBlocks] = {}
        self._was: dict[ItemBlocks, ItemBlocks] = {}
        self._made: dict[ItemBlocks, Item] = {}
        self._pushed: dict[ItemBlocks, set[ItemBlocks]] = {}
        self._match_by(lambda items, item: item.blocks[0].owner or items.content(item))
        if not after.side.document.is_data:
            self._match_by(_own_address)
            self._match_in_place()
            self._match_by(lambda items, item: items.name(item)[1] is None and items.name(item)[0])

    def _match_by(self, key: Callable[[_Items, ItemBlocks], Hashable]) -> None:
        waiting: dict[Hashable, deque[ItemBlocks]] = defaultdict(deque)
        for old in self._before.all:
            if old not in self._now and (found := key(self._before, old)):
                waiting[old.shape[:3], found].append(old)
        # Of two equal items, the one with no edit is the one that was there before.
        edited = self._after.edited
        for new in (
            sorted(self._after.all, key=lambda x: x.indices.start in edited) if waiting else ()
        ):
            if new not in self._was and (
                olds := waiting.get((new.shape[:3], key(self._after, new)))
            ):
                self._pair(olds.popleft(), new)

    def _match_in_place(self) -> None:
        from rapidfuzz.fuzz import ratio

        starting = {i: new for new in self._after.all if new not in self._was for i in new.indices}
        for old in self._before.all:
            partners = (self._partners.get(i, -1) for i in old.indices if old not in self._now)
            for new in filter(None, map(starting.get, partners)):
                (was, old_url), (now, url) = self._before.name(old), self._after.name(new)
                is_alike = was == now or (
                    not (old_url and url and old_url != url) and ratio(was, now) >= _LEAST_LIKENESS
                )
                if is_alike and new not in self._was:
                    self._pair(old, new)

    def _pair(self, old: ItemBlocks, new: ItemBlocks) -> None:
        self._now[old], self._was[new] = new, old

    def of(self, edit: Edit) -> tuple[Item, ...]:
        if entries := ticker_items(edit):
            return entries
        i, j = edit.positions
        old = _chosen(self._before, i, self._now) if edit.old else None
        new = _chosen(self._after, j, self._was) if edit.new else None
        found: list[Item] = []
        if old and old in self._now:
            found += self._edited(self._now[old], edit)
        elif old and self._before.has_edited_title(old):
            found.append(self._item("removed", self._before, old))
        if new and new not in self._was and self._after.has_edited_title(new):
            found.append(self._item("added", self._after, new))
        elif new:
            found += self._edited(new, edit)
        return tuple(dict.fromkeys(found))

    def _edited(self, new: ItemBlocks, edit: Edit) -> Iterator[Item]:
        """Nothing for an item that only lent a line, such as "Full time", to its new neighbour."""
        old = self._was.get(new)
        is_same = (
            old is not None
            and self._before.masked_content(old) == self._after.masked_content(new)
            and self._before.side.heading(old.indices.start)
            == self._after.side.heading(new.indices.start)
        )
        if not is_same or (edit.old and edit.new and edit.positions[1] in new.indices):
            yield self._item("edited", self._after, new)

    def _item(
        self, kind: Literal["added", "edited", "removed"], items: _Items, item: ItemBlocks
    ) -> Item:
        if item not in self._made:
            is_pushed = kind == "removed" and item in self._pushed_off_its_list(item)
            self._made[item] = Item(kind, *items.name(item), text_of_item(item), is_pushed)
        return self._made[item]

    def _pushed_off_its_list(self, item: ItemBlocks) -> set[ItemBlocks]:
        olds = self._before.lists[item]
        document = self._after.side.document
        if document.format is Format.CALENDAR:
            return set()  # An event leaves because it is over, or because it is called off.
        if olds[0] not in self._pushed:
            news = self._list_now(olds)
            ends = [olds[0], olds[-1]]
            is_log = all(
                x.blocks[0].owner or self._before.name(x)[1] or any(map(has_date, x.lines))
                for x in ends
            )
            stayed = set(map(self._now.get, olds)).intersection(news)
            found = pushed_off(
                [self._now.get(x) in stayed for x in olds],
                [x in stayed for x in news],
                [date_of(x.blocks) if document.has_entries else text_of_item(x) for x in news],
                is_log=is_log,
            )
            self._pushed[olds[0]] = {olds[index] for index in found}
        return self._pushed[olds[0]]

    def _list_now(self, olds: list[ItemBlocks]) -> list[ItemBlocks]:
        """The list with one of these items, or else the one that took their place."""
        if stayed := next(filter(None, map(self._now.get, olds)), None):
            return self._after.lists[stayed]
        places = (self._partners.get(i) for old in olds for i in old.indices)
        near = (x for j in places if j is not None for x in self._after.around.get(j, ()))
        return next((self._after.lists[x] for x in near if x.shape == olds[0].shape), [])


def _own_address(items: _Items, item: ItemBlocks) -> str | None:
    """Not one that its neighbour has too."""
    url = items.name(item)[1]
    neighbours = (x for x in items.lists[item][:3] if x is not item)
    return None if any(items.name(each)[1] == url for each in neighbours) else url


def _chosen(
    items: _Items, index: int | None, matched: dict[ItemBlocks, ItemBlocks]
) -> ItemBlocks | None:
    """Of nested items, one that came or went whole, else the first with a link, else the last."""
    around = items.around.get(-1 if index is None else index)
    if not around:
        return None
    for item in around:
        is_whole = item not in matched and items.has_edited_title(item)
        if is_whole and (item is around[0] or _has_linked_title(items, item)):
            return item
    for item in around:
        is_whole = item not in matched and items.has_edited_title(item)
        if is_whole or (not item.blocks[0].owner and _has_linked_title(items, item)):
            return item
    is_section = len(around[-1].blocks) > _MOST_BLOCKS_WITHOUT_A_LINK
    return None if is_section and not around[-1].blocks[0].owner else around[-1]


def _has_linked_title(items: _Items, item: ItemBlocks) -> bool:
    """A heading over a list of links is no title of theirs."""
    title = items.name(item)[0].removesuffix("…")
    is_list = any(block.kind is BlockKind.ITEM and block.links for block in item.blocks[1:])
    is_linked = any(title in block.text for block in item.blocks if block.links)
    return is_linked or (items.name(item)[1] is not None and not is_list)
