"""A site that answers now in one language and now in another.

A page remembers its last reference in each other language, and is compared with that one when
the language comes back. The first time, only figures and added or lost blocks can be compared.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from msgspec import structs

from watcher.diff.alignment import align, gaps
from watcher.diff.terms import figures_in, has_other_figure, overlap, words_in
from watcher.records import Block, Capture, Document, Edit, HeldBack, Page, Translation
from watcher.verdicts.compare import ALREADY_TOLD, CaptureComparison
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.sides import Side, both_sides, common_texts, is_field
from watcher.verdicts.sitewide import MIN_PAGES

KNOWN_LANGUAGE = "known-language"

_MOST_LANGUAGES = 5
_COMMONEST_WORDS = 10
_PAGES_SAMPLED = 50
_LANG = re.compile(rb"<html\b[^>]*?[\s:]lang\s*=\s*[\"']?([a-z]{2,3})\b", re.I)
_HEAD_BYTES = 4000


def in_language_of(page: Page, capture: Capture, loader: DocumentLoader) -> Page:
    """The page with the reference that is in the capture's language."""
    reference, others = page.live_reference, page.state.translations
    if not (others and reference and loader.rules.on(KNOWN_LANGUAGE)):
        return page
    if reference.body_hash == capture.body_hash:
        return page
    words, language = _words_of(loader.document(capture)), _declared(capture, loader)

    def nearness(known: Capture) -> tuple[bool, float]:
        shared = overlap(words, _words_of(loader.document(known)))
        return _declared(known, loader) == language and shared >= 1 / 2, shared

    nearest = max(others, key=lambda each: nearness(each.capture))
    if nearness(nearest.capture) <= max(nearness(reference), (True, 0)):
        return page
    kept = (
        *(each for each in others if each is not nearest),
        Translation(reference, page.state.marks),
    )
    state = structs.replace(page.state, translations=kept, marks=nearest.marks, replaced=())
    return replace(page, reference=nearest.capture, candidate=None, state=state)


def with_translation(page: Page, was: Page) -> Page:
    """The page, remembering the reference that it had in the language that it has left."""
    assert was.reference
    kept = (*page.state.translations, Translation(was.reference, was.state.marks))
    return replace(page, state=structs.replace(page.state, translations=kept[-_MOST_LANGUAGES:]))


def after_return(
    comparison: CaptureComparison, left: Capture, loader: DocumentLoader
) -> CaptureComparison:
    """For a page that is back in a known language. `left` is its reference in the last one."""
    assert comparison.before
    last, old, new = map(loader.document, (left, comparison.before, comparison.after))
    held = [*comparison.held, HeldBack(KNOWN_LANGUAGE, last.title, new.title)]
    comparison = replace(comparison, held=held, differs=True)
    if not (comparison.edits and loader.rules.on(ALREADY_TOLD)):
        return comparison
    was, meanwhile = (figures_in(_content(each)) for each in (old, last))
    gone, arrived = was - meanwhile, meanwhile - was

    def was_told(edit: Edit) -> bool:
        """Whether it only brings in figures that the other language had already."""
        if not (edit.old and edit.new) or edit.old.links != edit.new.links:
            return False
        before, after = [edit.old.text], [edit.new.text]
        went, came = figures_in(before) - figures_in(after), figures_in(after) - figures_in(before)
        is_known = bool(went and came) and went <= gone and came <= arrived
        return is_known and re.sub(r"\d", "", before[0]) == re.sub(r"\d", "", after[0])

    told = list(filter(was_told, comparison.edits))
    edits = [edit for edit in comparison.edits if edit not in told]
    return replace(comparison.holding(ALREADY_TOLD, told), edits=edits)


def _content(document: Document) -> list[str]:
    return [block.text for block in document.blocks if not block.chrome]


def _words_of(document: Document) -> Counter[str]:
    return words_in([document.title, *(block.text for block in document.blocks)])


def _declared(capture: Capture, loader: DocumentLoader) -> bytes:
    found = _LANG.search(loader.body(capture)[:_HEAD_BYTES])
    return found[1].lower() if found else b""


@dataclass(frozen=True)
class _Rewrite:
    """The words that one page lost and gained."""

    went: Counter[str]
    came: Counter[str]
    has_new_heading: bool


def _rewrite(edits: Sequence[Edit]) -> _Rewrite | None:
    """None unless the new words are mostly others."""
    went, came = (words_in(b.text for b in side if b) for side in _blocks(edits))
    if not (went and came) or overlap(went, came) >= 1 / 2:
        return None
    renamed = (e for e in edits if e.old and e.new and e.old.text and (is_field(e) or e.old.level))
    return _Rewrite(went, came, any(renamed))


def _blocks(edits: Sequence[Edit]) -> tuple[list[Block | None], list[Block | None]]:
    return [edit.old for edit in edits], [edit.new for edit in edits]


class _Vocabulary:
    """The words that tell the old language from the new, from pages that were seen in both."""

    def __init__(self, old: Counter[str], new: Counter[str]) -> None:
        """For each word, how many pages lost it and how many gained it."""
        self._old, self._new = (
            {word for word, pages in own.items() if pages >= max(2, 4 * other[word])}
            for own, other in ((old, new), (new, old))
        )
        # Two texts in one language have the same commonest words, whatever they are about.
        self.has_two_languages = all(
            2 * sum(word in marks for word, _ in pages.most_common(_COMMONEST_WORDS))
            > min(len(pages), _COMMONEST_WORDS)
            for pages, marks in ((old, self._old), (new, self._new))
        )

    def fit(self, side: Side) -> int:
        """Above 0 if the block is in the language that its side should have; below, if not."""
        words = words_in([side.block.text]).keys()
        lead = len(words & self._new) - len(words & self._old)
        return lead if side.came else -lead


def find_translations(
    edits: Mapping[str, Sequence[Edit]],
    captures: Mapping[str, tuple[Capture, Capture]],
    returned: Iterable[tuple[Capture, Capture]],
    loader: DocumentLoader,
) -> dict[str, set[Side]]:
    """By page, the blocks that only changed language.

    `returned` has the last and the present capture of the pages that are back in a known language.
    """
    if not loader.rules.on(KNOWN_LANGUAGE):
        return {}
    # Only totals are kept: the words of each page of a large site would not fit in memory.
    old, new, words_lost, new_headings = Counter[str](), Counter[str](), {}, 0
    for key, own in edits.items():
        if rewrite := _rewrite(own):
            old.update(rewrite.went.keys())
            new.update(rewrite.came.keys())
            words_lost[key] = rewrite.went.total()
            new_headings += rewrite.has_new_heading
    if not words_lost:
        return {}
    known = list(islice(returned, _PAGES_SAMPLED))
    for last, now in known:
        old.update(_words_of(loader.document(last)).keys())
        new.update(_words_of(loader.document(now)).keys())
    seen, vocabulary = len(words_lost) + len(known), _Vocabulary(old, new)
    declared = {key for key in words_lost if _declares_another(*captures[key], loader)}
    is_sitewide = seen >= MIN_PAGES and (
        len(declared) >= MIN_PAGES
        or (vocabulary.has_two_languages and 2 * (new_headings + len(known)) > seen)
    )
    whole = {
        key
        for key in (words_lost if is_sitewide else declared)
        if 3 * words_lost[key] >= words_in(_content(loader.document(captures[key][0]))).total()
    }
    found = {
        key: set(_in_other_words(edits[key], vocabulary, is_whole=key in whole))
        for key in (edits if is_sitewide else whole)
    }
    uneven = sum(_surplus(sides) != 0 for sides in found.values())
    common = common_texts(found.values())
    is_parallel = 4 * uneven <= len(found)
    found = {key: sides - set(_news(sides, common, is_parallel)) for key, sides in found.items()}
    return {key: sides for key, sides in found.items() if sides}


def _declares_another(before: Capture, after: Capture, loader: DocumentLoader) -> bool:
    return len({_declared(before, loader), _declared(after, loader)} - {b""}) == 2


def _in_other_words(
    edits: Sequence[Edit], vocabulary: _Vocabulary, is_whole: bool
) -> Iterator[Side]:
    """A page that is not translated as a whole may still have a translated menu or title."""
    for position, edit in enumerate(edits):
        sides = both_sides(position, edit)
        fits = [vocabulary.fit(side) for side in sides]
        is_same_text = len(sides) == 2 and sides[0].block.text == sides[1].block.text
        if is_same_text or (edit.new and is_field(edit) and edit.new.slot == "noindex"):
            continue
        if min(fits) >= 0 and (is_whole or max(fits) > 0):
            yield from sides


def _surplus(sides: Iterable[Side]) -> int:
    return sum(1 if side.came else -1 for side in sides)


def _news(sides: set[Side], common: set[str], is_parallel: bool) -> Iterator[Side]:
    """What no translation explains: another figure, or a block with no counterpart.

    `is_parallel` says that most pages have as many blocks in one language as in the other.
    """
    ordered = sorted(sides, key=lambda side: side.position)
    olds, news = ([side for side in ordered if side.came is came] for came in (False, True))
    was, now = ([_form(side.block) for side in each] for each in (olds, news))
    for old, new in gaps(align(was, now), len(was), len(now)):
        went, came = olds[old.start : old.stop], news[new.start : new.stop]
        if has_other_figure((s.block.text for s in went), (s.block.text for s in came)):
            yield from (*went, *came)
        elif len(went) != len(came):
            forms, every, gap = (was, olds, old) if len(went) > len(came) else (now, news, new)
            # Of blocks that have the same form, any may be the one without a counterpart.
            start, stop = gap.start, gap.stop
            while start and forms[start - 1] == forms[gap.start]:
                start -= 1
            while stop < len(forms) and forms[stop] == forms[gap.stop - 1]:
                stop += 1
            yield from (s for s in every[start:stop] if is_parallel or s.block.text in common)


def _form(block: Block) -> tuple[object, ...]:
    """What a translation leaves as it is."""
    return block.kind, block.slot, frozenset(figures_in([block.text]).items())
