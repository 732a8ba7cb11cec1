"""Compares two documents block by block."""

import dataclasses
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from watcher.content.documents.entries import period_of
from watcher.content.formats import reread
from watcher.content.html.inline import as_shown
from watcher.diff.alignment import Pair, find_alike, gaps, pair_up
from watcher.diff.entries import EntryDates, with_same_owners
from watcher.diff.facts import with_facts
from watcher.diff.items import with_items
from watcher.diff.links import PageLinks
from watcher.diff.masked_edits import with_masked_edits
from watcher.diff.matching import Gap, Matcher, Side
from watcher.diff.serials import SERIAL_NUMBER, without_serials
from watcher.diff.states import restate
from watcher.noise.expiry import (
    EXPIRED_BADGE,
    ROLLING_DAYS,
    is_badge,
    leading_date,
    with_rolling_days,
    without_badge,
)
from watcher.noise.masked import LONGEST_LABEL
from watcher.noise.masks import mask_block, rule_between
from watcher.noise.rules import Rules
from watcher.noise.time_rules import TIME_RULES, RewrittenBlock, Step, Times, has_aged, stamp_days
from watcher.records import (
    ANCHOR_LENGTH,
    Block,
    Difference,
    Document,
    Edit,
    Format,
    HeldBack,
    first_h1,
)

Rewrite = tuple[int | None, int | None]

_MOST_WORDS_OF_TIME = 30
"""More than all the months and weekdays. With more new words, the slow time rules are spared."""
Place = tuple[Gap, list[Rewrite]]


def compare_documents(
    before: Document, after: Document, rules: Rules, times: Times | None = None
) -> Difference:
    """What a reader would call changed, and what else differs. `times` are the captures'."""
    before = with_same_owners(_with_same_encoding(before, after), after, times)
    held: list[HeldBack] = []
    if rules.on(SERIAL_NUMBER):
        before, after, held = without_serials(before, after)
    difference = _Comparison(before, after, rules, times).difference()
    has_a_day = rules.on(ROLLING_DAYS.name) and any(
        block and leading_date(block) for edit in difference.edits for block in (edit.old, edit.new)
    )
    if has_a_day and not after.is_data and (rolled := with_rolling_days(before, after)):
        difference = _Comparison(*rolled, rules, times).difference()
    if held:
        difference = dataclasses.replace(difference, held=(*held, *difference.held))
    return with_facts(difference, before, after, rules)


def _with_same_encoding(before: Document, after: Document) -> Document:
    """Two guesses at the encoding of nearly the same bytes must not make every line differ."""
    wrong, right = before.guessed_encoding, after.guessed_encoding
    if not wrong or not right or wrong == right:
        return before
    known = {after.title, after.h1, after.description, *(block.text for block in after.blocks)}

    def redecoded(text: str) -> str:
        again = reread(text, wrong, right)
        return again if again in known else text

    return replace(
        before,
        title=redecoded(before.title),
        h1=redecoded(before.h1),
        description=redecoded(before.description),
        blocks=tuple(replace(block, text=redecoded(block.text)) for block in before.blocks),
    )


def _with_pairs(places: list[Place], pairs: Collection[Rewrite]) -> list[Place]:
    """Adds the pairs that no place has yet. Places that then touch become one."""
    added = set(pairs).difference(rewrite for _, found in places for rewrite in found)
    if not added:
        return places
    more: list[Place] = [(Gap([], [], j, j + 1), [(i, j)]) for i, j in added if j is not None]
    joined: list[Place] = []
    for gap, found in sorted((*places, *more), key=lambda place: (place[0].start, place[0].end)):
        if joined and gap.start <= joined[-1][0].end:
            joined[-1][0].end = max(joined[-1][0].end, gap.end)
            joined[-1][1].extend(found)
        else:
            joined.append((gap, found))
    return joined


class _Comparison:
    def __init__(self, before: Document, after: Document, rules: Rules, times: Times | None):
        self._old, self._new = Side(before, rules), Side(after, rules)
        self._rules, self._times = rules, times
        self._time_rules = [rule for rule in TIME_RULES if rules.on(rule.name)]
        self._matcher = Matcher(self._old, self._new, rules)
        self._paths_now: dict[int, tuple[str, ...]] = {}
        """By the index of an old heading. A removed block is shown under the heading's new name."""
        self._aged: list[Pair] = []
        self._dates = EntryDates(before, after, times)
        self._differing = list(gaps(self._matcher.pairs, len(before.blocks), len(after.blocks)))

    def difference(self) -> Difference:
        before, after = self._old.document, self._new.document
        is_data = before.is_data and after.is_data
        rewrites_in = self._member_rewrites if is_data else self._text_rewrites
        unmatched = self._matcher.unmatched()
        if is_data and after.has_entries and self._rules.on("moved"):
            self._follow_moves(unmatched)
        places = [(gap, list(rewrites_in(gap))) for gap in unmatched]
        restated = {} if is_data else self._restated(places)
        places = _with_pairs(places, restated)
        rewrites = [rewrite for _, found in places for rewrite in found]
        came = {j for i, j in rewrites if i is None}
        went = {i for i, j in rewrites if j is None}
        changed = {j for _, j in rewrites}
        edits = list(self._field_edits())
        toggled_old, toggled_new = self._matcher.toggled, set(self._matcher.toggled.values())
        if went:
            for i, j in (*self._matcher.pairs, *rewrites):
                if i is not None and j is not None and self._old.blocks[i].level:
                    self._paths_now[i] = self._new.path(j)
        for place, (gap, found) in enumerate(places, 1):
            anchor = self._anchor(gap.start, changed)[-ANCHOR_LENGTH:]
            for i, j in found:
                if not self._is_title(i, j):
                    path, kind = self._section(i, j, came, went)
                    old, new = restated.get((i, j)) or (self._old.block(i), self._new.block(j))
                    old = as_shown(old) if old and i in toggled_old else old
                    new = as_shown(new) if new and j in toggled_new else new
                    is_beside = before.is_beside_main_text(i) and after.is_beside_main_text(j)
                    edits.append(Edit(path, old, new, kind, place, anchor, (i, j), is_beside))
        edits = with_items(edits, self._old, self._new, self._matcher.pairs) if edits else edits
        difference = Difference(tuple(edits), tuple(self._matcher.held))
        return with_masked_edits(
            difference, self._old, self._new, self._matcher.pairs, self._differing, self._times
        )

    def _restated(self, places: list[Place]) -> dict[Rewrite, tuple[Block, Block]]:
        """The pairs of blocks that differ in more than words, with that spelled out."""
        matcher = self._matcher
        same = [(i, j) for i, j in (*matcher.pairs, *self._aged) if i not in matcher.toggled]
        rewrites = (rewrite for _, found in places for rewrite in found)
        edited = [(i, j) for i, j in rewrites if i is not None and j is not None]
        edited = [(i, j) for i, j in edited if i not in matcher.toggled]
        found, held = restate(self._old, self._new, same, edited, self._rules)
        # Code whose indents alone differ was taken for another spelling of itself.
        told = {(self._old.blocks[i].text, self._new.blocks[j].text) for i, j in found}
        kept = (
            x
            for x in matcher.held
            if x.rule != "unicode-variant" or (x.before, x.after) not in told
        )
        matcher.held = [*kept, *held]
        return dict((matcher.reordered | found).items())

    def _follow_moves(self, unmatched: list[Gap]) -> None:
        """An event with a new time has a new place too. Its old time is taken there."""
        old, new = self._old.blocks, self._new.blocks
        homes = {(new[j].owner, new[j].slot): gap for gap in unmatched for j in gap.new}
        for gap in unmatched:
            own = {(new[j].owner, new[j].slot): gap for j in gap.new}
            olds, gap.old = gap.old, []
            for i in olds:
                key = old[i].owner, old[i].slot
                (own.get(key) or homes.get(key, gap)).old.append(i)

    def _member_rewrites(self, gap: Gap) -> Iterator[Rewrite]:
        """A member is paired only with one of the same name in the same record."""
        waiting: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for i in gap.old:
            waiting[self._old.blocks[i].owner, self._old.blocks[i].slot].append(i)
        found: list[Rewrite] = []
        for j in gap.new:
            same_name = waiting[self._new.blocks[j].owner, self._new.blocks[j].slot]
            old = same_name.popleft() if same_name else None
            if old is not None and (rule := self._member_rule(old, j)):
                self._matcher.hold(rule, [old], [j])
            else:
                found.append((old, j))
        for i in sorted(i for left in waiting.values() for i in left):
            if self._rules.on(rule := self._dates.rule_for_removed(self._old.blocks[i]) or ""):
                self._matcher.hold(rule, [i], [])
            else:
                yield i, None
        yield from found

    def _member_rule(self, i: int, j: int) -> str | None:
        old, new = self._old.blocks[i], self._new.blocks[j]
        if self._rules.on(rule := self._dates.rule_between(old, new) or ""):
            return rule
        # An event that is put off from one day to the next only looks like today's date.
        is_scheduled = self._new.document.format is Format.CALENDAR and period_of(new)
        return None if is_scheduled else self._time_rule(i, j)

    def _text_rewrites(self, gap: Gap) -> Iterator[Rewrite]:
        edited_old, edited_new = self._edited_across_a_pattern(gap)
        olds = [
            i for i in gap.old if i in edited_old or not self._hold_if_empty(i, None, wholly=True)
        ]
        news = [
            j for j in gap.new if j in edited_new or not self._hold_if_empty(None, j, wholly=True)
        ]
        was, now = self._old.blocks_at(olds), self._new.blocks_at(news)
        runs_on = any(not (b.level or b.chrome) for b in self._new.blocks[gap.end : gap.end + 1])
        for a, b in pair_up(was, now, runs_on):
            i, j = None if a is None else olds[a], None if b is None else news[b]
            if i is None or j is None:
                if not self._hold_if_empty(i, j, wholly=False):
                    yield i, j
            elif rule := self._time_rule(i, j):
                self._matcher.hold(rule, [i], [j])
                self._aged.append((i, j))
            elif self._rules.on(
                rule := self._links.rule_between(self._old.blocks[i], self._new.blocks[j]) or ""
            ):
                self._matcher.hold(rule, [i], [j])
            else:
                yield i, j

    @cached_property
    def _links(self) -> PageLinks:
        unchanged = (self._new.blocks[j] for _, j in self._matcher.pairs)
        return PageLinks(self._old.document, self._new.document, unchanged)

    def _edited_across_a_pattern(self, gap: Gap) -> tuple[set[int], set[int]]:
        """Blocks that a user's pattern covers on one side of an edit only. Both are reported."""
        if not self._rules.patterns:
            return set(), set()
        was, now = self._old.blocks_at(gap.old), self._new.blocks_at(gap.new)
        alike = ((gap.old[a], gap.new[b]) for a, b in find_alike(was, now))
        pairs = [
            (i, j)
            for i, j in alike
            if self._old.masked(i).is_empty_after_masking
            != self._new.masked(j).is_empty_after_masking
        ]
        return {i for i, _ in pairs}, {j for _, j in pairs}

    def _hold_if_empty(self, i: int | None, j: int | None, wholly: bool) -> bool:
        """Holds back a block that came or went with little, or nothing, but noise in it."""
        olds, news = [] if i is None else [i], [] if j is None else [j]
        if i is not None and not wholly and self._is_expired_badge(i, None):
            self._matcher.hold(EXPIRED_BADGE.name, olds, news)
            return True
        masked = self._old.masked(olds[0]) if olds else self._new.masked(news[0])
        if not masked.is_empty_after_masking or (wholly and masked.words):
            return False
        self._matcher.hold(masked.taken[0][0], olds, news)
        return True

    def _time_rule(self, i: int, j: int) -> str | None:
        """The rule by which the passing of time explains an edit."""
        old, new = self._old.blocks[i], self._new.blocks[j]
        if self._rules.on("relative-time") and has_aged(old, new):
            return "relative-time"
        if self._is_expired_badge(i, j):
            return EXPIRED_BADGE.name
        label = self._new.blocks[j - 1].text if j else ""
        label = " ".join((label if len(label) < LONGEST_LABEL else "", *new.header))
        was, now = self._old.masked(i), self._new.masked(j)
        if sum(map(str.isalpha, {*now.text.split()} - {*was.text.split()})) > _MOST_WORDS_OF_TIME:
            return None
        edit = RewrittenBlock(was, now, new.slot, label, self._times, lambda: self._stamps)
        return next((rule.name for rule in self._time_rules if rule.test(edit)), None)

    def _is_expired_badge(self, i: int, j: int | None) -> bool:
        old = self._old.blocks[i]
        if old.owner or not self._rules.on(EXPIRED_BADGE.name):
            return False
        if j is None:
            return is_badge(old, self._old.blocks[max(i - 1, 0) : i + 2])
        rest, new = without_badge(old), self._new.blocks[j]
        return bool(rest and mask_block(rest, self._rules).key == mask_block(new, self._rules).key)

    @cached_property
    def _stamps(self) -> Step:
        return (
            stamp_days(self._old.masked(i) for olds, _ in self._differing for i in olds),
            stamp_days(self._new.masked(j) for _, news in self._differing for j in news),
        )

    def _field_edits(self) -> Iterator[Edit]:
        if Format.HTML not in (self._old.document.format, self._new.document.format):
            return  # A file's title is its metadata, its name, or a line that is compared anyway.
        olds, news = self._old.document.field_blocks(), self._new.document.field_blocks()
        for old, new in zip(olds, news, strict=True):
            if old.text == new.text or (old.slot == "h1" and self._is_relabelled_title()):
                continue
            if rule := self._field_rule(old, new):
                self._matcher.held.append(HeldBack(rule, old.text, new.text))
            else:
                yield Edit((), old, new)

    def _field_rule(self, old: Block, new: Block) -> str | None:
        was, now = mask_block(old, self._rules), mask_block(new, self._rules)
        if was.key == now.key:
            return rule_between(old, new, was, now)
        edit = RewrittenBlock(was, now, new.slot, "", self._times, lambda: self._stamps)
        rules = (rule for rule in self._time_rules if rule.applies_to_fields)
        return next((rule.name for rule in rules if rule.test(edit)), None)

    def _is_relabelled_title(self) -> bool:
        """Whether the same first H1 was taken for chrome on one side only."""
        old, new = (
            [(b.text, bool(b.chrome)) for b in side.blocks if b.level == 1]
            for side in (self._old, self._new)
        )
        return [text for text, _ in old] == [text for text, _ in new] and old != new

    @cached_property
    def _titles(self) -> tuple[Block | None, Block | None]:
        return first_h1(self._old.blocks), first_h1(self._new.blocks)

    def _is_title(self, i: int | None, j: int | None) -> bool:
        """Whether the `h1` field reports this edit already."""
        old, new = self._old.block(i), self._new.block(j)
        if (old and old is not self._titles[0]) or (new and new is not self._titles[1]):
            return False
        return self._old.document.h1 != self._new.document.h1

    def _anchor(self, start: int, changed: set[int | None]) -> str:
        blocks = self._new.blocks
        before = (j for j in range(start - 1, -1, -1) if not blocks[j].chrome and j not in changed)
        return next((blocks[j].text for j in before), "")

    @cached_property
    def _owners(self) -> tuple[set[str], set[str]]:
        return {b.owner for b in self._old.blocks}, {b.owner for b in self._new.blocks}

    def _section(
        self, i: int | None, j: int | None, came: set[int | None], went: set[int | None]
    ) -> tuple[tuple[str, ...], Literal["added", "removed", "edited"]]:
        if j is not None and (new := self._new.blocks[j]).owner:
            return new.path, "edited" if new.owner in self._owners[0] else "added"
        if j is None and i is not None and (old := self._old.blocks[i]).owner:
            return old.path, "edited" if old.owner in self._owners[1] else "removed"
        if j is not None:
            start = self._new.section_start(j)
            is_new = start in came and not self._is_title(None, start)
            return self._new.path(j), "added" if is_new else "edited"
        assert i is not None
        start = self._old.section_start(i)
        if start in went and not self._is_title(start, None):
            return self._old.path(i), "removed"
        return self._paths_now.get(start, self._old.path(i)), "edited"
