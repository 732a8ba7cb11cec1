"""Whether a change is about some words, and where it says them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from watcher.content.denials import mentions
from watcher.content.patterns import deferred
from watcher.content.phrases import Language, language_of, phrase_of
from watcher.content.terms import composed, fold
from watcher.errors import UnreadableError
from watcher.records import Change, ChangeKind, ItemChange, Page, Reason, SectionChange
from watcher.report.safety import one_line
from watcher.report.sentences import Sentence, markdown_sentences, split_sentences

MOST_REASONS = 200
_REASON_LENGTH, _LEAD = 200, 60
_PAGES_WITH_A_TICKER = 3
_WORDS_IN_A_NOTICE = 3
_LINK = deferred(r"\[[^\[\]]*\]\([^\s()]*\)")
_TITLE_SEPARATOR = deferred(r"\s+[-–—|·»/]\s+|\s*(?:\||::|\uff5c)\s*|:\s+")


class Site(Protocol):
    """What a change does not hold itself. The methods may raise UnreadableError."""

    @property
    def pages(self) -> Mapping[str, Page]: ...

    def is_pdf(self, change: Change) -> bool: ...

    def own_text(self, change: Change) -> list[str]: ...

    def shared_text(self, change: Change) -> list[list[str]]: ...


class _Edited(NamedTuple):
    """The sentences of a section that are on one side only."""

    went: list[Sentence]
    came: list[Sentence]


def site_names(pages: Collection[Page]) -> list[str]:
    """The main heading of most pages, or an end of most titles."""
    titled = [page for page in pages if (page.h1 or page.title) and not page.target]
    counts: Counter[str] = Counter()
    for page in titled:
        parts = _TITLE_SEPARATOR.split(page.title or "")
        counts.update({page.h1 or "", parts[0], parts[-1]})
    return [name for name, times in counts.items() if name and times > max(1, len(titled) / 2)]


class Matcher:
    """For the changes of one run, which together show what only moved and what is a ticker."""

    def __init__(
        self,
        changes: Sequence[Change],
        words: Sequence[str],
        site: Site | None = None,
        names: Sequence[str] = (),
    ) -> None:
        self._changes, self._site = changes, site
        self._names = site_names(site.pages.values()) if site else names
        self._phrases = {word: phrase for word in words if (phrase := phrase_of(word))}
        self._redesigns = {each.id for each in changes if each.kind is ChangeKind.SITEWIDE}

    def reasons(self, change: Change) -> list[Reason]:
        """Empty if it is about something else."""
        return self._reasons(change, self._texts(change))

    def item_reasons(self, change: Change, items: Sequence[ItemChange]) -> list[Reason]:
        """As `reasons`, but only for these new items of the change."""
        found: list[Reason] = []
        paths = [(section["after"], section["path"]) for section in change.sections]
        for item in items:
            mark = item["url"] or item["title"]
            path = next((path for text, path in paths if mark in text), [])
            texts = [("item", item["title"]), ("text", item["text"])]
            texts += [("heading", self._without_site_name(each)) for each in path]
            if (own := self._reasons(change, iter(texts))) and self._is_news(change, item):
                found += [own[0], Reason(change.id, "", "item", item["title"])]
            if len(found) >= MOST_REASONS:
                break
        return found

    def _reasons(self, change: Change, texts: Iterator[tuple[str, str]]) -> list[Reason]:
        # The parts of a redesign say what their pages said before.
        if change.part_of in self._redesigns:
            return []
        found: dict[str, Reason] = {}
        language = None
        try:
            for where, text in texts:
                if self.has_word(text):
                    language = language or language_of(self._all_text(change))
                    for word, place in self._find(text, language):
                        shown = _around(text, place)
                        found.setdefault(shown, Reason(change.id, word, where, shown))
                if len(found) >= MOST_REASONS:
                    break
        except UnreadableError:
            return [*found.values()] or [Reason(change.id, "", "unread", "")]
        return list(found.values())

    def _find(self, text: str, language: Language) -> Iterator[tuple[str, int]]:
        folded = fold(composed(text))
        for word, phrase in self._phrases.items():
            if match := next(mentions(phrase, folded, language), None):
                yield word, match.start() * len(text) // len(folded)

    def has_word(self, text: str) -> bool:
        """In any language, and even if denied. This is quick, and most texts fail it."""
        folded = fold(composed(text))
        return any(x.pattern(Language.COMPOUNDING).search(folded) for x in self._phrases.values())

    def _all_text(self, change: Change) -> str:
        if self._site and not change.event and change.kind is not ChangeKind.REMOVED:
            return "\n".join([change.title, *self._site.own_text(change)])
        return "\n".join([change.title, *(each["after"] for each in change.sections)])

    def _texts(self, change: Change) -> Iterator[tuple[str, str]]:
        """The texts to search for the words, each with its kind, such as "title" or "item"."""
        if change.event:
            yield "label", change.event["label"]
        elif change.kind in (ChangeKind.ADDED, ChangeKind.REMOVED):
            yield "title", self._without_site_name(change.title)
        if self._site and change.kind is ChangeKind.ADDED:
            yield from (("text", text) for text in self._page_sentences(change, self._site))
            return
        for item in change.items:
            if self.has_word(item["title"]) and self._is_news(change, item):
                yield "item", item["title"]
        for field in change.fields.values():
            had = split_sentences(self._without_site_name(field["before"]))
            now = split_sentences(self._without_site_name(field["after"]))
            yield from (("text", text) for text in now if text not in had)
        for section in change.sections:
            if change.kind is ChangeKind.ADDED:
                # Without the site's text, skip links: their words may describe another page.
                section = {**section, "after": _LINK.sub("", section["after"])}
            yield from self._section_texts(change, section)

    def _section_texts(self, change: Change, section: SectionChange) -> Iterator[tuple[str, str]]:
        is_pdf = bool(self._site and not change.event and self._site.is_pdf(change))
        path = [self._without_site_name(each) for each in section["path"] or [section["heading"]]]
        path += [change.title] * is_pdf
        if not (is_pdf or self.has_word(" ".join([*path, section["before"], section["after"]]))):
            return
        went, came = _edited(section)
        is_reordered = not (went or came) and section["kind"] == "edited"
        went, came = ([s for s in side if s not in self._moved] for side in (went, came))
        if is_pdf and self._site:
            # A PDF's block is one line, and its sentence may have begun on the line before.
            whole = filter(self.has_word, split_sentences(" ".join(self._site.own_text(change))))
            yield from (("text", x) for x in whole if any(s.text in x for s in came or went))
        had = {(row.cells[0], cell) for row in went for cell in row.cells}
        for sentence in came:
            is_ticker = self._is_ticker(change, sentence.text)
            if not (is_ticker and change.kind is ChangeKind.ADDED):
                yield "text", _new_notices(went, sentence) if is_ticker else sentence.text
            for column, value in sentence.cells:
                if value and (sentence.cells[0], (column, value)) not in had:
                    yield "column", column
        # A ticker stands under whatever heading each page has.
        own = [each for each in came or went if not self._is_ticker(change, each.text)]
        if not came:
            yield from (("text", each.text) for each in own if each.cells)
        if own or not (is_reordered or section["before"] or section["after"]):
            yield from (("heading", heading) for heading in reversed(path))

    def _page_sentences(self, change: Change, site: Site) -> Iterator[str]:
        own = site.own_text(change)
        if site.is_pdf(change):
            own = [" ".join(own)]
        found = [s for text in own if self.has_word(text) for s in split_sentences(text)]
        others = ["\n".join(page) for page in site.shared_text(change)] if found else []
        for sentence in map(self._without_site_name, found):
            if not (others and all(sentence in " ".join(each.split()) for each in others)):
                yield sentence

    def _without_site_name(self, text: str) -> str:
        for name in filter(text.__contains__, self._names):
            text = text.replace(name, "").strip(" |-–—·:»/")
        return text

    def _is_ticker(self, change: Change, text: str) -> bool:
        pages = self._pages_with[text]
        return change.kind is ChangeKind.SITEWIDE or pages >= _PAGES_WITH_A_TICKER

    def _is_news(self, change: Change, item: ItemChange) -> bool:
        if item["kind"] == "removed" and (
            self._is_ticker(change, item["title"]) or _shared_a_line(change, item["title"])
        ):
            return False
        # An edited card may have moved too, and then only a part of it is the same.
        same = item["text"] if item["kind"] == "edited" else item["title"]
        return not any(same == s.text or same in (cell for _, cell in s.cells) for s in self._moved)

    @cached_property
    def _pages_with(self) -> Counter[str]:
        """On how many pages each sentence stands in what was edited."""
        pages: Counter[str] = Counter()
        for change in self._changes:
            if change.kind is not ChangeKind.ADDED:
                sides = (side for s in change.sections for side in (s["before"], s["after"]))
                texts = {each.text for side in sides for each in markdown_sentences(side)}
                texts |= {item["title"] for item in change.items}
                pages.update(dict.fromkeys(texts, len(change.pages) or 1))
        return pages

    @cached_property
    def _moved(self) -> set[Sentence]:
        """Rows and links that left one section or page and came to another."""
        went: set[Sentence] = set()
        came: set[Sentence] = set()
        for change in self._changes:
            edited = [_edited(each) for each in change.sections]
            left = {s for each in edited for s in each.went if s.is_record or s.links}
            entered = {s for each in edited for s in each.came if s.is_record or s.links}
            # Without a link, two pages may have the same row by chance.
            went |= {s for s in left if s.links or s in entered}
            came |= {s for s in entered if s.links or s in left}
        return went & came


def _edited(section: SectionChange) -> _Edited:
    before, after = (Counter(markdown_sentences(section[side])) for side in ("before", "after"))
    return _Edited(list(before - after), list(after - before))


def _shared_a_line(change: Change, title: str) -> bool:
    """Whether the item stood in one line of text with others, as a ticker's notices do."""
    lines = (line for section in change.sections for line in section["before"].split("\n"))
    found = (list(markdown_sentences(line)) for line in lines if title in line and line[0] != "|")
    return any(len(each) > 1 and title.rstrip(".") in (s.text for s in each) for each in found)


def _new_notices(went: list[Sentence], sentence: Sentence) -> str:
    """The new notices in a ticker that has no separators. Otherwise the whole sentence."""
    from watcher.report.words import word_diff

    for old in went[:1]:
        runs = [run for run in word_diff(old.text, sentence.text) if run.kind != "same"]
        words = [run.text.split() for run in runs]
        if runs and all(len(w) >= _WORDS_IN_A_NOTICE and not w[0].islower() for w in words):
            return " ".join(run.text for run in runs if run.kind == "added")
    return sentence.text


def _around(text: str, place: int) -> str:
    start = max(0, place - _LEAD) if len(text) > _REASON_LENGTH else 0
    return "…" * bool(start) + one_line(text[start:], _REASON_LENGTH)
