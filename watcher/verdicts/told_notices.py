"""The notices that earlier runs told, to know a part that comes late."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from watcher.records import Change, ChangeKind
from watcher.urls import page_key
from watcher.verdicts.mentions import (
    FEW_WORDS,
    Mention,
    Words,
    likeness,
    link_key,
    other_words,
    words,
)

_RUNS_TO_WAIT_FOR_A_PAGE = 3
_MOST_ITEMS = 20


@dataclass(frozen=True)
class _Told:
    """A page or an item that was added."""

    entry: str
    """The id of the change under which people were shown it."""
    run: int
    title: Words
    text: Words
    link: str | None
    is_page: bool
    listed_on: str | None
    """The key of the page that lists it. None for the start page, or every page."""


class ToldNotices:
    def __init__(self, recent: Iterable[Change], home: str, run: int) -> None:
        self._recent, self._home, self._run = recent, home, run

    @cached_property
    def _known(self) -> dict[str | Words, list[_Told]]:
        """By link, or by title if there is none. Oldest first."""
        known: dict[str | Words, list[_Told]] = {}
        for change in self._recent:
            key, entry = page_key(change.url), change.part_of or change.id
            place = None if key == self._home or change.pages else key
            own: list[tuple[str, str, str, str | None]]
            own = [(i["kind"], i["title"], i["text"], i["url"]) for i in change.items[:_MOST_ITEMS]]
            if is_page := change.kind in (ChangeKind.ADDED, ChangeKind.REMOVED):
                opening = " ".join(section["after"] for section in change.sections)
                own, place = [(change.kind.value, change.title, opening, change.url)], key
            for kind, name, text, url in own:
                title, link = words(name), link_key(url) if url else None
                if kind == "added":
                    told = _Told(entry, change.run, title, words(name, text), link, is_page, place)
                    known.setdefault(link or title, []).append(told)
                elif kind == "removed":
                    known.pop(link or title, None)  # Its return is news.
        return known

    def may_know(self, mention: Mention) -> bool:
        return any(key in self._known for key in (mention.title, *mention.links))

    def of_page(self, key: str) -> str | None:
        """The entry that linked to a page, if that was so lately that the page is no news."""
        own = self._known.get(key, [])
        is_late = own and own[-1].run >= self._run - _RUNS_TO_WAIT_FOR_A_PAGE
        return own[-1].entry if is_late and not any(told.is_page for told in own) else None

    def of_mentions(self, mentions: Sequence[tuple[Mention, str | None]]) -> str | None:
        """The entry that has said all that these say.

        Each comes with the key of its page, or None if it is on the start page or on every page.
        """
        is_prominent = any(page is None for _, page in mentions)
        first = mentions[0][0]
        keys: list[str | Words] = [*self._known] if is_prominent else [first.title, *first.links]
        every = [told for key in keys for told in self._known.get(key, ())]
        entries = [t.entry for t in every if all(_repeats(m, page, t) for m, page in mentions)]
        own = [told for told in every if told.entry in entries]
        listed_on, said = {t.listed_on for t in own}, frozenset().union(*(t.text for t in own))
        # A list that has it already has posted it again. The start page may have two lists.
        is_again = any(
            page in listed_on and (page or any(map(str.isdigit, words(m.item.text) - said)))
            for m, page in mentions
        )
        return entries[-1] if entries and not is_again else None


def _repeats(mention: Mention, page: str | None, told: _Told) -> bool:
    if not (mention.title <= told.text and likeness(mention.title, told.title)):
        return False
    if other_words(words(mention.item.text), told.text) > FEW_WORDS:
        return False
    # Two courses may each gain the line "Applications are open", with the same link.
    if told.link and mention.links:
        return told.link in mention.links and (told.is_page or None in (told.listed_on, page))
    return (told.listed_on is None) != (page is None) and len(mention.title) > 2
