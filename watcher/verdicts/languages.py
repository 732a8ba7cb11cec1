"""A site that answers now in one language and now in another.

A page remembers its last reference in each other language, and is compared with that one when
the language comes back. The first time, only figures and added or lost blocks can be compared.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, islice

from msgspec import structs

from watcher.diff.alignment import align, gaps
from watcher.diff.terms import figures_in, has_other_figure, overlap, words_in
from watcher.records import (
    INDEXING_FIELDS,
    Block,
    Capture,
    Document,
    Edit,
    HeldBack,
    Page,
    Translation,
)
from watcher.verdicts.compare import ALREADY_TOLD, CaptureComparison
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.sides import Side, both_sides, common_texts, every_side, is_field, sides_of
from watcher.verdicts.sitewide import MIN_PAGES

KNOWN_LANGUAGE = "known-language"

_MOST_LANGUAGES = 5
_MOST_FIGURES = 100
_COMMONEST_WORDS = 10
_PAGES_SAMPLED = 50
_LANG = re.compile(rb"<html\b[^>]*?[\s:]lang\s*=\s*[\"']?([a-z]{2,3})\b", re.I)
_HEAD_BYTES = 4000


def in_language_of(page: Page, capture: Capture, loader: DocumentLoader) -> Page:
    """The page with the reference that is in the capture's language."""
    reference, others = page.live_reference, page.state.translations
    if not (others and reference and loader.rules.on(KNOWN_LANGUAGE)):
        return page
    if reference.content == capture.content:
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


def with_told_figures(page: Page, edits: Sequence[Edit]) -> Page:
    """So that a new fee is not told again when the page is next read in another language."""
    went, came = (figures_in(s.block.text for s in sides_of(edits, came=c)) for c in (False, True))
    kept = tuple(
        structs.replace(each, figures_told=(*each.figures_told, *(came - went))[-_MOST_FIGURES:])
        for each in page.state.translations
    )
    return replace(page, state=structs.replace(page.state, translations=kept))


def after_return(
    comparison: CaptureComparison, was: Page, loader: DocumentLoader
) -> CaptureComparison:
    """For a page that is back in a known language. `was` is the page as the last run left it."""
    assert comparison.before and was.reference
    last, old, new = map(loader.document, (was.reference, comparison.before, comparison.after))
    held = [*comparison.held, HeldBack(KNOWN_LANGUAGE, last.title, new.title)]
    comparison = replace(comparison, held=held, differs=True)
    if not (comparison.edits and loader.rules.on(ALREADY_TOLD)):
        return comparison
    earlier, meanwhile = (figures_in(_content(each)) for each in (old, last))
    known = next(each for each in was.state.translations if each.capture == comparison.before)
    gone, arrived = earlier - meanwhile, meanwhile - earlier

    def was_told(edit: Edit) -> bool:
        """Whether it only brings in figures that were told in another language."""
        if not (edit.old and edit.new) or edit.old.links != edit.new.links:
            return False
        before, after = [edit.old.text], [edit.new.text]
        went, came = figures_in(before) - figures_in(after), figures_in(after) - figures_in(before)
        is_known = bool(went and came) and went <= gone and came <= arrived
        is_known &= came.keys() <= set(known.figures_told)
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


class _Vocabulary:
    """The words that tell the old language from the new, from pages that were seen in both."""

    def __init__(self, pairs: Iterable[tuple[Capture, Capture]], loader: DocumentLoader) -> None:
        self._loader = loader
        old, new = Counter[str](), Counter[str]()
        for before, after in islice(pairs, _PAGES_SAMPLED):
            old.update(_words_of(loader.document(before)).keys())
            new.update(_words_of(loader.document(after)).keys())
        self._old, self._new = (
            {word for word, pages in own.items() if pages >= max(2, 4 * other[word])}
            for own, other in ((old, new), (new, old))
        )

    def has_two_languages(self, pages: Iterable[Sequence[Edit]]) -> bool:
        """Two texts in one language have the same commonest words, whatever they are about."""
        lost, gained = Counter[str](), Counter[str]()
        for went, came in map(_rewritten, islice(pages, _PAGES_SAMPLED)):
            lost.update((went - came).keys())
            gained.update((came - went).keys())
        return all(
            2 * sum(word in marks for word, _ in words.most_common(_COMMONEST_WORDS))
            > min(len(words), _COMMONEST_WORDS)
            for words, marks in ((lost, self._old), (gained, self._new))
        )

    def has_flipped(self, before: Capture, after: Capture) -> bool:
        was, now = (self._lead(_words_of(self._loader.document(c))) for c in (before, after))
        return was < 0 < now

    def fit(self, side: Side) -> int:
        """Above 0 if the block is in the language that its side should have; below, if not."""
        lead = self._lead(words_in([side.block.text]))
        return lead if side.came else -lead

    def _lead(self, words: Counter[str]) -> int:
        return len(words.keys() & self._new) - len(words.keys() & self._old)


def find_translations(
    edits: Mapping[str, Sequence[Edit]],
    captures: Mapping[str, tuple[Capture, Capture]],
    returned: Mapping[str, tuple[Capture, Capture]],
    loader: DocumentLoader,
) -> dict[str, set[Side]]:
    """By page, the blocks that only changed language.

    `returned` has the last and the present capture of the pages that are back in a known language.
    """
    keys = [key for key in edits if key not in returned and loader.rules.on(KNOWN_LANGUAGE)]
    whole = [key for key in keys if _is_rewritten(edits[key], captures[key][0], loader)]
    declared = {key for key in whole if _declares_another(*captures[key], loader)}
    if not declared and len(whole) + len(returned) < MIN_PAGES:
        return {}
    vocabulary = _Vocabulary([*returned.values(), *(captures[key] for key in whole)], loader)
    is_sitewide = len(declared) + len(returned) >= MIN_PAGES or (
        len(whole) >= MIN_PAGES
        and 2 * sum(any(map(_is_renaming, edits[key])) for key in whole) > len(whole)
        and vocabulary.has_two_languages(edits[key] for key in whole)
    )
    if not is_sitewide:
        keys = whole = [key for key in whole if key in declared]
    flipped = {key for key in whole if key in declared or vocabulary.has_flipped(*captures[key])}
    common = common_texts(every_side(edits[key]) for key in keys)
    found = {
        key: set(_in_other_words(edits[key], vocabulary, common, is_whole=key in flipped))
        for key in keys
    }
    uneven = sum(_surplus(found[key]) != 0 for key in flipped)
    is_parallel = uneven < MIN_PAGES or 4 * uneven <= len(flipped)
    found = {key: sides - set(_news(sides, common, is_parallel)) for key, sides in found.items()}
    return {key: sides for key, sides in found.items() if sides}


def _rewritten(edits: Sequence[Edit]) -> tuple[Counter[str], Counter[str]]:
    """The words of the blocks that went, and of those that came."""
    went, came = (sides_of(edits, came=came) for came in (False, True))
    return words_in(side.block.text for side in went), words_in(side.block.text for side in came)


def _is_rewritten(edits: Sequence[Edit], before: Capture, loader: DocumentLoader) -> bool:
    """Whether a third of the page or more is now in mostly other words."""
    went, came = _rewritten(edits)
    if not (went and came) or overlap(went, came) >= 1 / 2:
        return False
    sizes = (words_in([text]).total() for text in _content(loader.document(before)))
    most = 3 * went.total()
    return all(total <= most for total in accumulate(sizes))


def _is_renaming(edit: Edit) -> bool:
    return bool(edit.old and edit.new and edit.old.text and (is_field(edit) or edit.old.level))


def _declares_another(before: Capture, after: Capture, loader: DocumentLoader) -> bool:
    return len({_declared(before, loader), _declared(after, loader)} - {b""}) == 2


def _in_other_words(
    edits: Sequence[Edit], vocabulary: _Vocabulary, common: set[str], is_whole: bool
) -> Iterator[Side]:
    """A page that is not translated as a whole may still have a translated menu or title."""
    for position, edit in enumerate(edits):
        sides = both_sides(position, edit)
        texts, fits = {side.block.text for side in sides}, list(map(vocabulary.fit, sides))
        if len(texts) < len(sides) or sides[0].block.slot in INDEXING_FIELDS or min(fits) < 0:
            continue
        if is_whole or (len(sides) == 2 and min(fits) > 0) or (max(fits) > 0 and texts <= common):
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
