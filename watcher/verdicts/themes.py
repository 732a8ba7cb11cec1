"""What a new theme does to a page: breadcrumbs, descriptions, the same words in other markup.

None of it gives a page a word of its own that it did not have. In doubt, an edit is the page's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import basename
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from watcher.content.html.inline import text_of
from watcher.diff.terms import has_other_figure
from watcher.noise.masks import mask_block
from watcher.records import INDEXING_FIELDS, Block, BlockKind, Capture, Edit
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.sides import Side, both_sides, common_texts, every_side, is_field, split_edits
from watcher.verdicts.sitewide import MIN_PAGES

Words = tuple[str, ...]
Pattern = tuple[object, ...]
"""What is left of a block, or of a field's edit, without the names of pages."""

_LONGEST_NAME = 24
_MOST_STEPS = 8
_LONGEST_LABEL = 4
"""In words, as "You are here: Home" has."""
_WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"[^\W_]+|[^\w\s|:>›»/·•]")
_LINK = re.compile(r"<a\b[^>]*>(.*?)</a>", re.S)
_STEP = re.compile(r"[|>›»/→·•\\]")
_SEGMENT = re.compile(r"\s[-–—/~]\s|[|:>›»·•]")


@dataclass
class _Found:
    certain: set[Side] = field(default_factory=set)
    if_common: dict[Pattern, list[Side]] = field(default_factory=lambda: defaultdict(list))
    """The theme's, if other pages have the same pattern."""


def may_be_theme(edit: Edit) -> bool:
    """A quick test, so that many pages with rewritten text are not all read again."""
    return is_field(edit) or not (edit.old and edit.new) or _is_restyled(edit.old, edit.new)


def _is_restyled(old: Block, new: Block) -> bool:
    return old.slot != new.slot or _words(old.text) == _words(new.text)


def find_theme(
    edits: Mapping[str, Sequence[Edit]],
    captures: Mapping[str, tuple[Capture, Capture]],
    loader: DocumentLoader,
) -> tuple[dict[str, set[Side]], list[Edit]]:
    """By page, the blocks that are the theme's. Also an example of each thing that it adds."""
    common = common_texts(map(every_side, edits.values()))
    names = _section_names(edits.values())
    for key in edits:
        outline = loader.outline(captures[key][0])
        names |= _names(outline.title, outline.h1)
    found: dict[str, _Found] = {}
    of_theme: Counter[tuple[bool, str, str]] = Counter()
    for key, own in edits.items():
        page = _Page(*captures[key], own, loader)
        found[key] = page.read(names, common)
        of_theme.update({(True, block.slot, block.text) for block in page.new_chrome()})
    pages_with = Counter(pattern for each in found.values() for pattern in each.if_common)
    affected = sum(bool(each.certain or each.if_common) for each in found.values())
    examples: dict[Pattern, list[Edit]] = {}
    for key, each in found.items():
        for pattern, sides in each.if_common.items():
            has_words = any(pattern[2:])
            if pages_with[pattern] >= (max(MIN_PAGES, affected // 2) if has_words else MIN_PAGES):
                each.certain.update(sides)
                of_theme.update(set(map(_likeness, sides)))
                if sides[-1].came and pattern not in examples:
                    examples[pattern] = split_edits(edits[key], set(sides))[0]
    for key, each in found.items():
        # What is the theme's on many pages is so on the others too.
        each.certain.update(
            s for s in every_side(edits[key]) if of_theme[_likeness(s)] >= MIN_PAGES
        )
    chosen = {key: each.certain for key, each in found.items() if each.certain}
    return chosen, [edit for own in examples.values() for edit in own]


def _likeness(side: Side) -> tuple[bool, str, str]:
    return side.came, side.block.slot, side.block.text


def _section_names(edits: Iterable[Sequence[Edit]]) -> set[Words]:
    """A menu or a breadcrumb also names sections, which need not have a page of that title."""
    linked: Counter[str] = Counter()
    listed: Counter[str] = Counter()
    for own in edits:
        blocks = [block for edit in own for block in (edit.old, edit.new) if block]
        linked.update({text_of(link) for block in blocks for link in _LINK.findall(block.markup)})
        rows = (
            _SEGMENT.split(block.text) for block in blocks if block.links or block.slot == "title"
        )
        listed.update({part for row in rows if len(row) > 1 for part in row})
    found = [text for text, pages in linked.items() if pages > 1]
    found += [text for text, pages in listed.items() if pages > 2]
    names = (_words(text) for text in found if any(map(str.isalpha, text)))
    return {name for name in names if 0 < len(name) <= _LONGEST_LABEL}


def _words(text: str) -> Words:
    return tuple(_WORD.findall(text.casefold()))


def _names(*titles: str) -> set[Words]:
    return {_words(part) for title in titles for part in (title, *_SEGMENT.split(title))} - {()}


def _without_names(words: Words, *names: set[Words]) -> tuple[Words, set[Words]]:
    """The other words, and the names that were found."""
    rest, found, start = [], set(), 0
    while start < len(words):
        phrases = (words[start:end] for end in range(start + _LONGEST_NAME, start, -1))
        name = next((each for each in phrases if any(each in known for known in names)), None)
        if name:
            found.add(name)
        else:
            rest.append(words[start])
        start += len(name) if name else 1
    return tuple(rest), found


class _Page:
    def __init__(
        self, before: Capture, after: Capture, edits: Sequence[Edit], loader: DocumentLoader
    ) -> None:
        self._edits, self._rules = edits, loader.rules
        self._old, self._new = loader.document(before), loader.document(after)
        self._slots = [{block.slot for block in each.blocks} for each in (self._old, self._new)]
        self._has_new_markup = len(self._slots[0] ^ self._slots[1]) > 1
        self._texts = [{block.text for block in each.blocks} for each in (self._old, self._new)]
        self._own = _names(self._old.h1, self._old.title)
        # A theme may also repeat a page's address, its menus and its headings.
        folders = unquote(urlsplit(after.url).path).split("/")
        repeated = (
            block.text
            for block in (*self._old.blocks, *self._new.blocks)
            if block.chrome or (block.level and all(block.text in each for each in self._texts))
        )
        self._known = {*map(_words, (*folders, *repeated)), *self._own} - {()}

    def new_chrome(self) -> Iterator[Block]:
        return (b for b in self._new.blocks if b.chrome and b.text not in self._texts[0])

    def read(self, names: set[Words], common: set[str]) -> _Found:
        found = _Found()
        places: dict[int, list[Side]] = defaultdict(list)
        for position, edit in enumerate(self._edits):
            if not is_field(edit):
                places[edit.place] += both_sides(position, edit)
        for sides in places.values():
            found.certain.update(self._recut(sides))
            others = [side for side in sides if side not in found.certain]
            for pattern, side in (
                *self._breadcrumbs(others),
                *self._made_of_names(others, names, common),
            ):
                found.if_common[pattern].append(side)
        is_themed = self._has_new_markup or bool(found.certain or found.if_common)
        for position, edit in enumerate(self._edits):
            if is_field(edit) and (of_field := self._field_pattern(edit, names, is_themed)):
                found.if_common[of_field] += both_sides(position, edit)
        return found

    def _recut(self, sides: list[Side]) -> Iterator[Side]:
        """Runs of old and new blocks that say the same, as a table does that became `<div>`s."""
        olds, news = ([side for side in sides if side.came is came] for came in (False, True))
        was, now = ([self._tokens(side.block) for side in each] for each in (olds, news))
        starts = defaultdict(list)
        for j, tokens in enumerate(now):
            starts[tokens[:1]].append(j)
        i = reached = 0
        while i < len(olds):
            later = [j for j in starts[was[i][:1]] if j >= reached][:MIN_PAGES] if was[i] else []
            runs = ((j, ends) for j in later if (ends := _same_run(was, now, i, j)))
            j, (old_end, new_end) = next(runs, (0, (i + 1, 0)))
            if new_end and self._means_the_same(olds[i:old_end], news[j:new_end]):
                yield from (*olds[i:old_end], *news[j:new_end])
                reached = new_end
            i = old_end

    def _tokens(self, block: Block) -> Words:
        return tuple(_TOKEN.findall(mask_block(block, self._rules).text.casefold()))

    def _means_the_same(self, olds: list[Side], news: list[Side]) -> bool:
        old, new = ([side.block for side in each] for each in (olds, news))
        is_recut = len(old) + len(new) > 2 or old[0].slot != new[0].slot
        has_other_cells = {block.kind for block in (*old, *new)} == {BlockKind.ROW}
        has_other_separators = old[0].text != new[0].text and bool(old[0].links)
        has_moved_pictures = self._has_new_markup and old[0].images != new[0].images
        is_markup = (is_recut and not has_other_cells) or has_other_separators or has_moved_pictures
        return is_markup and self._beyond_words(old) == self._beyond_words(new)

    def _beyond_words(self, blocks: Iterable[Block]) -> set[str]:
        """Links, struck words and the like. A picture is the same in any folder."""
        masked = (
            mask_block(replace(b, images=tuple(map(basename, b.images))), self._rules)
            for b in blocks
        )
        return {line for each in masked for line in each.key.split("\n")[1:] if line}

    def _breadcrumbs(self, sides: list[Side]) -> Iterator[tuple[Pattern, Side]]:
        """Short steps that end in the page's own name, in one line or as the items of a list."""
        for came in (False, True):
            trail: list[Side] = []
            for side in (each for each in sides if each.came is came):
                block, last = side.block, trail[-1].block if trail else None
                is_next = last and last.slot == block.slot and last.kind is BlockKind.ITEM
                trail = [*trail, side] if is_next else [side]
                parts = (part for each in trail for part in _STEP.split(each.block.text))
                steps = list(filter(None, map(_words, parts)))
                if (
                    1 < len(steps) <= _MOST_STEPS
                    and steps[-1] in self._own
                    and block.kind is not BlockKind.ROW
                    and all(len(step) <= 2 * _LONGEST_LABEL for step in steps[:-1])
                ):
                    yield from (((came, block.slot, steps[0]), each) for each in trail)

    def _made_of_names(
        self, sides: list[Side], names: set[Words], common: set[str]
    ) -> Iterator[tuple[Pattern, Side]]:
        """Section menus, pagers and tables of contents."""
        read = {side: _without_names(_words(side.block.text), names, self._known) for side in sides}
        with_own_name = {(s.came, s.block.slot) for s in sides if read[s][1] & self._own}
        for side in sides:
            block, (rest, found) = side.block, read[side]
            is_new_element = self._has_new_markup and block.slot not in self._slots[not side.came]
            is_label = not rest or (len(rest) <= _LONGEST_LABEL and bool(block.links))
            if not found or block.images or (rest and block.text in common):
                continue
            if self._is_rewrite(side, read):
                continue
            if is_new_element or (is_label and (side.came, block.slot) in with_own_name):
                yield (side.came, block.slot, rest), side

    def _is_rewrite(self, side: Side, read: Mapping[Side, tuple[Words, set[Words]]]) -> bool:
        """Whether one name took the place of another, as in "Contact: Ann" and "Contact: Bob"."""
        pair = [
            each for each in both_sides(side.position, self._edits[side.position]) if each in read
        ]
        if len(pair) < 2 or pair[0].block.slot != pair[1].block.slot:
            return False
        return not read[pair[0]][1] <= read[pair[1]][1]

    def _field_pattern(self, edit: Edit, names: set[Words], is_themed: bool) -> Pattern | None:
        assert edit.old and edit.new
        name, old, new = edit.new.slot, edit.old.text, edit.new.text
        if name in INDEXING_FIELDS or has_other_figure([old], [new]):
            return None
        if name == "meta_description":
            return (name, bool(new)) if is_themed or not old else None
        if name == "h1":
            # A heading that became a `<div>`, or the other way round, is still there.
            old, new = (
                "" if text in self._texts[1 - which] else text
                for which, text in enumerate((old, new))
            )
        still_said = {*_words(new), *_words(self._new.h1)}
        its_own = {*_without_names(_words(old), names)[0], *_words(self._old.h1)}
        went = tuple(word for word in _words(old) if word in its_own - still_said)
        came = _without_names(_words(new), self._known, names)[0]
        return name, True, went, tuple(word for word in came if word not in _words(old))


def _same_run(was: list[Words], now: list[Words], i: int, j: int) -> tuple[int, int] | None:
    """Where the blocks from `i` and from `j` on first end together, having said the same."""
    old: Words = ()
    new: Words = ()
    while True:
        if not old and i < len(was):
            old, i = was[i], i + 1
        if not new and j < len(now):
            new, j = now[j], j + 1
        shared = min(len(old), len(new))
        if not shared or old[:shared] != new[:shared]:
            return None
        old, new = old[shared:], new[shared:]
        if not old and not new:
            return i, j
