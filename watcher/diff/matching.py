"""Decides which blocks of two documents are the same, be they masked, rewrapped or moved."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from watcher.content.html.inline import as_shown
from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.diff.alignment import Pair, align, find_alike, gaps
from watcher.diff.arrangement import free_standing, reordered
from watcher.diff.owners import find_owners
from watcher.noise.chrome_news import find_chrome_news
from watcher.noise.masked import GAP, Masked, without_spaces
from watcher.noise.masks import mask_block, rule_between
from watcher.noise.rules import Rules
from watcher.records import CELL_SEPARATOR, Block, BlockKind, Document, Format, HeldBack

_HYPHEN = re.compile(r"(?<=[^\W\d])[-\u00ad\u2010](?=[^\W\d]|$)")


class Side:
    """One of the two documents. Masking is slow, so it is done only for the blocks asked about."""

    def __init__(self, document: Document, rules: Rules) -> None:
        self.document = document
        self.blocks = document.blocks
        self.exact: list[Hashable] = [
            (b.text, b.links, b.images, b.struck, b.owner) for b in self.blocks
        ]
        self._rules = rules
        self._masked: dict[int, Masked] = {}

    def block(self, index: int | None) -> Block | None:
        return None if index is None else self.blocks[index]

    def blocks_at(self, indices: list[int]) -> list[Block]:
        return [self.blocks[index] for index in indices]

    def masked(self, index: int) -> Masked:
        if index not in self._masked:
            label = self.blocks[index - 1].text if index else ""
            block = self.blocks[index]
            self._masked[index] = mask_block(block, self._rules, label, self.heading(index))
        return self._masked[index]

    def path(self, index: int) -> tuple[str, ...]:
        """The headings that the block is under; a heading is under itself."""
        if self.document.is_data:
            return self.blocks[index].path
        starts, paths = self._sections
        return paths[bisect_right(starts, index) - 1]

    def heading(self, index: int) -> str:
        return "".join(self.path(index)[-1:])

    def section_start(self, index: int) -> int:
        """Where the block's heading is; -1 before the first."""
        starts, _ = self._sections
        return starts[bisect_right(starts, index) - 1]

    @cached_property
    def _sections(self) -> tuple[list[int], list[tuple[str, ...]]]:
        starts = [-1]
        paths: list[tuple[str, ...]] = [()]
        open_headings: list[tuple[int, str]] = []
        for index, block in enumerate(self.blocks):
            if block.level and not block.chrome:
                open_headings = [outer for outer in open_headings if outer[0] < block.level]
                open_headings.append((block.level, block.text))
                starts.append(index)
                paths.append(tuple(text for _, text in open_headings))
        return starts, paths


@dataclass
class Gap:
    """The blocks of each side that lie between the same two unchanged blocks."""

    old: list[int]
    new: list[int]
    start: int
    """Where it starts in the new document."""
    end: int


class Matcher:
    def __init__(self, old: Side, new: Side, rules: Rules) -> None:
        self.old, self.new, self._rules = old, new, rules
        self.held: list[HeldBack] = []
        self.pairs = align(old.exact, new.exact)
        self.toggled: dict[int, int] = {}
        """The pairs of blocks, old to new, that differ in what is shown of them."""
        self.reordered: dict[Pair, tuple[Block, Block]] = {}
        """The entries of numbered lists that changed places, with their numbers."""
        self._old_keys, self._new_keys = list(old.exact), list(new.exact)

    def unmatched(self) -> list[Gap]:
        """The content blocks that differ. All else that differs is added to `held`."""
        if self._is_reflowed():
            for gap in self._gaps():
                self.hold("rewrapped", gap.old, gap.new)
            return []
        self._match_masked()
        self._match_shifted()
        may_move = self._rules.on("moved") and self._has_moves()
        if may_move and not self.new.document.is_data:
            self._match_by_owner()
        for i, j in self.pairs:
            if self.old.exact[i] != self.new.exact[j]:
                self._hold_masked(i, j)
        found = self._gaps()
        differing = [(gap.old, gap.new) for gap in found]
        news = find_chrome_news(
            self.old.blocks, self.new.blocks, differing, lambda b: mask_block(b, self._rules).text
        )
        for gap in found:
            self._drop_rewrapped(gap)
            self._drop_chrome(gap, news)
            self._drop_rewrapped(gap)
        if may_move:
            self._drop_moved(found)
        found = [gap for gap in found if gap.old or gap.new]
        return self._with_toggled(found)

    def _with_toggled(self, found: list[Gap]) -> list[Gap]:
        """Adds the blocks whose words stayed, but became shown or hidden."""
        old, new = self.old.blocks, self.new.blocks
        for i, j in self.pairs:
            may_differ = old[i].hidden or new[j].hidden or old[i].folded != new[j].folded
            if may_differ and self._is_toggled(i, j):
                self.toggled[i] = j
                went = [i] if _visible(old[i]) else []
                came = [j] if _visible(new[j]) else []
                found.append(Gap(went, came, j, j + 1))
        return _joined(found) if self.toggled else found

    def _is_toggled(self, i: int, j: int) -> bool:
        was, now = self.old.blocks[i], self.new.blocks[j]
        shown = _visible(was), _visible(now)
        keys = [block and mask_block(block, self._rules).key for block in shown]
        if keys[0] == keys[1] or (was.hidden and was.hidden == now.hidden):
            return False
        masked = self.new.masked(j)
        rule = now.chrome if was.chrome else ""
        if was.folded != now.folded and self._rules.on("hidden"):
            rule = rule or "hidden"
        elif masked.is_empty_after_masking:
            rule = rule or masked.taken[0][0]
        if rule:
            self.hold(rule, [i] if shown[0] else [], [j] if shown[1] else [])
        return not rule

    def hold(self, rule: str, olds: list[int], news: list[int]) -> None:
        side, first = (self.new, news[0]) if news else (self.old, olds[0])
        # Chrome belongs to the site, and not to whichever section it follows on this page.
        heading = "" if side.blocks[first].chrome else side.heading(first)
        before, after = _shown(self.old, olds), _shown(self.new, news)
        if before == after and len(olds) == len(news) == 1:
            was, now = self.old.blocks[olds[0]], self.new.blocks[news[0]]
            addresses = (*was.links, *was.images), (*now.links, *now.images)
            before = " ".join((before, *(a for a in addresses[0] if a not in addresses[1])))
            after = " ".join((after, *(a for a in addresses[1] if a not in addresses[0])))
        self.held.append(HeldBack(rule, before, after, heading))

    def _is_reflowed(self) -> bool:
        """Whether two PDFs have the same words from end to end, wherever their lines break."""
        sides = self.old, self.new
        if not self._rules.on("rewrapped") or any(s.document.format != Format.PDF for s in sides):
            return False
        was, now = (" ".join(_HYPHEN.sub("", b.text) for b in side.blocks) for side in sides)
        return without_spaces(was) == without_spaces(now)

    def _gaps(self) -> list[Gap]:
        between = gaps(self.pairs, len(self.old.blocks), len(self.new.blocks))
        return [Gap(list(olds), list(news), news.start, news.stop) for olds, news in between]

    def _match_masked(self) -> None:
        """Aligns again, with the noise masked in the blocks that differ."""
        found = self._gaps()
        if all(self._is_chrome(gap) for gap in found):
            return
        for gap in found:
            for i in gap.old:
                self._old_keys[i] = self.old.masked(i).key
            for j in gap.new:
                self._new_keys[j] = self.new.masked(j).key
            again = align(
                [self._old_keys[i] for i in gap.old], [self._new_keys[j] for j in gap.new]
            )
            self.pairs.extend((gap.old[i], gap.new[j]) for i, j in again)
        self.pairs.sort()

    def _match_shifted(self) -> None:
        """Aligns with every block masked, when noise may have misled the first alignment.

        As a listing ages, each item takes over the "2 hours ago" of its neighbour.
        """
        # A member is tied to its record, and a large file has too many to mask.
        if self.new.document.is_data or not self._has_moves():
            return
        if any(GAP in self.new.masked(j).text for gap in self._gaps() for j in gap.new):
            self._old_keys = [self.old.masked(i).key for i in range(len(self.old.blocks))]
            self._new_keys = [self.new.masked(j).key for j in range(len(self.new.blocks))]
            self.pairs = align(self._old_keys, self._new_keys)

    def _is_chrome(self, gap: Gap) -> bool:
        blocks = self.old.blocks_at(gap.old) + self.new.blocks_at(gap.new)
        return all(block.chrome for block in blocks)

    def _hold_masked(self, i: int, j: int) -> None:
        was, now = self.old.blocks[i], self.new.blocks[j]
        rule = now.chrome or rule_between(was, now, self.old.masked(i), self.new.masked(j))
        self.hold(rule, [i], [j])

    def _has_moves(self) -> bool:
        found = self._gaps()
        gone = {
            self._old_keys[i] for gap in found for i in gap.old if not self.old.blocks[i].chrome
        }
        return any(self._new_keys[j] in gone for gap in found for j in gap.new)

    def _match_by_owner(self) -> None:
        """Aligns again, with each short block tied to its owners, so that swapped values show."""
        # One spelling for each block, whether or not the first alignment had need to mask it.
        spelling = dict(zip(self.old.exact, self._old_keys, strict=True))
        for side, keys in ((self.old, self._old_keys), (self.new, self._new_keys)):
            spelling.update({e: k for e, k in zip(side.exact, keys, strict=True) if e is not k})
        old_keys = [spelling.get(exact, exact) for exact in self.old.exact]
        new_keys = [spelling.get(exact, exact) for exact in self.new.exact]
        lasting = set(old_keys) & set(new_keys)
        old_owners = [tuple(old_keys[i] for i in found) for found in find_owners(self.old.document)]
        new_owners = [tuple(new_keys[j] for j in found) for found in find_owners(self.new.document)]
        # A block that moved within a renamed section keeps its owners.
        former_names = {
            new_owners[j]: old_owners[i]
            for i, j in self.pairs
            if not lasting.issuperset(old_owners[i]) and not lasting.issuperset(new_owners[j])
        }
        new_owners = [former_names.get(owners, owners) for owners in new_owners]
        for i, j in self.pairs:
            # So does one that stayed in place under a renamed or inserted heading.
            is_renamed = not lasting.issuperset((*old_owners[i], *new_owners[j]))
            if is_renamed or self.old.blocks[i].chrome or self.new.blocks[j].chrome:
                new_owners[j] = old_owners[i]
        free = {tuple(old_keys[i] for i in run): run for run in free_standing(self.old.document)}
        for run in free_standing(self.new.document):
            for i, j in zip(free.get(tuple(new_keys[j] for j in run), ()), run, strict=False):
                new_owners[j] = old_owners[i]
        self._old_keys = list(zip(old_keys, old_owners, strict=True))
        self._new_keys = list(zip(new_keys, new_owners, strict=True))
        self.pairs = align(self._old_keys, self._new_keys)

    def _drop_chrome(self, gap: Gap, news: tuple[set[int], set[int]]) -> None:
        by_rule: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        relabelled = self._relabelled(gap)
        for which, (side, indices) in enumerate(((self.old, gap.old), (self.new, gap.new))):
            for index in indices:
                is_told = index in relabelled[which] or index in news[which]
                by_rule["" if is_told else side.blocks[index].chrome][which].append(index)
        gap.old, gap.new = by_rule.pop("", ([], []))
        for rule, indices_of_sides in by_rule.items():
            self.hold(rule, *indices_of_sides)

    def _relabelled(self, gap: Gap) -> tuple[set[int], set[int]]:
        """The blocks that an edit turned into chrome, or out of it: content on both sides."""
        old, new = self.old.blocks_at(gap.old), self.new.blocks_at(gap.new)
        if not old or not new or len({bool(block.chrome) for block in (*old, *new)}) == 1:
            return set(), set()
        pairs = [
            (gap.old[a], gap.new[b])
            for a, b in ([(0, 0)] if len(old) == len(new) == 1 else find_alike(old, new))
            if bool(old[a].chrome) != bool(new[b].chrome)
            and old[a].slot == new[b].slot
            and IGNORE_SELECTOR not in (old[a].chrome, new[b].chrome)
        ]
        return {i for i, _ in pairs}, {j for _, j in pairs}

    def _drop_rewrapped(self, gap: Gap) -> None:
        """Takes from both ends of the gap the runs of blocks that spell the same words."""
        if not (gap.old and gap.new and self._rules.on("rewrapped")) or self._is_chrome(gap):
            return
        if self.old.document.is_data and self.new.document.is_data:
            return
        for step in (1, -1):
            olds, news = deque(gap.old[::step]), deque(gap.new[::step])
            while counts := self._same_words(olds, news, step):
                taken_old = [olds.popleft() for _ in range(counts[0])]
                taken_new = [news.popleft() for _ in range(counts[1])]
                self.hold("rewrapped", taken_old[::step], taken_new[::step])
            gap.old, gap.new = list(olds)[::step], list(news)[::step]

    def _same_words(self, olds: deque[int], news: deque[int], step: int) -> Pair | None:
        """How many leading blocks of each side first come to the same text and links."""
        sides, rests = (self.old, self.new), (iter(olds), iter(news))
        taken: tuple[list[int], list[int]] = ([], [])
        spare = ["", ""]
        while spare[0] or spare[1] or not (taken[0] and taken[1]):
            which = 1 if spare[0] or (taken[0] and not taken[1]) else 0
            index = next(rests[which], None)
            if index is None:
                return None
            taken[which].append(index)
            spare[which] = _words(sides[which], index).replace(" ", "")[::step]
            shared = min(map(len, spare))
            if spare[0][:shared] != spare[1][:shared]:
                return None
            spare = [text[shared:] for text in spare]
        was, now = _whole(self.old, taken[0][::step]), _whole(self.new, taken[1][::step])
        blocks = self.old.blocks_at(taken[0]) + self.new.blocks_at(taken[1])
        kinds = [block.kind for block in blocks]
        # The same words in other cells are news, and so is one block under another owner.
        is_recut = len(kinds) > 2 or kinds.count(BlockKind.ROW) == 1
        if was != now or not is_recut or set(kinds) == {BlockKind.ROW}:
            return None
        return len(taken[0]), len(taken[1])

    def _drop_moved(self, found: list[Gap]) -> None:
        gone: dict[Hashable, deque[int]] = defaultdict(deque)
        for gap in found:
            for i in gap.old:
                gone[self._old_keys[i]].append(i)
        moves = [
            {j: olds.popleft() for j in gap.new if (olds := gone.get(self._new_keys[j]))}
            for gap in found
        ]
        pairs = [(i, j) for moved in moves for j, i in moved.items()]
        self.reordered = reordered(self.old.document, self.new.document, self.pairs, pairs)
        self.pairs.extend(pairs)
        left = {i for i, _ in pairs}
        for gap, moved in zip(found, moves, strict=True):
            if held := [j for j, i in moved.items() if (i, j) not in self.reordered]:
                self.hold("moved", [moved[j] for j in held], held)
            gap.old = [i for i in gap.old if i not in left]
            gap.new = [j for j in gap.new if j not in moved]


def _visible(block: Block) -> Block | None:
    return None if block.folded else as_shown(block)


def _joined(found: list[Gap]) -> list[Gap]:
    """In order, and as one where they touch."""
    joined: list[Gap] = []
    for gap in sorted(found, key=lambda gap: (gap.start, gap.end)):
        if joined and gap.start <= joined[-1].end:
            joined[-1].old += gap.old
            joined[-1].new += gap.new
            joined[-1].end = max(joined[-1].end, gap.end)
        else:
            joined.append(gap)
    for gap in joined:
        gap.old.sort()
        gap.new.sort()
    return joined


def _shown(side: Side, indices: list[int]) -> str:
    return "\n".join(block.text or " ".join(block.images) for block in side.blocks_at(indices))


def _words(side: Side, index: int) -> str:
    words = side.masked(index).words
    if side.document.format is Format.PDF:
        return _HYPHEN.sub("", words)
    is_row = side.blocks[index].kind is BlockKind.ROW
    return words.replace(CELL_SEPARATOR.strip(), " ") if is_row else words


def _whole(side: Side, indices: list[int]) -> tuple[str, tuple[str, ...], str]:
    addresses = (address for index in indices for address in side.masked(index).addresses)
    return (
        without_spaces(" ".join(_words(side, index) for index in indices)),
        tuple(dict.fromkeys(addresses)),
        "".join(side.masked(index).struck for index in indices),
    )
