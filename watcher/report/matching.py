"""Whether a change mentions some words."""

import re
from collections.abc import Iterable, Iterator, Sequence

from watcher.content.terms import composed, spaced_terms
from watcher.records import Change, ChangeKind
from watcher.report.lines import markdown_lines

# A block that is at least this similar (0 to 100) to an old one counts as an edit of it.
_SAME_BLOCK = 60


def mentions(change: Change, words: Sequence[str]) -> bool:
    """Whether any of the words or phrases is in the text that the change added.

    Case and accents do not count. A word also finds longer ones that start with it, unless it
    is in double quotes.
    """
    patterns = _patterns(words)
    return any(
        _is_added(pattern, before, after)
        for before, after in _sides(change)
        for pattern in patterns
    )


def with_new_words(changes: Sequence[Change]) -> list[Change]:
    """All but the parts of a redesign, which say what their pages said before."""
    sitewide = {change.id for change in changes if change.kind is ChangeKind.SITEWIDE}
    return [change for change in changes if change.part_of not in sitewide]


def mentioning(changes: Sequence[Change], words: Sequence[str]) -> list[Change]:
    """The changes of each entry in which the parent or a part mentions any of the words."""
    found = {each.part_of or each.id for each in with_new_words(changes) if mentions(each, words)}
    return [change for change in changes if (change.part_of or change.id) in found]


def occurs(texts: Iterable[str], words: Sequence[str]) -> bool:
    """Like `mentions`, for text that is all new. A phrase may run on, as a PDF's lines do."""
    whole = _terms(" ".join(texts))
    return any(pattern.search(whole) for pattern in _patterns(words))


def _terms(text: str) -> str:
    return f" {' '.join(spaced_terms(composed(text)).split())} "


def _patterns(words: Sequence[str]) -> list[re.Pattern[str]]:
    return [
        re.compile(re.escape(terms) + ("(?= )" if re.fullmatch('".*"', word.strip()) else ""))
        for word in words
        if (terms := _terms(word).rstrip())
    ]


def _sides(change: Change) -> Iterator[tuple[list[str], list[str]]]:
    """The terms of each block, before and after, for each part of the change."""
    if change.kind is ChangeKind.ADDED:
        yield [], [_terms(change.title)]
    for field in change.fields.values():
        yield [_terms(field["before"])], [_terms(field["after"])]
    for section in change.sections:
        is_new = section["kind"] == "added"
        if is_new:
            yield [], [_terms(section["heading"])]
        yield _blocks(section["before"], is_new), _blocks(section["after"], is_new)


def _blocks(markdown: str, with_headers: bool) -> list[str]:
    """A table's header comes with any of its rows, so it is news only in a new section."""
    blocks: list[str] = []
    for line in markdown_lines(markdown):
        if with_headers or line.kind != "header":
            cells = ("".join(span.text for span in cell if not span.address) for cell in line.cells)
            text = " ".join(cells)
            blocks += map(_terms, text.split("\n") if line.kind == "code" else [text])
    return blocks


def _is_added(pattern: re.Pattern[str], before: list[str], after: list[str]) -> bool:
    def times(blocks: list[str]) -> int:
        return len(pattern.findall(f" {' '.join(block.strip() for block in blocks)} "))

    if times(after) > times(before):
        return True
    from rapidfuzz import fuzz, process

    had = list(filter(pattern.search, before))
    return any(
        process.extractOne(block, had, scorer=fuzz.ratio, score_cutoff=_SAME_BLOCK) is None
        for block in filter(pattern.search, after)
    )
