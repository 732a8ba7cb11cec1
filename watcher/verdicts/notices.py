"""A notice's page, its row on a listing, its line in a ticker and its files: one entry."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from watcher.diff.describe import describe
from watcher.errors import UnreadableError
from watcher.records import Capture, Change, ChangeKind, Document, Edit
from watcher.urls import page_key
from watcher.utils import stable_id
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.mentions import (
    FEW_WORDS,
    Mention,
    Words,
    edited_words,
    find_mentions,
    likeness,
    other_words,
    split_by_item,
    words,
)
from watcher.verdicts.titles import file_title, is_file, link_title, may_be_untitled, page_title
from watcher.verdicts.told_notices import ToldNotices

# A change with more edits is no notice's doing. The other limits bound a run's time and memory.
_MOST_EDITS = 2000
_MOST_MENTIONS = 2000
_MOST_PROMINENT = 100

_KINDS = {ChangeKind.ADDED: "added", ChangeKind.REMOVED: "removed", ChangeKind.CHANGED: "edited"}


@dataclass(frozen=True, slots=True)
class Origin:
    """What a change was made from. A page that came or went has one capture as both."""

    before: Capture
    after: Capture
    edits: Sequence[Edit] = ()


@dataclass(eq=False)
class _Notice:
    kind: str
    names: list[Words]
    pages: list[int] = field(default_factory=list)
    """The places of the changes of its own page and files. The first is the entry."""
    mentions: list[Mention] = field(default_factory=list)
    edited: Words = frozenset()


def fold_notices(
    found: MutableSequence[Change],
    origins: Mapping[int, Origin],
    loader: DocumentLoader,
    home: Capture | None,
    pages: Iterable[Capture],
    told: ToldNotices | None = None,
) -> None:
    """Sets `part_of` and titles. A change that speaks of several notices is split.

    `origins` is by place in `found`. `pages` may link to a file that needs a title.
    """
    # If a stored page can no longer be read, each change is told by itself.
    with suppress(UnreadableError):
        if origins:
            site = _Site(found, origins, loader, home, told)
            notices = site.notices()
            site.title_pages()
            site.title_files(pages)
            site.fold(notices)


class _Site:
    def __init__(
        self,
        found: MutableSequence[Change],
        origins: Mapping[int, Origin],
        loader: DocumentLoader,
        home: Capture | None,
        told: ToldNotices | None,
    ) -> None:
        self._found, self._origins, self._loader, self._told = found, origins, loader, told
        self._name = words(loader.outline(home).title) if home else frozenset()
        self._pages: dict[tuple[str, str], int] = {}
        """By what happened to it and its key, the place of a page's change."""
        self._prominent: set[int] = set()
        """The changes of the start page and of every page, where tickers and boxes are."""
        self._files: set[int] = set()
        for place in origins:
            change = found[place]
            key = page_key(change.url)
            if change.pages or (home and key == page_key(home.url)):
                self._prominent.add(place)
            elif not change.part_of:
                self._pages[_KINDS[change.kind], key] = place
                is_text = origins[place].after.content_type.startswith("text/")
                if not is_text and is_file(self._document(place)):
                    self._files.add(place)
        self._of_page: dict[int, _Notice] = {}

    def _is_file(self, place: int) -> bool:
        return place in self._files

    def _document(self, place: int) -> Document:
        return self._loader.document(self._origins[place].after)

    def _mentions(self, places: Iterable[int]) -> Iterator[Mention]:
        for place in places:
            if len(edits := self._origins[place].edits) <= _MOST_EDITS:
                yield from find_mentions(place, split_by_item(edits))

    def _candidates(self) -> list[Mention]:
        """Only those that have something in common with another are held in memory."""
        prominent = list(islice(self._mentions(sorted(self._prominent)), _MOST_PROMINENT))
        others = self._loader.sequence(Mention)
        others += self._mentions(place for place in self._origins if place not in self._prominent)
        uses = Counter(hash((x, m.title)) for m in others for x in m.links[:1])
        has_new_pages = any(kind == "added" for kind, _ in self._pages)
        chosen = (
            m
            for m in others
            if any(uses[hash((x, m.title))] > 1 for x in m.links[:1])
            or self._targets(m)
            or any(likeness(m.title, p.title) or {*m.links} & {*p.links} for p in prominent)
            or (m.item.kind == "added" and m.is_listed and has_new_pages)
            or (m.item.kind == "added" and self._told and self._told.may_know(m))
        )
        return [*islice(chosen, _MOST_MENTIONS), *prominent]

    def _targets(self, mention: Mention) -> list[int]:
        """The pages and files that it links to, and that came, went or were edited as it was."""
        kind, places = mention.item.kind, []
        # A row may be there first, and gain a link that says "Download".
        kinds = [kind, "added"] if kind == "edited" and self._only_gains_a_link(mention) else [kind]
        for rank, link in enumerate(mention.links):
            own = (self._pages.get((each, link.partition("#")[0])) for each in reversed(kinds))
            place = next((each for each in own if each is not None), mention.change)
            # Its other links lead to such pages as its author's.
            if place != mention.change and (not rank or self._is_file(place)):
                places.append(place)
        return sorted(places, key=self._is_file)

    def _only_gains_a_link(self, mention: Mention) -> bool:
        return len(mention.edited) <= FEW_WORDS and mention.edited <= mention.link_words

    def _notice_of(self, place: int) -> _Notice:
        if place not in self._of_page:
            change, document = self._found[place], self._document(place)
            names = [words(document.h1), words(document.title) - self._name]
            edits = split_by_item(self._origins[place].edits)
            # The page's own ticker does not count.
            edited = edited_words(e for e in edits if not any(item.url for item in e.items))
            self._of_page[place] = _Notice(_KINDS[change.kind], names, [place], [], edited)
        return self._of_page[place]

    def notices(self) -> list[_Notice]:
        mentions, loose = self._candidates(), []
        for mention in mentions:
            targets = self._targets(mention)
            if targets and self._join(notice := self._notice_of(targets[0]), mention):
                for place in filter(self._is_file, targets[1:]):
                    self._attach(notice, place)
            elif not targets or mention.item.kind == "edited":
                loose.append(mention)
        came_or_went = (place for (kind, _), place in self._pages.items() if kind != "edited")
        for place in islice(came_or_went, _MOST_MENTIONS if loose or self._files else 0):
            if not self._is_file(place):
                self._attach_files(self._notice_of(place))
        notices = list(dict.fromkeys(self._of_page.values()))
        by_word: dict[str, list[_Notice]] = defaultdict(list)
        for notice in notices:
            for word in frozenset().union(*notice.names):
                by_word[word].append(notice)
        for mention in loose:
            keys = [*mention.title, *mention.links]
            rarest = sorted(filter(None, map(by_word.get, keys)), key=len)[:3]
            near = dict.fromkeys(notice for each in rarest for notice in each[-_MOST_PROMINENT:])
            best = max(near, key=lambda each: self._likeness(each, mention), default=None)
            if not (best and self._likeness(best, mention) and self._join(best, mention)):
                notices.append(_Notice(mention.item.kind, [mention.title], [], [mention]))
                notices[-1].edited = mention.edited
                for key in keys:
                    by_word[key].append(notices[-1])
        return notices

    def _likeness(self, notice: _Notice, mention: Mention) -> float:
        """For a mention that links to none of the run's pages."""
        if notice.kind != mention.item.kind:
            return 0
        alike = max(likeness(name, mention.title) for name in notice.names)
        links = [each.links[0] for each in notice.mentions if each.links]
        if mention.links and mention.links[0] in links:
            shared = max(len(name & mention.title) for name in notice.names)
            return 1 + alike if alike or 2 * shared >= len(mention.title) > 2 else 0
        # Words alone do for a ticker or a box, and for a link that redirects to the page.
        places = {mention.change, *(each.change for each in notice.mentions)}
        is_redirected = notice.pages and mention.links and not links and alike == 1
        return alike if places & self._prominent or is_redirected else 0

    def _join(self, notice: _Notice, mention: Mention) -> bool:
        """Not if it is another item of the same list, or if it says more than the notice."""
        if any((m.change, m.slot) == (mention.change, mention.slot) for m in notice.mentions):
            return False
        if notice.kind == "edited" and not (mention.edited and mention.edited <= notice.edited):
            return False
        if not mention.is_listed:
            blocks = (b.text for place in notice.pages for b in self._document(place).blocks)
            known = words(*blocks).union(mention.link_words, *notice.names)
            if other_words(words(mention.item.text), known) > FEW_WORDS:
                return False
        notice.mentions.append(mention)
        notice.names.append(mention.title)
        return True

    def _attach(self, notice: _Notice, file: int) -> None:
        """A file that is listed under a title of its own is a notice of its own."""
        other = self._of_page.get(file)
        titles = [mention.title for mention in other.mentions] if other else []
        is_alike = any(likeness(title, name) for title in titles for name in notice.names)
        if other is None or (other is not notice and other.pages[0] == file and is_alike):
            notice.pages += other.pages if other else [file]
            notice.mentions += other.mentions if other else []
            self._of_page |= dict.fromkeys(notice.pages, notice)

    def _attach_files(self, notice: _Notice) -> None:
        blocks = self._document(notice.pages[0]).blocks if self._files else ()
        for link in (x for b in blocks if not b.chrome for x in b.links if x.startswith("http")):
            place = self._pages.get((notice.kind, page_key(link)))
            if place is not None and self._is_file(place):
                self._attach(notice, place)

    def title_pages(self) -> None:
        for (kind, _), place in self._pages.items():
            if kind == "edited" or self._is_file(place):
                continue
            mentions = self._of_page[place].mentions if place in self._of_page else ()
            linked_as = next((each.item.title for each in mentions if each.is_listed), "")
            if linked_as or words(self._found[place].title) <= self._name:
                self._set(place, title=page_title(self._document(place), self._name, linked_as))

    def title_files(self, pages: Iterable[Capture]) -> None:
        untitled: dict[str, int] = {}
        for place in sorted(self._files):
            if may_be_untitled(self._document(place), self._name):
                key, own = page_key(self._found[place].url), self._of_page.get(place)
                near = [*(m.change for m in own.mentions), own.pages[0]] if own else []
                origins = (self._origins[each] for each in near)
                sides = (side for origin in origins for side in (origin.after, origin.before))
                if not any(self._title_file(place, key, capture) for capture in sides):
                    untitled[key] = place
        for capture in pages if untitled else ():
            for key in untitled.keys() & map(page_key, self._loader.outline(capture).links):
                if self._title_file(untitled[key], key, capture):
                    del untitled[key]
            if not untitled:
                break

    def _title_file(self, place: int, key: str, linking: Capture) -> bool:
        if linked_as := link_title(self._loader.document(linking), key):
            self._set(place, title=file_title(self._document(place), self._name, linked_as))
        return bool(linked_as)

    def _set(self, place: int, **values: str) -> None:
        self._found[place] = replace(self._found[place], **values)  # type: ignore[arg-type]

    def _told_as(self, notice: _Notice) -> str | None:
        if not self._told or notice.kind != "added":
            return None
        if notice.pages:
            return self._told.of_page(page_key(self._found[notice.pages[0]].url))
        return self._told.of_mentions(
            [
                (m, None if m.change in self._prominent else page_key(self._found[m.change].url))
                for m in notice.mentions
            ]
        )

    def fold(self, notices: list[_Notice]) -> None:
        alone = (p for (kind, _), p in self._pages.items() if kind == "added")
        late = (_Notice("added", [], [p]) for p in alone if p not in self._of_page)
        # By change and entry, the edits that go there, and whether they are the entry itself.
        shares: dict[int, dict[tuple[str, bool], list[int]]] = defaultdict(dict)
        for number, notice in enumerate(chain(notices, late)):
            entry, places = self._told_as(notice), [m.change for m in notice.mentions]
            if not entry and len(notice.pages) + len(places) < 2:
                continue
            lead = None if entry else [*notice.pages, *places][0]
            entry = entry or stable_id("notice", number)
            for place in notice.pages:
                self._set(place, **{"id" if place == lead else "part_of": entry})
            for mention in notice.mentions:
                own = shares[mention.change].setdefault((entry, mention.change == lead), [])
                own += mention.edits
        for place, own_shares in shares.items():
            self._share_out(place, own_shares)

    def _share_out(self, place: int, shares: Mapping[tuple[str, bool], list[int]]) -> None:
        change, origin = self._found[place], self._origins[place]
        edits = split_by_item(origin.edits)
        # What a notice's own page says of it stays on that page.
        shares = {key: own for key, own in shares.items() if key[0] != change.id}
        rest = sorted({*range(len(edits))}.difference(*shares.values()))
        if change.id and not rest:
            return  # It is an entry, and must keep something to show.

        def of(indices: Iterable[int]) -> Change:
            own = describe([edits[index] for index in sorted(indices)])
            return replace(change, **vars(own))

        made = [of(rest)] if rest else []
        for (entry, is_entry), indices in shares.items():
            made.append(
                replace(of(indices), id=entry * is_entry, part_of=None if is_entry else entry)
            )
        self._found[place] = made[0]
        self._found.extend(made[1:])
