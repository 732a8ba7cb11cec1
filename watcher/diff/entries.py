"""Decides which entries of two feeds or calendars are the same, and what time alone did to them."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from msgspec.structs import replace

from watcher.content.documents.entries import PUBLISHED, UPDATED, WHEN, period_of
from watcher.noise.time_rules import Times
from watcher.records import Block, Document, Format

BUILD_DATE, PAST_EVENT = "build-date", "past-event"

_DAY = timedelta(days=1)

Card = Sequence[Block]


def with_same_owners(before: Document, after: Document, times: Times | None) -> Document:
    """`before`, with each entry under the identity that it has in `after`.

    Some generators make new ids at each build, or number their entries. So equal content counts
    for more than an equal id, and ids count only where they are seen to last.
    """
    if not (before.has_entries and after.has_entries):
        return before
    olds, news = ({c[0].owner: c for c in _cards(each)} for each in (before, after))
    same: dict[str, str] = {}

    def match(key: Callable[[Card], Hashable], *, if_unique: bool = False) -> None:
        waiting, taken = defaultdict[Hashable, deque[str]](deque), set(same.values())
        counts = [Counter(map(key, side.values())) for side in (olds, news) if if_unique]
        for owner, card in news.items():
            if owner not in taken:
                waiting[key(card)].append(owner)
        for owner, card in olds.items():
            found = None if owner in same else key(card)
            is_clear = not if_unique or not (times and _is_over(card, times[1]))
            if found and waiting[found] and is_clear and all(n[found] == 1 for n in counts):
                same[owner] = waiting[found].popleft()

    match(lambda card: (card[0].owner, _content(card)))
    kept = len(same)
    match(_content)
    ids_last = 2 * kept >= len(same) and not olds.keys().isdisjoint(news)
    if ids_last:
        match(lambda card: card[0].owner)
    else:
        match(_undated)
        match(lambda card: card[0].links, if_unique=True)
    # An event's id is often made from its time, and changes when it moves.
    if not ids_last or after.format is Format.CALENDAR:
        match(lambda card: card[0].text, if_unique=True)
    renamed = {
        old: new for old in olds if (new := same.get(old, f"{old}-" if old in news else old)) != old
    }
    blocks = (
        replace(b, owner=renamed[b.owner]) if b.owner in renamed else b for b in before.blocks
    )
    return replace(before, blocks=tuple(blocks))


def date_of(entry: Card) -> str:
    """The dates in its text say nothing of an entry's age."""
    return next((block.text for block in entry if block.slot in (PUBLISHED, UPDATED)), "")


def _cards(document: Document) -> list[Card]:
    return [document.blocks[start:end] for start, end in document.cards]


def _content(card: Card) -> Hashable:
    return tuple((block.text, block.links) for block in card)


def _undated(card: Card) -> Hashable:
    return tuple(block.text for block in card if block.slot not in (PUBLISHED, UPDATED))


def _is_over(blocks: Card, now: datetime) -> bool:
    """A calendar may drop a short event as soon as it begins."""
    periods = [p for b in blocks if b.slot not in (PUBLISHED, UPDATED) and (p := period_of(b))]
    return bool(periods) and all(
        (start if end - start < _DAY else end) <= now for start, end in periods
    )


class EntryDates:
    """The rules for the dates in two feeds or calendars whose entries have the same owners."""

    def __init__(self, before: Document, after: Document, times: Times | None) -> None:
        self._before, self._after, self._now = before, after, times[1] if times else None

    def rule_between(self, old: Block, new: Block) -> str | None:
        if period_of(old) == period_of(new) and period_of(new) and old.slot in (PUBLISHED, WHEN):
            return "same-day"
        if new.slot == UPDATED and self._after.format is Format.FEED:
            return "update-stamp"
        return BUILD_DATE if new.slot == PUBLISHED and new.owner in self._restamped else None

    def rule_for_removed(self, old: Block) -> str | None:
        if self._now is None or self._before.format is not Format.CALENDAR:
            return None
        is_past_date = old.owner in self._remaining and _is_over([old], self._now)
        return PAST_EVENT if is_past_date or old.owner in self._dropped else None

    @cached_property
    def _remaining(self) -> set[str]:
        return {block.owner for block in self._after.blocks}

    @cached_property
    def _dropped(self) -> set[str]:
        gone = (card for card in _cards(self._before) if card[0].owner not in self._remaining)
        return {card[0].owner for card in gone if self._now and _is_over(card, self._now)}

    @cached_property
    def _restamped(self) -> set[str]:
        """Those whose dates all changed, or changed to one time, and are not in the future."""
        was, now = (
            {block.owner: block for block in each.blocks if block.slot == PUBLISHED}
            for each in (self._before, self._after)
        )
        both = was.keys() & now.keys()
        changed = [now[owner] for owner in both if was[owner].text != now[owner].text]
        counts = Counter(block.text for block in changed)
        return {
            block.owner
            for block in changed
            if len(changed) == len(both) or counts[block.text] > 1
            if not (self._now and (period := period_of(block)) and period[0] > self._now + _DAY)
        }
